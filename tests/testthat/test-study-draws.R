drawn <- function(design, n, index = 1L, truth = numeric(design$p)) {
  draw_rows(design, draw_batch(design, 3L, n, index, 1L), as.matrix(truth))
}

test_that("a replicate's rows have exactly its moments", {
  x <- small_x()
  designs <- list(
    small_design(), small_design(errors = "laplace"), design_fixed(x, sigma = 2),
    design_fixed(x, weights = seq_len(40)), design_fixed(cbind(x, 0.1, x[, 1] - x[, 2])),
    design_fixed(x, errors = "t", weights = seq_len(40))
  )
  for (design in designs) {
    rows <- drawn(design, 40)
    weights <- design$weights %or% rep(1, 40)
    expected <- stats::cov.wt(cbind(rows$x, rows$y), weights / 40, method = "ML")
    moments <- .Call(
      ffi_study_moments, list(design = design, batch = draw_batch(design, 3L, 40, 1L, 1L))
    )
    expect_equal(moments$mean, expected$center, ignore_attr = TRUE, tolerance = 1e-10)
    expect_equal(moments$spread, expected$cov, ignore_attr = TRUE, tolerance = 1e-10)
  }
})

test_that("errors follow their laws, with variance sigma^2", {
  laws <- list(
    normal = stats::pnorm,
    t = function(q) stats::pt(q * sqrt(5 / 3), 5),
    laplace = function(q) 0.5 + sign(q) * (1 - exp(-sqrt(2) * abs(q))) / 2,
    logistic = function(q) stats::plogis(q * pi / sqrt(3))
  )
  for (law in names(laws)) {
    errors <- drawn(design_gaussian(1, sigma = 3, errors = law), 5e4)$y
    expect_gt(stats::ks.test(errors / 3, laws[[law]])$p.value, 1e-4)
  }
})

test_that("rows completed from moments are independent normals, even in tiny samples", {
  weights <- c(1, 2, 3, 4, 5) / 3
  fixed <- design_fixed(cbind(1:5, c(0, 1, 0, 0, 7)), weights = weights)
  random <- design_gaussian(matrix(c(1, 0.6, 0.6, 1), 2))
  values <- t(vapply(1:3000, function(i) {
    rows <- drawn(random, 4, i)
    c(rows$x %*% solve(random$root), rows$y, drawn(fixed, 5, i)$y * sqrt(weights))
  }, numeric(17)))
  expect_within_error(crossprod(values) / 3000, diag(17), sqrt((1 + diag(17)) / 3000))
  expect_gt(stats::ks.test(values, "pnorm")$p.value, 1e-4)
})

test_that("moments and rows give the same distribution of risk", {
  estimators <- list(est_scad(), est_subset(), est_james_stein())
  for (make in list(small_design, function(...) design_fixed(small_x(12), sigma = 1.5, ...))) {
    run <- function(...) small_study(estimators, design = make(...), n = 12, reps = 4000)$results
    moments <- run()
    rows <- run(errors = function(n) stats::rnorm(n))
    for (measure in c("mrme", "mse", "correct_zeros")) {
      error <- paste0(measure, "_se")
      expect_within_error(
        moments[[measure]], rows[[measure]], sqrt(moments[[error]]^2 + rows[[error]]^2) + 1e-12
      )
    }
  }
})

test_that("binary and count responses have the model's distribution", {
  group <- rep(1:4, each = 2e4)
  eta <- c(-2, 0.3, 6, 12)
  x <- matrix(eta[group] - 1)
  counts <- split(drawn(design_fixed(x, family = "poisson", baseline = 1), 8e4, truth = 1)$y, group)
  for (k in 1:4) {
    cuts <- stats::qpois(c(0.1, 0.5, 0.9), exp(eta[k]))
    expected <- stats::ppois(cuts, exp(eta[k]))
    expect_within_error(
      stats::ecdf(counts[[k]])(cuts), expected, sqrt(expected * (1 - expected) / 2e4)
    )
  }
  ones <- drawn(design_fixed(x, family = "binomial", offset = rep(1, 8e4)), 8e4, truth = 1)$y
  expected <- stats::plogis(eta[1:3])
  expect_within_error(
    tapply(ones, group, mean)[1:3], expected, sqrt(expected * (1 - expected) / 2e4)
  )
})

test_that("a seed leaves the caller's stream alone, and no seed follows it", {
  noisy <- list(est_custom(function(x, y) stats::rnorm(5)), est_lasso(tune = "cv"))
  run <- function(seed) {
    small_study(
      noisy, design = small_design(errors = function(n) stats::runif(n) - 0.5), seed = seed
    )
  }
  with_seed(1, {
    before <- .Random.seed
    first <- run(5)
    expect_identical(.Random.seed, before)
  })
  expect_identical(with_seed(2, run(5))$results, first$results)
  expect_false(identical(run(6)$results, first$results))
  expect_identical(with_seed(3, run(NULL))$results, with_seed(3, run(NULL))$results)
  expect_false(identical(with_seed(4, run(NULL))$results, with_seed(3, run(NULL))$results))
})

test_that("a generator must return n finite numbers", {
  expect_cause(small_study(est_ls(), design = small_design(errors = function(n) 1)), "n finite")
})

test_that("a count is the Poisson quantile at a normal score, however large its mean", {
  counts <- function(mean) {
    drawn(design_fixed(matrix(sin(1:2000)), family = "poisson", baseline = log(mean)), 2000)$y
  }
  scores <- (counts(1e14) - 1e14) / 1e7
  for (mean in c(3, 400, 2e4)) {
    expect_lt(mean(counts(mean) != stats::qpois(stats::pnorm(scores), mean)), 0.01)
  }
})
