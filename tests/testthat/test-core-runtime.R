test_that("no more threads start than there are processors, or than OpenMP's variables allow", {
  on_linux()
  expect_lt(threads_started(1024), parallel::detectCores())
  expect_identical(threads_started(NULL, "OMP_NUM_THREADS=1"), 0L)
  expect_identical(threads_started(2, "OMP_THREAD_LIMIT=1"), 0L)
})

test_that("the default number of threads follows the environment as it is now", {
  names <- c("OMP_NUM_THREADS", "OMP_THREAD_LIMIT")
  before <- Sys.getenv(names, NA)
  on.exit({
    Sys.unsetenv(names)
    if (!all(is.na(before))) do.call(Sys.setenv, as.list(before[!is.na(before)]))
  })
  default <- function(...) {
    Sys.unsetenv(names)
    Sys.setenv(...)
    default_threads()
  }
  for (one in c("1", " 1", "1,4")) expect_identical(default(OMP_NUM_THREADS = one), 1L)
  for (other in c("", "16", "many")) expect_identical(default(OMP_NUM_THREADS = other), 2L)
  expect_identical(default(OMP_NUM_THREADS = "8", OMP_THREAD_LIMIT = "1"), 1L)
  expect_identical(check_threads(2), 2L)
})

test_that("a forked child does not hang, whichever process loaded the package", {
  on_linux()
  skip_if_not_installed("data.table")
  printed <- in_new_process(quote({
    data.table::setDTthreads(2)
    data.table::setorderv(data.table::data.table(v = runif(3e5)), "v")
    x <- matrix(rnorm(5e4), 500)
    y <- x[, 1] + rnorm(500)
    fit <- function() coef(scadrisk::scad_fit(x, y, tune = "cv"))
    in_child <- function() {
      job <- parallel::mcparallel(fit())
      got <- parallel::mccollect(job, wait = FALSE, timeout = 40)
      if (is.null(got)) tools::pskill(job$pid, tools::SIGKILL)
      got[[1L]]
    }
    cat(identical(in_child(), fit()), identical(in_child(), fit()))
  }))
  expect_identical(printed, "TRUE TRUE")
})

test_that("an interrupt leaves either back end, and the next call is sound", {
  skip_on_os("windows")
  a <- diag(200) + 1
  for (kind in c("cholesky", "inverse", "qr", "eigen")) {
    for (in_task in c(FALSE, TRUE)) {
      given <- if (kind == "qr") a[, 1L]
      want <- factorise(kind, a, given, in_task)
      finished <- FALSE
      tryCatch(interrupt = identity, {
        tools::pskill(Sys.getpid(), tools::SIGINT)
        factorise(kind, a, given, in_task, repeats = 2000L)
        finished <- TRUE
        Sys.sleep(1)
      })
      expect_false(finished)
      expect_identical(factorise(kind, a, given, in_task), want)
    }
  }
})

test_that("a failed allocation is a classed error, in a task too", {
  on_linux()
  skip_if(!nzchar(Sys.which("prlimit")) || grepl("asan", Sys.getenv("LD_PRELOAD")))
  printed <- in_new_process(quote({
    invert <- function(a, in_task) {
      arguments <- list(kind = "inverse", a = a, in_task = in_task, repeats = 1L)
      .Call(asNamespace("scadrisk")$ffi_factorise, arguments)$matrix[1L]
    }
    a <- diag(2500)
    invisible(invert(diag(200), FALSE))
    # Room for R's copy of the result (50 MB), but not for the core's two.
    status <- readLines("/proc/self/status")
    used <- as.double(gsub("\\D", "", grep("^VmSize", status, value = TRUE)))
    system2("prlimit", sprintf("--pid %d --as=%.0f", Sys.getpid(), 1024 * used + 8e7))
    for (in_task in c(FALSE, TRUE)) {
      cat(tryCatch(invert(a, in_task), error = function(e) class(e)[1L]), "")
      gc()
    }
    cat(invert(diag(4, 2), TRUE))
  }))
  expect_identical(printed, "scadrisk_memory_error scadrisk_memory_error 0.25")
})

test_that("the progress bar is drawn in an interactive session only, and then erased", {
  local_reproducible_output(width = 20)
  expect_silent(draw_progress(30L, shown = FALSE))
  expect_message(draw_progress(30L, shown = TRUE), "\r|===       |  30%", fixed = TRUE)
  expect_message(draw_progress(NULL, shown = TRUE), "^\r {17}\r$")
})
