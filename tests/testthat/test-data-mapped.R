skip_if_not_installed("bigmemory")

set.seed(1)
x <- matrix(rnorm(150 * 12), 150, dimnames = list(NULL, letters[1:12]))
eta <- x[, 1L] - x[, 2L]
y <- eta + rnorm(150)

in_file <- function(x, name = basename(tempfile())) {
  bigmemory::as.big.matrix(x,
    backingfile = name, backingpath = tempdir(), descriptorfile = paste0(name, ".desc")
  )
}

file_of <- function(big) file.path(bigmemory::dir.name(big), bigmemory::file.name(big))

reopened <- function(object) unserialize(serialize(object, NULL))

test_that("a big.matrix gives the fit and the predictions of the same numbers in memory", {
  framed <- cbind(z = 9, rbind(7, x, 8), w = 9)
  bigs <- list(
    in_file(x), bigmemory::as.big.matrix(x, shared = FALSE),
    bigmemory::sub.big.matrix(in_file(framed), 2, 151, 2, 13)
  )
  responses <- list(gaussian = y, binomial = y > 0, cox = cbind(exp(-y), 1))
  for (family in names(responses)) {
    want <- scad_fit(x, responses[[family]], family = family, tune = "cv")
    for (big in bigs) {
      fit <- scad_fit(big, responses[[family]], family = family, tune = "cv")
      expect_equal(fit$path, want$path)
      expect_equal(coef(fit, lambda = 0.0123), coef(want, lambda = 0.0123))
      expect_equal(predict(fit), predict(want))
      expect_equal(predict(want, big), predict(want, x))
    }
    expect_equal(confint(fit), confint(want))
    expect_equal(predict(reopened(fit)), predict(want))
    expect_equal(predict(fit, in_file(cbind(other = 0, x[, 12:1]))), predict(want, x))
  }
  expect_equal(coef(srm_fit(big, y, penalty = "bic")), coef(srm_fit(x, y, penalty = "bic")))
})

test_that("a saved fit holds no rows, and attaches its file again", {
  wide <- matrix(rnorm(500 * 400), 500)
  fit <- scad_fit(in_file(wide), wide[, 1L] + rnorm(500), lambda = 0.3)
  expect_lt(length(serialize(fit, NULL)), length(wide) * 8 / 10)
  expect_identical(coef(reopened(fit), lambda = 0.2), coef(fit, lambda = 0.2))
})

test_that("a changed, truncated or missing file is an error, and new data can still be predicted", {
  skip_on_os("windows") # where a mapped file can be neither shortened nor removed
  big <- in_file(x)
  path <- file_of(big)
  fit <- scad_fit(big, y, lambda = 0.2)
  want <- predict(fit, x)
  expect_refused <- function(message) {
    for (fit in list(fit, reopened(fit))) {
      expect_error(predict(fit), message, class = "scadrisk_data_error")
      expect_error(coef(fit, lambda = 0.1), message, class = "scadrisk_data_error")
      expect_error(confint(fit), message, class = "scadrisk_data_error")
      expect_identical(predict(fit, x), want)
    }
  }
  big[3L, 2L] <- 0
  expect_refused("has changed .* column 2")
  writeBin(x[1:5], path)
  expect_refused("truncated")
  expect_error(scad_fit(big, y), "truncated", class = "scadrisk_data_error")
  unlink(path)
  expect_refused("missing")
  writeBin(rev(x), path)
  expect_refused("has changed")
  writeBin(c(x), path)
  expect_equal(predict(fit), want)
})

test_that("what cannot be read in place is refused with the way out", {
  refused <- function(big, message) {
    expect_error(scad_fit(big, y), message, class = "scadrisk_data_error")
  }
  refused(bigmemory::big.matrix(150, 2, "integer", 1L), "type integer.*deepcopy")
  refused(bigmemory::as.big.matrix(x, separated = TRUE), "separated columns")
  refused(reopened(in_file(x)), "attach.big.matrix")
  refused(in_file(replace(x, 153L, NA)), "`b`")
  fit <- reopened(scad_fit(bigmemory::as.big.matrix(x), y, lambda = 0.2))
  expect_error(predict(fit), "another R session", class = "scadrisk_data_error")
  expect_equal(predict(fit, x), fitted(fit))
})

