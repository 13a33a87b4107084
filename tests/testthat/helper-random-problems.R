# Awkward fitting problems, one per seed, and a verdict on what scad_fit() makes of each.

one_of <- function(...) {
  choices <- list(...)
  choices[[sample.int(length(choices), 1L)]]
}

random_columns <- function(n, p) {
  rho <- one_of(0, 0.5, 0.9, 0.999)
  x <- sqrt(1 - rho) * matrix(one_of(rnorm(n * p), rt(n * p, 3)), n) + sqrt(rho) * rnorm(n)
  x <- one_of(x, x, x * (runif(n * p) < 0.3), (x > 0.5) + 0)
  if (p >= 4) {
    x[, p] <- one_of(
      x[, p], x[, p], x[, 1], -2 * x[, 1], x[, 1] + x[, 2], 1, 0, x[, 1] + 1e-4 * rnorm(n)
    )
  }
  x
}

random_response <- function(family, eta) {
  n <- length(eta)
  switch(family,
    gaussian = (eta + one_of(1, 1, 1, 1e-3, 0) * rnorm(n)) * one_of(1, 10^runif(1, -12, 12)),
    huber = (eta + rt(n, 2)) * one_of(1, 10^runif(1, -12, 12)),
    binomial = rbinom(n, 1, plogis(eta)),
    poisson = rpois(n, exp(pmin(eta, 5) + one_of(0, -2, 5))),
    negbin = rnbinom(n, one_of(0.2, 2, 1e4), mu = exp(pmin(eta, 5) + one_of(0, -2, 5, 12))),
    gamma = ,
    tweedie = {
      y <- (1e-9 + rgamma(n, one_of(0.3, 2, 1e4))) * exp(pmax(pmin(eta, 9), -9))
      y * one_of(1, 10^runif(1, -12, 12)) * (family == "gamma" | runif(n) < one_of(1, 0.7, 0.2))
    },
    cox = survival::Surv(
      one_of(identity, ceiling)(1e-9 + 5 * rexp(n, exp(pmax(pmin(eta, 9), -9)))), rbinom(n, 1, 0.7)
    )
  )
}

random_problem <- function(seed) {
  set.seed(seed)
  n <- one_of(3, 8, 20, 50, 50, 150)
  p <- one_of(1, 2, 5, 8, 9, 17, 45, 120)
  family <- one_of("gaussian", "gaussian", "gaussian", "binomial", "poisson", "cox")
  if (family == "gaussian" && seed %% 5 == 0) family <- "huber"
  if (family == "gaussian" && seed %% 5 == 1) family <- one_of("gamma", "tweedie", "negbin")
  gaussian <- family == "gaussian"
  x <- random_columns(n, p)
  y <- random_response(family, drop(x %*% (rnorm(p) * (seq_len(p) <= 4) * one_of(0, 0.3, 1))))
  standardize <- runif(1) < 0.8
  reach <- if (standardize) 12 else 2
  x <- x * rep(one_of(1, 10^runif(p, -reach, reach)), each = n)
  if (runif(1) < 0.2) x <- Matrix::Matrix(x, sparse = TRUE)
  solver <- if (gaussian && p < 10) one_of("auto", "local", "global") else "local"
  arguments <- list(
    x = x, y = y, family = family, standardize = standardize, solver = solver,
    penalty = one_of("scad", "scad", "mcp", "lasso"), alpha = one_of(1, 1, 1, 0.5),
    weights = one_of(NULL, NULL, rexp(n), as.double(rpois(n, 2))),
    offset = if (!family %in% c("gaussian", "huber")) one_of(NULL, rnorm(n)),
    penalty_factor = one_of(NULL, NULL, c(0, rep(1, p))[seq_len(p)], rexp(p)),
    lambda = one_of(NULL, lambda_path(15), lambda_path(15), c(0.3, 0.02), 0),
    tune = one_of(NULL, "bic", "bic", "aic"), control = scad_control(folds = 3)
  )
  if (family != "cox") arguments$intercept <- runif(1) < 0.8
  if (seed %% 2 == 0) utils::modifyList(arguments, random_structure(arguments)) else arguments
}

