factor_data <- function(n = 200, seed = 1) {
  set.seed(seed)
  data <- data.frame(
    f = factor(sample(letters[1:4], n, TRUE, c(0.5, 0.25, 0.2, 0.05))),
    g = factor(sample(3, n, TRUE)), s = factor(sample(c("m", "w"), n, TRUE)),
    x = rnorm(n, 2), z = rnorm(n), w = rexp(n)
  )
  eta <- (data$f == "b") * (data$g == 2) + 0.5 * data$x * (data$s == "m") + sin(data$z)
  data$y <- eta + rnorm(n)
  data$event <- rbinom(n, 1, plogis(eta - 1))
  data$count <- rpois(n, exp(eta / 2))
  data$time <- rexp(n, exp(eta))
  data$class <- cut(data$y, quantile(data$y, 0:3 / 3), include.lowest = TRUE)
  data
}

recoded <- function(data) {
  data$f <- relevel(data$f, "d")
  data$s <- relevel(data$s, "w")
  contrasts(data$g) <- contr.helmert(3)
  data
}

responses <- alist(
  gaussian = y, huber = y, binomial = event, poisson = count, cox = survival::Surv(time, event),
  multinomial = class
)

model_of <- function(family, terms) eval(call("~", responses[[family]], terms))

test_that("terms are groups, and a matrix is not unless it is a basis", {
  data <- factor_data()
  data$m <- cbind(a = data$w, b = data$w^2)
  data$z[3] <- NA
  fit <- scad_fit(y ~ f + poly(x, 2) + m + z, data, lambda = 0.05)
  expect_identical(fit$group, c(1L, 1L, 1L, 2L, 2L, 3:5))
  expect_identical(fit$group_names, c("f", "poly(x, 2)", "ma", "mb", "z"))
  expect_identical(scad_fit(data[c("f", "m")], data$y, lambda = 0.1)$group, c(1L, 1L, 1L, 2:3))
  x <- model.matrix(fit)
  y <- data$y[-3]
  expect_equal(coef(scad_fit(x, y, lambda = 0.05, group = fit$group)), coef(fit))
  shuffled <- rev(setNames(fit$group, colnames(x)))
  expect_equal(coef(scad_fit(x, y, lambda = 0.05, group = shuffled)), coef(fit))
  apart <- update(fit, group = FALSE)
  expect_identical(apart$group, 1:8)
  expect_equal(coef(apart), coef(scad_fit(x, y, lambda = 0.05)))
  expect_gt(max(abs(coef(apart) - coef(fit))), 0.01)
})

test_that("bad groups and bounds name the argument and the place", {
  data <- factor_data()
  refused <- function(message, ...) {
    expect_error(scad_fit(y ~ f + x, data, ...), message, class = "scadrisk_argument_error")
  }
  refused("`group` has 2 labels but the model has 4 columns", group = 1:2)
  refused("`group` is missing at element 3", group = c(1, 1, NA, 2))
  refused("`group` must be NULL, FALSE or a label.*TRUE", group = TRUE)
  refused("`group` has names, but none is `x`", group = c(fb = 1, fc = 1, fd = 2, z = 2))
  refused("`penalty_factor` differs between `fb` and `fc`", penalty_factor = c(fc = 0))
  refused("`lower` must be at most 0.*that of `x` is 1", lower = c(x = 1))
  refused("`upper` must be at least 0.*element 4 is -1", upper = c(1, 1, 1, -1))
  refused("`upper` must be not missing", upper = NA_real_)
  refused("`lower` names `q`", lower = c(q = 0))
  refused("`lower` has 3 values", lower = c(0, 0, 0))
  refused("`lower` bounds the columns of `f`", lower = 0)
  refused("no groups", solver = "lqa")
  refused("no bounds", solver = "lqa", group = FALSE, lower = 0)
  expect_error(scad_fit(class ~ x, data, family = "multinomial", lower = 0), "several classes")
})

