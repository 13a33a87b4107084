# The parts of coverage.R on double selection. Its constants were chosen on other designs.

autoregressive <- function(n, p, rho = 0.5) {
  x <- normal_columns(n, p)
  for (j in 2:p) x[, j] <- rho * x[, j - 1] + sqrt(1 - rho^2) * x[, j]
  x
}

data_set <- function(name, package) {
  utils::data(list = name, package = package, envir = environment())
  get(name)
}

# The 1,000 most variable genes of 102 prostate samples, and of 62 lymphomas.
genes <- function(name) {
  x <- data_set(name, "spls")$x
  unname(scale(x[, order(-apply(x, 2, sd))[1:1000]]))
}

effect <- 0.5
strengths <- c(0, 0.3, 0.7, 1.5)

# The treatment is `strength` times a confounding index of SD 1, plus noise of SD 1. The response
# has half of that index beside it. The index is made of a random few columns, with weights 1 / j.
# With clusters, half of the variance of the treatment's noise and of a fifth of the columns is
# between them, and 30% of that of the response's normal score.
confounded <- function(x, family, strength, kind = "continuous", weights = 1 / 1:5) {
  n <- nrow(x)
  noise <- rnorm(n)
  u <- runif(n)
  cluster <- NULL
  if (kind == "40 clusters") {
    cluster <- sample(rep_len(1:40, n))
    between <- function(x) (x + matrix(rnorm(40 * NCOL(x)), 40)[cluster, ]) / sqrt(2)
    noise <- between(noise)
    shared <- seq(1, ncol(x), 5)
    x[, shared] <- between(x[, shared])
    u <- pnorm(sqrt(0.3) * rnorm(40)[cluster] + sqrt(0.7) * qnorm(u))
  }
  controls <- sample(ncol(x), length(weights))
  index <- drop(x[, controls] %*% weights)
  index <- index / sd(index)
  d <- strength * index + noise
  if (kind == "binary") d <- as.double(d > 0)
  eta <- effect * d + index / 2
  y <- if (kind != "uneven") {
    respond(family, eta, u)
  } else if (family == "poisson") {
    qnbinom(u, size = 2, mu = exp(eta))
  } else {
    eta + respond(family, 0, u) * sqrt((1 + noise^2) / 2)
  }
  list(x = cbind(d, x), y = y, family = family, cluster = cluster, controls = controls + 1)
}

# Neither kind of interval depends on lambda, so a large one saves tuning.
treatment_fit <- function(drawn, columns = seq_len(ncol(drawn$x)), lambda = 1e6) {
  scad_fit(
    drawn$x[, columns, drop = FALSE], drawn$y,
    family = drawn$family, cluster = drawn$cluster, lambda = lambda,
    penalty_factor = as.double(columns > 1)
  )
}

treatment_limits <- function(fit, method) {
  tryCatch(c(confint(fit, "d", method = method)), scadrisk_error = function(e) c(NA, NA))
}

covers <- function(limits) isTRUE(limits[1] <= effect && effect <= limits[2])

# An interval that is refused is a miss. The width is the median ratio in the first 20 samples.
effect_cell <- function(reps, columns, ...) {
  set.seed(1)
  runs <- vapply(seq_len(reps), function(rep) {
    if (rep %% 50 == 1) pending$x <- columns()
    drawn <- confounded(pending$x, ...)
    ours <- treatment_limits(treatment_fit(drawn), "double")
    oracle <- if (rep <= 20) treatment_limits(treatment_fit(drawn, c(1, drawn$controls)), "full")
    c(covers(ours), if (rep <= 20) diff(ours) / diff(oracle) else NA)
  }, numeric(2))
  sprintf("%s (%.2f)", percent(mean(runs[1, ])), median(runs[2, ], na.rm = TRUE))
}

effect_row <- function(label, reps, columns, ...) {
  cell <- function(strength) effect_cell(reps, columns, strength = strength, ...)
  table_row(label, reps, vapply(strengths, cell, ""))
}

effect_rows <- function() {
  for (family in c("gaussian", "huber", "binomial", "poisson", "cox")) {
    title <- c(titles, huber = "Huber")[[family]]
    n <- if (family %in% c("gaussian", "huber")) 200 else 400
    uneven <- if (!family %in% c("binomial", "cox")) "uneven"
    for (kind in c("continuous", "binary", uneven, "40 clusters")) {
      reps <- if (family == "gaussian") 500 else 300
      columns <- function() autoregressive(n, n + 50)
      effect_row(paste0(title, ", ", kind), reps, columns, family = family, kind = kind)
    }
  }
}

hard_effect_rows <- function() {
  prostate <- genes("prostate")
  effect_row("1,000 real genes, 102 rows", 500, function() prostate, family = "gaussian")
  effect_row(
    "100 equal confounders among 250 columns, 200 rows", 200, function() normal_columns(200, 250),
    family = "gaussian", weights = rep(1, 100)
  )
}