# Groups, which need not be adjacent and share their penalty factors, and bounds on other columns.
random_structure <- function(arguments) {
  p <- ncol(arguments$x)
  each <- seq_len(p)
  group <- one_of(each, ceiling(each / 3), sample.int(ceiling(p / 2), p, TRUE), rep(1, p))
  alone <- !group %in% group[duplicated(group)]
  spread <- sqrt(colMeans(as.matrix(arguments$x)^2))
  spread[spread == 0] <- 1
  unit <- if (arguments$family %in% c("gaussian", "huber")) sd(arguments$y) / spread else 1 / spread
  bound <- function() {
    size <- one_of(Inf, 0, sample(c(0, 0.05, 0.3, Inf), p, TRUE))
    ifelse(alone & is.finite(size), size * unit, Inf)
  }
  list(
    group = group, lower = -bound(), upper = bound(),
    penalty_factor = arguments$penalty_factor[match(group, group)]
  )
}

# The promised tolerance, or the rounding error of recomputing the gradient if that is larger.
allowed_violation <- function(fit) {
  problem <- fit_problem(fit) # nolint: object_usage_linter.
  slopes <- utils::tail(all_coefficients(fit), ncol(problem$x)) # nolint: object_usage_linter.
  size <- sqrt(as.vector(problem$w %*% fit$data$x^2))
  terms <- max(abs(problem$y), !fit$family %in% c("gaussian", "huber")) * (fit$family != "cox") +
    (fit$family == "cox") + colSums(abs(slopes) * size) *
    if (fit$family == "poisson") max(1, problem$y) else 1
  if (!is.null(problem$variance)) { # a score's terms, and their slopes in eta, go as this
    level <- sum(problem$w * problem$y)
    terms <- max(problem$curvature, level^2 / problem$variance(level)) * length(problem$y) *
      (1 + colSums(abs(slopes) * size))
  }
  in_groups <- lapply(problem$groups, function(group) abs(group$dual) %*% size[group$columns])
  norm <- max(1, (size / problem$scale)[problem$kept], unlist(in_groups))
  pmax(1e-6 * fit$path$lambda, ifelse(fit$path$status == "separated", 1e-9, 1e-12) * terms * norm)
}

# By how much each converged row of the path breaks that promise.
usual_excess <- function(fit) {
  (kkt_violation(fit) - allowed_violation(fit))[fit$path$converged] # nolint: object_usage_linter.
}

# The message's cause, if the problem's own `arguments` show that it may apply; otherwise NULL.
right_refusal <- function(message, arguments) {
  weights <- if (is.null(arguments$weights)) rep(1, nrow(arguments$x)) else arguments$weights
  if (!is.null(arguments$counts)) weights <- arguments$counts
  x <- as.matrix(arguments$x)[weights > 0, , drop = FALSE]
  cox <- arguments$family == "cox"
  y <- (if (cox) arguments$y[, "status"] else arguments$y)[weights > 0]
  if (!isFALSE(arguments$intercept)) x <- cbind(rep(1, nrow(x)), x)
  causes <- c(
    "at least 3 rows" = nrow(x) < 3, "`weights`" = nrow(x) == 0,
    "only one class" = arguments$family == "binomial" && all(y == y[1]),
    "Every count in" = arguments$family %in% c("poisson", "negbin") && all(y == 0),
    "Every amount in" = arguments$family == "tweedie" && all(y == 0),
    "no events" = cox && !any(y > 0),
    "outcomes are separated" = can_be_separated(arguments$family),
    "linearly independent" = identical(arguments$solver, "global") && qr(x)$rank < ncol(x),
    "n / log(n)" = nrow(x) < 2 * ncol(x) + 10
  )
  named <- vapply(names(causes), grepl, NA, message, fixed = TRUE)
  if (any(causes & named)) names(causes)[causes & named][1]
}

