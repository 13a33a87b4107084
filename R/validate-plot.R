#' Plot a validation
#'
#' Draws the calibration, the ROC curve or the stability of the selection, from the held-out
#' predictions of all repeats.
#'
#' * `"calibration"` sets the mean outcome against the mean prediction, in groups of equal weight,
#'   each with its interval. The curve is a local linear smooth, the diagonal is the ideal, and the
#'   ticks along the bottom are percentiles of the predictions.
#' * `"roc"` draws the mean of the repeats' curves, and gives the AUC in the legend.
#' * `"stability"` shows the share of the refits that chose each term.
#'
#' The first two have a curve for each of several classes, or for each of a Cox fit's `times`.
#'
#' @param x A result of [scad_validate()].
#' @param type `"calibration"`, `"roc"` or `"stability"`. `NULL` takes the first, or the last for a
#'   Cox fit that was validated by folds without `times`.
#' @param groups Whole number: the most groups of the calibration plot. `NULL` takes one for every
#'   ten of the rarer outcome, from 3 to 10.
#' @param max_terms Whole number: the most terms of the stability plot.
#' @param ... Graphical parameters for [plot.default()], such as `main` or `xlim`.
#' @return A data frame of the points that are drawn, invisibly.
#' @examples
#' fit <- scad_fit(case ~ age + parity + induced + spontaneous, infert, family = "binomial")
#' validation <- scad_validate(fit, repeats = 4)
#' plot(validation, "calibration")
#' plot(validation, "roc")
#' plot(validation, "stability")
#' @export
plot.scad_validation <- function(x, type = NULL, groups = NULL, max_terms = 25L, ...) {
  result <- opened(x)
  lacks_times <- family_of(result$family)$has_baseline && is.null(result$times)
  type <- type %or% if (lacks_times && length(result$selected)) "stability" else "calibration"
  if (check_choice(type, "type", c("calibration", "roc", "stability")) == "stability") {
    return(invisible(plot_stability(result$selected, check_count(max_terms, "max_terms"), ...)))
  }
  if (lacks_times) {
    stop_scadrisk("argument", "For this plot of a Cox fit, give `times` to scad_validate().")
  }
  if (!is.null(groups)) groups <- check_count(groups, "groups", max = 1000)
  invisible(if (type == "roc") plot_roc(result, ...) else plot_calibration(result, groups, ...))
}

# For each yes-or-no question, its samples; named if there are several, or times.
plotted_questions <- function(result) {
  questions <- lapply(result$samples, binary_samples, result$times)
  questions <- lapply(seq_along(questions[[1L]]), function(k) lapply(questions, `[[`, k))
  `names<-`(questions, if (length(result$times)) {
    paste("Time", format_each(result$times, 6L))
  } else if (length(questions) > 1L) {
    class_names(result$samples[[1L]]$data)
  })
}

open_plot <- function(defaults, ...) {
  defaults <- c(list(x = NA, y = NA, las = 1L), defaults)
  do.call(graphics::plot.default, utils::modifyList(defaults, list(...)))
}

plot_calibration <- function(result, groups, ...) {
  questions <- plotted_questions(result)
  is_risk <- length(questions) > 0L
  curves <- lapply(if (is_risk) questions else list(result$samples), calibration_curve, groups,
    level = result$level
  )
  points <- do.call(rbind, unname(lapply(curves, `[[`, "points")))
  span <- range(unlist(c(points, if (is_risk) 0, lapply(curves, `[[`, "ticks"))), finite = TRUE)
  what <- if (length(result$times)) "risk" else if (is_risk) "probability" else "mean"
  open_plot(list(
    xlim = span, ylim = span, xlab = paste("Predicted", what), ylab = paste("Observed", what)
  ), ...)
  graphics::abline(0, 1, col = "grey60", lty = 2)
  colours <- path_colours(length(curves))
  for (k in seq_along(curves)) {
    own <- curves[[k]]$points
    graphics::lines(curves[[k]]$smooth, col = colours[k], lwd = 2)
    graphics::segments(own$predicted, own$lower, y1 = own$upper, col = colours[k])
    graphics::points(own$predicted, own$observed, pch = 19, col = colours[k])
    graphics::rug(curves[[k]]$ticks, 0.015, col = colours[k], quiet = TRUE)
  }
  if (length(names(curves))) {
    graphics::legend("topleft", names(curves), col = colours, lwd = 2, pch = 19, bty = "n")
    points$curve <- rep(names(curves), vapply(curves, function(own) nrow(own$points), 1L))
  }
  points
}

