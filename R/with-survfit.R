#' Survival curves of a Cox fit
#'
#' `survival::survfit()` gives the curves of a Cox fit as it does those of `coxph()`, so that
#' survival's `print()`, `summary()`, `quantile()` and `plot()` work on them. `plot(fit,
#' "survival")` draws them without that package, with each median in the legend.
#'
#' The curves use Efron's ties. Without `newdata` there is one for each stratum, at a reference row:
#' numeric columns and the offset at their weighted means, and indicator columns at 0. After a fit
#' to `Surv(start, stop, event)`, a curve is that of a subject whose columns never change, unless
#' `id` is given.
#'
#' @section Columns that change in time:
#' With `id`, the rows of `newdata` that share a value are one subject's intervals, and make one
#' curve. Each has its own columns, offset and stratum. Their start and stop come from the fit's
#' `Surv(start, stop, event)`, whose event is not used, or from `y`. As in survival, a subject's
#' intervals are joined end to end in the order of the rows. The curve is a chance of survival only
#' if the columns' course does not depend on the subject's being alive, as with a planned treatment.
#'
#' @section Proportional hazards:
#' survival's `cox.zph()` takes only a `coxph()` fit, and its test needs unpenalised estimates. So
#' give it `coxph()` with the selected terms, or with all if there are few enough. With many
#' columns, test the fit's linear predictor as a single one. The examples show both.
#'
#' @section Confidence limits:
#' Limits around the selected fit would ignore the selection and the penalty's bias, so its curves
#' have none unless lambda is 0. `method = "full"` gives instead the curves of the unpenalised model
#' with every column, the one behind [confint.scad_fit()], with pointwise limits. There are no
#' limits with clusters or unequal `weights`, for which the variance of the baseline hazard would be
#' wrong. `counts` give the limits of the repeated rows, up to two million of them.
#'
#' @param formula A [scad_fit()] of the Cox family.
#' @param newdata A data frame or matrix with a row for each curve, or `NULL`. If it lacks the
#'   strata, each row gets a curve in every stratum.
#' @param ... Must be empty.
#' @param offset,strata Vectors, as for [predict.scad_fit()].
#' @param id A vector with a subject's label for each row of `newdata`, which may name its column;
#'   or `NULL`.
#' @param y With `id`: a `Surv(start, stop, event)` or a matrix that begins with those two columns,
#'   or `NULL` to compute it from the formula.
#' @param method `"selected"` for the chosen fit, or `"full"`.
#' @param se.fit Logical: add standard errors and limits? `NULL` adds them where there are any;
#'   `TRUE` says why if there are none.
#' @param conf.int Number between 0 and 1: the level of the limits.
#' @param conf.type `"log"`, `"log-log"`, `"plain"`, `"logit"` or `"arcsin"`: the scale on which the
#'   limits are symmetric.
#' @param variance `"robust"` or `"model"`: see [confint.scad_fit()].
#' @return An object of class `"survfit"`: see `survival::survfit.object`.
#' @examples
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   fit <- scad_fit(survival::Surv(time, status) ~ ., survival::veteran)
#'   patients <- survival::veteran[c(1, 20, 60), ]
#'   plot(fit, "survival", newdata = patients)
#'   print(survival::survfit(fit, patients))
#'   print(survival::survfit(fit, patients, method = "full"))
#'   print(head(scad_basehaz(fit)))
#'
#'   # Proportional hazards
#'   y <- with(survival::veteran, survival::Surv(time, status))
#'   print(survival::cox.zph(survival::coxph(y ~ karno + celltype, survival::veteran)))
#'   print(survival::cox.zph(survival::coxph(y ~ predict(fit))))
#'
#'   # A transplant on day 50
#'   fit <- scad_fit(survival::Surv(start, stop, event) ~ age + transplant, survival::heart,
#'     lambda = 0
#'   )
#'   course <- data.frame(start = c(0, 50), stop = c(50, 900), event = 0, age = 0, transplant = 0:1)
#'   plot(survival::survfit(fit, course, id = c(1, 1)))
#' }
#' @exportS3Method survival::survfit
# nolint start: object_name_linter.
survfit.scad_fit <- function(formula, newdata = NULL, ..., offset = NULL, strata = NULL,
                             id = NULL, y = NULL, method = "selected", se.fit = NULL,
                             conf.int = 0.95, conf.type = "log", variance = "robust") {
  # nolint end
  refuse_arguments(...)
  fit <- require_cox(fit_view(formula, "survfit()"), "survfit()")
  level <- check_number(conf.int, "conf.int", min = 0, max = 1, open = TRUE)
  check_choice(conf.type, "conf.type", c("log", "log-log", "plain", "logit", "arcsin"))
  check_choice(variance, "variance", c("robust", "model"))
  is_full <- check_choice(method, "method", c("selected", "full")) == "full" &&
    length(fit$columns) > 0L
  rows <- curve_rows(fit, newdata, offset, strata, is_full || fit$lambda == 0)
  id <- column_argument(substitute(id), id, if (is.list(newdata)) newdata, parent.frame())
  if (!is.null(id) || !is.null(y)) rows$course <- read_course(fit, rows, newdata, id, y)
  wanted <- wants_limits(se.fit, limits_obstacle(fit, is_full))
  model <- if (is_full || wanted) unpenalised_curve_model(fit, is_full, variance)
  curves <- step_curves(fit, rows, model %or% sparse_coefficients(path_at(fit, NULL)))
  unknown <- if (anyNA(model$covariance)) ", since a coefficient has no variance."
  if (wanted && wants_limits(se.fit, unknown)) {
    curves <- c(curves, curve_limits(fit, model, rows, level, conf.type))
  }
  # survival's summary() labels a matrix of curves by these rows.
  if (is.matrix(curves$surv)) curves$newdata <- curve_labels(newdata, rows)
  call <- match.call()
  call[[1L]] <- quote(survfit)
  structure(c(curves, list(call = call)), class = c("survfitcox", "survfit"))
}

