# The objective and its stationarity conditions in plain R, sharing no code with the package.
#
# reference_problem() holds the data; `coefficients` are on the user's scale, with the intercept
# first if there is one, and a column for each lambda. So any package's fits can be checked,
# with reference_kkt() and reference_objective().

reference_penalty <- function(t, lambda, a, penalty) {
  switch(penalty,
    lasso = lambda * t,
    mcp = ifelse(t <= a * lambda, lambda * t - t^2 / (2 * a), a * lambda^2 / 2),
    scad = ifelse(t <= lambda, lambda * t, ifelse(
      t <= a * lambda, (2 * a * lambda * t - t^2 - lambda^2) / (2 * (a - 1)), (a + 1) * lambda^2 / 2
    ))
  )
}

reference_slope <- function(t, lambda, a, penalty) {
  switch(penalty,
    lasso = lambda + 0 * t,
    mcp = pmax(lambda - t / a, 0),
    scad = ifelse(t <= lambda, lambda, pmax(a * lambda - t, 0) / (a - 1))
  )
}

# The mean curvature of the loss with an intercept and the offset alone.
reference_curvature <- function(problem) {
  w <- problem$w
  if (problem$family %in% c("gaussian", "huber", "cox")) {
    return(sum(w * if (problem$family == "cox") problem$event else 1))
  }
  if (!is.null(problem$variance)) {
    return(reference_log_curvature(problem))
  }
  link <- get(problem$family)()
  excess <- function(b) sum(w * (link$linkinv(b + problem$offset) - problem$y))
  b <- if (problem$intercept) uniroot(excess, c(-50, 50), tol = 1e-14)$root else 0
  sum(w * link$mu.eta(b + problem$offset))
}

# The same under the log link, where it is minus the slope of the score in the intercept.
reference_log_curvature <- function(problem) {
  score <- function(b) {
    mean <- exp(b + problem$offset)
    sum(problem$w * (problem$y - mean) * mean / problem$variance(mean))
  }
  b <- if (problem$intercept) uniroot(score, c(-60, 60), tol = 1e-14)$root else 0
  -Im(score(complex(real = b, imaginary = 1e-20))) / 1e-20
}

# Half the deviance: the integral of (y - t) / variance(t) from the mean to y.
reference_half_deviance <- function(problem, mean) {
  y <- problem$y
  p <- problem$power
  theta <- problem$theta
  if (!is.null(theta)) {
    dnbinom(y, theta, mu = y, log = TRUE) - dnbinom(y, theta, mu = mean, log = TRUE)
  } else if (p == 2) {
    y / mean - 1 - log(y / mean)
  } else {
    y^(2 - p) / ((1 - p) * (2 - p)) - y * mean^(1 - p) / (1 - p) + mean^(2 - p) / (2 - p)
  }
}

# Of the columns `zero`, those that need not be stationary: a copy of a column that is not among
# them, or an unpenalised one that other unpenalised ones span.
reference_redundant <- function(problem, zero, free) {
  x <- as.matrix(problem$x)[problem$w > 0, , drop = FALSE]
  if (isS4(problem$x)) x <- x - rep(problem$center, each = nrow(x))
  others <- setdiff(seq_len(ncol(x)), zero)
  spanning <- qr(x[, intersect(others, which(free)), drop = FALSE], tol = 1e-12)
  Filter(function(j) {
    size <- sqrt(sum(x[, j]^2))
    copies <- sqrt(colSums((x[, others, drop = FALSE] - x[, j])^2)) <= 1e-12 * size
    any(copies) || free[j] && sqrt(sum(qr.resid(spanning, x[, j])^2)) <= 1e-6 * size
  }, zero)
}

