# plot(fit, "effects").

most_effect_panels <- 12L

plot_effects <- function(fit, terms = NULL, level = 0.95, bands = NULL, ...) {
  level <- check_number(level, "level", min = 0, max = 1, open = TRUE)
  graphical <- c(names(formals(graphics::plot.default)), names(graphics::par()))
  refuse_names(setdiff(...names(), graphical), "...", ", which this plot does not take.")
  all <- effect_terms(fit)
  selected <- drawn_terms(fit, all)
  shown <- if (is.null(terms)) largest_terms(fit, all, selected) else named_terms(terms, names(all))
  if (length(shown) == 0L) {
    graphics::plot.new()
    graphics::text(0.5, 0.5, "No term is selected. Name any in `terms`.")
    return(list())
  }
  full <- effect_bands(fit, bands)
  effects <- Map(term_effect, list(fit), all[shown], names(all)[shown], list(full), level)
  names(effects) <- names(all)[shown]
  notes <- c(
    if (!is.null(full)) paste("Thin: the full model, with", as_level(level), "pointwise limits."),
    if (is.null(terms) && length(selected) > length(shown)) {
      paste("The", length(shown), "largest of", length(selected), "selected terms.")
    }
  )
  draw_effects(effects, family_of(fit$family), paste(notes, collapse = " "), ...)
  lapply(effects, `[[`, "table")
}

# The selected terms, but for those that are drawn with another. A marginal term alone would hold
# only at a reference.
drawn_terms <- function(fit, all) {
  nonzero <- nonzero_columns(fit)
  drawn <- which(vapply(all, function(own) any(nonzero[own]), NA))
  for (k in rev(drawn)) {
    if (k %in% drawn && length(with_margins(all[[k]], fit)) > length(all[[k]])) {
      others <- setdiff(effect_grid(fit, all[[k]])$columns, all[[k]])
      drawn <- drawn[!vapply(all[drawn], function(own) own[1L] %in% others, NA)]
    }
  }
  drawn
}

# By the variance of each one's part of the linear predictor, and then in their own order.
largest_terms <- function(fit, all, selected) {
  if (length(selected) <= most_effect_panels) {
    return(selected)
  }
  sizes <- vapply(all[selected], function(own) {
    slopes <- fit$coefficients[in_each_class(fit, own + fit$settings$intercept)]
    parts <- x_product(fit$data$x, own, matrix(slopes, length(own)))
    sum(diag(stats::cov.wt(parts, proportions(row_weights(fit)), method = "ML")$cov))
  }, 0)
  sort(selected[order(-sizes)[seq_len(most_effect_panels)]])
}

# By default, wherever summary() would show a full model.
effect_bands <- function(fit, bands) {
  if (!is.null(bands)) {
    return(if (check_flag(bands, "bands")) full_inference(fit))
  }
  if (length(fit$columns) * coefficient_sets(fit) <= most_default_columns) {
    value_or_reason(full_inference(fit))$value
  }
}

# A single panel leaves the layout to the caller.
draw_effects <- function(effects, family, note, ...) {
  several <- length(effects) > 1L
  if (several) {
    old <- graphics::par(no.readonly = TRUE)[c("mfrow", "cex", "mar", "mgp", "oma")]
    on.exit(graphics::par(old))
    graphics::par(
      mfrow = rev(grDevices::n2mfrow(length(effects))), mar = c(4, 4.4, 1.6, 0.6),
      mgp = c(3, 0.7, 0), oma = c(1.2 * nzchar(note), 0, 0, 0)
    )
  }
  label <- if (is.null(family$ratio_name)) "Effect" else paste("Log", family$ratio_name)
  for (effect in effects) {
    main <- if (!identical(effect$terms, effect$label)) paste(effect$terms, collapse = " + ")
    defaults <- list(xlab = effect$label, ylab = label, main = main)
    draw_effect(effect, utils::modifyList(defaults, list(...)))
  }
  graphics::mtext(note, 1L, if (several) 0 else 4, outer = several, cex = 0.7, col = "grey30")
}

draw_effect <- function(effect, parameters) {
  table <- effect$table
  is_level <- is.factor(table$value)
  place <- as.double(table$value)
  span <- range(place) + is_level * c(-0.5, 0.5)
  # Far out, a band would flatten the curve.
  reach <- if (is_level) 0:1 else c(0.05, 0.95)
  heights <- c(0, table$effect, stats::quantile(c(table$lower, table$upper), reach, na.rm = TRUE))
  heights <- range(heights, finite = TRUE)
  keys <- table[intersect(c("class", "by"), names(table))]
  if (length(keys)) heights[2L] <- heights[2L] + 0.25 * diff(heights) # for the legend
  frame <- list(
    x = NA, y = NA, xlim = span, ylim = heights, xaxt = "n", las = 1L,
    font.main = 1L, cex.main = 1
  )
  do.call(graphics::plot.default, utils::modifyList(frame, parameters))
  graphics::abline(h = 0, col = "grey80")
  if (is_level) {
    labels <- strtrim(levels(table$value), 14L)
    graphics::axis(1L, seq_along(labels), labels, gap.axis = 0.2)
  } else {
    graphics::Axis(table$value, side = 1L)
    rug <- sort(as.double(effect$rug))
    rug <- rug[unique(round(seq(1, length(rug), length.out = 1000L)))]
    graphics::rug(rug, col = "grey45", quiet = TRUE)
  }
  series <- if (length(keys)) in_order(do.call(paste, c(keys, sep = ", "))) else in_order(place * 0)
  count <- nlevels(series)
  colours <- path_colours(count)
  if (anyDuplicated(colours)) colours <- grDevices::hcl.colors(count, "Dark 3")
  if (is_level) place <- place + 0.6 * ((as.integer(series) - 0.5) / count - 0.5)
  for (k in seq_along(colours)) {
    own <- as.integer(series) == k
    (if (is_level) draw_levels else draw_curve)(place[own], table[own, ], colours[k])
  }
  if (length(keys)) {
    graphics::legend("top", levels(series),
      col = colours, lwd = 2, bty = "n", cex = 0.8, ncol = min(count, 4L), seg.len = 1,
      title = if (!is.null(table$by)) effect$title
    )
  }
}

draw_curve <- function(place, table, colour) {
  if (!is.null(table$full)) {
    graphics::polygon(c(place, rev(place)), c(table$lower, rev(table$upper)),
      col = grDevices::adjustcolor(colour, 0.15), border = NA
    )
    graphics::lines(place, table$full, col = colour, lwd = 0.6)
  }
  graphics::lines(place, table$effect, col = colour, lwd = 2.5)
}

draw_levels <- function(place, table, colour) {
  if (!is.null(table$full)) {
    graphics::segments(place, table$lower, y1 = table$upper, col = colour, lwd = 0.8)
    graphics::points(place, table$full, pch = 3L, col = colour, cex = 0.7, lwd = 0.8)
  }
  graphics::points(place, table$effect, pch = 19L, col = colour)
}
