# Finite classes given by the risks of their predictors.

per_predictor <- function(value, name, risk) {
  check_length(value, length(risk), name, " values but `risk` has ", length(risk), ".")
  named <- !is.null(names(risk)) && !anyDuplicated(names(risk))
  place <- match(names(risk), names(value))
  if (named && !anyNA(place)) value[place] else value
}

model_labels <- function(model) {
  if (!is.atomic(model) || anyNA(model)) {
    stop_scadrisk("argument", "`model` must be a vector without missing values.")
  }
  labels <- unique(as.vector(model))
  if (is.factor(model)) labels <- intersect(levels(model), labels)
  if (is.numeric(model)) sort(labels) else labels
}

check_risk_star <- function(risk_star, best_risk) {
  least <- min(best_risk)
  if (is.null(risk_star)) {
    return(least)
  }
  if (check_number(risk_star, "risk_star") > least + 1e-12 * abs(least)) {
    stop_scadrisk(
      "argument", "`risk_star` is ", format(risk_star), ", above the best-in-class risk ",
      format(least), "; the ambient class must contain the models."
    )
  }
  as.double(risk_star)
}

risk_difference <- function(emp_risk, risk, log_scale) {
  if (log_scale) ifelse(emp_risk == risk, 0, log(emp_risk) - log(risk)) else emp_risk - risk
}

# Each finite model's least risks, its member of least empirical risk, and its largest deviation.
finite_models <- function(risk, emp_risk, member_of, log_scale) {
  members <- least_members(emp_risk, member_of)
  deviation <- abs(risk_difference(emp_risk, risk, log_scale))
  list(
    members = members, size = tabulate(member_of), emp_risk = emp_risk[members],
    best_risk = risk[least_members(risk, member_of)],
    deviation = deviation[least_members(-deviation, member_of)]
  )
}

lower_to_infima <- function(finite, best_risk, labels, log_scale) {
  listed <- finite$best_risk
  infima <- by_model(best_risk, "best_risk", labels)
  infima[is.na(infima)] <- listed[is.na(infima)]
  infima <- check_numbers(infima, "best_risk", min = if (log_scale) 0 else -Inf)
  rounding <- 1e-12 * abs(listed)
  above <- match(TRUE, infima > listed + rounding)
  if (!is.na(above)) {
    stop_scadrisk(
      "argument", "`best_risk` of model ", labels[above], " is ", format(infima[above]),
      ", above the risk ", format(listed[above]), " of one of its predictors."
    )
  }
  finite$attained <- infima >= listed - rounding
  finite$best_risk <- pmin(infima, listed)
  unlisted <- risk_difference(finite$emp_risk, finite$best_risk, log_scale)
  finite$deviation <- pmax(finite$deviation, unlisted)
  finite
}
