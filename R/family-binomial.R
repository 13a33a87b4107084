# Two classes or counts of them, with the logit link. The fields are described in families.R.

add_binomial <- function(data, y, name, rows) {
  data$classes <- if (is.logical(y)) c(FALSE, TRUE) else c(0, 1)
  if (NCOL(y) == 2L) {
    data <- add_successes(data, y, name, rows)
  } else if (is.factor(y) || is.character(y)) {
    data <- add_classes(data, y, name, rows)
  } else {
    data$y <- read_numbers(y, name, rows)
    refuse_rows(data$y < 0 | data$y > 1, data$y, name, rows, "it must lie between 0 and 1")
    # As in glm(), the weights of proportions are their numbers of trials.
    if (!is.null(data$prior) && any(weighted_rows(data$y > 0 & data$y < 1, data))) {
      data <- with_trials(replace(data, "prior", list(NULL)), data$prior)
    }
  }
  seen <- weighted_rows(data$y, data)
  if (all(seen == 0) || all(seen == 1)) {
    stop_scadrisk("data", "`", name, "` has only one class, so no finite fit exists.")
  }
  data
}

add_classes <- function(data, y, name, rows) {
  refuse_rows(is.na(y), y, name, rows, "it must not be missing")
  classes <- levels(factor(y))
  check_similar_labels(classes, name)
  if (length(classes) > 2L) {
    stop_scadrisk(
      "data", "`", name, "` must have two classes; it has ", quote_names(classes),
      ". Use `family = \"multinomial\"`."
    )
  }
  data$y <- as.double(as.character(y) != classes[1L])
  data$classes <- if (is.factor(y)) factor(classes, levels(y), ordered = is.ordered(y)) else classes
  data
}

add_successes <- function(data, y, name, rows) {
  successes <- read_numbers(y[, 1L], name, rows)
  failures <- read_numbers(y[, 2L], name, rows)
  least <- pmin(successes, failures)
  refuse_rows(least < 0, least, name, rows, "a count must be at least 0")
  size <- successes + failures
  data$y <- ifelse(size > 0, successes / size, 0)
  with_trials(data, size)
}

# Trials can be dealt out one by one only if they and their successes are whole.
with_trials <- function(data, size) {
  whole <- all(weighted_rows(is_whole(size) & is_whole(size * data$y), data))
  data$size <- if (whole) round(size) else size
  data$trials <- if (whole) data$size
  weigh_rows(data)
}

binomial_log_likelihood <- function(data, deviance) {
  y <- data$y
  size <- data$size %or% 1
  ways <- lgamma(size + 1) - lgamma(size * y + 1) - lgamma(size * (1 - y) + 1)
  weighted_sum(x_log_x(y) + x_log_x(1 - y) + ways / size, data) - deviance / 2
}

register_family("binomial",
  title = "Logistic", link = "logit", ratio_name = "odds ratio", rank_measure = "auc",
  mean_name = "prob", has_classes = TRUE, read_response = add_binomial,
  describe = function(data) {
    if (is_text(data$classes)) paste0("modelling the probability of \"", data$classes[2L], "\"")
  },
  mean = function(eta) 1 / (1 + exp(-eta)),
  slope = function(eta) stats::dlogis(eta),
  variance = function(eta, data) stats::dlogis(eta),
  unit_deviance = function(y, eta, data) {
    2 * (x_log_x(y) + x_log_x(1 - y) - y * eta - stats::plogis(-eta, log.p = TRUE))
  },
  log_likelihood = binomial_log_likelihood,
  fold_groups = function(data) data$y,
  measures = c("deviance", "class", "auc"),
  prediction_types = c("link", "response", "terms", "class"),
  can_simulate = TRUE, response_name = "a logistic response",
  # y = 1 where eta + e > 0, for a standard logistic e, has probability plogis(eta).
  latent_law = list(family = "binomial", errors = "logistic", sigma = pi / sqrt(3), df = Inf)
)
