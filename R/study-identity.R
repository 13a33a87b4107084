# What makes two studies the same, and what a study's functions take with them.

own_version <- function() unname(getNamespaceVersion(topenv()))

# A function would take everything around it into a saved study, and nothing of the workspace to a
# worker. It takes what it uses instead.
self_contained <- function(value) {
  rapply(value, pruned_value, "function", how = "replace", pruner = list2env(list(travel = TRUE)))
}

# A value as plain lists that are the same in every session. A function is its code and the values
# that it reads. `seen` collects the functions and environments met so far, which may hold circles.
essence <- function(value, seen = new.env()) {
  if (typeof(value) == "closure" || is.environment(value)) {
    place <- Position(function(met) identical(met, value), seen$met)
    if (!is.na(place)) {
      return(list(again = place))
    }
    seen$met <- c(seen$met, value)
    if (is.function(value)) function_essence(value, seen) else frame_essence(value, seen)
  } else if (is.language(value) || is.primitive(value)) {
    code_text(value)
  } else if (is.list(value) || isS4(value)) {
    list_essence(value, seen)
  } else if (is.atomic(value)) {
    value
  } else {
    typeof(value)
  }
}

list_essence <- function(value, seen) {
  traits <- attributes(value)
  parts <- if (is.list(value)) unname(unclass(value)) else if (is.atomic(value)) c(value@.Data)
  list(lapply(parts, essence, seen), lapply(traits[sorted_names(traits)], essence, seen))
}

sorted_names <- function(value) sort(as.character(names(value)), method = "radix")

code_text <- function(code) {
  if (is.call(code)) code <- without_source(`attributes<-`(code, NULL))
  lines <- deparse(code, control = c("keepInteger", "keepNA", "niceNames", "hexNumeric"))
  paste(lines, collapse = "\n")
}

function_essence <- function(fun, seen) {
  code <- without_source(call("function", formals(fun), body(fun)))
  names <- if (!isNamespace(environment(fun))) free_names(code)
  read <- lapply(seq_along(names), function(k) {
    frame <- defining_frame(names[[k]], names(names)[k], environment(fun))
    if (!is.null(frame) && !changes(code, names[[k]], is.environment(frame[[names[[k]]]]))) {
      essence(frame[[names[[k]]]], seen)
    }
  })
  list(code_text(code), read)
}

frame_essence <- function(frame, seen) {
  if (is_package_frame(frame) || identical(frame, globalenv())) {
    return(environmentName(frame))
  }
  values <- as.list.environment(frame, all.names = TRUE)
  lapply(values[sorted_names(values)], essence, seen)
}

# Whether `code` assigns to the outer variable `name`, which is then a counter or a cache and no
# setting. An environment is `shared`: assigning to a part of it changes it too.
changes <- function(code, name, shared) {
  if (!is.call(code) || !name %in% all.names(code)) {
    return(FALSE)
  }
  assigns <- called_name(code) %in% c("<<-", if (shared) c("<-", "="))
  assigns && identical(all.vars(code[[2L]])[1L], name) ||
    any(vapply(operands(code), changes, NA, name, shared))
}

# Each part of a study, other than its seed and estimators, on which a cell's result depends.
study_identity <- function(study) {
  study$design[c("root", "x_mean", "x_spread")] <- NULL # another machine would round them otherwise
  parts <- c("design", "theta", "direction", "loss", "contrasts", "level", "comparator")
  lapply(stats::setNames(nm = c(parts, "keep", "double")), function(part) essence(study[[part]]))
}
