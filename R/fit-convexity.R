# Whether a fit without a proof is a local minimum.

# The objective's curvature in the active coefficients: "convex" if the loss outweighs the
# penalty's concavity in all of them at once, "minimum" if it does in those where the penalty is
# concave now, and otherwise "saddle". NA where finding out would make print() slow.
local_convexity <- function(fit) {
  index <- active_columns(fit)
  size <- length(index)
  entries <- x_column_entries(fit$data$x)
  if (by_class(fit) || (entries + size) * size^2 > 2e9) {
    return(NA_character_)
  }
  if (size == 0L) {
    return("convex")
  }
  information <- fit_information(fit, index)
  settings <- fit$settings
  lambda <- column_lambdas(fit)[index]
  level <- settings$alpha * lambda
  theta <- abs(fit$coefficients[index + settings$intercept]) * fit$scale[index]
  ridge <- if (settings$alpha < 1) (1 - settings$alpha) * lambda / fit$y_scale else 0
  units <- (fit$scale[index] / information$spread)^2 / information$curvature
  concavity <- function(t) -evaluate_penalty("curvature", t, level, fit$a, settings$penalty)
  outweighs <- function(concavity) {
    hessian <- information$matrix + diag((ridge - fit$curvature * concavity) * units, size)
    !is.null(tryCatch(chol(hessian), error = function(e) NULL))
  }
  if (outweighs(concavity(0.99 * fit$a * level))) {
    "convex"
  } else if (outweighs(concavity(fit$curvature * theta))) {
    "minimum"
  } else {
    "saddle"
  }
}

# What print() says of a converged fit that has no proof.
describe_convexity <- function(fit) {
  convexity <- local_convexity(fit)
  switch(if (is.na(convexity)) "unknown" else convexity,
    convex = "a local minimum, around which the objective is convex in the selected columns",
    minimum = "a local minimum",
    saddle = "a stationary point, but perhaps not a local minimum; a larger `a` is more stable",
    unknown = "a stationary point"
  )
}