test_that("fitted values do not depend on the reference level or the contrasts", {
  skip_if_not_installed("survival")
  data <- factor_data()
  data$f <- factor(replace(as.character(data$f), 7, "e")) # no fold can learn this level
  same <- function(model, ...) {
    fits <- lapply(list(data, recoded(data)), function(data) {
      suppressWarnings(scad_fit(model, data, weights = w, ...), classes = "scadrisk_warning")
    })
    expect_gt(fits[[1]]$path$nonzero[fits[[1]]$chosen], 0)
    expect_equal(fits[[1]]$lambda, fits[[2]]$lambda)
    lambda <- fits[[1]]$lambda * c(1, 0.77)
    links <- lapply(fits, predict, data, lambda = lambda)
    if (fits[[1]]$family == "cox") links <- lapply(links, scale, scale = FALSE)
    expect_equal(c(links[[1]]), c(links[[2]]), tolerance = 1e-5)
  }
  for (model in c(
    y ~ f + g + s + z, y ~ f * g + s * x, y ~ f * g * s, y ~ 0 + f + g + s * x, y ~ s / g + z,
    y ~ s:x + g:x, y ~ x + s:x
  )) {
    same(model, tune = "cv")
  }
  same(y ~ f * g + s * x)
  same(y ~ g * s + f + x, penalty_factor = c("g:s" = 0), tune = "cv")
  for (family in names(responses)[-1]) same(model_of(family, quote(g * z + s * x)), family = family)
})

test_that("fitted values do not depend on a spline's basis", {
  data <- factor_data()
  fitted_by <- function(model) fitted(scad_fit(model, data, tune = "cv"))
  expected <- fitted_by(y ~ poly(z, 3) * s + x)
  expect_equal(fitted_by(y ~ splines::bs(z, 3) * s + x), expected, tolerance = 1e-6)
  expect_equal(fitted_by(y ~ poly(z + 5, 3, raw = TRUE) * s + x), expected, tolerance = 1e-6)
  expect_equal(
    fitted_by(y ~ splines::bs(z, 4, intercept = TRUE) * s + x), expected, tolerance = 1e-6
  )
})

test_that("an interaction is what its margins leave, and is reported in the user's coding", {
  data <- factor_data()
  data <- data[data$f != "d" | data$g != 1, ] # an empty cell
  fit <- scad_fit(y ~ f * g + z, data, weights = w, lambda = c(0.1, 0.03, 0))
  x <- model.matrix(fit)
  x[, 7:12] <- lm.wfit(model.matrix(~ f + g, data), x[, 7:12], data$w)$residuals
  peer <- scad_fit(x, data$y, weights = data$w, lambda = c(0.1, 0.03, 0), group = fit$group)
  expect_equal(predict(fit, data, lambda = 0.03), predict(peer, x, lambda = 0.03))
  expect_stationary(as_solved(fit))
  expect_equal(as_solved(fit)$path_coefficients[-1], peer$path_coefficients[-1])
  least_squares <- coef(lm(y ~ f * g + z, data, weights = w))
  expected <- replace(least_squares, is.na(least_squares), 0)
  expect_equal(drop(coef(fit, lambda = 0)), expected)
  expect_equal(coef(update(fit, lambda = 0)), expected)
  expect_equal(fit$path$nonzero, unname(colSums(coef(fit, lambda = fit$path$lambda)[-1, ] != 0)))
})

