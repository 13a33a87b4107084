#' Print a fit
#'
#' Shows the model, how lambda was chosen, any trouble in solving it, and the nonzero coefficients.
#' Those of a term with more than 20 are left to [coef()]. [summary()][summary.scad_fit] also says
#' whether the fit is proved to be the global minimiser.
#'
#' @param x A [scad_fit()].
#' @param digits Whole number of significant digits.
#' @param max_coefficients Whole number: the most coefficients to show.
#' @param ... Unused.
#' @return `x`, invisibly.
#' @examples
#' print(scad_fit(mpg ~ ., mtcars), digits = 2)
#' @export
print.scad_fit <- function(x, digits = max(3L, getOption("digits") - 3L), max_coefficients = 50L,
                           ...) {
  fit <- fit_view(x)
  most <- check_count(max_coefficients, "max_coefficients")
  writeLines(c(describe_fit(fit, digits, brief = TRUE), ""))
  values <- as.matrix(coef.scad_fit(fit)) # with a column for each class, if there are classes
  nonzero <- which(rowSums(values != 0) > 0L)
  write_wrapped(describe_selected(fit, length(nonzero) > 0L))
  if (!is.null(fit[["curves"]])) {
    writeLines(describe_shapes(fit$shape))
    nonzero <- intersect(nonzero, straight_places(fit))
  }
  groups <- if (!by_class(fit)) coefficient_groups(fit)[nonzero]
  shown <- values[nonzero[shown_first(groups, length(nonzero), most)], , drop = FALSE]
  shown[] <- format_each(shown, digits)
  if (by_class(fit)) print_text(shown) else if (length(shown)) print_text(first_column(shown))
  write_more(length(nonzero), nrow(shown), "see coef()")
  if (any(fit$curves$held)) write_wrapped(paste(trend_note, "See `plot(fit, \"effects\")`."))
  invisible(x)
}

trend_note <- "A smooth term's coefficient is the slope of the best line through its curve."

describe_shapes <- function(shape) {
  terms <- split(names(shape), factor(shape, c("curved", "linear", "absent")), drop = TRUE)
  c(paste0("  ", format_notes(vapply(terms, quote_names, "", 20L))), "")
}

describe_selected <- function(fit, followed) {
  columns <- paste(
    with_commas(fit$path$nonzero[fit$chosen]), "of", count_of(length(fit$columns), "column")
  )
  if (!has_groups(fit)) {
    return(paste0(columns, " selected", if (followed) ":"))
  }
  selected <- fit$group_names[sort(unique(fit$group[nonzero_columns(fit)]))]
  paste0(
    length(selected), " of ", count_of(length(fit$group_names), "term"), " selected (", columns,
    ")", if (is.null(fit[["curves"]]) && length(selected)) paste(":", quote_names(selected, 20L))
  )
}

# A term with more coefficients is a set of fixed effects, which nobody reads one by one.
most_shown_levels <- 20L

group_sizes <- function(groups, count) {
  first <- match(groups %or% seq_len(count), groups %or% seq_len(count))
  tabulate(first)[first]
}

# For each of `count` coefficients. Large `groups` show only if room for all was asked for.
is_readable <- function(groups, count, most) {
  group_sizes(groups, count) <= most_shown_levels | most >= count & most > usual_rows
}

# Which `most` of them to show, those of small groups first.
shown_first <- function(groups, count, most) {
  order <- order(group_sizes(groups, count))
  sort(utils::head(order[is_readable(groups, count, most)[order]], most))
}

usual_rows <- formals(print.scad_fit)$max_coefficients

# The lines that head print() and summary().
describe_fit <- function(fit, digits = 4L, brief = FALSE) {
  c(describe_model(fit), "", format_notes(fit[["notes"]] %or% fit_notes(fit, digits, brief)))
}

fit_notes <- function(fit, digits, brief = TRUE) {
  call <- deparse(fit$call, width.cutoff = 500L, nlines = 2L)[1L]
  if (nchar(call) > 200L) call <- paste(substr(call, 1L, 200L), "...")
  c(
    Call = call, Data = describe_data(fit), Order = describe_order(fit),
    Dropped = describe_dropped(fit$dropped),
    Groups = describe_groups(fit), Bounds = describe_bounds(fit),
    Tuning = describe_tuning(fit, digits), Penalty = describe_concavity(fit, digits),
    Curves = describe_curves(fit, digits), Path = describe_failures(fit, digits),
    Solver = describe_trouble(fit) %or% if (!brief) describe_solution(fit)
  )
}

