# A formula refers to the environment that it was written in, and saveRDS() would write all of that
# into a fit. A fit gets a copy instead, with only the functions and constants that its code uses.

# Code that calls one of these may use any name, so its environment is kept as it is.
dynamic_lookups <- c(
  "get", "get0", "mget", "exists", "eval", "evalq", "do.call", "match.fun", "UseMethod",
  "environment", "parent.env"
)

# The copy of `environment` in which code with these free_names() runs as before.
prune <- function(names, environment, pruner = new.env(parent = emptyenv())) {
  if (any(names %in% dynamic_lookups & names(names) == "function") || "..." %in% names) {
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

pruned_value <- function(value, pruner = new.env(parent = emptyenv())) {
  if (typeof(value) == "closure" && !is_package_frame(environment(value))) {
    value <- utils::removeSource(value)
    names <- free_names(call("function", formals(value), body(value)))
    environment(value) <- prune(names, environment(value), pruner)
  } else if (is.list(value) && !is.object(value)) {
    value[] <- lapply(value, pruned_value, pruner)
  } else {
    value <- unshared(value)
  }
  value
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
    c("function" = head, free_names(parts, bound), implied_functions(head, parts))
  )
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

# do.call() puts values into a call. Those that are formulas or functions lose their environments.
stored_call <- function(call) {
  k <- 0L
  for (value in as.vector(call, "list")) {
    k <- k + 1L
    if (k > 1L && (is.object(value) || is.function(value))) call[[k]] <- stored_argument(value)
  }
  call
}

stored_argument <- function(value) {
  if (inherits(value, "formula")) {
    as.call(as.list(unclass(value)))
  } else if (inherits(value, "family")) {
    value$family
  } else if (is.function(value)) {
    pruned_value(value)
  } else {
    value
  }
}
