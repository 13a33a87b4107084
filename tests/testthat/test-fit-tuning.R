noise <- function(n, p) matrix(rnorm(n * p), n)

selected_count <- function(fit) fit$path$nonzero[fit$chosen]

test_that("a path goes on until correlated columns whose difference matters are in", {
  set.seed(1)
  x <- noise(250, 24)
  eta <- 2 * x[, 2]
  x[, 2] <- x[, 1] + 0.05 * x[, 2]
  responses <- list(
    gaussian = eta + rnorm(250), huber = eta + rt(250, 3), binomial = rbinom(250, 1, plogis(eta)),
    poisson = rpois(250, exp(eta / 2)), cox = cbind(rexp(250, exp(eta)), 1),
    multinomial = max.col(cbind(eta, 0, -eta) - log(matrix(rexp(750), 250)))
  )
  for (family in names(responses)) {
    for (tune in c("cv", "bic")) {
      fit <- scad_fit(x, responses[[family]], family = family, tune = tune, solver = "local")
      expect_gt(abs(cor(cbind(predict(fit))[, 1L], eta)), 0.85, label = paste(family, tune))
    }
  }
})

test_that("a path still ends early where nothing is hidden", {
  set.seed(2)
  lengths <- replicate(10, {
    x <- noise(300, 40)
    nrow(scad_fit(x, rbinom(300, 1, plogis(x[, 1])), family = "binomial", tune = "bic")$path)
  })
  expect_lt(median(lengths), 40)
})

test_that("a Poisson fit does not depend on the unit of its response", {
  set.seed(3)
  x <- noise(200, 25)
  y <- round(100 * rgamma(200, 3) * exp(0.4 * x[, 1] - 0.2 * x[, 2]))
  for (tune in c("cv", "aic", "ebic", "none")) {
    fit <- function(unit) scad_fit(x, y * unit, family = "poisson", tune = tune)
    own <- fit(1)
    for (unit in c(1e-9, 1e-3, 1e7)) {
      expect_equal(coef(fit(unit))[-1L], coef(own)[-1L], tolerance = 1e-4)
      expect_equal(fit(unit)$path$nonzero, own$path$nonzero)
    }
  }
})

test_that("the dispersion is what a column of noise takes off the deviance", {
  set.seed(4)
  x <- noise(400, 10)
  mean <- exp(1 + 0.6 * x[, 1])
  shares <- plogis(x[, 1] + rnorm(400))
  successes <- rbinom(400, 20, shares)
  cases <- list(
    list(y = rnbinom(400, 1, mu = mean), family = "poisson"),
    list(y = rpois(400, mean) / 50, family = "poisson"),
    list(y = cbind(successes, 20 - successes), family = "binomial"),
    list(y = rbinom(400, 1, shares), family = "binomial", weights = mean_one(rexp(400)))
  )
  for (case in cases) {
    fit <- do.call(scad_fit, c(list(x, tune = "bic"), case))
    peer <- function(z) {
      suppressWarnings(glm(case$y ~ z, case$family, weights = case$weights))$deviance
    }
    gain <- peer(x[, 1]) - mean(replicate(150, peer(cbind(x[, 1], rnorm(400)))))
    expect_equal(fit$dispersion, gain, tolerance = 0.3)
    expect_equal(fit$path$criterion, fit$path$deviance / fit$dispersion + log(fit$n) * fit$path$df)
    expect_lte(selected_count(fit), 3)
  }
  expect_output(print(fit), "estimated dispersion")
  expect_identical(scad_fit(x, case$y, family = "binomial", tune = "bic")$dispersion, NA_real_)
})

test_that("clusters make cross-validation the default, if there are enough to hold out", {
  tune <- function(...) scad_fit(mpg ~ wt + hp, mtcars, ...)$settings$tune
  expect_equal(tune(cluster = mtcars$carb), "cv")
  expect_equal(tune(cluster = mtcars$am), "gcv")
  expect_equal(tune(cluster = mtcars$carb, lambda = lambda_grid()), "gcv")
})

test_that("copies of a row share a fold, and rows that agree by chance do not", {
  set.seed(5)
  whole <- function(x, unit, ...) {
    folds <- scad_fit(x, rnorm(NROW(x)), tune = "cv", lambda = c(1, 0.5), ...)$settings$folds
    all(folds == folds[match(unit, unit)])
  }
  drawn <- sample(80, replace = TRUE)
  late <- cbind(matrix(1:2, 80, 9), noise(80, 3))
  genotypes <- matrix(rbinom(80 * 40, 2, 0.3), 80)
  for (x in list(noise(80, 5), late, genotypes, Matrix::rsparsematrix(80, 300, 0.05))) {
    expect_true(whole(x[drawn, ], drawn))
  }
  level <- gl(40, 5)
  expect_false(whole(model.matrix(~level)[, -1L], level))
  expect_false(whole(data.frame(level = ordered(level)), level))
  expect_false(whole(data.frame(level, noise(40, 4)[level, ]), level))
  cells <- expand.grid(a = gl(2, 1), b = gl(2, 1), c = gl(2, 1), d = gl(4, 1))
  expect_false(whole(model.matrix(~ .^2, cells)[rep(1:32, 4), -1L], rep(1:32, 4)))
  expect_false(whole(noise(8, 4)[rep(1:8, 10), ], rep(1:8, 10)))
})

