# The tables of vignette("smooth"). About fifteen minutes, with the package installed.
#   Rscript tools/smooth.R [untouched] [familiar] [shapes] [coverage]
# Needs glmnet, mgcv, and the packages that hold the data, whose credit these keep.
library(scadrisk)
source("tools/tables.R")
source("tools/held-out.R")

# These were listed before any result on them was seen.
untouched_sets <- alist(
  "ISLR::Auto" = table_set(mpg ~ ., ISLR::Auto[1:8], "gaussian"),
  "wooldridge::mlb1" = table_set(
    lsalary ~ years + games + atbats + runs + hits + hruns + rbis + bavg + sbases + fldperc +
      allstar, wooldridge::mlb1, "gaussian"
  ),
  "datasets::airquality" = table_set(Ozone ~ ., airquality, "gaussian"),
  "carData::Prestige" = table_set(prestige ~ . - census, carData::Prestige, "gaussian"),
  "TH.data::GlaucomaM" = table_set(Class ~ ., load_data("GlaucomaM", "TH.data"), "binomial"),
  "wooldridge::k401ksubs" = table_set(
    e401k ~ inc + age + fsize + marr + male, wooldridge::k401ksubs, "binomial"
  ),
  "wooldridge::crime1" = table_set(narr86 ~ ., wooldridge::crime1[c(1, 4:13)], "poisson"),
  "survival::flchain" = table_set(
    Surv(futime, death) ~ age + sex + kappa + lambda + creatinine + mgus,
    subset(survival::flchain, futime > 0), "cox"
  )
)

# These were looked at while the method was designed, though it was tuned on 45 others.
familiar_sets <- alist(
  "ISLR::Hitters" = table_set(log(Salary) ~ ., ISLR::Hitters, "gaussian"),
  "lars::diabetes" = matrix_set(load_data("diabetes", "lars"), "x", "y", "gaussian"),
  "ISLR::College" = table_set(Outstate ~ ., ISLR::College, "gaussian"),
  "ISLR::Wage" = table_set(logwage ~ . - wage, ISLR::Wage[-6], "gaussian"),
  "mlbench::Ozone" = table_set(V4 ~ ., load_data("Ozone", "mlbench")[-c(1:3, 9)], "gaussian"),
  "MASS::UScrime" = table_set(log(y) ~ ., MASS::UScrime, "gaussian"),
  "MASS::Pima" = table_set(type ~ ., rbind(MASS::Pima.tr, MASS::Pima.te), "binomial"),
  "mlbench::Sonar" = table_set(Class ~ ., load_data("Sonar", "mlbench"), "binomial"),
  "wooldridge::mroz" = table_set(
    inlf ~ nwifeinc + educ + exper + age + kidslt6 + kidsge6 + huseduc + unem + city,
    wooldridge::mroz, "binomial"
  ),
  "datasets::quakes" = table_set(stations ~ ., quakes, "poisson"),
  "survival::pbc" = table_set(Surv(time, status == 2) ~ . - id, na.omit(survival::pbc), "cox"),
  "survival::rotterdam" = table_set(
    Surv(dtime, death) ~ . - pid - rtime - recur, survival::rotterdam, "cox"
  )
)

smooth_fit <- function(x, y, family, new) {
  fit <- scad_fit(x, y, family = family, smooth = TRUE)
  list(predict(fit, new), sum(fit$shape == "curved"))
}

# The same columns are smooth, with mgcv's ten knots if the rows allow.
mgcv_fit <- function(x, y, family, new) {
  data <- as.data.frame(x)
  smooth <- lengths(lapply(data, unique)) >= 10L
  knots <- max(min(10L, (nrow(x) - ncol(x)) %/% sum(smooth)), 3L)
  terms <- ifelse(smooth, sprintf("s(%s, bs = 'cr', k = %d)", names(data), knots), names(data))
  formula <- stats::reformulate(terms, "y")
  data$y <- as.matrix(y)[, 1L]
  fit <- if (family == "cox") {
    data$event <- y[, 2L]
    do.call(mgcv::gam, list(formula, mgcv::cox.ph(), data, quote(event), select = TRUE))
  } else {
    mgcv::bam(formula, family, data, select = TRUE, discrete = family != "gaussian")
  }
  list(predict(fit, as.data.frame(new), discrete = FALSE), NA)
}

