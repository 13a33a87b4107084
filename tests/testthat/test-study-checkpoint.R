pieces_in <- function(folder) tools::md5sum(list.files(folder, full.names = TRUE))

resumed <- function(code) suppressMessages(code, "scadrisk_checkpoint_message")

test_that("an interrupted study resumes, runs only what is missing, and equals a plain run", {
  seen <- list2env(list(calls = 0))
  estimators <- list(est_scad(), own = counting(seen))
  run <- function(...) small_study(estimators, reps = 35, keep = TRUE, level = 0.9, ...)[-3L]
  plain <- run()
  folder <- file.path(tempfile(), "with a space")
  list2env(list(calls = 0, last = 34), seen)
  withRestarts(run(checkpoint = folder), interrupted = function() NULL)
  # What a kill during a write leaves behind.
  writeLines("half", file.path(folder, "unfinished-1"))
  list2env(list(calls = 0, last = NULL), seen)
  expect_message(study <- run(checkpoint = folder), class = "scadrisk_checkpoint_message")
  expect_identical(study, plain)
  expect_identical(seen$calls, 2 * 35 - 30)
})

test_that("a folder serves more replicates, truths and estimators, and a call without a seed", {
  folder <- tempfile()
  first <- small_study(list(est_scad()), reps = 260, seed = NULL, checkpoint = folder)
  run <- function(...) small_study(list(est_subset(), est_scad()), gamma = 3:0, reps = 300, ...)
  plain <- run(seed = first$seed)
  expect_identical(resumed(run(seed = NULL, checkpoint = folder)), plain)
  before <- pieces_in(folder)
  grown <- resumed(
    update(first, reps = 300, gamma = 3:0, estimators = plain$estimators, checkpoint = folder)
  )
  expect_identical(grown, plain)
  expect_identical(pieces_in(folder), before)
})

test_that("the checkpoint of another study is refused and left as it is", {
  folder <- tempfile()
  share <- 0.5
  own <- function(x, y) share * qr.solve(x, y)
  run <- function(estimators = list(a = est_scad(), b = own), ...) {
    resumed(small_study(estimators, checkpoint = folder, ...))
  }
  run()
  before <- pieces_in(folder)
  expect_cause(run(seed = 2), "`seed`", "checkpoint")
  expect_cause(run(design = small_design(errors = "t")), "`design`", "checkpoint")
  expect_cause(run(level = 0.9, loss = max), "`loss`, `level`", "checkpoint")
  expect_cause(run(list(a = est_lasso())), "estimator `a`", "checkpoint")
  share <- 0.5 + 2^-53
  expect_cause(run(), "estimator `b`", "checkpoint")
  expect_identical(pieces_in(folder), before)
})

test_that("a function is known by its code and what it reads, in any session", {
  make <- function(scale, calls = 0) {
    helper <- function(k) if (k > 0) helper(k - 1) else scale
    function(x, y) {
      calls <<- calls + 1
      do.call(helper, list(2)) * x[, 1]
    }
  }
  expect_identical(essence(make(1)), essence(compiler::cmpfun(make(1, calls = 9))))
  sent <- unserialize(serialize(self_contained(list(make(1))), NULL))
  expect_identical(essence(make(1)), essence(sent[[1]]))
  expect_false(identical(essence(make(1)), essence(make(2))))
})

test_that("a truncated or altered piece is named, and costs only itself", {
  folder <- tempfile()
  run <- function() resumed(small_study(est_scad(), reps = 260, checkpoint = folder))
  plain <- run()
  before <- pieces_in(folder)
  file <- names(before)[2L]
  bytes <- readBin(file, "raw", file.size(file))
  for (damaged in list(bytes[1:900], raw(), replace(bytes, 900, !bytes[900]))) {
    writeBin(damaged, file)
    expect_cause(run(), basename(file), "checkpoint")
  }
  unlink(file)
  expect_identical(run(), plain)
  expect_identical(pieces_in(folder), before)
})

test_that("a write that fails is a classed error, and leaves no part of a piece", {
  folder <- tempfile()
  # The folder vanishes for a while, as a network disk may.
  moved <- tempfile()
  calls <- 0
  own <- function(x, y) {
    calls <<- calls + 1
    if (calls == 25) file.rename(folder, moved)
    qr.solve(x, y)
  }
  run <- function(...) resumed(small_study(own, reps = 20, ...))$results
  expect_cause(run(checkpoint = folder), "could not be written", "checkpoint")
  file.rename(moved, folder)
  expect_length(pieces_in(folder), 2L)
  expect_identical(run(checkpoint = folder), run())
  expect_cause(run(checkpoint = names(pieces_in(folder))[1L]), "not a folder", "checkpoint")
  expect_cause(run(checkpoint = TRUE), "`checkpoint`")
})

test_that("a full disk is noticed, whether on writing or on closing", {
  skip_if_not(file.exists("/proc/self") && file.exists("/dev/full"), "no /proc/ or /dev/full")
  for (size in c(10, 1e5)) {
    expect_cause(
      with_checkpoint_errors("written", "it", write_bytes(raw(size), "/dev/full")),
      "finished pieces are safe", "checkpoint"
    )
  }
})
