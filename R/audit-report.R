# The risk along the direction that the search found, on draws that the search did not see.

# Past this multiple of the search's point, a curve that has not come down is taken to stay:
# with a clear excess of risk, and with none so far.
largest_multiple <- c(excess = 100, none = 8)

audit_report <- function(plan, point, level) {
  seed <- study_seed(NULL)
  measure <- function(truths) measure_truths(plan, truths, seed, level)
  curve <- risk_curve(plan, function(sizes) {
    simulated <- if (is_symmetric(plan)) abs(sizes) else sizes
    rows <- measure(audit_truths(plan, outer(point, unique(simulated))))
    cbind(size = sizes, rows[match(simulated, unique(simulated)), ])
  })
  peak <- curve_peak(curve)
  worst <- audit_truths(plan, point * curve$size[peak])[, 1L]
  risk <- rbind(curve[c(match(0, curve$size), peak), -1L], measure(plan$estimate))
  rownames(risk) <- c("best", "worst", "estimate")
  coverages <- list(coverage_naive = curve$naive[peak, ], coverage_full = curve$full[peak, ])
  curve$size <- curve$size / curve$size[peak]
  curve[c("naive", "full")] <- risk[c("naive", "full")] <- NULL
  curve <- `rownames<-`(curve[order(curve$size), ], NULL)
  warn_of_audit_failures(plan, max(curve$failed, risk$failed))
  list(
    risk = risk, curve = curve,
    coefficients = data.frame(varied_table(plan, worst[plan$varied], curve), coverages),
    worst = stats::setNames(replace(numeric(length(plan$columns)), plan$kept, worst), plan$columns)
  )
}

# Reversing the truth and the errors reverses a linear fit. So unless some coefficients are held
# away from zero, both signs have the same risk and coverage.
is_symmetric <- function(plan) family_of(plan$design$family)$quadratic && all(plan$anchor == 0)

# A row for each truth. `naive` and `full` are matrices: each varied coefficient's coverage.
measure_truths <- function(plan, truths, seed, level) {
  estimators <- Filter(Negate(is.null), plan$estimators[c("own", "hedge")])
  run <- audit_run(plan, estimators, truths, plan$reps, seed, level)
  own <- seq_len(NCOL(truths))
  risk <- run$results[[plan$measure]]
  se <- run$results[[paste0(plan$measure, "_se")]]
  coverage <- function(name) {
    I(t(matrix(run$coefficients[[name]], plan$design$p)[plan$varied, own, drop = FALSE]))
  }
  naive <- coverage("coverage_naive")
  full <- coverage("coverage_full")
  data.frame(
    risk = risk[own], se = se[own], coverage_naive = rowMeans(naive),
    coverage_full = rowMeans(full), failed = run$results$failed[own],
    hedge = risk[length(own) + own], hedge_se = se[length(own) + own], naive = naive, full = full
  )
}

# Each end is pushed out until the risk has come down there, or too many fits fail.
risk_curve <- function(plan, measure_sizes) {
  curve <- measure_sizes(curve_sizes(plan))
  repeat {
    risk <- eligible_risks(curve$risk, curve$failed, plan$reps)
    if (all(risk[curve$size != 0] == -Inf)) refuse_failed_audit(plan)
    ends <- c(which.min(curve$size), which.max(curve$size))
    excess <- has_excess(curve[which.max(risk), ])
    open <- (is_dangerous(risk[ends], max(risk)) | risk[ends] == max(risk)) &
      abs(curve$size[ends]) < largest_multiple[[if (excess) "excess" else "none"]]
    if (!any(open)) {
      return(curve[risk > -Inf | curve$size == 0, ])
    }
    curve <- rbind(curve, measure_sizes(c(outer(c(sqrt(2), 2), curve$size[ends[open]]))))
  }
}

# On a plateau, as the lasso has, the peak is where all but this share of the excess is reached.
plateau_share <- 0.01

curve_peak <- function(curve) {
  risk <- replace(curve$risk, curve$size == 0, -Inf)
  top <- which(risk >= max(risk) - plateau_share * max(max(risk) - 1, 0))
  top[order(abs(curve$size[top]), -risk[top])[1L]]
}

is_dangerous <- function(risk, worst) risk >= (1 + worst) / 2

has_excess <- function(row) isTRUE(row$risk - 2 * row$se > 1 + solver_noise)

# A fit that equals the comparator scores 1 only to the solver's tolerance.
solver_noise <- 1e-6

refuse_failed_audit <- function(plan) {
  stop_scadrisk(
    "data", "Every simulated fit failed, for the procedure or for ", plan$comparator_name,
    if (family_of(plan$design$family)$can_separate) {
      ": the outcomes are separated. There are too few events for so many columns"
    }, "."
  )
}

warn_of_audit_failures <- function(plan, failed) {
  if (failed > 0L) {
    warn_scadrisk(
      "failed", "Up to ", failed, " of ", plan$reps, " simulated fits failed, for the procedure ",
      "or for ", plan$comparator_name, ". They are left out, and counted in `failed`.",
      if (family_of(plan$design$family)$can_separate) {
        paste(
          " The usual cause is a rare level with only one outcome. If many failed, merge rare",
          "levels or use fewer columns."
        )
      }
    )
  }
}

varied_table <- function(plan, worst, curve) {
  same <- dangerous_sizes(curve)
  opposite <- dangerous_sizes(curve, -1)
  data.frame(
    term = plan$columns[plan$kept[plan$varied]], estimate = plan$estimate[plan$varied],
    worst = worst, from = same[1L] * worst, to = same[2L] * worst,
    opposite_from = opposite[1L] * worst, opposite_to = opposite[2L] * worst
  )
}

# The nearest and the farthest size of this sign at which the excess risk is at least half of that
# at 1. NA if there is no clear excess; infinite if the curve ends before it has halved.
dangerous_sizes <- function(curve, sign = 1) {
  worst <- curve[match(1, curve$size), ]
  side <- curve[sign * curve$size >= 0 & !is.na(curve$risk), ]
  side <- side[order(abs(side$size)), ]
  inside <- which(is_dangerous(side$risk, worst$risk))
  if (!has_excess(worst) || length(inside) == 0L) {
    return(c(NA_real_, NA_real_))
  }
  crossing <- function(pair, otherwise) {
    if (!all(pair %in% seq_len(nrow(side)))) {
      return(otherwise)
    }
    stats::approx(side$risk[pair], side$size[pair], (1 + worst$risk) / 2)$y
  }
  c(crossing(min(inside) - 0:1, 0), crossing(max(inside) + 0:1, sign * Inf))
}
