curve_cases <- if (requireNamespace("survival", quietly = TRUE)) local({
  veteran <- transform(survival::veteran, w = rep_len(1:3, 137), old = age > 60)
  terms <- c("old + celltype", "age + strata(celltype)", "old + offset(age / 50) + strata(trt)")
  lapply(terms, function(term) {
    formula <- survival_formula(reformulate(c("karno", term), quote(Surv(time, status))))
    list(
      fit = scad_fit(formula, veteran, counts = veteran$w, lambda = 0, control = tight_control()),
      peer = survival::coxph(formula, veteran[rep(1:137, veteran$w), ], model = TRUE, eps = 1e-11),
      rows = veteran[c(60, 1, 100), ]
    )
  })
})

test_that("survfit() gives the curves of coxph() at lambda = 0", {
  skip_if_not_installed("survival")
  fields <- c("n", "time", "n.risk", "n.event", "n.censor", "surv", "cumhaz", "strata")
  for (case in curve_cases) {
    unstratified <- if (!is.null(case$peer$xlevels[["strata(celltype)"]])) case$rows[-2]
    for (rows in list(case$rows, case$rows[2, ], unstratified %or% case$rows[1:2, ])) {
      ours <- survival::survfit(case$fit, rows, se.fit = FALSE)
      theirs <- survival::survfit(case$peer, rows)
      expect_equal(unclass(ours)[fields], unclass(theirs)[fields], tolerance = 1e-6)
    }
    ours <- survival::survfit(case$fit, se.fit = FALSE)
    expect_equal(unclass(ours)[fields], unclass(survival::survfit(case$peer))[fields])
    expect_output(print(ours), "median")
    medians <- quantile(survival::survfit(case$peer, case$rows), 0.5, conf.int = FALSE)
    expect_equal(predict(case$fit, case$rows, type = "median"), medians[, 1])
  }
})

test_that("a penalised fit's curves and medians follow from its predictions", {
  skip_if_not_installed("survival")
  lung <- transform(survival::lung, w = rep_len(c(1, 0, 1), 228), status = status == 2 & time < 400)
  fit <- scad_fit(survival::Surv(time, status) ~ age + ph.ecog + strata(sex), lung,
    weights = w, lambda = 0.05, na.action = na.exclude
  )
  times <- sort(unique(lung$time))
  curves <- predict(fit, type = "survival", times = times)
  expect_equal(attr(curves, "times"), times)
  expected <- apply(curves <= 0.5, 1, function(below) times[match(TRUE, below)])
  expect_true(anyNA(expected[-14]) && !all(is.na(expected)))
  expect_equal(predict(fit, type = "median"), expected)
  read <- summary(survival::survfit(fit, lung[7, ], se.fit = FALSE), times, extend = TRUE)
  followed <- times <= max(lung$time[lung$sex == lung$sex[7] & lung$w > 0])
  expect_equal(ifelse(followed, read$surv, NA), unname(curves[7, ]))
  expect_refusal(survival::survfit(fit, lung[13:14, ]), "row 14")
  expect_refusal(survival::survfit(scad_fit(mpg ~ wt, mtcars)), "needs a Cox fit")
})

test_that("each of many strata has its own hazard", {
  time <- with_seed(1, matrix(rexp(600), 2))
  x <- with_seed(2, cbind(rnorm(600)))
  fit <- scad_fit(x, cbind(c(time), 1), family = "cox", strata = c(col(time)), lambda = 0)
  risk <- matrix(exp(x * coef(fit)), 2)
  hazard <- (pmin(time[1, ], time[2, ]) <= 1) / colSums(risk)
  hazard[colSums(time > 1) == 0] <- NA
  expect_equal(c(predict(fit, type = "survival", times = 1)), exp(-c(risk) * rep(hazard, each = 2)))
})

test_that("the plot draws each curve and names its median", {
  skip_if_not_installed("survival")
  case <- curve_cases[[2]]
  file <- tempfile(fileext = ".pdf")
  grDevices::pdf(file, compress = FALSE, useKerning = FALSE)
  plot_survival(case$fit)
  plot_survival(case$fit, case$rows, main = "Three patients")
  grDevices::dev.off()
  drawn <- readLines(file, warn = FALSE)
  medians <- c(
    quantile(survival::survfit(case$peer), 0.5, conf.int = FALSE)[, 1],
    setNames(predict(case$fit, case$rows, type = "median"), paste("row", rownames(case$rows)))
  )
  for (label in paste0(names(medians), ": median ", medians)) {
    expect_true(any(grepl(label, drawn, fixed = TRUE, useBytes = TRUE)), label = label)
  }
})

