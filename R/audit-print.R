#' Show a risk audit
#'
#' `print()` says what was compared, what was found and what to call next. `plot()` draws the
#' relative risk as the varied coefficients move through zero and the worst point, with a band of
#' two standard errors, the hedge beside it, and the dangerous sizes shaded.
#'
#' @param x A result of [risk_audit()].
#' @param max_coefficients A whole number: how many of the varied coefficients to list.
#' @param ... For `plot()`, arguments of [graphics::plot.default()].
#' @return `x`, invisibly.
#' @examples
#' audit <- risk_audit(scad_fit(stack.loss ~ ., stackloss), reps = 200, seed = 1)
#' print(audit)
#' plot(audit, main = "stackloss")
#' @export
print.risk_audit <- function(x, max_coefficients = 15L, ...) {
  warn_ignored(...)
  audit <- opened(x)
  most <- check_count(max_coefficients, "max_coefficients")
  cat("Risk audit of ", audit_subject(audit), " against ", audit$comparator, "\n", sep = "")
  write_paragraphs(describe_audit_method(audit))
  print_rows(format_audit_risks(audit), 3L)
  write_paragraphs(c(describe_audit_worst(audit), describe_audit_sizes(audit)))
  if (!anyNA(audit$coefficients$from)) print_rows(format_audit_sizes(audit), most)
  steps <- audit_next_steps(audit)
  if (length(steps)) writeLines(c("", "Next:", paste0("  ", format(names(steps)), "  ", steps)))
  invisible(x)
}

audit_subject <- function(audit) if (audit$subject == "hedge") "the hedge" else "your fit"

against_oracle <- function(audit) startsWith(audit$comparator, "oracle")

describe_audit_method <- function(audit) {
  terms <- function(columns) quote_names(unique(audit[["group"]][columns] %or% columns))
  c(
    paste0(
      "New responses were simulated for your rows, and fitted both as ", audit_subject(audit),
      " was and by ", audit$comparator,
      if (against_oracle(audit)) {
        ". The oracle is told which coefficients are large or varied; no fit on all columns exists"
      } else {
        " on all columns"
      },
      ". The table gives the ratio of their ", audit_measures[[audit$measure]], "s",
      if (audit$measure != "rel_mse") " (squared errors of the linear predictor)",
      ": above 1, ", audit_subject(audit), " does worse.",
      " ", describe_audit_errors(audit),
      if (length(audit$set_aside)) {
        paste0(
          " Rare levels, whose outcomes would often be all alike, were set aside: ",
          count_of(length(audit$set_aside), "row"), "."
        )
      }
    ),
    paste0(
      "Varied: ", terms(audit$coefficients$term), ".",
      if (length(audit$held)) paste0(" Held at their estimates: ", terms(audit$held), "."),
      if (isTRUE(audit$recoded)) {
        " A term that is part of an interaction is measured by its effect averaged over the rows."
      }
    )
  )
}

describe_audit_errors <- function(audit) {
  if (audit$errors == "wild") {
    return(paste0(
      "The errors are a wild bootstrap: your residuals, with a random sign for each ",
      if (audit$clustered) "cluster." else "row."
    ))
  }
  paste0(
    if (is.na(audit$sigma)) "The responses have the family's law",
    if (!is.na(audit$sigma)) "The errors are normal and even",
    if (!is.na(audit$dispersion)) {
      paste(", scaled to your dispersion of", format(audit$dispersion, digits = 2L))
    },
    if (!is.na(audit$correlation)) {
      sprintf(
        ", and %s share an effect like yours (a latent correlation of %.2f).",
        if (audit$clustered) "a cluster's rows" else "a row's trials", audit$correlation
      )
    } else {
      paste0(", and are independent", if (audit$clustered) ", though your rows are clustered", ".")
    }
  )
}

format_audit_risks <- function(audit) {
  risk <- audit$risk[c("best", "estimate", "worst"), ]
  shown <- cbind(
    sprintf("%.2f (%.2f)", risk$risk, risk$se),
    if (!all(is.na(risk$hedge))) sprintf("%.2f (%.2f)", risk$hedge, risk$hedge_se)
  )
  columns <- c(if (audit$subject == "fit") "Your fit", "The hedge")[seq_len(ncol(shown))]
  rows <- c("zero", "as estimated", "the worst found")
  dimnames(shown) <- list(paste("If the varied ones are", rows), columns)
  shown
}

as_percent <- function(share) sprintf("%.0f%%", 100 * share)

describe_audit_worst <- function(audit) {
  worst <- audit$risk["worst", ]
  failed <- max(audit$risk$failed, audit$curve$failed)
  paste0(
    "Simulation errors are in brackets.",
    if (failed > 0L) paste0(" Up to ", failed, " of ", audit$reps, " data sets had no fit."),
    " The last row is a lower bound on the worst case.",
    if (!is.na(worst$coverage_naive)) {
      paste0(
        " There, ", format(100 * audit$level), "% intervals from the selected model cover the ",
        "varied coefficients ", as_percent(worst$coverage_naive), " of the time",
        if (!is.na(worst$coverage_full)) {
          paste0(", and those from the full model ", as_percent(worst$coverage_full))
        },
        ".",
        if (audit$errors == "wild" || !all(is.na(c(audit$dispersion, audit$correlation)))) {
          " Both trust the model's variance, which confint() by default does not."
        }
      )
    }
  )
}

