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

design_terms <- function(design) {
  mains <- lapply(design$mains, function(j) list(variables = j, full = identical(j, design$full)))
  c(mains, unname(design$interactions))
}