test_that("groups and bounds are stationary along whole paths, dense and sparse", {
  skip_if_not_installed("survival")
  data <- factor_data()
  x <- model.matrix(~ f + g + poly(z, 3) + x + s + w, data)[, -1]
  x <- cbind(x, x[, 1] + x[, 2])
  group <- c(1, 1, 1, 2, 2, 3, 3, 3, 4:6, 1)
  for (family in setdiff(names(responses), "multinomial")) {
    for (stored in list(x, Matrix::Matrix(x, sparse = TRUE))) {
      fit <- scad_fit(
        stored, eval(responses[[family]], data), family = family, group = group, weights = data$w,
        lower = c(sw = -0.2), upper = c(x = 0.05, w = 0), lambda = lambda_path(25, 0.01),
        tune = "none", penalty = if (isS4(stored)) "mcp" else "scad", alpha = 0.9
      )
      expect_stationary(fit)
      last <- coef(fit, lambda = min(fit$path$lambda))
      expect_equal(last[c("x", "sw"), 1], c(x = 0.05, sw = -0.2))
    }
  }
})

test_that("multinomial groups are stationary", {
  data <- factor_data()
  x <- model.matrix(~ f + g + z + x, data)[, -1]
  group <- c(1, 1, 1, 2, 2, 3, 4)
  for (stored in list(x, Matrix::Matrix(x, sparse = TRUE))) {
    fit <- scad_fit(
      stored, data$class, family = "multinomial", group = group, lambda = lambda_path(15, 0.01),
      tune = "none"
    )
    for (lambda in fit$path$lambda) {
      eta <- cbind(1, x) %*% coef(fit, lambda = lambda)[, , 1]
      residual <- (outer(as.integer(data$class), 1:3, `==`) - exp(eta) / rowSums(exp(eta))) / 200
      for (own in split(1:7, group)) {
        centred <- scale(x[, own], scale = FALSE)
        basis <- qr.Q(qr(centred)) * sqrt(200)
        slopes <- matrix(coef(fit, lambda = lambda)[own + 1, , 1], length(own))
        theta <- crossprod(basis, centred %*% slopes) / 200
        norm <- sqrt(sum(theta^2))
        slope <- reference_slope(fit$curvature * norm, lambda * sqrt(2 * length(own)), 3.7, "scad")
        pull <- crossprod(basis, residual) - if (norm > 0) slope * theta / norm else 0
        expect_lte(sqrt(sum(pull^2)) - (norm == 0) * slope, 1.001e-6 * lambda)
      }
    }
  }
})

test_that("the bounded lasso is glmnet's", {
  skip_if_not_installed("glmnet")
  set.seed(2)
  x <- matrix(rnorm(1200), 100) * rep(1:12, each = 100)
  eta <- drop(x[, 1:4] %*% c(1, -0.5, 0.3, -0.2))
  lambda <- c(0.2, 0.05, 0.01)
  for (family in c("gaussian", "binomial")) {
    y <- if (family == "gaussian") eta + rnorm(100) else rbinom(100, 1, plogis(eta))
    lower <- rep(c(-Inf, -0.1, -1, 0), 3)
    fit <- scad_fit(
      x, y, family = family, penalty = "lasso", lambda = lambda, tune = "none", lower = lower,
      upper = 0.4, control = scad_control(tol = 1e-10)
    )
    peer <- suppressWarnings(glmnet::glmnet(
      x, y, family, lambda = lambda, lower.limits = lower, upper.limits = 0.4, thresh = 1e-20
    ))
    expect_equal(coef(fit, lambda = lambda), as.matrix(coef(peer)), ignore_attr = TRUE,
      tolerance = 1e-6
    )
  }
})

# Descends from a grid of starts on every set of the two groups and the bounded column.
brute_objective <- function(problem, lambda) {
  objective <- function(slopes) {
    intercept <- mean(problem$y) - sum(problem$center * slopes)
    reference_objective(problem, c(intercept, slopes), lambda) # nolint: object_usage_linter.
  }
  sets <- as.matrix(expand.grid(0:1, 0:1, 0:1))[, c(1, 1, 2, 2, 3)] == 1
  min(apply(sets, 1, function(on) {
    if (!any(on)) {
      return(objective(numeric(5)))
    }
    full <- pmin(qr.solve(problem$x[, on, drop = FALSE], problem$y), problem$upper[on])
    min(vapply(c(0.3, 1), function(share) {
      inner <- function(slopes) objective(replace(numeric(5), on, slopes))
      optim(share * full, inner, method = "L-BFGS-B", upper = problem$upper[on])$value
    }, 0))
  }))
}

