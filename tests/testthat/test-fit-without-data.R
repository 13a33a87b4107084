lean <- function(...) scad_control(keep_data = FALSE, ...)

holds_bytes <- function(object, value) {
  bytes <- if (is.character(value)) charToRaw(value) else writeBin(value, raw(), endian = "big")
  length(grepRaw(bytes, serialize(object, NULL), fixed = TRUE)) > 0L
}

test_that("a fit without data is small, holds no row, and prints and predicts as before", {
  for (family in fit_families) {
    drawn <- simulated_fit_data(500, 8, family)
    data <- data.frame(drawn$x, row.names = paste0("patient", 1:500))
    data[c("w", "o", "g", "site")] <- list(1 + abs(data$x1), data$x2 / 9, gl(2, 250), letters[1:10])
    data$site <- paste0("clinic_", data$site)
    data$y <- drawn$y
    data$x3[2] <- NA
    scaled <- function(v) v / 2
    formula <- y ~ x1 + scaled(x2) + poly(x4, 2) + x3 + g + offset(o) + cluster(site)
    fits <- function(keep) {
      control <- scad_control(keep_data = keep, folds = data$site)
      fit <- function(...) do.call(scad_fit, list(..., family = family, control = control))
      list(fit(formula, data, weights = data$w), fit(drawn$x, drawn$y, offset = data$o))
    }
    kept <- fits(TRUE)
    stripped <- fits(FALSE)
    for (k in 1:2) {
      fit <- unserialize(serialize(stripped[[k]], NULL))
      expect_lt(length(serialize(fit, NULL)), 8000)
      secrets <- c(list("patient", "clinic_", predict(kept[[k]])[[7]]), data[7, c("x1", "w", "o")])
      for (secret in secrets) expect_false(holds_bytes(fit, secret))
      expect_true(holds_bytes(kept[[k]], data$x1[7]))
      new <- function(fit) {
        predict(fit, list(data, drawn$x)[[k]], type = "response", offset = if (k == 2) data$o)
      }
      expect_identical(new(fit), new(kept[[k]]))
      expect_identical(c(coef(fit), nobs(fit)), c(coef(kept[[k]]), nobs(kept[[k]])))
      expect_output(print(fit), "keep_data = FALSE")
      expect_equal(tail(capture.output(fit), 3), tail(capture.output(kept[[k]]), 3))
    }
  }
})

test_that("a fit without data says what it cannot do", {
  fit <- scad_fit(mpg ~ ., mtcars, control = lean())
  refused <- alist(
    residuals(fit), fitted(fit), logLik(fit), deviance(fit), sigma(fit), weights(fit),
    model.matrix(fit), model.frame(fit), predict(fit), coef(fit, lambda = 0.123), summary(fit),
    predict(fit, mtcars, type = "terms"), predict(fit, mtcars, se.fit = TRUE), confint(fit),
    predict(fit, mtcars, interval = "prediction"), vcov(fit), plot(fit), risk_audit(fit),
    srm_certificate(fit, "bootstrap"), risk_hedge(fit), scad_mfdr(fit)
  )
  for (call in refused) {
    expect_error(eval(call), "keep_data = FALSE", class = "scadrisk_error", label = deparse(call))
  }
  expect_equal(coef(fit, lambda = fit$lambda)[, 1], coef(fit))
  whole <- update(fit, control = scad_control())
  expect_equal(residuals(whole), residuals(scad_fit(mpg ~ ., mtcars)))
  typed <- scad_fit(c(1.25, 2, 4, 5), c(7.5, 1, 2, 2), lambda = 0, control = lean())
  expect_false(holds_bytes(typed, 7.5) || holds_bytes(typed, "7.5"))
  expect_refusal(update(typed, lambda = 1), "keep_data = FALSE")
  share <- ecdf(mtcars$wt)
  expect_refusal(scad_fit(mpg ~ share(wt), mtcars, control = lean()), "`share`")
})

# Every value of a planted row is unlike any other, and so is each identifier.
planted_rows <- function(seed, n = 120L) {
  with_seed(seed, {
    ids <- paste0("CASE", sample(1000:9999, n))
    data.frame(
      a = rnorm(n), b = rnorm(n), w = runif(n, 1, 2), o = runif(n), time = rexp(n), y = rnorm(n),
      k = sample(3L, n, TRUE), g = gl(3L, 1L, n), event = rep_len(0:1, n), id = ids,
      number = sample(1e6:2e6, n), site = paste0("CASE_SITE", 1:20), row.names = paste0(ids, "row")
    )
  })
}

