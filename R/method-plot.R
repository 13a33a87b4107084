#' Plot a fit
#'
#' Draws the coefficients or the tuning criterion against lambda, which falls from left to right.
#' A dashed line marks the chosen value. Or draws what the chosen fit says: each term's effect, or
#' survival curves.
#'
#' @section Effects:
#' `plot(fit, "effects")` has a panel for each selected term, or for the 12 largest, on the scale
#' of the linear predictor. A number's effect is a line or a curve in its own units, even if
#' the formula transforms it. It is centred as by `predict(type = "terms")`, and a rug shows the
#' rows. A factor's levels are measured from the first. An interaction is drawn together with its
#' marginal terms, with a line for each level, or for three values, of its other variables; past 7
#' lines it shows its own coefficients, and its marginal terms hold only at its reference. Terms of
#' one variable, such as `x` and `I(x^2)`, are drawn together too.
#' Give `ylim` to put the panels on one scale.
#'
#' The thick line is the fit. The thin line and the band are the [full model][confint.scad_fit]'s,
#' with robust limits that hold point by point, whatever was selected. These arguments go in `...`:
#' * `terms`: a character vector of the terms to draw, selected or not.
#' * `level`: a number between 0 and 1, the level of the bands.
#' * `bands`: `TRUE`, `FALSE`, or `NULL` to draw them if there is a full model of at most 500
#'   coefficients.
#'
#' [termplot()] also takes a formula fit, other than a multinomial one.
#'
#' @param x A [scad_fit()].
#' @param type `"path"` for the coefficients (at the chosen `a`), or `"criterion"` for the tuning
#'   criterion, with a bar of one standard error either side under cross-validation and the number
#'   of selected columns along the top. For `"effects"`, see below.
#'   For a Cox fit, `"survival"` draws the survival curve of each
#'   row of `newdata`, or of the average row in each stratum, with the medians in the legend.
#' @param labels Whole number: how many coefficients to colour and name. Those of the chosen fit
#'   come first, by size.
#' @param standardize Logical: multiply each coefficient by the scale of its column, so that sizes
#'   can be compared? A [group][scad_groups] is then one line, the standard deviation of its part
#'   of the linear predictor. It has no effect if the fit did not standardise.
#' @param ... Graphical parameters for [plot.default()], such as `main` or `ylim`; for
#'   `"survival"`, also `newdata`, `strata` and `offset` as in [survfit.scad_fit()].
#' @return `x`, invisibly. For `"effects"`, a list with a data frame for each term: its `value`,
#'   `effect`, perhaps `by` and `class`, and with bands `full`, `lower` and `upper`.
#' @examples
#' fit <- scad_fit(mpg ~ ., mtcars, tune = "cv")
#' plot(fit)
#' plot(fit, "criterion")
#' plot(scad_fit(stations ~ ., quakes, family = "negbin", smooth = TRUE), "effects")
#' @export
plot.scad_fit <- function(x, type = "path", labels = 7L, standardize = TRUE, ...) {
  fit <- fit_view(x, "plot()")
  check_choice(type, "type", c("path", "criterion", "effects", "survival"))
  if (type == "effects") {
    return(invisible(plot_effects(fit, ...)))
  }
  if (type == "survival") {
    plot_survival(fit, ...)
  } else if (type == "path") {
    scaled <- check_flag(standardize, "standardize") && fit$settings$standardize
    plot_path(fit, check_count(labels, "labels", min = 0), scaled, ...)
  } else {
    plot_criterion(fit, ...)
  }
  invisible(x)
}

# The `values` and `names` of the lines, and the axis's `label`. Scaled, a group is one line.
path_lines <- function(fit, lambda, scaled) {
  if (scaled) fit <- as_solved(fit)
  selected <- plotted_coefficients(fit, lambda)
  columns <- selected$columns
  if (!scaled) {
    return(list(values = selected$slopes, names = fit$columns[columns], label = "Coefficient"))
  }
  groups <- unname(split(seq_along(columns), fit$group[columns]))
  first <- vapply(groups, min, 1L)
  values <- (selected$slopes * fit$scale[columns])[first, , drop = FALSE]
  names <- fit$columns[columns[first]]
  joint <- which(tabulate(fit$group)[fit$group[columns[first]]] > 1L)
  for (k in joint) {
    values[k, ] <- group_path(fit, columns[groups[[k]]], lambda)
    names[k] <- fit$group_names[fit$group[columns[first[k]]]]
  }
  label <- if (length(joint)) "Standardised size of term" else "Standardised coefficient"
  list(values = values, names = names, label = label)
}

# A group's norm at each lambda. Several classes share theirs equally.
group_path <- function(fit, columns, lambda) {
  stored <- sparse_coefficients(path_at(fit, lambda))
  squares <- vapply(seq_len(fit$data$predictors %or% 1L) - 1L, function(predictor) {
    rows <- match(columns + predictor * (length(fit$columns) + 1L), stored$columns)
    slopes <- stored$slopes[rows[!is.na(rows)], , drop = FALSE]
    group_norms(fit, columns[!is.na(rows)], slopes)^2
  }, lambda)
  sqrt(rowSums(matrix(squares, length(lambda))) / coefficient_sets(fit))
}

