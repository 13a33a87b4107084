test_that("the cross-validated deviance is the one recomputed from separate fits", {
  weights <- rep(1:3, 40) / 2
  for (family in fit_families[1:3]) {
    fit <- cv_fit(family, weights = weights)
    glm_family <- get(family)()
    totals <- fold_scores(fit, function(eta, held) {
      sum(glm_family$dev.resids(fit$data$y, glm_family$linkinv(eta), weights)[held])
    })
    expect_equal(fit$path$criterion, rowSums(totals) / sum(weights), tolerance = 1e-6)
    held_out <- sapply(fold_predictions(fit), function(eta) eta[, fit$chosen])
    expect_equal(fit$held_out, held_out[cbind(1:120, fit$settings$folds)], tolerance = 1e-6)
  }
})

test_that("the Cox deviance of a fold is what it adds to the partial likelihood", {
  fit <- cv_fit("cox")
  loss <- function(eta, rows) {
    reference_cox(eta, fit$data$y, fit$data$event, rows + 0, rep(1, 120))$loss
  }
  totals <- fold_scores(fit, function(eta, held) 2 * (loss(eta, held | TRUE) - loss(eta, !held)))
  expect_equal(fit$path$criterion, rowSums(totals) / 120, tolerance = 1e-6)
})

test_that("a Cox fold's part in the standard error follows its events", {
  data <- simulated_fit_data(120, 6, "cox")
  folds <- rep(1:4, 30)[rank(data$y[, 2] + with_seed(1, runif(120, 0, 2)))]
  folds[which(data$y[, 2] == 1)[1:20]] <- 1
  fit <- scad_fit(data$x, data$y, family = "cox", lambda = 10, a = 3.7,
    control = scad_control(folds = folds)
  )
  loss <- function(rows) reference_cox(numeric(120), data$y[, 1], data$y[, 2], rows, rep(1, 120))
  totals <- sapply(1:4, function(k) 2 * (loss(rep(1, 120))$loss - loss(0 + (folds != k))$loss))
  events <- tapply(data$y[, 2], folds, sum)
  excess <- totals - events * sum(totals) / sum(events)
  expect_equal(fit$path$criterion_se, sqrt(sum(excess^2) * 4 / 3) / 120)
})

test_that("misclassification is that of the held-out rows", {
  fit <- cv_fit("binomial", measure = "class")
  errors <- fold_scores(fit, function(eta, held) mean((eta > 0)[held] != fit$data$y[held]))
  expect_equal(fit$path$criterion, rowMeans(errors))
})

test_that("AUC and concordance compare every held-out row with every other", {
  pooled <- function(fit) {
    centred <- lapply(fold_predictions(fit), scale, scale = FALSE)
    own <- Map(`*`, centred, lapply(1:4, `==`, fit$settings$folds))
    round(Reduce(`+`, own), 12)
  }
  fit <- cv_fit("binomial", measure = "auc")
  y <- fit$data$y
  auc <- apply(pooled(fit), 2, function(eta) mean(sign(outer(eta[y == 1], eta[y == 0], "-"))))
  expect_equal(fit$path$criterion, (1 - auc) / 2)
  skip_if_not_installed("survival")
  fit <- cv_fit("cox", measure = "concordance")
  y <- survival::Surv(fit$data$y, fit$data$event)
  peers <- apply(pooled(fit), 2, function(eta) {
    unlist(survival::concordance(y ~ eta, reverse = TRUE)[c("concordance", "var")])
  })
  expect_equal(fit$path$criterion, 1 - peers[1, ])
})

test_that("with a row to a fold, the AUC has the standard error of a U-statistic", {
  skip_if_not_installed("survival")
  data <- simulated_fit_data(120, 6, "binomial")
  fit <- scad_fit(data$x, data$y, family = "binomial", lambda = 0.05, a = Inf,
    control = scad_control(folds = 120, measure = "auc")
  )
  peer <- survival::concordance(data$y ~ fit$held_out)
  expect_equal(fit$path$criterion, 1 - peer$concordance, tolerance = 0.1)
  expect_equal(fit$path$criterion_se, sqrt(peer$var), tolerance = 0.1)
})

test_that("the one-standard-error rule takes the largest lambda within reach of the best", {
  fit <- cv_fit("gaussian", one_se = TRUE)
  errors <- fold_scores(fit, function(eta, held) mean((fit$data$y - eta)[held]^2))
  expect_equal(fit$path$criterion_se, apply(errors, 1, sd) / 2, tolerance = 1e-6)
  plain <- cv_fit("gaussian")
  best <- which.min(replace(plain$path$criterion, plain$path$a != plain$a, Inf))
  reach <- fit$path$criterion[best] + fit$path$criterion_se[best]
  expect_equal(fit$chosen, match(TRUE, fit$path$criterion <= reach & fit$path$a == plain$a))
  expect_identical(one_se_row(plain), fit$chosen)
  expect_identical(one_se_row(fit), fit$chosen)
  expect_lt(fit$chosen, best)
})

