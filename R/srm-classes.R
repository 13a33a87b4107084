# The candidate models, as the C core reads them.
#
# `kind` is "nested", "list", "supports", "subsets" or "fixed". `used` lists the columns of x that
# some model has; `column` holds every model's positions in `used`, from 0, and `start` says where
# each begins. Without `start` the models are all subsets, in the order of their bit masks.
# A union bound gives model m the share exp(-log_count[m]) of the error probability. `searched`
# marks a list that was chosen by looking at the data.

# `work` admits the widest nested models.
srm_limits <- c(
  columns = 2000, searched_columns = 40, listed_columns = 20, unpruned_subsets = 2^22,
  work = 5e12
)

# What all the classes share.
srm_geometry <- function(intercept, radius, scale) {
  radius <- check_number(radius, "radius", min = 0, open = TRUE, finite = FALSE)
  if (is.finite(radius)) check_number(radius, "radius", min = 1e-75, max = 1e75)
  list(
    intercept = check_flag(intercept, "intercept"), radius = radius,
    log_scale = check_choice(scale, "scale", c("log", "risk")) == "log"
  )
}

class_geometry <- function(classes) classes[c("intercept", "radius", "log_scale")]

# `terms` names the model term of each column, or is NULL.
linear_classes <- function(models, columns, terms, geometry) {
  if (inherits(models, "scad_fit")) {
    return(support_classes(fit_view(models), columns, geometry))
  }
  if (is.list(models) && !is.object(models)) {
    return(listed_classes("list", read_column_sets(models, columns, terms), columns, geometry))
  }
  if (identical(models, "nested")) {
    return(listed_classes("nested", nested_sets(columns, terms), columns, geometry))
  }
  if (!identical(models, "subsets")) {
    stop_scadrisk(
      "argument", "`models` must be \"nested\", \"subsets\", a list of column sets, a scad_fit() ",
      "or a matrix of predictions."
    )
  }
  all_subsets(columns, geometry)
}

listed_classes <- function(kind, sets, columns, geometry, log_count = log(length(sets)),
                           searched = FALSE) {
  size <- lengths(sets, use.names = FALSE)
  entries <- unlist(sets, use.names = FALSE)
  used <- which(kind == "subsets" | seq_along(columns) %in% entries)
  check_srm_width(length(used))
  classes <- c(geometry, list(
    kind = kind, used = used, size = size, start = c(0L, cumsum(size)),
    column = match(entries, used) - 1L, log_count = log_count, searched = searched
  ))
  labelled(classes, columns, names(sets))
}

# A model without a `given` name is called by its columns.
labelled <- function(classes, columns, given = NULL) {
  named <- which(!is.na(given) & nzchar(given))
  classes$labels <- .Call(ffi_srm_labels, classes, valid_text(columns[classes$used]))
  classes$labels[named] <- as.character(given[named])
  classes
}

check_srm_width <- function(count) {
  if (count > srm_limits[["columns"]]) {
    stop_scadrisk(
      "limit", "The models use ", count, " columns between them; the limit is ",
      srm_limits[["columns"]], "."
    )
  }
}

# A factor's columns enter together.
nested_sets <- function(columns, terms) {
  check_srm_width(length(columns))
  if (length(columns) == 0L) {
    return(list(integer()))
  }
  last <- if (is.null(terms)) seq_along(columns) else which(!duplicated(terms, fromLast = TRUE))
  names <- (terms %or% columns)[last]
  stats::setNames(lapply(last, seq_len), paste0(c("", rep("+ ", length(last) - 1L)), names))
}

read_column_sets <- function(models, columns, terms) {
  if (length(models) == 0L) stop_scadrisk("argument", "`models` is an empty list.")
  sets <- lapply(seq_along(models), function(m) {
    set <- models[[m]]
    name <- paste0("models[[", m, "]]")
    if (length(set) == 0L) {
      return(integer())
    }
    if (is.factor(set)) set <- as.character(set)
    if (is.character(set)) {
      return(named_column_set(set, name, columns, terms))
    }
    if (is.logical(set) && length(set) == length(columns) && !anyNA(set)) {
      return(which(set, useNames = FALSE))
    }
    sort(unique(as.integer(check_numbers(set, name, 1, length(columns), whole = TRUE))))
  })
  stats::setNames(sets, names(models))
}

