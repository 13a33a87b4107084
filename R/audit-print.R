#' Show a risk audit
#'
#' `print()` gives the findings in a few sentences. `plot()` draws the relative risk as the varied
#' coefficients grow from zero through the worst point found, with a band of two standard errors and
#' the dangerous sizes shaded.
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
  most <- check_count(max_coefficients, "max_coefficients")
  paragraphs <- c(describe_audit_risk(x), describe_audit_coverage(x), describe_audit_sizes(x))
  cat("Risk audit against ", x$comparator, "\n", sep = "")
  for (text in paragraphs) writeLines(c("", strwrap(text, getOption("width"))))
  cat("\n")
  print.default(format_audit_table(x, most), quote = FALSE, right = TRUE, print.gap = 2L)
  hidden <- nrow(x$coefficients) - most
  if (hidden > 0L) cat("... and", hidden, "more in `$coefficients`.\n")
  invisible(x)
}

as_percent <- function(share) sprintf("%.0f%%", 100 * share)

describe_audit_risk <- function(audit) {
  ratio <- stats::setNames(sprintf("%.2f", audit$risk$risk), rownames(audit$risk))
  last <- audit$curve[nrow(audit$curve), ]
  failed <- max(audit$risk$failed)
  c(
    if (startsWith(audit$comparator, "oracle")) {
      paste(
        "The unpenalised fit on all columns does not exist here, so the comparator is an oracle",
        "that is told which coefficients are large or varied."
      )
    },
    paste0(
      "At worst, this procedure's ", audit_measures[[audit$measure]], " is ", ratio[["worst"]],
      " times the comparator's (Monte Carlo standard error ",
      format(audit$risk["worst", "se"], digits = 1L), "). That is a lower bound on the worst ",
      "case, found by varying ", count_of(nrow(audit$coefficients), "coefficient"), ". At best, ",
      "with zero in their place, the ratio is ", ratio[["best"]], "; if the estimates are the ",
      "truth, it is ", ratio[["estimate"]], ".",
      if (isTRUE(last$risk - 2 * last$se > audit$risk["worst", "risk"])) {
        sprintf(" Beyond the worst point it still rises: %.2f at %g times.", last$risk, last$size)
      },
      if (failed > 0L) paste0(" Up to ", failed, " of ", audit$reps, " replicates failed.")
    )
  )
}

describe_audit_coverage <- function(audit) {
  worst <- audit$risk["worst", ]
  if (is.na(worst$coverage_naive)) {
    return(NULL)
  }
  paste0(
    "At the worst point, nominal ", format(100 * audit$level), "% intervals from the selected ",
    "model cover the varied coefficients ", as_percent(worst$coverage_naive), " of the time",
    if (!is.na(worst$coverage_full)) {
      paste0("; confint()'s default intervals cover ", as_percent(worst$coverage_full))
    },
    "."
  )
}

describe_audit_sizes <- function(audit) {
  if (anyNA(audit$coefficients$from)) {
    return("No sizes were found at which the procedure is clearly worse than the comparator.")
  }
  paste(
    "The dangerous sizes, in your units: as the coefficients move together through these ranges,",
    "the excess risk is at least half of the worst."
  )
}

format_audit_table <- function(audit, most) {
  table <- utils::head(audit$coefficients, most)
  number <- function(values) vapply(values, format, "", digits = 3L)
  end <- ifelse(is.finite(table$to), paste("to", number(table$to)), "and beyond")
  shown <- cbind(
    Estimate = number(table$estimate), Worst = number(table$worst),
    Dangerous = if (!anyNA(table$from)) paste(number(table$from), end),
    Coverage = if (!anyNA(table$coverage_naive)) as_percent(table$coverage_naive)
  )
  rownames(shown) <- table$term
  shown
}

#' @rdname print.risk_audit
#' @export
plot.risk_audit <- function(x, ...) {
  curve <- x$curve[!is.na(x$curve$se), ]
  low <- curve$risk - 2 * curve$se
  high <- curve$risk + 2 * curve$se
  defaults <- list(
    x = NA, y = NA, xlim = range(x$curve$size), ylim = c(0, 1.3 * max(1, high)),
    xlab = "Varied coefficients, as a multiple of the worst point",
    ylab = paste("Relative", audit_measures[[x$measure]])
  )
  open_panel(defaults, ...)
  colours <- c(line = "#0072B2", band = "#B3D5E8", worst = "#D55E00", danger = "#FAEBE0")
  danger <- dangerous_sizes(x$curve)
  edges <- graphics::par("usr")
  graphics::rect(
    danger[1L], edges[3L], min(danger[2L], edges[2L]), edges[4L],
    col = colours[["danger"]], border = NA
  )
  graphics::polygon(
    c(curve$size, rev(curve$size)), c(low, rev(high)),
    col = colours[["band"]], border = NA
  )
  graphics::abline(h = 1, col = "grey40", lty = 2)
  graphics::lines(curve$size, curve$risk, col = colours[["line"]], lwd = 2)
  graphics::points(1, x$risk["worst", "risk"], pch = 19, col = colours[["worst"]])
  graphics::box()
  shown <- c(TRUE, TRUE, TRUE, !anyNA(danger))
  comparator <- if (startsWith(x$comparator, "oracle")) "oracle" else x$comparator
  graphics::legend(
    "top", c("this procedure", comparator, "worst found", "dangerous sizes")[shown],
    col = c(colours[["line"]], "grey40", colours[c("worst", "danger")]), lty = c(1, 2, NA, NA),
    lwd = c(2, 1, 1, 1), pch = c(NA, NA, 19, 15), pt.cex = c(1, 1, 1, 2), bg = "white", cex = 0.8,
    inset = 0.02, ncol = 2L
  )
  invisible(x)
}
