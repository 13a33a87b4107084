test_that("each family's functions are those of glm()", {
  eta <- c(-3, -0.2, 0, 1.5)
  for (name in families_with("has_mean")) {
    family <- family_of(name)
    peer <- get0(name, asNamespace("stats"))
    if (is.null(peer)) next
    peer <- peer()
    y <- c(0, 1, 0.25, 1)
    expect_equal(family$link, peer$link)
    expect_equal(family$mean(eta), peer$linkinv(eta))
    expect_equal(family$variance(eta), peer$variance(peer$linkinv(eta)))
    expect_equal(family$unit_deviance(y, eta), peer$dev.resids(y, peer$linkinv(eta), rep(1, 4)))
  }
})

test_that("whole-number weights and trials count rows, outside the gaussian family", {
  x <- cbind(1:4 + 0)
  count <- function(family, y, weights) model_data(family, x, y, "y", weights, NULL, NULL)$count
  y <- c(0, 1, 1, 0)
  expect_equal(count("binomial", y, c(2, 3, 0, 1)), 6)
  expect_equal(count("poisson", y, c(2, 3, 0, 1)), 6)
  expect_equal(count("cox", cbind(1:4, y), rep(2, 4)), 8)
  expect_equal(count("binomial", cbind(1:4, 4:1), NULL), 20)
  expect_equal(count("binomial", cbind(1:4, 4:1), c(2, 1, 1, 1)), 25)
  expect_null(count("gaussian", y, c(2, 3, 0, 1)))
  expect_null(count("binomial", y, c(2, 3, 0.5, 1)))
  expect_null(count("binomial", y, c(1, 1, 0, 1)))
})

test_that("working weights are those of glm()", {
  weights <- rep_len(1:3, nrow(infert))
  for (family in list(binomial(), poisson(), gaussian())) {
    fit <- scad_fit(case ~ age + induced, infert, family = family, weights = weights, lambda = 0)
    peer <- glm(case ~ age + induced, family, infert, weights = weights, epsilon = 1e-14)
    expect_equal(weights(fit, "working"), weights(peer, "working"), tolerance = 1e-6)
    expect_equal(c(nobs(fit), df.residual(fit)), c(nobs(peer), df.residual(peer)))
  }
  expect_refusal(df.residual(fit, lambda = 1), "`lambda`")
  data <- simulated_fit_data(40, 3, "cox")
  expect_refusal(weights(scad_fit(data$x, data$y, family = "cox", lambda = 0), "working"), "`type`")
})
