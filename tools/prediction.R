# The tables of vignette("prediction"): held-out loss of the cross-validated default beside
# cv.glmnet() and cv.ncvreg() at theirs. About ten minutes, with the package installed.
#   Rscript tools/prediction.R [untouched] [familiar] [sparse] [amounts]
# Needs glmnet, ncvreg, and the packages that hold the data, whose credit these keep.
library(scadrisk)
source("tools/tables.R")
source("tools/held-out.R")

# These were listed before any result on them was seen, and no default has changed since. Move a set
# to the next list once it has informed one.
untouched_sets <- alist(
  "MASS::cpus" = table_set(log(perf) ~ .^2, MASS::cpus[2:8], "gaussian"),
  "ISLR::Auto" = table_set(mpg ~ .^2, ISLR::Auto[1:8], "gaussian"),
  "ISLR::Credit" = table_set(Balance ~ . - ID, ISLR::Credit, "gaussian"),
  "ISLR::Carseats" = table_set(Sales ~ ., ISLR::Carseats, "gaussian"),
  "wooldridge::wage2" = table_set(lwage ~ . - wage, wooldridge::wage2, "gaussian"),
  "pls::yarn" = matrix_set(pls::yarn, "NIR", "density", "gaussian"),
  "spls::yeast" = with(load_data("yeast", "spls"), as_set(x, y[, 1], "gaussian")),
  "spls::mice" = with(load_data("mice", "spls"), as_set(x, y[, 1], "gaussian")),
  "ISLR::OJ" = table_set(Purchase ~ ., ISLR::OJ, "binomial"),
  "mlbench::HouseVotes84" = table_set(Class ~ ., load_data("HouseVotes84", "mlbench"), "binomial"),
  "MASS::birthwt" = table_set(low ~ .^2, MASS::birthwt[1:9], "binomial"),
  "ISLR::Khan" = with(ISLR::Khan, as_set(rbind(xtrain, xtest), c(ytrain, ytest) == 2, "binomial")),
  "wooldridge::crime1" = table_set(narr86 ~ ., wooldridge::crime1[-(2:3)], "poisson"),
  "wooldridge::fertil1" = table_set(kids ~ ., wooldridge::fertil1, "poisson"),
  "wooldridge::affairs" = table_set(naffairs ~ ., wooldridge::affairs[2:10], "poisson"),
  "survival::colon" = table_set(
    Surv(time, status) ~ . - id - study - etype, subset(survival::colon, etype == 2), "cox"
  ),
  "survival::lung" = table_set(Surv(time, status) ~ . - inst, survival::lung, "cox"),
  "survival::mgus2" = table_set(
    Surv(futime, death) ~ age + sex + dxyr + hgb + creat + mspike, survival::mgus2, "cox"
  )
)

# These were seen while the defaults were designed.
familiar_sets <- alist(
  "ISLR::Hitters" = table_set(log(Salary) ~ ., ISLR::Hitters, "gaussian"),
  "lars::diabetes" = matrix_set(load_data("diabetes", "lars"), "x2", "y", "gaussian"),
  "MASS::Boston" = table_set(log(medv) ~ .^2, MASS::Boston, "gaussian"),
  "pls::gasoline" = matrix_set(pls::gasoline, "NIR", "octane", "gaussian"),
  "MASS::biopsy" = table_set(class ~ . - ID, MASS::biopsy, "binomial"),
  "mlbench::Sonar" = table_set(Class ~ ., load_data("Sonar", "mlbench"), "binomial"),
  "spls::lymphoma" = with(load_data("lymphoma", "spls"), as_set(x, y == 0, "binomial")),
  "MASS::quine" = table_set(Days ~ .^2, MASS::quine, "poisson"),
  "MASS::Insurance" = table_set(Claims ~ . - Holders + log(Holders), MASS::Insurance, "poisson"),
  "survival::pbc" = table_set(Surv(time, status == 2) ~ . - id, na.omit(survival::pbc), "cox"),
  "survival::gbsg" = table_set(Surv(rfstime, status) ~ . - pid, survival::gbsg, "cox"),
  "ISLR::College" = table_set(Grad.Rate ~ ., ISLR::College, "gaussian"),
  "spls::prostate" = matrix_set(load_data("prostate", "spls"), "x", "y", "binomial"),
  "mlbench::Ionosphere" = table_set(
    Class ~ ., load_data("Ionosphere", "mlbench")[-2], "binomial"
  ),
  "pscl::bioChemists" = table_set(art ~ .^2, pscl::bioChemists, "poisson"),
  "survival::rotterdam" = table_set(
    Surv(dtime, death) ~ . - pid - rtime - recur, survival::rotterdam, "cox"
  )
)