describe_model <- function(fit) {
  settings <- fit$settings
  details <- c(
    if (is.finite(fit$a)) paste("a =", format(fit$a)),
    if (settings$alpha < 1) paste("alpha =", format(settings$alpha))
  )
  paste0(
    family_of(fit$family)$title, " regression with the ",
    penalties[[if (is.infinite(fit$a)) "lasso" else settings$penalty]]$title, " penalty",
    if (length(details)) paste0(" (", toString(details), ")")
  )
}

describe_data <- function(fit) {
  data <- fit$data
  unweighted <- sum(data$weights == 0)
  rows <- length(data$y) - unweighted
  events <- family_of(fit$family)$events(data)
  counted <- ngettext(rows, " that counts as", " that count as")
  toString(c(
    paste0(count_of(rows, "row"), if (fit$n > rows) paste(counted, with_commas(fit$n))),
    if (!is.null(events)) count_of(events, "event"),
    if (!is.null(data$cluster)) count_of(length(unique(data$cluster)), "cluster"),
    if (length(data$strata_levels) > 1L) paste(length(data$strata_levels), "strata"),
    if (length(fit$na.action)) {
      paste0(
        count_of(length(fit$na.action), "row"), " dropped for missing values (in ",
        quote_names(fit$incomplete), ")"
      )
    },
    if (unweighted > 0L) paste(count_of(unweighted, "row"), "of weight 0 left out"),
    family_of(fit$family)$describe(data)
  ))
}

describe_order <- function(fit) {
  if (is_serial(fit)) {
    paste(
      "neighbouring rows are alike in both their columns and their residuals. Tuning and",
      "intervals take rows as independent. If these are a time series, and not merely sorted, give",
      "blocks of rows as `cluster`"
    )
  }
}

describe_dropped <- function(dropped) {
  if (length(dropped)) {
    groups <- vapply(split(names(dropped), dropped), quote_names, "")
    paste0(groups, " (", names(groups), ")", collapse = "; ")
  }
}

describe_groups <- function(fit) {
  leaders <- setdiff(fit$settings$group, 0L)
  if (length(leaders)) {
    paste(
      quote_names(fit$group_names[fit$group[leaders]]),
      if (length(leaders) > 1L) "each enter or leave whole" else "enters or leaves whole"
    )
  }
}

describe_bounds <- function(fit) {
  bounded <- sum(is_bounded(fit$settings))
  reached <- fit$columns[columns_at_bound(fit)]
  if (bounded) {
    paste0(
      "on ", count_of(bounded, "column"),
      if (length(reached)) paste("; reached by", quote_names(reached))
    )
  }
}

describe_tuning <- function(fit, digits) {
  settings <- fit$settings
  value <- paste("lambda =", format(fit$lambda, digits = digits))
  lambda <- fit$path$lambda[chosen_a_rows(fit)]
  if (nrow(fit$path) == 1L) {
    return(paste0(value, ", not tuned"))
  }
  set <- paste0(
    switch(settings$lambda_kind, grid = "a grid of ", path = "a path of "),
    count_of(length(lambda), "value"),
    if (sum(is.finite(settings$a)) > 1L) paste(" and", length(settings$a), "values of a")
  )
  if (settings$tune == "none") {
    return(paste0(value, ", the first of ", set, "; not tuned"))
  }
  scaled <- settings$tune != "cv" && isTRUE(fit$dispersion != 1)
  paste0(
    value, ", chosen by ", describe_rule(settings),
    if (scaled) paste0(" (estimated dispersion ", format(fit$dispersion, digits = 3L), ")"),
    " from ", set, describe_edge(fit, lambda)
  )
}

# Advice where the best lambda may lie outside the set.
describe_edge <- function(fit, lambda) {
  kind <- fit$settings$lambda_kind
  if (kind == "grid" && fit$settings$tune == "gcv") {
    return(describe_gcv_gain(fit))
  }
  if (any(length(lambda) == 1L, fit$settings$open_ended, fit$lambda == 0)) {
    return(NULL)
  }
  if (fit$lambda == min(lambda)) {
    "; it is the smallest, so try smaller values too"
  } else if (fit$lambda == max(lambda) && kind != "path") {
    "; it is the largest, so try larger values too"
  }
}

# The grid is the paper's, and on real data GCV often falls further below it.
describe_gcv_gain <- function(fit) {
  if (x_column_entries(fit$data$x) * length(fit$columns)^2 > 2e9) {
    return(NULL) # print() would be slow
  }
  options <- fit$options
  options[c("lambda", "tune", "solver", "penalty_factor")] <-
    list(lambda_path(), "gcv", "local", fit$settings$factor)
  path <- call_core(fit$data, fit_settings(options, fit$family, fit$n, fit$columns))$path
  least <- min(Inf, path$criterion[path$converged & path$lambda < fit$lambda])
  gain <- 1 - least / fit$path$criterion[fit$chosen]
  if (isTRUE(gain > 0.01)) {
    sprintf(
      "; a smaller lambda lowers GCV by %.0f%%, which `lambda = lambda_path()` finds", 100 * gain
    )
  }
}

