# What an audit simulates: a fit's rows, its noise and its own rule of fitting.

max_audit_cells <- 2^25

check_auditable <- function(fit, hedge) {
  trials <- !is.null(fit$data$size) && is.null(fit$data$trials)
  if (!family_of(fit$family)$can_simulate || trials) {
    stop_scadrisk(
      "argument", "risk_audit() takes linear, logistic and Poisson fits",
      if (trials) " whose numbers of trials are whole" else ", which it can simulate", "."
    )
  }
  refuse_bounds(fit, "risk_audit()", paste(
    "it varies coefficients freely, and past a bound the risk has no limit. Give the bounds to",
    "est_scad() in a risk_study()"
  ))
  refuse_curves(fit, "risk_audit()", "scad_validate() measures how well it predicts")
  plain <- if (is.null(hedge)) identical(fit$settings$lambda, 0) else hedge$free < 3L
  if (plain || all(is_forced(fit) | fit$state > 0L)) {
    stop_scadrisk("argument", "No coefficient is shrunk, so there is nothing to audit.")
  }
  cells <- as.double(fit$n) * length(fit$columns)
  if (cells > max_audit_cells) {
    stop_scadrisk(
      "limit", "risk_audit() is limited to ", max_audit_cells, " rows times columns; this fit has ",
      format(cells), "."
    )
  }
}

# The fit's options for some of its rows and columns. Defaults that depend on the size of the data
# are pinned as the fit resolved them. Random folds are dealt again, as they would be for a new y.
pinned_options <- function(fit, rows, columns = seq_along(fit$columns)) {
  options <- fit$options
  settings <- fit$settings
  options$tune <- settings$tune
  options$lambda <- options$lambda %or%
    if (settings$lambda_kind == "grid") lambda_grid() else lambda_path()
  options["penalty_factor"] <- list(settings$factor[columns])
  if (has_groups(fit)) options$group <- options$group[columns]
  if (settings$tune == "cv" && (length(options$control$folds) > 1L || length(fit$data$cluster))) {
    options$control$folds <- settings$folds[rows]
  }
  options
}

# A level whose outcomes are all alike has no maximum-likelihood estimate. The levels likeliest to
# be so are set aside until this share of the simulated data sets would be free of one.
least_usable_share <- 0.8

# A level with more of the rows than this is no rare level, and stays.
rare_level_share <- 0.05

rare_rows <- function(fit, errors) {
  columns <- which(fit$state == 0L)
  rows <- weighted_rows(seq_along(fit$data$y), fit$data)
  if (!family_of(fit$family)$can_separate || length(rows) <= length(columns) + 1L) {
    return(integer())
  }
  x <- x_dense(fit$data$x, rows, columns)
  counts <- row_copies(fit$data)[rows]
  terms <- term_groups(fit) %or% fit_groups(fit)
  levels <- lapply(split(seq_along(columns), match(terms, terms)[columns]), function(term) {
    term_levels(x[, term, drop = FALSE])
  })
  levels <- unique(c(unlist(unname(levels), FALSE), which(is_lone_row(x, fit$settings$intercept))))
  levels <- Filter(function(level) sum(counts[level]) <= max(rare_level_share * fit$n, 1), levels)
  if (length(levels)) counts <- counts / (audit_dispersion(fit, errors) %or% 1)
  alike <- vapply(levels, function(level) {
    chance_all_alike(family_of(fit$family), fit$linear_predictors[rows[level]], counts[level])
  }, 0)
  unsafe <- order(alike)[cumprod(1 - sort(alike)) < least_usable_share]
  rows[sort(unique(unlist(levels[unsafe])))]
}

# The rows of each level, if the columns can fit each of their distinct rows by itself.
term_levels <- function(x) {
  level <- rep(1L, nrow(x))
  for (j in seq_len(ncol(x))) {
    key <- level + nrow(x) * as.double(match(x[, j], x[, j]))
    level <- match(key, unique(key))
  }
  if (max(level) <= ncol(x) + 1L) unname(split(seq_along(level), level))
}

# At an extreme outcome the saturated likelihood is 1, so the deviance gives the probability.
chance_all_alike <- function(family, eta, counts) {
  chance <- function(y) exp(-sum(counts * family$unit_deviance(y, eta)) / 2)
  min(chance(0) + if (family$has_classes) chance(1) else 0, 1)
}

