# The one view of a fit. Every method makes it at its door, and all code below reads only that.
#
# It is the fit in today's format, as a plain list: `$` looks for no method, which small fits would
# feel. Its `coefficients` are one vector, class after class, and `object` is the fit itself, for
# what keeps it or hands it to other packages. Code that needs the solver's coding asks as_solved()
# for it, since that copies x.

# `user` names what needs the fit's rows, if anything does. A view is its own view.
fit_view <- function(object, user = NULL) {
  if (!missing(object) && !is.object(object) && "object" %in% names(object)) {
    fit <- object
  } else {
    object <- opened(check_made(object, "fit", "scad_fit", "scad_fit()"))
    fit <- unclass(object)
    fit$object <- object
    fit$coefficients <- class_by_class(fit$coefficients)
  }
  if (is.null(user)) fit else require_data(fit, user)
}