# How cross-validation chose between a finite a and the lasso limit.
describe_concavity <- function(fit, digits) {
  a <- fit$settings$a
  if (fit$settings$tune != "cv" || !any(is.infinite(a)) || !any(is.finite(a))) {
    return(NULL)
  }
  path <- fit$path
  kept <- is.finite(fit$a)
  other <- min(path$criterion[path$converged & is.finite(path$a) != kept], Inf, na.rm = TRUE)
  errors <- format(c(path$criterion[fit$chosen], other), digits = digits, trim = TRUE)
  title <- penalties[[fit$settings$penalty]]$title
  paste0(
    if (kept) paste(title, "was kept") else "the lasso (a = Inf) predicted better",
    ": this fit's cross-validated error is ", errors[1L], ", and the least under ",
    if (kept) "the lasso" else title, " is ", errors[2L], "; `a = ",
    format(if (kept) fit$a else a[is.finite(a)][1L]), "` fits ", title, " alone"
  )
}

describe_curves <- function(fit, digits) {
  if (is.null(fit[["shape"]])) {
    return(NULL)
  }
  curves <- fit[["curves"]]
  if (is.null(curves)) {
    return(paste("no column can curve, which takes", fewest_smooth_values, "distinct values"))
  }
  criteria <- c(curves$with_curves, curves$without_curves)
  shown <- format(criteria, digits = digits, trim = TRUE)
  rule <- fit$settings$tune
  kept <- any(curves$excluded[-seq_len(curves$straight)] == 0L)
  paste0(
    "offered to ", count_of(length(curves$columns), "column"), if (!anyNA(criteria)) {
      paste0(
        if (!kept) ", but not clearly better", ": ",
        if (rule == "cv") "the cross-validated error" else toupper(rule), " is ", shown[1L],
        " with all of them and ", shown[2L], " with none"
      )
    }
  )
}

describe_rule <- function(settings) {
  if (settings$tune != "cv") {
    return(toupper(settings$tune))
  }
  details <- c(
    if (settings$measure != "deviance") cv_measures[[settings$measure]],
    if (settings$one_se) "one-standard-error rule"
  )
  paste0(
    max(settings$folds), "-fold cross-validation",
    if (length(details)) paste0(" (", toString(details), ")")
  )
}

describe_failures <- function(fit, digits) {
  path <- fit$path
  saturated <- path$status == "saturated" & path$a %in% fit$a
  unconverged <- sum(path$status == "max_iter")
  notes <- c(
    if (path$status[fit$chosen] == "separated") describe_separation(fit),
    if (any(saturated)) {
      paste0(
        "no fit from lambda = ", format(max(path$lambda[saturated]), digits = digits), " down: ",
        saturation_cause, separation_remedy(fit)
      )
    },
    if (unconverged) paste("not converged at", count_of(unconverged, "value"), "of lambda")
  )
  if (length(notes)) paste(notes, collapse = "; ")
}

# What a user may want to act on; NULL for a routine fit.
describe_trouble <- function(fit) {
  row <- chosen_row(fit)
  if (!row$converged) {
    "this fit did not converge"
  } else if (row$status == "separated") {
    "stationary to within the tolerance; no minimiser exists"
  } else if (fit$solver == "lqa") {
    "Fan and Li's iteration, which does not minimise the objective"
  } else if (is_global(fit)) {
    NULL
  } else if (is.finite(row$gap) && can_branch(fit$settings)) {
    paste0(
      describe_convexity(fit), "; its objective is within ", format(row$gap, digits = 2L),
      " of the least, and `solver = \"global\"` with more `max_nodes` searches further"
    )
  } else if (identical(local_convexity(fit), "saddle")) {
    describe_convexity(fit)
  }
}

is_global <- function(fit) {
  isTRUE(chosen_row(fit)$certified) || has_convex_penalty(fit) || fit$lambda == 0
}

describe_solution <- function(fit) {
  row <- chosen_row(fit)
  if (isTRUE(row$certified)) {
    "proved to be the global minimiser"
  } else if (is_global(fit)) {
    "the global minimiser, since the problem is convex"
  } else {
    paste0(describe_convexity(fit), if (is.finite(row$gap)) "; other starts found none lower")
  }
}