sparse_truths <- data.frame(
  family = c("gaussian", "gaussian", "binomial", "binomial", "poisson", "cox"),
  n = c(200, 100, 500, 200, 300, 300), p = c(500, 30, 100, 500, 60, 100),
  signal = c(1, 1, 1, 1.5, 0.15, 0.7)
)

# nolint start: object_usage_linter. It does not see held-out.R.
score_sparse <- function(family, n, p, signal, reps = 40) {
  set.seed(1)
  root <- chol(0.5^abs(outer(1:p, 1:p, "-")))
  theta <- replace(numeric(p), seq(1, 21, 5), signal * (-1)^(0:4))
  draw <- function(rows) matrix(rnorm(rows * p), rows) %*% root
  new <- draw(2000)
  level <- if (family == "poisson") 4 else 0
  scores <- replicate(reps, {
    x <- draw(n)
    eta <- level + drop(x %*% theta)
    y <- switch(family,
      gaussian = rnorm(n, eta), binomial = rbinom(n, 1, plogis(eta)), poisson = rpois(n, exp(eta)),
      cox = survival::Surv(rexp(n, exp(eta)), rbinom(n, 1, 0.7))
    )
    contest(x, y, family, new, function(fitted) {
      error <- fitted - level - drop(new %*% theta)
      mean((error - (family == "cox") * mean(error))^2)
    })
  })
  ratios(apply(scores, 1:2, stats::median))
}

# These were listed before any result on them was seen.
amount_sets <- alist(
  "ISLR::Hitters" = table_set(Salary ~ ., ISLR::Hitters, "gamma"),
  "MASS::cpus" = table_set(perf ~ .^2, log1p(MASS::cpus[2:7]) |> cbind(MASS::cpus[8]), "gamma"),
  "wooldridge::ceosal2" = table_set(salary ~ . - lsalary, wooldridge::ceosal2, "gamma"),
  "wooldridge::wage2" = table_set(wage ~ . - lwage, wooldridge::wage2, "gamma"),
  "ISLR::Credit" = table_set(Balance ~ . - ID, ISLR::Credit, "tweedie"),
  "wooldridge::charity" = table_set(gift ~ . - respond, wooldridge::charity, "tweedie"),
  "wooldridge::jtrain2" = table_set(re78 ~ .^2, wooldridge::jtrain2[c(1:7, 9:11)], "tweedie"),
  "MASS::quine" = table_set(Days ~ .^2, MASS::quine, "negbin"),
  "pscl::bioChemists" = table_set(art ~ .^2, pscl::bioChemists, "negbin"),
  "wooldridge::affairs" = table_set(naffairs ~ ., wooldridge::affairs[2:10], "negbin"),
  "wooldridge::smoke" = table_set(cigs ~ ., wooldridge::smoke, "negbin")
)

# glmnet takes these families as objects. Its theta, which also defines the loss, is the full
# model's on all the rows, while ours comes from the training rows. glm.nb() diverges on `smoke`.
score_amounts <- function(name) {
  set <- eval(amount_sets[[name]])
  object <- switch(set$family,
    gamma = Gamma("log"),
    tweedie = statmod::tweedie(1.5, 0),
    negbin = MASS::negative.binomial(scad_fit(set$x, set$y, family = "negbin", lambda = 0)$theta)
  )
  set.seed(1)
  folds <- split(seq_along(set$y), sample(rep_len(1:5, length(set$y))))
  scores <- rowMeans(vapply(folds, function(held) {
    own <- scad_fit(set$x[-held, ], set$y[-held], family = set$family)
    peer <- suppressWarnings(
      linear_methods$glmnet(set$x[-held, ], set$y[-held], object, set$x[held, ])
    )
    loss <- function(eta) sum(object$dev.resids(set$y[held], exp(c(eta)), 1))
    c(loss(predict(own, set$x[held, ])), loss(peer[[1]]), sum(coef(own) != 0), peer[[2]])
  }, numeric(4)))
  data.frame(
    data = name, family = set$family, shape = paste(dim(set$x), collapse = " \u00d7 "),
    loss = round(scores[1] / scores[2], 3), size = scores[3], size_glmnet = scores[4]
  )
}
# nolint end

run_parts(list(
  amounts = function() {
    save_table("prediction-amounts", do.call(rbind, lapply(names(amount_sets), score_amounts)))
  },
  untouched = function() save_table("prediction-untouched", real_table(untouched_sets)),
  familiar = function() save_table("prediction-familiar", real_table(familiar_sets)),
  sparse = function() {
    scores <- t(do.call(mapply, c(score_sparse, sparse_truths, USE.NAMES = FALSE)))
    save_table("prediction-sparse", cbind(sparse_truths, scores))
  }
))