test_that("a file opened by a relative path is read from another directory", {
  skip_if_not_installed("bigmemory")
  x <- as.matrix(mtcars[-1])
  folder <- tempfile()
  dir.create(folder)
  home <- setwd(folder)
  on.exit(setwd(home))
  bigmemory::as.big.matrix(x, backingfile = "relative.bin", descriptorfile = "relative.desc")
  big <- bigmemory::attach.big.matrix("relative.desc")
  setwd(home)
  fit <- scad_fit(big, mtcars$mpg)
  expected <- fitted(scad_fit(x, mtcars$mpg))
  expect_equal(fitted(fit), expected)
  expect_equal(augment.scad_fit(fit)$.fitted, unname(expected))
  expect_equal(augment.scad_fit(fit, newdata = big)$.fitted, unname(expected))
  skip_if_not(file.exists("/proc/self/maps"))
  expect_equal(predict(unserialize(serialize(fit, NULL))), expected)
})

test_that("`subset` fits some rows of any x, and reads those of a big.matrix in place", {
  big <- in_file(x)
  w <- runif(150)
  folds <- rep_len(1:5, 150)
  rows <- c(140:41, 50, 50)
  responses <- list(
    gaussian = y, binomial = y > 0, cox = cbind(exp(-y), 1), multinomial = cut(y, c(-9, -1, 1, 9))
  )
  for (family in names(responses)) {
    all <- responses[[family]]
    want <- scad_fit(x[rows, ], if (is.matrix(all)) all[rows, ] else all[rows],
      family = family, weights = w[rows], control = scad_control(folds = folds[rows])
    )
    for (stored in list(x, as.data.frame(x), Matrix::Matrix(x, sparse = TRUE), big)) {
      fit <- scad_fit(stored, all,
        family = family, weights = w, subset = rows, control = scad_control(folds = folds)
      )
      expect_equal(coef(fit), coef(want), tolerance = 1e-6)
    }
    expect_s3_class(fit$data$x, "scadrisk_mapped")
    expect_equal(predict(reopened(fit)), predict(want), tolerance = 1e-6)
    expect_equal(confint(fit), confint(want), tolerance = 1e-6)
  }
  expect_equal(as.matrix(fit$data$x), x[rows, ])
  expect_equal(coef(scad_fit(big, y, subset = y > 0)), coef(scad_fit(x[y > 0, ], y[y > 0])))
  expect_equal(coef(scad_fit(big, y, subset = -(1:9))), coef(scad_fit(x[-(1:9), ], y[-(1:9)])))
  for (bad in list(151, c(1, NA), TRUE, integer(), "a", list(1), c(-1, 2))) {
    expect_refusal(scad_fit(big, y, subset = bad), "`subset`")
  }
  expect_refusal(scad_fit(big, y[rows], subset = rows), "`y` has 102 rows")
})

test_that("picked rows give the products of their copy, past a block and without a Gram matrix", {
  long <- matrix(rnorm(1300 * 9), 1300)
  rows <- sample(1300, 1100)
  response <- rpois(1300, exp(0.3 * long[, 1]))
  expect_equal(
    scad_fit(in_file(long), response, family = "poisson", subset = rows, tune = "bic")$path,
    scad_fit(long[rows, ], response[rows], family = "poisson", tune = "bic")$path
  )
  wide <- matrix(rnorm(40 * 300), 40)
  ridge <- function(...) coef(scad_fit(..., alpha = 0.05, lambda = 0.5))
  expect_equal(ridge(in_file(wide), y[1:40], subset = 35:6), ridge(wide[35:6, ], y[35:6]))
})
