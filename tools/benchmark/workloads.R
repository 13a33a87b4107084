# The data sets of the fitting benchmark. Each entry makes list(x, y, family, cv, folds).

correlated_columns <- function(n, p, rho, pattern) {
  x <- matrix(rnorm(n * p), n)
  if (pattern == "equal") {
    return(sqrt(1 - rho) * x + sqrt(rho) * rnorm(n))
  }
  for (j in seq_len(p)[-1]) x[, j] <- rho * x[, j - 1] + sqrt(1 - rho^2) * x[, j]
  x
}

as_task <- function(x, y, family = "gaussian", cv = FALSE) {
  list(x = x, y = y, family = family, cv = cv, folds = sample(rep_len(1:10, nrow(x))))
}

simulated_response <- function(family, eta) {
  n <- length(eta)
  switch(family,
    gaussian = eta + rnorm(n),
    binomial = rbinom(n, 1, plogis(eta)),
    poisson = rpois(n, exp(eta)),
    cox = survival::Surv(rexp(n, exp(eta)), rbinom(n, 1, 0.7))
  )
}

# Evenly spaced signals of alternating sign, weaker outside the gaussian family.
simulated <- function(n, p, family = "gaussian", rho = 0.5, pattern = "ar", density = NULL,
                      cv = FALSE, signals = 10, strength = 1) {
  function() {
    x <- if (is.null(density)) {
      correlated_columns(n, p, rho, pattern)
    } else {
      Matrix::rsparsematrix(n, p, density, rand.x = rnorm) / sqrt(density)
    }
    signals <- min(signals, ceiling(p / 3))
    size <- c(gaussian = 1, binomial = 0.5, poisson = 0.25, cox = 0.4)[[family]]
    theta <- strength * size * rep_len(c(1, -1), signals) * runif(signals, 0.5, 1.5)
    eta <- as.vector(x[, round(seq(1, p, length.out = signals))] %*% theta)
    as_task(x, simulated_response(family, eta), family, cv)
  }
}

from_formula <- function(formula, data, family = "gaussian") {
  function() {
    frame <- model.frame(formula, data)
    as_task(model.matrix(terms(frame), frame)[, -1], model.response(frame), family)
  }
}

standard_workloads <- list(
  "60 x 8" = simulated(60, 8),
  "1,000 x 100" = simulated(1000, 100),
  "1,000 x 100, equicorrelated 0.8" = simulated(1000, 100, rho = 0.8, pattern = "equal"),
  "100,000 x 100" = simulated(1e5, 100),
  "200 x 20,000" = simulated(200, 20000),
  "200 x 20,000, equicorrelated 0.8" = simulated(200, 20000, rho = 0.8, pattern = "equal"),
  "2,000 x 5,000" = simulated(2000, 5000),
  "sparse 5,000 x 10,000, 1%" = simulated(5000, 10000, density = 0.01),
  "binomial 1,000 x 200" = simulated(1000, 200, "binomial"),
  "binomial 500 x 5,000" = simulated(500, 5000, "binomial"),
  "Poisson 1,000 x 200" = simulated(1000, 200, "poisson"),
  "Cox 1,000 x 200" = simulated(1000, 200, "cox"),
  "10-fold CV, 1,000 x 100" = simulated(1000, 100, cv = TRUE),
  "10-fold CV, 200 x 20,000" = simulated(200, 20000, cv = TRUE)
)

fresh_workloads <- list(
  "300 x 30, AR 0.95" = simulated(300, 30, rho = 0.95),
  "700 x 160, AR 0.65" = function() c(simulated(700, 160, rho = 0.65)(), ratio = 0.005),
  "500 x 450" = simulated(500, 450),
  "5,000 x 1,000, 100 signals" = simulated(5000, 1000, signals = 100),
  "1,000 x 3,000, 200 signals" = simulated(1000, 3000, signals = 200),
  "100 x 50,000, independent" = simulated(100, 50000, rho = 0),
  "sparse 20,000 x 500, 2%" = simulated(20000, 500, density = 0.02),
  "sparse 5,000 x 10,000, weak signals" = simulated(5000, 10000, density = 0.01, strength = 0.1),
  "binomial 20,000 x 50" = simulated(20000, 50, "binomial"),
  "Poisson 300 x 3,000" = simulated(300, 3000, "poisson"),
  "Cox 5,000 x 40" = simulated(5000, 40, "cox"),
  "Boston, all interactions" = from_formula(medv ~ .^2, MASS::Boston),
  "gasoline spectra" = from_formula(octane ~ NIR, pls::gasoline),
  "Pima, all interactions" = from_formula(
    as.integer(type == "Yes") ~ .^2, rbind(MASS::Pima.tr, MASS::Pima.te), "binomial"
  )
)

