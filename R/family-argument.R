# What users give as `family`.

# The family's name. Those of its `parameters` that the user gave are an attribute.
check_family <- function(family) {
  if (is.function(family)) family <- as_scadrisk_error("argument", "In `family`: ", family())
  if (inherits(family, "family")) family <- from_glm_family(family)
  if (!inherits(family, "scad_family")) {
    return(check_choice(family, "family", family_names()))
  }
  structure(family$name, parameters = if (length(family) > 1L) unclass(family)[-1L])
}

# The same for a fit, with what it was not left to estimate.
fit_family <- function(fit) {
  given <- if (!isTRUE(fit$data$free_theta)) fit[intersect(c("power", "theta"), names(fit))]
  structure(fit$family, parameters = if (length(given)) given)
}

# Code that gives a result of check_family() again.
family_code <- function(family) {
  given <- attr(family, "parameters")
  if (is.null(given)) {
    return(family)
  }
  as.call(c(call("::", quote(scadrisk), as.name(paste0("family_", family))), given))
}

# How stats, MASS, statmod and mgcv name a family, and how to write it with the log link.
glm_families <- list(
  Gamma = c("gamma", "Gamma(\"log\")"),
  Tweedie = c("tweedie", "family_tweedie(power)"),
  "Negative Binomial" = c("negbin", "family_negbin(theta)")
)

# A label may round a parameter, so that is read off the variance.
from_glm_family <- function(family) {
  label <- sub("[(].*", "", toString(family$family))
  if (inherits(family, "extended.family")) {
    stop_scadrisk(
      "argument", "`family` is one that only mgcv can fit. For nb(), write `family = \"negbin\"`, ",
      "and for tw(), `family = family_tweedie(power)`."
    )
  }
  name <- check_choice(glm_families[[label]][1L] %or% label, "family", family_names())
  link <- family_of(name)$link
  if (!is.null(link) && !identical(sub("^mu\\^0$", "log", family$link), link)) {
    written <- glm_families[[label]][2L] %or% paste0(name, "()")
    stop_scadrisk(
      "argument", "The ", label, " `family` is fitted with the ", link, " link, not the ",
      family$link, " link. Write `family = ", written, "`."
    )
  }
  huge <- 2^300
  switch(label,
    Tweedie = family_tweedie(signif(log2(family$variance(2)), 14L)),
    "Negative Binomial" = family_negbin(signif(huge^2 / (family$variance(huge) - huge), 14L)),
    name
  )
}
