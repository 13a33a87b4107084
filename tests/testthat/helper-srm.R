srm_sigma <- function(p = 8) 0.5^abs(outer(seq_len(p), seq_len(p), "-"))
srm_theta <- c(3, 1.5, 0, 0, 2, 0, 0, 0)

srm_data <- function(n, theta = srm_theta, seed = 1) {
  with_seed(seed, {
    x <- matrix(rnorm(n * length(theta)), n) %*% chol(srm_sigma(length(theta)))
    list(x = x, y = drop(x %*% theta) + rnorm(n))
  })
}

# A few weighted points with a nonlinear mean, and a sample of them.
srm_discrete_case <- function(p, points = 12, n = 60) {
  x <- matrix(runif(points * p, -1, 1), points)
  y <- pmax(pmin(x[, 1]^2 + x[, p] / 2 + runif(points, -0.5, 0.5), 1), -1)
  prob <- prop.table(runif(points, 0.5, 1))
  rows <- sample.int(points, n, TRUE, prob)
  list(
    x = x[rows, , drop = FALSE], y = y[rows], rows = rows,
    population = population_discrete(x, y, prob)
  )
}

# The risk of each column of `beta`, from the rows themselves.
risk_of_rows <- function(x, y, beta, prob = NULL) {
  losses <- (y - x %*% beta)^2
  if (is.null(prob)) colMeans(losses) else drop(prob %*% losses)
}

# The least value over a ball, by random search that closes in on each of its best few points.
search_ball <- function(objective, d, radius) {
  around <- function(centre, spread, count) {
    beta <- centre + matrix(rnorm(d * count, sd = spread), d)
    beta * rep(pmin(1, radius / sqrt(colSums(beta^2))), each = d)
  }
  starts <- around(0, radius, 3000)
  min(vapply(order(objective(starts))[1:3], function(start) {
    best <- starts[, start]
    for (spread in radius * 0.7^(1:40)) {
      beta <- cbind(best, around(best, spread, 150))
      best <- beta[, which.min(objective(beta))]
    }
    objective(cbind(best))
  }, 0))
}

# R_m and delta_m of the model with all columns, without moments or eigenvalues.
brute_force_model <- function(x, y, population, radius, scale) {
  risk <- function(beta) risk_of_rows(population$x, population$y, beta, population$prob)
  link <- if (scale == "log") log else identity
  gap <- function(beta) link(risk_of_rows(x, y, beta)) - link(risk(beta))
  search <- function(objective) search_ball(objective, ncol(x), radius)
  c(
    best_risk = search(risk), emp_risk = search(function(beta) risk_of_rows(x, y, beta)),
    deviation = -min(search(gap), search(function(beta) -gap(beta)))
  )
}

expect_brute_force <- function(x, y, population, radius, scale = "risk", intercept = FALSE) {
  fit <- srm_fit(x, y,
    models = list(seq_len(ncol(x))), penalty = 0, radius = radius, scale = scale,
    intercept = intercept
  )
  exact <- unlist(srm_oracle(fit, population)$models[c("best_risk", "emp_risk", "deviation")])
  if (intercept) {
    x <- cbind(1, x)
    population$x <- cbind(1, population$x)
  }
  testthat::expect_lte(sqrt(sum(coef(fit)^2)), radius * (1 + 1e-12))
  testthat::expect_equal(risk_of_rows(x, y, cbind(coef(fit))), fit$emp_risk)
  testthat::expect_equal(
    exact, brute_force_model(x, y, population, radius, scale), tolerance = 1e-6
  )
}

# The Gaussian penalty of one model of d columns that is one of `count`.
one_gaussian_penalty <- function(n, d, count = 1, intercept = FALSE, level = 0.95) {
  classes <- list(kind = "list", size = d, intercept = intercept, log_count = log(count))
  gaussian_penalty(list(level = level), classes, n)
}

# A printout as one line, however it was wrapped.
srm_text <- function(x) gsub("\\s+", " ", paste(utils::capture.output(print(x)), collapse = " "))
