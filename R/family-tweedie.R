# Amounts with the log link, and a variance proportional to mean^power. The gamma family has the
# power 2. The fields are described in families.R.

#' @rdname scad_families
#' @export
family_tweedie <- function(power = 1.5) {
  power <- check_number(power, "power")
  if (power <= 1 || power > 2) {
    stop_scadrisk(
      "argument", "The Tweedie `power` must be above 1 and at most 2; it is ", format(power),
      ".", if (power <= 1) " For 1, use `family = \"quasipoisson\"`."
    )
  }
  if (power == 2) new_family("gamma") else new_family("tweedie", power = power)
}

add_amounts <- function(data, y, name, rows) {
  y <- data$y <- read_numbers(y, name, rows)
  refuse_rows(y < 0, y, name, rows, "an amount must not be negative")
  refuse_rows(y > 0 & y < 1 / largest_value, y, name, rows, "the least above 0 is 1e-150")
  if (data$power == 2) {
    rule <- "it must be above 0. For amounts with zeros, use `family = \"tweedie\"`"
    refuse_rows(y == 0, y, name, rows, rule)
  } else if (!any(weighted_rows(y, data) > 0)) {
    stop_scadrisk("data", "Every amount in `", name, "` is 0, so no finite fit exists.")
  }
  data
}

# src/loss/tweedie.c has the formula.
tweedie_unit_deviance <- function(y, eta, data) {
  above <- data$power - 1
  below <- 2 - data$power
  gap <- log(y) - eta
  if (below == 0) {
    return(2 * (expm1(gap) - gap))
  }
  positive <- y^below * (expm1(above * gap) / above + expm1(-below * gap) / below)
  2 * ifelse(is.infinite(gap), exp(below * eta) / below, positive)
}

# The log density of each y > 0 where that is its own mean. It is a Poisson number of gamma
# variables, of which `count` are expected. The sum over that number is smooth and bell-shaped, so
# terms that are up to two thirds of its spread apart give it to rounding.
tweedie_peak <- function(y, power, dispersion) {
  if (power == 2) {
    return(stats::dgamma(1, 1 / dispersion, 1 / dispersion, log = TRUE) - log(y))
  }
  shape <- (2 - power) / (power - 1)
  count <- y^(2 - power) / (dispersion * (2 - power))
  stride <- pmax(floor(sqrt(count * (power - 1)) / 1.5), 1)
  term <- function(j) {
    stats::dpois(j, count, log = TRUE) + stats::dgamma(count * shape, j * shape, log = TRUE)
  }
  middle <- pmax(floor(count), 1)
  top <- pmax(term(middle), term(middle + 1))
  total <- 0
  for (step in -26:26) total <- total + exp(term(pmax(middle + step * stride, 0)) - top)
  top + log(total * stride * count * shape / y)
}

# As in glm(), with the mean deviance for the dispersion.
tweedie_log_likelihood <- function(data, deviance) {
  if (deviance == 0) {
    return(Inf)
  }
  n <- sample_size(data)
  positive <- data$y > 0
  peaks <- replace(data$y, positive, tweedie_peak(data$y[positive], data$power, deviance / n))
  weighted_sum(peaks, data) - n / 2
}

register_amounts <- function(name, ...) {
  register_family(name, ...,
    link = "log", ratio_name = "mean ratio", has_dispersion = TRUE, is_amount = TRUE,
    read_response = add_amounts, mean = exp,
    variance = function(eta, data) exp(data$power * eta),
    score = function(data, eta) (data$y - exp(eta)) * exp((1 - data$power) * eta),
    working_weights = function(data, eta) exp((2 - data$power) * eta),
    unit_deviance = tweedie_unit_deviance, log_likelihood = tweedie_log_likelihood
  )
}

register_amounts("gamma", title = "Gamma", parameters = list(power = 2), can_separate = FALSE)

register_amounts("tweedie",
  title = "Tweedie", parameters = list(power = 1.5),
  describe = function(data) paste("variance power", format(data$power)),
  fold_groups = function(data) data$y > 0
)
