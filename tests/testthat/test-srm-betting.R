betting_rows <- function(n, seed) {
  with_seed(seed, {
    a <- rnorm(n)
    rows <- data.frame(a, w = runif(n), site = rep_len(1:40, n))
    cbind(rows, y = a + rt(n, 2), won = rbinom(n, 1, plogis(2 * a)))
  })
}

test_that("with no errors the bound is just above Clopper and Pearson's, the least there is", {
  for (n in c(5, 50)) {
    ratio <- betting_bound(numeric(n), rep(1, n), 0.95) / (1 - 0.05^(1 / n))
    expect_true(ratio >= 1 && ratio < 1.05)
  }
  expect_identical(betting_bound(rep(1, 3), rep(1, 3), 0.95), 1)
})

test_that("the bound hardly depends on the seed, and is near the normal one on many rows", {
  z <- with_seed(1, pmin(rnorm(3000)^2 / 4, 1))
  bounds <- vapply(1:10, function(seed) betting_bound(z[1:150], rep(1, 150), 0.95, seed), 0)
  expect_lt(max(bounds) / min(bounds), 1.02)
  margin <- (betting_bound(z, rep(1, 3000), 0.95) - mean(z)) / (sd(z) / sqrt(3000))
  expect_gt(margin, qnorm(0.95))
  expect_lt(margin, sqrt(2 * log(20)))
})

test_that("the bound keeps its level exactly, over every sequence of two outcomes", {
  sequences <- as.matrix(expand.grid(rep(list(0:1), 10)))
  bounds <- apply(sequences, 1, betting_bound, rep(1, 10), 0.8)
  ones <- rowSums(sequences)
  failure <- vapply(1:99 / 100, function(p) sum((p^ones * (1 - p)^(10 - ones))[bounds < p]), 0)
  expect_lte(max(failure), 0.2)
  expect_gt(max(failure), 0.1)
})

test_that("stakes that depend on the loss bound the weighted mean", {
  covered <- with_seed(1, replicate(400, {
    z <- runif(100)
    betting_bound(z, z, 0.8) >= 2 / 3
  }))
  expect_gte(mean(covered), 0.8)
})

test_that("held-out rows are certified by betting, and the bound covers the capped mean", {
  own <- betting_rows(200, 1)
  population <- betting_rows(20000, 2)
  for (fit in list(scad_fit(y ~ a, own), srm_fit(y ~ a, own, penalty = "gaussian"))) {
    cap <- unname(quantile(residuals(fit)^2, 0.95))
    losses <- (population$y - predict(fit, population))^2
    certify <- function(k) srm_certificate(fit, newdata = population[(k - 1) * 250 + 1:250, ])
    first <- certify(1)
    expect_identical(first$rule$name, "betting")
    expect_equal(first$loss_bound, cap)
    expect_equal(first$emp_risk, mean(pmin(losses[1:250], cap)))
    expect_equal(first$uncapped_risk, mean(losses[1:250]))
    expect_match(srm_text(first), "^With [^.]*squared error \\(capped at.*not certified")
    ratios <- vapply(1:80, function(k) certify(k)$bound, 0) / mean(pmin(losses, cap))
    expect_gte(mean(ratios >= 1), 0.9)
    expect_lt(mean(ratios), 1.4)
  }
})

test_that("sorted rows cost little, and R's random stream is left alone", {
  fit <- scad_fit(y ~ a, betting_rows(200, 1))
  new <- betting_rows(1000, 2)
  with_seed(1, {
    before <- .Random.seed
    sorted <- srm_certificate(fit, newdata = new[order(abs(new$y - new$a)), ])
    expect_identical(.Random.seed, before)
  })
  expect_equal(sorted$bound, srm_certificate(fit, newdata = new)$bound, tolerance = 0.1)
  expect_gt(sorted$bound, sorted$emp_risk)
})

test_that("a Brier score is not capped, and betting beats Hoeffding's bound on it", {
  fit <- scad_fit(won ~ a, betting_rows(200, 1), family = "binomial", lambda = 0)
  new <- betting_rows(250, 2)
  certificate <- srm_certificate(fit, newdata = new)
  expect_equal(certificate$emp_risk, mean((new$won - predict(fit, new, type = "response"))^2))
  hoeffding <- srm_certificate(fit, "hoeffding", newdata = new, loss_bound = 1)
  expect_lt(certificate$bound, hoeffding$bound)
})

test_that("copies within a cluster add nothing", {
  own <- betting_rows(200, 1)
  new <- transform(betting_rows(60, 2), site = 1:60)
  copies <- new[rep(1:60, rep(1:5, 12)), ]
  plain <- scad_fit(y ~ a, own, lambda = 0)
  expected <- srm_certificate(plain, newdata = new)$bound
  expect_equal(srm_certificate(plain, newdata = copies, cluster = site)$bound, expected)
  by_formula <- scad_fit(y ~ a + cluster(site), own, lambda = 0)
  for (fit in list(by_formula, scad_fit(y ~ a, own, lambda = 0, cluster = site))) {
    certificate <- srm_certificate(fit, newdata = copies)
    expect_equal(certificate$bound, expected)
    expect_output(print(certificate), "180 rows in 60 clusters")
    expect_error(srm_certificate(fit, newdata = new[-3]), "`cluster`", class = "scadrisk_error")
  }
})

