# A data frame with a response `y` of any kind, and the arguments that fit it. `table` has few
# distinct rows.
weights_problem <- function(kind, table, seed) {
  with_seed(seed, {
    n <- 70
    data <- data.frame(g = gl(3, 1, n), u = rbinom(n, 1, 0.5), z = rbinom(n, 1, 0.4))
    if (!table) data <- transform(data, u = rnorm(n), z = rnorm(n), v = rnorm(n))
    eta <- data$u - 0.5 * (data$g == 2)
    data$y <- draw_response(kind, eta) # nolint: object_usage_linter.
    list(
      data = data, family = sub("trials", "binomial", kind), counts = sample(0:4, n, TRUE),
      weights = rexp(n) + 0.2, cluster = sample(25, n, TRUE)
    )
  })
}

# What a user reads off a fit, apart from what has a value for each fitted row.
readings <- function(fit, new) {
  summary <- summary(fit)
  list(
    path = fit$path[c("lambda", "nonzero", "criterion")], coef = coef(fit), n = c(fit$n, nobs(fit)),
    predicted = predict(fit, new, se.fit = TRUE), intervals = summary$intervals, vcov = vcov(fit),
    model = confint(fit, variance = "model"), concordance = summary$concordance,
    statistics = summary$statistics[c("deviance.explained", "AIC", "BIC", "df.residual")],
    limits = if (fit$family %in% c("gaussian", "huber")) predict(fit, new, interval = "prediction"),
    survival = if (fit$family == "cox") predict(fit, new, type = "survival", times = 1:3)
  )
}

test_that("counts give what repeated rows give, in every family", {
  cases <- expand.grid(kind = response_kinds, table = c(FALSE, TRUE), stringsAsFactors = FALSE)
  cases <- cases[order(cases$kind %in% log_kinds), ]
  for (k in seq_len(nrow(cases))) {
    problem <- weights_problem(cases$kind[k], cases$table[k], k)
    rows <- rep(seq_along(problem$counts), problem$counts)
    for (extra in c("none", "weights", "cluster")) {
      tune <- list(NULL, "bic", "cv", "aic")[[(k + nchar(extra)) %% 4 + 1]]
      read <- function(rows, ...) {
        readings(new = problem$data[1:5, ], scad_fit(y ~ ., problem$data[rows, ], ...,
          family = problem$family, tune = tune, control = tight_control(),
          weights = if (extra == "weights") problem$weights[rows],
          cluster = if (extra == "cluster") problem$cluster[rows]
        ))
      }
      expect_equal(read(1:70, counts = problem$counts), read(rows),
        tolerance = 1e-5, label = paste(cases$kind[k], cases$table[k], extra, tune)
      )
    }
  }
})

test_that("counted rows of trials are written out when summary() repeats the tuning", {
  for (seed in 14:16) {
    problem <- weights_problem("trials", TRUE, seed)
    nested <- function(data, ...) {
      summary(scad_fit(y ~ ., data, ..., family = "binomial", tune = "cv"))$concordance
    }
    rows <- rep(1:70, problem$counts)
    expect_equal(nested(problem$data, counts = problem$counts), nested(problem$data[rows, ]))
  }
})

test_that("the scale of the weights changes nothing, in every family", {
  for (k in seq_along(response_kinds)) {
    problem <- weights_problem(response_kinds[k], FALSE, 20 + k)
    whole <- round(100 * problem$weights)
    for (tune in list(NULL, "bic")) {
      read <- function(weights) {
        readings(new = problem$data[1:5, ], suppressMessages(scad_fit(y ~ ., problem$data,
          family = problem$family, tune = tune, weights = weights, control = tight_control(),
          counts = if (k %% 2 == 0) problem$counts
        )))
      }
      expect_equal(read(whole), read(whole / 7000), tolerance = 1e-5, label = response_kinds[k])
    }
  }
})

test_that("counted Cox events are tied with themselves, with entry times and strata", {
  skip_if_not_installed("survival")
  heart <- transform(survival::heart, k = rep_len(c(1, 3, 2), 172))
  formula <- survival_formula(Surv(start, stop, event) ~ age + year + strata(surgery))
  fit <- scad_fit(formula, heart, counts = k, lambda = 0, control = tight_control())
  peer <- survival::coxph(formula, heart[rep(1:172, heart$k), ], eps = 1e-11)
  expect_equal(coef(fit), coef(peer), tolerance = 1e-7)
  expect_equal(vcov(fit, variance = "model"), vcov(peer), tolerance = 1e-6)
  expect_equal(BIC(fit), BIC(peer))
  expect_refusal(scad_fit(formula, heart, counts = 1e6 * k), "5,000,000 events")
})

test_that("whole-number weights are told about counts once, where they could be meant so", {
  cells <- as.data.frame(Titanic)
  fit <- function(...) scad_fit(Survived ~ Class + Sex, cells, family = "binomial", ...)
  expect_length(capture_messages(summary(fit(weights = cells$Freq))), 1L)
  expect_message(fit(weights = cells$Freq), "`counts`", class = "scadrisk_message")
  expect_silent(fit(weights = cells$Freq / 3))
  expect_silent(fit(counts = cells$Freq, weights = rep(1:2, 16)))
  expect_silent(scad_fit(mpg ~ wt, mtcars, weights = carb))
  expect_silent(scad_fit(ncases / total ~ agegp, transform(esoph, total = ncases + ncontrols),
    weights = total, family = "binomial"
  ))
})

test_that("counts must be whole numbers, one for each row", {
  fit <- function(counts, ...) scad_fit(as.matrix(mtcars[2:4]), mtcars$mpg, counts = counts, ...)
  expect_refusal(fit(mtcars$wt), "`counts` is 2.62 in row \"Mazda RX4\"; it must be whole")
  expect_refusal(fit(-mtcars$am), "at least 0")
  expect_refusal(fit(1:3), "`counts` has 3 values")
  expect_refusal(fit(mtcars$am, weights = 1 - mtcars$am), "No row has both")
  expect_equal(coef(fit(mtcars$carb / 49 * 49)), coef(fit(mtcars$carb)))
})

test_that("the counts of a row without weight are not in the sample", {
  data <- transform(mtcars, used = +(gear != 4))
  fit <- scad_fit(mpg ~ wt + hp, data, weights = used, counts = carb, lambda = 0)
  peer <- lm(mpg ~ wt + hp, data[rep(1:32, data$carb * data$used), ])
  expect_equal(nobs(fit), nobs(peer))
  expect_equal(model_confint(fit), confint(peer))
})
