# Does a default path end too soon? Held-out loss of the default fit over that of a whole path,
# where the response follows a difference of correlated columns. The table is in vignette("method").
# Rscript tools/endings.R [samples]
library(scadrisk)
source("tools/tables.R")

samples <- as.integer(c(commandArgs(TRUE), 8)[1])

# The contrast of the first `width` columns has the standard deviation 1.
draw <- function(n, p, width, rho, family, strength) {
  x <- matrix(rnorm(n * p), n)
  own <- x[, seq_len(width)]
  x[, seq_len(width)] <- sqrt(rho) * rnorm(n) + sqrt(1 - rho) * own
  contrast <- if (width == 2) c(1, -1) / sqrt(2) else c(1, 1, -2) / sqrt(6)
  eta <- strength * drop(own %*% contrast) + 0.3 * x[, p]
  y <- switch(family,
    gaussian = eta + rnorm(n),
    huber = eta + rt(n, 4),
    binomial = rbinom(n, 1, plogis(eta)),
    poisson = rpois(n, exp(eta / 2)),
    cox = survival::Surv(rexp(n, exp(eta / 2)), rbinom(n, 1, 0.8)),
    multinomial = max.col(cbind(eta, 0, -eta) / 2 - log(matrix(rexp(3 * n), n)))
  )
  list(x = x, y = y)
}

held_out_loss <- function(fit, new) {
  eta <- predict(fit, new$x)
  switch(fit$family,
    binomial = -mean(plogis((2 * new$y - 1) * eta, log.p = TRUE)),
    poisson = mean(poisson()$dev.resids(new$y, exp(eta), 1)),
    cox = -survival::coxph(new$y ~ offset(eta - mean(eta)))$loglik / sum(new$y[, 2]) -
      lfactorial(nrow(new$x)) / nrow(new$x) + 1,
    multinomial = mean(log(rowSums(exp(eta))) - eta[cbind(seq_along(new$y), new$y)]),
    mean((new$y - eta)^2)
  )
}

loss_ratio <- function(family, tune, n, p, width, rho, strength) {
  losses <- replicate(samples, {
    own <- draw(n, p, width, rho, family, strength)
    new <- draw(1000, p, width, rho, family, strength)
    vapply(list(lambda_path(), lambda_path(min_ratio = 0.001)), function(lambda) {
      fit <- scad_fit(own$x, own$y, family = family, tune = tune, lambda = lambda, solver = "local")
      held_out_loss(fit, new)
    }, 0)
  })
  mean(losses[1, ]) / mean(losses[2, ])
}

families <- c("gaussian", "huber", "binomial", "poisson", "cox", "multinomial")
cases <- expand.grid(
  family = families, tune = c("cv", "gcv", "aic", "bic", "ebic"), rho = c(0.9, 0.99, 0.999),
  width = 2:3, p = c(10, 30, 100, 190), stringsAsFactors = FALSE
)
cases <- subset(cases, family == "gaussian" |
  tune != "gcv" & (p <= 30 | family == "huber" & p == 100))
cases$n <- ifelse(cases$p == 10, 300, 200)
set.seed(1)
cases$strength <- sample(c(1, 2, 4), nrow(cases), TRUE)
cases$ratio <- suppressWarnings(do.call(mapply, c(loss_ratio, cases, USE.NAMES = FALSE)))
print(cases[cases$ratio > 1.05, ], digits = 3)
by_family <- function(summary) c(round(tapply(cases$ratio, cases$family, summary), 3))[families]
save_table("endings", data.frame(
  family = families, settings = by_family(length), mean = by_family(mean), worst = by_family(max)
))