describe_audit_sizes <- function(audit) {
  table <- audit$coefficients
  if (anyNA(table$from)) {
    return(paste0(
      "No sizes were found at which ", audit_subject(audit), " is clearly worse, so this audit ",
      "gives no cause to change it."
    ))
  }
  paste0(
    "Dangerous true sizes, in your units: the excess over 1 is at least half of the worst while ",
    "the coefficients move through these ranges together, with the signs of the worst point or ",
    "all reversed.",
    if (any(is.infinite(c(table$to, table$opposite_to)))) {
      " An open range had not ended at the largest sizes that could be simulated."
    }
  )
}

format_audit_sizes <- function(audit) {
  table <- audit$coefficients
  absent <- if (any(audit$curve$size < 0)) "none found" else "not measured"
  range_of <- function(from, to) {
    low <- format_each(pmin(from, to), 2L)
    high <- format_each(pmax(from, to), 2L)
    open <- ifelse(to > 0, paste("above", low), paste("below", high))
    replace(ifelse(is.infinite(to), open, paste(low, "to", high)), is.na(from), absent)
  }
  same <- range_of(table$from, table$to)
  opposite <- range_of(table$opposite_from, table$opposite_to)
  positive <- table$worst > 0
  shown <- cbind(
    Estimate = format_each(table$estimate, 2L), Worst = format_each(table$worst, 2L),
    "Dangerous below 0" = ifelse(positive, opposite, same),
    "Dangerous above 0" = ifelse(positive, same, opposite)
  )
  `rownames<-`(shown, table$term)
}

audit_next_steps <- function(audit) {
  wider <- c("risk_audit(fit, vary = TRUE)" = "vary the held ones too; often worse")
  if (audit$subject == "hedge" || !has_excess(audit$risk["worst", ])) {
    return(if (length(audit$held) && audit$subject == "fit") wider)
  }
  remedies <- if (against_oracle(audit)) {
    c("confint(fit, method = \"double\")" = "intervals that survive selection")
  } else {
    c(remedy(audit), "confint(fit)" = "intervals from the full model")
  }
  c(remedies, if (length(audit$held)) wider)
}

# With few events the hedge's normal approximation can fail, and the audit then shows it.
remedy <- function(audit) {
  worst <- audit$risk["worst", ]
  step <- if (!isTRUE(worst$hedge - 3 * worst$hedge_se <= 1.01)) {
    c("update(fit, lambda = 0)" = "the unpenalised fit, which scores 1")
  } else {
    c("risk_hedge(fit)" = "an estimate without this worst case; not sparse")
  }
  c(if (length(audit$set_aside)) c("First" = "merge the rare levels, and fit again"), step)
}

#' @rdname print.risk_audit
#' @export
plot.risk_audit <- function(x, ...) {
  audit <- opened(x)
  curve <- audit$curve[!is.na(audit$curve$se), ]
  # Linear near zero and logarithmic beyond, since a curve may reach a hundred times its peak.
  place <- function(size) asinh(2 * size)
  open_panel(list(
    x = NA, y = NA, xlim = place(range(audit$curve$size)), xaxt = "n", las = 1L,
    ylim = c(0, 1.3 * max(1, curve$risk + 2 * curve$se, curve$hedge, na.rm = TRUE)),
    xlab = "Varied coefficients, as a multiple of the worst point",
    ylab = paste("Relative", audit_measures[[audit$measure]])
  ), ...)
  ticks <- c(0, outer(c(-1, 1), c(0.5, 1, 2, 5, 10, 30, 100)))
  graphics::axis(1L, place(ticks), as.character(ticks))
  danger <- place(cbind(dangerous_sizes(audit$curve), dangerous_sizes(audit$curve, -1)))
  edges <- graphics::par("usr")
  danger[] <- pmin(pmax(danger, edges[1L]), edges[2L])
  graphics::rect(danger[1L, ], edges[3L], danger[2L, ], edges[4L], col = danger_colour, border = NA)
  key <- curve_key(c(audit_subject(audit), if (!all(is.na(curve$hedge))) "the hedge"), NULL)
  value <- c(curve$risk, curve$hedge)
  margin <- 2 * c(curve$se, curve$hedge_se)
  axis <- list(value = value, lower = value - margin, upper = value + margin, reference = 1)
  curves <- split(seq_along(value), rep(1:2, each = nrow(curve)))[seq_along(key$legend)]
  draw_curves(rep(place(curve$size), 2L), axis, curves, key)
  graphics::points(place(1), audit$risk["worst", "risk"], pch = 19)
  graphics::box()
  audit_legend(audit, key, !all(is.na(danger)))
  invisible(x)
}

danger_colour <- "#F3EBD3"

audit_legend <- function(audit, key, shaded) {
  count <- length(key$legend)
  comparator <- if (against_oracle(audit)) "oracle" else audit$comparator
  graphics::legend(
    "top", c(key$legend, comparator, "worst found", if (shaded) "dangerous sizes"),
    col = c(key$col, "grey60", "black", danger_colour), lty = c(key$lty, 1L, NA, NA), lwd = 2,
    pch = c(rep(NA, count + 1L), 19L, 15L), pt.cex = c(rep(1, count + 2L), 2), bg = "white",
    cex = 0.8, inset = 0.02, ncol = (count + shaded + 3L) %/% 2L
  )
}