curve_labels <- function(newdata, rows) {
  if (is.data.frame(newdata)) {
    return(newdata)
  }
  n <- x_dim(rows$x)[1L]
  data.frame(row = x_row_names(rows$x) %or% seq_len(n), curve = seq_len(n))
}

require_cox <- function(fit, user) {
  if (!family_of(fit$family)$has_baseline) {
    stop_scadrisk("argument", user, " needs a Cox fit; this one is ", fit$family, ".")
  }
  fit
}

# The rows that get a curve. Without `strata`, each gets one in every stratum.
curve_rows <- function(fit, newdata, offset, strata, every_column = FALSE) {
  if (is.null(newdata)) {
    data <- prediction_rows(fit, NULL, offset, strata, "link")
    if (any(vapply(fit$design$calls, is_call_to, NA, "strata"))) {
      stop_scadrisk("argument", "An effect differs by stratum, so the curves need `newdata`.")
    }
    return(list(offset = sum(data$offset * row_weights(fit)) / sum(row_weights(fit))))
  }
  own_strata <- any(strata_columns(fit) %in% (colnames(newdata) %or% names(newdata)))
  used <- if (!every_column) columns_at(fit, path_at(fit, NULL))
  type <- if (own_strata) "survival" else "link"
  rows <- prediction_rows(fit, newdata, offset, strata, type, used)
  if (x_dim(rows$x)[1L] == 0L) stop_scadrisk("data", "`newdata` has no rows.")
  rows
}

curve_columns <- function(fit, rows, columns) {
  if (is.null(rows$x)) rbind(reference_row(fit, columns)) else x_dense(rows$x, columns = columns)
}

