# The matrix of a design (see data-design.R), from the values of its variables.
build_design <- function(design, values, rows) {
  if (isTRUE(design$sparse)) {
    return(build_sparse_design(design, values, rows))
  }
  blocks <- values[design$mains]
  names <- as.list(design$labels[design$mains])
  coded <- which(design$kinds[design$mains] != "number")
  for (k in coded) {
    j <- design$mains[k]
    blocks[[k]] <- encode_variable(design, j, values[[j]], identical(j, design$full))
  }
  for (term in design$interactions) {
    parts <- Map(encode_variable, list(design), term$variables, values[term$variables], term$full)
    blocks[[length(blocks) + 1L]] <- Reduce(row_products, parts)
  }
  for (k in c(coded, seq_along(design$interactions) + length(names))) {
    names[k] <- list(colnames(blocks[[k]]))
  }
  x <- .Call(ffi_bind_columns, blocks)
  dim(x) <- c(length(rows), sum(lengths(names)))
  dimnames(x) <- list(rows, unlist(names, use.names = FALSE))
  list(x = x, assign = rep(seq_along(names), lengths(names)))
}

encode_variable <- function(design, j, value, full) {
  if (design$kinds[j] == "factor") {
    block <- encode_factor(value, design$variables[j], design$levels[[j]], design$coding[[j]], full)
    suffix <- colnames(block)
  } else {
    block <- matrix(as.double(value), NROW(value), NCOL(value))
    suffix <- if (ncol(block) == 1L) "" else colnames(value)
  }
  if (is.null(suffix)) suffix <- seq_len(ncol(block))
  dimnames(block) <- list(NULL, paste0(design$labels[j], suffix, recycle0 = TRUE))
  block
}

# A factor of one level gives a constant column, which the fit drops and names.
encode_factor <- function(value, name, levels, coding, full) {
  codes <- level_codes(value, name, levels)
  if (!full && !is.null(coding)) {
    return(coding[codes, , drop = FALSE])
  }
  if (!full && length(levels) > 1L) {
    levels <- levels[-1L]
    codes <- codes - 1L
  }
  block <- matrix(0L, length(codes), length(levels), dimnames = list(NULL, levels))
  set <- which(codes > 0L)
  block[cbind(set, codes[set])] <- 1L
  if (anyNA(codes)) block[is.na(codes), ] <- NA
  block
}

level_codes <- function(value, name, levels) {
  codes <- if (is.factor(value)) {
    match(levels(value), levels)[value]
  } else {
    match(as.character(value), levels)
  }
  if (anyNA(codes)) {
    unseen <- unique(as.character(value[is.na(codes) & !is.na(value)]))
    if (length(unseen)) {
      stop_scadrisk(
        "data", "`", name, "` has the level ", quote_names(unseen), ", which the fit has not seen."
      )
    }
  }
  codes
}

row_products <- function(first, second) {
  left <- rep(seq_len(ncol(first)), ncol(second))
  right <- rep(seq_len(ncol(second)), each = ncol(first))
  product <- first[, left, drop = FALSE] * second[, right, drop = FALSE]
  colnames(product) <- paste(colnames(first)[left], colnames(second)[right], sep = ":")
  product
}
