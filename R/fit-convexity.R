# Whether a fit without a proof is a local minimum.

# The objective's curvature in the active coefficients: "convex" if the loss outweighs the
# penalty's concavity in all of them at once, "minimum" if it does in those where the penalty is
# concave now, and otherwise "saddle". NA where finding out would make print() slow.
local_convexity <- function(fit) {
  index <- active_columns(fit)
  size <- length(index)
  entries <- if (isS4(fit$data$x)) length(fit$data$x@x) / ncol(fit$data$x) else nrow(fit$data$x)
  if ((entries + size) * size^2 > 2e9) {
    return(NA_character_)
  }
  information <- fit_information(fit, index)
  settings <- fit$settings
  lambda <- column_lambdas(fit)[index]
  level <- settings$alpha * lambda
  theta <- abs(fit$coefficients[index + settings$intercept]) * fit$scale[index]
  ridge <- if (settings$alpha < 1) (1 - settings$alpha) * lambda / fit$y_scale else 0
  scad <- settings$penalty == "scad"
  units <- (fit$scale[index] / information$spread)^2 / information$curvature
  outweighs <- function(concave) {
    hessian <- information$matrix + diag((ridge - concave / (fit$a - scad)) * units, size)
    size == 0L || !is.null(tryCatch(chol(hessian), error = function(e) NULL))
  }
  if (outweighs(level > 0)) {
    "convex"
  } else if (outweighs(theta > scad * level & theta < fit$a * level)) {
    "minimum"
  } else {
    "saddle"
  }
}

# What print() says of a converged fit that has no proof.
describe_convexity <- function(fit) {
  convexity <- local_convexity(fit)
  switch(if (is.na(convexity)) "unknown" else convexity,
    convex = "a local minimum (the objective is locally convex in the selected coefficients)",
    minimum = "a local minimum (the objective is not convex in the selected coefficients)",
    saddle = "a stationary point that may not be a local minimum",
    unknown = "a stationary point"
  )
}
