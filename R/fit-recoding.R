# What an interaction's columns span depends on the coding of its factors, but what they add to its
# marginal terms does not. So the core is given only that part of them, and its coefficients are
# mapped back.
#
# A recoding has a step for each such term, lower orders first. The core sees x[, columns] -
# x[, margins] %*% slopes, or 0 where that is `spanned` (`aliased`, unless it is constant). The step
# of the `curves` of smooth terms comes first, and has one margin and one slope for each column.

# A sum is 0 if it is below this share of the size of its terms, which is above their rounding.
cancelled_share <- 1e-11

# NULL if no term depends on its coding. Bounds hold in the user's coding, so `bounded` columns are
# not margins.
learn_recoding <- function(read, data, intercept, bounded) {
  design <- read$design
  if (length(design$interactions) == 0L && is.null(design$full)) {
    return(NULL)
  }
  terms <- design_terms(design)
  columns <- split(seq_along(design$assign), factor(design$assign, seq_along(terms)))
  centred <- intercept || family_of(data$family)$has_baseline
  # Without an intercept, the indicators of the first factor sum to a constant.
  ones <- unlist(columns[match(design$full, design$mains)], use.names = FALSE)
  if (any(ones %in% bounded)) ones <- NULL
  steps <- lapply(coded_terms(design, terms, lengths(columns)), function(k) {
    margins <- unlist(columns[marginal_terms(design, terms, k)], use.names = FALSE)
    margins <- setdiff(margins, bounded)
    if (length(c(margins, ones)) && can_be_dense(read, columns[[k]])) {
      recoding_step(data, columns[[k]], margins, centred, ones)
    }
  })
  steps <- steps[lengths(steps) > 0L]
  if (length(steps)) steps
}

# The terms with a factor or a basis in them, other than the factor that stands for the intercept.
coded_terms <- function(design, terms, widths) {
  has_factor <- vapply(terms, function(term) any(design$kinds[term$variables] == "factor"), NA)
  coded <- (has_factor | widths > 1L) & widths > 0L & !is_loose_term(design)
  setdiff(which(coded), match(design$full, design$mains))
}

# The earlier terms that term k contains. terms() also gives a factor contrasts when the rest of its
# term is merely part of an earlier one, as in f:x + g:x; then that one counts, with its margins.
marginal_terms <- function(design, terms, k) {
  own <- terms[[k]]$variables
  if (length(own) == 1L) {
    return(integer())
  }
  earlier <- lapply(terms[seq_len(k - 1L)], `[[`, "variables")
  margins <- which(vapply(earlier, function(variables) all(variables %in% own), NA))
  for (variable in own[design$kinds[own] == "factor" & !terms[[k]]$full]) {
    holder <- match(TRUE, vapply(earlier, function(other) all(own %in% c(other, variable)), NA))
    if (!is.na(holder)) margins <- c(margins, holder, marginal_terms(design, terms, holder))
  }
  sort(unique(margins))
}

can_be_dense <- function(read, columns) {
  wide <- isTRUE(read$design$sparse) && length(columns) >= most_dense_levels
  if (wide) {
    warn_scadrisk(
      "coding", quote_names(column_terms(read)[columns[1L]]), " has too many columns to be set ",
      "apart from its marginal terms, so the fit depends on its reference level. See ?scad_groups."
    )
  }
  !wide
}

# NULL for columns that are not finite, which the core goes on to refuse.
recoding_step <- function(data, columns, margins, centred, ones) {
  rows <- weighted_rows(seq_len(x_dim(data$x)[1L]), data)
  weights <- data$weights[rows] %or% rep(1, length(rows))
  weights <- weights / max(weights) / sum(weights / max(weights))
  x <- unname(x_dense(data$x, rows, c(margins, columns)))
  own <- length(margins) + seq_along(columns)
  means <- numeric(ncol(x))
  if (centred || length(ones)) {
    x <- x - rep(means <- x[1L, ], each = nrow(x)) # so that a constant column becomes exactly 0
    shift <- colSums(weights * x)
    x <- x - rep(shift, each = nrow(x))
    means <- means + shift
  }
  if (!all(is.finite(x))) {
    return(NULL)
  }
  step <- regress_on_margins(x * sqrt(weights), own)
  if (!centred && length(ones)) {
    constant <- means[own] - drop(means[-own] %*% step$slopes)
    added <- matrix(constant, length(ones), length(own), byrow = TRUE)
    margins <- c(margins, ones)
    step$slopes <- unname(rowsum(rbind(step$slopes, added), margins, reorder = FALSE))
    step$spanned <- step$spanned & (step$aliased | constant == 0)
  }
  c(list(columns = columns, margins = unique(margins)), step)
}

regress_on_margins <- function(x, own) {
  size <- apply(abs(x), 2L, max)
  x <- x / rep(replace(size, size == 0, 1), each = nrow(x))
  decomposition <- ranked_qr(x[, -own, drop = FALSE])
  target <- x[, own, drop = FALSE]
  slopes <- qr.coef(decomposition, target)
  slopes[is.na(slopes) | abs(slopes) < cancelled_share] <- 0
  left <- target - x[, -own, drop = FALSE] %*% slopes
  spanned <- colSums(left^2) <= spanned_length()^2 * colSums(target^2)
  list(
    slopes = slopes * outer(ifelse(size[-own] > 0, 1 / size[-own], 0), size[own]),
    spanned = spanned, aliased = spanned & size[own] > 0
  )
}

