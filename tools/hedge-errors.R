# The hedge where the errors are not the model's: the cases, and the search for each one's worst
# truth. tools/hedge-risk.R runs them.

# Columns ---------------------------------------------------------------------------------------

normal_columns <- function(n, p, rho = 0.3) matrix(rnorm(n * p), n) %*% chol(ar(p, rho))
skewed_columns <- function(n, p) scale(exp(0.8 * normal_columns(n, p)))
rare_columns <- function(n, p, rows) outer(ceiling(seq_len(n) / rows), seq_len(p), "==") + 0

# Responses, from the linear predictor and a normal score for each row --------------------------

# Rounding up or down at random keeps the mean.
narrow <- function(mean, variance, z, most = Inf) {
  reach <- pmin(0.5 * sqrt(variance), mean / 2, (most - mean) / 2)
  floor(mean + reach * pmax(pmin(z, 2), -2) + runif(length(z)))
}
of_trials <- function(successes) cbind(successes, 12 - successes)

laws <- list(
  normal = list("gaussian", function(eta, z) eta + z),
  t5 = list("gaussian", function(eta, z) eta + qt(pnorm(z), 5)),
  huber = list("huber", function(eta, z) eta + z * ifelse(runif(length(z)) < 0.1, 4, 1)),
  logistic = list("binomial", function(eta, z) +(pnorm(z) < plogis(eta))),
  trials = list("binomial", function(eta, z) of_trials(qbinom(pnorm(z), 12, plogis(eta)))),
  wide_trials = list("binomial", function(eta, z) {
    of_trials(rbinom(length(z), 12, rbeta(length(z), 3 * plogis(eta), 3 * plogis(-eta))))
  }),
  narrow_trials = list("binomial", function(eta, z) {
    of_trials(narrow(12 * plogis(eta), 12 * dlogis(eta), z, 12))
  }),
  poisson = list("poisson", function(eta, z) qpois(pnorm(z), 3 * exp(eta))),
  wide_counts = list("poisson", function(eta, z) qnbinom(pnorm(z), 1.5, mu = 5 * exp(eta))),
  narrow_counts = list("poisson", function(eta, z) narrow(5 * exp(eta), 5 * exp(eta), z)),
  cox = list("cox", function(eta, z) {
    time <- qexp(pnorm(z), exp(eta))
    end <- rexp(length(z), 0.3)
    cbind(pmin(time, end), time <= end)
  })
)

# Cases -----------------------------------------------------------------------------------------

independent <- function(law, x, sd = function(x) 1, weights = NULL) {
  list(law = laws[[law]], x = x, weights = weights, scores = function() sd(x) * rnorm(nrow(x)))
}

# 40 clusters of unequal sizes. The first `constant` columns do not vary within them, and `share` of
# the scores' variance is the cluster's. The model still holds for a single row.
clustered <- function(law, n, p, constant, share) {
  cluster <- c(1:40, sample(40, n - 40, TRUE, rexp(40) + 0.5))
  x <- normal_columns(n, p)
  x[, seq_len(constant)] <- x[cluster, seq_len(constant)]
  scores <- function() sqrt(share) * rnorm(40)[cluster] + sqrt(1 - share) * rnorm(n)
  list(law = laws[[law]], x = x, cluster = cluster, scores = scores)
}

growing <- function(x) exp(0.8 * x[, 2])
quiet <- function(x) 1 - 0.75 * rowSums(x)
loud <- function(x) 1 + 4 * x[, 1]

error_cases <- alist(
  independent("normal", normal_columns(60, 6)),
  independent("normal", normal_columns(60, 12)),
  independent("normal", normal_columns(300, 12)),
  independent("t5", skewed_columns(60, 6)),
  independent("normal", normal_columns(60, 12), growing),
  independent("normal", skewed_columns(60, 6), function(x) abs(x[, 1])),
  independent("normal", rare_columns(60, 6, 3), quiet),
  independent("normal", rare_columns(60, 6, 6), loud),
  independent("normal", rare_columns(500, 10, 12), quiet),
  independent("normal", normal_columns(60, 6), weights = rlnorm(60)),
  clustered("normal", 60, 6, 2, 0.8),
  clustered("normal", 120, 10, 1, 0.5),
  clustered("normal", 120, 6, 3, 0.5),
  clustered("normal", 600, 10, 2, 0.3),
  clustered("normal", 600, 12, 12, 0.5),
  independent("huber", normal_columns(60, 6)),
  independent("huber", normal_columns(60, 10), growing),
  independent("huber", rare_columns(60, 6, 6), loud),
  independent("huber", rare_columns(300, 6, 12), quiet),
  clustered("huber", 60, 6, 2, 0.8),
  clustered("huber", 300, 6, 2, 0.5),
  independent("logistic", normal_columns(60, 5)),
  independent("logistic", normal_columns(300, 10)),
  independent("logistic", normal_columns(200, 6), weights = rlnorm(200)),
  clustered("logistic", 80, 5, 2, 0.8),
  clustered("logistic", 400, 6, 2, 0.5),
  independent("trials", normal_columns(60, 6)),
  independent("wide_trials", normal_columns(60, 6)),
  independent("narrow_trials", skewed_columns(60, 6)),
  clustered("trials", 120, 6, 2, 0.5),
  independent("poisson", normal_columns(60, 6)),
  independent("poisson", rare_columns(120, 6, 6)),
  independent("wide_counts", skewed_columns(60, 6)),
  independent("narrow_counts", normal_columns(60, 10)),
  clustered("poisson", 60, 6, 2, 0.8),
  clustered("poisson", 400, 6, 2, 0.5),
  independent("cox", normal_columns(60, 6)),
  independent("cox", skewed_columns(200, 10)),
  independent("cox", normal_columns(100, 6), weights = rlnorm(100)),
  clustered("cox", 60, 5, 2, 0.8),
  clustered("cox", 400, 6, 2, 0.5),
  # Harder ones: so few rows can hardly show what their errors are like.
  clustered("normal", 60, 14, 1, 0.9),
  clustered("normal", 160, 14, 2, 0.6),
  independent("normal", rare_columns(60, 12, 4), function(x) 1 + 1.5 * x[, 1]),
  independent("normal", skewed_columns(60, 14), function(x) 0.3 + abs(x[, 1])),
  independent("huber", skewed_columns(80, 8), function(x) 0.3 + abs(x[, 1])),
  clustered("huber", 160, 12, 1, 0.7),
  independent("wide_counts", rare_columns(60, 5, 8)),
  independent("wide_counts", normal_columns(60, 10)),
  independent("wide_counts", skewed_columns(100, 8)),
  independent("wide_counts", skewed_columns(60, 5)),
  clustered("wide_counts", 80, 6, 2, 0.5)
)

