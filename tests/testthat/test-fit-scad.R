x4 <- c(1, -1, 1, -1)

plain_fit <- function(x, y) {
  unname(coef(scad_fit(x, y, lambda = 1, intercept = FALSE, standardize = FALSE)))
}

test_that("one-column problems have their closed forms", {
  fits <- vapply(c(0.5, 1.5, 3, 5), function(c) plain_fit(x4, c * x4), 0)
  expect_equal(fits, c(0, 0.5, 2.588235, 5), tolerance = 1e-6)
  expect_equal(plain_fit(2 * x4, 3 * x4), 1.275510, tolerance = 1e-6)
  expect_equal(plain_fit(x4 / 2, 2.4 * x4), 4.8)
  expect_equal(unname(round(coef(scad_fit(mpg ~ wt, mtcars, lambda = 0.5)), 3)), c(37.285, -5.344))
})

test_that("on real data the fits are stationary, GCV is right and lambda = 0 is lm()", {
  skip_if_not_installed("MASS")
  cars <- MASS::Cars93[setdiff(names(MASS::Cars93), c("Manufacturer", "Model", "Make", "Price"))]
  cases <- list(
    list(mpg ~ ., mtcars), list(Employed ~ ., longley), list(Fertility ~ ., swiss),
    list(y ~ ., MASS::UScrime), list(MPG.city ~ ., cars)
  )
  for (case in cases) {
    peer <- lm(case[[1]], case[[2]])
    for (solver in c("local", "auto")) {
      fit <- scad_fit(case[[1]], case[[2]], lambda = lambda_grid(), solver = solver)
      expect_stationary(fit)
      expect_equal(fit$path$objective, path_objective(fit))
      expect_equal(fit$path$criterion, reference_gcv(fit))
      expect_equal(fit$path$criterion[fit$chosen], min(fit$path$criterion))
    }
    n <- nobs(peer)
    expect_equal(fit$path$lambda, seq(1.9, 0.9, -0.2) * sigma(peer) / sqrt(n) * log(n) / log(60))
    expect_stationary(scad_fit(case[[1]], case[[2]], tune = "bic", solver = "local"))
    least_squares <- scad_fit(case[[1]], case[[2]], lambda = 0)
    expect_equal(coef(least_squares), replace(coef(peer), is.na(coef(peer)), 0))
  }
  expect_equal(coef(scad_fit(Employed ~ ., longley, lambda = 0))[[2]], 0.01506187, tolerance = 1e-6)
})

test_that("spectra with more columns than rows fit, and the criterion's choice is capped", {
  skip_if_not_installed("pls")
  gasoline <- pls::gasoline
  fit <- scad_fit(octane ~ NIR, gasoline, tune = "gcv")
  expect_stationary(fit)
  allowed <- fit$path$nonzero <= 60 / log(60)
  expect_equal(fit$path$criterion[allowed], reference_gcv(fit)[allowed])
  expect_equal(
    coef(scad_fit(gasoline$NIR, gasoline$octane, tune = "gcv")), coef(fit), ignore_attr = TRUE
  )
  expect_stationary(scad_fit(octane ~ NIR, gasoline))
  data <- simulated_fit_data(40, 120)
  for (tune in c("gcv", "bic")) {
    fit <- scad_fit(data$x, data$y, tune = tune, lambda = lambda_path(60, 0.005))
    expect_equal(nrow(fit$path), 60)
    expect_gt(max(fit$path$nonzero), 40 / log(40))
    expect_lte(fit$path$nonzero[fit$chosen], 40 / log(40))
  }
})

test_that("convex problems match ncvreg", {
  skip_if_not_installed("ncvreg")
  x <- with_seed(3, matrix(rnorm(4000), 400))
  y <- drop(x %*% c(1, 0.5, 0.2, 0.1, rep(0, 6))) + with_seed(4, rnorm(400))
  expect_gt(min(eigen(cor(x))$values), 1 / 2.7)
  for (penalty in c("SCAD", "MCP", "lasso")) {
    peer <- ncvreg::ncvreg(x, y, penalty = penalty, eps = 1e-12, max.iter = 1e6)
    fit <- scad_fit(
      x, y, penalty = tolower(penalty), lambda = peer$lambda, control = tight_control()
    )
    expect_equal(all_coefficients(fit), unname(peer$beta), tolerance = 1e-8)
  }
})

