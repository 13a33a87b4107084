plot_distributions <- function(study, term, estimators, sizes, gammas, main, ...) {
  if (is.null(study$estimates)) {
    stop_scadrisk("argument", "To plot a distribution, run the study with `keep = TRUE`.")
  }
  term <- term %or% unname(which.max(abs(study$direction)))
  table <- measure_table(study, term)
  if (is.null(gammas)) table <- worst_case(study, "mse", term)
  table <- table[table$estimator %in% estimators & table$n %in% sizes & !is.na(table$mse), ]
  if (!is.null(gammas)) table <- table[table$gamma %in% gammas, ]
  if (!nrow(table) %in% 1:12) {
    stop_scadrisk(
      "argument", "That is ", nrow(table),
      " distributions; choose 1 to 12 by `estimator`, `n` and `gamma`."
    )
  }
  colours <- c(path_colours(2L), "black")
  key <- list(
    legend = c("Nonzero estimates", "Exact zeros", "Oracle's normal"), col = colours,
    pch = c(15L, NA, NA), pt.cex = 1.6, lty = c(NA, 1L, 1L), lwd = 2
  )
  with_panels(panel_shape(1L, nrow(table)), main, key, function() {
    for (row in seq_len(nrow(table))) draw_distribution(study, table[row, ], colours, ...)
  })
}

term_weights <- function(study, term) {
  columns <- study$design$columns
  if (term %in% columns) as.double(columns == term) else study$contrasts[, term]
}

# From draws of its own, so that a small study still gets a smooth reference.
oracle_deviation <- function(study, cell) {
  oracle <- list(oracle = est_oracle())
  contrast <- list(" " = unname(term_weights(study, cell$term)))
  terms <- suppressWarnings(classes = "scadrisk_warning", risk_study(
    study$design, oracle, study$theta, study$direction, cell$gamma, cell$n,
    reps = if (skips_rows(study$design, cell$n)) 20000L else 1000L, seed = study$seed,
    contrasts = contrast, comparator = oracle$oracle, progress = FALSE
  ))$coefficients
  sqrt(max(terms$mse[nrow(terms)] - terms$bias[nrow(terms)]^2, 0, na.rm = TRUE))
}

draw_distribution <- function(study, cell, colours, ...) {
  point <- match(cell$gamma, study$gamma)
  kept <- study$estimates[, , point, cell$estimator, match(cell$n, study$n)]
  estimates <- drop(matrix(kept, study$reps) %*% term_weights(study, cell$term))
  estimates <- estimates[is.finite(estimates)]
  errors <- sqrt(cell$n) * (estimates - cell$truth)
  deviation <- oracle_deviation(study, cell)
  limits <- range(errors, -3.5 * deviation, 3.5 * deviation)
  width <- if (diff(limits) > 0) diff(limits) / min(max(sqrt(length(errors)), 15), 60) else 0.05
  # A bin begins at the zeros, so that none straddles them.
  atom <- -sqrt(cell$n) * cell$truth
  bins <- rle(sort(floor((errors[estimates != 0] - atom) / width)))
  heights <- bins$lengths / length(errors) / width
  grid <- seq(limits[1L] - width, limits[2L] + width, length.out = 400L)
  normal <- if (deviation > 0) stats::dnorm(grid, sd = deviation)
  top <- 1.15 * max(heights, normal, if (is.null(normal) && !length(heights)) 1)
  title <- paste0(cell$estimator, ", ", size_label(cell$n), ",")
  open_panel(list(
    x = range(grid), y = c(0, top), ylab = "Density", cex.main = 1,
    xlab = bquote(sqrt(n) * (hat(theta) - theta) ~ "for" ~ .(cell$term)),
    main = bquote(.(title) ~ gamma == .(cell$gamma))
  ), ...)
  left <- atom + bins$values * width
  graphics::rect(left, 0 * left, left + width, heights, col = colours[1L], border = colours[1L])
  if (deviation > 0) graphics::lines(grid, normal, lwd = 2) else graphics::abline(v = 0, lwd = 2)
  if (any(estimates == 0)) {
    graphics::segments(atom, 0, atom, top, col = colours[2L], lwd = 3)
    graphics::text(
      atom, 0.95 * top, paste0(format(100 * mean(estimates == 0), digits = 2L), "%"),
      pos = if (atom < mean(limits)) 4L else 2L, col = colours[2L]
    )
  }
}
