# The functions that have a meaning of their own in a formula. One is special where it is called as
# a term or a part of one, whatever the variables are called; inside I() it is ordinary code.

formula_operators <- c("+", "-", "*", "/", ":", "^", "%in%", "(")

# Taken as plain predictors, these of coxph() and of mixed models would fit another model.
unsupported_specials <- c(
  "frailty", "frailty.gamma", "frailty.gaussian", "frailty.t", "tt", "pspline", "ridge", "|", "||"
)

special_names <- c("strata", "cluster", "::", unsupported_specials)

# `sum` (see summands()) without the calls that are `removed`, and the `strata` and `cluster` calls.
# If strata `interacts` with a predictor they stay in the sum, since they decide how it is coded.
split_specials <- function(sum) {
  is_call <- vapply(sum$parts, is.call, NA)
  if (!any(is_call) || !any(all.names(as.expression(sum$parts)) %in% special_names)) {
    return(list(sum = sum, interacts = FALSE, has_calls = any(is_call)))
  }
  sum$parts[is_call] <- lapply(sum$parts[is_call], unqualified)
  own <- is_call
  own[is_call] <- vapply(sum$parts[is_call], is_call_to, NA, c("strata", "cluster"))
  nested <- unlist(lapply(sum$parts[is_call & !own & sum$signs == "+"], term_calls))
  called <- vapply(nested, called_name, "")
  if (any(called %in% unsupported_specials)) refuse_special(intersect(called, unsupported_specials))
  if ("cluster" %in% called) {
    stop_scadrisk("argument", "cluster() must be a term of its own in `formula`.")
  }
  calls <- unique(sum$parts[own & sum$signs == "+"])
  calls <- calls[!calls %in% sum$parts[own & sum$signs == "-"]]
  is_strata <- vapply(calls, is_call_to, NA, "strata")
  interacts <- "strata" %in% called
  if (interacts) own[own] <- vapply(sum$parts[own], is_call_to, NA, "cluster")
  list(
    sum = lapply(sum, `[`, !own), interacts = interacts, has_calls = TRUE,
    strata = unique(c(calls[is_strata], nested[called == "strata"])), cluster = calls[!is_strata],
    removed = calls[!(is_strata & interacts)]
  )
}

refuse_special <- function(names) {
  stop_scadrisk("argument", "`formula` uses ", quote_names(names), ", which is not supported.")
}

# The calls that the operators of a formula combine.
term_calls <- function(term) {
  if (!is.call(term)) {
    return(NULL)
  }
  if (!called_name(term) %in% formula_operators) {
    return(list(term))
  }
  parts <- summands(term)$parts
  unlist(lapply(if (length(parts) > 1L) parts else as.list(term)[-1L], term_calls))
}

# terms() knows offset() only without its package's name.
unqualified <- function(term) {
  if (!"::" %in% all.names(term)) {
    return(term)
  }
  name <- called_name(term)
  if (name %in% c("offset", "strata", "cluster")) term[[1L]] <- as.name(name)
  if (name %in% formula_operators) term[-1L] <- lapply(as.list(term)[-1L], unqualified)
  term
}

is_call_to <- function(code, names) is.call(code) && called_name(code) %in% names

# The name of the function in `call`, without its package.
called_name <- function(call) {
  head <- call[[1L]]
  if (is.call(head) && identical(head[[1L]], quote(`::`))) head <- head[[3L]]
  if (is.name(head)) as.character(head) else ""
}

# The operands of a chain of + and -, without recursion.
summands <- function(sum) {
  parts <- list()
  signs <- character()
  while (is.call(sum) && length(sum) == 3L && is.name(sum[[1L]])) {
    sign <- as.character(sum[[1L]])
    if (sign != "+" && sign != "-") break
    signs[length(signs) + 1L] <- sign
    parts[length(signs)] <- list(sum[[3L]])
    sum <- sum[[2L]]
  }
  list(parts = rev(c(parts, list(sum))), signs = rev(c(signs, "+")))
}

join_summands <- function(sum) {
  joined <- if (identical(sum$signs[1L], "+")) sum$parts[[1L]] else 1
  for (k in seq_along(sum$parts)) {
    if (k > 1L || sum$signs[k] == "-") joined <- call(sum$signs[k], joined, sum$parts[[k]])
  }
  joined
}
