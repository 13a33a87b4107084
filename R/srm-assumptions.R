# Ways in which rows plainly refute what a rule assumes. Each check gives the reason, or NULL.
# The thresholds were set on 14 real regressions, some of whose data sets tools/srm-coverage.R uses.

srm_checks <- c(
  fewest_rows = 20, # below this nothing can be told
  few_values = 5, # so many distinct values or fewer are not a normal variable's
  false_alarm = 0.01, # about the share of normal samples that the normal checks refute
  serial_alarm = 0.002, # and of independent samples that the check of their order does
  cells = 5e4, least_rows = 500, # they read so many numbers or rows, whichever is more
  bootstrap_rows = 50, # below this the bootstrap is far from its level
  error_kurtosis = 8, column_kurtosis = 15, # and likewise above these
  telling_rows = 500 # fewer rows show less of a tail, so those two fall as the rows' cube root
)

checked_rules <- c("gaussian", "bootstrap", "bgh")

clustered_reason <- "the fit's rows come in clusters, so they are not independent"

# `errors(x, y)` gives a named column for each kind of error on those rows.
refute_assumption <- function(rule, classes, sample, errors) {
  if (!rule$name %in% checked_rules) {
    return(NULL)
  }
  used <- if (classes$kind != "fixed" && rule$name != "bgh") classes$used
  read <- function(rows) {
    x <- x_subset(sample$x, rows)
    y <- sample$y[rows %or% TRUE]
    found <- errors(x, y)
    values <- if (is.null(used)) found else cbind(found, x_dense(x, NULL, used), y)
    names <- c(colnames(found), sprintf("`%s`", sample$columns[used]), "the response")
    list(
      values = values, names = names[seq_len(ncol(values))], y = y, fitted = attr(found, "fitted"),
      is_error = seq_len(ncol(values)) <= ncol(found)
    )
  }
  rows <- spread_rows(length(sample$y), length(used) + 1L)
  seen <- read(if (rule$name != "bootstrap") rows)
  shape <- if (rule$name == "bootstrap") {
    refute_bootstrap(seen$values, seen$names, seen$is_error)
  } else if (length(seen$y) >= srm_checks[["fewest_rows"]]) {
    refute_normal(seen$values, seen$names, !seen$is_error & !classes$intercept, seen$fitted)
  }
  shape %or% refute_independence(if (is.null(rows)) seen else read(seq_along(rows)))
}

# `seen` has consecutive rows. Sorting by one column orders those that are correlated with it, and
# leaves only the first kind of error as evidence.
refute_independence <- function(seen) {
  sorted <- apply(seen$values[, !seen$is_error, drop = FALSE], 2L, is_sorted_response)
  judged <- if (any(sorted)) 1L else seq_along(seen$names)
  serial <- is_correlated_in_order(seen$values[, judged, drop = FALSE], seen$y)
  first_fault(faulty(
    seen$names[judged], serial, " is correlated from one row to the next, as in a time series"
  ))
}

# For each column, whether its correlation at lag 1 is beyond chance. Sorting by the response `y`
# would cause that in independent rows, and so would the adjacent copies of counted rows.
is_correlated_in_order <- function(values, y) {
  values <- as.matrix(values)
  values <- values[c(TRUE, diff(y) != 0 | rowSums(diff(values) != 0) > 0), , drop = FALSE]
  n <- nrow(values)
  if (n < srm_checks[["fewest_rows"]] || is_sorted_response(y)) {
    return(FALSE)
  }
  limit <- stats::qnorm(srm_checks[["serial_alarm"]] / (2 * ncol(values)), lower.tail = FALSE)
  centred <- values - rep(colMeans(values), each = n)
  lagged <- colSums(centred[-1L, , drop = FALSE] * centred[-n, , drop = FALSE])
  abs(lagged / colSums(centred^2) + 1 / n) * sqrt(n) > limit
}

# For the rules that assume only independence, where the order of the rows may mean nothing.
serial_caution <- function(errors, y) {
  if (length(y) > 1L && any(is_correlated_in_order(errors, y), na.rm = TRUE)) {
    c(Caution = paste(
      "neighbouring rows have related errors. That is harmless if independent rows were sorted,",
      "but in a time series or in clusters the guarantee does not hold"
    ))
  }
}

# Rows spread over the data, which may be sorted, by steps of the golden ratio: they have no period.
# NULL for all.
spread_rows <- function(n, width) {
  count <- max(srm_checks[["least_rows"]], srm_checks[["cells"]] %/% width)
  if (n > count) sort(unique(ceiling(n * ((seq_len(count) * (sqrt(5) - 1) / 2) %% 1))))
}

# Each column's mean in standard deviations, skewness, kurtosis, and number of distinct values up to
# one more than "few_values". The first three are NaN for a constant.
column_shapes <- function(values) {
  .Call(ffi_srm_shapes, list(values = values, few = as.integer(srm_checks[["few_values"]])))
}

first_fault <- function(...) c(...)[1L]

faulty <- function(names, bad, ...) if (any(bad, na.rm = TRUE)) paste0(names, ...)[which(bad)]

