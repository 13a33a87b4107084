# Estimates with their errors, and the intervals that follow. vignette("inference") has the theory.

# Estimates for every coefficient of a fit, from `parts` that hold those at `places`:
#   estimate, error   its standard error
#   df                of the error
#   least             an error to be used at least, with the normal quantile
#   skewness          of the score
#   reason            why there is no interval, as a name in `missing_reasons`; NA if there is one
# Estimates may also have a `share`, by which each interval's error rate is multiplied.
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

# Percentages head the limits only if they are true of every row.
interval_limits <- function(estimates, level) {
  tail <- (1 - level) / 2
  own <- tail * (estimates$share %or% 1)
  limits <- estimates$estimate + cbind(-reach(estimates, own, -1), reach(estimates, own, 1))
  limits[is.na(limits)] <- NA # not NaN
  percents <- format(100 * c(tail, 1 - tail), trim = TRUE, scientific = FALSE, digits = 3)
  heads <- if (is_widened(estimates)) c("lower", "upper") else paste(percents, "%")
  `dimnames<-`(limits, list(names(estimates$estimate), heads))
}

is_widened <- function(estimates) any(estimates$share < 1)

# The level that each interval has when `level` is asked for; NA where there is no interval.
interval_levels <- function(estimates, level) {
  share <- rep_len(estimates$share %or% 1, length(estimates$estimate))
  levels <- ifelse(share < 1, 1 - (1 - level) * share, level)
  stats::setNames(replace(levels, is.na(estimates$error), NA), names(estimates$estimate))
}

# How far an interval extends upwards (`side` 1) or downwards (-1).
reach <- function(estimates, tail, side) {
  z <- stats::qnorm(tail, lower.tail = FALSE)
  widened <- estimates$error * stats::qt(tail, estimates$df, lower.tail = FALSE) / z
  pmax.int(widened, estimates$least) * skewed_quantile(tail, side * estimates$skewness)
}

# One less the level at which each interval reaches 0, by bisection on the normal quantile. Beyond
# 37 a tail underflows.
p_values <- function(estimates) {
  z <- 0 * estimates$estimate
  for (step in 37 / 2^(1:45)) {
    short <- reach(estimates, stats::pnorm(-z - step), -sign(estimates$estimate))
    z <- z + step * ((short < abs(estimates$estimate)) %|% FALSE)
  }
  2 * stats::pnorm(-z)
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
  quantile <- rep_len(stats::qnorm(tail, lower.tail = FALSE), length(skewness))
  tail <- rep_len(tail, length(skewness))[skewed]
  count <- stats::qgamma(ifelse(side > 0, log1p(-tail), log(tail)), events, log.p = TRUE)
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

missing_reasons <- c(
  pinned = paste(
    "a single row or cluster cannot show its own variance. Merge rare levels, or, if the model's",
    "variance can be trusted, use `variance = \"model\"`."
  ),
  collinear = "collinear or constant columns leave no unique estimate. Drop the redundant ones.",
  bound = "the estimate is at its bound.",
  infinite = "under separation the estimate is infinite.",
  crowded = paste(
    "double selection finds too many controls to leave room for a fit, which needs half of the",
    "rows to spare and, outside linear models, 2 events for each column. Few columns must matter:",
    "use fewer, merge rare levels, or get more rows."
  ),
  unfitted = paste(
    "the fit with its controls does not converge, or is separated under `variance = \"model\"`.",
    "Look for extreme values."
  ),
  units = "there are too few rows or clusters to test so many coefficients at once."
)

describe_missing <- function(reasons, noun) {
  reasons <- reasons[reasons %in% names(missing_reasons)]
  vapply(unique(reasons), function(reason) {
    terms <- quote_names(names(reasons)[reasons == reason])
    paste0("No ", noun, " for ", terms, ": ", missing_reasons[[reason]])
  }, "")
}