test_that("a certified fit is brute force's, and the gap of any other holds", {
  certified <- logical()
  for (seed in 1:4) {
    set.seed(seed)
    x <- matrix(rnorm(150), 30) + seed %% 2 * rnorm(30)
    y <- drop(x %*% c(0.5, -0.3, 0.2, 0, 0.6)) + rnorm(30)
    fit <- scad_fit(x, y, group = c(1, 1, 2, 2, 3), upper = c(V5 = 0.4), lambda = 0.2)
    least <- brute_objective(fit_problem(fit), 0.2)
    expect_lte(fit$path$objective - fit$path$gap, least + 1e-8)
    if (fit$path$certified) expect_equal(fit$path$objective, least, tolerance = 1e-6)
    certified[seed] <- fit$path$certified
  }
  expect_true(any(certified) && !all(certified))
})

test_that("the sandwich has a block for each group, and holds a coefficient at its bound", {
  data <- factor_data()
  for (family in c("gaussian", "binomial")) {
    fit <- scad_fit(
      model_of(family, quote(f + g + z + x)), data, family = family, lambda = 0.02, alpha = 0.8,
      upper = c(x = 0.01), weights = rep(1:2, 100), a = 30
    )
    z <- cbind(1, model.matrix(fit)[, 1:6])
    w <- rep(1:2, 100) / 300
    metric <- outer(fit$group[1:6], fit$group[1:6], `==`) * cov.wt(z[, -1], w, method = "ML")$cov
    slopes <- coef(fit)[2:7]
    norm <- sqrt(ave(slopes * drop(metric %*% slopes), fit$group[1:6], FUN = sum))
    level <- 0.02 * sqrt(c(3, 3, 3, 2, 2, 1))
    weight <- reference_slope(fit$curvature * norm, 0.8 * level, 30, "scad") / norm +
      0.2 * level / fit$y_scale
    variance <- if (family == "gaussian") 1 else fitted(fit) * (1 - fitted(fit))
    information <- crossprod(z, w * variance * z)
    bread <- solve(information + rbind(0, cbind(0, weight * metric)))
    noise <- if (family == "gaussian") sum(w * residuals(fit)^2) / (200 - 7) else 1 / 200
    covariance <- model_vcov(fit)
    expect_equal(covariance[1:7, 1:7], noise * bread %*% information %*% bread, ignore_attr = TRUE)
    expect_equal(unname(covariance["x", ]), numeric(8))
    expect_true(is.na(coef(summary(fit, method = "sandwich"))["x", "Std. Error"]))
    expect_equal(confint(fit), confint(update(fit, upper = Inf)))
  }
  expect_output(print(summary(fit)), "ignores `lower` and `upper`")
  expect_output(print(summary(fit, method = "sandwich")), "at its bound")
})

test_that("standard errors, the hedge and prediction intervals do not depend on the coding", {
  data <- factor_data()
  fits <- lapply(list(data, recoded(data)), function(data) {
    scad_fit(y ~ g * s + s * x + f + z, data, lambda = 0.04)
  })
  agree <- function(measure) expect_equal(measure(fits[[1]]), measure(fits[[2]]), tolerance = 1e-5)
  agree(function(fit) predict(fit, data, se.fit = TRUE)$se.fit)
  agree(function(fit) predict(fit, data, interval = "prediction"))
  agree(function(fit) predict(risk_hedge(fit), data))
  agree(function(fit) risk_hedge(fit)$inclusion)
  expect_equal(risk_hedge(fits[[1]])$full, coef(lm(y ~ g * s + s * x + f + z, data)))
})

