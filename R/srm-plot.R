#' Plots of structural risk minimisation
#'
#' For a fit: each model's empirical risk and, above it, its criterion; the bar between them is the
#' penalty. For diagnostics: also each model's best-in-class risk and the bound that it gives, the
#' selected predictor's risk, and the oracle model. Of all subsets, each size shows one: the
#' selected or the oracle subset if it has that size, and otherwise the one that fits the sample
#' best. Infinite values are left out, and so are the bounds and the oracle model if the theorem's
#' conditions failed. Models are numbered where their names would not fit.
#'
#' For a study: how often the conditions and the bound held, and how tight the bound was, against
#' `gamma` (or against `n`, if there is one `gamma`).
#'
#' @param x A result of [srm_fit()], [srm_oracle()] or [srm_study()].
#' @param ... Arguments of [plot.default()], such as `main`, `ylim` or `log`.
#' @return `x`, invisibly.
#' @examples
#' fit <- srm_fit(stations ~ mag + depth + long + lat, quakes[1:400, ], penalty = "bootstrap")
#' plot(fit)
#' plot(srm_oracle(fit, population_sample(quakes[-(1:400), ])))
#' @export
plot.srm_fit <- function(x, ...) {
  x <- opened(x)
  about <- list(kind = x$classes$kind, loss = x$holdout$loss, loss_bound = x$holdout$cap)
  plot_models(x$models, about, c(selected = x$selected), NULL, ...)
  invisible(x)
}

#' @rdname plot.srm_fit
#' @export
plot.srm_oracle <- function(x, ...) {
  x <- opened(x)
  models <- x$models
  models$criterion <- select_model(models$emp_risk, models$penalty, x$scale == "log")$criterion
  held <- conditions_held(x)
  if (!held) models$bound <- NULL
  plot_models(models, x, c(selected = x$selected_model, oracle = if (held) x$oracle), x$risk, ...)
  invisible(x)
}

# Okabe and Ito's colours, which stay distinct with colour blindness.
srm_series <- list(
  label = c(
    emp_risk = "empirical risk", criterion = "with penalty", best_risk = "best-in-class risk",
    bound = "bound", risk = "selected fit's risk"
  ),
  col = c("#0072B2", "#56B4E9", "#009E73", "#D55E00", "#000000"),
  pch = c(16L, 17L, 0L, 6L, 4L), lty = c(1L, 0L, 2L, 3L, 0L)
)

# The rows to draw, in order.
plotted_rows <- function(models, kind, marks) {
  if (kind != "subsets") {
    return(seq_len(nrow(models)))
  }
  best <- least_members(models$emp_risk, models$size)
  rows <- unique(c(marks, best[!models$size[best] %in% models$size[marks]]))
  rows[order(models$size[rows])]
}

# Leaves room for the legend.
extend_up <- function(limits) limits[2L] + 0.3 * diff(limits)

# The labels of the models' axis, whether they must stand upright to fit, and the margins in lines.
# Where even that fails, NULL labels leave the models numbered.
model_axis <- function(labels, limits) {
  lines <- function(text) {
    max(graphics::strwidth(text, "inches", graphics::par("cex.axis"))) / graphics::par("csi")
  }
  margins <- graphics::par("mar")
  margins[2L] <- max(margins[2L], lines(format(pretty(limits))) + 2.6)
  figure <- graphics::par("fin") / graphics::par("csi")
  room <- (figure[1L] - margins[2L] - margins[4L]) / (1.08 * length(labels))
  upright <- lines(paste0(labels, "m")) > room
  if (upright && (room < 0.85 || lines(labels) > figure[2L] / 2.5)) {
    return(list(margins = margins, upright = FALSE))
  }
  if (upright) margins[1L] <- max(margins[1L], lines(labels) + 3)
  list(labels = labels, margins = margins, upright = upright)
}

# `about` has the models' `kind`, and what describe_loss() reads.
plot_models <- function(models, about, marks, risk, ...) {
  kind <- about$kind
  rows <- plotted_rows(models, kind, marks)
  at <- seq_along(rows)
  series <- which(names(srm_series$label) %in% c(names(models), if (!is.null(risk)) "risk"))
  values <- as.matrix(models[rows, intersect(names(srm_series$label), names(models))])
  limits <- range(values, risk, finite = TRUE)
  by_size <- kind %in% c("subsets", "supports")
  logarithmic <- limits[1L] > 0 && limits[2L] > 4 * limits[1L]
  headroom <- if (logarithmic) exp(extend_up(log(limits))) else extend_up(limits)
  labels <- if (by_size) as.character(models$size[rows]) else short_label(models$model[rows], 16L)
  axis <- model_axis(labels, c(limits[1L], headroom))
  saved <- graphics::par(mar = axis$margins)
  on.exit(graphics::par(saved))
  open_panel(list(
    x = NA, xlim = c(0.6, length(at) + 0.4), ylim = c(limits[1L], headroom), xaxt = "n", las = 1L,
    log = if (logarithmic) "y" else "", ann = FALSE
  ), ...)
  ticks <- if (is.null(axis$labels)) intersect(c(1, pretty(at)), at) else at
  graphics::axis(1L, ticks, if (is.null(axis$labels) && !by_size) ticks else labels[ticks],
    las = 1L + axis$upright, gap.axis = 0
  )
  title_models(list(...), about, axis, if (by_size) "Columns in the model" else "Model")
  mark_models(match(marks, rows), names(marks))
  graphics::segments(
    at, values[, "emp_risk"], at, values[, "criterion"], srm_series$col[2L], lwd = 3
  )
  for (k in seq_len(ncol(values))) {
    graphics::lines(at, values[, k],
      type = "o", col = srm_series$col[k], pch = srm_series$pch[k], lty = srm_series$lty[k]
    )
  }
  if (!is.null(risk)) graphics::points(match(marks[[1L]], rows), risk, pch = 4L, cex = 1.6, lwd = 2)
  key <- lapply(srm_series, `[`, series)
  graphics::legend("top", key$label,
    col = key$col, pch = key$pch, lty = key$lty, ncol = min(3L, length(series)), cex = 0.85,
    bg = "white", box.lty = 0L, inset = 0.003,
    text.width = max(graphics::strwidth(paste(key$label, " "), cex = 0.85))
  )
}

