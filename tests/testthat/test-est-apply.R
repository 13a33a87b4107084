linear_estimators <- list(
  est_ls(), est_subset(), est_pretest(), est_threshold(), est_james_stein(), est_bridge(),
  est_ridge(), est_garrote(), est_adaptive_lasso()
)

test_that("columns of any size give the same estimates", {
  x <- as.matrix(swiss[-1])
  units <- c(1e-280, 1, 1e280, -1e60, 1)
  for (estimator in linear_estimators) {
    expect_equal(
      est_apply(estimator, x * rep(units, each = 47), swiss$Fertility) * c(1, units),
      est_apply(estimator, x, swiss$Fertility)
    )
  }
})

test_that("constant and collinear columns are named, and shift nothing", {
  x <- cbind(one = 0.1, swiss[-1], sum = swiss$Catholic + swiss$Education)
  for (estimator in linear_estimators) {
    expect_warning(
      estimate <- est_apply(estimator, x, swiss$Fertility), "`one`, `sum`",
      class = "scadrisk_dropped_warning"
    )
    clean <- est_apply(estimator, swiss[-1], swiss$Fertility)
    expect_equal(estimate, c(clean, one = 0, sum = 0)[names(estimate)])
  }
  expect_cause(est_apply(est_ls(), x["one"], swiss$Fertility), "constant", "data")
  expect_cause(risk_study(design_fixed(x), theta = c(Catholic = 1)), "`one`, `sum`", "data")
})

test_that("a factor is protected by its name", {
  levels <- c("Speciesversicolor", "Speciesvirginica")
  for (make in list(function(p) est_subset(100, p), function(p) est_scad(protect = p))) {
    estimate <- est_apply(make("Species"), iris[-1], iris[[1]])
    expect_true(all(estimate[levels] != 0))
    expect_identical(estimate, est_apply(make(levels), iris[-1], iris[[1]]))
    study <- risk_study(design_fixed(iris[-1]), make("Species"), numeric(5), reps = 5, seed = 1)
    expect_identical(study$coefficients$zero[4:5], c(0, 0))
  }
})