test_that("the lasso matches glmnet in every family", {
  skip_if_not_installed("glmnet")
  weights <- rep(1:3, 50)
  offset <- seq(-0.3, 0.3, length.out = 150)
  for (family in fit_families) {
    data <- simulated_fit_data(150, 12, family)
    # Without ties, Breslow's likelihood is Efron's.
    if (family == "cox") data$y[, 1] <- data$y[, 1] + seq_len(150) / 200
    fit <- scad_fit(data$x, data$y,
      family = family, penalty = "lasso", lambda = lambda_path(10, 0.02), tune = "none",
      weights = weights, offset = offset, control = tight_control()
    )
    peer <- suppressWarnings(glmnet::glmnet(data$x, data$y, family,
      weights = weights, offset = offset, lambda = fit$path$lambda, thresh = 1e-16
    ))
    expect_equal(all_coefficients(fit), unname(as.matrix(coef(peer))), tolerance = 1e-5)
  }
})

test_that("the gaussian elastic net is glmnet's", {
  skip_if_not_installed("glmnet")
  x <- as.matrix(swiss[-1])
  fit <- scad_fit(x, swiss$Fertility, penalty = "lasso", alpha = 0.4, lambda = c(3, 1))
  peer <- glmnet::glmnet(x, swiss$Fertility, alpha = 0.4, lambda = c(3, 1), thresh = 1e-16)
  expect_equal(all_coefficients(fit), unname(as.matrix(coef(peer))), tolerance = 1e-5)
})

test_that("whole paths are stationary for every family, penalty and option", {
  with_seed(7, for (trial in 1:32) {
    family <- fit_families[1 + trial %% 4]
    p <- sample(4:12, 1)
    data <- simulated_fit_data(150, p, family, trial)
    fit <- scad_fit(data$x * rep(exp(rnorm(p) / 2), each = 150), data$y,
      family = family, penalty = sample(c("scad", "scad", "mcp", "lasso"), 1),
      lambda = lambda_path(25), tune = "bic", solver = "local", alpha = sample(c(1, 1, 0.6), 1),
      weights = if (runif(1) < 0.5) sample(0:3, 150, TRUE),
      offset = if (runif(1) < 0.5) rnorm(150) / 3,
      strata = if (family == "cox" && runif(1) < 0.5) sample(3, 150, TRUE),
      penalty_factor = if (runif(1) < 0.5) c(0, runif(p - 1, 0.5, 2)),
      intercept = runif(1) < 0.7, standardize = runif(1) < 0.7
    )
    expect_stationary(fit)
  })
})

test_that("weight 2 is the row twice and weight 0 the row left out", {
  for (family in fit_families) {
    data <- simulated_fit_data(80, 5, family)
    # Efron's correction counts tied rows, so a repeated event is not a heavier one.
    doubled <- if (family == "cox") match(0, data$y[, 2]) else 10
    weights <- replace(rep(1, 80), c(doubled, 80), c(2, 0))
    rows <- rep(1:80, weights)
    fit <- function(x, y, ...) {
      coef(scad_fit(x, y, family = family, lambda = 0.08, control = tight_control(), ...))
    }
    expect_equal(
      fit(data$x, data$y, weights = weights), fit(data$x[rows, ], take_rows(data$y, rows)),
      tolerance = 1e-7
    )
  }
})

