# The optimism and coverage of scad_validate(), for vignette("clinical").
#   Rscript tools/validation.R [samples] [repeats]
# The truth is each fit's own performance on 20,000 fresh rows.
library(scadrisk)
source("tools/tables.R")

cells <- data.frame(
  n = c(40, 300, 1000, 300, 300), p = c(2000, 30, 20, 30, 30),
  kind = c("", "", "", "rare", "clusters")
)
cells <- merge(merge(cells, list(signal = c(FALSE, TRUE))), list(family = c("binomial", "cox")))

slopes_of <- function(cell) {
  signals <- if (cell$p > cell$n) c(2, -1.5) else c(0.7, -0.5, 0.3, 0.2, -0.2)
  c(cell$signal * signals, numeric(cell$p - length(signals)))
}

# Censoring is exponential. Survival is scored at time 1, by when a rare event has come to about 5%.
level_of <- function(cell) if (cell$kind == "rare") -3.1 else if (cell$family == "cox") -0.5 else 0
survival_times <- function(eta) {
  event <- rexp(length(eta), exp(eta))
  censoring <- rexp(length(eta), 0.5)
  survival::Surv(pmin(event, censoring), event <= censoring)
}

# Clusters of ten rows share half of each column's variance, and an effect of variance 1.
draw <- function(cell) {
  x <- matrix(rnorm(cell$n * cell$p), cell$n)
  cluster <- if (cell$kind == "clusters") rep(seq_len(cell$n / 10), each = 10)
  effect <- 0
  if (length(cluster)) {
    x <- (x + matrix(rnorm(max(cluster) * cell$p), ncol = cell$p)[cluster, ]) / sqrt(2)
    effect <- rnorm(max(cluster))[cluster]
  }
  eta <- level_of(cell) + drop(x %*% slopes_of(cell)) + effect
  y <- if (cell$family == "cox") survival_times(eta) else rbinom(cell$n, 1, plogis(eta))
  list(x = x, y = y, cluster = cluster)
}

# The columns are standard normal, so a fresh row needs only its fitted and its true predictor.
truth <- function(fit, cell, rows = 20000) {
  slopes <- tail(coef(fit), cell$p)
  true <- slopes_of(cell)
  z <- rnorm(rows)
  size <- sqrt(sum(slopes^2))
  along <- if (size > 0) sum(slopes * true) / size else 0
  rest <- sqrt(max(sum(true^2) - along^2, 0) + (cell$kind == "clusters"))
  eta <- level_of(cell) + along * z + rest * rnorm(rows)
  origin <- matrix(0, 1, cell$p)
  if (cell$family == "cox") {
    chance <- 1 - exp(-exp(eta))
    risk <- 1 - c(predict(fit, origin, type = "survival", times = 1))^exp(size * z)
    rank <- survival::concordancefit(survival_times(eta), z, reverse = TRUE, std.err = FALSE)
    rank <- rank$concordance
  } else {
    chance <- plogis(eta)
    risk <- plogis(c(predict(fit, origin)) + size * z)
    sorted <- chance[order(z)]
    rank <- sum(sorted * (cumsum(1 - sorted) - (1 - sorted) / 2)) / sum(sorted) / sum(1 - sorted)
  }
  c(if (along == 0) 0.5 else rank, mean(chance * (1 - risk)^2 + (1 - chance) * risk^2))
}

one_sample <- function(k, sample, repeats) {
  cell <- cells[k, ]
  set.seed(1000 * sample + k)
  data <- draw(cell)
  fit <- suppressWarnings(scad_fit(data$x, data$y, family = cell$family, cluster = data$cluster))
  result <- suppressWarnings(
    scad_validate(fit, repeats = repeats, times = if (cell$family == "cox") 1)
  )
  wanted <- c(if (cell$family == "cox") "concordance" else "auc", "brier")
  measures <- result$measures[match(wanted, result$measures$measure), 1:4]
  cbind(cell = k, measures, truth = truth(fit, cell))
}

summarise <- function(results) {
  do.call(rbind, lapply(split(results, results[c("cell", "measure")], drop = TRUE), function(own) {
    optimism <- (own$estimate - own$truth) * if (own$measure[1] == "brier") -1 else 1
    data.frame(cells[own$cell[1], ],
      measure = own$measure[1], samples = nrow(own), truth = round(mean(own$truth), 3),
      optimism = round(mean(optimism), 4), error = round(sd(optimism) / sqrt(nrow(own)), 4),
      coverage = round(mean(own$lower <= own$truth & own$truth <= own$upper), 3)
    )
  }))
}

if (sys.nframe() == 0L) {
  sizes <- replace(c(100, 3), seq_along(commandArgs(TRUE)), as.integer(commandArgs(TRUE)))
  runs <- expand.grid(k = seq_len(nrow(cells)), sample = seq_len(sizes[1]))
  # A sample with too few events for five folds is refused, and left out.
  results <- Map(function(k, sample) {
    tryCatch(one_sample(k, sample, sizes[2]), scadrisk_error = function(error) NULL)
  }, runs$k, runs$sample)
  save_table("validation", summarise(do.call(rbind, results)))
}
