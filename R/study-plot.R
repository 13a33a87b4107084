#' Plot a risk study
#'
#' * `type = "curves"` draws each measure against `gamma`, with a band of two Monte Carlo standard
#'   errors on either side. There is a curve for each `n` and a row of panels for each estimator;
#'   with one `n`, a curve for each estimator. A grey line marks the comparator, or the nominal
#'   coverage. A study with one `gamma` is drawn as `"worst"`.
#' * `type = "worst"` draws the [worst_case()] against `n`, with a curve for each estimator.
#' * `type = "distribution"` draws the distribution of \eqn{\sqrt{n}(\hat\theta_j - \theta_j)} from
#'   a study run with `keep = TRUE`: a histogram of the nonzero estimates, whose area is their
#'   probability, and a spike labelled with that of the exact zeros. Over it
#'   is the normal density that the oracle
#'   property promises: mean 0, and the variance of [est_oracle()] at the same truth.
#'
#' @param x A result of [risk_study()] or [paper_study()].
#' @param measure A character vector of measures of [risk_study()], or names of losses.
#' @param type `"curves"`, `"worst"` or `"distribution"`.
#' @param term `NULL`, or the name or number of a coefficient or contrast. For a distribution, the
#'   default is the coefficient that `direction` moves most.
#' @param estimator,n,gamma `NULL` for all, or the names and values to draw. For a distribution, the
#'   defaults are the largest `n` and the `gamma` at which the term's mean squared error is largest.
#' @param by `NULL`, `"n"` or `"estimator"`: what the curves within a panel compare.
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
  names <- names(check_study(x)$estimators)
  given <- list(measure = measure, estimator = estimator, n = n, gamma = gamma)
  empty <- names(given)[lengths(given) == 0L & !vapply(given, is.null, NA)]
  if (length(empty)) stop_scadrisk("argument", quote_names(empty), " must not be empty.")
  chosen <- list(
    estimator = names[vapply(estimator %or% names, pick_one, 1L, "estimator", names)],
    n = x$n[vapply(n %or% x$n, pick_value, 1L, "n", x$n)],
    gamma = x$gamma[vapply(gamma %or% x$gamma, pick_value, 1L, "gamma", x$gamma)]
  )
  if (type == "distribution") {
    plot_distributions(x, term, chosen$estimator, if (is.null(n)) max(x$n) else chosen$n,
                       if (!is.null(gamma)) chosen$gamma, main, ...)
    return(invisible(x))
  }
  table <- measure_table(x, term)
  measure <- measure %or% if (is.null(term)) c("mrme", "rel_mse") else c("bias", "mse")
  for (one in measure) check_measure(one, table)
  style <- list(
    level = x$level, band = check_flag(band, "band"), main = main, term = table$term[1L]
  )
  among <- function(table) table[Reduce(`&`, Map(`%in%`, table[names(chosen)], chosen)), ]
  if (type == "worst" || length(chosen$gamma) == 1L) {
    part <- x
    part$gamma <- chosen$gamma
    part$results <- among(x$results)
    part$coefficients <- among(x$coefficients)
    plot_worst(part, measure, term, style, ...)
  } else {
    by <- by %or% if (length(chosen$n) == 1L) "estimator" else "n"
    check_choice(by, "by", c("n", "estimator"))
    plot_curves(among(table), measure, by, style, ...)
  }
  invisible(x)
}

# Lays out a grid of panels, draws them, and puts the legend in a strip below.
with_panels <- function(rows, columns, main, key, draw) {
  old <- graphics::par(c("mfrow", "cex", "mar", "oma", "mgp", "las", "tcl"))
  on.exit(graphics::par(old))
  # As many entries across as fit, each with a sample of its line.
  entry <- max(graphics::strwidth(key$legend, "inches", cex = 0.85 / graphics::par("cex")))
  across <- max(1L, min(length(key$legend), graphics::par("din")[1L] %/% (entry + 0.6)))
  strip <- 0.7 + 1.1 * ceiling(length(key$legend) / across)
  graphics::par(mfrow = c(rows, columns))
  graphics::par(
    mar = c(3.4, 3.8, 1.6, 1), oma = c(strip, 0, if (is.null(main)) 0 else 1.2, 0),
    mgp = c(2.4, 0.6, 0), las = 1L, tcl = -0.3, cex = if (max(rows, columns) > 2L) 0.7 else 0.85
  )
  draw()
  if (!is.null(main)) graphics::title(main, outer = TRUE, line = 0)
  place <- list(
    x = graphics::grconvertX(0.5, "ndc"), y = graphics::grconvertY(0, "ndc"), xjust = 0.5,
    yjust = 0, ncol = across, bty = "n", xpd = NA, x.intersp = 0.6,
    text.width = diff(graphics::grconvertX(c(0, entry + 0.1), "inches", "npc")) *
      diff(graphics::par("usr")[1:2])
  )
  do.call(graphics::legend, c(place, key))
}

# Sample sizes are ordered, so they go from light to dark. Estimators differ in line type too.
curve_key <- function(values, by) {
  count <- length(values)
  if (by == "estimator") {
    return(list(legend = values, col = path_colours(count), lty = rep_len(1:6, count), lwd = 2))
  }
  colours <- rev(grDevices::hcl.colors(count + 1L, "viridis"))[-1L]
  list(legend = size_label(values), col = colours, lty = rep(1L, count), lwd = 2)
}