test_that("unpenalised coefficients that stop at 0 are held there", {
  fit <- scad_fit(mpg ~ wt + qsec, mtcars, lambda = 0, lower = 0)
  peer <- coef(summary(lm(mpg ~ qsec, mtcars)))
  table <- coef(summary(fit, method = "sandwich", variance = "model"))
  expect_equal(table[-2, 1:2], peer[, 1:2])
  expect_equal(unname(table["wt", 1:2]), c(0, NA))
})

test_that("a level whose coefficient is exactly 0 is selected with its factor", {
  data <- data.frame(f = gl(3, 4), y = c(1, 2, 3, 2, 1, 2, 3, 2, 7, 8, 9, 8))
  fit <- scad_fit(y ~ f, data, lambda = 0.1)
  fit$coefficients[["f2"]] <- 0
  expect_identical(summary(fit)$status, c("forced", "selected", "selected"))
})

test_that("printouts, tables and plots speak of terms", {
  data <- factor_data()
  fit <- scad_fit(y ~ f + g + poly(z, 2) + x, data, lambda = 0.15, upper = c(x = 0.01))
  expect_output(print(fit), "Groups: +`f`, `g`, `poly\\(z, 2\\)` each.*reached by `x`")
  expect_output(print(fit), "3 of 4 terms selected \\(5 of 8 columns\\): `g`, `poly\\(z, 2\\)`")
  expect_output(print(summary(fit)), "Not selected: `f`\\.")
  small <- update(fit, control = scad_control(keep_data = FALSE))
  expect_output(print(small), "reached by `x`.*3 of 4 terms")
  expect_equal(predict(small, data), predict(fit, data))
  lines <- path_lines(fit, 0.15, TRUE)
  expect_identical(lines$names, c("g", "poly(z, 2)", "x"))
  expect_equal(lines$values[2, 1], sqrt(mean(predict(fit, type = "terms")[, 3]^2)))
  expect_warning(
    update(fit, . ~ . + I(z + w / 10), solver = "global"), "several starts",
    class = "scadrisk_nodes_warning"
  )
  skip_if_not_installed("generics")
  expect_identical(generics::tidy(small)$group, c("(Intercept)", fit$group_names[fit$group]))
})

test_that("the false discovery rate counts groups, and one way in for a bound at 0", {
  set.seed(3)
  x <- matrix(rnorm(400 * 600), 400)
  y <- rnorm(400)
  expected <- function(...) {
    fit <- scad_fit(x, y, lambda = 0.1, penalty = "lasso", ...)
    sum(noise_selected(fit, sparse_coefficients(path_at(fit, NULL)), 0.1, cbind(c(0, 0)))) / fit$n
  }
  chance <- function(rank) pchisq(rank * 400 * 0.1^2 / var(y), rank, lower.tail = FALSE)
  expect_equal(400 * expected(group = rep(1:300, 2)), 300 * chance(2), tolerance = 0.15)
  expect_equal(400 * expected(lower = 0), 600 * chance(1) / 2, tolerance = 0.15)
  fit <- scad_fit(x, y, lambda = 0.07, group = rep(1:300, 2))
  expect_equal(scad_mfdr(fit)$nonzero, fit$path$nonzero / 2)
})

