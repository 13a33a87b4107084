# Three classes or more, with a linear predictor for each. The fields are described in families.R.
#
# The classes' predictors sum to zero, so the C core works with one fewer, in class_contrasts(), and
# `data$offset` is in those too. Whatever a fit shows has a column for each class.

# A response with more classes than this is more likely a measurement or a name.
most_classes <- 200L

add_multinomial <- function(data, y, name, rows) {
  if (NCOL(y) > 1L) {
    stop_scadrisk(
      "data", "`", name, "` must be one column of classes. For a table of counts, give each ",
      "cell a row, and its count as `counts`."
    )
  }
  if (is.matrix(y)) y <- y[, 1L]
  refuse_rows(is.na(y), y, name, rows, "it must not be missing")
  if (!is_text(y)) {
    numbers <- read_numbers(y, name, rows)
    refuse_rows(numbers != round(numbers), y, name, rows, "a class must be a label or whole")
  }
  labels <- if (is.factor(y)) levels(y) else sort(unique(y))
  data$classes <- if (is.factor(y)) factor(labels, labels, ordered = is.ordered(y)) else labels
  data$y <- (if (is.factor(y)) as.integer(y) else match(y, labels)) - 1
  data$predictors <- length(labels) - 1L
  check_classes(data, name)
  data
}

check_classes <- function(data, name) {
  labels <- class_names(data)
  seen <- tabulate(weighted_rows(data$y, data) + 1, length(labels)) > 0L
  fault <- if (sum(seen) == 1L) {
    "only one class, so no finite fit exists"
  } else if (sum(seen) == 2L) {
    paste0("two classes, ", quote_names(labels[seen]), ": use `family = \"binomial\"`")
  } else if (!all(seen)) {
    paste0(
      "no rows", if (!is.null(data$weights)) " of positive weight", " in class ",
      quote_names(labels[!seen]), ". Leave the class out, as droplevels() does"
    )
  } else if (length(labels) > most_classes) {
    paste0(length(labels), " classes, and the limit is ", most_classes)
  }
  if (!is.null(fault)) stop_scadrisk("data", "`", name, "` has ", fault, ".")
  check_similar_labels(labels, name)
}

class_names <- function(data) as.character(data$classes)

# Orthonormal Helmert contrasts, as in src/loss/multinomial.c.
class_contrasts <- function(classes) {
  helmert <- unname(stats::contr.helmert(classes))
  helmert / rep(sqrt(colSums(helmert^2)), each = classes)
}

# From the core's blocks of rows to a column for each class.
class_predictors <- function(eta, data) {
  eta <- tcrossprod(matrix(eta, length(data$y)), class_contrasts(length(data$classes)))
  `dimnames<-`(eta, list(x_row_names(data$x), class_names(data)))
}

read_class_offset <- function(offset, data, rows) {
  offset <- class_offset(offset, data)
  for (k in seq_len(ncol(offset))) read_numbers(offset[, k], "offset", rows)
  offset %*% class_contrasts(ncol(offset))
}

# Columns that are named by the classes may come in any order.
class_offset <- function(offset, data) {
  labels <- class_names(data)
  if (!is.matrix(offset) || ncol(offset) != length(labels) || !is.numeric(offset)) {
    stop_scadrisk(
      "data", "`offset` must be a numeric matrix with a column for each of the ", length(labels),
      " classes; it has ", count_of(NCOL(offset), "column"), "."
    )
  }
  unname(if (setequal(colnames(offset), labels)) offset[, labels, drop = FALSE] else offset)
}

# The other folds would have no finite fit, and the class could not be predicted.
check_class_folds <- function(data, plan) {
  rows <- plan$parts$row %or% seq_along(data$y)
  used <- (data$weights[rows] %or% 1) > 0
  spread <- tapply(plan$folds[used], data$y[rows[used]], function(fold) any(fold != fold[1L]))
  if (!all(spread)) {
    stop_scadrisk(
      "data", "Cross-validation needs each class in two folds or more, and all the rows of class ",
      quote_names(class_names(data)[!spread]), " are in one. Merge a class that has one row or ",
      "cluster with another, give other `folds`, or use `tune = \"bic\"`."
    )
  }
}

# `eta` has a row for each row of the data and a column for each class.
log_probabilities <- function(eta) {
  eta <- eta - eta[cbind(seq_len(nrow(eta)), max.col(eta, "first"))]
  eta - log(rowSums(exp(eta)))
}

class_probabilities <- function(eta) exp(log_probabilities(eta))

class_indicators <- function(y, classes) outer(y, seq_len(classes) - 1, "==")

class_residuals <- function(data, eta, type, columns) {
  probability <- class_probabilities(eta)
  raw <- class_indicators(data$y, ncol(eta)) - probability
  switch(type,
    response = raw,
    pearson = raw * sqrt((data$weights %or% 1) / pmax(probability, .Machine$double.xmin)),
    deviance = stats::setNames(sqrt(weighted_deviances(data, eta)), rownames(eta))
  )
}

register_family("multinomial",
  title = "Multinomial", link = "mlogit", by_class = TRUE, has_mean = FALSE,
  read_response = add_multinomial, read_offset = read_class_offset,
  describe = function(data) paste(length(data$classes), "classes"),
  # In order of appearance, so that the folds do not depend on the order of the classes.
  fold_groups = function(data) match(data$y, unique(weighted_rows(data$y, data)), 0L),
  check_folds = check_class_folds, shape_predictors = class_predictors, mean = class_probabilities,
  unit_deviance = function(y, eta, data) -2 * log_probabilities(eta)[cbind(seq_along(y), y + 1)],
  log_likelihood = function(data, deviance) -deviance / 2,
  measures = c("deviance", "class"), prediction_types = c("link", "response", "class"),
  residual_types = c("deviance", "response", "pearson"), residuals = class_residuals
)
