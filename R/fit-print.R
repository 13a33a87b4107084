#' Print a fit
#'
#' Shows the model, how lambda was chosen, whether the fit is proved to be the global minimiser,
#' and the nonzero coefficients.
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
  most <- check_count(max_coefficients, "max_coefficients")
  writeLines(describe_fit(x, digits))
  nonzero <- x$coefficients[x$coefficients != 0]
  cat("\n", x$path$nonzero[x$chosen], " of ", count_of(length(x$columns), "column"), " selected",
    if (length(nonzero)) ":", "\n",
    sep = ""
  )
  if (length(nonzero)) {
    shown <- vapply(utils::head(nonzero, most), format, "", digits = digits)
    print.default(shown, quote = FALSE, right = TRUE, print.gap = 2L)
  }
  if (length(nonzero) > most) cat("... and", length(nonzero) - most, "more: see coef().\n")
  invisible(x)
}

count_of <- function(count, noun) {
  paste0(format(count, big.mark = ","), " ", noun, if (count != 1) "s")
}

# The lines that head print() and summary().
describe_fit <- function(fit, digits = 4L) {
  call <- deparse(fit$call, width.cutoff = 500L, nlines = 2L)[1L]
  if (nchar(call) > 200L) call <- paste(substr(call, 1L, 200L), "...")
  notes <- c(
    Call = call, Data = describe_data(fit), Dropped = describe_dropped(fit$dropped),
    Tuning = describe_tuning(fit, digits), Path = describe_failures(fit, digits),
    Solver = describe_solver(fit)
  )
  c(describe_model(fit), "", format_notes(notes))
}

# Each note as wrapped text beside its name.
format_notes <- function(notes) {
  width <- max(nchar(names(notes))) + 2L
  lines <- Map(strwrap, notes,
    initial = formatC(paste0(names(notes), ":"), width = -width), prefix = strrep(" ", width),
    width = max(getOption("width"), 50L) - width
  )
  unlist(lines, use.names = FALSE)
}

describe_model <- function(fit) {
  settings <- fit$settings
  model <- c(gaussian = "Linear", binomial = "Logistic", poisson = "Poisson", cox = "Cox")
  details <- c(
    if (settings$penalty != "lasso") paste("a =", format(fit$a)),
    if (settings$alpha < 1) paste("alpha =", format(settings$alpha))
  )
  paste0(
    model[[fit$family]], " regression with the ",
    c(scad = "SCAD", mcp = "MCP", lasso = "lasso")[[settings$penalty]], " penalty",
    if (length(details)) paste0(" (", toString(details), ")")
  )
}

describe_data <- function(fit) {
  data <- fit$data
  unweighted <- length(data$y) - fit$n
  toString(c(
    count_of(fit$n, "row"),
    if (fit$family == "cox") count_of(nobs.scad_fit(fit), "event"),
    if (length(data$strata_levels) > 1L) paste(length(data$strata_levels), "strata"),
    if (length(fit$na.action)) {
      paste0(
        count_of(length(fit$na.action), "row"), " dropped for missing values (in ",
        quote_names(fit$incomplete), ")"
      )
    },
    if (unweighted > 0L) paste(count_of(unweighted, "row"), "of weight 0 left out"),
    if (is.factor(data$classes) || is.character(data$classes)) {
      paste0("modelling the probability of \"", data$classes[2L], "\"")
    }
  ))
}

describe_dropped <- function(dropped) {
  if (length(dropped)) {
    groups <- vapply(split(names(dropped), dropped), quote_names, "")
    paste0(groups, " (", names(groups), ")", collapse = "; ")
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
    if (length(settings$a) > 1L) paste(" and", length(settings$a), "values of a")
  )
  if (settings$tune == "none") {
    return(paste0(value, ", the first of ", set, "; not tuned"))
  }
  edge <- c("largest", "smallest")[match(fit$lambda, c(max(lambda), min(lambda)))]
  paste0(
    value, ", chosen by ", describe_rule(settings), " from ", set,
    if (!is.na(edge) && length(lambda) > 1L) {
      paste0("; it is the ", edge, ", at the edge of the range")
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
  saturated <- path$status == "saturated"
  unconverged <- sum(path$status == "max_iter")
  notes <- c(
    if (path$status[fit$chosen] == "separated") describe_separation(fit),
    if (any(saturated)) {
      paste0(
        "no fit from lambda = ", format(max(path$lambda[saturated]), digits = digits), " down: ",
        saturation_cause
      )
    },
    if (unconverged) paste("not converged at", count_of(unconverged, "value"), "of lambda")
  )
  if (length(notes)) paste(notes, collapse = "; ")
}

describe_solver <- function(fit) {
  row <- fit$path[fit$chosen, ]
  if (!row$converged) {
    "this fit did not converge"
  } else if (row$status == "separated") {
    "stationary to within the tolerance; no minimiser exists"
  } else if (fit$solver == "lqa") {
    "Fan and Li's iteration, which does not minimise the objective"
  } else if (isTRUE(row$certified)) {
    "proved to be the global minimiser"
  } else if (fit$settings$penalty == "lasso" || fit$lambda == 0) {
    "the global minimiser, since the problem is convex"
  } else if (is.finite(row$gap)) {
    paste(
      "not proved global, but the objective is within", format(row$gap, digits = 2L),
      "of its minimum;", describe_convexity(fit)
    )
  } else {
    paste("not proved global;", describe_convexity(fit))
  }
}
