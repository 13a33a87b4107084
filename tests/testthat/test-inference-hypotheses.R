test_that("lmtest and car test the unpenalised model", {
  for (package in c("lmtest", "car", "sandwich")) skip_if_not_installed(package)
  formula <- breaks ~ wool + tension
  pairs <- list(
    list(scad_fit(formula, warpbreaks, lambda = 5), lm(formula, warpbreaks)),
    list(
      scad_fit(formula, warpbreaks, family = "poisson", lambda = 5),
      glm(formula, poisson, warpbreaks, epsilon = 1e-12)
    )
  )
  for (pair in pairs) {
    results <- function(model, ...) {
      both <- c("woolB = 0", "tensionM = tensionH")
      test <- car::linearHypothesis(model, both, test = "Chisq", ...)
      list(
        lmtest::coeftest(model, ...)[, ], lmtest::coefci(model, "woolB", 0.9, ...), test$Chisq,
        car::deltaMethod(model, "tensionM / tensionH", ...)$SE
      )
    }
    expect_equal(coef(pair[[1]])[["woolB"]], 0)
    expect_equal(results(pair[[1]], variance = "model"), results(pair[[2]]), tolerance = 1e-5)
    expect_equal(
      results(pair[[1]], vcov. = sandwich::vcovHC), results(pair[[2]], vcov. = sandwich::vcovHC),
      tolerance = 1e-5
    )
  }
  fit <- pairs[[1]][[1]]
  table <- lmtest::coeftest(fit)
  expect_equal(table[, 1:3], lmtest::coeftest(pairs[[1]][[2]], sandwich::vcovHC)[, 1:3])
  expect_equal(car::linearHypothesis(fit, c(0, 1, 0, 0))[2, "Pr(>F)"], table["woolB", 4])
  expect_identical(lmtest::coefci(fit), confint(fit))
  expect_refusal(car::linearHypothesis(fit, "woolB = 0", white.adjust = TRUE), "white.adjust")
  expect_refusal(lmtest::coeftest(fit, vcov. = diag(4), variance = "model"), "not both")
})

test_that("only what collinear columns determine is tested", {
  for (package in c("lmtest", "car")) skip_if_not_installed(package)
  fit <- scad_fit(mpg ~ wt + hp + qsec + both, transform(mtcars, both = wt + qsec), lambda = 0.5)
  peer <- lm(mpg ~ wt + hp + qsec, mtcars)
  table <- lmtest::coeftest(fit, variance = "model")
  expect_equal(table["hp", ], lmtest::coeftest(peer)["hp", ])
  expect_true(all(is.na(table[c("wt", "qsec", "both"), 1])))
  expect_equal(
    car::linearHypothesis(fit, "wt + both = 0", variance = "model")$F,
    car::linearHypothesis(peer, "wt = 0")$F
  )
  expect_refusal(car::linearHypothesis(fit, "wt = 0"), "no error")
  expect_refusal(car::deltaMethod(fit, "wt / hp"), "no error")
})

test_that("tests that would use a shrunken estimate are refused", {
  for (package in c("lmtest", "car", "multcomp")) skip_if_not_installed(package)
  fit <- scad_fit(mpg ~ wt + hp, mtcars, lambda = 1)
  for (refused in c(car::Anova, car::vif, car::Boot, car::confidenceEllipse, car::Confint)) {
    expect_error(refused(fit), class = "scadrisk_argument_error")
  }
  expect_refusal(multcomp::glht(fit, "hp = 0"), "lambda = 0")
  plain <- update(fit, lambda = 0)
  small <- update(plain, . ~ wt)
  expect_refusal(lmtest::lrtest(fit, small), "lambda = 0")
  expect_refusal(lmtest::waldtest(plain, "hp"), "two or more")
  peers <- list(lm(mpg ~ wt + hp, mtcars), lm(mpg ~ wt, mtcars))
  expect_equal(lmtest::lrtest(plain, small)$Chisq, do.call(lmtest::lrtest, peers)$Chisq)
  expect_equal(
    lmtest::waldtest(plain, small, vcov = vcov(peers[[1]]), test = "F")$F,
    do.call(lmtest::waldtest, peers)$F
  )
  expect_equal(coef(multcomp::glht(plain, "hp = 0")), coef(peers[[1]])["hp"])
})

test_that("lrtest() refuses fits that have no likelihood", {
  skip_if_not_installed("lmtest")
  compare <- function(...) {
    fit <- function(formula) scad_fit(formula, warpbreaks, family = "poisson", lambda = 0, ...)
    lmtest::lrtest(fit(breaks ~ tension), fit(breaks ~ tension + wool))
  }
  expect_error(compare(cluster = gl(18, 3)), class = "scadrisk_argument_error")
  expect_error(compare(weights = sqrt(1:54)), class = "scadrisk_argument_error")
})

test_that("glht() compares a factor's levels as it does for lm()", {
  skip_if_not_installed("multcomp")
  data <- transform(warpbreaks, z = sin(1:54), grade = as.ordered(tension))
  pairs <- multcomp::mcp(tension = "Tukey")
  compare <- function(formula, pairs, ...) {
    fit <- scad_fit(formula, data, lambda = 0, ...)
    own <- multcomp::glht(fit, pairs, vcov. = vcov(fit, variance = "model"))
    peer <- multcomp::glht(lm(formula, data, ...), pairs)
    expect_equal(list(coef(own), vcov(own), own$df), list(coef(peer), vcov(peer), peer$df))
  }
  compare(breaks ~ z + wool + tension, pairs)
  compare(breaks ~ 0 + tension + wool, pairs)
  compare(breaks ~ wool * z + tension, pairs, contrasts = list(tension = "contr.sum"))
  compare(breaks ~ poly(z, 2) + grade, multcomp::mcp(grade = "Dunnett"))
  counts <- scad_fit(breaks ~ z + tension, data, family = "poisson", lambda = 0, intercept = FALSE)
  peer <- glm(breaks ~ z + tension, poisson, data)
  expect_equal(
    coef(multcomp::glht(counts, pairs)), coef(multcomp::glht(peer, pairs)), tolerance = 1e-5
  )
  expect_refusal(multcomp::glht(update(counts, lambda = 1), pairs), "lambda = 0")
})