named_column_set <- function(set, name, columns, terms) {
  refuse_names(setdiff(set, c(columns, terms)), name, ", not a column or term of the data.")
  check_distinct(columns[columns %in% set], "x")
  which(columns %in% set | (terms %or% columns) %in% set)
}

# The distinct supports along a fit's path, smallest first, as positions in `columns`.
path_supports <- function(fit, columns) {
  stored <- fit$path_coefficients
  place <- if (identical(fit$columns, columns)) seq_along(columns) else match(fit$columns, columns)
  absent <- unique(fit$columns[stored$column[is.na(place[stored$column])]])
  if (length(absent)) {
    stop_scadrisk("data", "The fit in `models` uses ", quote_names(absent), ", not in the data.")
  }
  sets <- unique(lapply(which(fit$path$status != "saturated"), function(row) {
    entries <- stored$start[row] + seq_len(stored$start[row + 1L] - stored$start[row])
    sort(place[stored$column[entries]])
  }))
  sets[order(lengths(sets))]
}

# Any subset might have turned up, so each pays for all of its size, and the sizes share equally.
# Columns that the fit searched count even if the data no longer hold them.
support_classes <- function(fit, columns, geometry) {
  sets <- path_supports(fit, columns)
  left_out <- sum(!fit$columns %in% columns)
  log_count <- support_log_count(length(columns) + left_out, lengths(sets))
  classes <- listed_classes("supports", sets, columns, geometry, log_count, searched = TRUE)
  c(classes, list(left_out = left_out))
}

# Past p / 2 the count is held at its peak, so that no support pays less than one inside it.
support_log_count <- function(p, size) log(p + 1) + lchoose(p, pmin(size, p %/% 2))

single_class <- function(used, geometry) {
  size <- length(used)
  c(geometry, list(
    kind = "list", used = used, size = size, start = c(0L, size), column = seq_len(size) - 1L,
    labels = "all", log_count = 0, searched = FALSE
  ))
}

# For each model, the sum of `values` (one for each used column) over its columns.
class_sums <- function(classes, values) {
  if (is.null(classes$start)) {
    return(subset_sums(values))
  }
  vapply(seq_along(classes$size), function(m) sum(values[class_positions(classes, m)]), 0)
}

# The positions in `used` of model m's columns.
class_positions <- function(classes, m) {
  if (is.null(classes$start)) {
    return(which(intToBits(m - 1L) > 0))
  }
  classes$column[classes$start[m] + seq_len(classes$size[m])] + 1L
}

# Each eigenproblem costs about the cube of its model's size.
check_srm_work <- function(classes) {
  check_srm_width(length(classes$used))
  work <- sum((classes$size + 2)^3)
  if (work > srm_limits[["work"]]) {
    stop_scadrisk(
      "limit", "The eigenproblems of these models would take about ", format(work, digits = 2),
      " operations; the limit is ", srm_limits[["work"]], ". Use fewer or smaller models."
    )
  }
}

all_subsets <- function(columns, geometry) {
  p <- length(columns)
  subject <- "Diagnostics, studies, the bootstrap and a finite `radius` visit every subset, which"
  check_column_count(p, srm_limits[["listed_columns"]], subject)
  labelled(columns = columns, c(geometry, list(
    kind = "subsets", used = seq_len(p), size = subset_sums(rep(1L, p)), start = NULL,
    column = NULL, log_count = p * log(2), searched = FALSE
  )))
}

subset_sums <- function(values) {
  sums <- 0L
  for (value in values) sums <- c(sums, sums + value)
  sums
}

# The first member of each model at which `values` is least.
least_members <- function(values, member_of) {
  ranked <- order(member_of, values)
  ranked[!duplicated(member_of[ranked])]
}

srm_scale <- function(classes) if (classes$log_scale) "log" else "risk"