# The `points` of the groups, a `smooth` through a hundred finer ones, and these as `ticks`.
calibration_curve <- function(samples, groups, level) {
  family <- family_of(samples[[1L]]$data$family)
  stacked <- function(part) unlist(lapply(samples, part), use.names = FALSE)
  predicted <- family$mean(stacked(function(own) own$eta))
  weights <- stacked(function(own) own$data$weights)
  y <- stacked(function(own) own$data$y)
  if (is.null(groups)) {
    data <- samples[[1L]]$data
    groups <- min(max(min(outcome_units(data), sample_size(data)) %/% 10, 3), 10)
  }
  means <- function(group) {
    sums <- rowsum(weights * cbind(1, predicted, y), group)
    sums <- sums[sums[, 1L] > 0, , drop = FALSE]
    data.frame(weight = sums[, 1L], sums[, -1L, drop = FALSE] / sums[, 1L])
  }
  # A refit that keeps no column predicts one value, but for rounding.
  key <- signif(predicted, 12L)
  group <- weighted_groups(key, weights, groups)
  coarse <- means(group)
  own_groups <- split(group, rep(seq_along(samples), stacked(function(own) length(own$eta))))
  limits <- mapply(group_limits, as.integer(rownames(coarse)), coarse$y, MoreArgs = list(
    samples = samples, groups = own_groups, level = level, is_share = family$has_classes
  ))
  fine <- means(weighted_groups(key, weights, 100L))
  smooth <- local_line(fine)
  if (family$has_classes) smooth$y <- pmin(pmax(smooth$y, 0), 1)
  list(smooth = smooth, ticks = fine$predicted, points = data.frame(
    predicted = coarse$predicted, observed = coarse$y, lower = limits[1L, ], upper = limits[2L, ]
  ))
}

# Equal values share a group.
weighted_groups <- function(values, weights, count) {
  order <- order(values)
  reached <- cumsum(weights[order]) / sum(weights)
  at <- findInterval(seq_len(count - 1L) / count - 1e-9, reached) + 1L
  findInterval(values, unique(values[order[at]]), left.open = TRUE)
}

# For the `mean` outcome of one `group`, from the rows that a sample has in it on average. A share
# gets Wilson's limits.
group_limits <- function(group, mean, samples, groups, level, is_share) {
  inside <- Map(function(own, of_row) own$data$weights * (of_row == group), samples, groups)
  weight <- sum(unlist(inside)) / length(samples)
  spread <- rowMeans(mapply(function(own, weights) {
    score <- list(influence = weights * (own$data$y - mean) / weight)
    c(row_variance(score, own)[["variance"]], sum((weights / weight)^2 / (own$data$copies %or% 1)))
  }, samples, inside))
  z <- stats::qnorm((1 + level) / 2)
  if (!is_share) {
    return(mean + c(-z, z) * sqrt(spread[1L]))
  }
  share <- mean * (1 - mean)
  wilson_limits(mean, z^2 * if (share > least_probability) spread[1L] / share else spread[2L])
}

# Cleveland's smooth, over the nearest two thirds of the points.
local_line <- function(points) {
  x <- points$predicted
  if (length(x) < 6L) {
    return(list(x = x, y = points$y))
  }
  list(x = x, y = vapply(x, function(at) {
    distance <- (x - at) / stats::quantile(abs(x - at), 2 / 3, names = FALSE)
    near <- points$weight * pmax(1 - abs(distance)^3, 0)^3
    stats::lm.wfit(cbind(1, distance), points$y, near)$coefficients[[1L]]
  }, 0))
}

