# Held-out loss on real data, for prediction.R and smooth.R.
Surv <- survival::Surv # nolint: object_name_linter.

load_data <- function(name, package) {
  get(utils::data(list = name, package = package, envir = environment()))
}

as_set <- function(x, y, family) {
  x <- matrix(as.double(x), nrow(x))
  if (family == "binomial") y <- as.integer(factor(y)) - 1
  list(x = x[, apply(x, 2, stats::sd) > 0], y = y, family = family)
}

table_set <- function(formula, data, family) {
  frame <- model.frame(formula, droplevels(as.data.frame(data)))
  as_set(model.matrix(terms(frame), frame), model.response(frame), family)
}

matrix_set <- function(data, x, y, family) as_set(data[[x]], data[[y]], family)

# Each gives the linear predictor of new rows, and the number of nonzero coefficients.
linear_methods <- list(
  scadrisk = function(x, y, family, new) {
    fit <- scad_fit(x, y, family = family, tune = "cv")
    list(predict(fit, new), sum(coef(fit) != 0))
  },
  ncvreg = function(x, y, family, new) {
    fit <- if (family == "cox") {
      ncvreg::cv.ncvsurv(x, y, penalty = "SCAD")
    } else {
      ncvreg::cv.ncvreg(x, y, family = family, penalty = "SCAD")
    }
    list(predict(fit, new, type = "link"), sum(coef(fit) != 0))
  },
  glmnet = function(x, y, family, new) {
    fit <- glmnet::cv.glmnet(x, y, family = family)
    list(predict(fit, new, s = "lambda.min"), sum(coef(fit, s = "lambda.min") != 0))
  }
)

# A row of losses and a row of sizes, with a column for each method.
contest <- function(x, y, family, new, loss, methods = linear_methods) {
  vapply(methods, function(method) {
    result <- suppressWarnings(method(x, y, family, new))
    c(loss(as.vector(result[[1]])), result[[2]])
  }, numeric(2))
}

held_out_deviance <- function(y, eta, family) {
  if (family == "cox") {
    return(-2 * survival::coxph(y ~ offset(eta - mean(eta)))$loglik)
  }
  if (family == "binomial") {
    return(-2 * sum(plogis(ifelse(y == 1, eta, -eta), log.p = TRUE)))
  }
  sum(get(family)()$dev.resids(y, get(family)()$linkinv(eta), 1))
}

# Losses are over the last method's.
ratios <- function(scores) {
  last <- ncol(scores)
  sizes <- stats::setNames(scores[2, ], paste0("size_", colnames(scores)))
  round(c(scores[1, -last] / scores[1, last], sizes), 3)
}

score_real <- function(set, ...) {
  set.seed(1)
  folds <- replicate(2, sample(rep_len(1:5, nrow(set$x))))
  rounds <- Map(function(round, fold) {
    held <- folds[, round] == fold
    contest(set$x[!held, ], set$y[!held], set$family, set$x[held, ], function(eta) {
      held_out_deviance(set$y[held], eta, set$family)
    }, ...)
  }, rep(1:2, each = 5), 1:5)
  ratios(Reduce(`+`, rounds) / length(rounds))
}

real_table <- function(sets, ...) {
  do.call(rbind, lapply(names(sets), function(name) {
    set <- eval(sets[[name]])
    shape <- paste(dim(set$x), collapse = " \u00d7 ")
    data.frame(data = name, family = set$family, shape, t(score_real(set, ...)))
  }))
}