test_that("the units of a column or of y change nothing", {
  for (family in fit_families) {
    data <- simulated_fit_data(100, 6, family)
    moved <- data$x * rep(c(1e-12, 1e12, -1, 1, 1e200, 1e-200), each = 100)
    moved[, 3] <- moved[, 3] + 1e7
    fits <- lapply(list(data$x, moved), scad_fit, data$y, family = family, tune = "bic")
    expect_equal(coef(fits[[2]]) != 0, coef(fits[[1]]) != 0)
    expect_equal(residuals(fits[[2]]), residuals(fits[[1]]), tolerance = 1e-5)
  }
  data <- simulated_fit_data(60, 8)
  for (tune in c("gcv", "aic", "ebic", "cv")) {
    fit <- function(unit) scad_fit(data$x, unit * data$y, tune = tune, alpha = 0.9)
    for (unit in c(-1, 1e-9, 1e9)) {
      expect_equal(coef(fit(unit)) / unit, coef(fit(1)), tolerance = 1e-5)
    }
  }
})

test_that("constant and duplicated columns are named and shift nothing; collinear ones stay", {
  expected <- coef(scad_fit(mpg ~ ., mtcars))
  fit <- scad_fit(mpg ~ ., cbind(mtcars, one = 1, again = mtcars$wt))
  expect_equal(coef(fit), c(expected, one = 0, again = 0))
  expect_equal(fit$dropped, c(one = "constant", again = "duplicate"))
  expect_output(print(fit), "`one` \\(constant\\); `again` \\(duplicate\\)")
  cars <- transform(mtcars, both = wt + qsec)
  expect_length(scad_fit(mpg ~ ., cars)$dropped, 0)
  expect_stationary(scad_fit(mpg ~ ., cars))
  expect_equal(scad_fit(mpg ~ ., cars, lambda = 0)$dropped, c(both = "aliased"))
})

test_that("a constant or exactly fitted response gives the obvious fit", {
  x <- simulated_fit_data(40, 4)$x
  for (tune in c("gcv", "bic", "cv")) {
    expect_equal(unname(coef(scad_fit(x, rep(3, 40), tune = tune))), c(3, 0, 0, 0, 0))
  }
  exact <- scad_fit(x, 1 + 2 * x[, 2])
  expect_equal(unname(coef(exact)), c(1, 0, 2, 0, 0))
  expect_equal(sum(coef(exact) != 0), 2)
  expect_false(anyNA(exact$path[c("lambda", "df", "criterion", "objective", "kkt")]))
})

test_that("unknown arguments and bad values are named", {
  x <- as.matrix(mtcars[-1])
  y <- mtcars$mpg
  expect_refusal(scad_fit(x, y, lambda.min = 0.1), "`lambda.min`.*min_ratio")
  expect_refusal(scad_fit(mpg ~ ., mtcars, gamma = 3), "`gamma`.*`a`")
  expect_refusal(scad_fit(x, y, lam = 1), "`lam`")
  expect_refusal(scad_fit(x, y, folds = 5), "scad_control\\(folds")
  expect_refusal(scad_fit(x, y, "binomial"), "no name")
  expect_refusal(scad_fit(x), "response")
  expect_refusal(scad_fit(replace(x, 35, NA), y), "`x` column `disp` is NA in row \"Datsun 710\"")
  expect_refusal(scad_fit(unname(replace(x, 35, Inf)), y), "`V2` is Inf in row 3")
  expect_refusal(scad_fit(x * 1e200, y, standardize = FALSE), "`cyl` is too large")
  expect_refusal(scad_fit(x * 1e-300, y), "`cyl` .*varies too little")
  expect_refusal(scad_fit(x, y * 1e200), "`y`.*1e150")
  for (lambda in list(c(Inf, 1), c(1, NA), numeric())) {
    expect_refusal(scad_fit(x, y, lambda = lambda), "`lambda`")
  }
  expect_refusal(scad_fit(unname(x), replace(y, 5, NaN)), "`y` is NaN in row 5")
  expect_refusal(scad_fit(x, y[-1]), "`y` has 31 values.*32 rows")
  expect_refusal(scad_fit(x[0, ], y[0]), "no rows")
  expect_refusal(scad_fit(x, y, lambda = c(1, -1)), "`lambda`.*element 2")
  expect_refusal(scad_fit(unname(x), y, weights = c(1, -1, 1:30)), "`weights` is -1 in row 2")
  expect_refusal(scad_fit(mpg ~ ., mtcars, weights = 1:3), "`weights` has 3 values")
  expect_refusal(scad_fit(x, y, weights = numeric(32)), "zero")
  expect_refusal(scad_fit(x, y, offset = 1), "`offset` has 1 value")
  expect_refusal(scad_fit(x, y, a = 2), "`a` must be .*above 2")
  expect_refusal(scad_fit(x[1:8, ], y[1:8], lambda = lambda_grid()), "residual degrees")
  expect_refusal(scad_fit(cbind(x, x[, 1] + x[, 2]), y, solver = "global"), "independent")
})

