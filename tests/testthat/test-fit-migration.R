# What the migration page says of other packages.

migration_data <- function() {
  with_seed(1L, {
    x <- matrix(stats::rnorm(600), 100)
    list(x = x, y = x[, 1L] + stats::rnorm(100), hits = stats::rbinom(100, 5, plogis(x[, 1L])))
  })
}

test_that("another package's argument is refused with ours", {
  d <- migration_data()
  expect_error(scad_fit(d$x, d$y, lower.limits = 0), "use `lower`", class = "scadrisk_error")
  expect_error(scad_fit(d$x, d$y, upper.limits = 0), "use `upper`", class = "scadrisk_error")
  expect_error(scad_fit(d$x, d$y, group.multiplier = 1), "penalty_factor", class = "scadrisk_error")
  ours <- c(names(formals(scad_fit.formula)), names(formals(scad_fit.default)))
  expect_length(intersect(names(foreign_arguments), ours), 0L)
})

test_that("glmnet reads a two-column response the other way round", {
  skip_if_not_installed("glmnet")
  d <- migration_data()
  y <- cbind(d$hits, 5 - d$hits)
  fit <- scad_fit(d$x, y, family = "binomial", penalty = "lasso", lambda = 0.01)
  peer <- glmnet::glmnet(d$x, y, family = "binomial", lambda = 0.01)
  expect_equal(unname(coef(fit)), -as.numeric(coef(peer)), tolerance = 1e-3)
})

test_that("the standard error of cross-validation is glmnet's", {
  skip_if_not_installed("glmnet")
  d <- migration_data()
  folds <- rep(1:5, 20)
  lambda <- c(0.5, 0.2, 0.1)
  fit <- scad_fit(d$x, d$y,
    penalty = "lasso", lambda = lambda, control = scad_control(folds = folds)
  )
  peer <- glmnet::cv.glmnet(d$x, d$y, lambda = lambda, foldid = folds)
  expect_equal(fit$path$criterion_se, unname(peer$cvsd), tolerance = 1e-3)
})
