#' How many selected columns may be noise
#'
#' For each lambda, estimates how many columns would be selected if all were pure noise, and divides
#' by the number that were. This is Breheny's (2019) marginal false discovery rate. It needs no full
#' model, so it suits fits with more columns than rows, of any family.
#'
#' A noise column is one that is independent of the response and of the columns that matter. One
#' that is merely correlated with a true signal is not counted as false. The estimate is of an
#' average over data sets, and tends to be high, since it supposes that every column is noise; in
#' one data set the true share can be higher. It pairs each column's values with residuals drawn
#' from all of the fit's, so it allows for rare columns, long tails and overdispersion, and also for
#' weights and clusters. `vignette("inference")` compares it with the truth.
#'
#' In a fit with [groups][scad_groups], each group counts once, in place of its columns.
#'
#' @param fit A fit from [scad_fit()].
#' @param x A result of `scad_mfdr()`.
#' @param digits A whole number: the significant digits to show.
#' @param ... For `plot()`, graphical parameters. Otherwise unused.
#' @return A data frame of class `"scad_mfdr"`, with a row for each lambda that has a fit at the
#'   chosen `a`: `lambda`, `nonzero` (the penalised columns that are selected), `expected_false` (at
#'   most that many) and `mfdr` (their ratio; 0 if none is selected). `print()` shows the chosen
#'   lambda and the largest models whose rates are within 5%, 10% and 20%; `as.data.frame()` gives
#'   every row. `print()` and `plot()` return `x` invisibly.
#' @references Breheny, P. (2019). Marginal false discovery rates for penalized regression models.
#'   *Biostatistics*, 20, 299-314.
#' @examples
#' set.seed(1)
#' x <- matrix(rnorm(100 * 500), 100)
#' fit <- scad_fit(x, x[, 1] - x[, 2] + x[, 3] + rnorm(100))
#' rates <- scad_mfdr(fit)
#' rates
#' plot(rates)
#'
#' # The largest model within 10%, as print() names it. A smaller lambda may select fewer columns.
#' lambda <- rates$lambda[which.max(rates$nonzero * (rates$mfdr <= 0.1))]
#' which(coef(fit, lambda = lambda)[-1] != 0)
#' @export
scad_mfdr <- function(fit) {
  fit <- fit_view(fit, "scad_mfdr()")
  refuse_by_class(fit, "scad_mfdr()")
  refuse_curves(fit, "scad_mfdr()", "anova() gives each term a q-value")
  fit <- as_solved(fit)
  rows <- chosen_a_rows(fit)
  rows <- rows[fit$path$status[rows] != "saturated"]
  fits <- sparse_coefficients(list(stored = fit$path_coefficients, rows = rows, saturated = FALSE))
  signs <- sign(fits$slopes) * !is_forced(fit)[fits$columns]
  count <- function(selected) colSums(rowsum(+selected, fit$group[fits$columns]) > 0)
  nonzero <- as.integer(count(signs != 0))
  unsigned <- signs != 0 & group_leader(fit)[fits$columns] > 0L
  by_sign <- rbind(count(signs > 0 | unsigned), count(signs < 0 | unsigned))
  noise <- noise_selected(fit, fits, fit$path$lambda[rows], by_sign)
  # Noise may lean one way, as it does with rare columns in a Cox model, and no more columns of a
  # sign can be false than were selected. To use that, each sign is given half of the rate.
  expected <- pmin(colSums(noise), colSums(pmin(2 * noise, by_sign)), nonzero)
  structure(
    data.frame(
      lambda = fit$path$lambda[rows], nonzero = nonzero, expected_false = expected,
      mfdr = expected / pmax(nonzero, 1L)
    ),
    class = c("scad_mfdr", "data.frame"), chosen = fit$lambda, unit = if (has_groups(fit)) "term"
  )
}