test_that("separation ends the path with a stated reason, at its full length", {
  flowers <- droplevels(iris[1:100, ])
  whole <- lambda_path(min_ratio = 0.001)
  expect_warning(
    fit <- scad_fit(Species ~ ., flowers, family = "binomial", tune = "bic", lambda = whole),
    "separated",
    class = "scadrisk_saturation_warning"
  )
  expect_equal(nrow(fit$path), 100)
  expect_equal(fit$path$status[c(fit$chosen, 100)], c("converged", "saturated"))
  expect_stationary(fit)
  expect_output(print(fit), "separated")
  expect_warning(lost <- coef(fit, lambda = c(fit$lambda, 1e-5, fit$path$lambda[100])), "separated")
  expect_equal(unname(colSums(is.na(lost))), c(0, 5, 5))
  expect_warning(lost <- predict(fit, flowers, c(1e-5, fit$lambda)), "separated")
  expect_equal(unname(colSums(is.na(lost))), c(100, 0))
  expect_refusal(scad_fit(Species ~ ., flowers, family = "binomial", lambda = 0), "separated")
})

test_that("running out of iterations gives a status and one warning", {
  data <- simulated_fit_data(100, 30, "poisson")
  warnings <- list()
  fit <- withCallingHandlers(
    scad_fit(data$x, data$y,
      family = "poisson", tune = "aic", lambda = lambda_path(
        8), control = scad_control(max_iter = 1
      )
    ),
    warning = function(warning) {
      warnings <<- c(warnings, list(warning))
      invokeRestart("muffleWarning")
    }
  )
  expect_length(warnings, 1)
  expect_s3_class(warnings[[1]], "scadrisk_convergence_warning")
  expect_true("max_iter" %in% fit$path$status)
  expect_true(fit$path$converged[fit$chosen])
})

test_that("a saved fit works in a new R process", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("survival")
  skip_if_not(file.exists(system.file("Meta", "package.rds", package = "scadrisk")))
  cox <- survival::Surv(time, status) ~ poly(age, 2) + karno + strata(celltype)
  environment(cox) <- globalenv()
  fits <- list(
    scad_fit(cox, survival::veteran, family = "cox", tune = "aic"),
    scad_fit(Matrix::Matrix(as.matrix(mtcars[-1]), sparse = TRUE), mtcars$mpg)
  )
  use <- function(fits) {
    list(
      predict(fits[[2]]), coef(fits[[2]], lambda = 0.3),
      predict(fits[[1]], data.frame(age = 50, karno = 60, celltype = "large"), type = "survival")
    )
  }
  environment(use) <- globalenv()
  file <- tempfile(fileext = ".rds")
  on.exit(unlink(file))
  saveRDS(list(fits = fits, use = use), file)
  code <- "library(scadrisk); f <- commandArgs(TRUE); s <- readRDS(f); saveRDS(s$use(s$fits), f)"
  status <- system2(
    file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code), shQuote(file)),
    stderr = FALSE, timeout = 60
  )
  expect_equal(status, 0)
  expect_equal(readRDS(file), use(fits))
})

test_that("fits are the same on two threads, and in a fork after them", {
  data <- simulated_fit_data(300, 60)
  fit <- function(threads) scad_fit(data$x, data$y, control = scad_control(threads = threads))$path
  threaded <- fit(2)
  expect_identical(fit(1), threaded)
  skip_on_os("windows")
  expect_identical(parallel::mclapply(c(2, 2), fit, mc.cores = 2), list(threaded, threaded))
})