test_that("lp, risk and terms are centred as in coxph() and lm()", {
  skip_if_not_installed("survival")
  for (case in curve_cases) {
    for (type in c("lp", "risk", "terms")) {
      expect_equal(
        predict(case$fit, case$rows, type = type), predict(case$peer, case$rows, type = type),
        tolerance = 1e-6, ignore_attr = "constant"
      )
      own <- cbind(predict(case$fit, type = type))[rep(1:137, case$fit$data$repeats), ]
      expect_equal(c(own), c(predict(case$peer, type = type)),
        tolerance = 1e-6, ignore_attr = TRUE
      )
    }
  }
  for (formula in list(Ozone ~ poly(Wind, 2) + factor(Month) * Temp, Ozone ~ Wind + Temp - 1)) {
    fit <- scad_fit(formula, airquality, weights = Day, lambda = 0, na.action = na.exclude)
    peer <- lm(formula, airquality, weights = Day, na.action = na.exclude)
    terms <- function(model) predict(model, airquality, type = "terms")
    expect_equal(terms(fit), terms(peer))
    expect_equal(c(predict(fit, type = "terms")), c(predict(peer, type = "terms")))
  }
  fit <- scad_fit(as.matrix(mtcars[-1]), mtcars$mpg)
  terms <- predict(fit, type = "terms", lambda = 1)
  expect_equal(rowSums(terms) + attr(terms, "constant"), predict(fit, lambda = 1)[, 1])
  expect_refusal(predict(fit, type = "terms", lambda = 1:2), "single")
})

test_that("concordance() is that of coxph(), glm() and lm()", {
  skip_if_not_installed("survival")
  same <- function(fit, peer, ...) {
    expect_equal(
      survival::concordance(fit, ...)[c("concordance", "count", "var")],
      survival::concordance(peer, ...)[c("concordance", "count", "var")],
      tolerance = 1e-4, ignore_attr = TRUE
    )
  }
  formula <- survival_formula(Surv(time, status) ~ age + ph.ecog + strata(sex))
  lung <- survival::lung
  fit <- scad_fit(formula, lung[1:150, ], lambda = 0)
  peer <- survival::coxph(formula, lung[1:150, ])
  same(fit, peer, timewt = "S")
  same(fit, peer, newdata = lung[c(14, 151:228), ])
  same(scad_fit(mpg ~ wt + hp, mtcars, lambda = 0), lm(mpg ~ wt + hp, mtcars))
  logistic <- scad_fit(am ~ hp + drat, mtcars, family = "binomial", lambda = 0)
  same(logistic, glm(am ~ hp + drat, binomial, mtcars))
  expect_refusal(survival::concordance(fit, reverse = FALSE), "`reverse`")
})

test_that("the pairs counted without survival are all the comparable ones", {
  with_seed(1, for (trial in 1:20) {
    n <- 30
    eta <- replace(round(rnorm(n), 1), 1, NA)
    w <- sample(c(0, 0.5, 1, 3), n, TRUE)
    time <- sample(6, n, TRUE)
    event <- rbinom(n, 1, 0.6)
    share <- sample(0:2, n, TRUE) / 2
    stratum <- sample(2, n, TRUE)
    right <- outer(eta, eta, ">") + outer(eta, eta, "==") / 2
    by_pairs <- function(pairs) weighted.mean(right, pairs * outer(w, w), na.rm = TRUE)
    read <- function(family, y, strata) model_data(family, cbind(w), y, "y", w, NULL, strata)
    outlasts <- outer(time, time, "<") | outer(time, time, "==") & rep(event == 0, each = n)
    pairs <- event * outlasts * outer(stratum, stratum, "==")
    cox <- read("cox", cbind(time, event), stratum)
    expect_equal(rank_concordance(cox, eta)$value, by_pairs(pairs))
    expect_equal(
      rank_concordance(read("binomial", share, NULL), eta)$value,
      by_pairs(outer(share, 1 - share))
    )
  })
})