# For the default call: AR(0.5) columns, or sparse ones with ten entries a row, and signals uniform
# on (-1, 1), divided by 3 for Poisson and by 2 for Cox.
default_task <- function(n, p, signals, family = "gaussian", sparse = FALSE, rho = 0.5) {
  function() {
    x <- if (sparse) {
      Matrix::rsparsematrix(n, p, nnz = 10 * n, rand.x = rnorm)
    } else {
      correlated_columns(n, p, rho, "ar")
    }
    theta <- runif(signals, -1, 1) / switch(family, poisson = 3, cox = 2, 1)
    eta <- as.vector(x[, sample.int(p, signals), drop = FALSE] %*% theta)
    as_task(x, simulated_response(family, eta), family)
  }
}

default_workloads <- list(
  "1,000 x 100" = default_task(1000, 100, 10),
  "100,000 x 100" = default_task(1e5, 100, 10),
  "200 x 20,000" = default_task(200, 20000, 10),
  "600 x 590" = default_task(600, 590, 10),
  "3,000 x 800, 80 signals" = default_task(3000, 800, 80),
  "sparse 2,500 x 2,500, no signal" = default_task(2500, 2500, 0, sparse = TRUE),
  "sparse 20,000 x 3,000, 30 signals" = default_task(20000, 3000, 30, sparse = TRUE),
  "logistic 1,000 x 200" = default_task(1000, 200, 10, "binomial"),
  "logistic 400 x 300" = default_task(400, 300, 10, "binomial"),
  "logistic 200 x 5,000" = default_task(200, 5000, 10, "binomial"),
  "logistic 100,000 x 50" = default_task(1e5, 50, 10, "binomial"),
  "Poisson 300 x 3,000" = default_task(300, 3000, 10, "poisson"),
  "Cox 1,000 x 200" = default_task(1000, 200, 10, "cox"),
  "Cox 300 x 3,000" = default_task(300, 3000, 10, "cox"),
  "Cox 50,000 x 40" = default_task(50000, 40, 10, "cox")
)

fresh_default_workloads <- c(list(
  "300 x 30" = default_task(300, 30, 5),
  "1,000 x 3,000, 100 signals" = default_task(1000, 3000, 100),
  "5,000 x 300, AR 0.9, 150 signals" = default_task(5000, 300, 150, rho = 0.9),
  "sparse logistic 10,000 x 1,000, 50 signals" = default_task(10000, 1000, 50, "binomial", TRUE),
  "logistic 5,000 x 300, 60 signals" = default_task(5000, 300, 60, "binomial"),
  "Poisson 20,000 x 60" = default_task(20000, 60, 10, "poisson")
), fresh_workloads[c("Boston, all interactions", "gasoline spectra", "Pima, all interactions")])

# Users' own data and arguments. `ours` and `peer` hold what each side is given besides x, y and the
# family. The data sets keep their packages' credit.

data_of <- function(name, package) {
  place <- new.env()
  utils::data(list = name, package = package, envir = place)
  if (length(place) == 1L) place[[names(place)]] else as.list(place)
}

peer_names <- c(
  alpha = "alpha", weights = "weights", penalty_factor = "penalty.factor", lower = "lower.limits",
  upper = "upper.limits", folds = "nfolds", measure = "type.measure"
)

# `...` may use the data's x and y.
with_arguments <- function(make, ...) {
  given <- substitute(list(...))
  function() {
    task <- make()
    ours <- eval(given, task)
    peer <- stats::setNames(ours, peer_names[names(ours)])
    if (identical(ours$measure, "concordance")) peer$type.measure <- "C"
    c(task, list(ours = ours, peer = peer))
  }
}

# `response` and `columns` are evaluated in the data set.
from_set <- function(name, package, family, response, columns) {
  wanted <- substitute(list(columns, response))
  function() {
    parts <- eval(wanted, data_of(name, package))
    x <- as.matrix(parts[[1]])
    as_task(matrix(as.double(x), nrow(x)), parts[[2]], family)
  }
}

lymphoma <- from_set("lymphoma", "spls", "binomial", as.integer(y == 0), x)
prostate <- from_set("prostate", "spls", "binomial", y, x)
prostate_gene <- from_set("prostate", "spls", "gaussian", x[, 1], x[, -1])

