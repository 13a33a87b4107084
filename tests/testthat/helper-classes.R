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
