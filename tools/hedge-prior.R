# How the hedge's default prior was chosen, on designs other than the paper's. Takes a minute.
library(scadrisk)

priors <- c(1, 1.5, 2, 2.5, 3, 3.5, 4, 5)
correlations <- list(
  function(p) diag(p), function(p) 0.6 * diag(p) + 0.4, function(p) 0.8^abs(outer(1:p, 1:p, "-"))
)

# The mean relative model error of each estimator, where the nonzero terms are about `t` standard
# errors from zero. `widths` are the terms' numbers of columns.
mean_risks <- function(estimators, widths, t, zero_share, correlation) {
  term <- rep(seq_along(widths), widths)
  sigma_x <- correlation(length(term))
  rowMeans(replicate(4L, {
    theta <- t * runif(length(term), 0.5, 1.5) * sample(c(-1, 1), length(term), replace = TRUE) *
      sqrt(diag(solve(sigma_x)) / widths[term] / 1000)
    theta[term %in% sample(length(widths), round(zero_share * length(widths)))] <- 0
    risk_study(design_gaussian(sigma_x), estimators, theta, n = 1000, reps = 30)$results$rel_me
  }))
}

over_designs <- function(estimators, widths, t) {
  cases <- expand.grid(widths = widths, zero_share = c(0.4, 0.6, 0.8), correlation = correlations)
  risks <- Map(
    mean_risks, list(estimators), cases$widths, t, cases$zero_share, cases$correlation
  )
  stats::setNames(rowMeans(do.call(cbind, risks)), names(estimators))
}

set.seed(1)
sizes <- c(t3 = 3, t6 = 6, t12 = 12, t24 = 24, t48 = 48)
cat("Single columns (6, 10 and 30), by prior[1]:\n")
by_term <- lapply(stats::setNames(nm = priors), function(x) {
  est_hedge(prior = c(x, 0.5), sweeps = 30)
})
singles <- lapply(c(6, 10, 30), rep, x = 1)
table <- t(sapply(sizes, over_designs, estimators = by_term, widths = singles))
print(round(rbind(table, "t >= 12" = colMeans(table[sizes >= 12, ]), all = colMeans(table)), 3))

cat("\nTerms of 1 to 12 columns, by prior[2]:\n")
widths <- c(1, 1, 1, 2, 3, 5, 8, 12)
by_column <- lapply(stats::setNames(nm = c(0, 0.25, 0.5, 1, 2, 3)), function(x) {
  est_hedge(group = rep(seq_along(widths), widths), prior = c(3, x))
})
table <- t(sapply(sizes, over_designs, estimators = by_column, widths = list(widths)))
print(round(rbind(table, all = colMeans(table)), 3))
