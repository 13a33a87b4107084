# Which rows each fold of a cross-validation holds out.

# Runs `code` on a random stream of its own and leaves the caller's as it was.
with_seed <- function(seed, code) {
  saved <- globalenv()$.Random.seed
  kinds <- RNGkind()
  on.exit(if (is.null(saved)) {
    suppressWarnings(RNGkind(kinds[1L], kinds[2L], kinds[3L]))
    rm(".Random.seed", envir = globalenv())
  } else {
    assign(".Random.seed", saved, envir = globalenv()) # nolint: object_name_linter.
    RNGkind() # makes R read the kind of generator back from the seed
  })
  set.seed(seed, kind = "Mersenne-Twister", normal.kind = "Inversion", sample.kind = "Rejection")
  code
}

# `folds`, from 1, for each row; or, where the copies that a row stands for go to different folds,
# for each of the `parts`: a `share` of a `row`, with its own `y`.
plan_folds <- function(control, n, data, group = NULL) {
  plan <- deal_rows(control, n, data, group)
  if (!is.null(data$family)) family_of(data$family)$check_folds(data, plan)
  plan
}

deal_rows <- function(control, n, data, group) {
  given <- length(control$folds) > 1L
  if (!given && !is.null(data$x)) data$cluster <- data$cluster %or% copied_rows(data, group)
  if (is.null(data$count) || given || !is.null(data$cluster)) {
    return(list(folds = make_folds(control, n, data)))
  }
  cells <- outcome_cells(data)
  deal <- if (data$count <= most_copies) deal_copies else scatter_copies
  held <- deal(cells, control)
  parts <- list(row = cells$row[held$cell], y = cells$y[held$cell])
  list(folds = held$fold, parts = c(parts, list(share = held$count / data$copies[parts$row])))
}

# With fewer distinct rows, or fewer for each column of a term, a fold that held out all copies of a
# row would take away what there is to learn.
fewest_distinct_rows <- 20L
distinct_rows_per_level <- 4L

# A label that rows with the same columns share, if they look like copies of one row, as a bootstrap
# makes them. A fold would otherwise predict rows that it has seen. `group` labels each column's
# term.
copied_rows <- function(data, group) {
  found <- .Call(ffi_row_patterns, data)
  widest <- if (is.character(group)) max(tabulate(match(group, group))) else 1L
  enough <- max(fewest_distinct_rows, distinct_rows_per_level * widest)
  if (isFALSE(found$by_chance) && max(found$pattern) >= enough && !has_vast_tie(found, data)) {
    found$pattern
  }
}

# Such as the rows in which every column is 0. These are not copies, and would fill a fold.
has_vast_tie <- function(found, data) {
  sizes <- rowsum(weighted_rows(row_copies(data), data), weighted_rows(found$pattern, data))
  max(sizes) > max(sum(sizes) / fewest_distinct_rows, 10 * stats::median(sizes))
}

# Rows of weight zero take no part in the draw, so that the other rows get the folds that they
# would get without them.
make_folds <- function(control, n, data) {
  if (n > .Machine$integer.max && is.null(data$y)) {
    stop_scadrisk("limit", "Cross-validation is limited to ", .Machine$integer.max, " rows.")
  }
  used <- if (is.null(data$weights)) rep(TRUE, n) else data$weights > 0
  folds <- rep(1L, length(used))
  folds[used] <- if (length(control$folds) > 1L) {
    given_folds(control$folds, used, data$cluster)
  } else if (is.null(data$cluster)) {
    random_folds(control$folds, sum(used), fold_groups(data)[used], control$seed)
  } else {
    cluster_folds(control, data$cluster[used], fold_groups(data)[used], row_copies(data)[used])
  }
  folds
}

fold_groups <- function(data) if (!is.null(data$family)) family_of(data$family)$fold_groups(data)

fewest_held_out <- 3L

# Items that share a value of `groups` are spread evenly over the folds.
random_folds <- function(count, n, groups, seed, items = "rows") {
  if (n < fewest_held_out) {
    stop_scadrisk("data", "Cross-validation needs at least 3 ", items, "; give a single `lambda`.")
  }
  shuffle <- with_seed(seed, sample.int(n))
  .Call(ffi_deal_folds, list(
    shuffle = shuffle, key = if (!is.null(groups)) as.double(groups), count = min(count, n)
  ))
}

# Clusters are balanced on their mean outcome or, without one, on their size.
cluster_folds <- function(control, cluster, groups, copies) {
  cluster <- match(cluster, unique(cluster))
  size <- rowsum(copies, cluster)[, 1L]
  key <- if (is.null(groups)) size else signif(rowsum(copies * groups, cluster)[, 1L] / size, 12L)
  random_folds(control$folds, length(size), key, control$seed, "clusters")[cluster]
}

