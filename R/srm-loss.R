# One predictor, and its loss on each row.
#
# A candidate has the `columns` of x that it uses, and a matrix of `coefficients`: the intercept and
# then those columns' slopes, for each linear predictor of the family.

new_candidate <- function(columns, coefficients, intercept = TRUE) {
  coefficients <- unname(as.matrix(coefficients))
  list(columns = columns, coefficients = rbind(if (!intercept) 0, coefficients))
}

# A column for each linear predictor.
candidate_predictors <- function(candidate, data) {
  values <- candidate$coefficients
  x_product(data$x, candidate$columns, values[-1L, , drop = FALSE], values[1L, ]) +
    c(data$offset %or% 0)
}

# Squared error where that is the family's own loss, or where capping or classes tame it.
loss_name <- function(family) {
  traits <- family_of(family)
  if (traits$has_classes || traits$by_class) {
    "Brier score"
  } else if (traits$quadratic || traits$needs_scale) {
    "squared error"
  } else {
    "deviance"
  }
}

# By row. With many classes the Brier score is halved, so that it too is at most 1.
candidate_losses <- function(candidate, data) {
  family <- family_of(data$family)
  eta <- candidate_predictors(candidate, data)
  losses <- if (family$by_class) {
    rowSums(family$residuals(data, eta, "response")^2) / 2
  } else if (loss_name(data$family) == "deviance") {
    pmax(family$unit_deviance(data$y, eta[, 1L], data), 0)
  } else {
    (data$y - family$mean(eta[, 1L]))^2
  }
  unname(replace(losses, is.na(losses), Inf)) # a prediction that overflowed
}

capped_risk <- function(candidate, data, cap) {
  losses <- pmin(candidate_losses(candidate, data), cap)
  if (is.null(data[["prob"]])) mean(losses) else sum(data[["prob"]] * losses)
}