# The peer gets the factor's indicators, and we get the data frame.
large_factor <- function(family) {
  function() {
    n <- 1e5
    frame <- data.frame(matrix(rnorm(10 * n), n), f = factor(sample.int(2000, n, TRUE)))
    eta <- 0.3 * (frame$X1 - frame$X2 + frame$X3) + rnorm(2000, sd = 0.3)[frame$f]
    task <- as_task(frame, simulated_response(family, eta), family)
    c(task, list(indicators = Matrix::sparse.model.matrix(~., frame)[, -1]))
  }
}

# Words with Zipf's frequencies, a hundred to a document.
word_counts <- function() {
  n <- 5000
  p <- 20000
  x <- Matrix::sparseMatrix(
    rep(seq_len(n), 100), sample.int(p, 100 * n, TRUE, 1 / seq_len(p)),
    x = 1, dims = c(n, p)
  )
  eta <- as.vector(x[, sample(20:500, 50)] %*% rnorm(50))
  as_task(x, simulated_response("binomial", eta - mean(eta)), "binomial")
}

argument_workloads <- list(
  "lymphoma genes, two classes" = lymphoma,
  "lymphoma, alpha 0.5" = with_arguments(lymphoma, alpha = 0.5),
  "lymphoma, alpha 0.1" = with_arguments(lymphoma, alpha = 0.1),
  "lymphoma, alpha 0.01" = with_arguments(lymphoma, alpha = 0.01),
  "lymphoma, alpha 0" = with_arguments(lymphoma, alpha = 0),
  "lymphoma, 3 classes" = from_set("lymphoma", "spls", "multinomial", factor(y), x),
  "Khan genes, 4 classes" = from_set("Khan", "ISLR", "multinomial", factor(ytrain), xtrain),
  "prostate genes, alpha 0.5" = with_arguments(prostate, alpha = 0.5),
  "prostate, one gene on the others" = prostate_gene,
  "prostate, one gene, alpha 0.2" = with_arguments(prostate_gene, alpha = 0.2),
  "tecator spectra, alpha 0.1" = with_arguments(
    from_set("tecator", "caret", "gaussian", endpoints[, 2], absorp),
    alpha = 0.1
  ),
  "Poisson 100,000 rows, factor of 2,000 levels" = large_factor("poisson"),
  "1,000 x 200, 40 signals, lower 0" = with_arguments(default_task(1000, 200, 40), lower = 0),
  "word counts 5,000 x 20,000, logistic" = word_counts
)

# Chosen before any was run, and not used in developing the solver.
untouched_workloads <- list(
  "NCI60 genes, one on the others, alpha 0.3" = with_arguments(
    from_set("NCI60", "ISLR", "gaussian", data[, 100], data[, -100]),
    alpha = 0.3
  ),
  "NCI60, renal or not, alpha 0.05" = with_arguments(
    from_set("NCI60", "ISLR", "binomial", as.integer(labs == "RENAL"), data),
    alpha = 0.05
  ),
  "NCI60, 5 classes" = from_set(
    "NCI60", "ISLR", "multinomial", factor(labs[table(labs)[labs] >= 7]),
    data[table(labs)[labs] >= 7, ]
  ),
  "mice markers, one transcript, alpha 0" = with_arguments(
    from_set("mice", "spls", "gaussian", y[, 1], x),
    alpha = 0
  ),
  "yeast binding, weights" = with_arguments(
    from_set("yeast", "spls", "gaussian", y[, 1], x),
    weights = rexp(nrow(x))
  ),
  "blood-brain molecules, penalty factors" = with_arguments(
    from_set("BloodBrain", "caret", "gaussian", logBBB, bbbDescr),
    penalty_factor = c(0, 0, runif(ncol(x) - 2, 0.5, 2))
  ),
  "mdrr molecules, AUC, alpha 0.5" = with_arguments(
    from_set("mdrr", "caret", "binomial", as.integer(mdrrClass) - 1, mdrrDescr),
    measure = "auc", alpha = 0.5
  ),
  "Caravan, 5 folds, lower 0" = with_arguments(
    from_formula(as.integer(Purchase) - 1 ~ ., ISLR::Caravan, "binomial"),
    folds = 5, lower = 0
  ),
  "DNA splices, 3 classes" = from_formula(Class ~ ., data_of("DNA", "mlbench"), "multinomial"),
  "arrests, Poisson, 20 folds" = with_arguments(
    from_formula(narr86 ~ (. - nfarr86 - nparr86)^2, wooldridge::crime1, "poisson"),
    folds = 20
  ),
  "Rotterdam, Cox, interactions, alpha 0.5" = with_arguments(
    from_formula(
      survival::Surv(dtime, death) ~ (. - pid - rtime - recur)^2, survival::rotterdam, "cox"
    ),
    alpha = 0.5
  )
)