given_folds <- function(labels, used, cluster) {
  check_length(labels, length(used), "folds", " labels but the data have ", length(used), " rows.")
  folds <- match(labels[used], unique(labels[used]))
  if (max(folds) < 2L) stop_scadrisk("argument", "`folds` must name at least two folds.")
  split <- match(TRUE, folds != folds[match(cluster[used], cluster[used])])
  if (!is.na(split)) {
    stop_scadrisk(
      "argument", "`folds` puts row ", which(used)[split], " in another fold than the rest of its ",
      "`cluster`. Give a number of folds, or one label for each cluster's rows."
    )
  }
  folds
}

# The distinct kinds of observation: a row of successes and failures has two. Each of a row's
# `repeats` has `each` of them, and all have `count`.
outcome_cells <- function(data) {
  row <- which(data$weights > 0)
  repeats <- row_repeats(data)[row]
  cells <- if (is.null(data$trials)) {
    list(row = row, y = data$y[row], each = rep(1, length(row)), group = fold_groups(data)[row])
  } else {
    successes <- round(data$trials * data$y)
    y <- rep(c(0, 1), length(row))
    each <- c(rbind(data$trials - successes, successes)[, row])
    list(row = rep(row, each = 2L), y = y, each = each, group = y)
  }
  c(cells, list(repeats = repeats, count = cells$each * row_repeats(data)[cells$row]))
}

# Up to this many counted rows are dealt one by one, exactly as if they were written out.
most_copies <- 1e6

deal_copies <- function(cells, control) {
  written <- rep.int(seq_along(cells$repeats), cells$repeats)
  cell <- c(matrix(seq_along(cells$row), ncol = length(cells$repeats))[, written])
  cell <- rep.int(cell, cells$each[cell])
  fold <- random_folds(control$folds, length(cell), cells$group[cell], control$seed)
  runs <- rle(sort.int((fold - 1) * length(cells$row) + cell - 1, method = "radix"))
  list(
    cell = runs$values %% length(cells$row) + 1, count = runs$lengths,
    fold = as.integer(runs$values %/% length(cells$row) + 1)
  )
}

# Each counted row goes to a fold at random.
scatter_copies <- function(cells, control) {
  if (as.double(control$folds) * length(cells$row) > 1e9) {
    stop_scadrisk("limit", "With `counts`, rows times `folds` is limited to 1e9.")
  }
  left <- cells$count
  held <- vector("list", control$folds)
  with_seed(control$seed, for (fold in seq_along(held)) {
    count <- stats::rbinom(length(left), left, 1 / (length(held) - fold + 1))
    left <- left - count
    held[[fold]] <- cbind(cell = seq_along(left), count, fold)[count > 0, , drop = FALSE]
  })
  held <- do.call(rbind, held)
  list(cell = held[, "cell"], count = held[, "count"], fold = as.integer(held[, "fold"]))
}

# The held-out linear predictor of each row: the mean over its parts, if it has several.
held_out_by_row <- function(eta, settings, data) {
  parts <- settings$parts
  if (is.null(parts)) {
    return(eta)
  }
  eta <- matrix(eta, length(parts$row))
  share <- parts$share * !is.na(eta[, 1L])
  sums <- rowsum(cbind(share, share * (eta %|% 0)), parts$row)
  means <- matrix(NA_real_, length(data$y), ncol(eta))
  means[sort(unique(parts$row)), ] <- sums[, -1L] / replace(sums[, 1L], sums[, 1L] == 0, NA)
  c(means)
}

held_out_parts <- function(fit) {
  if (is.null(fit$settings$parts)) fit$held_out else fit$validation$parts
}

# The data that the folds hold out, with a row for each part.
held_data <- function(data, settings) {
  parts <- settings$parts
  if (is.null(parts)) {
    return(data)
  }
  copies <- round(parts$share * data$copies[parts$row])
  data$x <- matrix(0, length(data$y), 0L)
  data <- replace(data_rows(data, parts$row), c("y", "repeats"), list(parts$y, copies))
  weigh_rows(data[!names(data) %in% c("size", "trials")])
}

# The data without what one fold holds out.
training_data <- function(data, settings, fold) {
  held <- settings$folds == fold
  parts <- settings$parts
  if (is.null(parts)) {
    return(weigh_rows(replace(data, "repeats", list(row_repeats(data) * !held))))
  }
  copies <- round(parts$share * data$copies[parts$row]) * !held
  sums <- matrix(0, length(data$y), 2L)
  sums[sort(unique(parts$row)), ] <- rowsum(copies * cbind(1, parts$y), parts$row)
  with_copies(data, sums[, 1L], sums[, 2L])
}
