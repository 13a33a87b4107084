# The penalties that `penalty =` can name, each with a file in src/penalty. Their `a` must be above
# `least_a`, and is NA if there is none.
penalties <- list(
  scad = list(title = "SCAD", a = 3.7, least_a = 2),
  mcp = list(title = "MCP", a = 3, least_a = 1),
  lasso = list(title = "lasso", a = NA_real_)
)

# ncvreg and the literature spell them in capitals.
check_penalty <- function(penalty) {
  if (is.character(penalty) && all(validUTF8(penalty))) penalty <- tolower(penalty)
  check_choice(penalty, "penalty", names(penalties))
}

check_concavity <- function(a, penalty) {
  least <- penalties[[penalty]]$least_a
  if (is.null(least)) stop_scadrisk("argument", "The ", penalty, " has no `a`.")
  if (is_plain_number(a) && a > least) {
    return(a + 0) # a copy: see unshared()
  }
  unique(check_numbers(a, "a", min = least, open = TRUE, finite = FALSE))
}

# Cross-validation also tries the lasso limit.
default_concavity <- function(penalty, validating = FALSE) {
  a <- penalties[[penalty]]$a
  if (validating && !is.na(a)) c(a, Inf) else a
}

# Whether the penalty of this fit is convex, as the lasso is.
has_convex_penalty <- function(fit) !is.finite(fit$a)
