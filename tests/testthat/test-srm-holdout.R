test_that("a penalty covers a Bernoulli mean on both sides, by exact enumeration", {
  n <- 30
  for (miss in c(0.05, 0.004)) {
    penalty <- function(k, seed) betting_penalty(rep(1:0, c(k, n - k)), miss, seed)
    # The guarantee is on average over the orders, which the seed stands for.
    penalties <- outer(0:n, 1:3, Vectorize(penalty))
    missed <- vapply(seq(0.01, 0.99, 0.01), function(p) {
      sum(dbinom(0:n, n, p) * rowMeans(abs(0:n / n - p) > penalties))
    }, 0)
    expect_lte(max(missed), miss)
    expect_gt(max(missed), miss / 10)
  }
})

test_that("each model is glm()'s fit to the first part, scored on the rest", {
  rows <- transform(quakes[1:300, ], many = stations > 30)
  cases <- list(
    gaussian = list(stations ~ mag + depth + offset(lat), function(y, mu) (y - mu)^2),
    binomial = list(many ~ mag + depth, function(y, mu) (y - mu)^2),
    poisson = list(stations ~ mag + depth + offset(log(long)), function(y, mu) {
      poisson()$dev.resids(y, mu, 1)
    })
  )
  for (family in names(cases)) {
    formula <- cases[[family]][[1]]
    fit <- srm_fit(formula, rows, family = family, holdout = 0.4)
    held <- fit$holdout$rows
    expect_length(held, 120L)
    models <- lapply(c(update(formula, . ~ . - depth), formula), glm, family, rows[-held, ])
    risks <- function(data) {
      vapply(models, function(model) {
        losses <- cases[[family]][[2]](data[[formula[[2]]]], predict(model, data, "response"))
        mean(pmin(losses, fit$holdout$cap))
      }, 0)
    }
    expect_equal(fit$models$emp_risk, risks(rows[held, ]), tolerance = 1e-5)
    expect_identical(fit$selected, which.min(fit$models$emp_risk + fit$models$penalty))
    chosen <- models[[fit$selected]]
    expect_equal(predict(fit, rows), predict(chosen, rows, "response"), tolerance = 1e-5)
    all <- transform(quakes, many = stations > 30)
    oracle <- srm_oracle(fit, population_discrete(all))
    expect_equal(oracle$models$best_risk, risks(all), tolerance = 1e-5)
    expect_equal(srm_certificate(fit)$bound, min(fit$models$criterion))
  }
})

test_that("nested fits leave out the columns that lm() does, also past the rows", {
  data <- srm_data(12)
  x <- cbind(0.1, data$x[, 1:2] + 1e4, data$x[, 1] - data$x[, 2], data$x[, -(1:2)])
  for (intercept in c(TRUE, FALSE)) {
    fit <- srm_fit(x, data$y, intercept = intercept)
    first <- -fit$holdout$rows
    for (size in seq_len(ncol(x))) {
      peer <- lm.fit(cbind(as.double(intercept), x[first, seq_len(size)]), data$y[first])
      expected <- unname(replace(peer$coefficients, is.na(peer$coefficients), 0))
      expect_equal(c(fit$holdout$candidates[[size]]$coefficients), expected, tolerance = 1e-6)
    }
  }
})

test_that("classes are fitted as by multinom(), and separated ones still get a bound", {
  skip_if_not_installed("nnet")
  fit <- srm_fit(Species ~ Sepal.Width, iris, family = "multinomial")
  held <- fit$holdout$rows
  peer <- nnet::multinom(Species ~ Sepal.Width, iris[-held, ], trace = FALSE, reltol = 1e-12)
  chances <- predict(peer, iris, "probs")
  expect_equal(predict(fit, iris), chances, tolerance = 1e-4)
  brier <- rowSums((model.matrix(~ Species - 1, iris) - chances)^2) / 2
  expect_equal(fit$emp_risk, mean(brier[held]), tolerance = 1e-4)
  oracle <- srm_oracle(fit, population_discrete(iris["Sepal.Width"], iris$Species))
  expect_equal(oracle$risk, mean(brier), tolerance = 1e-4)
  apart <- expect_silent(srm_fit(Species == "setosa" ~ Petal.Length, iris, family = "binomial"))
  expect_lt(srm_certificate(apart)$bound, 0.1)
})