# The same rule without these rows. Columns that only they told apart become constant.
fit_without <- function(fit, rare) {
  rows <- setdiff(weighted_rows(seq_along(fit$data$y), fit$data), rare)
  data <- data_rows(fit$data, rows)
  data$x <- x_dense(data$x)
  intercept <- fit$settings$intercept
  scaled <- data$x / rep(replace(fit$scale, fit$state > 0L, Inf), each = length(rows))
  data$x[, aliased_columns(observed_design(scaled, intercept), intercept)] <- 0
  read <- list(x = data$x, columns = fit$columns, named = fit$named)
  part <- fit_view(suppressWarnings(
    new_fit(NULL, read, data, pinned_options(fit, rows)),
    classes = "scadrisk_warning"
  ))
  part$design <- fit[["design"]]
  part
}

audit_sigma <- function(fit, sigma) {
  if (!family_of(fit$family)$has_scale) {
    if (!is.null(sigma)) stop_scadrisk("argument", "Only a linear fit has a `sigma`.")
    return(NA_real_)
  }
  if (!is.null(sigma)) {
    return(check_number(sigma, "sigma", min = 0, open = TRUE))
  }
  sigma <- fit$sigma
  if (is.na(sigma)) {
    wide <- sum(fit$state == 0L) + fit$settings$intercept >= fit$n
    model <- if (wide) fit else full_model(fit)
    noise <- wald_noise(model, length(active_columns(model)) + fit$settings$intercept)
    sigma <- if (noise$df > 0) sqrt(noise$dispersion * fit$n / sum(row_weights(fit))) else 0
  }
  if (sigma <= fit$y_scale / max_standard_errors) {
    stop_scadrisk("data", "The fit leaves no residual noise to simulate; give `sigma`.")
  }
  if (sigma < 1 / largest_size || sigma > largest_size) refuse_size("The noise in the response")
  sigma
}

# With an intercept the columns are centred, so that varying a slope leaves the mean response.
audit_design <- function(fit, kept, scale, sigma) {
  rows <- simulated_rows(fit$data)
  x <- unname(x_dense(fit$data$x, rows, kept)) - rep(fit$center[kept], each = length(rows))
  x <- `colnames<-`(x / rep(scale, each = length(rows)), fit$columns[kept])
  intercept <- fit$settings$intercept
  weights <- if (!is.null(fit$data$prior)) (fit$data$weights / row_copies(fit$data))[rows]
  if (!is.na(sigma)) {
    return(design_fixed(x, sigma, intercept = intercept, family = fit$family, weights = weights))
  }
  baseline <- if (intercept) sum(fit$coefficients * c(1, fit$center)) else 0
  design_fixed(
    x,
    family = fit$family, intercept = intercept, baseline = baseline, weights = weights,
    offset = fit$data$offset[rows]
  )
}

# Beside a fit the hedge is sampled briefly, which adds under 1% to its risk, and only up to a size
# at which it takes about as long as the fit does.
brief_sweeps <- 50L
max_brief_columns <- 200L
max_brief_exact_terms <- 10L

# `own` is what is audited, `quick` stands in for it during the search, and `hedge` runs beside it.
audit_estimators <- function(fit, hedge, kept, full, cluster) {
  forced <- is_forced(fit)[kept]
  groups <- fit_groups(fit)[kept]
  brief <- if (length(unique(groups[!forced])) > max_brief_exact_terms) brief_sweeps
  if (!is.null(hedge)) {
    own <- do.call(est_hedge, c(list(forced, NULL, groups), hedge_arguments(hedge)))
    return(list(own = own, quick = replace(own, "sweeps", list(brief))))
  }
  options <- pinned_options(fit, simulated_rows(fit$data), kept)
  own <- quick <- new_estimator("penalised", "fit", NULL, fit$settings$intercept, options = options)
  # Proofs take most of a fit's time.
  if (full && fit$solver %in% c("auto", "global")) {
    quick$options$solver <- "local"
    quick$options$control$start <- "ols"
  }
  beside <- full && sum(!forced) >= 3L && length(kept) <= max_brief_columns &&
    has_enough_clusters(if (length(cluster)) max(cluster), length(kept))
  hedge <- if (beside) est_hedge(forced, NULL, groups, sweeps = brief, variance = "robust")
  list(own = own, quick = quick, hedge = hedge)
}
