# Whether a fit without a proof is a local minimum.

# The objective's curvature in the active coefficients: "convex" if the loss outweighs the
# penalty's concavity in all of them at once, "minimum" if it does in those where the penalty is
# concave now, and otherwise "saddle". NA where finding out would make print() slow.
local_convexity <- function(fit) {
  fit <- as_solved(fit)
  index <- setdiff(active_columns(fit), columns_at_bound(fit))
  size <- length(index)
  entries <- x_column_entries(fit$data$x)
  if (by_class(fit) || (entries + size) * size^2 > 2e9) {
    return(NA_character_)
  }
  if (size == 0L) {
    return("convex")
  }
  information <- fit_information(fit, index)
  units <- fit$scale[index] / information$spread / sqrt(information$curvature)
  curvature <- penalty_hessian(fit, index)
  outweighs <- function(anywhere) {
    hessian <- information$matrix + curvature(anywhere) * outer(units, units)
    !is.null(tryCatch(chol(hessian), error = function(e) NULL))
  }
  if (outweighs(TRUE)) "convex" else if (outweighs(FALSE)) "minimum" else "saddle"
}

# A function that gives the penalty's Hessian in the scaled coefficients of `index`: here, or at
# its most concave. With u = M theta / t, a group has v p''(v t) u u' + p'(v t) (M - u u') / t.
penalty_hessian <- function(fit, index) {
  settings <- fit$settings
  leader <- group_leader(fit)[index]
  group <- ifelse(leader > 0L, leader, index)
  together <- outer(group, group, `==`)
  metric <- together * (group_correlation(fit, index) %or% 1)
  lambda <- column_lambdas(fit)[index] * sqrt(rowSums(together))
  level <- settings$alpha * lambda
  ridge <- if (settings$alpha < 1) (1 - settings$alpha) * lambda / fit$y_scale else 0
  theta <- fit$coefficients[index + settings$intercept] * fit$scale[index]
  pull <- drop(metric %*% theta)
  norm <- sqrt(drop(together %*% (theta * pull)))
  along <- together * tcrossprod(ifelse(norm > 0, pull / norm, 1))
  penalty <- function(what, t) evaluate_penalty(what, t, level, fit$a, settings$penalty)
  v <- fit$curvature
  function(anywhere) {
    if (anywhere) {
      return((ridge + v * penalty("curvature", 0.99 * fit$a * level)) * metric)
    }
    across <- ifelse(leader > 0L, penalty("derivative", v * norm) / norm, 0)
    (ridge + across) * metric + (v * penalty("curvature", v * norm) - across) * along
  }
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
