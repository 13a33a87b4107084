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
