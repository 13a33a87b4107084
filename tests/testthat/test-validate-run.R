# A data frame with a response of any kind, and what a fit may be given beside it.
validation_problem <- function(kind, seed = 1, n = 60) {
  with_seed(seed, {
    data <- data.frame(g = gl(3, 1, n), u = rnorm(n), v = rnorm(n))
    eta <- 1.5 * data$u - (data$g == 2)
    data$y <- draw_response(kind, eta) # nolint: object_usage_linter.
    list(
      data = data, family = sub("trials", "binomial", kind), counts = sample(0:3, n, TRUE),
      weights = rexp(n) + 0.2, cluster = sample(25, n, TRUE), offset = rnorm(n) / 4,
      times = if (kind == "cox") 3
    )
  })
}

test_that("each refit is the user's own call on the other folds, in every family", {
  for (kind in response_kinds) {
    problem <- validation_problem(kind)
    offset <- if (kind == "multinomial") outer(problem$offset, 1:3) else problem$offset
    fit_to <- function(rows) {
      scad_fit(y ~ ., problem$data[rows, ],
        family = problem$family, weights = problem$weights[rows], offset = take_rows(offset, rows),
        cluster = problem$cluster[rows], penalty_factor = c(v = 0.5), control = tight_control()
      )
    }
    result <- scad_validate(fit_to(1:60), 3, 1, problem$times)
    folds <- result$folds[, 1L]
    expect_true(all(tapply(folds, problem$cluster, sd) %in% c(0, NA)))
    chosen <- 0
    for (fold in 1:3) {
      held <- folds == fold
      refit <- fit_to(!held)
      predicted <- function(...) {
        predict(refit, problem$data[held, ], offset = take_rows(offset, held), ...)
      }
      if (kind == "cox") {
        expect_equal(c(predicted(type = "survival", times = 3)), unname(result$survival[held, , ]))
      } else {
        own <- matrix(result$held_out, 60L)[held, ]
        expect_equal(c(predicted()), c(own), tolerance = 1e-6, ignore_attr = TRUE, label = kind)
      }
      expect_equal(result$refits$lambda[fold], refit$lambda)
      chosen <- chosen + any(as.matrix(coef(refit))["v", ] != 0)
    }
    expect_equal(result$selected$share[result$selected$term == "v"], chosen / 3)
  }
})

test_that("counts give what repeated rows give, and the scale of weights nothing", {
  for (k in seq_along(response_kinds)) {
    problem <- validation_problem(response_kinds[k], k)
    data <- problem$data
    # Few distinct rows are dealt copy by copy, and many are kept with their copies.
    if (k %% 2 == 0) data[c("u", "v")] <- lapply(data[c("u", "v")], function(x) +(x > 0))
    read <- function(rows, scale, ...) {
      fit <- scad_fit(y ~ ., data[rows, ], ...,
        family = problem$family, weights = scale * (1.5 + (data$u[rows] > 0)),
        control = tight_control(folds = 3)
      )
      scad_validate(fit, 3, 2, problem$times)[c("measures", "selected", "n")]
    }
    expect_equal(read(1:60, 1, counts = problem$counts), read(rep(1:60, problem$counts), 1e-3),
      tolerance = 1e-5, label = response_kinds[k]
    )
  }
})

test_that("results depend on the seed alone, and the caller's random stream is left alone", {
  data <- simulated_fit_data(60, 6, "binomial")
  fit <- scad_fit(data$x, data$y, family = "binomial")
  set.seed(5)
  before <- .Random.seed
  result <- scad_validate(fit, 4, 3, threads = 1)
  expect_identical(.Random.seed, before)
  expect_identical(scad_validate(fit, 4, 3, threads = 2), result)
  expect_false(identical(scad_validate(fit, 4, 1, seed = 2)$folds[, 1L], result$folds[, 1L]))
  expect_lte(diff(range(tapply(data$y, result$folds[, 2L], sum))), 1)
  sparse <- scad_fit(Matrix::Matrix(data$x, sparse = TRUE), data$y, family = "binomial")
  expect_equal(scad_validate(sparse, 4, 3)$measures, result$measures, tolerance = 1e-4)
})

test_that("labels are held out whole, and equal deals are made once", {
  fit <- scad_fit(mpg ~ wt + qsec, mtcars, lambda = 0)
  model <- lm(mpg ~ wt + qsec, mtcars)
  each <- scad_validate(fit, folds = 32, repeats = 3)
  expect_equal(nrow(each$refits), 32)
  expect_equal(each$measures$estimate[1L], mean(rstandard(model, type = "predictive")^2))
  by_gear <- scad_validate(fit, folds = mtcars$gear)
  three <- mtcars$gear == 3
  expect_equal(by_gear$held_out[three, ], predict(update(model, subset = !three), mtcars[three, ]))
  blocks <- rep(1:8, each = 4)
  result <- scad_validate(scad_fit(mpg ~ ., mtcars, control = scad_control(folds = blocks)), 4, 2)
  expect_true(all(apply(result$folds, 2L, tapply, blocks, sd) == 0))
})