test_that("nothing that is fitted has seen a held-out row", {
  rows <- transform(quakes[1:160, ], zone = cut(lat, 3))
  formula <- stations ~ mag * zone + depth
  kinds <- list(
    function(data) "nested", function(data) "subsets",
    function(data) scad_fit(formula, data, a = c(3, 6), tune = "cv"),
    function(data) scad_fit(formula, data, family = "huber", tune = "bic")
  )
  for (models in kinds) {
    fit <- srm_fit(formula, rows, models = models(rows))
    other <- rows
    other[fit$holdout$rows, names(quakes)] <- quakes[501:580, ]
    again <- srm_fit(formula, other, models = models(other))
    fitted <- c("rows", "cap", "candidates", "null")
    expect_identical(again$holdout[fitted], fit$holdout[fitted])
    expect_false(identical(again$models$emp_risk, fit$models$emp_risk))
  }
})

test_that("a path's candidates are scad_fit()'s on the first part, however wide the data", {
  data <- with_seed(1, list(x = matrix(rnorm(200 * 300), 200), noise = rnorm(200)))
  y <- 3 * data$x[, 7] - 3 * data$x[, 9] + data$noise
  fit <- srm_fit(data$x, y, models = scad_fit(data$x, y, penalty = "lasso", tune = "ebic"))
  first <- -fit$holdout$rows
  path <- scad_fit(data$x[first, ], y[first], penalty = "lasso", tune = "none")
  expect_lt(min(colSums(abs(coef(path, path$path$lambda) - coef(fit)))), 1e-8)
  expect_lte(nrow(fit$models), 25L)
  expect_false(srm_certificate(fit)$vacuous)
})

test_that("the penalties cover every model on long-tailed rows, and say something", {
  x <- as.matrix(quakes[c("mag", "depth", "long")])
  y <- quakes$stations^2
  population <- population_discrete(x, y)
  outcomes <- with_seed(1, replicate(150, {
    rows <- sample.int(1000, 300, TRUE)
    oracle <- srm_oracle(srm_fit(x[rows, ], y[rows], level = 0.8), population)
    c(oracle$penalty_ok, oracle$holds)
  }))
  expect_gte(mean(outcomes[1, ]), 0.8)
  expect_true(all(outcomes[2, outcomes[1, ]]))
  expect_false(srm_certificate(srm_fit(stations ~ mag + depth, quakes[1:400, ]))$vacuous)
})

test_that("models share the level, and fixed predictions with a cap use every row", {
  y <- with_seed(1, rbinom(200, 1, 0.3))
  constants <- cbind(a = rep(0.1, 200), b = 0.3, c = 0.9)
  models <- list(constants[, 1:2], constants[, 3, drop = FALSE])
  fit <- srm_fit(y = y, models = models, loss_bound = 1)
  expect_identical(fit$holdout$rows, 1:200)
  alone <- function(j, share) betting_penalty((y - constants[, j])^2, 0.05 * share)
  expect_equal(fit$models$penalty, c(max(alone(1, 1 / 4), alone(2, 1 / 4)), alone(3, 1 / 2)))
  expect_equal(coef(fit), c(a = 0, b = 1, c = 0))
  expect_equal(srm_oracle(fit, population_discrete(1:2, 0:1, c(0.7, 0.3)))$risk, 0.21)
  expect_gt(srm_certificate(fit, level = 0.999)$bound, srm_certificate(fit)$bound)
})

test_that("a normal population's capped risk is the integral", {
  data <- srm_data(40, c(2, 1))
  fit <- srm_fit(data$x, data$y + 1, models = list(2))
  oracle <- srm_oracle(fit, population_gaussian(srm_sigma(2), c(2, 1), mean_x = 1))
  miss <- c(2, 1) - coef(fit)[-1]
  sd <- sqrt(1 + drop(miss %*% srm_sigma(2) %*% miss))
  capped <- function(e) pmin(e^2, fit$holdout$cap) * dnorm(e, sum(miss) - coef(fit)[1], sd)
  expect_equal(oracle$risk, integrate(capped, -Inf, Inf, rel.tol = 1e-9)$value)
})

