# Finite classes of fixed predictions.

is_predictions <- function(models) {
  is_table <- function(x) is.matrix(x) || is.data.frame(x)
  is_table(models) ||
    (is.list(models) && !is.object(models) && length(models) && all(vapply(models, is_table, NA)))
}

# One matrix with a column for each predictor, and the model of each.
read_predictions <- function(models) {
  grouped <- !is.matrix(models) && !is.data.frame(models)
  blocks <- lapply(if (grouped) models else list(models), function(block) {
    if (is.data.frame(block)) block <- as.matrix(plain_columns(block))
    x_dense(as_numeric_matrix(block, "models"))
  })
  widths <- vapply(blocks, ncol, 1L, USE.NAMES = FALSE)
  if (any(widths == 0L)) stop_scadrisk("data", "`models` holds a matrix without columns.")
  for (block in blocks) check_rows(block, "models", nrow(blocks[[1L]]))
  read <- read_predictors(if (grouped) do.call(cbind, unname(blocks)) else blocks[[1L]])
  # Names that repeat across classes cannot be matched, so positions are.
  read$named <- read$named && !anyDuplicated(read$columns)
  read$member_of <- if (grouped) rep(seq_along(blocks), widths) else seq_len(widths)
  read$labels <- if (grouped) complete_names(names(models), length(models)) else read$columns
  read
}

fixed_classes <- function(read, geometry) {
  if (is.finite(geometry$radius)) {
    stop_scadrisk("argument", "`radius` is for linear models, not for fixed predictions.")
  }
  size <- tabulate(read$member_of)
  c(geometry, list(
    kind = "fixed", used = seq_along(read$columns), size = size, member_of = read$member_of,
    labels = read$labels, log_count = log(length(size)) + log(size), searched = FALSE
  ))
}

fit_fixed <- function(read, sample, options) {
  classes <- fixed_classes(read, options$geometry)
  each <- fixed_risks(sample)
  members <- least_members(each, classes$member_of)
  list(
    classes = classes, members = members, emp_risk = each[members],
    penalty = class_penalties(options$rule, classes, sample)
  )
}

# The mean squared error of each column of x as a prediction of y.
fixed_risks <- function(sample) {
  losses <- (sample$y - x_dense(sample$x))^2
  risks <- if (is.null(sample$weight)) colMeans(losses) else sample$weight %*% losses
  check_column_sums(as.vector(risks), sample$x, sample$columns)
}

judge_fixed <- function(fit, classes, law, sample, threads) {
  y <- length(law$mean)
  risk <- if (is.null(sample)) {
    colSums((law$root[, -y, drop = FALSE] - law$root[, y])^2) + (law$mean[-y] - law$mean[y])^2
  } else {
    fixed_risks(sample)
  }
  emp_risk <- fixed_risks(srm_sample(fit$data, fit$columns, threads))
  finite <- finite_models(risk, emp_risk, classes$member_of, classes$log_scale)
  selected <- finite$members[fit$selected]
  list(
    models = c(finite, unclass(fit$models)[c("model", "penalty")]), selected = selected,
    row = fit$selected, risk = risk[selected], ambient_risk = min(risk)
  )
}