# The planted values that a saved object holds, as bytes or as text.
traces_in <- function(object, d) {
  bytes <- serialize(object, NULL)
  numbers <- c(unlist(d[c("a", "b", "w", "o", "time", "y")]), d$number)
  shifts <- lapply(1:8, function(k) readBin(bytes[k:length(bytes)], 0, 1e6, endian = "big"))
  text <- rawToChar(bytes[bytes >= as.raw(32) & bytes < as.raw(127)])
  written <- c("CASE", substr(format(abs(numbers[1:5]), digits = 15), 1L, 9L), d$number[1:5])
  c(numbers[numbers %in% unlist(shifts)], Filter(function(x) grepl(x, text, fixed = TRUE), written))
}

# As a script is run, with its text attached to each function and block. <...> is written out.
as_script <- function(text, d) {
  first <- d[1:6, ]
  written <- list(id = d$id[1], ids = first$id, number = d$number[1] + 0, a = d$a, y = d$y, k = d$k)
  for (name in names(written)) {
    text <- gsub(paste0("<", name, ">"), deparse1(written[[name]]), text, fixed = TRUE)
  }
  script <- paste0("function(d) { # ", d$id[2], "\n", text, "\n}")
  eval(parse(text = script, keep.source = TRUE), list2env(list(lean = lean), parent = topenv()))(d)
}

ways_of_calling <- c(
  "scad_fit(y ~ a + b + g, d, weights = w, counts = k, offset = o, control = lean())",
  "scad_fit(y ~ . - id - site, d, cluster = site, control = scad_control(keep_data = FALSE))",
  "scad_fit(d[c('a', 'g')], d$y, counts = d$k, weights = d$w, control = lean(folds = d$site))",
  "scad_fit(apply(d[1:2], 2, function(z) { z / 2 }), d$y, control = lean())",
  "scad_fit(<a>, <y>, counts = <k>, lambda = 0.1, control = lean())",
  "scad_fit(y ~ a, d, subset = id != <id>, control = lean())",
  "scad_fit(y ~ a, d[!d$id %in% <ids> & d$number != <number>, ], control = lean())",
  "d |> subset(id != <id>) |> scad_fit(formula = y ~ a + b, control = lean())",
  "(function(...) scad_fit(...))(y ~ a + g, d, weights = d$w, control = lean())",
  "(function(...) scad_fit(y ~ a, d, control = scad_control(...)))(keep_data = FALSE)",
  "do.call(scad_fit, list(y ~ a + g, d, counts = d$k, subset = d$b < 1, control = lean()))",
  "do.call(scad_fit, list(as.matrix(d[1:2]), d$y, offset = d$o, control = lean(folds = d$site)))",
  "do.call(scad_fit, list(y ~ g, d, contrasts = list(g = function(n, ...) contr.sum(nrow(d) / 40)),
     na.action = function(frame) frame[rownames(d), ], control = lean()))",
  "scad_fit(y ~ a + g, d, contrasts = list(g = function(n, ...) { contr.sum(n) }),
     control = lean())",
  "scad_fit(y ~ a + b, d, lambda = lambda_grid(rate = function(n) n / nrow(d)), control = lean())",
  "do.call(scad_fit, list(y ~ a + b, d, lambda = lambda_grid(rate = function(n) n / nrow(d)),
     control = lean()))",
  "do.call(scad_fit, list(event ~ a, d, family = function() binomial(), control = lean()))",
  "do.call(scad_fit, list(y ~ a, d, lambda = structure(0.1, from = d), control = lean()))",
  "eval(bquote(scad_fit(y ~ a, subset(.(d), b < 1), weights = .(d$w)[d$b < 1], control = lean())))",
  "eval(bquote(scad_fit(y ~ a, d, offset = b * .(d$o), control = lean())))",
  "eval(bquote(scad_fit(y ~ a, d, control = scad_control(folds = .(d$site), keep_data = FALSE))))",
  "scad_fit(y ~ sapply(a, function(v, by = function() { 2 }) v / by()), d, control = lean())",
  "half <- function(v) { v / 2 }
   scad_fit(y ~ half(a) + poly(b, 2) + scale(w), d, control = lean())",
  "tools <- structure(list(half = function(v) v / 2, model = y ~ g), class = 'tools')
   scad_fit(time ~ tools$half(a), d, control = lean())",
  "a <- d$a; y <- setNames(d$y, d$id); scad_fit(y ~ a, control = lean())",
  "with(d, scad_fit(y ~ a + log(w), counts = k, control = lean()))",
  "scad_fit(y ~ a + b, list2env(d), control = lean())",
  "d$a[3] <- NA; scad_fit('y ~ a + b', d, na.action = na.exclude, control = lean())",
  "update(scad_fit(y ~ a, d), . ~ . + b, control = lean())",
  "update(do.call(scad_fit, list(y ~ a, d, counts = d$k)), control = lean())",
  "update(do.call(scad_fit, list(as.matrix(d[1:2]), d$y)), control = lean())",
  "scad_fit(cbind(time, event) ~ a + strata(site), d, family = 'cox', control = lean())",
  "scad_fit(cbind(time, event) ~ a, d, family = 'cox', strata = site, control = lean())",
  "scad_fit(d[1:2], setNames(gl(2, 60), d$id), family = 'binomial', control = lean())",
  "scad_fit(d[1:2], setNames(d$g, d$id), family = 'multinomial', control = lean())",
  "scad_fit(y ~ a + b, d, family = 'huber', counts = k, control = lean())",
  "scad_fit(k ~ a + offset(o), d, family = 'poisson', control = lean())",
  "scad_fit(Matrix::Matrix(as.matrix(d[1:2]), sparse = TRUE), d$y, control = lean())",
  "d$site <- factor(d$site); levels(d$site)[1:2] <- 1:2
   scad_fit(y ~ a + site, d[d$site %in% 1:2, ], control = lean())",
  if (requireNamespace("parsnip", quietly = TRUE)) {
    "model <- parsnip::set_engine(parsnip::linear_reg(), 'scadrisk', control = lean(folds = d$site))
     parsnip::fit(model, y ~ a + g, d)$fit"
  }
)

