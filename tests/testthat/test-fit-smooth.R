# `a` has a hump, `b` a slope, and the rest nothing.
bent_data <- function(n = 300, kind = "gaussian", seed = 1) {
  set.seed(seed)
  data <- data.frame(
    a = runif(n, -2, 2), b = rnorm(n), c = rlnorm(n), score = rbinom(n, 4, 0.5),
    f = factor(sample(letters[1:3], n, TRUE))
  )
  data$y <- draw_response(kind, 2 - 1.5 * data$a^2 + data$b) # nolint: object_usage_linter.
  data
}

smooth_of <- function(...) do.call(scad_fit, list(..., smooth = TRUE))

test_that("a hump is found and a line stays straight, in every family", {
  for (kind in c("gaussian", "huber", "binomial", "poisson", "negbin", "gamma", "tweedie", "cox")) {
    data <- bent_data(kind = kind)
    fit <- smooth_of(y ~ ., data, family = kind)
    expect_identical(unname(fit$shape[c("a", "b")]), c("curved", "linear"), label = kind)
    expect_named(fit$shape, c("a", "b", "c", "score", "f"))
    expect_equal(predict(fit, data), predict(fit))
    expect_lt(predict(fit, type = "terms")[which.max(data$a), "a"], -1)
  }
  data <- bent_data(kind = "multinomial")
  fit <- smooth_of(y ~ ., data, family = "multinomial")
  expect_identical(fit$shape[["a"]], "curved")
  expect_equal(predict(fit, data), fit$linear_predictors)
})

test_that("the curves are what the help says, and the fit is stationary in them", {
  data <- bent_data()
  weights <- rexp(nrow(data))
  lambda <- c(0.3, 0.1, 0.01)
  fit <- smooth_of(y ~ a + c + score, data, weights = weights, lambda = lambda, tune = "none")
  x <- model.matrix(fit)
  expect_identical(grep("score", colnames(x), value = TRUE), "score")
  solved <- as_solved(fit_view(fit))
  for (name in c("a", "c")) {
    own <- grep(paste0(name, ".curve"), colnames(x))
    expect_equal(max(abs(cov.wt(x[, c(name, colnames(x)[own])], weights)$cov[1, -1])), 0)
    polynomials <- cov.wt(solved$data$x[, own], weights, cor = TRUE)$cor
    expect_equal(polynomials, diag(length(own)), ignore_attr = TRUE)
  }
  expect_equal(cor(solved$data$x[, "c.curve1"], rank(data$c), method = "spearman"), 1)
  expect_stationary(replace(solved, "group", list(NULL)))
  part <- predict(fit, type = "terms", lambda = 0.01)[, "c"]
  expect_equal(coef(fit, 0.01)["c", ], coef(lm(part ~ data$c, weights = weights))[[2]])
})

test_that("units, sign, origin, row order and storage do not change the fit", {
  for (seed in 1:6) {
    data <- bent_data(120, seed = seed)
    x <- cbind(a = data$a, b = round(data$b, 1), c = data$c * (data$score > 1), d = 1:120 %% 11)
    control <- scad_control(folds = rep_len(1:5, 120), tol = 1e-9)
    fit <- smooth_of(x, data$y, control = control)
    new <- rbind(x, 3 * x[1:5, ])
    scale <- c(-1e-200, 1e200, -3, 0.1) * runif(4, 0.5, 2)
    moved <- function(x) sweep(sweep(x, 2L, c(100, -7, 1000, 2020), "+"), 2L, scale, "*")
    other <- smooth_of(moved(x), data$y, control = control)
    expect_identical(other$shape, fit$shape)
    expect_equal(predict(other, moved(new)), predict(fit, new), tolerance = 1e-6)
    control$folds <- rev(control$folds)
    sparse <- smooth_of(Matrix::Matrix(x[120:1, ], sparse = TRUE), rev(data$y), control = control)
    expect_equal(coef(sparse), coef(fit), tolerance = 1e-6)
    expect_identical(sum(model.matrix(sparse)[, "c.curve2"] != 0), sum(x[, "c"] != 0))
  }
})

test_that("counts are repeated rows, and rows without weight play no part", {
  data <- bent_data(80)
  counts <- rep_len(c(2, 0, 1, 3), 80)
  data$a[counts == 0][1] <- 50
  counted <- smooth_of(y ~ a + b, data, counts = counts, tune = "bic")
  repeated <- smooth_of(y ~ a + b, data[rep(1:80, counts), ], tune = "bic")
  expect_equal(coef(counted), coef(repeated), tolerance = 1e-6)
  expect_equal(predict(counted), predict(repeated, data), tolerance = 1e-6)
})

