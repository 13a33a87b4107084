# A formula refers to the environment that it was written in, and saveRDS() would write all of that
# into a fit. A fit gets a copy instead, with only the functions and constants that its code uses.

# Code that calls one of these may use any name, so its environment is kept as it is.
dynamic_lookups <- c(
  "get", "get0", "mget", "exists", "eval", "evalq", "do.call", "match.fun", "UseMethod",
  "environment", "parent.env", "...length", "...elt", "...names"
)

# Code that must `travel` takes what it names in the workspace, where its copy still finds the rest.
needs_whole_frame <- function(names, environment, pruner) {
  any(names %in% dynamic_lookups & names(names) == "function", c("...", "..1") %in% names) &&
    !(isTRUE(pruner$travel) && identical(environment, globalenv()))
}

# The copy of `environment` in which code with these free_names() runs as before.
prune <- function(names, environment, pruner = new.env(parent = emptyenv())) {
  if (needs_whole_frame(names, environment, pruner)) {
    return(environment)
  }
  copied <- FALSE
  # Most names are those of packages' functions.
  defined <- logical(length(names))
  for (frame in user_frames(environment)) defined <- defined | names %in% names(frame)
  for (k in which(defined)) {
    frame <- defining_frame(names[[k]], names(names)[k], environment)
    if (is.null(frame)) next
    copied <- TRUE
    copy <- frame_copy(frame, pruner)
    if (!exists(names[[k]], copy, inherits = FALSE)) {
      copy[[names[[k]]]] <- NA # ends the descent into a function that calls itself
      copy[[names[[k]]]] <- pruned_value(frame[[names[[k]]]], pruner)
    }
  }
  if (copied) frame_copy(environment, pruner) else top_environment(environment)
}

# `also` are names that a formula's environment must go on supplying.
pruned_value <- function(value, pruner = new.env(parent = emptyenv()), also = NULL) {
  if (typeof(value) == "closure") {
    pruned_function(value, pruner)
  } else if (is.call(value)) {
    value <- without_source(value)
    if (is.environment(environment(value))) {
      names <- c(free_names(as.call(as.list(unclass(value)))), also)
      environment(value) <- prune(names, environment(value), pruner)
    }
    value
  } else if (typeof(value) == "list" && !is.data.frame(value) && !isS4(value)) {
    # A fitted model may look up what its call names.
    call <- if (is.object(value)) .subset2(value, match("call", attr(value, "names")))
    parts <- lapply(unclass(value), pruned_value, pruner, if (is.call(call)) free_names(call))
    `attributes<-`(parts, attributes(value))
  } else {
    unshared(value)
  }
}

pruned_function <- function(value, pruner) {
  if (isNamespace(environment(value)) || isS4(value)) {
    return(value)
  }
  code <- without_source(call("function", formals(value), body(value)))
  frame <- prune(free_names(code), environment(value), pruner)
  kept <- attributes(value)
  copy <- as.function(c(as.list(code[[2L]]), list(code[[3L]])), frame)
  `attributes<-`(copy, kept[names(kept) != "srcref"])
}

# `code` with `change` made to each part. A sum may be too long to descend into.
map_code <- function(code, change, ...) {
  if (is.pairlist(code)) {
    return(as.pairlist(lapply(code, change, ...)))
  }
  sum <- summands(code)
  if (length(sum$parts) == 1L) {
    return(as.call(lapply(as.list(unclass(code)), change, ...)))
  }
  sum$parts <- lapply(sum$parts, change, ...)
  join_summands(sum)
}

# A function or a block that was parsed with `keep.source` refers to the whole text of its script.
without_source <- function(code) {
  if (!is.list(code) && !is.call(code) || is.list(code) && !is.pairlist(code)) {
    return(code)
  }
  kept <- attributes(code)
  if (!is.call(code) || any(c("function", "{") %in% all.names(code))) {
    code <- map_code(if (is_call_to(code, "function")) code[1:3] else code, without_source)
  }
  if (!is.null(kept)) {
    attributes(code) <- kept[!names(kept) %in% c("srcref", "srcfile", "wholeSrcref")]
  }
  code
}

# These are saved by name, not by content.
is_package_frame <- function(frame) {
  isNamespace(frame) || identical(frame, baseenv()) || identical(frame, emptyenv())
}

top_environment <- function(frame) {
  while (!identical(frame, globalenv()) && !is_package_frame(frame)) frame <- parent.env(frame)
  frame
}

# `frame` and its parents, below the workspace or a package.
local_frames <- function(frame) {
  if (!identical(frame, globalenv()) && !is_package_frame(frame)) {
    c(frame, local_frames(parent.env(frame)))
  }
}