# The titles stand clear of the axes' labels. `given` are the user's arguments.
title_models <- function(given, about, axis, xlab) {
  loss <- describe_loss(replace(about, "loss_bound", list(NULL)))
  ylab <- sub("^(.)", "\\U\\1", paste0(if (is_capped(about)) "capped ", loss), perl = TRUE)
  graphics::title(given[["main"]], given[["sub"]])
  line <- if (axis$upright) axis$margins[1L] - 1.2 else 3
  graphics::title(xlab = given[["xlab"]] %or% xlab, line = line)
  graphics::title(ylab = given[["ylab"]] %or% ylab, line = axis$margins[2L] - 1.2)
}

mark_models <- function(at, names) {
  graphics::abline(v = at, col = "grey70", lty = c(1L, 2L)[seq_along(at)])
  if (anyDuplicated(at)) names <- paste(names, collapse = " = ")
  at <- unique(at)
  half <- graphics::strwidth(names, cex = 0.85) / 2
  inside <- pmin(pmax(at, graphics::par("usr")[1L] + half), graphics::par("usr")[2L] - half)
  size <- 0.85 * graphics::par("cex")
  graphics::mtext(names, 3L, c(0.1, 0.9)[seq_along(at)], at = inside, cex = size)
}

#' @rdname plot.srm_fit
#' @export
plot.srm_study <- function(x, ...) {
  results <- opened(x)$results
  by_gamma <- length(unique(results$gamma)) > 1L
  results$along <- if (by_gamma) results$gamma else results$n
  results <- results[order(results$along), ]
  curves <- if (by_gamma) split(results, results$n) else list(results)
  colours <- grDevices::hcl.colors(length(curves) + 1L, "viridis")[seq_along(curves)]
  axes <- list(
    x = NA, xlim = range(results$along), xlab = if (by_gamma) expression(gamma) else "n",
    log = if (by_gamma) "" else "x", las = 1L
  )
  saved <- graphics::par(mfrow = c(1L, 2L))
  on.exit(graphics::par(saved))

  open_panel(c(axes, list(ylim = c(0, 1), ylab = "Share of replicates")), ...)
  graphics::abline(h = if (rule_certifies(x$rule$name)) x$rule$level, col = "grey70")
  draw_study_curves(curves, "holds", colours, 1L)
  draw_study_curves(curves, "event", colours, 2L)
  key <- c("bound held", "conditions held", if (rule_certifies(x$rule$name)) "level")
  graphics::legend("right", key,
    lty = c(1L, 2L, 1L), col = c("black", "black", "grey70"), bty = "n", cex = 0.85
  )

  limits <- range(1, 1.1, results$tightness, finite = TRUE)
  limits[2L] <- limits[2L]^(1 + by_gamma * 0.12 * ceiling(length(curves) / 2))
  axes$log <- paste0(axes$log, "y")
  open_panel(c(axes, list(ylim = limits, ylab = "Bound / best risk")), ...)
  graphics::abline(h = 1, col = "grey70")
  draw_study_curves(curves, "tightness", colours, 1L)
  if (by_gamma) {
    graphics::legend("top", paste("n =", names(curves)),
      col = colours, lwd = 2, bty = "n", cex = 0.85, ncol = min(2L, length(curves))
    )
  }
  invisible(x)
}

# Bars reach two standard errors either way.
draw_study_curves <- function(curves, measure, colours, lty) {
  for (k in seq_along(curves)) {
    along <- curves[[k]]$along
    value <- curves[[k]][[measure]]
    error <- 2 * curves[[k]][[paste0(measure, "_se")]]
    graphics::segments(along, pmax(value - error, value / 10), along, value + error, colours[k])
    graphics::lines(along, value,
      type = if (length(along) > 1L) "l" else "p", col = colours[k], lty = lty, pch = lty, lwd = 2
    )
  }
}
