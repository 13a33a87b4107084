test_that("each family's functions are those of glm()", {
  eta <- c(-3, -0.2, 0, 1.5)
  for (name in families_with("has_mean")) {
    family <- family_of(name)
    peer <- get0(name, asNamespace("stats"), inherits = FALSE)
    if (is.null(peer)) next
    peer <- peer()
    y <- c(0, 1, 0.25, 1)
    expect_equal(family$link, peer$link)
    expect_equal(family$mean(eta), peer$linkinv(eta))
    expect_equal(family$variance(eta), peer$variance(peer$linkinv(eta)))
    expect_equal(family$unit_deviance(y, eta), peer$dev.resids(y, peer$linkinv(eta), rep(1, 4)))
  }
})

test_that("working weights are those of glm()", {
  weights <- mean_one(rep_len(1:3, nrow(infert)))
  for (family in list(binomial(), poisson(), gaussian())) {
    fit <- scad_fit(case ~ age + induced, infert, family = family, weights = weights, lambda = 0)
    peer <- glm(case ~ age + induced, family, infert, weights = weights, epsilon = 1e-14) |>
      suppressWarnings()
    expect_equal(weights(fit, "working"), weights(peer, "working"), tolerance = 1e-6)
    expect_equal(c(nobs(fit), df.residual(fit)), c(nobs(peer), df.residual(peer)))
  }
  expect_refusal(df.residual(fit, lambda = 1), "`lambda`")
  data <- simulated_fit_data(40, 3, "cox")
  expect_refusal(weights(scad_fit(data$x, data$y, family = "cox", lambda = 0), "working"), "`type`")
})
