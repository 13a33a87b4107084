# The default fit: its objective, its choice of a, where its path ends, and its criteria.

noise_matrix <- function(n, p) matrix(rnorm(n * p), n)

test_that("every family's default path is stationary for the curvature-scaled objective", {
  for (family in fit_families) {
    data <- simulated_fit_data(150, 25, family)
    offset <- with_seed(2, rnorm(150, sd = 0.3))
    fit <- scad_fit(data$x, data$y, family = family, offset = offset, weights = rep(1:3, 50) / 2)
    expect_equal(fit$curvature, fit_problem(fit)$curvature)
    expect_setequal(fit$path$a, c(3.7, Inf))
    expect_stationary(fit)
    expect_equal(diff(fit$path$objective), diff(path_objective(fit)))
    literal <- update(fit, control = scad_control(curvature = 1))
    expect_identical(literal$curvature, 1)
    expect_stationary(literal)
  }
})

test_that("the default fit is the same on any number of threads", {
  for (family in fit_families) {
    data <- simulated_fit_data(400, 60, family)
    fits <- lapply(1:2, function(threads) {
      fit <- scad_fit(data$x, data$y, family = family, control = scad_control(threads = threads))
      fit[c("path", "path_coefficients", "held_out")]
    })
    expect_identical(fits[[1]], fits[[2]])
  }
})

test_that("large counts leave SCAD unbiased", {
  with_seed(1, {
    x <- noise_matrix(300, 30)
    y <- rpois(300, exp(5 + 0.15 * x[, 1] - 0.15 * x[, 2]))
  })
  fit <- scad_fit(x, y, family = "poisson", tune = "bic")
  expect_equal(unname(coef(fit)[1:3]), unname(coef(glm(y ~ x[, 1:2], poisson))), tolerance = 1e-6)
})

test_that("an infinite a is the lasso", {
  data <- simulated_fit_data(80, 10, "binomial")
  fit <- function(...) scad_fit(data$x, data$y, family = "binomial", lambda = c(0.1, 0.02), ...)
  for (penalty in c("scad", "MCP")) {
    expect_equal(coef(fit(penalty = penalty, a = Inf)), coef(fit(penalty = "lasso")))
  }
  expect_equal(scad_threshold(c(-3, 0.5, 5), 1, a = Inf), c(-2, 0, 4))
})

test_that("SCAD is kept unless the lasso is better by a quarter of a standard error", {
  winners <- vapply(1:12, function(seed) {
    fit <- with_seed(seed, {
      x <- noise_matrix(80, 30)
      scad_fit(x, x %*% (if (seed %% 2) rep(0.2, 30) else c(2, -2, numeric(28))) + rnorm(80))
    })
    best <- lapply(split(fit$path, fit$path$a), function(path) path[which.min(path$criterion), ])
    bar <- best[["Inf"]]$criterion + 0.25 * best[["Inf"]]$criterion_se
    expect_identical(is.finite(fit$a), best[["3.7"]]$criterion <= bar)
    own <- fit$path[fit$path$a == fit$a, ]
    near <- own$criterion <= min(own$criterion) * (1 + if (is.finite(fit$a)) 0.5 / 80 else 0)
    expect_identical(fit$lambda, max(own$lambda[near]))
    expect_output(print(fit), if (is.finite(fit$a)) "SCAD was kept" else "predicted better")
    fit$a
  }, 0)
  expect_setequal(winners, c(3.7, Inf))
  expect_gt(mean(is.finite(winners[c(FALSE, TRUE)])), mean(is.finite(winners[c(TRUE, FALSE)])))
})

test_that("separable classes get a confident fit and no warning", {
  flowers <- droplevels(iris[1:100, ])
  expect_no_warning(fit <- scad_fit(Species ~ ., flowers, family = "binomial"))
  expect_lt(max(abs(fitted(fit) - rep(0:1, each = 50))), 0.1)
})

test_that("a path that ends early is the start of the whole one, and makes its choice", {
  for (family in fit_families) {
    data <- simulated_fit_data(150, 40, family)
    fit <- function(...) scad_fit(data$x, data$y, family = family, a = 3.7, ...)
    for (tune in c("cv", "bic")) {
      open <- fit(tune = tune)
      whole <- suppressWarnings(fit(tune = tune, lambda = lambda_path(min_ratio = 0.001)))
      expect_equal(nrow(whole$path), 100)
      expect_lt(nrow(open$path), 70)
      expect_equal(open$path, whole$path[seq_len(nrow(open$path)), ], tolerance = 1e-5)
      expect_equal(coef(open), coef(whole), tolerance = 1e-5)
    }
  }
  expect_equal(nrow(scad_fit(mpg ~ ., mtcars, tune = "none")$path), 100)
})

test_that("a path goes on past its length while the criterion falls", {
  with_seed(1, {
    x <- noise_matrix(60, 100)
    y <- drop(x[, 1:3] %*% c(3, -2, 1)) + 0.01 * rnorm(60)
  })
  fit <- scad_fit(x, y, penalty = "lasso")
  expect_gt(fit$chosen, 100)
  expect_lt(max(abs(coef(fit)[2:4] - c(3, -2, 1))), 0.02)
})

test_that("criteria find two signals however close p comes to n", {
  with_seed(3, {
    x <- noise_matrix(100, 99)
    y <- 2 * x[, 1] - 2 * x[, 2] + rnorm(100)
  })
  size <- function(p, tune) sum(coef(scad_fit(x[, 1:p], y, tune = tune))[-1] != 0)
  expect_equal(vapply(c(50, 80, 98, 99), size, 0, "ebic"), rep(2, 4))
  expect_equal(size(50, "bic"), 2)
  for (tune in c("aic", "gcv")) expect_lte(size(90, tune), 100 / log(100))
  traced <- scad_fit(x[, 1:50], y, tune = "bic", control = scad_control(df = "trace"))
  expect_true(any(traced$path$df < traced$path$nonzero))
})

