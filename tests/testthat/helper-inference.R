# Plain-R references for the robust intervals. `x` includes any intercept.

# The one-step jackknife by its definition: each unit's information and score are taken away.
reference_jackknife <- function(x, curvature, score, unit = seq_len(nrow(x)), shift = 0) {
  whole <- crossprod(x, curvature * x) + diag(shift, ncol(x))
  changes <- vapply(split(seq_len(nrow(x)), unit), function(rows) {
    own <- x[rows, , drop = FALSE]
    solve(whole - crossprod(own, curvature[rows] * own), crossprod(own, score[rows]))
  }, numeric(ncol(x)))
  tcrossprod(changes)
}

# Under normal errors a linear model's jackknife variance is a quadratic form in them. These are its
# mean over the true variance, and Satterthwaite's degrees of freedom, from the whole n x n matrix.
reference_moments <- function(x, j, unit = seq_len(nrow(x))) {
  inverse <- solve(crossprod(x))
  residual_maker <- diag(nrow(x)) - x %*% inverse %*% t(x)
  loadings <- vapply(split(seq_len(nrow(x)), unit), function(rows) {
    own <- x[rows, , drop = FALSE]
    drop(residual_maker[, rows, drop = FALSE] %*% own %*% solve(crossprod(x) - crossprod(own))[, j])
  }, numeric(nrow(x)))
  form <- crossprod(loadings)
  c(inflation = sum(diag(form)) / inverse[j, j], df = sum(diag(form))^2 / sum(form^2))
}

numerical_gradient <- function(f, at, step = 1e-5) {
  vapply(seq_along(at), function(j) {
    move <- step * (seq_along(at) == j)
    (f(at + move) - f(at - move)) / (2 * step)
  }, 0)
}

full_table <- function(fit, ...) summary(fit, method = "full", ...)$intervals

printed <- function(x, ...) gsub("\\s+", " ", paste(capture.output(print(x, ...)), collapse = " "))

birth_data <- function() {
  data <- MASS::birthwt[-10L]
  data[c("race", "ptl", "ftv")] <- lapply(data[c("race", "ptl", "ftv")], factor)
  data
}

model_confint <- function(...) confint(..., variance = "model")
model_vcov <- function(...) vcov(..., method = "sandwich", variance = "model")