recoded_x <- function(x, recoding, threads = 1L) {
  curves <- recoding[[1L]]$curves
  if (!is.null(curves)) {
    x <- with_curves(x, curves, dimnames(x)[[2L]], tilted = TRUE, threads = threads)
    return(if (length(recoding) > 1L) recoded_x(x, recoding[-1L]) else x)
  }
  blocks <- lapply(recoding, function(step) {
    block <- x_dense(x, NULL, step$columns) - x_product(x, step$margins, step$slopes)
    block[, step$spanned] <- 0
    block
  })
  x_replaced(x, unlist(lapply(recoding, `[[`, "columns")), do.call(cbind, blocks))
}

recoded_columns <- function(recoding) {
  sort(unique(as.integer(unlist(lapply(recoding, `[`, c("columns", "margins"))))))
}

# `slopes` has a row for each of `columns`, which include recoded_columns(). `solved` says whether
# the result is to be the core's or the user's.
recoded_slopes <- function(slopes, columns, recoding, solved) {
  size <- abs(slopes)
  for (step in if (solved) rev(recoding) else recoding) {
    own <- slopes[match(step$columns, columns), , drop = FALSE]
    margins <- match(unique(step$margins), columns)
    times <- if (is.null(step$curves)) `%*%` else function(a, b) rowsum(a * b, step$margins)
    slopes[margins, ] <- slopes[margins, ] + (if (solved) 1 else -1) * times(step$slopes, own)
    size[margins, ] <- size[margins, ] + times(abs(step$slopes), abs(own))
  }
  replace(slopes, abs(slopes) < cancelled_share * size, 0)
}

# The same for what coef() gives.
recoded_coefficients <- function(fit, coefficients, solved) {
  columns <- recoded_columns(fit$settings$recoding)
  places <- in_each_class(fit, columns + fit$settings$intercept)
  slopes <- matrix(coefficients[places], length(columns), coefficient_sets(fit))
  replace(coefficients, places, recoded_slopes(slopes, columns, fit$settings$recoding, solved))
}

# The same for a stored path. Each of several linear predictors has p + 1 columns in it.
recoded_path <- function(stored, recoding, p, solved) {
  fits <- length(stored$start) - 1L
  columns <- recoded_columns(recoding)
  entries <- stored_entries(stored, seq_len(fits))
  row <- match((entries$column - 1L) %% (p + 1L) + 1L, columns)
  predictor <- (entries$column - 1L) %/% (p + 1L)
  slopes <- array(0, c(length(columns), fits, max(predictor, 0L) + 1L))
  moves <- !is.na(row)
  slopes[cbind(row, entries$place, predictor + 1L)[moves, , drop = FALSE]] <- entries$value[moves]
  slopes[] <- recoded_slopes(matrix(slopes, length(columns)), columns, recoding, solved)
  at <- which(slopes != 0, arr.ind = TRUE, useNames = FALSE)
  place <- c(entries$place[!moves], at[, 2L])
  column <- c(entries$column[!moves], columns[at[, 1L]] + (at[, 3L] - 1L) * (p + 1L))
  order <- order(place, column)
  stored[c("start", "column", "value")] <- list(
    c(0L, cumsum(tabulate(place, fits))), column[order], c(entries$value[!moves], slopes[at])[order]
  )
  stored
}

# The core's answer in the user's coding. `center` and `scale` stay those that the penalty saw.
decoded_result <- function(result, recoding, p) {
  before <- diff(result$start)
  result <- recoded_path(result, recoding, p, solved = FALSE)
  result$path$nonzero <- result$path$nonzero + diff(result$start) - before
  for (step in recoding) result$state[step$columns[step$aliased]] <- 3L
  result
}

# The matrix that takes the core's coefficients of the columns `from` to the user's of `to`, each
# after the intercept if there is one.
coding_map <- function(fit, to, from) {
  recoding <- fit$settings$recoding
  columns <- union(union(to, from), recoded_columns(recoding))
  map <- recoded_slopes(outer(columns, from, `==`) + 0, columns, recoding, solved = FALSE)
  map <- map[seq_along(to), , drop = FALSE]
  if (!fit$settings$intercept) {
    return(map)
  }
  rbind(c(1, numeric(length(from))), cbind(numeric(length(to)), map))
}

# The fit in the columns that the core was given, in which the penalty is a sum over groups.
as_solved <- function(fit) {
  recoding <- fit$settings$recoding
  if (is.null(recoding)) {
    return(fit)
  }
  fit$data$x <- recoded_x(fit$data$x, recoding)
  fit$path_coefficients <- recoded_path(fit$path_coefficients, recoding, length(fit$columns), TRUE)
  fit$coefficients <- recoded_coefficients(fit, fit$coefficients, solved = TRUE)
  fit$settings["recoding"] <- fit$options["recoding"] <- list(NULL)
  fit
}