# A row for positive coefficients and one for negative; a group counts half in each.
# Fitting shrinks the residuals, so their squares are raised by n / (n - coefficients). A column
# that has entered tends to stay, so the count never falls as lambda does, and once it passes all
# that are `selected` later the rest need no work. A bound at 0 closes one of a column's ways in.
noise_selected <- function(fit, fits, lambda, selected) {
  spare <- 1 - (colSums(fits$slopes != 0) + fit$settings$intercept) / fit$n
  level <- fit$settings$alpha * lambda * sqrt(pmax(spare, 0))
  data <- sampled_data(fit)
  by_row <- function(counts, running) rbind(running(counts[1L, ]), running(counts[2L, ]))
  noise <- function(index, thresholds) {
    .Call(ffi_noise, c(submodel(fit, data, index), fits, thresholds, list(
      center = fit$center, scale = fit$scale, level = level,
      enough = by_row(selected, function(counts) rev(cummax(rev(counts))))
    )))
  }
  index <- which(fit$state == 0L & !is_forced(fit))
  grouped <- index[group_leader(fit)[index] > 0L]
  single <- setdiff(index, grouped)
  towards <- function(bound) replace(penalty_factors(fit)[single], bound[single] == 0, Inf)
  ways <- list(rise = towards(fit$settings$upper), fall = towards(fit$settings$lower))
  expected <- noise(single, ways)$expected
  if (length(grouped)) {
    leader <- group_leader(fit)[grouped]
    rank <- as.double(tabulate(leader)[leader])
    threshold <- penalty_factors(fit)[leader] * sqrt(rank)
    tails <- noise(grouped, list(rise = threshold, fall = threshold, others = rank - 1))
    normal <- noise_groups(fit, grouped, tails$variances, level)
    expected <- expected + tails$expected + rep(normal / 2, each = 2L)
  }
  by_row(expected, cummax)
}

# The scaled columns of a noise group have scores of about one variance, so the squared norm of its
# score is that times a chi-squared variable, if they are normal.
noise_groups <- function(fit, columns, variances, level) {
  leader <- group_leader(fit)[columns]
  rank <- c(rowsum(rep(1, length(leader)), leader))
  limit <- outer(penalty_factors(fit)[sort(unique(leader))] * sqrt(rank), level)
  ratio <- ifelse(limit == 0, 0, limit^2 / (rowsum(variances, leader) / rank))
  colSums(stats::pchisq(ratio, rank, lower.tail = FALSE))
}

# Part of the table is an ordinary data frame.
#' @export
`[.scad_mfdr` <- function(x, ...) as.data.frame(x)[...]

#' @rdname scad_mfdr
#' @export
print.scad_mfdr <- function(x, digits = 3L, ...) {
  unit <- attr(x, "unit") %or% "column"
  targets <- c(0.05, 0.1, 0.2)
  largest_within <- function(target) {
    rows <- which(x$mfdr <= target & x$nonzero > 0L)
    rows[which.max(x$nonzero[rows])][1L]
  }
  rows <- c(match(attr(x, "chosen"), x$lambda), vapply(targets, largest_within, 1L))
  labels <- c("Chosen fit", paste("Largest within", vapply(targets, as_level, "")))
  cat("Marginal false discovery rates at ", count_of(nrow(x), "value"), " of lambda\n\n", sep = "")
  shown <- x[rows[!is.na(rows)], ]
  shown[3:4] <- lapply(shown[3:4], round, 3L)
  print(`rownames<-`(shown, labels[!is.na(rows)]), digits = check_count(digits, "digits", max = 22))
  cat("\n")
  write_wrapped(c(
    if (anyNA(rows[-1L])) {
      missed <- max(targets[is.na(rows[-1L])])
      paste0("No fit that selects a ", unit, " is within ", as_level(missed), ".")
    },
    paste0(
      "`expected_false` is how many ", unit, "s of pure noise would be selected on average; ",
      "stand-ins for true signals are not counted. See as.data.frame() for every lambda."
    )
  ))
  invisible(x)
}

#' @rdname scad_mfdr
#' @export
plot.scad_mfdr <- function(x, ...) {
  shown <- x[x$lambda > 0, ]
  if (nrow(shown) < 2L) {
    stop_scadrisk("argument", "The plot needs a fit with at least two positive values of lambda.")
  }
  do.call(graphics::plot, utils::modifyList(list(
    x = shown$lambda, y = shown$mfdr, type = "l", lwd = 2, log = "x", las = 1,
    xlim = rev(range(shown$lambda)), ylim = c(0, 1), xlab = expression(lambda),
    ylab = "Marginal false discovery rate"
  ), list(...)))
  marks <- unique(round(seq(1, nrow(shown), length.out = 10L)))
  graphics::axis(3L, shown$lambda[marks], shown$nonzero[marks])
  graphics::mtext(if (is.null(attr(x, "unit"))) "Columns selected" else "Terms selected", 3L, 2.5)
  graphics::abline(v = attr(x, "chosen"), lty = 2L)
  graphics::legend("topleft", "Chosen fit", lty = 2L, bty = "n")
  invisible(x)
}
