# The truths, sample sizes and seeds of a study, and the batches of replicates that C draws.

max_sample_size <- 1e12

check_design <- function(design) {
  makers <- "design_gaussian(), design_logistic(), design_fixed() or design_custom()"
  check_made(design, "design", "risk_design", makers)
}

# Without a seed a study takes one from the caller's stream, and so follows set.seed().
study_seed <- function(seed) {
  if (is.null(seed)) {
    return(sample.int(.Machine$integer.max, 1L))
  }
  check_count(seed, "seed", min = -.Machine$integer.max)
}

study_sizes <- function(design, n) {
  rows <- nrow(design$x)
  if (is.null(n) && is.null(rows)) stop_scadrisk("argument", "A random design needs `n`.")
  if (is.null(n)) n <- rows
  n <- unique(check_numbers(n, "n", min = 2, max = max_sample_size, whole = TRUE))
  if (!is.null(rows) && any(n != rows)) {
    stop_scadrisk("argument", "The fixed design has ", rows, " rows; leave `n` out.")
  }
  n
}

is_named <- function(x) !is.null(names(x)) && !anyNA(names(x)) && all(nzchar(names(x)))

# One value per column. Names may come in any order, and the columns not named get 0.
match_coefficients <- function(values, name, columns) {
  given <- names(values)
  values <- check_numbers(values, name, min = -largest_size, max = largest_size)
  p <- length(columns)
  if (is.null(given)) check_length(values, p, name, " values but the design has ", p, " columns.")
  places <- if (is.null(given)) seq_len(p) else column_places(given, name, columns)
  stats::setNames(replace(numeric(p), places, values), columns)
}

column_places <- function(given, name, columns) {
  place <- match(given, columns)
  refuse_names(given[is.na(place)], name, ", but the columns are ", quote_names(columns), ".")
  refuse_names(given[anyDuplicated(place)], name, " twice.")
  place
}

# A column for each gamma.
study_truths <- function(theta, direction, gamma, n) {
  unname(theta + outer(direction, gamma / sqrt(n)))
}

skips_rows <- function(design, n) {
  is_linear(design) && design$errors == "normal" && n > design$p + 1
}

check_row_cells <- function(design, n) {
  if (is.null(design$x) && n * (design$p + 1) > max_row_cells) {
    stop_scadrisk(
      "limit", "Rows must be drawn here, which limits n * (columns + 1) to ", max_row_cells,
      "; n is ", format(n), ". Normal errors without cross-validation or est_custom() need no rows."
    )
  }
}

# Replicates first, ..., first + count - 1, counted from 1.
draw_batch <- function(design, seed, n, first, count) {
  batch <- list(seed = seed, n = n, first = first, count = count)
  if (!is.null(design$generator)) {
    seeds <- .Call(ffi_study_seeds, batch)[1L, ]
    batch$errors <- with_seed(seed, vapply(seeds, generate_errors, numeric(n), design, n))
  }
  batch
}

generate_errors <- function(seed, design, n) {
  set.seed(seed)
  errors <- plain_values(design$generator(n))
  if (!is.numeric(errors) || length(errors) != n || !all(is.finite(errors))) {
    stop_scadrisk("argument", "`errors` must return n finite numbers; n is ", n, ".")
  }
  as.double(errors)
}

# One replicate of a batch as data: x, and a column of y for each truth.
draw_rows <- function(design, batch, truths, index = 1L) {
  batch$first <- batch$first + index - 1L
  batch$errors <- batch$errors[, index]
  rows <- .Call(ffi_study_rows, list(design = design, batch = batch, truths = truths))
  if (is.null(design$x)) colnames(rows$x) <- design$columns else rows$x <- design$x
  rows
}

# For each estimator that the core computes, `slopes`: p x truths x replicates, without dimensions.
simulate_batch <- function(compiled, design, batch, truths, threads) {
  estimates <- .Call(ffi_study_simulate, list(
    design = design, batch = batch, truths = truths, estimators = compiled, threads = threads
  ))
  for (i in seq_along(compiled)) estimates[[i]]$critical <- compiled[[i]]$critical
  unname(estimates)
}
