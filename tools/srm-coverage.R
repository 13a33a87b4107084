# How often each SRM guarantee holds at the level 0.95. It writes vignette("srm")'s tables.
#   Rscript tools/srm-coverage.R [holdout | assumed | simulated | excess]
# Run it from the package root, with ggplot2, ISLR, wooldridge and MASS installed.
library(scadrisk)
source("tools/tables.R")
options(width = 120)

run <- function(measure, ...) {
  do.call(rbind, .mapply(measure, unname(expand.grid(..., stringsAsFactors = FALSE)), NULL))
}

# Designs in which the assumptions hold ----

sigma_x <- 0.5^abs(outer(1:8, 1:8, "-"))
theta <- c(3, 1.5, 0, 0, 2, 0, 0, 0)
sizes <- c(60, 240, 960)

simulated <- function(penalty, errors, models, reps) {
  study <- srm_study(design_gaussian(sigma_x, errors = errors, intercept = TRUE), theta,
    n = sizes, models = list(one = list(1:8), nested = "nested")[[models]], penalty = penalty,
    reps = reps, seed = 1
  )
  data.frame(penalty, errors, models, reps, event = t(as.data.frame(study)$event))
}

# 40 points in a cube, with a nonlinear mean.
bounded <- function(penalty, reps = 1000) {
  set.seed(1)
  x <- matrix(runif(120, -1, 1), 40)
  y <- (x[, 1]^2 + x[, 2]) / 4 + runif(40, -0.5, 0.5)
  covers <- function(rows) {
    fit <- if (penalty == "hoeffding") {
      srm_fit(y = y[rows], models = x[rows, ], penalty = penalty, loss_bound = 4)
    } else {
      srm_fit(x[rows, ], y[rows], penalty = penalty, radius = 0.3, loss_bound = 1.6^2)
    }
    srm_oracle(fit, population_discrete(x, y))$penalty_ok
  }
  event <- vapply(sizes, function(n) mean(replicate(reps, covers(sample.int(40, n, TRUE)))), 0)
  data.frame(penalty, errors = "bounded", models = "three", reps, event = t(event))
}

# Leeb and Poetscher's Setup I: excess risk over least squares', at gamma = 0 and at its worst.
excess <- function(penalty, models) {
  results <- as.data.frame(srm_study(design_gaussian(sigma_x), theta,
    direction = c(0, 0, 1, 1, 0, 1, 1, 1), gamma = seq(0, 8, 0.5), n = c(240, 960, 1e4, 1e6),
    models = models, penalty = penalty, reps = if (models == "nested") 4000 else 300, seed = 1
  ))
  data.frame(penalty, models,
    at_zero = max(results$rel_excess[results$gamma == 0]),
    worst = t(tapply(results$rel_excess, results$n, max)), se = max(results$rel_excess_se),
    share_of_bound = if (penalty == "bgh") max(results$excess / results$excess_bound) else NA
  )
}

# Real data as populations, sampled with replacement ----

populations <- alist(
  Boston = list(medv ~ ., MASS::Boston),
  quakes = list(stations ~ mag + depth + long + lat, quakes),
  faithful = list(eruptions ~ waiting, faithful),
  Auto = list(mpg ~ . - name, ISLR::Auto),
  Carseats = list(Sales ~ ., ISLR::Carseats),
  College = list(Outstate ~ ., ISLR::College),
  Credit = list(Balance ~ . - ID, ISLR::Credit),
  diamonds = list(price ~ ., ggplot2::diamonds),
  Wage = list(wage ~ . - logwage - region, ISLR::Wage),
  k401ksubs = list(nettfa ~ inc + age + fsize + marr + male + e401k + pira, wooldridge::k401ksubs)
)

# Other families and kinds of model. `models` is a function of the sample.
variants <- alist(
  `Boston, subsets` = list(medv ~ ., MASS::Boston, models = function(x, y) "subsets"),
  `Boston, SCAD path` = list(medv ~ ., MASS::Boston, models = function(x, y) {
    scad_fit(x, y, tune = "bic")
  }),
  `quakes, Poisson` = list(stations ~ mag + depth + long + lat, quakes, family = "poisson"),
  `biopsy, binomial` = list(class == "malignant" ~ . - ID, MASS::biopsy, family = "binomial")
)

