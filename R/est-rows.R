# Estimators that R runs, a replicate at a time: users' functions, fits in a family other than the
# design's, and everything in a custom design.

runs_in_r <- function(compiled) isTRUE(compiled$in_r)

# A function is told the `level` even where its `intervals` are not wanted.
compile_for_study <- function(estimator, design, n, level, intervals = TRUE) {
  if (estimator$kind == "custom") {
    return(c(compile_estimator(estimator, design, n), list(level = level)))
  }
  if (!intervals || estimator$kind == "hedge") level <- NULL
  family <- estimator$family %or% design$family
  if (!is_custom(design) && family == design$family) {
    return(with_intervals(compile_estimator(estimator, design, n), design, n, level))
  }
  if (!is_custom(design)) check_row_cells(design, n)
  rows <- trial_rows(family, design, n)
  as_fit <- estimator$kind %in% c("penalised", "ls", "oracle")
  if (!as_fit) check_core_takes(estimator, design, rows)
  model <- replace(design, "family", family)
  trial <- compile_estimator(estimator, model, NROW(rows$x))
  list(
    kind = estimator$kind, by_rows = TRUE, in_r = TRUE, estimator = estimator, family = family,
    options = if (as_fit) row_options(estimator, model), protect = trial$protect == 1L,
    settings = trial$settings, level = level, critical = if (!is.null(level)) rep(1, design$p + 1L)
  )
}

# A study's threads are not for fits this small.
row_options <- function(estimator, model) {
  options <- estimator_options(estimator, model, estimator$intercept %or% model$intercept)
  options$control$threads <- 1L
  if (!is_custom(model)) {
    options$group <- options$group %or% model[["groups"]]
    factor <- options$penalty_factor %or% rep(1, model$p)
    options$penalty_factor <-
      values_by_column(factor, "penalty_factor", 1, model$columns, model$terms)
  }
  options
}

# Data of the design that this family takes. One draw may be unlucky, as when it has no event.
trial_rows <- function(family, design, n) {
  refuse_several_predictors(family)
  for (index in seq_len(20L)) {
    rows <- pilot_rows(design, n, index)
    trial <- value_or_reason(replicate_data(read_replicate(rows, design), rows, family))
    if (is.null(trial$reason)) {
      return(rows)
    }
  }
  stop_scadrisk(
    "argument", "The ", family, " family does not take the data of this design: ", trial$reason
  )
}

check_core_takes <- function(estimator, design, rows) {
  plain <- is.null(rows[["counts"]]) && NCOL(rows$y) == 1L
  if (!plain || !family_of(design$family)$can_simulate) {
    stop_scadrisk(
      "argument", "The estimator \"", estimator$label, "\" needs one of the families ",
      quote_names(families_with("can_simulate")), ", with one response in each row and no ",
      "`counts`. est_scad(), est_ls(), est_oracle() and your own functions take any design."
    )
  }
}

# As simulate_batch(), with the limits of users' intervals, and the first error at each truth.
estimate_in_r <- function(compiled, design, batch, truths) {
  seeds <- .Call(ffi_study_seeds, batch)[2L, ]
  results <- with_seed(batch$seed, lapply(seq_len(batch$count), function(index) {
    rows_at <- replicate_rows(design, batch, truths, index)
    lapply(seq_len(ncol(truths)), function(point) {
      estimate_replicate(compiled, rows_at(point), design, truths[, point], seeds[index])
    })
  }))
  results <- unlist(results, recursive = FALSE)
  absent <- rep(NA_real_, design$p)
  lapply(seq_along(compiled), function(e) {
    own <- lapply(results, `[[`, e)
    part <- function(name, otherwise) unlist(lapply(own, function(one) one[[name]] %or% otherwise))
    problems <- matrix(part("problem", NA_character_), ncol(truths))
    list(
      slopes = part("slopes", absent), lower = part("lower", absent), upper = part("upper", absent),
      errors = if (!is.null(compiled[[e]]$critical)) part("reach", absent),
      critical = compiled[[e]]$critical,
      problems = apply(problems, 1L, function(told) told[match(FALSE, is.na(told))])
    )
  })
}

# Data that an estimator cannot take fail the replicate. Other errors are the study's.
estimate_replicate <- function(compiled, rows, design, truth, seed) {
  force(rows)
  failure <- function(condition) list(problem = conditionMessage(condition))
  # Every estimator fails where there is no design matrix, so users' functions need not check it.
  read <- tryCatch(read_replicate(rows, design), scadrisk_data_error = failure)
  lapply(compiled, function(one) {
    if (!is.null(read$problem)) {
      read
    } else if (one$kind == "double") {
      double_limits(one, rows, design)
    } else if (one$kind == "custom") {
      reseed(seed)
      value <- tryCatch(list(value = call_custom(one, rows)), error = failure)
      if (is.null(value$problem)) custom_estimate(value$value, design$columns) else value
    } else {
      estimate <- if (is.null(one$options)) core_estimate else fit_estimate
      tryCatch(
        suppressWarnings(estimate(one, read, rows, design, truth), "scadrisk_warning"),
        scadrisk_data_error = failure
      )
    }
  })
}

# The function gets, after x and y, those parts of the replicate that it names. The call holds only
# their names, since a model would keep and deparse the values.
call_custom <- function(compiled, rows) {
  rows$level <- compiled$level
  named <- intersect(names(formals(compiled$fun))[-(1:2)], setdiff(names(rows), c("x", "y")))
  if (length(named) == 0L) {
    return(compiled$fun(rows$x, rows$y))
  }
  arguments <- c(quote(x), quote(y), lapply(stats::setNames(nm = named), as.name))
  do.call(compiled$fun, arguments, envir = list2env(rows, parent = baseenv()))
}