test_that("a level that a refit lacks is predicted alike under any reference level", {
  data <- validation_problem("gaussian")$data
  data$g <- factor(replace(as.character(data$g), 1L, "rare"))
  held_out <- function(reference) {
    data$g <- relevel(data$g, reference)
    scad_validate(scad_fit(y ~ ., data, lambda = 0.05), 3, 1)$held_out
  }
  expect_equal(held_out("rare"), held_out("2"), tolerance = 1e-4)
})

test_that("a refit that fails is counted, and its fold is not scored", {
  data <- simulated_fit_data(60, 4, "binomial")
  fit <- scad_fit(data$x, data$y, family = "binomial", lambda = 0.05)
  centre <- ifelse(data$y == 1 | 1:60 <= 20, 1, 2 + 1:60 %% 2)
  expect_warning(result <- scad_validate(fit, centre), "1 of 3", class = "scadrisk_refit_warning")
  expect_match(result$refits$reason[1L], "no outcomes of class `1`")
  expect_identical(is.na(result$held_out[, 1L]), centre == 1)
  expect_match(printed(result), "1 failed")
  expect_refusal(scad_validate(fit, data$y), "Every refit failed")
  few <- scad_fit(mpg ~ ., mtcars[1:13, ], lambda = lambda_grid())
  expect_refusal(scad_validate(few, 2, 1), "Every refit failed.*least-squares")
})

test_that("new rows bring their counts, clusters and classes, and may be incomplete", {
  problem <- validation_problem("binomial")
  data <- transform(problem$data, k = problem$counts, site = problem$cluster)
  fit <- scad_fit(y ~ u + v, data, family = "binomial", counts = k, lambda = 0.02)
  expect_equal(
    scad_validate(fit, newdata = data)$measures,
    scad_validate(fit, newdata = data[rep(1:60, data$k), ], counts = 1)$measures
  )
  expect_refusal(scad_validate(fit, newdata = data[1:4]), "give `counts`")
  bare <- scad_fit(y ~ u + v, data,
    family = "huber", cluster = site, control = scad_control(keep_data = FALSE)
  )
  data$u[2L] <- NA
  result <- scad_validate(bare, newdata = data)
  expect_equal(result$held_out[, 1L], predict(bare, data))
  expect_match(printed(result), "59 observations in [0-9]+ clusters.*1 incomplete row")
  expect_false(anyNA(result$measures))
  flowers <- scad_fit(Species ~ Sepal.Length, iris, family = "multinomial", lambda = 0.01)
  two <- as.data.frame(scad_validate(flowers, newdata = iris[51:150, ]))
  expect_identical(is.na(two$estimate[two$measure == "auc"]), c(TRUE, FALSE, FALSE))
})

test_that("what cannot be validated is refused, with what to do", {
  data <- simulated_fit_data(60, 4, "cox")
  fit <- scad_fit(data$x, data$y, family = "cox", lambda = 0.1)
  rare <- scad_fit(data$x, +(1:60 <= 3), family = "binomial", lambda = 0.1)
  expect_refusal(scad_validate(rare), "too few outcomes of class `1`.*`folds = 3`")
  expect_refusal(scad_validate(fit, folds = 59), "too few events")
  expect_refusal(scad_validate(fit, times = 1e4), "follow-up ends at")
  expect_refusal(scad_validate(fit, times = 0), "first event is at")
  expect_refusal(scad_validate(rare, times = 1), "needs a Cox fit")
  late <- scad_fit(data$x, cbind(1:60 / 100, data$y), family = "cox", lambda = 0.1)
  expect_refusal(scad_validate(late, times = 5), "from one start")
  bare <- scad_fit(mpg ~ ., mtcars, control = scad_control(keep_data = FALSE))
  expect_refusal(scad_validate(bare), "keep_data = FALSE")
  expect_refusal(scad_validate(lm(mpg ~ wt, mtcars)), "made by scad_fit")
  expect_refusal(scad_validate(fit, mtcars), "`newdata = `")
  expect_refusal(scad_validate(fit, cluster = 1:60), "`cluster` is for the rows of `newdata`")
  expect_refusal(scad_validate(fit, 3, newdata = data$x, y = data$y), "`folds` is for refits")
  expect_refusal(scad_validate(fit, rep(1:3, 20), 2), "`repeats` needs a number")
  expect_refusal(scad_validate(fit, nfolds = 3), "`nfolds`")
})

