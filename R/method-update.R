# Fitting again with other arguments.

#' @rdname residuals.scad_fit
#' @export
update.scad_fit <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  fit <- fit_view(object)
  call <- fit$call
  if (!missing(formula.)) {
    old <- formula.scad_fit(fit)
    environment(old) <- formula_environment(fit, parent.frame())
    call$formula <- update_formula(old, as_formula(formula., parent.frame()))
  } else if (isTRUE(fit$call_had_formula)) {
    call$formula <- as_formula(call$formula, formula_environment(fit, parent.frame()))
  }
  changes <- match.call(expand.dots = FALSE)$...
  if (length(changes) > sum(nzchar(names(changes)))) check_no_dots(NULL)
  place <- match("lambda", names(changes))
  if (!is.na(place)) call <- settled_call(call, fit, ...elt(place), names(changes))
  for (name in names(changes)) call[name] <- changes[name]
  if (identical(call[["x"]], fitted_x)) call$x <- given_x(fit)
  if (as.character(not_kept) %in% all.vars(call)) require_data(fit, "update()")
  if (!check_flag(evaluate, "evaluate")) {
    return(call)
  }
  call[[1L]] <- quote(scadrisk::scad_fit)
  eval(call, parent.frame())
}

# `call` with only the smooth columns whose curves tuning let in.
with_chosen_curves <- function(call, fit) {
  if (any(fit$curves$excluded > 0L)) {
    allowed <- source_columns(fit)[fit$curves$excluded == 0L]
    call$smooth <- if (anyDuplicated(allowed)) fit$columns[unique(allowed[duplicated(allowed)])]
  }
  call
}

given_x <- function(fit) {
  if (is.null(fit$curves)) {
    return(fit$data$x)
  }
  x <- x_subset(fit$data$x, columns = seq_len(fit$curves$straight))
  if (fit$named) x else `colnames<-`(x, NULL)
}

# At one `lambda`, `call` gets what cross-validation chose, unless those `changed` reopen it.
settled_call <- function(call, fit, lambda, changed) {
  if (fit$settings$tune != "cv" || !is.numeric(lambda) || length(lambda) != 1L) {
    return(call)
  }
  if (!"solver" %in% changed) call$solver <- fit$solver
  if (!"smooth" %in% changed) call <- with_chosen_curves(call, fit)
  if (!any(c("a", "penalty") %in% changed) && !is.na(fit$a)) call$a <- fit$a
  if (!any(c("tune", "a", "control") %in% changed)) {
    control <- fit$options$control
    kept <- unclass(control)[setdiff(attr(control, "given"), cv_arguments)]
    call$tune <- "none"
    call$control <- if (length(kept)) as.call(c(quote(scadrisk::scad_control), kept))
  }
  call
}

# A wide formula keeps its dot, which update.formula() cannot expand.
update_formula <- function(old, new) {
  if (!"." %in% all.vars(old[[3L]])) {
    return(stats::update.formula(old, new))
  }
  fill <- function(side, value) do.call(substitute, list(side, list(. = value)))
  if (length(new) == 3L) old[[2L]] <- fill(new[[2L]], old[[2L]])
  old[[3L]] <- fill(new[[length(new)]], old[[3L]])
  old
}

# An environment in which the fit's formula finds what it found when it was fitted, and otherwise
# what `caller` has.
formula_environment <- function(fit, caller) {
  found <- list()
  for (frame in local_frames(environment(fit$formula))) {
    found <- c(found, mget(setdiff(ls(frame, all.names = TRUE), c(names(found), "...")), frame))
  }
  stored <- fit$frame
  columns <- if (length(stored$local_columns)) model.frame.scad_fit(fit)[stored$local_columns]
  list2env(c(found, stored$locals, columns), parent = caller)
}
