test_that("new rows need only the variables of the selected terms, in every family", {
  for (family in c(fit_families, "huber", "multinomial")) {
    drawn <- simulated_fit_data(150, 5, if (family %in% fit_families) family else "gaussian")
    data <- data.frame(drawn$x, g = gl(3, 1, 150), day = as.Date("2020-01-01") + 1:150)
    data$y <- if (family == "multinomial") cut(drawn$y, c(-Inf, 1, 3, Inf)) else drawn$y
    out <- c("splines::ns(x4, 3)" = 1e3, g = 1e3, day = 1e3, "g:x3" = 1e3)
    fit <- scad_fit(y ~ x1 + poly(x2, 2) + splines::ns(x4, 3) + g + day + x3:g, data,
      family = family, lambda = 0.01, penalty_factor = out
    )
    expected <- predict(fit, data[1:3, ])
    expect_equal(predict(fit, data[1:3, c("x2", "x1")]), expected)
    expect_equal(predict(fit, transform(data[1:3, ], g = "unseen", x4 = NA, day = "?")), expected)
    expect_refusal(predict(fit, data["x1"]), "`x2`")
    expect_refusal(predict(fit, data[1:2], lambda = 0), "`x4`")

    fit <- scad_fit(drawn$x, data$y, family = family, lambda = 0.01, penalty_factor = c(x3 = 1e3))
    expected <- unname(predict(fit, drawn$x))
    few <- drawn$x[, c(5, 4, 2, 1)]
    for (new in list(few, data.frame(few, x3 = "?"), Matrix::Matrix(few, sparse = TRUE))) {
      expect_equal(unname(predict(fit, new)), expected)
    }
    expect_refusal(predict(fit, few[, -4]), "`x1`")
  }
  empty <- scad_fit(as.matrix(mtcars[-1]), mtcars$mpg, lambda = 100)
  expect_equal(unname(predict(empty, data.frame(other = 1:2))), rep(mean(mtcars$mpg), 2))
  chosen <- srm_fit(mpg ~ wt + hp + drat, mtcars, penalty = "bic")
  expect_equal(predict(chosen, mtcars[c("wt", "hp")]), fitted(chosen))
})

test_that("a row predicts the same alone, even if it lacks a spline's variable", {
  fit <- scad_fit(mpg ~ splines::bs(hp, 4) * am + cut(wt, c(0, 3, 6)), mtcars, lambda = 0)
  for (name in c("hp", "wt")) {
    new <- mtcars[1:2, ]
    new[1, name] <- NA
    expect_equal(predict(fit, replace(new[1, ], name, NA)), predict(fit, new)[1])
  }
  expect_length(predict(fit, mtcars[0, ]), 0L)
  expect_refusal(predict(fit, transform(mtcars, wt = "heavy")), "on `newdata`")
})

test_that("the terms of a large factor are those of lm()", {
  data <- with_seed(1, data.frame(x = rnorm(700), f = gl(210, 1, 700), y = rnorm(700)))
  fit <- scad_fit(y ~ x + f, data, lambda = 0, control = tight_control())
  expect_s4_class(model.matrix(fit), "dgCMatrix")
  expect_equal(predict(fit, type = "terms"), predict(lm(y ~ x + f, data), type = "terms"))
  expect_identical(x_is_indicator(model.matrix(fit), 1:3), c(FALSE, TRUE, TRUE))
})

test_that("survival is unknown after a stratum's last follow-up", {
  data <- data.frame(time = 1:40, event = 0:1, x = sin(1:40), site = rep(1:2, each = 20))
  fit <- scad_fit(cbind(time, event) ~ x + strata(site), data,
    family = "cox", lambda = 0, weights = as.numeric(time < 39)
  )
  times <- c(0, 20, 20.5, 38, 39, Inf)
  curves <- predict(fit, data[c(1, 21), ], type = "survival", times = times)
  expect_equal(unname(is.na(curves)), outer(c(20, 38), times, `<`))
})

test_that("survival curves of many rows have a bounded size", {
  data <- list(y = as.double(1:50000), event = rep(1, 50000))
  expect_identical(default_times(data, 400L), data$y)
  expect_identical(default_times(data, 50000L), 500 * 1:100)
  drawn <- simulated_fit_data(1100, 3, "cox")
  fit <- scad_fit(drawn$x, drawn$y, family = "cox", lambda = 0)
  curves <- function(times) predict(fit, type = "survival", times = times)
  expect_equal(curves(1:1000 / 20)[, c(20, 1000)], curves(c(1, 50))[, ])
  expect_error(curves(seq_len(5e5)), "limited", class = "scadrisk_limit_error")
})

test_that("curves, concordance and certificates need only the selected variables too", {
  skip_if_not_installed("survival")
  fit <- scad_fit(survival::Surv(time, status) ~ karno + age, survival::veteran, lambda = 0.2)
  whole <- survival::veteran[1:9, ]
  few <- whole[c("time", "status", "karno")]
  expect_equal(survival::survfit(fit, few)$surv, survival::survfit(fit, whole)$surv)
  expect_refusal(survival::survfit(fit, few, method = "full"), "`age`")
  concordance <- function(rows) survival::concordance(fit, newdata = rows)$count
  expect_equal(concordance(few), concordance(whole))
  fit <- scad_fit(stations ~ mag + lat, quakes[1:200, ], lambda = 3)
  certify <- function(columns) srm_certificate(fit, newdata = quakes[201:300, columns])
  expect_equal(certify(4:5), certify(1:5))
})