test_that("the plots draw what the tables hold", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  for (kind in c("poisson", "binomial", "multinomial", "cox")) {
    problem <- validation_problem(kind)
    fit <- scad_fit(y ~ ., problem$data, family = kind, lambda = 0.05)
    result <- scad_validate(fit, 3, 2, problem$times)
    expect_identical(plot(result, "stability"), result$selected)
    points <- plot(result, "calibration", groups = 1)
    if (kind == "poisson") {
      expect_equal(points$observed, mean(problem$data$y))
      expect_equal(points$predicted, mean(exp(result$held_out)))
      expect_refusal(plot(result, "roc"), "for classes or survival")
    } else {
      roc <- plot(result, "roc")
      areas <- tapply(roc$sensitivity, roc$curve %or% rep(1, nrow(roc)), mean)
      auc <- result$measures$estimate[result$measures$measure == "auc"]
      expect_equal(as.vector(areas), auc, tolerance = 0.01)
    }
  }
  expect_refusal(plot(scad_validate(fit, 3, 1), "calibration"), "give `times`")
  expect_refusal(plot(scad_validate(fit, newdata = problem$data), "stability"), "needs refits")
})

test_that("matched sets and overdispersed trials are held out whole, and are the units", {
  set.seed(1)
  x <- cbind(dose = rep_len(0:3, 60), batch = rep_len(0:2, 60))
  dead <- rbinom(60, 30, rbeta(60, 1 + x[, 1L] / 2, 2))
  sets <- rep(1:20, 3)
  cases <- list(
    list(x = x, y = cbind(dead, 30 - dead), family = "binomial", cluster = 1:60),
    list(x = x + rnorm(120), y = cbind(rexp(60), 1), family = "cox", strata = sets, cluster = sets)
  )
  for (case in cases) {
    told <- do.call(scad_fit, c(case, lambda = 0))
    untold <- do.call(scad_fit, c(case[names(case) != "cluster"], lambda = 0))
    fields <- c("measures", "folds")
    expect_equal(scad_validate(untold, 3, 2)[fields], scad_validate(told, 3, 2)[fields])
    outside <- function(...) {
      scad_validate(untold, newdata = case$x, y = case$y, strata = case$strata, ...)$measures
    }
    expect_equal(outside(), outside(cluster = case$cluster))
  }
  expect_match(printed(scad_validate(untold, 3, 1)), "none divides matched sets")
})

test_that("a new centre is ranked, but has no survival", {
  skip_if_not_installed("survival")
  data <- validation_problem("cox", n = 90)$data
  fit <- scad_fit(y ~ u + v + strata(g), data[data$g == 1, ], family = "cox", lambda = 0)
  new <- data[data$g != 1, ]
  new$lp <- c(as.matrix(new[c("u", "v")]) %*% coef(fit))
  strata <- survival::strata
  peer <- survival::coxph(survival::Surv(y[, 1L], y[, 2L]) ~ lp + strata(g), new)
  expect_equal(
    scad_validate(fit, newdata = new)$measures$estimate[2:3],
    c(peer$concordance[["concordance"]], coef(peer)[[1L]]),
    tolerance = 1e-6
  )
  expect_error(scad_validate(fit, newdata = new, times = 3), class = "scadrisk_data_error")
  all <- scad_fit(y ~ u + v + strata(g), data, family = "cox", lambda = 0)
  folds <- ifelse(data$g == 3, 3, 1:90 %% 2)
  expect_warning(scad_validate(all, folds, times = 3), "`3`", class = "scadrisk_refit_warning")
  expect_no_warning(scad_validate(all, folds))
})

test_that("the printout says what flatters a result, and an untuned path is refused", {
  for (kind in response_kinds) {
    problem <- validation_problem(kind)
    fit <- scad_fit(y ~ u + v, problem$data[1:30, ], family = problem$family, lambda = 0.01)
    shown <- function(rows) printed(scad_validate(fit, newdata = problem$data[rows, ]))
    expect_match(shown(11:60), "rows of the fit are among these.* 20 repeat one")
    expect_no_match(shown(31:60), "Caution")
    expect_equal(grepl("summed over the classes", shown(31:60)), kind == "multinomial")
  }
  data <- validation_problem("cox")$data
  data$y <- cbind(1:60 / 100, data$y)
  late <- function(...) {
    printed(scad_validate(scad_fit(y ~ u, data, family = "cox", lambda = 0, ...), 2, 1))
  }
  expect_match(late(), "each row is taken as a subject")
  expect_no_match(late(cluster = rep(1:30, 2)), "Caution")
  path <- scad_fit(mpg ~ wt + hp, mtcars, tune = "none")
  expect_error(scad_validate(path), "no model", class = "scadrisk_argument_error")
})

test_that("the progress bar waits, moves, and is erased", {
  short <- progress_bar(4, quiet_seconds = Inf, visible = TRUE)
  expect_silent(lapply(list(2, 4, NULL), short))
  expect_silent(progress_bar(4, quiet_seconds = 0, visible = FALSE)(2))
  long <- progress_bar(4, quiet_seconds = 0, visible = TRUE)
  expect_silent(long(NULL))
  expect_message(long(1), "\\|=+ +\\|  25%")
  expect_message(long(4), "\\|=+\\| 100%")
  expect_message(long(NULL), "^\r +\r$")
})
