# What a row stands for. These fields of the data are NULL where they would be 1 throughout:
#   prior     the user's `weights`
#   repeats   the user's `counts`
#   size      the binomial trials of one repeat; `trials` too, if they and the successes are whole
#   copies    the independent observations, repeats times trials; `count` is their sum
#   weights   the weight in the loss, prior times repeats times size

# Each counted event is a step of Efron's rule.
most_counted_events <- 5e6

read_weights <- function(weights, n, rows, name = "weights") {
  weights <- read_numbers(check_rows(weights, name, n), name, rows)
  refuse_rows(weights < 0, weights, name, rows, "it must be at least 0")
  if (!any(weights > 0)) stop_scadrisk("data", "All `", name, "` are zero.")
  weights
}

read_counts <- function(counts, n, rows) {
  counts <- read_weights(counts, n, rows, "counts")
  whole <- is_whole(counts)
  refuse_rows(!whole, counts, "counts", rows, "it must be whole. Give other numbers as `weights`")
  refuse_rows(counts > largest_label, counts, "counts", rows, "the limit is 1e15")
  round(counts)
}

# A count that was computed, as a share times a total, may be off by rounding.
is_whole <- function(values) abs(values - round(values)) <= 1e-9 * abs(values)

# Whether each row has weight, from arguments that are not checked yet; NULL if all have.
rows_in_use <- function(weights, counts) {
  given <- Filter(is.numeric, list(weights, counts))
  if (length(given)) Reduce(`*`, lapply(given, function(x) rep_len(x > 0, max(lengths(given)))))
}

# Sets `weights`, `copies` and `count` from the other fields. Only a linear model has a variance to
# take up the scale of the prior weights, so elsewhere their mean over the observations is made 1.
weigh_rows <- function(data) {
  if (is.null(data$prior %or% data$repeats %or% data$size)) {
    return(data)
  }
  ones <- rep(1, x_dim(data$x)[1L])
  prior <- data$prior %or% ones
  amount <- (data$repeats %or% ones) * (data$size %or% ones) * (prior > 0)
  if (!any(amount > 0)) stop_scadrisk("data", "No row has both weight and a count above zero.")
  if (!family_of(data$family)$quadratic) {
    prior <- prior / max(prior[amount > 0])
    prior <- prior * (sum(amount) / sum((prior * amount)[amount > 0]))
  }
  data$weights <- replace(prior * amount, amount == 0, 0)
  copies <- (data$repeats %or% ones) * (data$trials %or% ones) * (amount > 0)
  data$copies <- if (any(copies > 1)) copies
  data$count <- if (any(copies > 1)) sum(copies)
  data
}

check_counted_events <- function(data) {
  events <- if (!is.null(data$repeats)) family_of(data$family)$events(data)
  if (isTRUE(events > max(most_counted_events, length(data$y)))) {
    stop_scadrisk(
      "limit", "`counts` may stand for ", count_of(most_counted_events, "event"), "; these are ",
      with_commas(events), "."
    )
  }
}

# Other programs read such weights as counts, and the numbers cannot say which is meant.
mention_counts <- function(data) {
  prior <- data$prior
  if (is.null(data$repeats) && !family_of(data$family)$quadratic && any(prior > 1) &&
        all(prior == round(prior))) {
    message_scadrisk(
      "weights", "`weights` say how much each row matters, so the sample size is still the rows. ",
      "If these whole numbers say how often each row occurred, give them as `counts`."
    )
  }
}

# By row, and 0 for a row without weight.
row_repeats <- function(data) {
  (data$repeats %or% rep(1, length(data$y))) * ((data$weights %or% 1) > 0)
}

row_copies <- function(data) data$copies %or% row_repeats(data)

sample_size <- function(data) {
  if (is.null(data$weights)) length(data$y) else data$count %or% sum(data$weights > 0)
}

# The data with only some of each row's `copies`, of which `successes` succeeded if there are
# trials.
with_copies <- function(data, copies, successes = NULL) {
  if (is.null(data$trials)) {
    data$repeats <- copies
  } else {
    data$y <- ifelse(copies > 0, successes / copies, 0)
    data[c("size", "trials", "repeats")] <- list(copies, copies, NULL)
  }
  weigh_rows(data)
}

as_count <- function(count) if (count <= .Machine$integer.max) as.integer(count) else count

# A row's trials may share more than their columns, as a litter does. But a small
# cross-classification has too few cells to measure that, and is `tabulated`: its trials are the
# observations.
with_table_flag <- function(data, terms) {
  fewest_spare_rows <- 10L
  if (!is.null(within_variance(data)) && !any(data$repeats > 1) &&
        sum(data$weights > 0) <= x_dim(data$x)[2L] + fewest_spare_rows) {
    data$tabulated <- is_cross_table(data, terms %or% seq_len(x_dim(data$x)[2L]))
  }
  data
}

# Whether each row is its own combination of the terms' levels, and the rows fill a fair share of
# all the combinations.
is_cross_table <- function(data, terms) {
  least_share <- 1 / 4
  rows <- weighted_rows(seq_along(data$y), data)
  cell <- rep(1L, length(rows))
  combinations <- 1
  for (columns in split(seq_along(terms), match(terms, terms))) {
    level <- do.call(paste, as.data.frame(unname(x_dense(data$x, rows, columns))))
    finer <- paste(cell, level)
    finer <- match(finer, unique(finer))
    if (max(finer) > max(cell)) {
      levels <- length(unique(level))
      combinations <- combinations * levels
      if (levels > length(rows) / 2 || combinations * least_share > length(rows)) break
      cell <- finer
    }
  }
  max(cell) == length(rows)
}

# The variance of the outcomes among a row's trials; NULL if they never differ.
within_variance <- function(data) {
  if (!is.null(data$trials) && any(data$y > 0 & data$y < 1)) {
    data$y * (1 - data$y)
  }
}

cluster_count <- function(data) {
  if (!is.null(data$cluster)) length(unique(weighted_rows(data$cluster, data)))
}

# Some rows and columns of the data.
data_rows <- function(data, rows, columns = NULL) {
  by_row <- c(
    "y", "prior", "repeats", "size", "trials", "offset", "event", "entry", "strata", "cluster"
  )
  by_row <- intersect(by_row, names(data))
  data[by_row] <- lapply(data[by_row], function(value) {
    if (is.matrix(value)) value[rows, , drop = FALSE] else value[rows]
  })
  data$x <- x_subset(data$x, rows, columns)
  weigh_rows(data)
}