effects <- function() {
  head <- c("Setting", "Samples", "No confounding", strengths[-1])
  with_table("effects-hard", head, hard_effect_rows())
  with_table("effects", head, effect_rows())
}

# The naive interval is that of the default fit's selected columns, refitted without a penalty.
picture <- function() {
  with_table("picture", c("strength", "naive", "double"), {
    for (strength in c(0, 0.3, 0.7, 1.5, 3)) {
      table_row(strength, repeated(150, function() {
        drawn <- confounded(autoregressive(200, 250), "gaussian", strength)
        fit <- treatment_fit(drawn, lambda = NULL)
        refit <- treatment_fit(drawn, which(coef(fit)[-1] != 0))
        c(covers(treatment_limits(refit, "full")), covers(treatment_limits(fit, "double")))
      }))
    }
  })
}

# The columns that each of three rules calls discoveries at 10%. ncvreg's are those of its lasso
# whose local rates average 10% or less.
discovered <- function(x, y, family) {
  fit <- scad_fit(x, y, family = family)
  tests <- tryCatch(anova(fit), scadrisk_error = function(e) NULL)
  rates <- scad_mfdr(fit)
  marginal <- utils::tail(coef(fit, lambda = rates$lambda[largest_within(rates)])[, 1], ncol(x))
  peer <- function(...) {
    if (family == "cox") ncvreg::cv.ncvsurv(...) else ncvreg::cv.ncvreg(..., family = family)
  }
  peer <- peer(x, y, penalty = "lasso", nfolds = 5, nlambda = 30, lambda.min = 0.1)
  local <- ncvreg::local_mfdr(peer$fit, peer$lambda.min, X = x, y = y, method = "kernel")
  local <- local[order(local$mfdr), ]
  list(
    rownames(tests)[which(tests$q.value <= 0.1)], names(which(marginal != 0)),
    rownames(local)[cumsum(local$mfdr) / seq_len(nrow(local)) <= 0.1]
  )
}

discovery_row <- function(label, columns, family, size, count = 8, reps = 40) {
  means <- repeated(reps, function() {
    x <- columns()
    colnames(x) <- paste0("x", seq_len(ncol(x)))
    signals <- sample(colnames(x), count)
    y <- respond(family, drop(x[, signals] %*% rep_len(c(size, -size), count)))
    vapply(discovered(x, y, family), function(found) {
      c(sum(!found %in% signals) / max(length(found), 1), mean(signals %in% found))
    }, numeric(2))[TRUE]
  })
  table_row(label, reps, beside(means[c(1, 3, 5)], means[c(2, 4, 6)]))
}

discovery_rows <- function() {
  simulated <- function(n, rho) function() autoregressive(n, n + 100, rho)
  fixed <- function(x) function() x
  prostate <- fixed(genes("prostate"))
  lymphoma <- fixed(genes("lymphoma"))
  discovery_row("Linear, 200 × 300, correlation 0.5", simulated(200, 0.5), "gaussian", 0.4)
  discovery_row("Linear, 200 × 300, correlation 0.9", simulated(200, 0.9), "gaussian", 0.8)
  discovery_row("Logistic, 400 × 500, correlation 0.5", simulated(400, 0.5), "binomial", 0.8)
  discovery_row("Cox, 200 × 300, correlation 0.5", simulated(200, 0.5), "cox", 0.6)
  discovery_row("Prostate genes, 102 × 1,000, five signals", prostate, "gaussian", 1.5, 5)
  discovery_row("Lymphoma genes, 62 × 1,000, three signals", lymphoma, "gaussian", 2, 3)
}

discoveries <- function() {
  head <- c("Design", "Samples", "`anova()`", "`scad_mfdr()`", "ncvreg's local mfdr")
  with_table("discoveries", head, discovery_rows())
}

# Barro and Lee's 90 growth rates: the effect of initial income, with 60 controls.
growth <- function() {
  data <- data_set("GrowthData", "hdm")
  x <- as.matrix(data[-(1:2)])
  fit <- scad_fit(x, data$Outcome, penalty_factor = c(gdpsh465 = 0))
  row <- function(label, values) table_row(label, sprintf("%.4f", values))
  ours <- function(method) summary(fit, method = method)$intervals["gdpsh465", ]
  theirs <- function(...) {
    found <- hdm::rlassoEffect(x[, -1], data$Outcome, x[, 1], method = "double selection", ...)
    c(found$alpha, found$se, found$alpha + c(-1, 1) * qnorm(0.975) * found$se)
  }
  with_table("growth", c("Method", "Estimate", "Std. Error", "2.5 %", "97.5 %"), {
    row("`method = \"double\"`", ours("double"))
    row("hdm, at its defaults", theirs())
    row("hdm, with `c = 0.8`", theirs(penalty = list(
      homoscedastic = FALSE, X.dependent.lambda = FALSE, c = 0.8, gamma = 0.1 / log(90)
    )))
    row("`method = \"full\"`", ours("full"))
  })
}