test_that("curves are tame between tied values, and level beyond the data", {
  set.seed(1)
  x <- cbind(counts = rnbinom(2000, 0.3, mu = 3), wild = c(1e8, rnorm(1999)))
  fit <- smooth_of(x, log1p(x[, 1]) + rnorm(2000), lambda = 0)
  between <- predict(fit, cbind(counts = seq(0, 3, 0.05), wild = 0))
  expect_lt(max(abs(between - log1p(seq(0, 3, 0.05)))), 0.6)
  expect_equal(between[11], mean(between[c(1, 21)]))
  expect_equal(diff(predict(fit, cbind(counts = max(x[, 1]) + c(0, 1000), wild = 0))), 0)
  expect_identical(is.na(predict(fit, cbind(counts = c(1, NA), wild = 0))), c(FALSE, TRUE))
})

test_that("neither a wild value nor a mass of zeros hides a curve", {
  for (seed in 1:5) {
    set.seed(seed)
    x <- rnorm(500)
    y <- x^2 + rnorm(500, 0, 0.3)
    expect_identical(smooth_of(cbind(x = replace(x, 1, 999)), y)$shape, c(x = "curved"))
    x <- runif(1000) * (runif(1000) > 0.9)
    fit <- smooth_of(cbind(x), 4 * x * (1 - x) + rnorm(1000, 0, 0.1))
    expect_identical(range(table(fit$settings$folds)), c(100L, 100L))
    expect_lt(sigma(fit), 0.11)
  }
})

test_that("straight effects are seldom called curved", {
  set.seed(1)
  curved <- replicate(100, {
    x <- matrix(rexp(600), 100)
    any(smooth_of(x, x[, 1] - x[, 2] + rnorm(100))$shape == "curved")
  })
  expect_lte(mean(curved), 0.1)
})

test_that("other values of lambda, and update(), keep the shapes that were chosen", {
  for (bend in 0:1) {
    data <- transform(bent_data(), y = y + (1 - bend) * 1.5 * a^2)
    fit <- smooth_of(y ~ ., data)
    curves <- coef(fit, lambda = 1e-4)[-seq_len(7), 1]
    expect_setequal(substr(names(which(curves != 0)), 1, 1), names(which(fit$shape == "curved")))
    expect_equal(predict(update(fit, lambda = fit$lambda)), predict(fit), tolerance = 1e-5)
  }
  fit <- smooth_of(unname(as.matrix(data[1:3])), data$y)
  expect_identical(coef(update(fit)), coef(fit))
})

test_that("a smooth term is one term in tests, validation and fits without data", {
  data <- bent_data()
  fit <- smooth_of(y ~ ., data)
  x <- model.matrix(fit)
  without <- function(pattern) {
    anova(lm(data$y ~ x[, !grepl(pattern, colnames(x))]), lm(data$y ~ x))[2, "Pr(>F)"]
  }
  expect_equal(anova(fit, variance = "model")["c", "p.value"], without("^c"))
  expect_equal(summary(fit, variance = "model")$tests["b", "p.straight"], without("^b.curve"))
  expect_equal(confint(fit, "b", variance = "model")[1, ], confint(lm(data$y ~ x))["xb", ])
  expect_false(grepl("curve1", paste(printed(fit), printed(summary(fit)))))
  expect_match(printed(fit), "curved: `a` linear: `b`")
  expect_true("a" %in% rownames(subset(anova(fit, method = "double"), q.value < 0.01)))
  expect_identical(generics::tidy(fit, parametric = TRUE)$term, names(coef(fit))[1:7])
  validation <- scad_validate(fit, repeats = 1)
  expect_setequal(validation$selected$term, names(fit$shape))
  expect_lt(mean((validation$held_out[, 1] - data$y)^2), 1.4)
  bare <- unserialize(serialize(update(fit, control = scad_control(keep_data = FALSE)), NULL))
  expect_equal(predict(bare, data), predict(fit))
  expect_identical(bare$shape, fit$shape)
})

test_that("names pick the columns, and what cannot curve is refused", {
  data <- bent_data(100)
  named <- c("a", "score")
  fit <- scad_fit(y ~ ., data, smooth = named, penalty_factor = c(a = 0), lower = c(b = 0))
  expect_setequal(sub(".curve.", "", fit$columns[-(1:6)]), named)
  expect_null(smooth_of(y ~ a + I(a^2), data)$curves)
  expect_match(printed(smooth_of(y ~ f + score, data)), "no column can curve")
  expect_refusal(scad_fit(y ~ ., data, smooth = "f"), "`f`, which is a factor")
  expect_refusal(scad_fit(y ~ ., data, smooth = "z"), "`z`, which is not a column")
  expect_refusal(scad_fit(y ~ ., data, smooth = "b", lower = c(b = 0)), "has a bound")
  expect_refusal(scad_fit(y ~ sign(a), data, smooth = "sign(a)"), "too few distinct")
  expect_refusal(scad_fit(y ~ ., data, smooth = 1), "TRUE, FALSE or the names")
  expect_refusal(smooth_of(cbind(a = c(Inf, data$a[-1])), data$y), "must be finite")
  for (user in c(scad_mfdr, risk_audit, risk_hedge)) {
    expect_refusal(user(smooth_of(y ~ a, data)), "`smooth`")
  }
})