plot_path <- function(fit, labels, scaled, ...) {
  rows <- chosen_a_rows(fit)
  rows <- rows[fit$path$status[rows] != "saturated"]
  lambda <- fit$path$lambda[rows]
  lines <- path_lines(fit, lambda, scaled)
  slopes <- lines$values
  last <- slopes[, length(rows)]
  ranked <- order(-abs(slopes[, match(fit$chosen, rows)]), -abs(last))
  named <- utils::head(ranked, labels)
  names <- strtrim(lines$names[named], 24L)
  room <- max(0, graphics::strwidth(names, "inches", cex = 0.8)) / graphics::par("pin")[1L]
  lambda_frame(fit, lambda, range(0, slopes), min(room + 0.06, 0.5),
    paste0(lines$label, plotted_suffix(fit)), ...
  )
  style <- if (length(lambda) > 20L) "l" else "o"
  colours <- path_colours(length(named))
  for (j in setdiff(ranked, named)) {
    graphics::lines(lambda, slopes[j, ], style, col = "grey75", pch = 20)
  }
  for (k in rev(seq_along(named))) {
    graphics::lines(lambda, slopes[named[k], ], style, col = colours[k], lwd = 2, pch = 20)
  }
  if (length(named)) label_ends(min(lambda), last[named], names, colours)
}

# Axes with lambda falling, and the share `room` of the width left free on the right.
lambda_frame <- function(fit, lambda, range, room, label, ...) {
  logged <- all(lambda > 0)
  ends <- if (logged) log(range(lambda)) else range(lambda)
  if (ends[1L] == ends[2L]) ends <- ends + c(-0.5, 0.5)
  limits <- c(ends[2L], ends[1L] - diff(ends) * room / (1 - room))
  defaults <- list(
    x = NA, y = NA, xlim = if (logged) exp(limits) else limits, ylim = range, xaxt = "n",
    log = if (logged) "x" else "", xlab = quote(expression(lambda)), ylab = label
  )
  do.call(graphics::plot.default, utils::modifyList(defaults, list(...)))
  ticks <- graphics::axTicks(1L)
  if (length(lambda) > 1L) ticks <- ticks[ticks >= min(lambda)]
  if (length(ticks) < 2L) ticks <- pretty(lambda)
  graphics::axis(1L, ticks, sprintf("%g", ticks))
  graphics::abline(v = fit$lambda, lty = 2, col = "grey30")
}

# Names beside the ends of lines, moved apart as little as possible.
label_ends <- function(x, y, names, colours) {
  spacing <- 1.5 * graphics::strheight("M", cex = 0.8) * seq_along(y)
  rank <- order(y)
  height <- y
  height[rank] <- stats::isoreg(y[rank] - spacing)$yf + spacing
  inches <- graphics::grconvertX(x, to = "inches") + c(0.03, 0.18)
  at <- graphics::grconvertX(inches, from = "inches")
  graphics::segments(at[1L], y, at[2L], height, col = colours, lwd = 0.5, xpd = TRUE)
  graphics::text(
    at[2L], height, names, pos = 4, offset = 0.15, cex = 0.8, col = colours, xpd = TRUE
  )
}

plot_criterion <- function(fit, ...) {
  settings <- fit$settings
  if (settings$tune == "none") {
    stop_scadrisk("argument", "This fit was not tuned, so it has no criterion to plot.")
  }
  path <- fit$path[is.finite(fit$path$criterion), ]
  if (nrow(path) == 0L) stop_scadrisk("data", "The criterion is not finite at any lambda.")
  error <- replace(path$criterion_se, !is.finite(path$criterion_se), 0)
  low <- path$criterion - error
  high <- path$criterion + error
  lambda_frame(fit, unique(path$lambda), range(low, high), 0, criterion_label(fit), ...)
  own <- path$a %in% fit$a
  bars <- own & error > 0
  graphics::segments(path$lambda[bars], low[bars], y1 = high[bars], col = "grey70")
  colours <- path_colours(length(settings$a))
  for (k in seq_along(settings$a)) {
    rows <- path$a %in% settings$a[k]
    graphics::lines(path$lambda[rows], path$criterion[rows], "o",
      col = colours[k], pch = 15 + k %% 4, cex = 0.6
    )
  }
  graphics::points(fit$lambda, fit$path$criterion[fit$chosen], cex = 1.6, lwd = 2)
  shown <- which(own)[unique(round(seq(1, sum(own), length.out = 12L)))]
  graphics::axis(3L, path$lambda[shown], path$nonzero[shown], FALSE, line = -0.9, cex.axis = 0.8)
  graphics::mtext("Selected columns", 3L, line = 0.9, adj = 0, cex = 0.8 * graphics::par("cex"))
  if (length(colours) > 1L) {
    title <- penalties[[settings$penalty]]$title
    if (sum(is.finite(settings$a)) > 1L) title <- paste0(title, ", a = ", settings$a)
    graphics::legend("top", ifelse(is.finite(settings$a), title, "lasso"),
      col = colours, lty = 1, pch = 15 + seq_along(colours) %% 4, bg = "white", inset = 0.02
    )
  }
}

criterion_label <- function(fit) {
  settings <- fit$settings
  if (settings$tune != "cv") {
    return(toupper(settings$tune))
  }
  names <- replace(cv_measures, "deviance", family_of(fit$family)$deviance_name)
  paste("Cross-validated", names[[settings$measure]])
}

# What plot() draws: for each column, the root mean square of its coefficients over the classes.
plotted_coefficients <- function(fit, lambda) {
  at <- path_at(fit, lambda)
  if (!by_class(fit)) {
    return(sparse_coefficients(at))
  }
  own <- class_coefficients(fit, at)
  sizes <- sqrt(colMeans(aperm(own$values^2, c(2L, 1L, 3L))))
  list(columns = own$columns, slopes = sizes[seq_along(own$columns), , drop = FALSE])
}

plotted_suffix <- function(fit) if (by_class(fit)) ", root mean square over classes"