# For the Cox family y is the time, or a matrix of time and event. `curvature` is the objective's v,
# or NULL to compute it. `group`, `lower` and `upper` are NULL or by column.
reference_problem <- function(x, y, family = "gaussian", weights = NULL, offset = NULL,
                              event = NULL, strata = NULL, penalty = "scad", alpha = 1,
                              factor = NULL, intercept = family != "cox", standardize = TRUE,
                              curvature = NULL, group = NULL, lower = NULL, upper = NULL,
                              corner = NULL, power = NULL, theta = NULL) {
  force(intercept)
  if (family == "cox" && is.null(event)) event <- y[, 2]
  y <- if (is.matrix(y)) y[, 1] else y
  w <- if (is.null(weights)) rep(1, length(y)) else weights
  w <- w / sum(w)
  centred <- intercept || family == "cox"
  center <- if (centred) as.vector(w %*% x) else numeric(ncol(x))
  if (isS4(x)) {
    spread <- sqrt(pmax(as.vector(w %*% x^2) - center^2, 0))
  } else {
    x <- unclass(x) - rep(center, each = nrow(x))
    spread <- sqrt(as.vector(w %*% x^2))
  }
  if (is.null(offset)) offset <- 0
  target <- y - offset - intercept * sum(w * (y - offset))
  problem <- list(
    x = x, y = y, family = family, w = w, offset = offset, event = event,
    strata = if (is.null(strata)) rep(1, length(y)) else strata, penalty = penalty, alpha = alpha,
    factor = if (is.null(factor)) 1 else factor, intercept = intercept, center = center,
    scale = if (standardize) spread else rep(1, ncol(x)),
    kept = spread > 1e-14 * abs(center),
    y_scale = switch(family, gaussian = sqrt(sum(w * target^2)), huber = corner / 1.345, 1),
    corner = corner, power = power, theta = theta,
    variance = switch(family,
      gamma = , tweedie = function(mean) mean^power, negbin = function(mean) mean + mean^2 / theta
    ),
    lower = rep_len(c(lower, -Inf), ncol(x)), upper = rep_len(c(upper, Inf), ncol(x))
  )
  problem$groups <- reference_groups(problem, group, spread)
  problem$curvature <- if (is.null(curvature)) reference_curvature(problem) else curvature
  problem
}

# For each penalised group of several columns, the matrix `root` with ||root slopes|| its norm, and
# `dual`, which does the same for scores. Both have a row for each dimension that the group spans.
reference_groups <- function(problem, group, spread) {
  penalised <- rep_len(problem$factor, length(spread)) > 0
  members <- if (!is.null(group)) split(which(penalised), group[penalised])
  lapply(members[lengths(members) > 1], function(columns) {
    columns <- columns[problem$kept[columns]]
    x <- as.matrix(problem$x[, columns, drop = FALSE])
    if (isS4(problem$x)) x <- x - rep(problem$center[columns], each = nrow(x))
    if (length(columns) == 0) {
      return(list(columns = columns, root = diag(0), dual = diag(0)))
    }
    scaled <- sqrt(problem$w) * x / rep(spread[columns], each = nrow(x))
    parts <- svd(qr.R(qr(scaled, tol = 0)), nu = 0) # LAPACK's may not converge on `scaled` itself
    spanned <- parts$d > 1e-6
    v <- parts$v[, spanned, drop = FALSE]
    list(
      columns = columns, root = parts$d[spanned] * t(v * spread[columns]),
      dual = t(v / spread[columns]) / parts$d[spanned]
    )
  })
}

# The mean negative log partial likelihood with Efron's ties, and minus its gradient in eta.
reference_cox <- function(eta, time, event, w, strata) {
  loss <- 0
  residual <- numeric(length(eta))
  for (rows in split(which(w > 0), strata[w > 0])) {
    centred <- eta[rows] - max(eta[rows])
    risk <- w[rows] * exp(centred)
    dead <- event[rows]
    tie <- match(time[rows], sort(unique(time[rows])))
    by_tie <- function(value, index = tie) {
      as.vector(rowsum(c(value, numeric(max(tie))), c(index, seq_len(max(tie)))))
    }
    deaths <- by_tie(dead)
    step <- rep(seq_along(deaths), deaths)
    gone <- (sequence(deaths) - 1) / deaths[step]
    total <- rev(cumsum(rev(by_tie(risk))))[step] - gone * by_tie(risk * dead)[step]
    mean_weight <- (by_tie(w[rows] * dead) / deaths)[step]
    hazard <- cumsum(by_tie(mean_weight / total, step))[tie] -
      dead * by_tie(gone * mean_weight / total, step)[tie]
    loss <- loss - sum(w[rows] * dead * centred) + sum(mean_weight * log(total))
    residual[rows] <- w[rows] * dead - risk * hazard
  }
  list(loss = loss, residual = residual)
}

# The same, one event at a time, for a linear predictor so spread out that exp() underflows.
reference_cox_wide <- function(eta, time, event, w, strata) {
  loss <- 0
  residual <- w * event
  dead <- which(event == 1 & w > 0)
  for (i in dead) {
    at_risk <- w > 0 & strata == strata[i] & time >= time[i]
    tied <- intersect(dead, which(at_risk & time == time[i]))
    top <- max(eta[at_risk])
    risk <- ifelse(at_risk, w * exp(eta - top), 0)
    risk[tied] <- risk[tied] * (1 - (match(i, tied) - 1) / length(tied))
    loss <- loss - w[i] * (eta[i] - top) + mean(w[tied]) * log(sum(risk))
    residual <- residual - mean(w[tied]) * risk / sum(risk)
  }
  list(loss = loss, residual = residual)
}

