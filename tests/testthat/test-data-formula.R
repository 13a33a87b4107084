mixed_frame <- function(n = 60, extra = 0) {
  with_seed(4, {
    frame <- data.frame(
      y = rnorm(n), u = rnorm(n), f = factor(sample(letters[1:3], n, TRUE)), v = runif(n) + 1,
      g = sample(c("p", "q"), n, TRUE), o = ordered(sample(1:4, n, TRUE)), flag = rnorm(n) > 0,
      day = as.Date("2020-01-01") + sample(900, n), count = sample(9L, n, TRUE)
    )
    frame[["caf\u00e9 cr\u00e8me"]] <- rnorm(n)
    frame$m <- matrix(rnorm(2 * n), n)
    for (j in seq_len(extra)) {
      frame[[paste0("z", j)]] <- if (j %% 25) rnorm(n) else factor(sample(3, n, TRUE))
    }
    frame
  })
}

expect_model_matrix <- function(formula, data, contrasts = NULL) {
  expected <- model.matrix(formula, data, contrasts.arg = contrasts)
  slopes <- attr(expected, "assign") > 0
  read <- read_formula(formula, data, contrasts = contrasts)
  testthat::expect_equal(read$x, expected[, slopes, drop = FALSE], info = deparse1(formula))
  testthat::expect_equal(read$design$assign, attr(expected, "assign")[slopes])
  testthat::expect_equal(newdata_matrix(read, data[3, rev(names(data))]), read$x[3, , drop = FALSE])
}

test_that("random formulas give the columns of model.matrix()", {
  frame <- mixed_frame()
  atoms <- c(
    "u", "f", "g", "o", "flag", "day", "count", "m", "log(v)", "poly(v, 2)", "factor(count)"
  )
  with_seed(5, for (trial in 1:80) {
    terms <- replicate(sample(4, 1), {
      paste(sample(atoms, sample(c(1, 1, 2, 3), 1)), collapse = sample(c(":", "*", "/"), 1))
    })
    expect_model_matrix(reformulate(terms, "y", intercept = runif(1) < 0.7), frame)
  })
})

test_that("a dot expands as in lm(), in narrow and wide data", {
  formulas <- list(
    y ~ ., log(v) ~ . - u, y ~ . - 1, y ~ 0 + ., y ~ -1 + . + u:g, y ~ count + . + f * u + I(v^2),
    y ~ . - f - g - o - flag + u:f - 1, y ~ . + offset(v) - count + count,
    y ~ (.) - f, y ~ . + u + .
  )
  for (frame in list(mixed_frame(), mixed_frame(extra = 110))) {
    for (formula in formulas) expect_model_matrix(formula, frame)
  }
  frame <- mixed_frame(extra = 110)
  expect_model_matrix(reformulate(c(paste0("z", 110:1), "z7", "z3:z25"), "y"), frame)
  expect_model_matrix(y ~ .^2, mixed_frame()[1:5])
})

test_that("contrasts come from the argument, the factor or the option", {
  frame <- mixed_frame()
  expect_model_matrix(y ~ f * u + o, frame, list(f = "contr.sum", o = contr.helmert))
  expect_model_matrix(y ~ f, frame, list(f = cbind(slope = c(-1, 0, 1))))
  contrasts(frame$f) <- contr.helmert(3)
  expect_model_matrix(y ~ f + g, frame)
  old <- options(contrasts = c("contr.sum", "contr.poly"))
  on.exit(options(old))
  expect_model_matrix(y ~ f + g + flag, frame)
  expect_refusal(scad_fit(y ~ f, frame, contrasts = list(h = "contr.sum")), "`h`")
})

test_that("a formula on 20,000 columns fits, predicts and updates", {
  x <- with_seed(1, matrix(rnorm(20 * 20000), 20))
  frame <- data.frame(y = 5 * x[, 7], x)
  fit <- scad_fit(y ~ ., frame, lambda = 1)
  expect_equal(unname(coef(fit)), unname(coef(scad_fit(x, frame$y, lambda = 1))))
  expect_equal(predict(fit, frame[rev(names(frame))]), fitted(fit))
  expect_false("X7" %in% names(coef(update(fit, . ~ . - X7))))
})