user_frames <- function(frame) {
  c(local_frames(frame), if (identical(top_environment(frame), globalenv())) globalenv())
}

# The user's frame, the workspace included, that defines `name`; NULL if a package or nothing does.
defining_frame <- function(name, mode, frame) {
  for (frame in user_frames(frame)) {
    if (exists(name, frame, inherits = FALSE)) {
      # The caller's argument of this name may be missing.
      value <- tryCatch(list(get(name, frame)), error = function(error) NULL)
      if (length(value) && (mode != "function" || is.function(value[[1L]]))) {
        return(frame)
      }
    }
  }
  NULL
}

# The copies have the same parents as the frames, so each name hides what it hid before.
frame_copy <- function(frame, pruner) {
  if (is_package_frame(frame)) {
    return(frame)
  }
  known <- Position(function(seen) identical(seen, frame), pruner$frames)
  if (!is.na(known)) {
    return(pruner$copies[[known]])
  }
  parent <- if (identical(frame, globalenv())) frame else frame_copy(parent.env(frame), pruner)
  copy <- new.env(hash = FALSE, parent = parent)
  pruner$frames <- c(pruner$frames, frame)
  pruner$copies <- c(pruner$copies, copy)
  copy
}

# The names that `code` looks up outside itself, each named by its mode: "function" or "any".
# `bound` are variables that it is given; they hide no function.
free_names <- function(code, bound = NULL) {
  if (is.name(code)) {
    name <- as.character(code)
    return(if (nzchar(name) && !name %in% bound) c(any = name))
  }
  if (!is.call(code)) {
    return(if (is.list(code)) unlist(lapply(unname(code), free_names, bound)))
  }
  parts <- as.list(code)[-1L]
  if (!is.name(code[[1L]])) {
    return(free_names(as.list(code), bound))
  }
  head <- as.character(code[[1L]])
  switch(head,
    "::" = ,
    ":::" = NULL,
    "$" = ,
    "@" = free_names(parts[[1L]], bound),
    "function" = free_names(c(as.list(parts[[1L]]), parts[2L]), c(bound, names(parts[[1L]]))),
    "for" = c(free_names(parts[2L], bound), free_names(parts[3L], c(bound, all.vars(parts[[1L]])))),
    "{" = free_in_block(parts, bound),
    "+" = c("function" = head, free_names(operands(code), bound)),
    c("function" = head, free_names(parts, bound), implied_functions(head, parts))
  )
}

# The parts of a call: for a sum, which may be too long to descend into, all its terms at once.
operands <- function(code) {
  parts <- summands(code)$parts
  if (length(parts) > 1L) parts else as.list(unclass(code))[-1L]
}

free_variables <- function(code) {
  names <- free_names(code)
  names[names(names) == "any"]
}

# A variable is the block's own once a statement has assigned it.
free_in_block <- function(statements, bound) {
  free <- NULL
  for (statement in statements) {
    assigns <- is.call(statement) && called_name(statement) %in% c("<-", "=")
    assigns <- assigns && is.name(statement[[2L]])
    free <- c(free, free_names(if (assigns) statement[[3L]] else statement, bound))
    if (assigns) bound <- c(bound, as.character(statement[[2L]]))
  }
  free
}

# f(x) <- y calls `f<-`, and sapply(x, "f") calls f.
implied_functions <- function(head, parts) {
  if (head %in% c("<-", "=", "<<-") && is.call(parts[[1L]])) {
    c("function" = paste0(called_name(parts[[1L]]), "<-"))
  } else if (endsWith(head, "apply") || head %in% c("Map", "Reduce", "outer")) {
    quoted <- as.character(Filter(function(part) is.character(part) && nzchar(part[1L]), parts))
    stats::setNames(quoted, rep("function", length(quoted)))
  }
}

# do.call() puts values into a call. Formulas and functions among them lose their environments.
stored_call <- function(call) {
  k <- 0L
  for (value in as.vector(call, "list")) {
    k <- k + 1L
    if (k > 1L && is.recursive(value) && (is.object(value) || !is.call(value))) {
      call[[k]] <- stored_argument(value)
    }
  }
  without_source(call)
}

stored_argument <- function(value) {
  if (inherits(value, "formula")) {
    as.call(as.list(unclass(value)))
  } else if (inherits(value, c("family", "scad_family"))) {
    family_code(check_family(value))
  } else if (!is.data.frame(value) && !is_big_matrix(value)) {
    pruned_value(value)
  } else {
    value
  }
}
