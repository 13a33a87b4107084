# Double selection: each term is fitted, unpenalised, with the columns that predict the response or
# the term itself. vignette("inference") has the theory.

# Times a normal quantile, these are the lassos' levels in standard deviations of a score. The
# theory's 1.1 leaves out too many weak confounders in samples of a few hundred. A needless control
# for a term's column costs only width, while one for the response also shrinks the residuals.
plug_in_constants <- c(response = 0.8, column = 0.7)

# A selected column brings the rest of its term, up to this many, so that a factor is controlled for
# whichever level is its reference.
widest_whole_control <- 10L

most_controls <- 500L

# A term that its controls explain this much of has an interval over three times as wide for it.
nearly_spanned <- 0.9

# The most controls that leave half of the rows, and enough events, for the fit.
control_room <- function(fit, data, variance) {
  forced <- sum(is_forced(fit)[usable_columns(fit)])
  room <- min((sample_size(data) - forced - fit$settings$intercept) / 2, most_controls)
  if (variance == "robust" && family_of(fit$family)$can_separate) {
    room <- min(room, event_count(data) / fewest_events_per_column - forced)
  }
  max(as.integer(room), 0L)
}

# With several classes, each is set against the rest.
selection_responses <- function(data) {
  if (!by_class(data)) {
    return(list(data))
  }
  data[c("family", "predictors", "offset")] <- list(least_squares_family, NULL, NULL)
  lapply(seq_along(data$classes) - 1, function(k) replace(data, "y", list(0 + (data$y == k))))
}

# For each element of `columns`, the controls that are selected, or room + 1 of them.
select_controls <- function(fit, data, columns, room) {
  usable <- usable_columns(fit)
  forced <- is_forced(fit)[usable]
  tail <- 0.1 / (2 * max(sum(!forced), 1) * log(max(sample_size(data), 3)))
  selected <- .Call(ffi_controls, c(submodel(fit, data, usable), list(
    responses = selection_responses(data), forced = as.integer(forced), room = room,
    start = cumsum(c(1L, lengths(columns))), column = as.integer(unlist(columns)),
    thresholds = plug_in_constants * stats::qnorm(tail, lower.tail = FALSE)
  )))
  dim(selected) <- c(room + 1L, length(columns))
  lapply(seq_along(columns), function(k) selected[selected[, k] > 0L, k])
}

# Calls use(model, own) for each of the terms `wanted`, with its with_covariance() and its own
# columns. A term without a model gets list(reason) instead.
map_double_models <- function(fit, variance, terms, wanted, use, whole = FALSE) {
  data <- sampled_data(fit, variance)
  room <- control_room(fit, data, variance)
  forced <- intersect(which(is_forced(fit)), usable_columns(fit))
  one <- function(own, selected) {
    others <- terms$columns[unique(terms$of[selected])]
    added <- setdiff(c(selected, unlist(others[lengths(others) <= widest_whole_control])), forced)
    if (length(own) == 0L || length(union(added, setdiff(own, forced))) > room) {
      return(list(reason = if (length(own)) "crowded" else "collinear"))
    }
    columns <- sort(unique(c(own, added, forced)))
    data$x <- x_subset(data$x, columns = columns)
    model <- list(data = data, index = seq_along(columns), columns = columns, selected = TRUE)
    model <- tryCatch(
      with_covariance(fit, model, variance, whole),
      scadrisk_data_error = function(error) NULL
    )
    if (is.null(model)) list(reason = "unfitted") else use(model, own)
  }
  check_model_size(length(forced))
  own <- terms$columns[wanted]
  if (length(own)) Map(one, own, select_controls(fit, data, own, room)) else list()
}

# The terms to report when none is named. `share` is the part of each one's error rate that
# Benjamini and Yekutieli's rule leaves it.
reported_terms <- function(terms) {
  wanted <- which(terms$status %in% c("forced", "selected"))
  selected <- terms$status[wanted] == "selected"
  among <- sum(terms$status %in% c("selected", "zero"))
  list(wanted = wanted, share = ifelse(selected, sum(selected) / among, 1), among = among)
}

# As new_estimates(), for the terms `named`, or else the reported ones. It adds the `rows` of coef()
# that these have, and each one's `term` among them. With `evidence` it adds the `tests` of the
# terms, what they are `near`, and their `twins`.
double_estimates <- function(fit, variance, terms = fit_terms(fit), named = NULL,
                             evidence = FALSE) {
  plan <- if (is.null(named)) reported_terms(terms) else list(wanted = named, share = 1)
  read <- function(model, own) {
    parts <- lapply(model$parts, `[`, model_places(fit, model, own))
    c(list(parts = parts), if (evidence) {
      c(term_test(fit, model, own), list(near = near_combination(fit, model, own)))
    })
  }
  found <- map_double_models(fit, variance, terms, plan$wanted, read, evidence)
  places <- lapply(terms$columns[plan$wanted], function(own) {
    in_each_class(fit, own + fit$settings$intercept)
  })
  fitted <- lengths(lapply(found, `[[`, "parts")) > 0L
  parts <- if (any(fitted)) do.call(Map, c(list(c), lapply(found[fitted], `[[`, "parts")))
  estimates <- new_estimates(fit, unlist(places[fitted]), parts, "unreported")
  for (k in which(!fitted)) estimates$reason[places[[k]]] <- found[[k]]$reason
  term <- match(term_at(fit, terms, TRUE), plan$wanted)
  estimates$share <- rep_len(plan$share, length(plan$wanted))[term] %|% 1
  estimates$rows <- which(!is.na(term))
  estimates$term <- term[estimates$rows]
  if (evidence) {
    ranked <- terms$status[plan$wanted] != "forced"
    estimates$tests <- test_table(terms, plan$wanted, found, ranked, plan$among %or% sum(ranked))
    estimates$near <- stats::setNames(lapply(found, `[[`, "near"), rownames(estimates$tests))
    estimates$twins <- twin_columns(fit, terms, plan$wanted)
    estimates$among <- plan$among
  }
  estimates
}

