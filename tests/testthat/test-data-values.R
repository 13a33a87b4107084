whole_numbers <- with_seed(1, data.frame(
  u = sample(-50:50, 60, TRUE), v = sample(90, 60), y = rpois(60, 5) + 1, w = sample(3, 60, TRUE),
  o = sample(0:1, 60, TRUE), g = rep(-2:3, 10), event = rbinom(60, 1, 0.7)
))

test_that("integer64 is a number wherever it stands", {
  skip_if_not_installed("bit64")
  plain <- whole_numbers
  wide <- list2DF(lapply(plain, bit64::as.integer64))
  as_matrix <- function(d) `colnames<-`(cbind(d$u, d$v), c("u", "v"))
  results <- function(d) {
    by_formula <- scad_fit(y ~ I(u * 0.5) + poly(v, 2) + factor(g) + offset(w / 8), d,
      family = "poisson", weights = w, offset = o, cluster = g, subset = v > 5.5, lambda = 0.01
    )
    by_matrix <- scad_fit(as_matrix(d), d$y, weights = d$w, offset = d$o, lambda = 0.01)
    by_frame <- scad_fit(d[1:2], d$y, tune = "cv", control = scad_control(folds = d$g))
    cox <- scad_fit(d[1:2], d[c("y", "event")], family = "cox", strata = d$g, lambda = 0)
    list(
      predict(by_formula, d), by_formula$data$cluster, predict(by_frame, d), by_frame$path,
      predict(by_matrix, as_matrix(d), offset = d$o), predict(by_matrix, d, offset = d$o),
      predict(cox, d, type = "survival", strata = d$g, times = d$y[1:2]),
      coef(scad_fit(d[1:2], cbind(d$y, d$w), family = "binomial", lambda = 0)),
      coef(srm_fit(y ~ u + v, d, penalty = "bic")), est_apply(est_ls(), as_matrix(d), d$y),
      design_fixed(d[1:2], weights = d$w, offset = d$o)[c("x", "weights", "offset")]
    )
  }
  expect_equal(results(wide), results(plain))
  for (fit in list(scad_fit(y ~ u, plain, lambda = 0), srm_fit(y ~ u, plain, penalty = "aic"))) {
    expect_equal(predict(fit, wide), predict(fit, plain))
    expect_equal(predict(fit, as.list(wide)), predict(fit, plain))
  }
  long <- bit64::as.integer64("9000000000000000000") + plain$g
  fit <- scad_fit(y ~ u, cbind(plain, id = long), cluster = id)
  expect_equal(fit$data$cluster, rep(1:6, 10))
})

test_that("nothing that data.table does in place changes an earlier result", {
  skip_if_not_installed("data.table")
  d <- data.table::as.data.table(lapply(whole_numbers, `*`, 1))
  data.table::set(d, j = "f", value = factor(d$g))
  x <- data.table::data.table(u = d$u, v = d$v)
  tuning <- data.table::data.table(lambda = c(0.5, 0.1), factor = c(1, 2))
  results <- list(
    scad_fit(y ~ u + f + v:w + offset(o), d, weights = w, cluster = g),
    scad_fit(y ~ ., d, lambda = 0.1),
    scad_fit(x, d$y,
      family = "poisson", weights = d$w, offset = d$o, lambda = tuning$lambda,
      penalty_factor = tuning$factor, control = scad_control(folds = d$g)
    ),
    scad_fit(d$u, d$event, family = "binomial", lambda = 0),
    scad_fit(x, cbind(d$y, d$event), family = "cox", strata = d$f, lambda = 0),
    srm_fit(x, d$y, penalty = "bic"), srm_fit(y ~ u + offset(o), d, penalty = "bic"),
    design_fixed(x, weights = d$w, offset = d$o)
  )
  before <- serialize(results, NULL)
  for (table in list(d, x, tuning)) {
    data.table::setorderv(table, names(table)[1])
    for (j in seq_along(table)) data.table::set(table, 1L, j, NA)
    data.table::setnames(table, 1:2, c("first", "second"))
  }
  expect_equal(unserialize(serialize(results, NULL)), unserialize(before))
})

test_that("S4 data gives what plain data gives, or a refusal", {
  skip_if_not_installed("Matrix")
  data <- simulated_fit_data(40, 3)
  expected <- scad_fit(data$x, data$y, offset = data$x[, 1])
  where <- new.env()
  tagged <- methods::setClass("Tagged", contains = "matrix", slots = c(tag = "list"), where = where)
  box <- methods::setClass("Box", slots = c(values = "matrix"), where = where)
  column <- Matrix::Matrix(data$x[, 1])
  fit <- scad_fit(tagged(data$x), Matrix::Matrix(data$y), offset = column)
  expect_equal(coef(fit), coef(expected))
  expect_equal(predict(fit, tagged(data$x), offset = column), fitted(expected))
  expect_refusal(scad_fit(box(values = data$x), data$y), "class Box")
  expect_refusal(predict(fit, box(values = data$x), offset = column), "class Box")
  expect_refusal(predict(scad_fit(mpg ~ wt, mtcars), box(values = data$x)), "`newdata`")
})

