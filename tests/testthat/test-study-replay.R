test_that("scad_fit() on a replayed replicate returns the study's estimate", {
  x <- small_x()
  cases <- list(
    list(small_design(), list()),
    list(small_design(errors = "t"), list(penalty = "mcp", tune = "bic", standardize = FALSE)),
    list(
      small_design(),
      list(intercept = FALSE, solver = "local", control = scad_control(start = "ols"))
    ),
    list(small_design(), list(solver = "lqa", a = c(3, 4))),
    list(small_design(), list(solver = "global", penalty_factor = c(0, 1, 2, 1, 1), alpha = 0.7)),
    list(small_design(), list(penalty = "lasso", tune = "cv")),
    list(design_fixed(x, weights = 1:40, offset = x[, 1]^2, baseline = 3), list()),
    list(design_fixed(x, baseline = 3), list(intercept = FALSE)),
    list(design_fixed(x[, c(1:4, 1)]), list()),
    list(design_fixed(x[1:5, ]), list(lambda = 0.3)),
    list(design_fixed(small_x(200), family = "binomial"), list(family = "binomial")),
    list(design_fixed(x / 2, family = "poisson", offset = x[, 2] / 4), list(family = "poisson"))
  )
  for (case in cases) {
    design <- case[[1]]
    study <- small_study(
      list(fit = do.call(est_scad, case[[2]])),
      design = design, n = nrow(design$x) %or% 40, reps = 4, keep = TRUE, comparator = est_oracle()
    )
    for (rep in 1:4) {
      one <- replay(study, gamma = 3, rep = rep)
      fit <- do.call(
        scad_fit,
        c(one[c("x", "y")], case[[2]], list(weights = design$weights, offset = design$offset))
      )
      expect_identical(one$estimates$fit, unname(study$estimates[rep, , "3", 1, 1]))
      expect_equal(one$estimates$fit, unname(utils::tail(coef(fit), 5)), tolerance = 1e-5)
    }
  }
})

test_that("at a huge n a replicate is its moments", {
  study <- small_study(list(ls = est_ls(TRUE)), n = 1e9)
  one <- replay(study, gamma = 3, rep = 2)
  expect_null(one$x)
  spread <- one$moments$spread
  expect_equal(
    1e4 * (solve(spread[1:5, 1:5], spread[1:5, "y"]) - one$theta),
    1e4 * (one$estimates$ls - one$theta)
  )
})

test_that("replay() names what it cannot find", {
  study <- small_study(est_ls())
  expect_cause(replay(study, n = 41, gamma = 0), "`n` must be one of")
  expect_cause(replay(study), "`gamma` must be one of")
  expect_cause(replay(study, gamma = 0, rep = 7), "`rep`")
  expect_cause(replay(list()), "`study`")
})

test_that("est_apply() gives the study's estimate on the same data", {
  estimators <- list(
    est_ls(), est_oracle(), est_scad(protect = 3), est_adaptive_lasso(), est_bridge(), est_ridge(),
    est_garrote(), est_subset(), est_pretest(), est_hodges(), est_james_stein(),
    est_custom(function(x, y) colMeans(x * y))
  )
  study <- small_study(estimators, design = small_design(intercept = TRUE))
  one <- replay(study, gamma = 3)
  for (i in seq_along(estimators)) {
    applied <- est_apply(estimators[[i]], one$x, one$y, if (i == 2L) one$theta)
    expect_equal(unname(utils::tail(applied, 5)), one$estimates[[i]], tolerance = 1e-5)
  }
})

test_that("est_apply() takes data as lm() does", {
  expect_equal(est_apply(est_ls(), iris[-1], iris[[1]]), coef(stats::lm(Sepal.Length ~ ., iris)))
  expect_equal(
    est_apply(est_ls(FALSE), iris[-1], iris[[1]]), coef(stats::lm(Sepal.Length ~ . - 1, iris))
  )
  expect_equal(
    est_apply(est_ls(), longley[-7], longley$Employed), coef(stats::lm(Employed ~ ., longley))
  )
  expect_equal(est_apply(est_hodges(intercept = FALSE), rep(1, 16), rep(0.6, 16)), c(V1 = 0.6))
  expect_equal(est_apply(est_hodges(intercept = FALSE), rep(1, 16), rep(0.4, 16)), c(V1 = 0))
  expect_cause(est_apply(est_ls(), mtcars[-1], 1:3), "`y` has 3", "data")
  expect_cause(est_apply(est_oracle(), mtcars[-1], mtcars$mpg), "`theta`")
})

test_that("at a given lambda, a study reaches the local minimum that scad_fit() reaches", {
  settings <- list(lambda = 0.1, solver = "local", intercept = FALSE)
  study <- risk_study(
    design_gaussian(0.9 + 0.1 * diag(15)), list(scad = do.call(est_scad, settings)),
    theta = rep(c(0.5, -0.5, 0), 5), n = 30, reps = 60, seed = 1
  )
  gaps <- vapply(1:60, function(rep) {
    replicate <- replay(study, 30, 0, rep)
    fit <- do.call(scad_fit, c(list(replicate$x, replicate$y), settings))
    max(abs(coef(fit) - replicate$estimates$scad))
  }, 0)
  expect_lt(max(gaps), 1e-5)
})