reference_loss <- function(problem, eta) {
  y <- problem$y
  w <- problem$w
  switch(problem$family,
    gaussian = list(loss = sum(w * (y - eta)^2) / 2, residual = w * (y - eta)),
    binomial = list(
      loss = -sum(w * (y * eta + plogis(-eta, log.p = TRUE))), residual = w * (y - plogis(eta))
    ),
    huber = {
      clipped <- pmax(pmin(y - eta, problem$corner), -problem$corner)
      list(loss = sum(w * clipped * (y - eta - clipped / 2)), residual = w * clipped)
    },
    poisson = list(loss = sum(w * (exp(eta) - y * eta)), residual = w * (y - exp(eta))),
    gamma = ,
    tweedie = ,
    negbin = {
      mean <- exp(pmin(pmax(eta, -300), 300))
      list(
        loss = sum(w * reference_half_deviance(problem, mean)),
        residual = w * (y - mean) * (mean / problem$variance(mean))
      )
    },
    cox = (if (diff(range(eta)) < 600) reference_cox else reference_cox_wide)(
      eta, y, problem$event, w, problem$strata
    )
  )
}

# A row of `objective` and `kkt` for each column of coefficients; NA where these are.
reference_check <- function(problem, coefficients, lambda, a = NULL) {
  if (is.null(a)) a <- if (problem$penalty == "mcp") 3 else 3.7
  a <- rep_len(a, length(lambda))
  coefficients <- as.matrix(coefficients)
  checks <- matrix(NA_real_, length(lambda), 2, dimnames = list(NULL, c("objective", "kkt")))
  fitted <- which(!is.na(colSums(coefficients)))
  slopes <- coefficients[seq_len(ncol(problem$x)) + problem$intercept, fitted, drop = FALSE]
  constant <- if (problem$intercept) coefficients[1, fitted] else numeric(length(fitted))
  if (!isS4(problem$x) && problem$intercept) constant <- constant + colSums(problem$center * slopes)
  eta <- as.matrix(problem$x %*% slopes) + rep(constant, each = length(problem$y)) + problem$offset
  losses <- lapply(seq_along(fitted), function(k) reference_loss(problem, eta[, k]))
  residuals <- vapply(losses, `[[`, problem$w, "residual")
  dim(residuals) <- dim(eta)
  scores <- t(as.matrix(t(residuals) %*% problem$x))
  if (isS4(problem$x)) scores <- scores - outer(problem$center, colSums(residuals))
  for (k in seq_along(fitted)) {
    at <- fitted[k]
    terms <- reference_terms(problem, slopes[, k], scores[, k], lambda[at], a[at])
    checks[at, ] <- c(
      losses[[k]]$loss + terms$penalty,
      max(0, terms$violation, if (problem$intercept) abs(sum(residuals[, k])))
    )
  }
  as.data.frame(checks)
}

reference_terms <- function(problem, slopes, scores, lambda, a) {
  level <- rep_len(lambda * problem$factor, length(slopes))
  alone <- setdiff(which(problem$kept), unlist(lapply(problem$groups, `[[`, "columns")))
  theta <- (slopes * problem$scale)[alone]
  own <- reference_shrinkage(problem, abs(theta), level[alone], a)
  pull <- (scores / problem$scale)[alone] - sign(theta) * own$slope
  outside <- slopes / ifelse(slopes < 0, problem$lower, problem$upper) - 1
  bound <- ifelse(pull < 0, problem$lower[alone], problem$upper[alone])
  blocked <- is.finite(bound) & abs(slopes[alone] - bound) <= 1e-12 * abs(bound)
  violation <- ifelse(blocked, 0, pmax(abs(pull) - (theta == 0) * own$slope, 0))
  if (any(outside[slopes != 0] > 1e-12)) violation <- Inf
  penalty <- sum(own$value)
  for (group in problem$groups) {
    theta <- group$root %*% slopes[group$columns]
    norm <- sqrt(sum(theta^2))
    own <- reference_shrinkage(problem, norm, sqrt(length(theta)) * max(0, level[group$columns]), a)
    pull <- group$dual %*% scores[group$columns] - if (norm > 0) own$slope * theta / norm else 0
    violation <- c(violation, max(sqrt(sum(pull^2)) - (norm == 0) * own$slope, 0))
    penalty <- penalty + own$value
  }
  list(penalty = penalty, violation = violation)
}