test_that("labels that differ only in case, spaces or encoding are pointed out", {
  data <- whole_numbers
  pointed_out <- function(code) expect_warning(code, "only in case", class = "scadrisk_warning")
  for (odd in c("North", "north ", "\u00a0north", "caf\xe9")) {
    if (!validEnc(odd) || odd != "caf\xe9") {
      data$site <- replace(rep(c("north", "caf\u00e9"), 30), 1:4, odd)
      pointed_out(scad_fit(y ~ site, data))
    }
  }
  data$site <- factor(replace(rep(c("north", "south"), 30), 1:4, "North"))
  pointed_out(scad_fit(data["site"], data$y))
  pointed_out(srm_fit(y ~ site, data, penalty = "bic"))
  pointed_out(scad_fit(cbind(y, event) ~ u + strata(site), data, family = "cox", lambda = 0))
  pointed_out(scad_fit(y ~ u, data, cluster = site))
  expect_silent(scad_fit(y ~ tolower(site), data))
})

test_that("text in another encoding is a name or a label like any other", {
  latin <- iconv("caf\u00e9", "UTF-8", "latin1")
  for (text in c(latin, "caf\xe9")) {
    data <- transform(whole_numbers, site = rep(c("bar", text), 30))
    row.names(data)[1] <- text
    expected <- unname(fitted(lm(y ~ u + v + I(site == "bar"), data)))
    x <- setNames(data[c("u", "v", "site")], c(text, "v", "site"))
    expect_equal(unname(predict(scad_fit(x, data$y, lambda = 0), x[3:1])), expected)
    if (validEnc(text)) {
      expect_equal(unname(predict(scad_fit(data$y ~ ., x, lambda = 0), x[3:1])), expected)
    } else {
      expect_refusal(scad_fit(data$y ~ ., x), "column 1.*fileEncoding")
    }
    cox <- scad_fit(cbind(y, event) ~ u + strata(site, o), data, family = "cox", lambda = 0)
    expect_length(cox$data$strata_levels, 4)
    expect_equal(predict(cox, data, type = "survival"), predict(cox, type = "survival"))
    expect_refusal(scad_fit(x, data$y, weights = -data$w), "at least 0")
  }
  data$site <- rep(c("bar", latin), 30)
  fit <- scad_fit(y ~ site, data, lambda = 0)
  expect_equal(predict(fit, transform(data, site = enc2utf8(site))), fitted(fit))
})

test_that("what a stray cell or a wrong separator does to a file is named", {
  lines <- paste(whole_numbers$y, whole_numbers$v, c("a", "b"), sep = ",")
  fit <- function(lines) scad_fit(y ~ ., read.csv(text = c("y,v,g", lines)))
  expect_silent(fit(c(lines, "1,NA,a")))
  expect_refusal(fit(c(lines, "1,n/a,a")), "`v` holds numbers as text.*beside \"n/a\"")
  expect_refusal(fit(c(lines, "#DIV/0!,1,a")), "`y` is \"#DIV/0!\" in row 61")
  expect_warning(fit(c(lines, "1,2,", "2,3,")), "`g` has a blank label", class = "scadrisk_warning")
  expect_warning(fit(c(lines, "1,2,a.", "2,3,a.")), "\"a.\"", class = "scadrisk_warning")
  counts <- transform(whole_numbers, children = rep_len(c(0:3, "4+"), 60))
  expect_length(coef(scad_fit(y ~ children, counts)), 5)
  semicolons <- read.csv(text = chartr(",", ";", c("y,v,g", lines)))
  expect_refusal(scad_fit(y ~ ., semicolons), "one column `y.v.g`")
})

test_that("codes that SPSS declares missing are missing", {
  coded <- function(values, code, ...) {
    class <- c("haven_labelled_spss", "haven_labelled")
    structure(replace(values, 1:3, code), ..., class = class)
  }
  expected <- coef(lm(mpg ~ log(wt) + hp, mtcars[-(1:3), ], weights = qsec))
  for (name in c("mpg", "wt", "hp", "qsec")) {
    data <- mtcars
    for (declared in list(list(na_values = c(998, 999)), list(na_range = c(900, Inf)))) {
      data[[name]] <- do.call(coded, c(list(mtcars[[name]], 999), declared))
      expect_equal(coef(scad_fit(mpg ~ log(wt) + hp, data, weights = qsec, lambda = 0)), expected)
    }
    expect_refusal(scad_fit(data[c("wt", "hp")], data$mpg, weights = data$qsec), "NA")
  }
  hp <- coded(mtcars$hp, 999, na_values = 999)
  expect_identical(nobs(scad_fit(mtcars$mpg ~ hp)), 29L)
  fits <- list(scad_fit(mpg ~ hp, mtcars), scad_fit(as.matrix(mtcars["hp"]), mtcars$mpg))
  for (fit in fits) expect_equal(unname(which(is.na(predict(fit, list(hp = hp))))), 1:3)
})
