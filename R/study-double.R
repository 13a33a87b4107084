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

with_double_columns <- function(plan, study) {
  design <- plan$design
  stands_in <- !is.null(study$level) && !has_full_model(design, plan$n, design$intercept)
  plan$double <- study$double %or%
    if (stands_in) utils::head(order(study$theta == 0), most_default_double)
  if (length(plan$double)) check_row_cells(design, plan$n)
  plan
}

# By truth: the sums over replicates of whether each column is covered, then of their mean and of
# its square. An interval that does not exist is a miss.
double_sums <- function(plan, batch, truths) {
  design <- plan$design
  covered <- function(x, y, truth) {
    fit <- suppressWarnings(scad_fit(
      x, y,
      family = design$family, weights = design$weights, offset = design$offset,
      intercept = design$intercept, lambda = largest_size, solver = "local",
      control = scad_control(threads = plan$threads)
    ))
    places <- plan$double + design$intercept
    estimates <- double_estimates(fit_view(fit), "robust", named = plan$double)
    limits <- interval_limits(estimates, plan$level)
    (limits[places, 1L] <= truth & truth <= limits[places, 2L]) %|% FALSE
  }
  Reduce(`+`, lapply(seq_len(batch$count), function(index) {
    rows <- draw_rows(design, batch, truths, index)
    vapply(seq_len(ncol(truths)), function(point) {
      hits <- value_or_reason(covered(rows$x, rows$y[, point], truths[plan$double, point]))$value
      hits <- hits %or% logical(length(plan$double))
      c(hits, mean(hits), mean(hits)^2)
    }, numeric(length(plan$double) + 2L))
  }))
}
