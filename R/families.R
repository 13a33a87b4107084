# A family is a list of traits and functions, which R/family-<name>.R registers. Other code asks
# family_of() for these, and never compares a family's name.

# Every field, with the value that a family gets unless it gives its own. `data` is the result of
# model_data(), and `eta` the linear predictor.
family_fields <- list(
  # Words
  title = NULL, # stands before the word regression
  link = NULL, # as stats::family() names it
  method = "maximum likelihood", # of the unpenalised fit
  deviance_name = "deviance", # of the mean deviance
  mean_name = "response", # of mean(eta)
  ratio_name = NULL, # of exp(coefficient), if that has a meaning

  # Traits
  quadratic = FALSE, # the loss is least squares
  has_scale = FALSE, # the response has units, and a dispersion to estimate
  has_dispersion = FALSE, # without a scale: the variance is a multiple of variance(), by Pearson
  is_amount = FALSE, # the response counts nothing, even where it is whole
  has_baseline = FALSE, # a baseline for each stratum takes the place of the intercept
  has_mean = TRUE, # mean() estimates the mean of data$y
  has_classes = FALSE, # data$y is the share of the second of data$classes
  by_class = FALSE, # each of data$classes has a linear predictor, and eta a column for each
  needs_scale = FALSE, # the loss has a `corner` and a `sigma`, which pilot fits add to the data
  can_separate = TRUE, # the unpenalised fit may be infinite

  # The response
  parameters = NULL, # fields of the data that shape the variance, unless the user gives others
  response_class = NULL, # a class of response that no other family takes
  read_response = NULL, # (data, y, name, rows): `data` with y and the family's own fields
  read_offset = function(offset, data, rows) read_numbers(offset, "offset", rows),
  describe = function(data) NULL, # what print() says of the response
  events = function(data) NULL, # their number, where nobs() counts events
  fold_groups = function(data) NULL, # rows that share a value are spread evenly over the folds
  check_folds = function(data, plan) NULL, # refuses a result of plan_folds() that cannot work

  # The likelihood
  shape_predictors = function(eta, data) `names<-`(eta, x_row_names(data$x)), # from the core's
  mean = NULL, # (eta): the inverse link
  slope = exp, # (eta): of mean()
  variance = NULL, # (eta, data): of a response of weight 1
  likeliest_theta = NULL, # (data, eta), if the data may have a `free_theta`
  unit_deviance = NULL, # (y, eta, data), if the deviance is a sum over rows
  deviance = function(data, eta) sum(weighted_deviances(data, eta)),
  log_likelihood = NULL, # (data, deviance): the saturated one is that at a deviance of 0
  score = function(data, eta) data$y - inverse_link(data$family, eta), # of a row of weight 1
  working_weights = function(data, eta) family_of(data$family)$variance(eta, data),
  # With a scale: the dispersion times the residual degrees of freedom.
  squares = function(data, eta, coefficients) sum(weighted_deviances(data, eta)),

  # What may be asked of a fit. The first of each is the default.
  measures = "deviance", # for cross-validation
  rank_measure = NULL, # the one of them that judges the order of the predictions
  prediction_types = c("link", "response", "terms"),
  residual_types = c("deviance", "response", "pearson", "working"),
  # Those that have a column for each predictor take these named `columns` of x.
  residuals = function(data, eta, type, columns) mean_residuals(data, eta, type),

  # Simulation
  can_simulate = FALSE,
  latent_law = NULL, # of the error behind a response; NULL if the user chooses the law
  response_name = NULL # describes a response drawn with `latent_law`
)

families <- new.env(parent = emptyenv())

# Each family is an environment too, in which `$` is quick and exact.
register_family <- function(name, ...) {
  own <- list(...)
  stopifnot(names(own) %in% names(family_fields))
  fields <- c(list(name = name), replace(family_fields, names(own), own))
  families[[name]] <- list2env(fields, parent = emptyenv())
}

# What family_tweedie() and family_negbin() return.
new_family <- function(name, ...) structure(list(name = name, ...), class = "scad_family")

family_names <- function() ls(families)

family_of <- function(name) families[[name]]

# The names of the families in which `field` holds `value`.
families_with <- function(field, value = TRUE) {
  Filter(function(name) any(value %in% families[[name]][[field]]), family_names())
}

weighted_deviances <- function(data, eta) {
  unit <- family_of(data$family)$unit_deviance(data$y, eta, data)
  unit[unit < 0] <- 0
  if (is.null(data$weights)) unit else replace(data$weights * unit, data$weights == 0, 0)
}

weighted_sum <- function(value, data) sum(weighted_rows((data$weights %or% 1) * value, data))

x_log_x <- function(x) x * log(x + (x == 0))

inverse_link <- function(family, eta) family_of(family)$mean(eta)

mean_residuals <- function(data, eta, type) {
  family <- family_of(data$family)
  raw <- data$y - family$mean(eta)
  least <- .Machine$double.xmin # a row may be fitted exactly
  switch(type,
    response = raw,
    working = raw / pmax(family$slope(eta), least),
    pearson = raw / sqrt(pmax(family$variance(eta, data), least)) * sqrt(data$weights %or% 1),
    deviance = sign(raw) * sqrt(unname(weighted_deviances(data, eta)))
  )
}

# Pearson's statistic.
pearson_squares <- function(data, eta) {
  sum(weighted_rows(mean_residuals(data, eta, "pearson"), data)^2, na.rm = TRUE)
}