draw_columns <- function(n, p, law) {
  matrix(switch(law,
    normal = rnorm(n * p), uniform = runif(n * p, -1.7, 1.7), exponential = rexp(n * p) - 1,
    lognormal = rlnorm(n * p) / 2 - 0.8
  ), n)
}

draw_response <- function(eta, family, spread = 1) {
  n <- length(eta)
  switch(family,
    gaussian = , huber = rnorm(n, eta, spread), binomial = rbinom(n, 1, plogis(eta)),
    poisson = rpois(n, exp(eta)), gamma = rgamma(n, 2, 2 * exp(-eta)),
    cox = survival::Surv(rexp(n, exp(eta)), rbinom(n, 1, 0.7))
  )
}

designs <- utils::read.table(header = TRUE, text = "
  family   n    p  columns     noise
  gaussian 50   5  normal      even
  gaussian 200  10 uniform     even
  gaussian 200  10 exponential even
  gaussian 200  10 lognormal   uneven
  gaussian 1000 10 normal      uneven
  gaussian 100  50 normal      even
  huber    200  10 normal      even
  binomial 500  10 normal      even
  poisson  200  10 uniform     even
  gamma    200  10 normal      even
  cox      300  10 uniform     even
")

# Three straight effects, and with `bend` a parabola in the fourth column.
simulate_fit <- function(design, bend) {
  x <- draw_columns(design$n, design$p, design$columns)
  truth <- function(x) drop(x[, 1:3] %*% c(0.5, -0.5, 0.5)) - bend * pmin(x[, 4], 2)^2
  spread <- if (design$noise == "uneven") sqrt(0.2 + x[, 1]^2) else 1
  y <- draw_response(truth(x), design$family, spread)
  fit <- suppressWarnings(scad_fit(x, y, family = design$family, smooth = TRUE))
  list(fit = fit, x = x, truth = truth)
}

score_shapes <- function(design, reps = 300) {
  set.seed(1)
  straight <- replicate(reps, any(simulate_fit(design, 0)$fit$shape == "curved"))
  curved <- replicate(reps / 3, simulate_fit(design, 0.5)$fit$shape == "curved")
  c(any_false = mean(straight), found = mean(curved[4, ]), others = mean(curved[-4, ]))
}

# Of the first slope, of the parabola's band at the rows, and of the tests that should not reject.
score_coverage <- function(design, reps = 200) {
  set.seed(2)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  rowMeans(na.rm = TRUE, replicate(reps, {
    own <- simulate_fit(design, 0.5)
    summary <- summary(own$fit)
    limits <- confint(own$fit, "V1")
    band <- plot(own$fit, "effects", terms = "V4")$V4
    truth <- own$truth(own$x) - drop(own$x[, 1:3] %*% c(0.5, -0.5, 0.5))
    truth <- truth - mean(truth)
    at_rows <- function(side) stats::approx(band$value, band[[side]], own$x[, 4])$y
    c(
      slope = limits[1] <= 0.5 && 0.5 <= limits[2],
      band = mean(at_rows("lower") <= truth & truth <= at_rows("upper")),
      absent = anova(own$fit, terms = "V5")$p.value < 0.05,
      straight = c(summary$tests["V1", "p.straight"] < 0.05, NA)[1]
    )
  }))
}

by_design <- function(score, designs) {
  cbind(designs, round(100 * t(sapply(split(designs, seq_len(nrow(designs))), score)), 1))
}

run_parts(list(
  untouched = function() {
    methods <- list(
      smooth = smooth_fit, straight = linear_methods$scadrisk, mgcv = mgcv_fit,
      glmnet = linear_methods$glmnet
    )
    save_table("smooth-untouched", real_table(untouched_sets, methods))
  },
  familiar = function() {
    methods <- list(
      smooth = smooth_fit, straight = linear_methods$scadrisk, glmnet = linear_methods$glmnet
    )
    save_table("smooth-familiar", real_table(familiar_sets, methods))
  },
  shapes = function() save_table("smooth-shapes", by_design(score_shapes, designs)),
  coverage = function() save_table("smooth-coverage", by_design(score_coverage, designs[-6, ]))
))