size_label <- function(n) paste("n =", format(n, big.mark = ",", scientific = FALSE, trim = TRUE))

# An empty panel, in which the caller's arguments override the defaults.
open_panel <- function(defaults, ...) {
  given <- list(...)
  known <- c(names(formals(graphics::plot.default)), names(graphics::par()))
  do.call(check_no_dots, given[!names(given) %in% known], TRUE)
  arguments <- utils::modifyList(c(defaults, type = "n"), given)
  do.call(graphics::plot.default, arguments, quote = TRUE)
}

measure_axis <- function(table, measure, style) {
  reference <- if (measure %in% c("mrme", "rel_mse", "rel_me")) {
    1
  } else if (measure %in% c("coverage_full", "coverage_naive")) {
    style$level
  } else if (measure == "bias") {
    0
  }
  value <- table[[measure]]
  margin <- 2 * style$band * (table[[paste0(measure, "_se")]] %|% 0)
  label <- unname(measure_labels[measure]) %|% measure
  list(
    value = value, lower = value - margin, upper = value + margin, reference = reference,
    label = paste(c(label, style$term), collapse = ", "),
    range = range(
      value - margin, value + margin, reference, if (all(is.na(value))) 1, finite = TRUE
    )
  )
}

plot_curves <- function(table, measures, by, style, ...) {
  table <- table[order(table$gamma), ]
  levels <- list(n = sort(unique(table$n)), estimator = unique(table$estimator))
  facet <- setdiff(names(levels), by)
  titles <- if (facet == "n") size_label(levels$n) else levels$estimator
  key <- curve_key(levels[[by]], by)
  shape <- c(length(titles), length(measures))
  if (min(shape) == 1L) shape <- rev(grDevices::n2mfrow(prod(shape)))
  if (prod(shape) == 3L) shape <- c(1L, 3L)
  with_panels(shape[1L], shape[2L], style$main, key, function() {
    for (row in seq_along(titles)) {
      for (measure in measures) {
        axis <- measure_axis(table, measure, style)
        open_panel(list(
          x = range(table$gamma), y = axis$range, xlab = quote(gamma), ylab = axis$label,
          main = if (length(titles) > 1L) titles[row], font.main = 1L
        ), ...)
        curve <- match(table[[by]], levels[[by]])
        curve[table[[facet]] != levels[[facet]][row]] <- NA
        draw_curves(table$gamma, axis, split(seq_along(curve), curve), key)
      }
    }
  })
}

draw_curves <- function(x, axis, curves, key) {
  graphics::abline(h = axis$reference, col = "grey60", lwd = 1.5)
  for (i in seq_along(curves)) {
    rows <- curves[[i]][is.finite(axis$value[curves[[i]]])]
    graphics::polygon(
      c(x[rows], rev(x[rows])), c(axis$lower[rows], rev(axis$upper[rows])),
      col = grDevices::adjustcolor(key$col[i], 0.18), border = NA
    )
  }
  for (i in seq_along(curves)) {
    rows <- curves[[i]]
    graphics::lines(x[rows], axis$value[rows], col = key$col[i], lty = key$lty[i], lwd = key$lwd)
  }
}

size_axis <- function(sizes) {
  power <- log10(sizes)
  labels <- format(sizes, big.mark = ",", scientific = FALSE, trim = TRUE)
  if (all(power == round(power))) labels <- as.expression(
    lapply(power, function(k) bquote(10^.(k)))
  )
  graphics::axis(1L, sizes, labels)
}

plot_worst <- function(study, measures, term, style, ...) {
  names <- unique(study$results$estimator)
  key <- curve_key(names, "estimator")
  key$pch <- rep_len(c(16L, 17L, 15L, 18L, 1L), length(names))
  sizes <- unique(study$results$n)
  with_panels(1L, length(measures), style$main, key, function() {
    for (measure in measures) {
      worst <- worst_case(study, measure, term)
      worst <- worst[order(worst$n), ]
      axis <- measure_axis(worst, measure, style)
      curve <- match(worst$estimator, names)
      x <- if (length(sizes) > 1L) worst$n else curve
      wide <- axis$range[1L] > 0 && axis$range[2L] > 20 * axis$range[1L]
      frame <- list(
        x = range(x) * (max(x) / min(x))^c(-0.04, 0.04), y = axis$range, xlab = "n",
        ylab = axis$label, font.main = 1L,
        log = paste0(if (length(sizes) > 1L) "x" else "", if (wide) "y"),
        main = if (length(study$gamma) > 1L) quote("Worst case over" ~ gamma)
      )
      if (length(sizes) == 1L) frame[c("x", "xlab")] <- list(
        c(0.5, max(x) + 0.5), size_label(sizes)
      )
      open_panel(c(frame, xaxt = "n"), ...)
      if (length(sizes) > 1L) size_axis(sizes)
      draw_curves(x, axis, split(seq_along(x), curve), key)
      graphics::segments(x, axis$lower, x, axis$upper, col = key$col[curve])
      graphics::points(x, axis$value, col = key$col[curve], pch = key$pch[curve])
    }
  })
}