test_that("limits and standard errors are those of the unpenalised coxph()", {
  skip_if_not_installed("survival")
  veteran <- survival::veteran
  fields <- c("surv", "std.err", "lower", "upper")
  for (term in c("celltype", "age + offset(trt / 4) + strata(celltype)")) {
    formula <- survival_formula(reformulate(c("karno", term), quote(Surv(time, status))))
    peer <- survival::coxph(formula, veteran, model = TRUE)
    fit <- scad_fit(formula, veteran, lambda = 0.1)
    plain <- update(fit, lambda = 0)
    for (rows in list(veteran[c(60, 1), ], veteran[60, ])) {
      curves <- function(model, ...) {
        unclass(survival::survfit(model, rows, conf.int = 0.9, conf.type = "log-log", ...))[fields]
      }
      same <- function(ours) {
        expect_equal(ours, curves(peer), tolerance = 1e-5, ignore_attr = "dimnames")
      }
      same(curves(fit, method = "full", variance = "model"))
      same(curves(plain, variance = "model"))
    }
    for (type in c("lp", "terms")) {
      expect_equal(
        predict(plain, veteran[1:3, ], type = type, se.fit = TRUE, variance = "model")$se.fit,
        predict(peer, veteran[1:3, ], type = type, se.fit = TRUE)$se.fit,
        tolerance = 1e-5
      )
    }
  }
  crossed <- survival::survfit(plain, veteran[c(60, 1), -2])
  each <- transform(veteran[rep(c(60, 1), each = 4), ], celltype = levels(celltype))
  expect_equal(crossed$lower, matrix(survival::survfit(plain, each)$lower, ncol = 2))
  expect_null(survival::survfit(fit)$lower)
  expect_refusal(survival::survfit(fit, se.fit = TRUE), "method = \"full\"")
  expect_refusal(survival::survfit(update(plain, cluster = age), se.fit = TRUE), "clusters")
})

test_that("the legend of survival curves takes the corner with more room", {
  curves <- function(...) lapply(c(...), function(mid) list(time = c(1, 3), surv = c(mid, 0)))
  expect_identical(freer_corner(curves(0.8, 0.3), 2), "bottomleft")
  expect_identical(freer_corner(curves(0.6, 0.1), 2), "topright")
})

test_that("curves have survival's names and fields", {
  skip_if_not_installed("survival")
  veteran <- transform(survival::veteran, arm = factor(trt))
  terms <- c(
    "strata(trt, prior)", "strata(arm)", "strata(celltype) + strata(age > 60)",
    "strata(celltype, trt, sep = '/')"
  )
  for (term in terms) {
    formula <- survival_formula(reformulate(c("karno", term), quote(Surv(time, status))))
    fit <- scad_fit(formula, veteran[137:1, ], lambda = 0)
    peer <- survival::coxph(formula, veteran, model = TRUE)
    expect_identical(survival::survfit(fit)$strata, survival::survfit(peer)$strata)
    counts <- function(model) survival::concordance(model, keepstrata = TRUE)$count
    expect_equal(counts(fit), counts(peer))
  }
  formula <- survival_formula(Surv(time, status) ~ karno + strata(arm))
  rows <- data.frame(karno = c(40, 80))
  ours <- survival::survfit(scad_fit(formula, veteran, lambda = 0), rows, variance = "model")
  theirs <- survival::survfit(survival::coxph(formula, veteran, model = TRUE), rows)
  expect_equal(ours$std.chaz, theirs$std.err, tolerance = 1e-5, ignore_attr = TRUE)
  if ("data.frame" %in% names(formals(getS3method("summary", "survfit")))) {
    table <- function(curves) summary(curves, c(30, 90), data.frame = TRUE)
    expect_equal(table(ours), table(theirs), tolerance = 1e-5, ignore_attr = TRUE)
  }
})