# The columns, the response, and the nested models in the order of the terms.
read_population <- function(given) {
  frame <- model.frame(formula(terms(given[[1]], data = given[[2]], simplify = TRUE)), given[[2]])
  x <- model.matrix(terms(frame), frame)
  term <- attr(x, "assign")[-1]
  x <- `rownames<-`(x[, -1, drop = FALSE], NULL)
  y <- as.double(frame[[1]])
  nested <- lapply(unique(term), function(last) which(term <= last))
  list(
    x = x, y = y, all = population_discrete(x, y), r_squared = summary(lm(y ~ x))$r.squared,
    models = if (is.null(given$models)) function(x, y) nested else given$models,
    family = if (is.null(given$family)) "gaussian" else given$family
  )
}

holdout <- function(n, name, reps = 300) {
  data <- read_population(eval(c(populations, variants)[[name]]))
  set.seed(n)
  each <- replicate(reps, {
    rows <- sample.int(length(data$y), n, TRUE)
    x <- data$x[rows, , drop = FALSE]
    y <- data$y[rows]
    fit <- srm_fit(x, y, models = data$models(x, y), family = data$family)
    oracle <- srm_oracle(fit, data$all)
    bound <- fit$models$criterion[fit$selected]
    c(
      covered = oracle$penalty_ok, inequality = oracle$holds, bounded = oracle$risk <= bound,
      useful = bound < oracle$null_risk, ratio = bound / oracle$risk
    )
  })
  data.frame(
    data = name, r_squared = round(data$r_squared, 2), n, reps,
    t(round(100 * rowMeans(each[1:4, ]), 1)), ratio = round(median(each["ratio", ]), 2)
  )
}

# The certificate on 250 further rows, and for each rule that assumes more whether it stated a
# guarantee, and whether it stated one and a penalty then failed to cover.
assumed <- function(name, n = 400, reps = 100) {
  data <- read_population(eval(populations[[name]]))
  rules <- list(gaussian = list(), bootstrap = list(resamples = 199))
  set.seed(n)
  each <- replicate(reps, {
    rows <- sample.int(length(data$y), n, TRUE)
    new <- sample.int(length(data$y), 250, TRUE)
    select <- function(...) {
      srm_fit(data$x[rows, , drop = FALSE], data$y[rows], models = data$models(), ...)
    }
    fit <- select(penalty = "bic")
    certified <- srm_certificate(fit, newdata = data$x[new, , drop = FALSE], y = data$y[new])
    risk <- mean(pmin((data$y - predict(fit, data$x))^2, certified$loss_bound))
    c(certificate = certified$bound >= risk, unlist(Map(function(penalty, more) {
      chosen <- suppressWarnings(do.call(select, c(penalty = penalty, more)))
      stated <- chosen$guarantee != "none"
      c(stated = stated, false = stated && !srm_oracle(chosen, data$all)$penalty_ok)
    }, names(rules), rules)))
  })
  data.frame(data = name, n, reps, t(round(100 * rowMeans(each), 1)))
}

rounded <- function(table) rapply(table, round, "numeric", how = "replace", digits = 3)

run_parts(list(
  holdout = function() {
    save_table("srm-holdout", rbind(
      run(holdout, c(100, 400, 1600), names(populations)), run(holdout, 400, names(variants))
    ))
  },
  assumed = function() save_table("srm-assumed", run(assumed, names(populations))),
  simulated = function() {
    save_table("srm-simulated", rounded(rbind(
      run(simulated, "gaussian", "normal", c("one", "nested"), 100000L),
      run(simulated, "bootstrap", c("normal", "t"), "nested", 200),
      run(bounded, c("hoeffding", "rademacher"), 300)
    )))
  },
  excess = function() {
    save_table("srm-excess", rounded(run(excess, c("bgh", "bic"), c("nested", "subsets"))))
  }
))