test_that("a fold that saturates early does not force the empty model", {
  fit <- suppressWarnings(scad_fit(vs ~ ., mtcars, family = "binomial"))
  expect_identical(is.na(fit$path$criterion), fit$path$status == "saturated")
  expect_gt(fit$path$nonzero[fit$chosen], 0)
})

test_that("random folds are balanced, in size and on the outcome", {
  y <- rep(0:1, c(83, 20))
  folds <- make_folds(scad_control(), 103, list(family = "binomial", y = y))
  expect_equal(range(table(folds)), 10:11)
  expect_equal(as.vector(table(folds[y == 1])), rep(2, 10))
  folds <- make_folds(scad_control(), 103, list(family = "cox", y = 1:103, event = y))
  expect_equal(as.vector(table(folds[y == 1])), rep(2, 10))
  expect_setequal(make_folds(scad_control(), 6, NULL), 1:6)
  expect_false(
    identical(make_folds(scad_control(), 50, NULL), make_folds(scad_control(seed = 2), 50, NULL))
  )
})

test_that("given folds follow the rows through missing values and subsets", {
  fit <- scad_fit(Ozone ~ ., airquality,
    subset = Day > 3, tune = "cv", control = scad_control(folds = month.name[airquality$Month])
  )
  clean <- na.omit(airquality[airquality$Day > 3, ])
  expected <- scad_fit(
    clean[-1], clean$Ozone, tune = "cv", control = scad_control(folds = clean$Month)
  )
  expect_equal(fit$path, expected$path)
  given <- function(folds) {
    scad_fit(mtcars[-1], mtcars$mpg, tune = "cv", control = scad_control(folds = folds))
  }
  expect_refusal(given(1:5), "5 labels.*32 rows")
  expect_refusal(given(rep(1, 32)), "two folds")
  expect_refusal(given(c(1, NA, 1:30)), "row 2")
  expect_refusal(
    scad_fit(mpg ~ ., mtcars, tune = "cv", control = scad_control(folds = c(1, NA, 1:30))), "row 2"
  )
})

test_that("rows of weight 0 do not move the folds of the others", {
  weighted <- scad_fit(mpg ~ ., mtcars, weights = rep(0:1, c(2, 30)), tune = "cv")
  expect_equal(
    weighted$path$criterion, scad_fit(mpg ~ ., mtcars[-(1:2), ], tune = "cv")$path$criterion
  )
})

test_that("a fit neither reads nor changes the caller's random stream", {
  fit <- function() scad_fit(mpg ~ ., mtcars, tune = "cv")$path
  expected <- fit()
  with_seed(1, {
    set.seed(2, kind = "L'Ecuyer-CMRG")
    before <- .Random.seed
    expect_identical(fit(), expected)
    expect_identical(.Random.seed, before)
    rm(".Random.seed", envir = globalenv())
    fit()
    expect_false(exists(".Random.seed", globalenv()))
    expect_equal(RNGkind()[1], "L'Ecuyer-CMRG")
  })
})

test_that("too many fits are refused before the first", {
  data <- simulated_fit_data(2000, 3)
  control <- scad_control(folds = 2000)
  expect_refusal(
    scad_fit(data$x, data$y, lambda = lambda_path(1e5), tune = "cv", control = control), "1e8"
  )
})

test_that("millions of counted rows are spread evenly over the folds", {
  fit <- scad_fit(mpg ~ wt + hp, mtcars[1:8, ], counts = rep(1e6, 8), tune = "cv", lambda = 1)
  parts <- fit$settings$parts
  shares <- tapply(parts$share, list(parts$row, fit$settings$folds), sum)
  expect_equal(unname(rowSums(shares)), rep(1, 8))
  expect_lt(max(abs(shares - 0.1)), 5 * sqrt(0.1 * 0.9 / 1e6))
})

test_that("clusters with events are spread evenly over the folds", {
  cluster <- rep(1:60, each = 3)
  y <- +(cluster %% 3 == 0)
  folds <- make_folds(scad_control(), 180, list(family = "binomial", y = y, cluster = cluster))
  expect_equal(as.vector(tapply(y, folds, sum)), rep(6, 10))
})

test_that("a counted row's held-out prediction is the mean of its copies'", {
  cars <- mtcars[1:12, ]
  rows <- rep(1:12, 2:13)
  fit <- function(data, ...) scad_fit(mpg ~ wt + qsec, data, lambda = 0, tune = "cv", ...)
  expected <- tapply(fit(cars[rows, ])$held_out, rows, mean)
  expect_equal(unname(fit(cars, counts = 2:13)$held_out), as.vector(expected))
})

test_that("each stratum's events are spread evenly over the folds", {
  data <- list(family = "cox", y = 1:120, event = rep(0:1, 60), strata = rep(1:6, each = 20))
  folds <- make_folds(scad_control(), 120, data)
  expect_equal(as.vector(table(folds, data$strata, data$event)), rep(1, 120))
})
