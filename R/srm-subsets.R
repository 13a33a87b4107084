# All subsets of the columns: listed, or searched by branch and bound.

# The best subset of each size that has a finite penalty, by branch and bound, and the law.
best_subsets <- function(sample, rule, geometry) {
  n <- length(sample$y)
  p <- length(sample$columns)
  advice <- " Give a scad_fit() as `models` to search along its path."
  check_column_count(p, srm_limits[["searched_columns"]], "`models = \"subsets\"`", advice)
  sizes <- c(geometry, list(kind = "subsets", size = 0:p, log_count = p * log(2)))
  max_size <- max(which(is.finite(size_penalties(rule, sizes, n, p))), 1L) - 1L
  # Without residual degrees of freedom every bound is zero, and nothing is pruned.
  unpruned <- if (n <= p + geometry$intercept) sum(choose(p, 0:min(max_size, n))) else 0
  if (unpruned > srm_limits[["unpruned_subsets"]]) {
    stop_scadrisk(
      "limit", "With ", n, " rows and ", p, " columns the search must visit ", format(unpruned),
      " subsets; the limit is ", srm_limits[["unpruned_subsets"]], "."
    )
  }
  law <- sample_law(sample, seq_len(p))
  sets <- .Call(ffi_srm_subsets, c(geometry, list(law = law, max_size = max_size)))
  list(
    law = law,
    classes = listed_classes("subsets", sets, sample$columns, geometry, p * log(2), searched = TRUE)
  )
}
