#' @rdname summary.scad_fit
#' @export
print.summary.scad_fit <- function(x, digits = max(3L, getOption("digits") - 3L),
                                   max_coefficients = 50L, ...) {
  summary <- opened(x)
  digits <- check_count(digits, "digits", max = 22)
  most <- check_count(max_coefficients, "max_coefficients")
  writeLines(summary$header)
  print_selected_fit(summary, most, digits)
  if (summary$method %in% c("full", "split")) print_intervals(summary, most, digits)
  if (summary$method == "double") print_double(summary, most, digits)
  cat("\n")
  write_wrapped(c(summary$notes, summary$sampling))
  invisible(x)
}

active_rows <- function(summary) which(summary$status %in% c("selected", "forced"))

# Those of these rows that are not in a basis.
plain_rows <- function(summary, rows) rows[!(summary$in_basis[rows] %or% FALSE)]

describe_bases <- function(summary, active) {
  labels <- summary$group %or% rownames(summary$coefficients)
  curved <- unique(labels[setdiff(active, plain_rows(summary, active))])
  if (length(curved)) {
    paste0(
      "Curved: ", quote_names(curved, 10L), ", which `plot(fit, \"effects\")` draws.",
      if (summary$smooth) paste("", trend_note)
    )
  }
}

print_selected_fit <- function(summary, most, digits) {
  active <- active_rows(summary)
  plain <- plain_rows(summary, active)
  rows <- plain[shown_first(summary$group[plain], length(plain), most)]
  sandwich <- summary$method == "sandwich"
  has_errors <- !all(is.na(summary$coefficients[, 2L]))
  table <- summary$coefficients[rows, if (sandwich) 1:4 else 1:(1L + has_errors), drop = FALSE]
  forced <- summary$status[rows] == "forced" & !endsWith(rownames(table) %or% "", "(Intercept)")
  cat("\nSelected fit\n")
  print_table(table, summary$family, digits, ifelse(forced, "forced in", ""))
  labels <- summary$group %or% rownames(summary$coefficients)
  unselected <- setdiff(labels[summary$status == "zero"], labels[active])
  write_wrapped(c(
    describe_hidden(length(plain) - length(rows), "coef(summary(fit))"),
    describe_bases(summary, active),
    describe_unselected(unselected, if (is.null(summary$group)) "column" else "term"),
    if (has_errors && summary$statistics$lambda > 0 && "selected" %in% summary$status) {
      paste0(
        "The standard errors take the selection as given and shrink with the estimates, so noise ",
        "can look significant",
        if (sandwich) " and the intervals can cover far less than stated", "."
      )
    },
    describe_missing(summary$no_error[rows], "standard error"), describe_statistics(summary, digits)
  ))
}

# The first few of a long list would say nothing.
describe_unselected <- function(names, noun) {
  most <- 10L
  listed <- if (length(names) > most) count_of(length(names), noun) else quote_names(names, most)
  if (length(names)) paste0("Not selected: ", listed, ".")
}

print_intervals <- function(summary, most, digits) {
  shown <- shown_intervals(summary, most)
  table <- summary$intervals
  if (shown$level != summary$level) table <- interval_table(summary$estimates, shown$level)
  title <- c(full = "Full model: every column", split = "Split sample")[[summary$method]]
  cat("\n")
  write_wrapped(describe_intervals(summary, title, shown$level))
  print_table(table[shown$rows, , drop = FALSE], summary$family, digits)
  write_wrapped(c(
    describe_hidden(shown$hidden, "summary(fit)$intervals"), shown$note,
    if (isTRUE(summary$bounded)) "This model ignores `lower` and `upper`, and so can check them.",
    describe_missing(summary$estimates$reason[shown$rows], "interval")
  ))
  print_joint_tests(summary$tests, "Splines and smooth terms", most, digits)
}

describe_intervals <- function(summary, title, level) {
  family <- family_of(summary$family)
  reduced <- summary$variance == "robust" && (family$can_separate || family$is_amount)
  paste0(
    title, ", by ", if (reduced) "bias-reduced ", family$method, ", with ",
    if (length(level)) paste0(as_level(level), " "), "intervals",
    if (!is.null(family$ratio_name)) paste0(" for the ", family$ratio_name)
  )
}

# The rows to print, how many are hidden, and the level that they need. Only a summary that was
# saved by an earlier release has the method "split".
shown_intervals <- function(summary, most) {
  rows <- plain_rows(summary, which(summary$status != "dropped"))
  note <- "These intervals do not depend on the selection. Each has its level alone, not jointly."
  if (summary$method == "split") {
    unselected <- summary$estimates$reason %in% "unselected"
    rows <- which(if (length(unselected)) !unselected else !is.na(summary$intervals[, 3L]))
    note <- paste(
      "One part of the data selected these columns, and the other gave the intervals. They are for",
      "the model with these columns alone, whose coefficients are the true ones if it missed no",
      "signal. That part selects for itself, so a term of the fit above may have no interval."
    )
  }
  readable <- rows[is_readable(summary$group[rows], length(rows), most)]
  shown <- list(rows = utils::head(readable, most), level = summary$level, note = note)
  if (summary$method == "full" && length(readable) > most) {
    shown <- selected_intervals(summary, most)
  }
  c(shown, hidden = length(rows) - length(shown$rows))
}