test_that("the order of the columns does not decide the model", {
  for (family in fit_families) {
    for (seed in 15:17) {
      data <- simulated_fit_data(100, 30, family, seed)
      x <- data$x + with_seed(seed, rnorm(100))
      fit <- function(x) suppressWarnings(scad_fit(x, data$y, family = family, a = 3.7))
      expect_equal(predict(fit(x[, 30:1])), predict(fit(x)), tolerance = 1e-4)
    }
  }
})

test_that("a table counts its rows in folds and in n", {
  cells <- as.data.frame(Titanic)
  rows <- cells[rep(1:32, cells$Freq), ]
  formula <- Survived ~ Class + Sex + Age
  for (tune in c("cv", "bic")) {
    expanded <- scad_fit(formula, rows, family = "binomial", tune = tune)
    table <- scad_fit(formula, cells, counts = Freq, family = "binomial", tune = tune)
    expect_equal(table$n, 2201)
    expect_equal(table$path$criterion, expanded$path$criterion, tolerance = 1e-5)
  }
  wide <- transform(cells[1:16, ], yes = cells$Freq[17:32])
  counts <- scad_fit(cbind(yes, Freq) ~ Class + Sex + Age, wide, family = "binomial")
  expect_equal(predict(counts, cells), predict(expanded, cells), tolerance = 0.05)
  huge <- scad_fit(formula, cells, counts = 1e6 * Freq, family = "binomial")
  full <- glm(formula, binomial, rows)
  expect_equal(predict(huge, cells), predict(full, cells), tolerance = 1e-3)
})

test_that("folds keep a cluster whole", {
  data <- simulated_fit_data(120, 6)
  cluster <- rep(1:30, 4)
  fit <- scad_fit(data$x, data$y, tune = "cv", cluster = cluster)
  expect_equal(nrow(unique(cbind(cluster, fit$settings$folds))), 30)
  expect_equal(tabulate(fit$settings$folds), rep(12, 10))
  expect_refusal(update(fit, control = scad_control(folds = rep(1:4, 30))), "row 31.*cluster")
})

test_that("a setting either takes effect or is reported", {
  tune <- function(...) scad_fit(mpg ~ ., mtcars, control = scad_control(...))$settings$tune
  expect_equal(c(tune(), tune(folds = 5), tune(one_se = TRUE)), c("gcv", "cv", "cv"))
  unused <- function(name, ...) {
    expect_warning(scad_fit(...), name, class = "scadrisk_unused_warning")
  }
  unused("folds", mpg ~ ., mtcars, tune = "bic", control = scad_control(folds = 5))
  unused("seed", mpg ~ ., mtcars, control = scad_control(seed = 2))
  unused("max_nodes", mpg ~ ., mtcars, tune = "cv", control = scad_control(max_nodes = 9))
  unused("start", mpg ~ ., mtcars, control = scad_control(start = "ols"))
  unused("curvature", mpg ~ ., mtcars, penalty = "lasso", control = scad_control(curvature = 2))
  unused("df", carb ~ wt, mtcars, family = "poisson", control = scad_control(df = "trace"))
})

test_that("rows that no fold could score are reported", {
  x <- with_seed(1, noise_matrix(200, 3))
  site <- rep(1:5, each = 40)
  for (family in c("binomial", "poisson")) {
    expect_warning(
      fit <- scad_fit(x, as.double(site == 2 & x[, 1] > 0),
        family = family, control = scad_control(folds = site)
      ),
      "40 rows, from row 41", class = "scadrisk_folds_warning"
    )
    expect_identical(is.na(fit$held_out), site == 2)
  }
})

test_that("print() says when GCV falls further below the grid", {
  fit <- scad_fit(stations ~ ., quakes[1:100, ], lambda = lambda_grid(6:8))
  gain <- 1 - min(update(fit, lambda = lambda_path(), tune = "gcv")$path$criterion) /
    min(fit$path$criterion)
  text <- gsub(" +", " ", paste(capture.output(print(fit)), collapse = " "))
  expect_match(text, sprintf("lowers GCV by %.0f%%", 100 * gain))
})

test_that("a fit of format 1 goes on solving its own objective", {
  old <- readRDS(test_path("saved", "format-1.rds"))$logistic
  lambda <- sqrt(old$path$lambda[1] * old$path$lambda[2])
  problem <- function(v) reference_problem(old$data$x, old$data$y, "binomial", curvature = v)
  violation <- function(v) reference_kkt(problem(v), coef(old, lambda = lambda), lambda)
  expect_lt(violation(1), 1e-6 * lambda)
  expect_gt(violation(NULL), 1e-2 * lambda)
  old$format_version <- 99L
  expect_refusal(coef(old), "another version")
})

test_that("SCAD is kept where the lasso is better by less than the margin", {
  leads <- vapply(1:20, function(seed) {
    data <- simulated_fit_data(40, 8, seed = seed)
    fit <- scad_fit(data$x, data$y, tune = "cv", lambda = lambda_path(20, 0.01))
    best <- lapply(split(fit$path, fit$path$a), function(path) path[which.min(path$criterion), ])
    lead <- (best[["3.7"]]$criterion - best[["Inf"]]$criterion) / best[["Inf"]]$criterion_se
    expect_identical(is.finite(fit$a), lead <= 0.25)
    lead
  }, 0)
  expect_setequal(findInterval(leads, c(0, 0.25)), 0:2)
})
