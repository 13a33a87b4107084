test_that("with the model's variance each term's test is drop1()'s", {
  formula <- mpg ~ factor(cyl) + poly(wt, 2) + hp
  expected <- drop1(lm(formula, mtcars), test = "F")[-1L, ]
  for (group in list(NULL, FALSE)) {
    tests <- anova(scad_fit(formula, mtcars, group = group), variance = "model")
    expect_equal(rownames(tests), rownames(expected))
    expect_equal(tests$df, expected$Df)
    expect_equal(tests$statistic, expected$`F value`)
    expect_equal(tests$p.value, expected$`Pr(>F)`)
    expect_equal(tests$q.value, p.adjust(expected$`Pr(>F)`, "BH"))
  }
})

test_that("a single coefficient's p-value is where its interval reaches zero", {
  for (family in c("gaussian", "poisson")) {
    fit <- scad_fit(carb ~ hp + am, mtcars, family = family)
    level <- 1 - anova(fit)["am", "p.value"]
    expect_equal(min(abs(confint(fit, "am", level))), 0)
  }
})

test_that("a factor's robust test is near Welch's, whatever the reference", {
  set.seed(1)
  data <- data.frame(f = gl(6, 20), y = rnorm(120, rep(c(0, 0.6), 60)[order(rep(1:2, 60))], 1:2))
  tests <- anova(scad_fit(y ~ f, data))
  expect_equal(log(tests$p.value), log(oneway.test(y ~ f, data)$p.value), tolerance = 0.05)
  expect_equal(anova(scad_fit(y ~ relevel(f, "4"), data))$p.value, tests$p.value)
  table <- scad_fit(y ~ f, data, counts = rep(1:2, 60))
  rows <- scad_fit(y ~ f, data[rep(1:120, rep(1:2, 60)), ])
  expect_equal(anova(table)$p.value, anova(rows)$p.value)
})

test_that("classes share a test, and a wide fit tests a factor as a whole", {
  skip_if_not_installed("nnet")
  tests <- anova(scad_fit(factor(gear) ~ mpg, mtcars, family = "multinomial"), variance = "model")
  peer <- nnet::multinom(factor(gear) ~ mpg, mtcars, trace = FALSE, reltol = 1e-14)
  slopes <- coef(peer)[, 2L]
  wald <- sum(slopes * solve(vcov(peer)[c(2L, 4L), c(2L, 4L)], slopes))
  expect_equal(tests$statistic * tests$df, wald, tolerance = 1e-4)
  set.seed(1)
  data <- data.frame(f = gl(3, 30), matrix(rnorm(90 * 100), 90))
  data$y <- 2 * (data$f == "2") + rnorm(90)
  fit <- scad_fit(y ~ ., data, lambda = 0.3)
  expect_equal(anova(fit)["f", "df"], 2L)
  expect_equal(rownames(subset(anova(fit), q.value < 0.1)), "f")
  expect_equal(confint(fit, "f"), confint(fit, c("f2", "f3")))
  expect_match(printed(summary(fit)), "tested as a whole")
})

test_that("what cannot be tested says why", {
  fit <- scad_fit(mpg ~ wt + factor(carb), mtcars)
  expect_equal(anova(fit)$df, c(1L, 3L)) # two levels have one row
  few <- scad_fit(weight ~ factor(Time), ChickWeight, cluster = as.integer(Chick) %% 6)
  expect_match(printed(anova(few)), "too few rows or clusters")
  expect_error(anova(fit, fit), "one fit", class = "scadrisk_argument_error")
  expect_error(anova(fit, terms = "carb"), "carb", class = "scadrisk_argument_error")
  expect_error(anova(fit, test = "F"), "test", class = "scadrisk_argument_error")
})

test_that("with several classes, a factor's test draws its degrees of freedom from every level", {
  set.seed(1)
  f <- gl(5, 30)
  y <- cut(2 * (f == "4") + rlogis(150), c(-Inf, -0.7, 0.7, Inf))
  fit <- scad_fit(y ~ f, data.frame(y, f), family = "multinomial", lambda = 1)
  tests <- anova(fit)
  expect_lt(tests$p.value, pf(tests$statistic, 8, 30, lower.tail = FALSE))
  expect_gt(tests$p.value, anova(fit, variance = "model")$p.value)
})

test_that("tidy() keeps the tests, and names their terms", {
  skip_if_not_installed("generics")
  tests <- anova(scad_fit(mpg ~ factor(cyl) + wt, mtcars, lambda = 1))
  tidied <- generics::tidy(tests)
  expect_equal(tidied$term, c("factor(cyl)", "wt"))
  expect_equal(tidied[-1], tests[TRUE, ], ignore_attr = TRUE)
  none <- anova(scad_fit(mpg ~ wt, mtcars, lambda = 99), method = "double")
  expect_equal(nrow(generics::tidy(none)), 0L)
})

test_that("a joint test does not depend on the reference, even if that level is rare", {
  set.seed(1)
  data <- data.frame(f = factor(rep(1:4, c(4, 30, 30, 16))), z = rnorm(80))
  responses <- list(
    gaussian = rnorm(80), huber = rt(80, 3), binomial = rbinom(80, 1, 0.4), poisson = rpois(80, 2),
    cox = cbind(rexp(80), 1), multinomial = gl(3, 1, 80)
  )
  for (family in names(responses)) {
    data$y <- responses[[family]]
    p <- function(formula, ...) {
      anova(scad_fit(formula, data, family = family, lambda = 9), ...)$p.value[1L]
    }
    expect_equal(p(y ~ relevel(f, "3") + z), p(y ~ f + z), tolerance = 1e-4)
  }
})

test_that("a term's identical twins are named, and columns that only look alike are not", {
  set.seed(1)
  x <- replicate(60, sample(rep(0:1, 20)))
  colnames(x) <- paste0("x", 1:60)
  x[, c("x7", "x9")] <- x[, "x2"]
  x[, "x5"] <- x[, "x4"]
  y <- 4 * x[, "x2"] + rnorm(40)
  for (stored in list(x, Matrix::Matrix(x, sparse = TRUE))) {
    fit <- scad_fit(stored, y, lambda = 0.8)
    expect_match(printed(anova(fit)), "`x2` is duplicated by `x7`, `x9`, so")
    expect_no_match(printed(anova(fit)), "x4|x5")
  }
  expect_match(printed(summary(fit)), "`x2` is duplicated by `x7`, `x9`, so")
  expect_match(printed(anova(fit, terms = "x7")), "`x7` is duplicated by `x2`, `x9`, so")
  x[1L, "x5"] <- 7
  narrow <- scad_fit(x[, 1:6], y, weights = rep(0:1, c(1, 39)), lambda = 0.8)
  expect_match(printed(anova(narrow)), "`x4` is duplicated by `x5`, so")
})
