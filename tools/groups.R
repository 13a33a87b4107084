# Groups against grpreg and glmnet: the table of vignette("groups"), and the group lasso's agreement
# with grpreg. Run from the package root: Rscript tools/groups.R
library(scadrisk)
source("tools/setup.R")
install_missing(c("glmnet", "grpreg", "ISLR", "mlbench"))

grpreg_gap <- function(family) {
  set.seed(1)
  x <- matrix(rnorm(100 * 12), 100) + rnorm(100) / 2
  group <- rep(1:5, c(1, 2, 3, 3, 3))
  eta <- drop(x[, 1:6] %*% runif(6, -0.5, 0.5))
  y <- switch(family,
    gaussian = eta + rnorm(100), binomial = rbinom(100, 1, plogis(eta)),
    poisson = rpois(100, exp(eta))
  )
  fit <- scad_fit(x, y,
    family = family, group = group, penalty = "lasso", lambda = lambda_path(10, 0.05),
    tune = "none", control = scad_control(tol = 1e-10)
  )
  lambda <- fit$path$lambda
  peer <- grpreg::grpreg(
    x, y, group, "grLasso", family, lambda = lambda, eps = 1e-11, max.iter = 1e5
  )
  max(abs(coef(fit, lambda = lambda) - peer$beta))
}
gaps <- vapply(c("gaussian", "binomial", "poisson"), grpreg_gap, 0)
cat("Largest difference from grpreg's group lasso\n")
print(gaps, digits = 2)

utils::data("BreastCancer", package = "mlbench")
biopsies <- na.omit(BreastCancer[-1])
biopsies[] <- lapply(biopsies, factor, ordered = FALSE)
cars <- MASS::Cars93
cars[c("Model", "Make", "Min.Price", "Max.Price", "Rear.seat.room", "Luggage.room")] <- NULL
births <- transform(MASS::birthwt, race = factor(race), ftv = factor(pmin(ftv, 2)))
tasks <- list(
  `ISLR::Wage` = list(logwage ~ . - wage - region, ISLR::Wage, "gaussian"),
  `ISLR::Carseats` = list(Sales ~ ., ISLR::Carseats, "gaussian"),
  `MASS::birthwt` = list(bwt / 1000 ~ . - low, births, "gaussian"),
  `MASS::Cars93` = list(log(Price) ~ ., cars, "gaussian"),
  `mlbench::BreastCancer` = list(Class == "malignant" ~ ., biopsies, "binomial")
)

# Each method gets the same columns and the same folds. The columns are coded once, so that a test
# row may have a level that the training rows lack.
held_out_losses <- function(formula, data, family, seed) {
  coded <- scad_fit(formula, data, family = family, lambda = 1e6)
  x <- model.matrix(coded)
  y <- as.double(model.response(model.frame(coded)))
  set.seed(seed)
  train <- sample.int(nrow(x), round(2 / 3 * nrow(x)))
  folds <- sample(rep_len(1:10, length(train)))
  own <- function(group) {
    fit <- scad_fit(x[train, ], y[train],
      family = family, group = group, control = scad_control(folds = folds)
    )
    predict(fit, x[-train, ])
  }
  grpreg <- grpreg::cv.grpreg(x[train, ], y[train], coded$group, family = family, fold = folds)
  glmnet <- glmnet::cv.glmnet(x[train, ], y[train], family = family, foldid = folds)
  eta <- cbind(
    default = own(coded$group), `group = FALSE` = own(FALSE),
    cv.grpreg = c(predict(grpreg, x[-train, ], type = "link")),
    cv.glmnet = c(predict(glmnet, x[-train, ], s = "lambda.min"))
  )
  y <- y[-train]
  colMeans(if (family == "gaussian") (y - eta)^2 else -2 * plogis((2 * y - 1) * eta, log.p = TRUE))
}

table <- t(vapply(tasks, function(task) {
  splits <- if (nrow(task[[2]]) < 100) 200 else 20 # few test rows give a noisy loss
  losses <- vapply(seq_len(splits), function(seed) {
    suppressWarnings(held_out_losses(task[[1]], task[[2]], task[[3]], seed))
  }, numeric(4))
  means <- rowMeans(losses)
  better <- 2 + which.min(means[3:4])
  error <- sd(losses[1, ] - losses[better, ]) / sqrt(splits)
  c(means, ratio = means[[1]] / means[[better]], se = error / means[[better]])
}, numeric(6)))
cat("\nHeld-out loss, and the default's over the better peer's\n")
print(table, digits = 3)
quit(status = any(gaps > 1e-6, table[, "ratio"] > 1.05))
