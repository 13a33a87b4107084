#' Plot a risk study
#'
#' * `type = "curves"` draws each measure against `gamma`, with a band of two Monte Carlo standard
#'   errors on either side. A panel has a colour for each estimator, from light to dark as `n`
#'   grows. A grey line marks the comparator, or the nominal coverage. A study with one `gamma` is
#'   drawn as `"worst"`.
#' * `type = "worst"` draws the [worst_case()] against `n`, with a curve for each estimator.
#' * `type = "distribution"` draws the distribution of \eqn{\sqrt{n}(\hat\theta_j - \theta_j)} from
#'   a study run with `keep = TRUE`: a histogram of the nonzero estimates, whose area is their
#'   probability, and a spike labelled with that of the exact zeros. Over it is the normal density
#'   that the oracle property promises: mean 0, and the variance of [est_oracle()] at that truth.
#'
#' @param x A result of [risk_study()] or [paper_study()].
#' @param measure `NULL`, or a character vector of measures of [risk_study()] or names of losses, a
#'   panel each. The default is `"rel_mse"`, with `"mrme"` beside it for a single estimator; with a
#'   `term`, `"bias"` and `"mse"`.
#' @param type `"curves"`, `"worst"` or `"distribution"`.
#' @param term `NULL`, or the name or number of a coefficient or contrast. For a distribution, the
#'   default is the coefficient that `direction` moves most.
#' @param estimator,n,gamma `NULL` for all, or the names and values to draw. For a distribution, the
#'   defaults are the largest `n` and the `gamma` at which the term's mean squared error is largest.
#' @param by `NULL` for all curves in one panel, `"n"` for a panel per estimator, or `"estimator"`
#'   for a panel per `n`.
#' @param band `TRUE` or `FALSE`: whether to show Monte Carlo error.
#' @param main `NULL` or a string: a title.
#' @param ... Further arguments of [graphics::plot.default()], such as `ylim` or `log`.
#' @return `x`, invisibly.
#' @examples
#' study <- paper_study("I", n = c(60, 240, 960), gamma = seq(0, 8, 0.5), keep = TRUE, seed = 1)
#' plot(study)
#' plot(study, c("bias", "zero"), term = 3)
#' plot(study, type = "worst")
#' plot(study, type = "distribution", gamma = c(2, 4))
#' @export
plot.risk_study <- function(x, measure = NULL, type = "curves", term = NULL, estimator = NULL,
                            n = NULL, gamma = NULL, by = NULL, band = TRUE, main = NULL, ...) {
  check_choice(type, "type", c("curves", "worst", "distribution"))
  x <- check_study(x)
  names <- names(x$estimators)
  given <- list(measure = measure, estimator = estimator, n = n, gamma = gamma)
  empty <- names(given)[lengths(given) == 0L & !vapply(given, is.null, NA)]
  if (length(empty)) stop_scadrisk("argument", quote_names(empty), " must not be empty.")
  chosen <- list(
    estimator = names[vapply(estimator %or% names, pick_one, 1L, "estimator", names)],
    n = x$n[vapply(n %or% x$n, pick_value, 1L, "n", x$n)],
    gamma = x$gamma[vapply(gamma %or% x$gamma, pick_value, 1L, "gamma", x$gamma)]
  )
  if (type == "curves" && length(chosen$gamma) == 1L) type <- "worst"
  idle <- c(by = !is.null(by), measure = !is.null(measure), band = !missing(band))
  idle <- idle & c(type != "curves", rep(type == "distribution", 2L))
  for (name in names(which(idle))) warn_no_effect(name, paste0("`type` is \"", type, "\""))
  if (type == "distribution") {
    plot_distributions(x, term, chosen$estimator, if (is.null(n)) max(x$n) else chosen$n,
                       if (!is.null(gamma)) chosen$gamma, main, ...)
  } else {
    style <- list(level = x$level, band = check_flag(band, "band"), main = main)
    plot_measures(study_part(x, chosen), measure, type, term, by, style, ...)
  }
  invisible(x)
}