test_that("weights weigh the mean, and counts stand for their rows", {
  own <- betting_rows(200, 1)
  new <- betting_rows(300, 2)
  fit <- scad_fit(y ~ a, own, weights = w, lambda = 0)
  certificate <- srm_certificate(fit, newdata = new, weights = w, loss_bound = 9)
  losses <- pmin((new$y - predict(fit, new))^2, 9)
  expect_equal(certificate$emp_risk, weighted.mean(losses, pmin(new$w, max(own$w))))
  expect_equal(srm_certificate(fit, newdata = new, loss_bound = 9)$emp_risk, mean(losses))

  cells <- as.data.frame(Titanic)
  halves <- list(transform(cells, Freq = Freq %/% 2), transform(cells, Freq = Freq - Freq %/% 2))
  table <- scad_fit(Survived ~ Sex, halves[[1]], counts = Freq, family = "binomial", lambda = 0)
  rows <- halves[[2]][rep(1:32, halves[[2]]$Freq), ]
  expect_equal(
    srm_certificate(table, newdata = halves[[2]])[c("bound", "n")],
    srm_certificate(table, newdata = transform(rows, Freq = 1))[c("bound", "n")]
  )
})

test_that("betting says what it lacks", {
  refused <- function(code, pattern) expect_error(code, pattern, class = "scadrisk_argument_error")
  own <- betting_rows(50, 1)
  new <- betting_rows(50, 2)
  fit <- scad_fit(y ~ a, own)
  refused(srm_certificate(fit, "betting"), "`newdata`")
  refused(srm_fit(y ~ a, own, penalty = "betting"), "`newdata`")
  refused(srm_certificate(fit, newdata = new, weights = w), "had none")
  refused(srm_certificate(srm_fit(I(2 * a) ~ a, own, penalty = 0), newdata = new), "`loss_bound`")
})

test_that("counts certify as repeated rows do, and the scale of weights changes nothing", {
  own <- transform(betting_rows(80, 1), k = 0:3, y = a + sin(1:80))
  new <- transform(betting_rows(80, 2), k = 3:0, y = a + cos(1:80))
  long <- function(rows) rows[rep(1:80, rows$k), names(rows) != "k"]
  same <- function(first, second) expect_equal(first[names(second)], unclass(second))
  for (formula in c(y ~ a, won ~ a, y ~ a + cluster(site))) {
    family <- if (formula[[2]] == "won") "binomial" else "gaussian"
    fit <- function(rows, ...) scad_fit(formula, rows, family = family, lambda = 0.05, ...)
    counted <- scad_fit(formula, own, family = family, lambda = 0.05, counts = k)
    for (rule in c("betting", "bootstrap")) {
      expected <- srm_certificate(fit(long(own)), rule, newdata = long(new))
      same(srm_certificate(counted, rule, newdata = new), expected)
      same(srm_certificate(counted, rule, newdata = long(new)), expected)
      same(srm_certificate(fit(long(own)), rule, newdata = new, counts = k), expected)
    }
    same(
      srm_certificate(fit(own, counts = own$k, weights = 7 * own$w),
        newdata = new, counts = k, weights = 7 * w
      ),
      srm_certificate(fit(long(own), weights = long(own)$w), newdata = long(new), weights = w)
    )
  }
  own$y <- own$a + betting_rows(80, 3)$a
  counted <- scad_fit(y ~ a, own, lambda = 0.05, counts = k, weights = rep(0.3, 80))
  expected <- srm_certificate(scad_fit(y ~ a, long(own), lambda = 0.05), "gaussian")
  same(srm_certificate(counted, "gaussian"), expected)
  expect_warning(srm_certificate(counted, newdata = new, weights = 9 * w), "scale of the fit's")
  expect_refusal(srm_certificate(counted, newdata = new, counts = w), "whole")
})

test_that("weights weigh the rows within a cluster, and the constant predictor's mean", {
  fit <- scad_fit(y ~ a, betting_rows(200, 1), weights = w, lambda = 0)
  new <- betting_rows(200, 2)
  certificate <- srm_certificate(fit, newdata = new, weights = w, cluster = site, loss_bound = 9)
  risk_of <- function(predicted) {
    losses <- pmin((new$y - predicted)^2, 9)
    mean(tapply(new$w * losses, new$site, sum) / tapply(new$w, new$site, sum))
  }
  expect_equal(certificate$emp_risk, risk_of(predict(fit, new)))
  expect_equal(certificate$null_risk, risk_of(weighted.mean(new$y, new$w)))
})
