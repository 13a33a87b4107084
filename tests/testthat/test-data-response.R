test_that("every form of a binary response gives one fit, and classes come back in that form", {
  x <- as.matrix(infert[c("age", "parity", "induced", "spontaneous")])
  case <- infert$case
  expected <- scad_fit(x, case, family = "binomial", tune = "aic")
  predicted <- unname(predict(expected, type = "response") > 0.5)
  forms <- list(
    function(y) y == 1, function(y) c("healthy", "ill")[y + 1],
    function(y) factor(c("well", "ill")[y + 1], c("unused", "well", "ill"))
  )
  for (form in forms) {
    fit <- scad_fit(x, form(case), family = binomial, tune = "aic")
    expect_equal(coef(fit), coef(expected))
    expect_identical(unname(predict(fit, x, type = "class")), form(predicted + 0))
  }
  counts <- scad_fit(x, cbind(case, 1 - case), family = binomial(), tune = "aic")
  expect_equal(counts$path, expected$path)
  expect_equal(dim(predict(fit, x, lambda = c(0.1, 0.01), type = "class")), c(248, 2))
})

test_that("counts, proportions and single trials give one fit", {
  groups <- transform(esoph, size = ncases + ncontrols)
  fit <- function(formula, data, ...) {
    scad_fit(formula, data, family = "binomial", lambda = c(0.05, 0.01), tune = "aic", ...)
  }
  counts <- fit(cbind(ncases, ncontrols) ~ agegp + alcgp, groups)
  shares <- fit(ncases / size ~ agegp + alcgp, groups, weights = size)
  expect_equal(shares$path, counts$path)
  expect_equal(logLik(shares), logLik(counts))
  people <- groups[rep(rep(seq_len(88), 2), c(groups$ncases, groups$ncontrols)), ]
  people$case <- seq_len(nrow(people)) <= sum(groups$ncases)
  singles <- fit(case ~ agegp + alcgp, people)
  expect_equal(coef(singles), coef(counts), tolerance = 1e-5)
  expect_equal(diff(singles$path$deviance), diff(counts$path$deviance), tolerance = 1e-5)
  # A table too small to show a dispersion has the criteria of its single trials.
  cells <- aggregate(cbind(ncases, ncontrols) ~ alcgp + tobgp, groups, sum)
  table <- fit(cbind(ncases, ncontrols) ~ alcgp + tobgp, cells)
  singles <- fit(case ~ alcgp + tobgp, people)
  expect_equal(diff(singles$path$criterion), diff(table$path$criterion), tolerance = 1e-5)
})

test_that("responses that do not suit the family are named", {
  x <- unname(as.matrix(iris[1:2]))
  fit <- function(y, family) scad_fit(x, y, family = family)
  expect_refusal(fit(iris$Species, "gaussian"), "factor.*binomial")
  expect_refusal(fit(cbind(1:150, 1), "gaussian"), "one column")
  expect_refusal(fit(iris$Species, "binomial"), "two classes.*`virginica`")
  expect_refusal(fit(rep(1:2, 75), "binomial"), "is 2 in row 2")
  expect_refusal(fit(rep(TRUE, 150), "binomial"), "one class")
  expect_refusal(fit(factor(c("a", "b", NA))[rep(1:3, 50)], "binomial"), "NA in row 3")
  expect_refusal(fit(cbind(1, 2 - 1:150), "binomial"), "-1 in row 3")
  expect_refusal(fit(2 - 1:150, "poisson"), "-1 in row 3")
  expect_refusal(fit(numeric(150), "poisson"), "Every count")
  expect_refusal(fit(1:150, "cox"), "Surv")
  expect_refusal(fit(cbind(1:150, 0), "cox"), "no events")
  expect_refusal(fit(cbind(1:150, 1:2), "cox"), "2 in row 2")
  expect_refusal(fit(rep(0:1, 75), binomial("probit")), "probit")
  expect_refusal(fit(1:150, Gamma()), "`family`")
  skip_if_not_installed("survival")
  expect_refusal(fit(survival::Surv(1:150), "gaussian"), "cox")
  expect_refusal(fit(survival::Surv(1:150, rep(1, 150), type = "left"), "cox"), "left")
})

test_that("times that differ only by rounding are ties", {
  data <- simulated_fit_data(100, 4, "cox")
  start <- seq(0.1, 10, 0.1)
  blurred <- cbind((start + data$y[, 1] / 10) - start, data$y[, 2])
  expect_gt(length(unique(blurred[, 1])), length(unique(data$y[, 1])))
  fit <- function(y) coef(scad_fit(data$x, y, family = "cox", lambda = 0.02))
  expect_equal(fit(blurred), fit(data$y))
})