test_that("curves and concordance repeat counted rows, and ignore the scale of weights", {
  skip_if_not_installed("survival")
  k <- rep_len(c(2, 0, 1, 3), 60)
  w <- 1.5 + sin(1:60)
  rows <- rep(1:60, k)
  plain <- function(result) unclass(result)[names(result) != "call"]
  for (family in c(fit_families, "shares", "trials")) {
    data <- simulated_fit_data(60, 3, sub("shares|trials", "poisson", family))
    y <- switch(family, shares = data$y / (data$y + 2), trials = cbind(data$y, 2), data$y)
    if (family == "shares") w <- NULL # they would be trials
    name <- sub("shares|trials", "binomial", family)
    fit <- function(...) scad_fit(..., family = name, lambda = 0.02)
    counted <- fit(data$x, y, counts = k, weights = w)
    repeated <- fit(data$x[rows, ], take_rows(y, rows), weights = if (length(w)) 9 * w[rows])
    expect_equal(plain(survival::concordance(counted)), plain(survival::concordance(repeated)))
    if (family == "cox") {
      curves <- function(fit) plain(survival::survfit(fit))
      expect_equal(curves(counted), curves(repeated), tolerance = 1e-6)
      expect_refusal(survival::survfit(counted, method = "full", se.fit = TRUE), "unequal")
      ours <- survival::survfit(fit(data$x, y, counts = k), method = "full", variance = "model")
      times <- survival::Surv(y[rows, 1], y[rows, 2])
      theirs <- survival::survfit(survival::coxph(times ~ data$x[rows, ]))
      fields <- c("n", "n.risk", "surv", "lower", "upper")
      expect_equal(plain(ours)[fields], plain(theirs)[fields], tolerance = 1e-5)
    }
  }
})

test_that("the concordance of trials has the variance of their rows, however many", {
  skip_if_not_installed("survival")
  s <- c(5, 9, 14, 20, 30, 35)
  of_trials <- function(times) {
    y <- times * cbind(s, 40 - s)
    survival::concordance(scad_fit(cbind(1:6), y, family = "binomial", lambda = 0))
  }
  x <- rep(c(1:6, 1:6), c(s, 40 - s))
  peer <- survival::concordance(glm(rep(1:0, c(113, 127)) ~ x, binomial))
  fields <- c("concordance", "count", "n", "var", "cvar")
  expect_equal(of_trials(1)[fields], peer[fields])
  expect_equal(of_trials(1e6)$var * 1e6, peer$var)
  expect_equal(of_trials(1e6)$concordance, peer$concordance)
})

test_that("the baseline hazard is that of basehaz()", {
  skip_if_not_installed("survival")
  for (terms in c("trt", "strata(celltype)")) {
    formula <- survival_formula(reformulate(c("karno", terms), "Surv(time, status)"))
    fit <- scad_fit(formula, survival::veteran, lambda = 0, control = tight_control())
    peer <- survival::coxph(formula, survival::veteran, model = TRUE)
    for (centered in c(TRUE, FALSE)) {
      expect_equal(scad_basehaz(fit, centered), survival::basehaz(peer, centered = centered),
        tolerance = 1e-6
      )
    }
  }
  expect_refusal(scad_basehaz(scad_fit(mpg ~ wt, mtcars)), "needs a Cox fit")
})

test_that("a curve follows columns and strata that change in time", {
  skip_if_not_installed("survival")
  course <- data.frame(
    who = c(7, 7, 7, 9, 9), start = c(0, 50, 300, 0, 20), stop = c(50, 200, 900, 20, 400),
    event = 0, age = c(0, 0, 1, 5, 5), transplant = factor(c(0, 1, 1, 0, 1)),
    surgery = c(0, 0, 1, 1, 1)
  )
  fields <- c("time", "surv", "n.risk", "n.event", "lower", "upper", "strata")
  for (last in c("surgery", "strata(surgery)")) {
    terms <- c("age", "transplant", last)
    formula <- survival_formula(reformulate(terms, "Surv(start, stop, event)"))
    fit <- scad_fit(formula, survival::heart, lambda = 0, control = tight_control())
    peer <- survival::coxph(formula, survival::heart, model = TRUE)
    expect_equal(
      unclass(survival::survfit(fit, course, id = who, variance = "model"))[fields],
      unclass(survival::survfit(peer, course, id = who))[fields],
      tolerance = 1e-6
    )
  }
  # Columns that stay as they are give the usual curve.
  data <- simulated_fit_data(60, 3, "cox")
  fit <- scad_fit(data$x, data$y, family = "cox", lambda = 0)
  joined <- survival::survfit(fit, data$x[c(1, 1), ], id = c(1, 1), y = cbind(c(0, 9), c(9, 1e4)))
  usual <- survival::survfit(fit, data$x[1, ])
  expect_equal(unclass(joined)[fields[1:6]], unclass(usual)[fields[1:6]], ignore_attr = TRUE)
  expect_refusal(survival::survfit(fit, data$x[1:2, ], id = 1:2), "start and stop")
})
