# plot(fit, "survival"); see survfit.scad_fit().

# More curves than this are drawn without a legend, which would hide them.
most_named_curves <- 12L

plot_survival <- function(fit, newdata = NULL, offset = NULL, strata = NULL, ...) {
  fit <- require_cox(fit, "`plot(fit, \"survival\")`")
  curves <- separate_curves(step_curves(fit, curve_rows(fit, newdata, offset, strata)))
  span <- range(0, fit$data$y)
  defaults <- list(
    x = NA, y = NA, xlim = span, ylim = c(0, 1), xlab = "Time", ylab = "Probability of survival",
    las = 1L, main = if (is.null(newdata)) "At mean values and baseline levels"
  )
  do.call(graphics::plot.default, utils::modifyList(defaults, list(...)))
  graphics::abline(h = 0.5, col = "grey75", lty = 3)
  colours <- path_colours(length(curves))
  styles <- 1L + (seq_along(curves) - 1L) %/% length(unique(colours))
  for (k in seq_along(curves)) {
    graphics::lines(c(span[1L], curves[[k]]$time), c(1, curves[[k]]$surv),
      type = "s", col = colours[k], lty = styles[k], lwd = 2
    )
  }
  if (length(curves) <= most_named_curves) {
    medians <- vapply(curves, function(curve) curve$time[match(TRUE, curve$surv <= 0.5)], 0)
    medians <- ifelse(is.na(medians), "not reached", format_each(medians, 4L))
    graphics::legend(freer_corner(curves, mean(graphics::par("usr")[1:2])),
      paste0(names(curves), ifelse(nzchar(names(curves)), ": ", ""), "median ", medians),
      col = colours, lty = styles, lwd = 2, bty = "n", inset = 0.02
    )
  }
}

# A legend reaches about to the `middle` of the axis, where falling curves leave it least room.
freer_corner <- function(curves, middle) {
  heights <- vapply(curves, function(curve) min(1, curve$surv[curve$time <= middle]), 0)
  if (min(heights) > 1 - max(heights)) "bottomleft" else "topright"
}

# A named list of each curve's `time` and `surv`.
separate_curves <- function(curves) {
  surv <- as.matrix(curves$surv)
  sizes <- curves$strata %or% nrow(surv)
  blocks <- split(seq_len(nrow(surv)), rep(seq_along(sizes), sizes))
  block <- rep(seq_along(blocks), ncol(surv))
  column <- rep(seq_len(ncol(surv)), each = length(blocks))
  parts <- Filter(length, list(colnames(surv)[column], trimws(names(sizes)[block])))
  parts <- lapply(parts, sub, pattern = "^([0-9]+)$", replacement = "row \\1")
  labels <- if (length(parts)) do.call(paste, c(parts, sep = ", ")) else ""
  curve <- function(at, j) list(time = curves$time[at], surv = surv[at, j])
  stats::setNames(Map(curve, blocks[block], column), labels)
}
