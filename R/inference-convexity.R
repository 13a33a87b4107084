# Whether a fit without a proof is a local minimum.

# The objective's curvature in the active coefficients: "convex" if the loss outweighs the
# penalty's concavity in all of them at once, "minimum" if it does in those where the penalty is
# concave now, and otherwise "saddle". NA where finding out would make print() slow.
local_convexity <- function(fit) {
  fit <- as_solved(fit)
  index <- setdiff(active_columns(fit), columns_at_bound(fit))
  size <- length(index)
  entries <- x_column_entries(fit$data$x)
  if ((entries + size) * size^2 * coefficient_sets(fit)^3 > 2e9) {
    return(NA_character_)
  }
  model <- submodel(fit, fit$data, index, fit$linear_predictors)
  convex <- .Call(ffi_convexity, in_contrasts(c(model, list(penalty = penalty_at(fit, index)))))
  if (convex$throughout) "convex" else if (convex$here) "minimum" else "saddle"
}

# What print() says of a converged fit that has no proof.
describe_convexity <- function(fit) {
  switch(local_convexity(fit) %|% "unknown",
    convex = "a local minimum, around which the objective is convex in the selected columns",
    minimum = "a local minimum",
    saddle = "a stationary point, but perhaps not a local minimum; a larger `a` is more stable",
    unknown = "a stationary point"
  )
}