# The search ------------------------------------------------------------------------------------

# For each data set that has a hedge, the errors of the unpenalised slopes and of each hedge's. The
# hedge does not depend on lambda, and a large one is quick.
slope_errors <- function(case, truth, reps, seed, variances) {
  eta <- drop(scale(case$x, scale = FALSE) %*% truth)
  set.seed(seed)
  runs <- replicate(reps, simplify = FALSE, tryCatch(
    {
      fit <- scad_fit(
        case$x, case$law[[2L]](eta, case$scores()),
        family = case$law[[1L]], weights = case$weights, cluster = case$cluster, lambda = 1e3
      )
      hedges <- lapply(variances, function(variance) risk_hedge(fit, variance = variance))
      utils::tail(cbind(hedges[[1L]]$full, sapply(hedges, coef)), length(truth)) - truth
    },
    scadrisk_data_error = function(error) NULL
  ))
  Filter(Negate(is.null), runs)
}

centred_moments <- function(case) {
  stats::cov.wt(case$x, if (is.null(case$weights)) rep(1, nrow(case$x)) else case$weights)$cov
}

# The ratio of mean model errors, and its standard error. NA if a tenth of the fits do not exist.
relative_error <- function(case, truth, reps, seed, variance) {
  runs <- slope_errors(case, truth, reps, seed, variance)
  if (length(runs) < 0.9 * reps) {
    return(c(NA, NA))
  }
  moments <- centred_moments(case)
  losses <- vapply(runs, function(errors) colSums(errors * moments %*% errors), numeric(2L))
  ratio <- mean(losses[2L, ]) / mean(losses[1L, ])
  c(ratio, sd(losses[2L, ] - ratio * losses[1L, ]) / sqrt(length(runs)) / mean(losses[1L, ]))
}

# Small coefficients of 1 to 6 true standard errors: all of them, half, one, along the noisiest and
# the quietest direction, and beside two large ones. The first truth has those two alone.
case_truths <- function(case) {
  p <- ncol(case$x)
  runs <- slope_errors(case, numeric(p), 200, 1, "robust")
  covariance <- stats::cov(t(vapply(runs, function(errors) errors[, 1L], numeric(p))))
  se <- sqrt(diag(covariance))
  root <- chol(centred_moments(case))
  axes <- eigen(root %*% covariance %*% t(root), symmetric = TRUE)
  extremes <- backsolve(root, axes$vectors %*% diag(sqrt(p * axes$values))[, c(1L, p)])
  directions <- cbind(se, se * (-1)^(1:p), se * (1:p <= p / 2), 2 * se * (1:p == 1L), extremes)
  bounded <- !case$law[[1L]] %in% c("gaussian", "huber")
  large <- (1:p > p - 2L) * (-1)^(1:p) * if (bounded) pmin(20 * se, 0.7) else 20 * se
  cbind(large + (se * (large == 0)) %o% c(0, 1.5, 3), directions %x% t(c(1, 2, 3.5, 6)))
}

# A first pass ranks the truths, a second picks one of the leaders, and fresh draws measure it. A
# default hedge that seems to lose is searched again, with five times the draws.
worst_error <- function(case, truths, variance, effort = 1) {
  measure <- function(k, reps, seed) {
    relative_error(case, truths[, k], effort * reps, effort * seed, variance)
  }
  leaders <- function(among, ...) among[order(-sapply(among, measure, ...)[1L, ])]
  worst <- measure(leaders(leaders(seq_len(ncol(truths)), 40, 2)[1:5], 200, 3)[1L], 1000, 4)
  again <- effort == 1 && variance == "robust" && worst[1L] > 1.015
  if (again) worst_error(case, truths, variance, 5) else worst
}

error_case <- function(index) {
  set.seed(index)
  case <- eval(error_cases[[index]])
  truths <- case_truths(case)
  trusted <- is.null(case$cluster) && case$law[[1L]] != "huber" &&
    (is.null(case$weights) || case$law[[1L]] == "gaussian")
  figures <- function(variance) {
    worst <- worst_error(case, truths, variance)
    sparse <- relative_error(case, truths[, 1L], 400, 5, variance)[1L]
    c(sprintf("%.2f", sparse), with_error(worst[1L], worst[2L]))
  }
  row <- c(figures("robust"), if (trusted) figures("model") else c("", ""))
  names(row) <- c("sparse", "worst", "model_sparse", "model_worst")
  data.frame(case = deparse1(error_cases[[index]]), t(row))
}