test_that("studies and audits follow groups and bounds", {
  data <- factor_data()
  frame <- data[c("f", "g", "x", "z")]
  for (family in c("gaussian", "poisson")) {
    own <- list(lambda = 0.05, upper = c(x = 0.05), a = 20)
    study <- risk_study(
      design_fixed(frame, family = family, intercept = TRUE), list(scad = do.call(est_scad, own)),
      theta = c(0.4, -0.3, 0, 0.1, 0, 0.3, 0.2), gamma = 0, reps = 30, seed = 1, level = 0.5
    )
    covered <- vapply(1:30, function(rep) {
      drawn <- replay(study, rep = rep)
      fit <- do.call(scad_fit, c(list(frame, drawn$y, family = family), own))
      expect_equal(drawn$estimates$scad, unname(coef(fit)[-1]), tolerance = 1e-5)
      limits <- confint(fit, level = 0.5, method = "sandwich", variance = "model")[-1, ]
      !is.na(limits[, 1]) & limits[, 1] <= drawn$theta & drawn$theta <= limits[, 2]
    }, logical(7))
    expect_equal(study$coefficients$coverage_naive, unname(rowMeans(covered)))
  }
  fit <- scad_fit(frame, data$y, upper = c(x = 0.05))
  expect_equal(est_apply(est_scad(), frame, data$y), coef(scad_fit(frame, data$y)))
  expect_error(risk_audit(fit), "`lower` or `upper`", class = "scadrisk_argument_error")
  expect_error(risk_hedge(fit), "`lower` or `upper`", class = "scadrisk_argument_error")
  fit <- scad_fit(y ~ g + s * x + z + I(0 * z), data)
  audit <- risk_audit(fit, reps = 20, seed = 1)
  expect_output(print(audit), "Varied: `g`")
  expect_true(all(c("g2", "g3") %in% audit$coefficients$term))
  expect_error(risk_audit(fit, measure = "rel_mse"), "coding", class = "scadrisk_argument_error")
})

test_that("a factor too wide for a Gram matrix is fitted over its rows, beside full columns", {
  set.seed(5)
  data <- data.frame(id = gl(300, 1, 2400), x = 1e3 + rnorm(2400), z = rnorm(2400))
  eta <- rnorm(300)[data$id] / 2 + (data$x - 1e3) / 2
  responses <- list(gaussian = eta + rnorm(2400), poisson = rpois(2400, exp(2 + eta)))
  w <- runif(2400, 0.5, 2) # the reference LAPACK can fail on 300 equal singular values
  for (family in names(responses)) for (a in c(3.7, Inf)) {
    data$y <- responses[[family]]
    fit <- scad_fit(y ~ ., data,
      family = family, a = a, weights = w, lambda = lambda_path(8, 0.005), tune = "none"
    )
    expect_gt(max(fit$path$nonzero), 299)
    expect_stationary(as_solved(fit))
  }
})

test_that("a factor of many levels is sparse, and gives model.matrix()'s columns", {
  set.seed(4)
  data <- data.frame(id = gl(250, 1, 1500), s = gl(2, 750), x = rnorm(1500))
  data$y <- rnorm(250)[data$id] + data$x + rnorm(1500)
  for (model in c(y ~ id + s * x, y ~ 0 + id + poly(x, 2):s, y ~ id * x + id:s)) {
    for (contrasts in list(NULL, list(id = "contr.sum"))) {
      x <- read_formula(model, data, contrasts = contrasts)$x
      expected <- model.matrix(model, data, contrasts.arg = contrasts)
      expect_s4_class(x, "dgCMatrix")
      expect_equal(as.matrix(x), expected[, colnames(expected) != "(Intercept)"])
    }
  }
  fit <- scad_fit(y ~ id + s * x, data, lambda = 0.01)
  expect_stationary(as_solved(fit))
  expect_equal(model.frame(fit), model.frame(y ~ id + s * x, data), ignore_attr = TRUE)
  new <- data[1:3, ]
  new$id[2] <- NA
  expect_s4_class(newdata_matrix(fit, new), "dgCMatrix")
  expect_equal(predict(fit, new), replace(fitted(fit)[1:3], 2, NA))
  expect_output(print(fit, max_coefficients = 5), " x ")
  chosen <- srm_fit(y ~ x + id, data, penalty = "bgh")
  expect_equal(predict(chosen, data), fitted(lm(y ~ x + id, data)))
  expect_warning(scad_fit(y ~ id * x, data, lambda = 0.1), class = "scadrisk_coding_warning")
})