refute_normal <- function(values, names, centred, fitted) {
  n <- nrow(values)
  shape <- column_shapes(values)
  limit <- stats::qnorm(srm_checks[["false_alarm"]] / (4 * length(names) + 2), lower.tail = FALSE)
  z <- normal_scores(shape, n)
  trend <- if (!is.null(fitted) && is.finite(shape$kurtosis[1L]) && min(fitted) < max(fitted)) {
    suppressWarnings(stats::cor(abs(values[, 1L] - mean(values[, 1L])), fitted)) * sqrt(n)
  }
  first_fault(
    faulty(names, shape$distinct %in% 2:srm_checks[["few_values"]], " takes only a few values"),
    faulty(names, centred & shape$mean^2 * n > (2 * limit)^2, " has a mean far from zero"),
    faulty(names, z$kurtosis > limit, odd_tails(shape)),
    faulty(names, z$kurtosis < -limit, odd_tails(shape, "short tails or two humps")),
    faulty(names, abs(z$skewness) > limit, " is skewed (", signif(shape$skewness, 2L), ")"),
    faulty(names[1L], abs(trend %or% 0) > limit, "'s spread changes with the fitted value")
  )
}

odd_tails <- function(shape, kind = "long tails") {
  paste0(" has ", kind, " (kurtosis ", signif(shape$kurtosis, 2L), "; a normal's is 3)")
}

# Sample skewness and kurtosis of n normal values, made standard normal: D'Agostino's and Anscombe
# and Glynn's transformations.
normal_scores <- function(shape, n) {
  n <- as.double(n)
  fourth <- 3 * (n^2 + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
  w2 <- sqrt(2 * fourth - 2) - 1
  skewness <- shape$skewness * sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
  variance <- 24 * n * (n - 2) * (n - 3) / ((n + 1)^2 * (n + 3) * (n + 5))
  kurtosis <- (shape$kurtosis - 3 * (n - 1) / (n + 1)) / sqrt(variance)
  third <- 6 * (n^2 - 5 * n + 2) / ((n + 7) * (n + 9)) *
    sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
  a <- 6 + 8 / third * (2 / third + sqrt(1 + 4 / third^2))
  root <- ((1 - 2 / a) / pmax(1 + kurtosis * sqrt(2 / (a - 4)), 0))^(1 / 3)
  list(
    skewness = asinh(skewness * sqrt((w2 - 1) / 2)) / sqrt(log(w2) / 2),
    kurtosis = (1 - 2 / (9 * a) - root) * sqrt(4.5 * a)
  )
}

# A deviation is the worst over all combinations of the columns, so a tail counts too where it shows
# only beside the other columns. A column of few values hides no tail, unless it has just one.
refute_bootstrap <- function(values, names, is_error) {
  n <- nrow(values)
  if (n < srm_checks[["bootstrap_rows"]]) {
    return("the rows are too few for the bootstrap")
  }
  shape <- column_shapes(values)
  limit <- ifelse(is_error, srm_checks[["error_kurtosis"]], srm_checks[["column_kurtosis"]]) *
    min(n / srm_checks[["telling_rows"]], 1)^(1 / 3)
  limit[!is_error & shape$distinct <= srm_checks[["few_values"]]] <- Inf
  columns <- utils::head(which(!is_error), -1L)
  own <- column_shapes(own_parts(values[, columns, drop = FALSE]))
  first_fault(
    faulty(names, shape$distinct == 1L, " is the same in every row"),
    faulty(names, shape$kurtosis > limit, odd_tails(shape)),
    faulty(names[columns], own$kurtosis > limit[columns], ", given the others,", odd_tails(own))
  )
}

# Each column's residual from the others, in some unit; 0 for an aliased one.
own_parts <- function(x) {
  parts <- 0 * x
  decomposed <- ranked_qr(x - rep(colMeans(x), each = nrow(x)))
  kept <- seq_len(decomposed$rank * (2L * ncol(x) < nrow(x)))
  if (length(kept)) {
    basis <- qr.Q(decomposed)[, kept, drop = FALSE]
    parts[, decomposed$pivot[kept]] <- t(backsolve(decomposed$qr, t(basis), length(kept)))
  }
  parts
}

# For refute_assumption(): the errors of linear predictors in the columns `used`. Each column of
# `coefficients` is one of them, the intercept first. Errors that are only rounding are zero.
linear_errors <- function(used, coefficients) {
  function(x, y) {
    fitted <- x_product(x, used, coefficients[-1L, , drop = FALSE], coefficients[1L, ])
    errors <- y - fitted
    errors[, colSums(errors^2) <= 1e-24 * sum(y^2)] <- 0
    structure(errors, dimnames = list(NULL, rep("the error", ncol(errors))), fitted = fitted[, 1L])
  }
}

fixed_errors <- function(names) function(x, y) `colnames<-`(y - x, names)

# The errors are those of all the columns in use, where they leave half the rows free, and of the
# selected model. "bgh" assumes nothing of the latter, which hold its bias.
refute_selection <- function(fit, rule, sample) {
  classes <- fit$classes
  errors <- if (classes$kind == "fixed") {
    fixed_errors(sprintf("the error of `%s`", sample$columns))
  } else if (rule$name %in% checked_rules) {
    full <- if (2 * length(classes$used) < fit$n) best_member(full_class(fit$law), fit$law, 1L)
    own <- if (is.null(full) || rule$name != "bgh") used_coefficients(fit)
    linear_errors(classes$used, cbind(full, own))
  }
  refute_assumption(rule, classes, sample, errors)
}
