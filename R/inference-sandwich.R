# The information matrix of a fit, and its sandwich.

# The sandwich takes memory of the order of its size squared, and time of its size cubed.
largest_model <- 5000L

check_model_size <- function(size, advice = NULL) {
  if (size > largest_model) {
    stop_scadrisk(
      "limit", "A covariance matrix is limited to ", count_of(largest_model, "coefficient"),
      ", and this one would have ", format(size, big.mark = ","), ". ", advice
    )
  }
}

slope_rows <- function(fit) seq_along(fit$columns) + fit$settings$intercept

# Lambda times each column's penalty factor.
column_lambdas <- function(fit) fit$lambda * (fit$settings$factor %or% rep(1, length(fit$columns)))

is_forced <- function(fit) (fit$settings$factor %or% rep(1, length(fit$columns))) == 0

# At lambda = 0 every column is free, so those that are aliased count as dropped too.
column_states <- function(fit) {
  zeros <- fit$coefficients[slope_rows(fit)] == 0 & fit$state == 0L
  if (fit$lambda > 0 || !any(zeros & !is_forced(fit))) {
    return(fit$state)
  }
  full_model(fit)$state
}

# The columns that were selected or are not penalised.
active_columns <- function(fit) {
  free <- column_lambdas(fit) == 0 & column_states(fit) == 0L
  which(fit$coefficients[slope_rows(fit)] != 0 | free, useNames = FALSE)
}

# The Hessian of the mean loss in the slopes of columns `index`, with the intercept profiled out,
# is curvature * outer(spread, spread) * matrix. Columns less `center` are orthogonal to the
# intercept, whose own entry is `curvature`.
fit_information <- function(fit, index) {
  weight <- row_weights(fit)
  .Call(ffi_information, list(
    data = fit$data, eta = fit$linear_predictors, weight = weight / sum(weight),
    index = as.integer(index), intercept = fit$settings$intercept, threads = fit$settings$threads
  ))
}

is_separated <- function(fit) identical(fit$path$status[fit$chosen], "separated")

# Separated rows carry no information, so a coefficient that only they determine has an error many
# times what it would be if all rows were equally informative.
diverging <- function(fit, sandwich) {
  if (!is_separated(fit)) {
    return(logical(length(sandwich$rows)))
  }
  fit$linear_predictors[] <- 0
  even <- fit_sandwich(fit)
  even$noise <- max(even$noise, sandwich$noise)
  sandwich_errors(sandwich) > 50 * sandwich_errors(even)
}

# The slopes' covariance is noise^2 * matrix / outer(spread, spread). `rows` are the places in
# coef() of the intercept and the active columns.
fit_sandwich <- function(fit, subject = "The selected model") {
  index <- active_columns(fit)
  check_model_size(length(index))
  intercept <- fit$settings$intercept
  rows <- c(if (intercept) 1L, index + intercept)
  if (length(rows) >= fit$n) {
    stop_scadrisk(
      "data", subject, " has no standard errors: ", fit$n, " rows are too few for ",
      count_of(length(rows), "coefficient"), "."
    )
  }
  information <- fit_information(fit, index)
  scale <- fit$scale[index]
  covariance <- .Call(ffi_sandwich, list(
    settings = fit$settings, a = fit$a, lambda = fit$lambda, y_scale = fit$y_scale,
    curvature = fit$curvature, index = index,
    theta = fit$coefficients[index + intercept] * scale, information = information$matrix,
    unit = scale / information$spread / sqrt(information$curvature)
  ))
  if (is.null(covariance)) {
    stop_scadrisk("data", subject, " has no standard errors: its columns are nearly collinear.")
  }
  df <- if (fit$family == "gaussian") fit$n - length(rows) else Inf
  dispersion <- if (fit$family == "gaussian") sum(row_deviances(fit)) / df else 1
  list(
    index = index, rows = rows, intercept = intercept, matrix = (covariance + t(covariance)) / 2,
    center = information$center, spread = information$spread, df = df,
    noise = sqrt(dispersion / sum(row_weights(fit)) / information$curvature)
  )
}

sandwich_errors <- function(sandwich) {
  means <- sandwich$center / sandwich$spread
  sandwich$noise * c(
    if (sandwich$intercept) sqrt(1 + sum(means * sandwich$matrix %*% means)),
    sqrt(diag(sandwich$matrix)) / sandwich$spread
  )
}

# Like coef(), with `otherwise` for the coefficients that were not selected.
selected_errors <- function(fit, otherwise = NA_real_, sandwich = fit_sandwich(fit)) {
  errors <- replace(fit$coefficients, TRUE, otherwise)
  errors[sandwich$rows] <- replace(sandwich_errors(sandwich), diverging(fit, sandwich), NA)
  errors
}

sandwich_matrix <- function(sandwich) {
  covariance <- sandwich$matrix
  units <- sandwich$noise / sandwich$spread
  if (sandwich$intercept) {
    means <- sandwich$center / sandwich$spread
    border <- -drop(covariance %*% means)
    covariance <- rbind(c(1 - sum(means * border), border), cbind(border, covariance))
    units <- c(sandwich$noise, units)
  }
  unname(covariance * outer(units, units))
}
