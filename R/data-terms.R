# Rewrites a formula before terms() sees it. That function is quadratic in the number of variables
# and overflows the stack near 20,000, so in a wide formula the plain columns of `data` bypass it.

widest_formula <- 100L

# Separates what terms() should see (`formula`, and the columns that its `dot` stands for) from
# the calls to strata() and cluster() and, in a wide formula, from the `followers` of each variable
# left in it.
split_formula <- function(formula, data) {
  if (length(formula) != 3L) stop_scadrisk("argument", "`formula` needs a response: `y ~ x`.")
  specials <- split_specials(summands(formula[[3L]]))
  sum <- specials$sum
  outside <- all.vars(as.expression(c(formula[[2L]], specials$strata, specials$cluster)))
  used <- all.vars(as.expression(sum$parts))
  dot <- if ("." %in% used) setdiff(names(data), outside)
  if (length(dot)) check_dot_names(dot, names(data))
  if (anyDuplicated(names(data))) {
    check_distinct(names(data)[names(data) %in% c(dot, used, outside)], "data")
  }
  followers <- NULL
  if (is.data.frame(data) && length(used) + length(dot) > widest_formula) {
    sum <- shorten_sum(sum, dot, data, outside)
    followers <- sum$followers
  }
  formula[[3L]] <- join_summands(sum)
  response <- intersect(all.vars(formula[[2L]]), names(data))
  if (!all(used %in% c(".", dot, response))) formula[[3L]] <- spelt_out(formula[[3L]], dot)
  dot <- if ("." %in% all.vars(formula[[3L]])) c(dot, response)
  specials$has_calls <- specials$has_calls || is.call(formula[[2L]])
  c(list(formula = formula, dot = dot, followers = followers), specials[-1L])
}

# terms() stumbles where a variable that the dot does not stand for is taken from it.
spelt_out <- function(side, dot) {
  if (length(dot) == 0L || !all(c(".", "-") %in% all.names(side))) {
    return(side)
  }
  columns <- join_summands(list(parts = lapply(dot, as.name), signs = rep("+", length(dot))))
  do.call(substitute, list(side, list(. = call("(", columns))))
}

check_dot_names <- function(dot, names) {
  if (anyNA(dot) || !all(nzchar(dot))) {
    stop_scadrisk("data", "Column ", match(TRUE, names %in% c("", NA)), " has no name.")
  }
  if (!all(validEnc(dot))) {
    place <- match(FALSE, validEnc(names))
    stop_scadrisk(
      "data", "The name of column ", place, ", ", encodeString(names[place], quote = "`"),
      ", is in another encoding, which a formula cannot hold. Read the file with its ",
      "`fileEncoding`."
    )
  }
}

# A column that is added and mentioned nowhere else affects no other term. Of each run of them
# only the first stays in the formula. So does the first factor, which may absorb the intercept.
shorten_sum <- function(sum, dot, data, outside) {
  is_dot <- vapply(sum$parts, identical, NA, quote(.)) & sum$signs == "+"
  if ("." %in% all.vars(as.expression(sum$parts[!is_dot]))) {
    return(sum)
  }
  parts <- lapply(sum$parts, list)
  parts[is_dot] <- list(lapply(dot, as.name))
  signs <- rep(sum$signs, lengths(parts))
  parts <- unlist(parts, recursive = FALSE)
  plain <- vapply(parts, is.name, NA) & signs == "+"
  names <- character(length(parts))
  names[plain] <- vapply(parts[plain], as.character, "")
  mentioned <- c(outside, all.vars(as.expression(parts[!plain])))
  repeated <- plain & duplicated(names) & !names %in% mentioned
  free <- plain & names %in% setdiff(names(data), mentioned) & !repeated
  follows <- free & c(FALSE, free[-length(free)])
  others <- which(free)[is.na(plain_types(.subset(data, names[free])))]
  follows[Find(function(k) variable_kind(data[[names[k]]]) == "factor", others)] <- FALSE
  leaders <- names[!follows][cumsum(!follows)]
  kept <- !follows & !repeated
  list(
    parts = parts[kept], signs = signs[kept], followers = split(names[follows], leaders[follows])
  )
}
