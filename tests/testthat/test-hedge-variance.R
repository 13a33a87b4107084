test_that("the robust hedge equals its definition in plain R", {
  set.seed(1)
  x <- matrix(rnorm(700 * 5), 700) %*% chol(ar_covariance(5))
  weights <- rexp(700)
  # Single rows, small clusters, and one that is too large for any buffer.
  for (cluster in list(NULL, sample(200, 700, TRUE), pmax(sample(700) %/% 5, 120))) {
    for (family in c("gaussian", "poisson", "binomial")) {
      y <- rnbinom(700, exp(x[, 1]), mu = exp(1 + x[, 2] / 4))
      if (family == "binomial") y <- +(y > 1)
      quasi <- if (family == "binomial") "quasibinomial" else family
      full <- glm(y ~ x, quasi, weights = weights, control = list(epsilon = 1e-14))
      scores <- weights * (y - fitted(full))
      units <- cluster %or% seq_along(y)
      robust <- plain_robust(cbind(1, x), full$weights, scores, units, family != "poisson")
      fit <- scad_fit(x, y, family = family, weights = weights, cluster = cluster, lambda = 1)
      expect_equal(
        coef(risk_hedge(fit))[-1], plain_berger(coef(full)[-1], robust, cov.wt(x, weights)$cov),
        tolerance = 1e-5, ignore_attr = TRUE
      )
    }
  }
})

# The hedge's mean model error over the unpenalised fit's, less three standard errors.
least_ratio <- function(x, truth, respond, ..., reps = 60, variance = "robust") {
  centred <- scale(x, scale = FALSE)
  refit <- function() scad_fit(x, respond(drop(centred %*% truth)), ..., lambda = 100)
  losses <- replicate(reps, {
    hedge <- risk_hedge(refit(), variance = variance)
    colSums((centred %*% (utils::tail(cbind(hedge$full, coef(hedge)), ncol(x)) - truth))^2)
  })
  ratio <- mean(losses[2, ]) / mean(losses[1, ])
  ratio - 3 * sd(losses[2, ] - ratio * losses[1, ]) / sqrt(reps) / mean(losses[1, ])
}

test_that("the hedge holds where the model's variance makes it several times worse", {
  set.seed(2)
  rare <- outer(ceiling(1:200 / 8), 1:8, "==") + 0
  x <- matrix(rnorm(200 * 8), 200)
  rounded <- function(mean) floor(mean + runif(200))
  cases <- list(
    list(rare, rep(c(0.3, -0.3), 4), function(eta) eta + (1 - 0.7 * rowSums(rare)) * rnorm(200)),
    list(x, rep(0.04, 8), function(eta) rounded(4 * exp(eta)), family = "poisson"),
    list(x, rep(0.06, 8), family = "binomial", function(eta) {
      successes <- rounded(20 * plogis(eta))
      cbind(successes, 20 - successes)
    })
  )
  for (case in cases) {
    expect_lt(do.call(least_ratio, case), 1.02)
    expect_gt(do.call(least_ratio, c(case, variance = "model")), 2)
  }
})

test_that("it holds in model error where one column carries a cluster's effect", {
  set.seed(3)
  cluster <- rep(1:40, 10)
  x <- cbind(rnorm(40)[cluster], matrix(rnorm(400 * 7), 400))
  respond <- function(eta) eta + 2 * rnorm(40)[cluster] + rnorm(400)
  for (size in c(0.5, 1)) {
    expect_lt(least_ratio(x, c(size, numeric(7)), respond, cluster = cluster, reps = 150), 1.02)
  }
})

test_that("under even errors it gains nearly as much as with the model's variance", {
  set.seed(4)
  estimators <- list(model = est_hedge(), robust = est_hedge(variance = "robust"))
  design <- design_gaussian(ar_covariance(8))
  risks <- risk_study(design, estimators, paper_theta, n = 100, reps = 1000)$results$rel_me
  expect_lt(risks[2], risks[1] + 0.04)
})

test_that("counts are repeated rows, and weights have no scale, in every family", {
  set.seed(5)
  x <- matrix(rnorm(70 * 5), 70)
  responses <- hedge_responses(x[, 1] / 2)
  counts <- rpois(70, 1.5)
  rows <- rep(1:70, counts)
  for (k in seq_along(responses)) {
    for (weights in list(NULL, rexp(70))) {
      for (cluster in list(NULL, sample(25, 70, TRUE))) {
        hedge <- function(rows, weights, ...) {
          fit <- scad_fit(
            x[rows, ], rows_of(responses[[k]], rows), ...,
            family = names(responses)[k], weights = weights[rows], cluster = cluster[rows],
            lambda = 0.1
          )
          risk_hedge(fit)[c("coefficients", "risk")]
        }
        counted <- hedge(1:70, weights, counts = counts)
        expect_equal(counted, hedge(rows, weights), tolerance = 1e-5)
        scaled <- (weights %or% rep(1, 70)) * 1234.5
        expect_equal(counted, hedge(1:70, scaled, counts = counts), tolerance = 1e-5)
      }
    }
  }
})

test_that("amounts have the same hedge in any unit", {
  slopes <- function(unit) {
    fit <- scad_fit(unit * hp ~ wt + qsec + am + vs, mtcars, family = "poisson", lambda = 1)
    coef(risk_hedge(fit))[-1]
  }
  expect_equal(slopes(1e-4), slopes(1), tolerance = 1e-5)
})

test_that("a small table of trials is hedged as its outcomes are", {
  cells <- as.data.frame(UCBAdmissions)
  table <- cbind(cells[cells$Admit == "Admitted", ], no = cells$Freq[cells$Admit == "Rejected"])
  trials <- scad_fit(cbind(no, Freq) ~ Gender + Dept, table, family = "binomial", lambda = 0.01)
  single <- scad_fit(Admit ~ Gender + Dept, cells, counts = Freq, family = "binomial", lambda = 1)
  expect_equal(coef(risk_hedge(trials)), coef(risk_hedge(single)), tolerance = 1e-5)
})

test_that("a level of one row does not stop the others' shrinkage", {
  set.seed(6)
  x <- cbind(matrix(rnorm(200 * 5), 200), 1:200 == 1)
  hedge <- risk_hedge(scad_fit(x, rnorm(200), lambda = 1))
  expect_lt(sum(coef(hedge)[2:6]^2), sum(hedge$full[2:6]^2) / 4)
})

test_that("the model's variance is refused where it has no claim", {
  model <- function(...) risk_hedge(scad_fit(..., mtcars, lambda = 1), variance = "model")
  expect_cause(model(mpg ~ wt + hp + am, cluster = 1:32 %/% 2), "clusters")
  expect_cause(model(mpg ~ wt + hp + am, family = "huber"), "no likelihood")
  expect_cause(model(mpg ~ wt + hp + am, family = "poisson"), "no count")
  expect_cause(model(carb ~ wt + hp + am, family = "poisson", weights = sqrt(1:32)), "weights")
  expect_cause(est_hedge(variance = "HC3"), "`variance`")
})

test_that("small strata are the hedge's clusters", {
  data <- simulated_fit_data(180, 4, "cox")
  sets <- rep(1:60, 3)
  hedged <- function(...) {
    coef(risk_hedge(scad_fit(data$x, data$y, family = "cox", strata = sets, lambda = 0.05, ...)))
  }
  expect_equal(hedged(), hedged(cluster = sets))
})
