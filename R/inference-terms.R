# A fit's terms, and one test for each. vignette("inference") has the theory.

# Its groups, or else the formula's terms, or else its columns:
#   of        each column's term
#   label     by term, as are the rest
#   columns   those that are neither constant nor copies of others
#   status    as coefficient_status() gives it
fit_terms <- function(fit) {
  labels <- if (has_groups(fit)) fit$group_names[fit$group] else term_groups(fit)
  of <- if (is.null(labels)) seq_along(fit$columns) else match(labels, unique(labels))
  usable <- usable_columns(fit)
  status <- rep("dropped", max(of, 0L))
  status[of[usable]] <- "zero"
  status[of[active_columns(fit)]] <- "selected"
  status[of[intersect(which(is_forced(fit)), usable)]] <- "forced"
  list(
    of = of, label = unique(labels) %or% fit$columns, status = status,
    columns = unname(split(usable, structure(of[usable], levels = status, class = "factor")))
  )
}

# For each of the terms `tested` that has any, the other columns that are identical to its own. The
# fit dropped all but one of each such set.
twin_columns <- function(fit, terms, tested) {
  dropped <- which(fit$state == 2L)
  if (length(dropped) == 0L) {
    return(list())
  }
  own <- which(terms$of %in% tested)
  columns <- union(dropped, if (all(fit$state[own] != 2L)) own else usable_columns(fit))
  # Copies agree to the last bit in their centre and in their product with an arbitrary vector.
  arbitrary <- sin(seq_along(fit$data$y)^2) * (row_weights(fit) > 0)
  keys <- complex(
    real = fit$center[columns], imaginary = c(x_cross_product(fit$data$x, columns, arbitrary))
  )
  set <- replace(integer(length(fit$columns)), columns, match(keys, keys))
  own <- own[set[own] %in% set[dropped]]
  twins <- lapply(split(own, factor(terms$of[own], intersect(tested, terms$of[own]))), function(j) {
    fit$columns[setdiff(which(set %in% set[j]), j)]
  })
  Filter(length, stats::setNames(twins, terms$label[as.integer(names(twins))]))
}

named_terms <- function(terms, labels) {
  if (!is.character(terms) || length(terms) == 0L) {
    stop_scadrisk("argument", "`terms` must be NULL or the names of terms.")
  }
  unknown <- setdiff(terms, labels)
  if (length(unknown)) {
    stop_scadrisk(
      "argument", "`terms` names ", quote_names(unknown), "; the terms are ", quote_names(labels),
      "."
    )
  }
  match(unique(terms), labels)
}

# The term of each of these places in coef(); NA for an intercept.
term_at <- function(fit, terms, places) {
  rep(c(if (fit$settings$intercept) NA, terms$of), coefficient_sets(fit))[places]
}

# The positions, among the coefficients of a `model` with the intercept first, of the fit's columns.
model_places <- function(fit, model, columns) {
  in_model <- model$columns[model$index]
  height <- length(in_model) + fit$settings$intercept
  own <- match(columns, in_model) + fit$settings$intercept
  own + rep(height * (seq_len(coefficient_sets(fit)) - 1L), each = length(own))
}

# The test that a term's `columns` have no effect, in a whole result of with_covariance(). It
# leaves out coefficients that have no interval, and the last class's, which the others fix. A
# single coefficient gets its `place`, so that its test can be that of its interval.
term_test <- function(fit, model, columns) {
  if (length(columns) == 0L) {
    return(list(reason = "collinear"))
  }
  own <- model_places(fit, model, columns)
  if (by_class(fit)) own <- utils::head(own, -length(columns))
  reason <- model$parts$reason[own]
  own <- own[is.na(reason)]
  if (length(own) < 2L) {
    single <- lapply(model$parts, `[`, own)
    return(list(df = length(own), single = single, reason = if (length(own) == 0L) reason[1L]))
  }
  joint_test(fit, model, own)
}