custom_estimate <- function(value, columns) {
  if (!is.list(value) || !"estimate" %in% names(value) || !is.null(model_coefficients(value))) {
    return(list(slopes = custom_numbers(value, columns, "return")))
  }
  limits <- intersect(c("lower", "upper"), names(value))
  if (length(limits) == 1L) {
    stop_scadrisk(
      "argument", "An estimator's function must return both `lower` and `upper`, or neither. Use ",
      "-Inf or Inf for a side that has no limit."
    )
  }
  parts <- lapply(c(slopes = "estimate", stats::setNames(nm = limits)), function(name) {
    custom_numbers(value[[name]], columns, paste0("return as `", name, "`"))
  })
  if (any(parts$lower > parts$upper, na.rm = TRUE)) {
    stop_scadrisk("argument", "An estimator's function returned a `lower` above its `upper`.")
  }
  parts
}

model_coefficients <- function(value) tryCatch(stats::coef(value), error = function(error) NULL)

custom_numbers <- function(value, columns, role) {
  p <- length(columns)
  if (is.list(value)) value <- model_coefficients(value) %or% value
  value <- drop(plain_values(value))
  if (is.logical(value) && all(is.na(value))) value <- rep(NA_real_, p)
  if (!is.numeric(value) || !length(value) %in% c(p, p + 1L)) {
    stop_scadrisk(
      "argument", "An estimator's function must ", role, " ", p, " numbers, one for each column, ",
      "or a model whose coef() they are; it returned ", class(value)[1L], " of length ",
      length(value), "."
    )
  }
  place <- match(columns, names(value))
  if (anyNA(place)) {
    place <- seq_len(p) + length(value) - p
    check_places(names(value)[place], columns)
  }
  as.double(value[place])
}

# A model with an intercept that has dropped one column, as step() may, has p numbers too.
check_places <- function(names, columns) {
  once <- !names %in% names[duplicated(names)]
  wrong <- match(TRUE, once & names %in% c("(Intercept)", columns) & names != columns)
  if (!is.na(wrong)) {
    stop_scadrisk(
      "argument", "An estimator's function returned `", names[wrong], "` in the place of `",
      columns[wrong], "`. Give a number for every column, with 0 for one that is dropped. If the ",
      "order is right, remove the names."
    )
  }
}

replicate_data <- function(read, rows, family) {
  suppressMessages(classes = "scadrisk_message", model_data(
    family, read$x, rows$y, "y", rows[["weights"]], rows[["offset"]], rows[["strata"]],
    rows[["cluster"]], rows[["counts"]]
  ))
}

# As scad_fit() fits the rows. `reach` is half the width of the interval that takes the selection as
# given and the model as true.
fit_estimate <- function(compiled, read, rows, design, truth) {
  penalised <- compiled$kind == "penalised"
  kept <- compiled$kind != "oracle" | truth != 0 | compiled$protect
  if (!any(kept)) {
    return(list(slopes = numeric(design$p), reach = numeric(design$p)))
  }
  if (!all(kept)) read <- read_predictors(x_dense(read$x)[, kept, drop = FALSE])
  data <- replicate_data(read, rows, compiled$family)
  options <- options_by_column(compiled$options, read, with_table_flag(data, column_terms(read)))
  fit <- new_fit(NULL, read, data, options)
  own <- seq_len(sum(kept)) + fit$settings$intercept
  slopes <- unname(fit$coefficients[own])
  if (!penalised && length(fit$dropped)) {
    return(list(problem = "A column of `x` is constant, like an intercept, or collinear."))
  }
  if (any(is_separated(fit), !fit$path$converged[fit$chosen])) {
    return(list())
  }
  reach <- model_reach(fit, own, compiled$level, if (penalised) "sandwich" else "full")
  spread <- function(values) replace(numeric(design$p), kept, values)
  list(slopes = spread(slopes), reach = spread(replace(reach, slopes == 0, 0)))
}

model_reach <- function(fit, rows, level, method) {
  limits <- if (!is.null(level)) {
    value_or_reason(stats::confint(fit, rows, level, method, variance = "model"))$value
  }
  if (is.null(limits)) rep(NA_real_, length(rows)) else (limits[, 2L] - limits[, 1L]) / 2
}

# By the code that a built-in design runs, with the rows as a fixed design.
core_estimate <- function(compiled, read, rows, design, truth) {
  data <- replicate_data(read, rows, design$family)
  used <- rep_len((data$weights %or% 1) > 0, length(data$y))
  x <- dense_regressors(read)[used, , drop = FALSE]
  colnames(x) <- design$columns
  seen <- observed_design(x, design$intercept, design$family, data$weights[used], data$offset[used])
  seen[c("terms", "groups")] <- list(design$terms, design[["groups"]])
  seen$cluster <- match(data$cluster[used], unique(data$cluster[used]))
  errors <- data$y[used]
  if (is_linear(design)) errors <- errors - (seen$offset %or% 0) - drop(x %*% truth)
  n <- nrow(x)
  own <- with_intervals(compile_estimator(compiled$estimator, seen, n), seen, n, compiled$level)
  batch <- list(seed = 0L, n = n, first = 1L, count = 1L, errors = errors)
  found <- simulate_batch(list(own), seen, batch, as.matrix(truth), 1L)[[1L]]
  list(slopes = found$slopes, reach = if (!is.null(own$critical)) {
    found$errors * own$critical[sum(found$slopes != 0, na.rm = TRUE) + 1L]
  })
}