can_be_separated <- function(family) !family %in% c("gaussian", "huber", "gamma")

# "stationary", a status that the fit states, the cause for which it is "refused", or a "FAULT".
random_verdict <- function(seed, special = FALSE) {
  warned <- FALSE
  problem <- if (special) special_problem(seed) else list(arguments = random_problem(seed))
  arguments <- problem$arguments
  given <- replace(arguments, "family", list(switch(arguments$family,
    # Near the power 2, zeros have almost no pull, and the fit leaves the range of exp().
    tweedie = family_tweedie(one_of(1.001, 1.2, 1.5, if (all(arguments$y > 0)) 1.999 else 1.8)),
    negbin = family_negbin(one_of(NULL, NULL, 0.1, 5, 1e6)),
    arguments$family
  )))
  fit <- withCallingHandlers(
    tryCatch(suppressMessages(do.call(scad_fit, given)), scadrisk_error = conditionMessage),
    scadrisk_warning = function(warning) {
      warned <<- TRUE
      invokeRestart("muffleWarning")
    }
  )
  if (is.character(fit)) {
    cause <- right_refusal(fit, arguments)
    return(if (is.null(cause)) paste("FAULT:", fit) else paste("refused:", cause))
  }
  excess <- (if (is.null(problem$excess)) usual_excess else problem$excess)(fit)
  if (!all(is.finite(c(coef(fit), predict(fit), fit$path$objective[fit$path$converged])))) {
    "FAULT: not finite"
  } else if (!isTRUE(all(excess <= 0))) {
    "FAULT: not stationary"
  } else if (any(fit$path$status == "max_iter")) {
    if (warned) "stated: max_iter" else "FAULT: silent max_iter"
  } else if (any(fit$path$status != "converged")) {
    if (can_be_separated(fit$family)) "stated: separated or saturated" else "FAULT: separated"
  } else {
    "stationary"
  }
}

# Problems that reach what the small ones cannot. Each kind gives the `arguments` of a fit,
# and its own `excess()` if usual_excess() does not apply.
special_problem <- function(seed) {
  set.seed(seed)
  kind <- special_kinds[[seed %% length(special_kinds) + 1]]
  problem <- kind()
  shared <- list(
    penalty = one_of("scad", "scad", "mcp", "lasso"), lambda = lambda_path(12, 0.1), tune = "none"
  )
  problem$arguments <- utils::modifyList(shared, problem$arguments)
  problem
}

random_regression <- function(x, families = c("gaussian", "binomial", "poisson", "cox")) {
  family <- sample(families, 1)
  if (family == "poisson") family <- one_of(family, family, "gamma", "tweedie", "negbin")
  eta <- as.vector(x[, 1:4] %*% rnorm(4, sd = 0.7))
  list(x = x, y = random_response(family, eta), family = family)
}

# Efron's score for rows that are at risk over (start, stop], an event at a time.
start_stop_residual <- function(eta, start, stop, event) {
  residual <- event
  for (time in unique(stop[event == 1])) {
    at_risk <- start < time & stop >= time
    tied <- at_risk & stop == time & event == 1
    for (gone in (seq_len(sum(tied)) - 1) / sum(tied)) {
      risk <- ifelse(at_risk, exp(eta - max(eta[at_risk])), 0) * (1 - gone * tied)
      residual <- residual - risk / sum(risk)
    }
  }
  residual / length(eta)
}