study_part <- function(study, chosen) {
  among <- function(table) table[Reduce(`&`, Map(`%in%`, table[names(chosen)], chosen)), ]
  study[c("gamma", "results", "coefficients")] <-
    list(unique(chosen$gamma), among(study$results), among(study$coefficients))
  study
}

plot_measures <- function(study, measures, type, term, by, style, ...) {
  table <- measure_table(study, term)
  alone <- length(unique(table$estimator)) == 1L
  measures <- measures %or% if (is.null(term)) c(if (alone) "mrme", "rel_mse") else c("bias", "mse")
  for (measure in measures) check_measure(measure, table)
  style$term <- table$term[1L]
  if (type == "worst") {
    return(plot_worst(study, measures, term, style, ...))
  }
  if (!is.null(by)) check_choice(by, "by", c("n", "estimator"))
  plot_curves(table[order(table$gamma), ], measures, by, style, ...)
}

plot_curves <- function(table, measures, by, style, ...) {
  levels <- list(estimator = unique(table$estimator), n = sort(unique(table$n)))
  place <- Map(match, table[names(levels)], levels)
  if (is.null(by)) {
    titles <- ""
    panel <- 1L
    curve <- place$estimator + length(levels$estimator) * (place$n - 1L)
  } else {
    facet <- setdiff(names(levels), by)
    titles <- if (facet == "n") size_label(levels$n) else levels$estimator
    panel <- place[[facet]]
    curve <- place[[by]]
    levels[facet] <- list(NULL)
  }
  key <- curve_key(levels$estimator, levels$n)
  with_panels(panel_shape(length(titles), length(measures)), style$main, key, function() {
    for (row in seq_along(titles)) {
      for (measure in measures) {
        axis <- measure_axis(table, measure, style)
        open_panel(list(
          x = range(table$gamma), y = axis$range, xlab = quote(gamma), ylab = axis$label,
          main = if (length(titles) > 1L) titles[row], font.main = 1L
        ), ...)
        rows <- which(rep_len(panel == row, length(curve)))
        draw_curves(table$gamma, axis, split(rows, curve[rows]), key)
      }
    }
  })
}

# With one sample size, the estimators stand side by side.
plot_worst <- function(study, measures, term, style, ...) {
  names <- unique(study$results$estimator)
  key <- curve_key(names, NULL)
  key$pch <- rep_len(c(16L, 17L, 15L, 18L, 1L), length(names))
  sizes <- unique(study$results$n)
  by_size <- length(sizes) > 1L
  across <- if (by_size) {
    list(x = range(sizes) * (max(sizes) / min(sizes))^c(-0.04, 0.04), xlab = "n")
  } else {
    list(x = c(0.5, length(names) + 0.5), xlab = size_label(sizes))
  }
  with_panels(c(1L, length(measures)), style$main, key, function() {
    for (measure in measures) {
      worst <- worst_case(study, measure, term)
      worst <- worst[order(worst$n), ]
      axis <- measure_axis(worst, measure, style)
      curve <- match(worst$estimator, names)
      x <- if (by_size) worst$n else curve
      wide <- axis$range[1L] > 0 && axis$range[2L] > 20 * axis$range[1L]
      open_panel(c(across, list(
        y = axis$range, ylab = axis$label, font.main = 1L, xaxt = "n",
        log = paste0(if (by_size) "x" else "", if (wide) "y"),
        main = if (length(study$gamma) > 1L) quote("Worst case over" ~ gamma)
      )), ...)
      if (by_size) size_axis(sizes)
      draw_curves(x, axis, split(seq_along(x), curve), key)
      graphics::segments(x, axis$lower, x, axis$upper, col = key$col[curve])
      graphics::points(x, axis$value, col = key$col[curve], pch = key$pch[curve])
    }
  })
}