# The fields of a "survfit" object: a block of rows for each stratum, or for each new row in its
# own stratum, and otherwise a column for each new row.
step_curves <- function(fit, rows, coefficients = sparse_coefficients(path_at(fit, NULL))) {
  x <- curve_columns(fit, rows, coefficients$columns)
  eta <- c(x %*% coefficients$slopes) + c(rows$offset %or% 0)
  labels <- rownames(x) %or% seq_along(eta)
  incomplete <- is.na(eta + (rows$strata %or% 0))
  refuse_rows(incomplete, rep(NA, length(eta)), "newdata", labels, "a curve needs its values")
  steps <- counted_steps(fit, coefficients)
  blocks <- split(seq_along(steps$time), factor(steps$stratum, seq_along(steps$rows)))
  if (!is.null(rows$course)) {
    return(course_curves(steps, blocks, rows$course, eta))
  }
  strata <- rows$strata %or% stratum_order(fit)
  at <- unlist(blocks[strata], use.names = FALSE)
  sizes <- lengths(blocks)[strata]
  log_hazard <- if (is.null(rows$strata)) {
    outer(steps$log_hazard[at], stats::setNames(eta, labels), `+`)
  } else {
    steps$log_hazard[at] + rep(eta, sizes)
  }
  hazard <- exp(if (NCOL(log_hazard) == 1L) c(log_hazard) else log_hazard)
  counts <- lapply(steps[c("time", "n.risk", "n.event", "n.censor")], `[`, at)
  curves <- c(list(n = steps$rows[strata], surv = exp(-hazard), cumhaz = unname(hazard)), counts)
  if (!is.null(fit$data$strata)) {
    names(sizes) <- if (is.null(rows$strata)) stratum_names(fit)[strata] else labels
    curves$strata <- sizes
  }
  curves
}

# The `start`, `stop` and `stratum` of each row, and the rows of each of the `subjects`.
read_course <- function(fit, rows, newdata, id, y) {
  if (is.null(id) || is.null(newdata)) {
    stop_scadrisk("argument", "A curve along changing columns needs both `newdata` and `id`.")
  }
  if (is.null(rows$strata) && !is.null(fit$data$strata)) {
    stop_scadrisk("argument", "With `id`, each row of `newdata` needs its stratum.")
  }
  n <- x_dim(rows$x)[1L]
  id <- check_rows(as_labels(id), "id", n)
  refuse_rows(is.na(id), id, "id", NULL, "it must not be missing")
  y <- y %or% if (!is.null(fit$data$entry)) new_response(fit, newdata)
  if (!is.matrix(y) || ncol(y) < 2L + inherits(y, "Surv")) {
    stop_scadrisk("argument", "With `id`, give each row's start and stop as the columns of `y`.")
  }
  y <- check_rows(unclass(y), "y", n)
  times <- lapply(c(start = 1L, stop = 2L), function(j) read_numbers(y[, j], "y", NULL))
  refuse_rows(times$start >= times$stop, times$start, "y", NULL, "a start must be before its stop")
  subjects <- split(seq_len(n), factor(id, unique(id)))
  c(times, list(stratum = rows$strata %or% rep(1L, n), subjects = subjects))
}

# In each interval the hazard rises as its stratum's does, times the row's risk.
course_curves <- function(steps, blocks, course, eta) {
  before <- stats::ave(steps$log_hazard, steps$stratum, FUN = function(own) {
    c(-Inf, own[-length(own)])
  })
  curves <- lapply(course$subjects, function(rows) {
    at <- lapply(rows, function(row) {
      own <- blocks[[course$stratum[row]]]
      own[steps$time[own] > course$start[row] & steps$time[own] <= course$stop[row]]
    })
    gaps <- cumsum(c(0, course$start[rows[-1L]] - course$stop[rows[-length(rows)]]))
    each <- rep(seq_along(rows), lengths(at))
    at <- unlist(at)
    own <- eta[rows[each]]
    hazard <- cumsum(exp(steps$log_hazard[at] + own) - exp(before[at] + own))
    c(
      list(n = steps$rows[course$stratum[rows[1L]]], surv = exp(-hazard), cumhaz = hazard),
      list(time = steps$time[at] - gaps[each]),
      lapply(steps[c("n.risk", "n.event", "n.censor")], `[`, at)
    )
  })
  sizes <- vapply(curves, function(curve) length(curve$time), 1L)
  if (any(sizes == 0L)) {
    stop_scadrisk(
      "data", "The intervals of subject ", quote_names(names(sizes)[sizes == 0L]), " hold none of ",
      "the fit's times."
    )
  }
  c(do.call(Map, c(list(c), unname(curves))), if (length(sizes) > 1L) list(strata = sizes))
}

