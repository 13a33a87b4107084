# Four classes that depend on the first two of `p` columns and on the factor `g`.
class_data <- function(n, p, seed = 1) {
  with_seed(seed, {
    x <- matrix(rnorm(n * p), n, dimnames = list(NULL, paste0("x", seq_len(p))))
    g <- factor(sample(c("p", "q", "r"), n, TRUE))
    odds <- exp(cbind(0, x[, 1], x[, 2] - x[, 1], (g == "q") - x[, 2]))
    y <- factor(apply(odds, 1, function(odds) sample(letters[1:4], 1, prob = odds)))
    data.frame(y, x, g)
  })
}

class_fit <- function(formula, data, ...) {
  do.call(scad_fit, list(formula, data, family = "multinomial", ...))
}

softmax <- function(eta) prop.table(exp(eta - apply(eta, 1, max)), 1)

# Each row's information and score, in the coefficients of every class but the first.
row_parts <- function(x, y, beta) {
  p <- softmax(x %*% beta)
  lapply(seq_len(nrow(x)), function(i) {
    list(
      information = kronecker((diag(p[i, ]) - tcrossprod(p[i, ]))[-1, -1], tcrossprod(x[i, ])),
      score = kronecker(((1:4 == as.integer(y[i])) - p[i, ])[-1], x[i, ])
    )
  })
}

sum_of <- function(parts, name) Reduce(`+`, lapply(parts, `[[`, name))

# At each converged lambda of a multinomial fit: the largest violation of stationarity, over lambda.
# `x` is dense, `group` labels its columns, and `free` marks those without a penalty.
class_violations <- function(fit, x, y, group, w = rep(1, nrow(x)), offset = 0, free = FALSE,
                             lambda = fit$path$lambda[fit$path$converged]) {
  w <- w / sum(w)
  intercept <- fit$settings$intercept
  z <- if (intercept) scale(x, colSums(w * x), FALSE) else x
  terms <- split(seq_len(ncol(x)), group)
  roots <- lapply(terms, function(own) chol(crossprod(z[, own], w * z[, own])))
  vapply(lambda, function(lambda) {
    beta <- coef(fit, lambda = lambda)[, , 1]
    eta <- offset + (if (intercept) cbind(1, x) else x) %*% beta
    score <- w * (diag(ncol(beta))[y, ] - softmax(eta))
    gradient <- crossprod(z, score)
    off <- mapply(terms, roots, FUN = function(own, root) {
      theta <- root %*% beta[own + intercept, , drop = FALSE]
      pull <- backsolve(root, gradient[own, , drop = FALSE], transpose = TRUE)
      level <- lambda * sqrt((ncol(beta) - 1) * length(own)) * !rep_len(free, ncol(x))[own[1]]
      norm <- sqrt(sum(theta^2))
      if (norm == 0) {
        return(sqrt(sum(pull^2)) - level)
      }
      tapered <- max(fit$a * level - fit$curvature * norm, 0) / (fit$a - 1)
      slope <- if (fit$a == Inf) level else min(tapered, level)
      # Without a penalty, each coefficient is a term of its own.
      sqrt(sum((pull - slope * theta / norm)^2) / if (level > 0) 1 else length(pull))
    })
    max(off, intercept * abs(colSums(score)), abs(rowSums(beta))) / lambda
  }, 0)
}

# A path with more coefficients than rows, which is solved without a Gram matrix. Returns it with
# its `violations`.
wide_class_path <- function(seed) {
  set.seed(seed)
  n <- sample(45:100, 1)
  p <- 300
  classes <- sample(c(3, 6, 9), 1)
  x <- matrix(rnorm(n * p), n) + sample(c(0, 1.5), 1) * rnorm(n)
  sparse <- seed %% 3 == 0
  if (sparse) x <- x * (runif(n * p) < 0.5)
  y <- max.col(x[, 1:4] %*% matrix(rnorm(4 * classes), 4) + matrix(rlogis(n * classes), n))
  y[seq_len(2 * classes)] <- seq_len(classes)
  group <- c(1, 1 + ceiling(seq_len(p - 1) / sample(c(1, 1, 3, 10), 1)))
  free <- c(seed %% 4 == 0, logical(p - 1))
  w <- if (seed %% 5 < 2) runif(n, 0.2, 2) else rep(1, n)
  fit <- suppressWarnings(classes = "scadrisk_warning", scad_fit(
    if (sparse) Matrix::Matrix(x, sparse = TRUE) else x, y,
    family = "multinomial", a = if (seed %% 2) Inf else 3.7, weights = w, group = group,
    penalty_factor = 1 - free, intercept = seed %% 7 > 0, lambda = lambda_path(20, 0.05),
    tune = "none"
  ))
  list(path = fit$path, violations = class_violations(fit, x, y, group, w, free = free))
}