special_kinds <- list(
  # With 150 columns a path outgrows its Gram matrix, and goes on over coupled rows.
  classes = function() {
    n <- one_of(30, 60, 100)
    p <- one_of(3, 20, 150)
    classes <- one_of(3, 4, 9)
    x <- matrix(rnorm(n * p), n) + one_of(0, 1.5) * rnorm(n)
    y <- max.col(x[, 1:3] %*% matrix(rnorm(3 * classes), 3) + rlogis(n * classes))
    y[seq_len(2 * classes)] <- seq_len(classes)
    w <- one_of(rep(1, n), rexp(n))
    group <- ceiling(seq_len(p) / one_of(1, 1, 3))
    list(
      arguments = list(
        x = one_of(x, Matrix::Matrix(x, sparse = TRUE)), y = y, family = "multinomial", weights = w,
        group = group, penalty = "scad", a = one_of(3.7, Inf)
      ),
      excess = function(fit) class_violations(fit, x, y, group, w) - 1e-6 # nolint
    )
  },
  start_stop = function() {
    n <- one_of(20, 60)
    x <- random_columns(n, one_of(5, 17, 90))
    start <- round(one_of(0.5, 3) * rexp(n))
    stop <- start + one_of(identity, ceiling)(1e-3 + 3 * rexp(n, exp(pmin(x[, 1], 3))))
    event <- c(1, rbinom(n - 1, 1, 0.7))
    y <- survival::Surv(start, stop, event)
    list(arguments = list(x = x, y = y, family = "cox"), excess = function(fit) {
      problem <- fit_problem(fit) # nolint: object_usage_linter.
      slopes <- all_coefficients(fit) # nolint: object_usage_linter.
      vapply(which(fit$path$converged), function(k) {
        score <- start_stop_residual(drop(x %*% slopes[, k]), start, stop, event) %*% problem$x
        terms <- reference_terms( # nolint: object_usage_linter.
          problem, slopes[, k], drop(score), fit$path$lambda[k], fit$path$a[k]
        )
        max(0, terms$violation) - allowed_violation(fit)[k]
      }, 0)
    })
  },
  # The fit must be stationary for the rows written out.
  counts = function() {
    n <- one_of(10, 40)
    given <- random_regression(random_columns(n, one_of(5, 17, 60)))
    counts <- c(2, rpois(n - 1, 2))
    rows <- rep(seq_len(n), counts)
    list(arguments = c(given, list(counts = counts)), excess = function(fit) {
      allowed <- allowed_violation(fit)
      fit$data <- list(
        x = given$x[rows, ], y = fit$data$y[rows], event = fit$data$event[rows], power = fit$power,
        theta = fit$theta
      )
      (kkt_violation(fit) - allowed)[fit$path$converged] # nolint: object_usage_linter.
    })
  },
  sixteen_bits = function() {
    given <- random_regression(random_columns(50, 4100))
    list(arguments = c(given, list(lambda = lambda_path(20, 0.2), alpha = one_of(1, 1, 0.5))))
  },
  # Thin, and with more than 256 coefficients in the end.
  sparse_switch = function() {
    x <- Matrix::rsparsematrix(500, 450, 0.03, rand.x = rnorm)
    list(arguments = c(random_regression(x), list(
      lambda = lambda_path(8, 0.02), penalty = one_of("scad", "lasso"), lower = one_of(-Inf, -0.2)
    )))
  },
  kernel = function() {
    n <- one_of(12, 40)
    x <- random_columns(n, 200)
    given <- random_regression(x, c("gaussian", "binomial", "poisson", "cox", "huber"))
    list(arguments = c(given, list(
      alpha = one_of(0, 0.01, 0.2, 0.7), lambda = lambda_path(12, one_of(0.02, 1e-4)),
      weights = one_of(NULL, rexp(n)), penalty_factor = one_of(NULL, c(0, 0, rexp(198))),
      lower = one_of(-Inf, -Inf, 0), upper = one_of(Inf, Inf, 0.05)
    )))
  },
  arrow = function() {
    level <- sample(c(1:280, sample.int(280, 1200, TRUE)))
    numbers <- random_columns(1480, 5)
    x <- cbind(numbers, Matrix::sparseMatrix(seq_along(level), level, x = 1)[, -1])
    family <- one_of("gaussian", "binomial", "poisson", "cox")
    y <- random_response(family, 0.3 * numbers[, 1] + rnorm(280)[level])
    list(arguments = list(
      x = x, y = y, family = family, group = c(1, 1, 2:4, rep(5, 279)), alpha = one_of(1, 1, 0.5),
      lambda = lambda_path(6, 0.05)
    ))
  }
)