#' Baseline hazard of a Cox fit
#'
#' The cumulative hazard of the chosen fit, in the form that `survival::basehaz()` gives for
#' `coxph()`, with Efron's ties. A row's survival is `exp(-hazard * exp(predict(fit, row)))` with
#' `centered = FALSE`.
#'
#' @param fit A [scad_fit()] of the Cox family.
#' @param centered Logical. If `TRUE`, the hazard is at the reference row of [survfit.scad_fit()];
#'   otherwise where every column and the offset are 0.
#' @return A data frame of `hazard` and `time`, and a factor `strata` if the fit has any.
#' @examples
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   fit <- scad_fit(survival::Surv(time, status) ~ ., survival::veteran)
#'   head(scad_basehaz(fit))
#' }
#' @export
scad_basehaz <- function(fit, centered = TRUE) {
  fit <- require_cox(fit_view(fit, "scad_basehaz()"), "scad_basehaz()")
  rows <- if (check_flag(centered, "centered")) {
    list(offset = sum(fit$data$offset * proportions(row_weights(fit))))
  } else {
    list(x = matrix(0, 1L, length(fit$columns)))
  }
  curves <- step_curves(fit, rows)
  table <- data.frame(hazard = curves$cumhaz, time = curves$time)
  names <- names(curves$strata)
  if (length(names)) table$strata <- factor(rep(names, curves$strata), unique(names))
  table
}

# The names that survival gives to the strata of a formula. Otherwise their labels, but a number
# means little without its variable's name.
stratum_names <- function(fit) {
  levels <- fit$data$strata_levels
  names <- survival_labels(fit)
  codes <- fit$data$strata
  first <- names[match(seq_along(levels), codes)]
  # A call such as cut() may divide the kept rows otherwise than it divided all of them.
  if (!is.null(names) && !anyDuplicated(first) && identical(first[codes], names)) {
    return(first)
  }
  if (!all(grepl("^[-0-9., ]+$|^TRUE$|^FALSE$", levels, useBytes = TRUE))) {
    return(levels)
  }
  variables <- strata_columns(fit)
  paste0(if (length(variables)) toString(variables) else "stratum", "=", levels)
}

# For each row, or NULL.
survival_labels <- function(fit) {
  calls <- fit$design$strata
  if (length(calls) == 0L || !requireNamespace("survival", quietly = TRUE)) {
    return(NULL)
  }
  kept <- c(fit$frame$sources, model.frame.scad_fit(fit))
  if (all(needed_by(calls, fit$design) %in% names(kept))) {
    parts <- lapply(calls, function(call) {
      call[[1L]] <- survival::strata
      eval(call, kept, fit$design$environment)
    })
    do.call(paste, c(parts, sep = ", "))
  }
}

strata_columns <- function(fit) {
  all.vars(as.expression(c(fit$design$strata, fit$design$arguments["strata"])))
}

# The strata that have weight, in the order of their values.
stratum_order <- function(fit) {
  data <- fit$data
  if (is.null(data$strata)) {
    return(1L)
  }
  intersect(data[["strata_order"]] %or% order(data$strata_levels), weighted_rows(data$strata, data))
}

# baseline_steps() with the weight at risk, of events and of censored rows, and each stratum's rows.
counted_steps <- function(fit, coefficients) {
  data <- fit$data
  steps <- baseline_steps(data, coefficients)
  sums <- rowsum(row_weights(fit) * cbind(data$event, 1 - data$event), steps$step)
  leaving <- unname(rowSums(sums))
  from_last <- function(weights) rev(cumsum(rev(weights)))
  at_risk <- stats::ave(leaving - entering(fit, steps), steps$stratum, FUN = from_last)
  counts <- list(n.risk = at_risk, n.event = unname(sums[, 1L]), n.censor = unname(sums[, 2L]))
  rows <- c(rowsum(row_repeats(data), steps$stratum[steps$step]))
  counts <- c(steps[c("stratum", "time", "log_hazard")], counts)
  c(lapply(counts, `[`, leaving > 0), list(rows = rows))
}

# The weight of the rows that enter at each step's time or later, but before the next step's.
entering <- function(fit, steps) {
  data <- fit$data
  weights <- numeric(length(steps$time))
  if (!is.null(data$entry)) {
    stratum <- steps$stratum[steps$step]
    at <- step_at(steps, steps$time, stratum, data$entry)
    late <- c(0L, steps$stratum)[at + 1L] == stratum
    weights[sort(unique(at[late]))] <- rowsum(row_weights(fit)[late], at[late])
  }
  weights
}

