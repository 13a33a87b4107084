# Certified fits over the paper's grid beside the local solver and ncvreg; inference; the audit.
# Run from the package root: Rscript tools/benchmark/global.R
library(scadrisk)
timing <- new.env()
source("tools/benchmark/timing.R", timing)
options(scadrisk.threads = 1L, width = 120L)
set.seed(1)

# A third of the coefficients are large, a third zero, and a third 1 to 3 times the middle lambda.
simulate <- function(n, p) {
  x <- matrix(rnorm(n * p), n) %*% chol(0.5^abs(outer(1:p, 1:p, "-")))
  near <- runif(p, 1, 3) * 1.4 * log(n) / log(60) / sqrt(n)
  kind <- sample(rep_len(1:3, p))
  theta <- c(2, 0, 0)[kind] + (kind == 3L) * near
  list(x = x, y = drop(x %*% (theta * sample(c(-1, 1), p, replace = TRUE))) + rnorm(n))
}

real <- function(formula, data) {
  model <- lm(formula, data)
  list(list(x = model.matrix(model)[, -1L], y = model$model[[1L]]))
}

solve_all <- function(data, penalty) {
  fit <- function(solver) {
    scad_fit(data$x, data$y, penalty = penalty, lambda = lambda_grid(), solver = solver)
  }
  global <- fit("global")$path
  peer <- function() {
    ncvreg::ncvreg(data$x, data$y, penalty = toupper(penalty), lambda = global$lambda, warn = FALSE)
  }
  c(
    global = timing$milliseconds(function() fit("global")),
    local = timing$milliseconds(function() fit("local")),
    ncvreg = timing$milliseconds(peer), certified = sum(global$certified),
    beaten = sum(fit("local")$path$objective > global$objective * (1 + 1e-7))
  )
}

solver_row <- function(problem, sets, penalty = "scad") {
  runs <- vapply(sets, solve_all, numeric(5L), penalty)
  typical <- apply(runs, 1L, median)
  share <- function(name) paste0(sum(runs[name, ]), "/", 6L * length(sets))
  data.frame(
    problem, median_ms = typical[["global"]], worst_ms = max(runs["global", ]),
    over_local = typical[["global"]] / typical[["local"]],
    over_ncvreg = typical[["global"]] / typical[["ncvreg"]],
    certified = share("certified"), local_beaten = share("beaten")
  )
}

sets <- function(n, p) replicate(5L, simulate(n, p), simplify = FALSE)
timing$record(name = "proofs", rbind(
  solver_row("60 x 8", sets(60, 8)),
  solver_row("100 x 30", sets(100, 30)),
  solver_row("300 x 30", sets(300, 30)),
  solver_row("100 x 40", sets(100, 40)),
  solver_row("400 x 40", sets(400, 40)),
  solver_row("100 x 40, MCP", sets(100, 40), "mcp"),
  solver_row("200 x 60", sets(200, 60)),
  solver_row("UScrime", real(y ~ ., MASS::UScrime)),
  solver_row(
    "Boston, 21 columns", real(medv ~ (lstat + rm + ptratio + dis + nox + crim)^2, MASS::Boston)
  )
))

# The peer refits the full model, as the default interval does.
interval_row <- function(family, n, p, peer) {
  x <- matrix(rnorm(n * p), n)
  eta <- drop(x[, 1:3] %*% c(1, -1, 0.5))
  y <- switch(family,
    gaussian = eta + rnorm(n),
    binomial = rbinom(n, 1L, plogis(eta)),
    cox = survival::Surv(rexp(n, exp(eta)), rbinom(n, 1L, 0.8))
  )
  fit <- scad_fit(x, y, family = family, lambda = 0.05)
  ours <- timing$milliseconds(function() confint(fit))
  theirs <- timing$milliseconds(function() confint.default(peer(y ~ x)))
  data.frame(
    family, n, p, confint_ms = ours, stats_ms = theirs, speedup = theirs / ours,
    double_ms = timing$milliseconds(function() confint(fit, method = "double")),
    vcov_ms = timing$milliseconds(function() vcov(fit)),
    summary_ms = timing$milliseconds(function() summary(fit))
  )
}

cat("\n")
print(digits = 3L, row.names = FALSE, rbind(
  interval_row("gaussian", 60, 8, lm),
  interval_row("gaussian", 1000, 100, lm),
  interval_row("gaussian", 50000, 100, lm),
  interval_row("binomial", 5000, 100, function(formula) glm(formula, binomial)),
  interval_row("cox", 5000, 100, survival::coxph)
))

audit_row <- function(problem, fit, target = NA) {
  time <- system.time(audit <- risk_audit(fit, seed = 1))
  data.frame(
    audit = problem, target_s = target, seconds = time[["elapsed"]], cpu_s = time[["user.self"]],
    best = audit$risk["best", "risk"], worst = audit$risk["worst", "risk"],
    coverage = audit$risk["worst", "coverage_naive"]
  )
}

cat("\n")
print(digits = 3L, row.names = FALSE, rbind(
  audit_row("UScrime", scad_fit(y ~ ., MASS::UScrime), 5),
  audit_row("60 x 8", with(simulate(60, 8), scad_fit(x, y))),
  audit_row("200 x 30, cross-validated", with(simulate(200, 30), scad_fit(x, y)))
))
