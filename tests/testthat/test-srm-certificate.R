test_that("a selection is certified by its criterion, under any rule with a guarantee", {
  data <- srm_data(960)
  fit <- srm_fit(data$x, data$y, penalty = "gaussian")
  expect_equal(srm_certificate(fit)$bound, min(fit$models$criterion))
  expect_gt(srm_certificate(fit, level = 0.999)$bound, srm_certificate(fit)$bound)
  by_bic <- srm_fit(data$x, data$y, penalty = "bic")
  expect_error(srm_certificate(by_bic), "`newdata`", class = "scadrisk_argument_error")
  expect_equal(srm_certificate(by_bic, "gaussian")$bound, fit$models$criterion[by_bic$selected])
})

test_that("a SCAD fit pays for the full model or for all subsets", {
  certify <- function(p, cover) {
    data <- srm_data(400, c(srm_theta, numeric(p - 8)))
    fit <- scad_fit(data$x, data$y, lambda = 0.3, intercept = FALSE, solver = "local")
    expect_identical(sum(coef(fit) != 0), 3L)
    certificate <- srm_certificate(fit, "gaussian", cover = cover)
    expect_equal(certificate$bound, mean(residuals(fit)^2) * exp(certificate$penalty))
    certificate
  }
  penalty <- function(d, count) one_gaussian_penalty(400, d, count)
  expect_equal(certify(8, "full")$penalty, penalty(8, 1))
  expect_equal(certify(8, "subsets")$penalty, penalty(3, 9 * 56))
  expect_equal(certify(8, "auto")$penalty, penalty(8, 2))
  expect_equal(certify(500, "auto")$penalty, penalty(3, 2 * 501 * choose(500, 3)))
  expect_true(certify(500, "full")$vacuous)
})

test_that("certificates of SCAD fits cover their true risk", {
  theta <- srm_theta + c(0, 0, 1, 1, 0, 1, 1, 1) * 4 / sqrt(100)
  covered <- vapply(1:60, function(seed) {
    data <- srm_data(200, theta, seed)
    fit <- scad_fit(data$x[1:100, ], data$y[1:100], solver = "local")
    error <- coef(fit)[-1] - theta
    risk <- 1 + coef(fit)[[1]]^2 + drop(error %*% srm_sigma() %*% error)
    held_out <- srm_certificate(fit, "gaussian", newdata = data$x[-(1:100), ], y = data$y[-(1:100)])
    risk <= c(srm_certificate(fit, "gaussian")$bound, held_out$bound)
  }, c(NA, NA))
  expect_gte(min(rowMeans(covered)), 0.95)
})

test_that("held-out rows certify a logistic fit's Brier score", {
  flowers <- droplevels(iris[51:150, ])
  held_out <- flowers[c(TRUE, FALSE), ]
  held_out$Sepal.Length[1] <- NA
  fit <- scad_fit(
    Species ~ Sepal.Length, flowers[c(FALSE, TRUE), ], family = "binomial", lambda = 0
  )
  expect_error(srm_certificate(fit, "bootstrap"), "`newdata`", class = "scadrisk_argument_error")
  certificate <- srm_certificate(fit, "hoeffding", newdata = held_out, loss_bound = 1)
  errors <- (held_out$Species == "virginica") - predict(fit, held_out, type = "response")
  expect_equal(certificate$bound, mean(errors[-1]^2) + sqrt(log(2 / 0.05) / (2 * 49)))
  expect_output(print(certificate), "1 dropped")
})

test_that("bounded data and the bootstrap certify a SCAD fit as its full model", {
  case <- with_seed(1, srm_discrete_case(3, n = 500))
  fit <- scad_fit(case$x, case$y, solver = "local")
  full <- function(...) srm_fit(case$x, case$y, models = list(1:3), ...)$models$penalty
  expect_equal(srm_certificate(fit, "bootstrap")$penalty, full(penalty = "bootstrap"))
  expect_equal(
    srm_certificate(fit, "rademacher", cover = "full", radius = 2, loss_bound = 25)$penalty,
    full(penalty = "rademacher", radius = 2, loss_bound = 25)
  )
  expect_error(
    srm_certificate(fit, "rademacher", radius = 0.01, loss_bound = 25), "beyond `radius`",
    class = "scadrisk_error"
  )
  expect_error(srm_certificate(fit), "`newdata`", class = "scadrisk_argument_error")
})

test_that("supports pay for searched columns that are left out of the data", {
  data <- srm_data(300, c(srm_theta, numeric(192)))
  colnames(data$x) <- paste0("x", 1:200)
  path <- scad_fit(data$x, data$y, lambda = c(1, 0.5), tune = "bic")
  refit <- function(kept, rule) srm_fit(data$x[, kept], data$y, models = path, penalty = rule)
  expect_equal(refit(1:8, "gaussian")$models, refit(1:200, "gaussian")$models)
  expect_error(refit(1:8, "bootstrap"), "lack 192", class = "scadrisk_data_error")
})