# Like a single coefficient's, the robust test is never bolder than the model's own, unless the
# family has a scale. Nothing here is set coefficient by coefficient, so the reference level of a
# factor does not matter.
joint_test <- function(fit, model, own) {
  q <- length(own)
  covariance <- model$covariance
  test <- function(part, scale, df) {
    root <- moment_root(part$correlation[own, own])
    if (any(diag(root) == 0) || !(df >= 1)) {
      return(list(df = q, reason = "units", p.value = NA_real_))
    }
    z <- backsolve(root, model$parts$estimate[own] / part$error[own], transpose = TRUE)
    statistic <- scale * sum(z^2) / q
    list(df = q, statistic = statistic, p.value = stats::pf(statistic, q, df, lower.tail = FALSE))
  }
  trusting <- test(covariance$model, 1, covariance$df)
  if (is.null(covariance$robust)) {
    return(trusting)
  }
  wishart <- joint_df(fit, model, own)
  # The jackknife overstates a variance by about 1 / (1 - the mean leverage); see with_covariance().
  leverage <- covariance$rank / coefficient_sets(fit) / sample_size(model$data)
  inflation <- if (isTRUE(model$selected)) 1 else 1 / (1 - leverage)
  robust <- test(covariance$robust, inflation * (wishart - q + 1) / wishart, wishart - q + 1)
  bolder <- !family_of(fit$family)$has_scale && isTRUE(robust$p.value < trusting$p.value)
  if (bolder) trusting else robust
}

# A robust covariance is taken as Wishart's with the same total variance, so that Wald's statistic
# is Hotelling's (Tipton and Pustejovsky, 2015). That variance is worked out as in least squares.
joint_df <- function(fit, model, own) {
  # The classes share a design, so the first one's columns stand for those of each.
  columns <- unique((own - 1L) %% (length(model$index) + fit$settings$intercept) + 1L)
  min(wishart_df(row_loadings(fit, model, columns), model$data), unit_count(model$data) - 1)
}

# How each row's score moves the coefficients `own`, up to a factor for each.
row_loadings <- function(fit, model, own) {
  data <- model$data
  part <- model$covariance$model
  by <- part$error * part$correlation[, own, drop = FALSE]
  intercept <- fit$settings$intercept
  slopes <- by[seq_along(model$index) + intercept, , drop = FALSE]
  loadings <- x_product(data$x, model$index, slopes, if (intercept) by[1L, ] else 0)
  weight <- data$weights %or% rep(1, length(data$y))
  if (family_of(fit$family)$has_baseline) {
    stratum <- data$strata %or% rep(1L, length(weight))
    stratum <- match(stratum, unique(stratum))
    means <- rowsum(weight * loadings, stratum) / c(rowsum(weight, stratum))
    loadings <- loadings - (means %|% 0)[stratum, , drop = FALSE]
  }
  loadings * sqrt(weight / max(weight))
}

# q (q + 1) / sum (tr(P)^2 + tr(P^2)), where P is a unit's share of the information.
wishart_df <- function(loadings, data) {
  axes <- qr.Q(qr(loadings))
  spread <- if (is.null(data$cluster)) {
    2 * sum(rowSums(axes^2)^2 / pmax(row_copies(data), 1))
  } else {
    sum(vapply(split(seq_len(nrow(axes)), data$cluster), function(rows) {
      share <- crossprod(axes[rows, , drop = FALSE])
      sum(diag(share))^2 + sum(share^2)
    }, 0))
  }
  ncol(axes) * (ncol(axes) + 1) / spread
}

# A row for each of the terms `tested`, from their `tests`. The q-values are Benjamini and
# Hochberg's over `among` terms, those without a test counting as p = 1. Terms that are not `ranked`
# have none.
test_table <- function(terms, tested, tests, ranked, among) {
  field <- function(name, none) vapply(tests, function(test) test[[name]] %or% none, none)
  statistic <- field("statistic", NA_real_)
  p <- field("p.value", NA_real_)
  single <- which(field("df", 0L) == 1L & is.na(field("reason", NA_character_)))
  if (length(single)) {
    estimates <- do.call(Map, c(list(c), lapply(tests[single], `[[`, "single")))
    statistic[single] <- (estimates$estimate / standard_errors(estimates))^2
    p[single] <- p_values(estimates)
  }
  q <- p + NA
  q[ranked] <- stats::p.adjust(p[ranked] %|% 1, "BH", among)
  data.frame(
    df = field("df", 0L), statistic = statistic, p.value = p, q.value = replace(q, is.na(p), NA),
    status = terms$status[tested], reason = field("reason", NA_character_),
    row.names = make.unique(terms$label[tested])
  )
}

# The `tests` and `twins` of the terms `named`, or else of all.
full_model_tests <- function(fit, variance, terms, named = NULL) {
  model <- with_covariance(fit, whole_model(fit, variance), variance, whole = TRUE)
  tested <- named %or% which(terms$status != "dropped")
  tests <- lapply(terms$columns[tested], term_test, fit = fit, model = model)
  ranked <- terms$status[tested] != "forced"
  list(
    tests = test_table(terms, tested, tests, ranked, sum(ranked)),
    twins = twin_columns(fit, terms, tested)
  )
}
