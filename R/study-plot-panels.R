# The panels, axes and keys that the plots of studies and audits share.

# Lays out a grid of panels, draws them, and puts the legend in a strip below.
with_panels <- function(shape, main, key, draw) {
  old <- graphics::par(c("mfrow", "cex", "mar", "oma", "mgp", "las", "tcl"))
  on.exit(graphics::par(old))
  # As many entries across as fit, each with a sample of its line.
  entry <- max(graphics::strwidth(key$legend, "inches", cex = 0.85 / graphics::par("cex")))
  room <- graphics::par("din")[1L] %/% (entry + 0.6)
  across <- max(1L, min(key$across %or% length(key$legend), room))
  strip <- 0.7 + 1.1 * ceiling(length(key$legend) / across)
  graphics::par(mfrow = shape)
  graphics::par(
    mar = c(3.4, 3.8, 1.6, 1), oma = c(strip, 0, if (is.null(main)) 0 else 1.2, 0),
    mgp = c(2.4, 0.6, 0), las = 1L, tcl = -0.3, cex = if (max(shape) > 2L) 0.7 else 0.85
  )
  draw()
  if (!is.null(main)) graphics::title(main, outer = TRUE, line = 0)
  place <- list(
    x = graphics::grconvertX(0.5, "ndc"), y = graphics::grconvertY(0, "ndc"), xjust = 0.5,
    yjust = 0, ncol = across, bty = "n", xpd = NA, x.intersp = 0.6,
    text.width = diff(graphics::grconvertX(c(0, entry + 0.1), "inches", "npc")) *
      diff(graphics::par("usr")[1:2])
  )
  do.call(graphics::legend, c(place, key[names(key) != "across"]))
}

# Sample sizes are ordered, so they go from light to dark. Estimators differ in line type too. With
# both, the estimator runs fastest, so that the legend has a row for each.
curve_key <- function(estimators, sizes) {
  count <- length(estimators)
  if (count <= 1L && length(sizes)) {
    colours <- rev(grDevices::hcl.colors(length(sizes) + 1L, "viridis"))[-1L]
    return(list(legend = size_label(sizes), col = colours, lty = rep(1L, length(sizes)), lwd = 2))
  }
  key <- list(legend = estimators, col = path_colours(count), lty = rep_len(1:6, count), lwd = 2)
  if (length(sizes) <= 1L) {
    return(key)
  }
  depth <- rep(seq(0.35, 1, length.out = length(sizes)), each = count)
  shades <- 1 - depth * (1 - t(grDevices::col2rgb(rep(key$col, length(sizes)))) / 255)
  list(
    legend = c(outer(estimators, size_label(sizes), paste, sep = ", ")),
    col = grDevices::rgb(shades), lty = rep(key$lty, length(sizes)), lwd = 2, across = length(sizes)
  )
}

size_label <- function(n) paste("n =", with_commas(n))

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
  } else if (measure %in% c("coverage", coverages)) {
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
      value - margin, value + margin, reference, if (!any(is.finite(value))) 1, finite = TRUE
    )
  )
}

panel_shape <- function(rows, columns) {
  count <- rows * columns
  if (min(rows, columns) > 1L) {
    return(c(rows, columns))
  }
  if (count <= 3L) c(1L, count) else rev(grDevices::n2mfrow(count))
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
  powers <- as.expression(lapply(power, function(k) bquote(10^.(k))))
  graphics::axis(1L, sizes, if (all(power == round(power))) powers else with_commas(sizes))
}