# If the controls nearly span a column of the term: the `share` of it that they explain, and the
# `columns` that do most of that. Otherwise NULL.
near_combination <- function(fit, model, own) {
  data <- model$data
  mine <- model$columns %in% own
  if (all(mine)) {
    return(NULL)
  }
  weight <- data$weights %or% rep(1, length(data$y))
  x <- x_dense(data$x)
  if (fit$settings$intercept || family_of(fit$family)$has_baseline) {
    x <- x - rep(colSums(weight * x) / sum(weight), each = nrow(x))
  }
  x <- x * sqrt(weight / max(weight)) / rep(apply(abs(x), 2L, max), each = nrow(x))
  x <- (x / rep(sqrt(colSums(x^2)), each = nrow(x))) %|% 0
  controls <- ranked_qr(x[, !mine, drop = FALSE])
  left <- colSums(qr.resid(controls, x[, mine, drop = FALSE])^2)
  if (min(left) <= 1 - nearly_spanned) {
    size <- abs(qr.coef(controls, x[, which(mine)[which.min(left)]])) %|% 0
    leading <- order(-size)[seq_len(sum(size >= max(size) / 4))]
    list(share = 1 - min(left), columns = fit$columns[model$columns[!mine][leading]])
  }
}

# The covariance over the coefficients `rows`, with NA outside the reported terms. Each term keeps
# its own block, and the blocks are joined as the rows' influences on them are correlated.
double_covariance <- function(fit, variance, rows) {
  check_model_size(length(rows), "Use `complete = FALSE`.")
  terms <- fit_terms(fit)
  wanted <- reported_terms(terms)$wanted
  found <- map_double_models(fit, variance, terms, wanted, whole = TRUE, function(model, own) {
    at <- model_places(fit, model, own)
    known <- is.na(model$parts$reason[at])
    if (any(known)) {
      part <- joint_part(model, at[known])
      list(
        places = in_each_class(fit, own + fit$settings$intercept)[known], error = part$error,
        root = with_correlation(unit_influences(fit, model, at[known]), part$correlation)
      )
    }
  })
  reasons <- vapply(found, function(one) one$reason %or% NA_character_, "")
  check_room(stats::setNames(reasons, terms$label[wanted]))
  joined <- function(name) lapply(found, `[[`, name)
  place <- match(rows, unlist(joined("places")))
  errors <- stats::setNames(c(unlist(joined("error")), 0)[place], names(fit$coefficients)[rows])
  correlation <- crossprod(do.call(cbind, joined("root")) %or% 0)
  covariance_matrix(errors, correlation[place, place, drop = FALSE])
}

# The errors and correlations of these coefficients, under the rules of their intervals.
joint_part <- function(model, own) {
  block <- function(part, error = part$error) {
    list(error = error[own], correlation = part$correlation[own, own, drop = FALSE])
  }
  covariance <- model$covariance
  part <- block(covariance$robust %or% covariance$model, model$parts$error)
  if (any(model$parts$least[own] > 0)) at_least(part, block(covariance$model)) else part
}

# A row for each independent unit: its score times the inverse information, for the coefficients
# `own`, up to a factor for each.
unit_influences <- function(fit, model, own) {
  data <- model$data
  part <- model$covariance$model
  by <- part$error * part$correlation[, own, drop = FALSE]
  x <- cbind(if (fit$settings$intercept) 1, x_dense(data$x))
  eta <- x %*% matrix(model$estimate, ncol(x))
  family <- family_of(fit$family)
  scores <- if (by_class(fit)) {
    if (!is.null(data$offset)) eta <- eta + centred_offset(fit, data)
    residuals <- family$residuals(data, eta, "response")
    do.call(cbind, lapply(seq_len(ncol(eta)), function(k) x * residuals[, k]))
  } else if (family$has_mean) {
    x * family$score(data, c(eta) + (data$offset %or% 0))
  } else {
    family$residuals(data, c(eta) + (data$offset %or% 0), "score", model$index)
  }
  weight <- data$weights %or% rep(1, length(data$y))
  influences <- weight * (scores %*% by) %|% 0
  if (!is.null(data$cluster)) {
    return(rowsum(influences, data$cluster))
  }
  within <- within_variance(data)
  rbind(influences, if (!is.null(within)) weight * sqrt(within) * x %*% by) /
    sqrt(pmax(row_copies(data), 1))
}

# The columns nearest to these, once scaled, whose cross-products are `correlation`.
with_correlation <- function(columns, correlation) {
  size <- apply(abs(columns), 2L, max, .Machine$double.xmin)
  columns <- columns / rep(size, each = nrow(columns))
  columns <- (columns / rep(sqrt(colSums(columns^2)), each = nrow(columns))) %|% 0
  axes <- eigen(correlation, symmetric = TRUE)
  root <- sqrt(pmax(axes$values, 0)) * t(axes$vectors)
  turn <- svd(tcrossprod(columns, root))
  tcrossprod(turn$u, turn$v) %*% root
}

# `reasons` are named by what was asked for. An error if nothing has room, and otherwise a warning.
check_room <- function(reasons) {
  for (reason in intersect(c("crowded", "unfitted"), reasons)) {
    said <- describe_missing(reasons[reasons %in% reason], "interval")
    if (all(reasons %in% reason)) stop_scadrisk("data", said) else warn_scadrisk("interval", said)
  }
}
