# Selecting on one part of the data, and taking intervals from the other.

split_estimates <- function(fit, variance, fraction = 0.5, seed = 1L, ...) {
  refuse_arguments(...)
  fraction <- check_number(fraction, "fraction", min = 0, max = 1, open = TRUE)
  seed <- check_count(seed, "seed", min = -.Machine$integer.max)
  data <- sampled_data(fit, variance)
  parts <- split_data(data, fraction, seed)
  if (is.null(fit$data$cluster)) parts$select$cluster <- NULL # folds are the fit's own
  result <- as_scadrisk_error(
    "data", "In the rows that `method = \"split\"` selects on: ",
    run_core(parts$select, part_settings(fit, parts$select, parts$rows), fit$columns)
  )
  selected <- nonzero_columns(fit, chosen_coefficients(fit, result))
  selected <- with_whole_groups(fit, selected, result$state)
  columns <- which(selected | (is_forced(fit) & fit$state == 0L))
  model <- list(
    data = parts$infer(columns), index = seq_along(columns), columns = columns,
    name = "The model that the split selected", advice = "Lower `fraction`, or raise `lambda`."
  )
  unpenalised_estimates(fit, model, variance, "unselected")
}

# The data to `select` on and their `rows`, and a function that gives some columns of the others.
split_data <- function(data, fraction, seed) {
  if (is.null(data$count) || !is.null(data$cluster) || isTRUE(data$overdispersed)) {
    rows <- split_rows(data, fraction, seed)
    return(list(
      select = data_rows(data, rows$select), rows = rows$select,
      infer = function(columns) data_rows(data, rows$infer, columns)
    ))
  }
  parts <- split_counts(data, fraction, seed)
  rows <- seq_along(data$y)
  list(select = parts[[1L]], rows = rows, infer = function(columns) {
    data_rows(parts[[2L]], rows, columns)
  })
}

# Clusters stay whole. Otherwise outcomes and strata are balanced between the parts, as they are
# between folds.
split_rows <- function(data, fraction, seed) {
  rows <- weighted_rows(seq_along(data$y), data)
  unit <- data$cluster[rows] %or% rows
  units <- if (is.null(data$cluster)) rows else unique(unit)
  units <- units[with_seed(seed, sample.int(length(units)))]
  groups <- if (is.null(data$cluster)) family_of(data$family)$fold_groups(data)
  if (!is.null(groups)) units <- units[order(groups[units])]
  selects <- diff(floor(fraction * (0:length(units)) + 0.5)) > 0
  check_parts(c(sum(selects), sum(!selects)), if (is.null(data$cluster)) "rows" else "clusters")
  first <- replace(logical(max(unit)), units[selects], TRUE)[unit]
  list(select = rows[first], infer = rows[!first])
}

check_parts <- function(sizes, noun) {
  if (min(sizes) < 3L) {
    stop_scadrisk("data", "`method = \"split\"` needs at least 3 ", noun, " in each part.")
  }
}

# In a table, each of the rows that a cell stands for goes its own way.
split_counts <- function(data, fraction, seed) {
  successes <- if (!is.null(data$trials)) round(data$copies * data$y) else 0
  counts <- cbind(successes, data$copies - successes)
  first <- array(with_seed(seed, stats::rbinom(length(counts), counts, fraction)), dim(counts))
  check_parts(c(sum(first), sum(counts - first)), "rows")
  lapply(list(first, counts - first), function(counts) {
    with_copies(data, rowSums(counts), counts[, 1L])
  })
}

# The fit's own rule on fewer rows. Where these leave no least-squares fit and the rule needs one,
# the default for wide data stands in.
part_settings <- function(fit, data, rows) {
  options <- fit$options
  options["penalty_factor"] <- list(fit$settings$factor)
  n <- sample_size(data)
  if (n <= sum(fit$state == 0L) + fit$settings$intercept) {
    options$solver <- "local"
    options$control$start <- "path"
    if (fit$settings$lambda_kind == "grid") options[c("lambda", "tune")] <- list(NULL)
  }
  if (length(options$control$folds) > 1L) options$control$folds <- options$control$folds[rows]
  fit_settings(options, fit$family, n, fit$columns, NULL, data)
}