selected_intervals <- function(summary, most) {
  rows <- plain_rows(summary, active_rows(summary))
  rows <- rows[shown_first(summary$group[rows], length(rows), most)]
  selected <- sum(summary$status[rows] == "selected")
  candidates <- length(plain_rows(summary, which(summary$status %in% c("selected", "zero"))))
  if (selected == 0L || is.null(summary$estimates)) {
    note <- if (selected > 0L) "Being selected, these intervals miss more often than stated."
    return(list(rows = rows, level = summary$level, note = note))
  }
  list(rows = rows, level = 1 - (1 - summary$level) * selected / candidates, note = paste0(
    "Only ", selected, " selected columns of ", candidates, " are shown, so the level is raised ",
    "from ", as_level(summary$level), ". This keeps the expected share of these intervals that ",
    "miss near ", as_level(1 - summary$level), " or below."
  ))
}

# A term of one coefficient has its test beside its interval, and the others have a table of theirs.
print_double <- function(summary, most, digits) {
  estimates <- summary$estimates
  tests <- summary$tests
  cat("\n")
  widened <- is_widened(estimates)
  title <- "Double selection: each term with its own controls"
  write_wrapped(describe_intervals(summary, title, if (!widened) summary$level))
  if (nrow(tests) == 0L) {
    return(write_wrapped("No term is selected or forced in. Name any in confint(fit, parm)."))
  }
  term <- estimates$term
  sizes <- tabulate(term, nrow(tests))
  plain <- order(match(term, by_evidence(tests)))
  plain <- plain[estimates$rows[plain] %in% plain_rows(summary, estimates$rows)]
  rows <- utils::head(plain[is_readable(term[plain], length(plain), most)], most)
  own <- tests[term[rows], ]
  alone <- sizes[term[rows]] == 1L
  forced <- own$status == "forced"
  evidence <- cbind(p.value = format_known(own$p.value), q.value = format_known(own$q.value))
  evidence[!alone, ] <- ""
  evidence <- evidence[, c(any(alone), any(alone & !forced)), drop = FALSE]
  places <- estimates$rows[rows]
  table <- interval_table(estimates, summary$level)[places, , drop = FALSE]
  level <- if (widened) vapply(table[, 5L], function(one) if (is.na(one)) "" else as_level(one), "")
  print_table(
    table[, 1:4, drop = FALSE], summary$family, digits, ifelse(forced, "forced in", ""),
    cbind(level, evidence)
  )
  write_wrapped(describe_hidden(length(plain) - length(rows), "summary(fit)$intervals"))
  joint <- intersect(by_evidence(tests), which(sizes > 1L))
  print_joint_tests(tests[joint, ], "Terms of several coefficients", most, digits)
  write_wrapped(c(
    describe_discoveries(tests, estimates$among),
    if (widened) {
      paste0(
        "The selected terms' level is raised from ", as_level(summary$level), ", so that about ",
        as_level(1 - summary$level), " of their intervals or fewer miss."
      )
    },
    describe_missing(estimates$reason[places], "interval"), describe_twins(estimates$twins),
    describe_near(estimates$near[by_evidence(tests)]), sparsity_assumption
  ))
}

print_joint_tests <- function(tests, title, most, digits) {
  if (NROW(tests) > 0L) {
    cat("\n", title, ", each tested as a whole\n", sep = "")
    print_tests(utils::head(tests, most), digits)
    write_wrapped(c(
      describe_hidden(nrow(tests) - most, "anova(fit)"),
      if (!is.null(tests$p.straight)) "A small `p.straight` is evidence of a curve."
    ))
  }
}

describe_hidden <- function(hidden, place) {
  if (hidden > 0L) paste0("... and ", count_of(hidden, "more row"), " in ", place, ".")
}

# Where the family has a ratio, it follows the standard error and the limits are its own.
# Coefficients come in any units, so each number has its own digits.
# `more` has further columns, as text.
print_table <- function(table, family, digits, labels = "", more = NULL) {
  if (nrow(table) == 0L) {
    return(invisible())
  }
  ratio <- family_of(family)$ratio_name
  if (!is.null(ratio)) {
    first <- seq_len(min(ncol(table), 2L))
    table <- cbind(table[, first, drop = FALSE], exp(table[, -2L, drop = FALSE]))
    colnames(table)[length(first) + 1L] <- sub("^(.)", "\\U\\1", ratio, perl = TRUE)
  }
  shown <- array(vapply(table, format, "", digits = digits), dim(table), dimnames(table))
  shown[is.na(table)] <- ""
  shown <- cbind(shown, more)
  if (any(nzchar(labels))) shown <- cbind(shown, format(labels))
  print.default(shown, quote = FALSE, right = TRUE, print.gap = 2L)
}

scored_rows <- c(
  fitted = ", on the fitted rows, which flatters it: `tune = \"cv\"` holds rows out.",
  tuned = ", cross-validated by the folds that also chose lambda.",
  `held out` = ", on rows held out from both fitting and tuning."
)

describe_statistics <- function(summary, digits) {
  family <- family_of(summary$family)
  value <- lapply(summary$statistics, format, digits = digits)
  fit <- if (family$quadratic) {
    paste0("Residual standard deviation ", value$sigma, ", R-squared ", value$r.squared)
  } else if (family$has_scale) {
    paste("Robust residual scale", value$sigma)
  } else {
    explained <- value$deviance.explained
    paste0(
      "Deviance ", value$deviance, ", share of null deviance explained ", explained,
      if (family$has_dispersion) paste(", dispersion", format(summary$dispersion, digits = digits))
    )
  }
  c(
    paste0(fit, ", model degrees of freedom ", value$df, "."),
    if (isTRUE(summary$concordance >= 0)) {
      paste0(
        c(auc = "AUC", concordance = "Concordance")[[family$rank_measure]], " ",
        format(summary$concordance, digits = 3L),
        scored_rows[[summary$scored]]
      )
    }
  )
}
