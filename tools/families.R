# The figures in ?scad_families. Needs glmnet, ISLR and mlbench.
# Rscript tools/families.R [classes] [wild] [scale] [coverage]
library(scadrisk)

correlated <- function(n, p) {
  x <- matrix(rnorm(n * p), n)
  for (j in seq_len(p)[-1]) x[, j] <- 0.5 * x[, j - 1] + sqrt(0.75) * x[, j]
  x
}

# Unit normal errors. A share of the rows, taken at random, are moved up by 20 to 60 of them.
errors <- function(n, wild) rnorm(n) + (sample(n) <= wild * n) * runif(n, 20, 60)

signals <- function(p, size = 1) size * c(3, 1.5, 0, 0, 2, numeric(p - 5))

# Held-out deviance and error rate of the default call and of cv.glmnet(), over the same splits.
classes <- function(splits = 4, rounds = 2) {
  utils::data("Vehicle", package = "mlbench", envir = environment())
  khan <- ISLR::Khan
  sets <- list(
    Khan = list(x = rbind(khan$xtrain, khan$xtest), y = factor(c(khan$ytrain, khan$ytest))),
    Vehicle = list(x = as.matrix(get("Vehicle")[1:18]), y = get("Vehicle")$Class)
  )
  for (name in names(sets)) {
    x <- sets[[name]]$x
    y <- sets[[name]]$y
    score <- function(p, rows) {
      own <- cbind(seq_along(rows), as.integer(y[rows]))
      c(deviance = -2 * sum(log(p[own])), errors = sum(max.col(p, "first") != own[, 2]))
    }
    total <- 0
    for (round in seq_len(rounds)) {
      split <- integer(length(y))
      split[order(y, runif(length(y)))] <- rep_len(seq_len(splits), length(y))
      for (test in split(seq_along(y), split)) {
        own <- suppressWarnings(scad_fit(x[-test, ], y[-test], family = "multinomial"))
        peer <- suppressWarnings(glmnet::cv.glmnet(x[-test, ], y[-test], family = "multinomial"))
        total <- total + rbind(
          scadrisk = score(predict(own, x[test, ], type = "response"), test),
          glmnet = score(predict(peer, x[test, ], "lambda.min", type = "response")[, , 1], test)
        )
      }
    }
    cat(name, "\n")
    print(total / (rounds * length(y)), digits = 3)
  }
}

# Mean squared error of the fitted means, on new rows.
wild <- function(runs = 40) {
  settings <- expand.grid(wild = c(0, 0.1), p = c(20, 1000))
  print(cbind(settings, t(mapply(settings$wild, settings$p, FUN = function(wild, p) {
    new <- correlated(1000, p)
    means <- rowMeans(replicate(runs, {
      x <- correlated(200, p)
      y <- drop(x %*% signals(p)) + errors(200, wild)
      vapply(c(huber = "huber", gaussian = "gaussian"), function(family) {
        mean((predict(scad_fit(x, y, family = family), new) - new %*% signals(p))^2)
      }, 0)
    }))
    c(means, ratio = means[[1]] / means[[2]])
  }))), digits = 3)
}

# Quantiles of fit$sigma, when the tame errors have the standard deviation 1.
scale <- function(runs = 100) {
  settings <- expand.grid(wild = c(0, 0.1), size = c(1, 1000), p = c(20, 1000))
  print(cbind(settings, t(do.call(mapply, c(settings, FUN = function(wild, size, p) {
    quantile(probs = c(0.05, 0.5, 0.95), replicate(runs, {
      x <- correlated(200, p)
      y <- drop(x %*% signals(p, size)) + errors(200, wild)
      scad_fit(x, y, family = "huber", lambda = 1e6)$sigma
    }))
  })))), digits = 3)
}

# How often 95% intervals cover the slopes: on average, and for the worst of them.
coverage <- function(runs = 500) {
  huber <- function(n, p, noise, cluster = NULL) {
    x <- correlated(n, p)
    y <- drop(x %*% signals(p)) + noise(x)
    list(fit = scad_fit(x, y, family = "huber", lambda = 1, cluster = cluster), truth = signals(p))
  }
  multinomial <- function(n, p, base = c(0, 0, 0), copies = 1) {
    truth <- outer(signals(p, 1 / 3), c(-1, 0, 1))
    x <- correlated(n / copies, p)
    y <- max.col(x %*% truth + rep(base, each = nrow(x)) - log(-log(runif(3 * nrow(x)))), "first")
    rows <- rep(seq_along(y), copies)
    cluster <- if (copies > 1) rows
    fit <- scad_fit(x[rows, ], y[rows], family = "multinomial", lambda = 1, cluster = cluster)
    list(fit = fit, truth = c(truth))
  }
  cases <- alist(
    "Huber, 40 x 5, normal" = huber(40, 5, function(x) errors(40, 0)),
    "Huber, 200 x 20, a tenth wild" = huber(200, 20, function(x) errors(200, 0.1)),
    "Huber, 200 x 5, unequal variances" = huber(200, 5, function(x) x[, 1] * errors(200, 0)),
    "multinomial, 100 x 5" = multinomial(100, 5),
    "multinomial, 300 x 25" = multinomial(300, 25),
    "multinomial, 400 x 5, a rare class" = multinomial(400, 5, c(0, -2, 0)),
    "multinomial, 100 clusters of 3 copies" = multinomial(300, 5, copies = 3)
  )
  for (name in names(cases)) {
    covered <- replicate(runs, simplify = FALSE, {
      case <- eval(cases[[name]])
      vapply(c("robust", "model"), function(variance) {
        limits <- tryCatch(confint(case$fit, variance = variance), scadrisk_error = function(e) {
          matrix(NA, length(case$truth), 2, dimnames = list(seq_along(case$truth), NULL))
        })
        limits <- limits[!endsWith(rownames(limits), "(Intercept)"), ]
        limits[, 1] <= case$truth & case$truth <= limits[, 2]
      }, case$truth > 0)
    })
    covered <- simplify2array(covered)
    rates <- rowMeans(covered, na.rm = TRUE, dims = 2)
    cat(sprintf(
      "%-38s robust %.3f (worst %.3f), model %.3f (worst %.3f), refused %.3f\n", name,
      mean(rates[, 1]), min(rates[, 1]), mean(rates[, 2]), min(rates[, 2]), mean(is.na(covered))
    ))
  }
}

parts <- list(classes = classes, wild = wild, scale = scale, coverage = coverage)
for (part in if (length(commandArgs(TRUE))) commandArgs(TRUE) else names(parts)) {
  set.seed(1)
  parts[[part]]()
}