plot_roc <- function(result, ...) {
  questions <- plotted_questions(result)
  if (length(questions) == 0L) {
    stop_scadrisk(
      "argument", "The \"roc\" plot is for classes or survival, not a ", result$family, " fit."
    )
  }
  open_plot(list(xlim = 0:1, ylim = 0:1, xlab = "1 - specificity", ylab = "Sensitivity"), ...)
  graphics::abline(0, 1, col = "grey60", lty = 2)
  at <- seq(0, 1, length.out = 501L)
  curves <- lapply(questions, function(own) c(0, rowMeans(vapply(own, roc_at, at, at), TRUE)))
  colours <- path_colours(length(curves))
  graphics::matlines(c(0, at), do.call(cbind, curves), col = colours, lty = 1, lwd = 2)
  auc <- result$measures[result$measures$measure == "auc", ]
  labels <- sprintf("AUC %.2f (%.2f to %.2f)", auc$estimate, auc$lower, auc$upper)
  if (length(names(curves))) labels <- paste0(names(curves), ": ", labels)
  graphics::legend("bottomright", labels, col = colours, lwd = 2, bty = "n")
  points <- data.frame(specificity = 1 - c(0, at), sensitivity = unlist(curves, use.names = FALSE))
  points$curve <- rep(names(curves), each = length(at) + 1L)
  points
}

# The sensitivity `at` these rates of false positives. Tied predictions make a sloping piece. With
# strata it is the mean of their curves, by their pairs, so that its area is the AUC.
roc_at <- function(sample, at) {
  data <- sample$data
  outcomes <- data$weights * cbind(1 - data$y, data$y)
  sums <- 0
  pairs <- 0
  for (rows in split(seq_along(data$y), data$strata %or% 1L)) {
    passed <- rowsum(outcomes[rows, , drop = FALSE], -c(sample$centred)[rows])
    total <- colSums(passed)
    if (all(total > 0)) {
      false <- cumsum(c(0, passed[, 1L])) / total[[1L]]
      true <- cumsum(c(0, passed[, 2L])) / total[[2L]]
      sums <- sums + prod(total) * stats::approx(false, true, at, rule = 2L, ties = "ordered")$y
      pairs <- pairs + prod(total)
    }
  }
  rep_len(sums / pairs, length(at))
}

plot_stability <- function(selected, most, ...) {
  if (is.null(selected)) {
    stop_scadrisk("argument", "The \"stability\" plot needs refits: validate without `newdata`.")
  }
  shown <- utils::head(selected, most)
  at <- rev(seq_len(nrow(shown)))
  margins <- graphics::par("mai")
  room <- max(graphics::strwidth(shown$term, "inches", graphics::par("cex.axis")), 0) + 0.4
  old <- graphics::par(mai = replace(margins, 2L, min(room, graphics::par("fin")[1L] / 2)))
  on.exit(graphics::par(old))
  left <- nrow(selected) - nrow(shown)
  open_plot(list(
    xlim = 0:1, ylim = c(0.5, max(at, 1) + 0.5), yaxt = "n", ylab = "", bty = "n", xlab = paste0(
      "Share of the refits that chose the term",
      if (left > 0L) paste0(" (", with_commas(left), " more not shown)")
    )
  ), ...)
  kind <- ifelse(shown$forced, 3L, 2L - shown$in_fit)
  kinds <- list(legend = c("In the fit", "Not in it", "Forced"), pch = c(19, 21, 15))
  kinds$col <- c(path_colours(1L), "grey30", "grey30")
  graphics::segments(0 * at, at, shown$share, col = "grey75")
  graphics::points(shown$share, at, pch = kinds$pch[kind], col = kinds$col[kind], bg = "white")
  if (length(at)) {
    size <- min(1, 0.9 * graphics::par("pin")[2L] / (length(at) * graphics::par("csi") * 0.8))
    graphics::mtext(shown$term, 2L, 0.5, at = at, las = 1L, cex = size * graphics::par("cex"))
    do.call(graphics::legend, c(
      list("bottomright", horiz = TRUE, bty = "n", inset = 0:1, xpd = NA),
      lapply(kinds, `[`, sort(unique(kind)))
    ))
  }
  shown
}
