# The coverage of double selection's intervals, which belong to the data and not to an estimator.

# Each column costs a few milliseconds for each replicate and truth.
most_default_double <- 5L

check_double <- function(double, columns, level) {
  if (is.null(double)) {
    return(NULL)
  }
  if (is.null(level)) stop_scadrisk("argument", "`double` needs a `level`, such as 0.95.")
  if (is.character(double)) {
    return(unique(column_places(double, "double", columns)))
  }
  if (isFALSE(double)) {
    return(integer())
  }
  unique(as.integer(check_numbers(double, "double", min = 1, max = length(columns), whole = TRUE)))
}

# They are scored as those of a last estimator, whose key is NA and whose estimates are not used.
with_double_columns <- function(plan, study) {
  stands_in <- !is.null(study$level) && !plan$full
  plan$double <- study$double %or%
    if (stands_in) utils::head(order(study$theta == 0), most_default_double)
  if (length(plan$double)) {
    check_row_cells(plan$design, plan$n)
    compiled <- list(kind = "double", in_r = TRUE, columns = plan$double, level = plan$level)
    plan[c("scored", "keys")] <- list(c(plan$scored, list(compiled)), c(plan$keys, NA))
  }
  plan
}

double_limits <- function(compiled, rows, design) {
  limits <- matrix(NA_real_, design$p, 2L)
  limits[compiled$columns, ] <- value_or_reason({
    fit <- suppressMessages(suppressWarnings(scad_fit(
      rows$x, rows$y,
      family = design$family, weights = rows[["weights"]], offset = rows[["offset"]],
      strata = rows[["strata"]], cluster = rows[["cluster"]], counts = rows[["counts"]],
      intercept = design$intercept || family_of(design$family)$has_baseline,
      lambda = largest_size, solver = "local", control = scad_control(threads = 1L)
    )))
    estimates <- double_estimates(fit_view(fit), "robust", named = compiled$columns)
    interval_limits(estimates, compiled$level)[compiled$columns + design$intercept, ]
  })$value %or% NA
  list(slopes = numeric(design$p), lower = limits[, 1L], upper = limits[, 2L])
}