# The penalty of a norm `t`, ridge included, and its derivative.
reference_shrinkage <- function(problem, t, level, a) {
  ridge <- if (problem$y_scale > 0) (1 - problem$alpha) * level / problem$y_scale else 0
  level <- problem$alpha * level
  penalty <- if (is.infinite(a)) "lasso" else problem$penalty
  v <- problem$curvature
  list(
    value = reference_penalty(v * t, level, a, penalty) / v + ridge * t^2 / 2,
    slope = reference_slope(v * t, level, a, penalty) + ridge * t
  )
}

reference_kkt <- function(problem, coefficients, lambda, a = NULL) {
  reference_check(problem, coefficients, lambda, a)$kkt
}

# The Poisson objective leaves out the terms in y alone.
reference_objective <- function(problem, coefficients, lambda, a = NULL) {
  reference_check(problem, coefficients, lambda, a)$objective
}

fit_problem <- function(fit) {
  stopifnot(is.null(fit$settings$recoding)) # give such a fit as_solved()
  data <- fit$data
  settings <- fit$settings
  problem <- reference_problem(
    data$x, data$y, fit$family, data$weights, data$offset, data$event, data$strata,
    settings$penalty, settings$alpha, settings$factor, settings$intercept, settings$standardize,
    curvature = if (fit$format_version == 1L) 1 else fit$options$control$curvature,
    group = if (max(fit$path$lambda) > 0) fit$group, lower = settings$lower, upper = settings$upper,
    corner = data$corner, power = data$power, theta = data$theta
  )
  if (any(fit$state > 1)) {
    free <- rep_len(max(fit$path$lambda) * problem$factor == 0, ncol(data$x))
    zero <- setdiff(which(fit$state > 0), unlist(lapply(problem$groups, `[[`, "columns")))
    problem$kept[reference_redundant(problem, zero, free)] <- FALSE
  }
  problem
}

# A column for every row of the path, whatever its `a`.
all_coefficients <- function(fit) {
  stored <- fit$path_coefficients
  slopes <- matrix(0, length(fit$columns), nrow(fit$path))
  slopes[cbind(stored$column, rep(seq_len(ncol(slopes)), diff(stored$start)))] <- stored$value
  coefficients <- if (fit$settings$intercept) rbind(stored$intercept, slopes) else slopes
  coefficients[, fit$path$status == "saturated"] <- NA
  coefficients
}

# The largest absolute violation in each row of the path; NA where the model saturated.
kkt_violation <- function(fit) {
  reference_kkt(fit_problem(fit), all_coefficients(fit), fit$path$lambda, fit$path$a)
}

path_objective <- function(fit) {
  reference_objective(fit_problem(fit), all_coefficients(fit), fit$path$lambda, fit$path$a)
}

# The promise of the local solver, with room for the rounding of this recomputation.
expect_stationary <- function(fit) {
  allowed <- pmax(1e-6 * fit$path$lambda, 1e-10 * fit_problem(fit)$y_scale)
  fitted <- fit$path$status != "saturated"
  testthat::expect_true(any(fitted) && all(fit$path$converged[fitted]))
  testthat::expect_lte(max((kkt_violation(fit) / allowed)[fitted]), 1.001)
}

# Fan and Li's GCV, from the coefficients alone.
reference_gcv <- function(fit) {
  x <- unclass(fit$data$x)
  n <- nrow(x)
  scale <- sqrt(colMeans(sweep(x, 2, colMeans(x))^2))
  z <- base::scale(x, scale = scale)
  coefficients <- coef(fit, lambda = fit$path$lambda)
  vapply(seq_len(nrow(fit$path)), function(k) {
    theta <- coefficients[-1, k] * scale
    active <- which(theta != 0)
    gram <- crossprod(z[, active, drop = FALSE])
    metric <- outer(fit$group[active], fit$group[active], `==`) * gram / n
    norm <- sqrt(ave(theta[active] * drop(metric %*% theta[active]), fit$group[active], FUN = sum))
    level <- fit$path$lambda[k] * sqrt(tabulate(fit$group[active])[fit$group[active]])
    shift <- reference_slope(norm, level, 3.7, "scad") / norm * metric
    df <- 1 + sum(diag(qr.solve(gram + n * shift, gram, tol = 0)))
    mean((fit$data$y - cbind(1, x) %*% coefficients[, k])^2) / (1 - df / n)^2
  }, 0)
}
