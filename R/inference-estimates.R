# Estimates with their errors, and the intervals that follow. vignette("inference") has the theory.

# Estimates for every coefficient of a fit, from `parts` that hold those at `places`:
#   estimate, error   its standard error
#   df                of the error
#   least             an error to be used at least, with the normal quantile
#   skewness          of the score
#   reason            why there is no interval, as a name in `missing_reasons`; NA if there is one
new_estimates <- function(fit, places, parts, otherwise) {
  blank <- `names<-`(numeric(length(fit$coefficients)), names(fit$coefficients))
  estimates <- list(
    estimate = blank + NA, error = blank + NA, df = blank + Inf, least = blank, skewness = blank,
    reason = `names<-`(rep(otherwise, length(blank)), names(blank))
  )
  estimates$reason[places] <- NA
  for (name in names(parts)) if (!is.null(parts[[name]])) estimates[[name]][places] <- parts[[name]]
  estimates
}

withhold <- function(estimates, places, reason) {
  estimates$error[places] <- NA
  estimates$reason[places] <- reason
  estimates
}

standard_errors <- function(estimates) pmax(estimates$error, estimates$least)

interval_limits <- function(estimates, level) {
  tail <- (1 - level) / 2
  z <- stats::qnorm(tail, lower.tail = FALSE)
  widened <- estimates$error * stats::qt(tail, estimates$df, lower.tail = FALSE) / z
  scale <- pmax.int(widened, estimates$least)
  limits <- estimates$estimate + scale * cbind(
    -skewed_quantile(tail, -estimates$skewness), skewed_quantile(tail, estimates$skewness)
  )
  limits[is.na(limits)] <- NA # not NaN
  percents <- format(100 * c(tail, 1 - tail), trim = TRUE, scientific = FALSE, digits = 3)
  dimnames(limits) <- list(names(estimates$estimate), paste(percents, "%"))
  limits
}

# The upper quantile of a coefficient whose score is as skewed as a Poisson count of mean
# 1 / skewness^2: that of the log of a gamma variable, in standard errors. For a rare level this is
# Jeffreys' interval. Firth's fit gives a level at least half an event.
skewed_quantile <- function(tail, skewness) {
  events <- pmax.int(1 / skewness^2, 1 / 2)
  # Beyond this many events the quantile is the normal one to five digits, and qgamma() loses them.
  skewed <- which(events < 1e10)
  events <- events[skewed]
  side <- sign(skewness[skewed])
  count <- stats::qgamma(c(tail, 1 - tail)[1L + (side > 0)], events)
  quantile <- rep(stats::qnorm(tail, lower.tail = FALSE), length(skewness))
  replace(quantile, skewed, side * sqrt(events) * log(count / events))
}

# A variance that underflows would read as a coefficient that was not selected.
covariance_matrix <- function(errors, correlation) {
  lost <- which(errors > 0 & (errors^2 < .Machine$double.xmin | is.infinite(errors^2)))
  if (length(lost)) {
    stop_scadrisk(
      "limit", "The variance of ", quote_names(names(lost)), " is beyond double precision. Change ",
      "the units, or take the standard errors from summary()."
    )
  }
  outer(errors, errors) * correlation
}