test_that("print() notices a time series, and not rows that are independent or sorted", {
  set.seed(6)
  series <- function() as.numeric(arima.sim(list(ar = 0.9), 200))
  noticed <- function(...) grepl("`cluster`", printed(scad_fit(...)))
  x <- replicate(6, series())
  y <- series()
  expect_true(noticed(x, y))
  expect_true(noticed(x, y > 0, family = "binomial"))
  expect_false(noticed(x, y, cluster = gl(10, 20)))
  expect_false(noticed(x, x[, 1] + rnorm(200)))
  expect_false(noticed(noise(200, 6), y))
  order <- order(y <- x[, 1] + rnorm(200))
  expect_false(noticed(x[order, ], y[order]))
  expect_false(noticed(Species ~ ., iris, family = "multinomial"))
})

test_that("Huber's fit converges where the rows lie on a line", {
  set.seed(7)
  for (x in c(list(seq(1.6e12, 1.6e12 + 3e4, length.out = 30)), replicate(10, rnorm(30), FALSE))) {
    expect_true(all(scad_fit(x, 2 + 0.004 * (x - x[1]), family = "huber")$path$converged))
  }
})

test_that("print() gives the cross-validated error of the fit that it returns", {
  set.seed(8)
  x <- noise(100, 30)
  fit <- scad_fit(x, 2 * x[, 1] + rnorm(100), control = scad_control(one_se = TRUE))
  shown <- sub(".*cross-validated error is ([0-9.]+),.*", "\\1", printed(fit))
  expect_equal(as.numeric(shown), fit$path$criterion[fit$chosen], tolerance = 1e-3)
})

test_that("the dispersion allows for the leverage of each row", {
  data <- simulated_fit_data(40, 8, "poisson")
  fit <- scad_fit(data$x, data$y, family = "poisson", tune = "aic", lambda = 0.01)
  mean <- fitted(fit)
  leverage <- function(t) t * mean / (1 + t * mean)
  t <- uniroot(function(t) sum(leverage(t)) - sum(coef(fit) != 0), c(0, 10), tol = 1e-10)$root
  expected <- sum((data$y - mean)^2) / sum(mean * (1 - leverage(t)))
  expect_equal(fit$dispersion, expected, tolerance = 1e-3)
})

test_that("the criteria's size cap gives way to a log-linear table, and not to noise", {
  for (table in list(UCBAdmissions, HairEyeColor)) {
    cells <- as.data.frame(table)
    fit <- scad_fit(Freq ~ .^2, cells, family = "poisson", tune = "bic")
    expect_lt(deviance(fit), deviance(glm(Freq ~ ., poisson, cells)) / 2)
  }
  set.seed(8)
  sizes <- replicate(10, sum(coef(scad_fit(noise(60, 50), rnorm(60), tune = "aic"))[-1] != 0))
  expect_lte(max(sizes), 60 / log(60))
})

test_that("bootstrap copies of rare indicators share a fold, and a factor's rows do not", {
  set.seed(9)
  rows <- sample(300, replace = TRUE)
  x <- matrix(rbinom(300 * 60, 1, 0.05), 300)[rows, ]
  spread <- function(x, labels) {
    folds <- scad_fit(x, rnorm(300), tune = "cv")$settings$folds
    max(tapply(folds, labels, function(own) length(unique(own))))
  }
  expect_equal(spread(x, rows), 1)
  level <- gl(50, 6)
  expect_gt(spread(model.matrix(~level)[, -1], level), 1)
})

test_that("sampling weights make cross-validation the default, whatever their scale", {
  set.seed(10)
  x <- noise(300, 20)
  y <- x[, 1] + rnorm(300)
  w <- rlnorm(300, 0, 1.3)
  expect_equal(scad_fit(x, y, weights = w)$settings$tune, "cv")
  expect_equal(scad_fit(x, y, weights = w * 1e100)$settings$tune, "cv")
  expect_equal(scad_fit(x, y, weights = runif(300, 1, 2))$settings$tune, "gcv")
})

test_that("print() does not take rows sorted within groups for a time series", {
  skip_if_not_installed("survival")
  rows <- survival::veteran[with(survival::veteran, order(status, time)), ]
  expect_false(grepl("`cluster`", printed(scad_fit(survival::Surv(time, status) ~ ., rows))))
})