test_that("missing values, subsets and offsets are treated as in lm()", {
  for (extra in c(0, 110)) {
    frame <- mixed_frame(200, extra)
    frame$u[c(3, 9)] <- NA
    frame$g[20] <- NA
    least <- 2
    fit <- scad_fit(y ~ . + offset(v^2), frame,
      lambda = 0, subset = count > least, weights = v, offset = log(count), na.action = na.exclude
    )
    peer <- lm(y ~ . + offset(v^2), frame,
      subset = count > least, weights = v, offset = log(count), na.action = na.exclude
    )
    expect_equal(coef(fit), coef(peer))
    expect_equal(residuals(fit), residuals(peer))
    expect_equal(predict(fit), predict(peer))
    expect_equal(predict(fit, frame), predict(peer, frame))
  }
  expect_output(print(scad_fit(Ozone ~ ., airquality)), "42 rows dropped for missing values")
  expect_refusal(scad_fit(Ozone ~ ., airquality, na.action = na.fail), "`Ozone`, `Solar.R`")
  expect_refusal(scad_fit(mpg ~ ., cbind(mtcars, note = NA)), "No rows are left.*`note`")
})

test_that("the formula may be named, piped to, or given without data", {
  expected <- coef(scad_fit(mpg ~ wt + hp, mtcars))
  expect_equal(coef(scad_fit(data = mtcars, formula = mpg ~ wt + hp)), expected)
  expect_equal(coef(mtcars |> scad_fit(formula = mpg ~ wt + hp)), expected)
  expect_equal(coef(with(mtcars, scad_fit(mpg ~ wt + hp))), expected)
  expect_equal(coef(scad_fit(mpg ~ wt + hp, as.matrix(mtcars))), expected)
  expect_equal(coef(scad_fit(mpg ~ wt + hp, as.list(mtcars))), expected)
  expect_equal(coef(scad_fit(mpg ~ wt + hp, list2env(mtcars))), expected)
  wrapper <- function(formula, w) scad_fit(formula, mtcars, weights = w)
  expect_equal(coef(wrapper(mpg ~ wt + hp, rep(3, 32))), expected)
  expect_equal(coef(scad_fit(mpg ~ 1, mtcars)), c("(Intercept)" = mean(mtcars$mpg)))
})

test_that("formulas that cannot be honoured are refused", {
  expect_refusal(scad_fit(~wt, mtcars), "needs a response")
  expect_refusal(scad_fit(mpg ~ weight, mtcars), "weight")
  expect_refusal(scad_fit(mpg ~ wt + (1 | cyl), mtcars), "not supported")
  expect_refusal(scad_fit(mpg ~ wt + frailty(cyl), mtcars), "`frailty`")
  expect_refusal(scad_fit(mpg ~ wt:cluster(cyl), mtcars), "term of its own")
  expect_refusal(scad_fit(mpg ~ wt + strata(cyl), mtcars), "cox")
  expect_refusal(scad_fit(mpg ~ ., cbind(mtcars, wt = 1:32)), "more than one column named `wt`")
  expect_refusal(scad_fit(mpg ~ ., setNames(mtcars[1:3], c("mpg", "", "a"))), "Column 2 has no")
  clash <- cbind(mtcars, "(weights)" = 1)
  expect_refusal(scad_fit(mpg ~ ., clash, weights = wt), "more than one column")
  expect_refusal(scad_fit(mpg ~ log(am), mtcars), "log\\(am\\).*-Inf.*Hornet 4 Drive")
})

test_that("a variable may be taken from the dot and serve as a stratum or a cluster", {
  data <- transform(mtcars[c("mpg", "wt", "hp", "cyl")], event = 1)
  same <- function(formula, expected, ...) {
    expect_silent(fit <- scad_fit(formula, data, lambda = 0, ...))
    expect_equal(coef(fit), coef(scad_fit(expected, data, lambda = 0, ...)))
    expect_equal(predict(fit, data), predict(fit))
  }
  times <- cbind(mpg, event) ~ wt + hp + strata(cyl)
  same(cbind(mpg, event) ~ . - cyl + strata(cyl), times, family = "cox")
  same(mpg ~ cluster(cyl) + . - (cyl + event), mpg ~ wt + hp)
  same(mpg ~ (. - cyl - event)^2 + cluster(cyl), mpg ~ wt * hp)
})