test_that("the rule follows the units, and leaves the random stream alone", {
  data <- srm_data(100)
  set.seed(3)
  stream <- .Random.seed
  fit <- srm_fit(data$x, data$y)
  expect_identical(.Random.seed, stream)
  for (unit in c(1e-8, -1e8)) {
    scaled <- srm_fit(data$x * 1e3, (data$y + 100) * unit)
    expect_equal(scaled$models$criterion / unit^2, fit$models$criterion, tolerance = 1e-6)
  }
  expect_false(identical(srm_fit(data$x, data$y, seed = 2)$holdout$rows, fit$holdout$rows))
  expect_false(srm_certificate(srm_fit(data$x, data$x[, 1]))$vacuous) # an exact fit
  few <- srm_certificate(srm_fit(data$x[1:4, ], data$y[1:4], models = "subsets"))
  expect_equal(few$bound, few$loss_bound)
})

test_that("what the rule cannot do is refused by name", {
  data <- srm_data(40, c(1, 1))
  x <- data$x
  y <- data$y
  refused <- function(code, pattern) expect_error(code, pattern, class = "scadrisk_error")
  fit <- srm_fit(x, y)
  refused(srm_fit(x, y, holdout = 1), "`holdout`")
  refused(srm_fit(x[1:2, ], y[1:2]), "too few")
  refused(srm_fit(x, y, radius = 1), "`radius`")
  refused(srm_fit(x, y, scale = "log"), "`scale")
  refused(srm_fit(x, 0 * y + 0.1), "`loss_bound`")
  refused(srm_fit(x, y, family = "cox"), "no loss by row")
  refused(srm_fit(x, y > 0, family = "binomial", penalty = "bic"), "holdout")
  refused(srm_fit(x, y > 0, family = "binomial", models = "subsets"), "least squares")
  refused(srm_fit(x, 1:40 == fit$holdout$rows[1], family = "binomial"), "so rare")
  refused(srm_fit(replace(x, fit$holdout$rows[1], Inf), y), "finite")
  refused(srm_fit(x, y, models = scad_fit(x[, 1], y)), "same columns")
  bare <- scad_fit(x, y, control = scad_control(keep_data = FALSE))
  refused(srm_fit(x, y, models = bare), "keep_data")
  refused(srm_certificate(fit, "gaussian"), "holdout")
  refused(srm_certificate(scad_fit(x, y), "holdout"), "holdout")
  expect_warning(srm_fit(x, y, penalty = "bic", holdout = 0.3), "`holdout` has no effect")
  clustered <- srm_fit(x, y, models = scad_fit(x, y, cluster = 1:40 %/% 2))
  expect_identical(srm_certificate(clustered)$bound, Inf)
})

test_that("what a scad_fit() does not lend is reported", {
  select <- function(..., formula = mpg ~ wt + hp) {
    srm_fit(formula, mtcars, models = scad_fit(mpg ~ wt + hp, mtcars, tune = "bic", ...))
  }
  expect_warning(select(weights = mtcars$drat), "`weights` of the fit")
  expect_warning(select(counts = mtcars$gear), "`counts` of the fit")
  expect_warning(select(offset = mtcars$qsec), "`offset` of the fit")
  expect_warning(select(intercept = FALSE), "`intercept` of the fit")
  expect_silent(select(offset = mtcars$qsec, formula = mpg ~ wt + hp + offset(qsec)))
})

test_that("a formula's knots and moments come from the first part alone", {
  data <- transform(quakes[1:200, ], lat = replace(lat, 3, NA))
  used <- which(data$mag > 4.1 & !is.na(data$lat))
  formula <- stations ~ splines::ns(mag, 3) + poly(depth, 2) + scale(lat)
  fit <- srm_fit(formula, data, subset = mag > 4.1, models = list(1:6))
  held <- used[fit$holdout$rows]
  expect_equal(coef(fit), coef(lm(formula, data[setdiff(used, held), ])))
  data[held, c("mag", "depth", "lat")] <- 2 * data[held, c("mag", "depth", "lat")]
  moved <- with(data, srm_fit(
    stations ~ splines::ns(mag, 3) + poly(depth, 2) + scale(lat),
    subset = mag > 4.1, models = list(1:6)
  ))
  expect_equal(predict(moved, quakes), predict(fit, quakes))
})