wants_limits <- function(asked, obstacle) {
  wanted <- check_flag(asked %or% is.null(obstacle), "se.fit")
  if (wanted && !is.null(obstacle)) stop_scadrisk("argument", "The curves have no limits", obstacle)
  wanted
}

limits_obstacle <- function(fit, is_full) {
  data <- fit$data
  if (!is.null(data$cluster) || length(unique(weighted_rows(data$prior, data))) > 1L) {
    " with clusters or unequal `weights`."
  } else if (!can_repeat(row_repeats(data))) {
    paste0(" where `counts` stand for more than ", count_of(most_repeated_rows, "row"), ".")
  } else if (!is_full && is_shrunken(fit)) {
    " that allow for the selection; `method = \"full\"` gives curves with limits."
  } else if (all(fit$state > 0L)) {
    " in a model without columns."
  }
}

# As sparse_coefficients(), with the `covariance` of the slopes.
unpenalised_curve_model <- function(fit, is_full, variance) {
  model <- if (is_full) {
    full_inference(fit, variance)
  } else {
    list(estimate = fit$coefficients, covariance = vcov.scad_fit(fit, variance = variance))
  }
  columns <- which(fit$state == 0L & !is.na(model$estimate))
  list(
    columns = columns, slopes = cbind(unname(model$estimate[columns])), constant = 0,
    covariance = model$covariance[columns, columns, drop = FALSE]
  )
}

# survival computes them, for each row in each of its strata.
curve_limits <- function(fit, model, rows, level, scale) {
  x <- unname(curve_columns(fit, rows, model$columns))
  order <- stratum_order(fit)
  each <- rep(seq_len(nrow(x)), each = if (is.null(rows$strata)) length(order) else 1L)
  new <- data.frame(
    shift = rep_len(c(rows$offset %or% 0), nrow(x))[each],
    group = factor(rows$strata %or% order, order)
  )
  new$x <- x[each, , drop = FALSE]
  if (!is.null(rows$course) && is.null(fit$data$entry)) {
    # survival takes intervals only from a fit that has them.
    fit$data$entry <- rep(min(fit$data$y, 0) - 1, length(fit$data$y))
  }
  peer <- held_coxph(fit, model)
  course <- rows$course
  id <- NULL
  if (!is.null(course)) {
    new$y <- survival::Surv(course$start, course$stop, 0 * course$stop)
    new <- new[unlist(course$subjects), ]
    id <- list(id = rep(seq_along(course$subjects), lengths(course$subjects)))
  }
  arguments <- c(list(peer, new, conf.int = level, conf.type = scale), id)
  limits <- unclass(do.call(survival::survfit, arguments))
  by_column <- is.null(rows$strata %or% course) && nrow(x) > 1L
  shape <- if (by_column) function(v) matrix(v, ncol = nrow(x)) else c
  by_time <- lapply(limits[c("std.err", "lower", "upper")], shape)
  c(by_time, list(std.chaz = by_time$std.err), limits[c("logse", "conf.type", "conf.int")])
}

# A coxph() of the fit's rows, held at the estimate and covariance of `model`.
held_coxph <- function(fit, model) {
  data <- fit$data
  order <- stratum_order(fit)
  repeats <- row_repeats(data)
  check_cells(sum(repeats), length(model$columns), "For limits, rows times columns")
  frame <- data.frame(
    shift = data$offset %or% numeric(length(repeats)), group = factor(data$strata %or% 1L, order)
  )
  frame$y <- survival_response(data)
  frame$x <- unname(x_dense(data$x, columns = model$columns))
  frame <- frame[rep(seq_along(repeats), repeats), ]
  terms <- c("x", "offset(shift)", if (length(order) > 1L) "strata(group)")
  peer <- do.call(survival::coxph, list(
    stats::reformulate(terms, "y", env = asNamespace("survival")), frame,
    init = c(model$slopes), iter.max = 0L, robust = FALSE, model = TRUE, timefix = FALSE
  ))
  peer$var <- model$covariance
  peer
}