test_that("no way of calling leaves a planted value in a fit without data", {
  for (seed in 1:2) {
    d <- planted_rows(seed)
    expect_gt(length(traces_in(scad_fit(y ~ a, d), d)), 200L)
    for (text in ways_of_calling) {
      fit <- suppressMessages(as_script(text, d))
      expect_identical(unname(traces_in(fit, d)), character(), label = text)
    }
  }
})

test_that("a formula that needs rows or identifiers is refused", {
  d <- planted_rows(3)
  terms <- c(
    "few <- d[1:3, ]" = "I(a - mean(few$a))", "few <- d[1:9, c('g', 'k')]" = "I(a - mean(few$k))",
    "few <- d$a[1:9]" = "I(a - mean(few))", "few <- d$id[1:2]" = "I(id %in% few)",
    "few <- sort(d$number[1:2])" = "I(number %in% few)", "NULL" = "I(id == <id>)", "0" = "id",
    "few <- setNames(1, d$id[1])" = "I(a * few)", "few <- structure(1, of = d)" = "I(a * c(few))",
    "few <- list2env(list(v = d$b[1:9]))" = "I(a - mean(few$v))",
    "few <- lm(a ~ b, d[1:20, ])" = "predict(few, data.frame(b))",
    "few <- approxfun(d$a[1:30], d$b[1:30], rule = 2)" = "few(a)",
    "few <- eval(bquote(function(v) v - mean(.(d$a[1:9]))))" = "few(a)",
    "few <- function(v) v * nrow(get('d'))" = "few(a)",
    "few <- (function(...) function(v) v * ...length())(d)" = "few(a)"
  )
  for (setup in names(terms)) {
    text <- paste0(setup, "; scad_fit(y ~ b + ", terms[[setup]], ", d, control = lean())")
    expect_error(as_script(text, d), "cannot be honoured", class = "scadrisk_error", label = text)
  }
})

test_that("constants, knots and tables of labels are no ground to refuse", {
  d <- planted_rows(4)
  breaks <- quantile(d$a, 0:4 / 4, type = 1)
  rates <- data.frame(g = factor(3:1), rate = c(0.5, 2, 1))
  first <- c("1", "2")
  formula <- y ~ cut(a, breaks, include.lowest = TRUE) + I(b * rates$rate[match(g, rates$g)]) +
    I(g %in% first) + splines::ns(w, 3)
  fit <- scad_fit(formula, d[["rows"]] %or% d, lambda = 0, control = lean())
  expect_equal(predict(fit, d), fitted(lm(formula, d)))
  expect_equal(fitted(update(fit, control = scad_control())), fitted(lm(formula, d)))
})
