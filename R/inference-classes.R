# Covariances of a fit with a linear predictor for each class: what run_covariance() gives for one.
#
# Row i, with the columns z and the probabilities p, adds kronecker(Q' (diag(p) - p p') Q, z z') to
# the information, Q being class_contrasts(). Results are for the coefficients that sum to zero,
# class after class.

# The information is raised by this share before a unit is left out of it, so that one which the fit
# passes through leaves it regular. That unit's coefficients are withheld.
pinned_slack <- 1e-7

# Firth's fit ends at a step of this many standard errors.
firth_tolerance <- 1e-6
most_firth_steps <- 200L

# As free_covariance().
selected_class_covariance <- function(fit, index, variance, whole, data) {
  design <- class_design(fit, data, index, variance)
  state <- if (design$full_rank && ncol(design$z) < sample_size(data)) {
    class_state(design, fit$linear_predictors, class_shift(fit, design))
  }
  if (is.null(state$inverse)) {
    stop_scadrisk(
      "data", "The selected model has no standard errors: its rows are too few, or its columns ",
      "are nearly collinear or separate the classes."
    )
  }
  c(class_covariance(design, state, variance, whole), list(rows = coefficient_places(fit, index)))
}

# As unpenalised_covariance(). `eta` is that of the maximum-likelihood fit, or NULL if none exists.
full_class_covariance <- function(fit, model, variance, whole, eta) {
  design <- class_design(fit, model$data, model$index, variance)
  state <- class_state(design, eta %or% design$offset)
  if (variance == "robust" && !is.null(state$inverse)) state <- class_firth(design, state)
  if (is.null(state$inverse)) {
    return(list(converged = FALSE))
  }
  root <- sqrt(design$weight)
  theta <- qr.coef(qr(root * design$z, tol = 0), root * (state$eta - design$offset))
  step <- state$inverse %*% class_score(design, state$residual)
  c(class_covariance(design, state, variance, whole), list(
    converged = TRUE, estimate = design$units * c(design$uncentre %*% theta),
    correction = design$units * c(design$map %*% step)
  ))
}

# The columns `index`, standardised as `z`, and the `map` from their coefficients on the contrasts
# to the classes' own, which `units` completes. A linear model of the same columns says which are
# spanned or rest on one unit, and lends its degrees of freedom.
class_design <- function(fit, data, index, variance) {
  classes <- length(data$classes)
  check_model_size((length(index) + 1L) * classes)
  if (length(data$y) * (length(index) + classes^2) > max_expanded_cells) {
    stop_scadrisk("limit", "Rows times columns is limited to ", max_expanded_cells, ".")
  }
  plain <- replace(data, c("predictors", "offset"), list(NULL))
  plain$family <- families_with("quadratic")[1L]
  model <- submodel(fit, plain, index)
  linear <- run_covariance(model, variance)
  kept <- !linear$spanned
  z <- x_dense(data$x, NULL, index)
  center <- c(crossprod(z, model$weight)) * model$intercept
  z <- z - rep(center, each = nrow(z))
  spread <- c(if (model$intercept) 1, linear$spread)
  z <- (cbind(if (model$intercept) 1, z) / rep(spread, each = nrow(z)))[, kept, drop = FALSE]
  uncentre <- diag(length(kept))[, kept, drop = FALSE]
  if (model$intercept) uncentre[1L, ] <- (c(1, -center) / spread)[kept]
  contrasts <- class_contrasts(classes)
  offset <- tcrossprod(data$offset %or% matrix(0, nrow(z), classes - 1L), contrasts)
  total <- if (variance == "robust") model$total else sum(data$weights %or% nrow(z))
  list(
    z = unname(z), y = class_indicators(data$y, classes), offset = offset, contrasts = contrasts,
    weight = total * model$weight, copies = model$copies, cluster = data$cluster, index = index,
    linear = linear, full_rank = all(kept), uncentre = uncentre,
    map = kronecker(contrasts, uncentre), units = rep(ifelse(kept, 1 / spread, 0), classes)
  )
}

# The places of a contrast's coefficients.
contrast_block <- function(z, k) (k - 1L) * ncol(z) + seq_len(ncol(z))

class_information <- function(z, probability, weight, contrasts) {
  size <- ncol(z) * ncol(contrasts)
  information <- matrix(0, size, size)
  mean <- probability %*% contrasts
  for (k in seq_len(ncol(contrasts))) {
    for (l in seq_len(k)) {
      covariance <- c(probability %*% (contrasts[, k] * contrasts[, l])) - mean[, k] * mean[, l]
      block <- crossprod(z, z * (weight * covariance))
      information[contrast_block(z, k), contrast_block(z, l)] <- block
      information[contrast_block(z, l), contrast_block(z, k)] <- block
    }
  }
  information
}

class_score <- function(design, residual) {
  c(crossprod(design$z, (design$weight * residual) %*% design$contrasts))
}

# `inverse` is that of the information plus `shift`, and NULL if there is none. `objective` is
# Firth's.
class_state <- function(design, eta, shift = 0) {
  logs <- log_probabilities(unname(eta))
  probability <- exp(logs)
  information <- class_information(design$z, probability, design$weight, design$contrasts)
  root <- tryCatch(chol(information + shift), error = function(error) NULL)
  list(
    eta = eta, probability = probability, residual = design$y - probability, shift = shift,
    information = information,
    inverse = if (length(information) == 0L) information else if (!is.null(root)) chol2inv(root),
    objective = if (is.null(root)) Inf else -sum(design$weight * design$y * logs, log(diag(root)))
  )
}

# Fan and Li's term, for groups: p'(norm) / norm times the matrix of the norm's square.
class_shift <- function(fit, design) {
  index <- design$index
  settings <- fit$settings
  predictors <- ncol(design$contrasts)
  slopes <- matrix(fit$coefficients, ncol = predictors + 1L)
  shift <- matrix(0, ncol(design$z), ncol(design$z))
  lambda <- column_lambdas(fit)[index]
  for (own in split(seq_along(index)[lambda > 0], fit_groups(fit)[index][lambda > 0])) {
    places <- own + settings$intercept
    spread <- design$linear$spread[own]
    metric <- if (group_leader(fit)[index[own[1L]]] == 0L) {
      matrix((fit$scale[index[own]] / spread)^2)
    } else {
      crossprod(design$z[, places, drop = FALSE] * sqrt(design$weight / sum(design$weight)))
    }
    theta <- slopes[index[own] + settings$intercept, , drop = FALSE] * spread
    norm <- sqrt(sum(theta * (metric %*% theta)))
    level <- lambda[own[1L]] * sqrt(length(own) * predictors)
    slope <- evaluate_penalty(
      "derivative", fit$curvature * norm, settings$alpha * level, fit$a, settings$penalty
    )
    shift[places, places] <- (slope / norm + (1 - settings$alpha) * level / fit$y_scale) * metric
  }
  kronecker(diag(predictors), sum(design$weight) * shift)
}

# By row and pair of classes, the covariance of the row's linear predictors, each less their mean
# under its probabilities.
predictor_covariances <- function(design, state) {
  z <- design$z
  classes <- seq_len(nrow(design$contrasts))
  expand <- kronecker(design$contrasts, diag(ncol(z)))
  inverse <- expand %*% tcrossprod(state$inverse, expand)
  pairs <- array(0, c(nrow(z), length(classes), length(classes)))
  for (k in classes) {
    for (l in seq_len(k)) {
      block <- inverse[contrast_block(z, k), contrast_block(z, l), drop = FALSE]
      pairs[, k, l] <- pairs[, l, k] <- rowSums((z %*% block) * z)
    }
  }
  with_mean <- times_rows(pairs, state$probability)
  pairs <- pairs - c(with_mean) + rowSums(with_mean * state$probability)
  pairs - c(with_mean[, rep(classes, each = length(classes))])
}

# Row i of the result is matrices[i, , ] %*% vectors[i, ].
times_rows <- function(matrices, vectors) {
  rowSums(matrices * c(vectors[, rep(seq_len(ncol(vectors)), each = ncol(vectors))]), dims = 2L)
}

# The same with solve(), for positive definite matrices, by Gauss and Jordan's elimination.
solve_rows <- function(matrices, vectors) {
  for (k in seq_len(ncol(vectors))) {
    vectors[, k] <- vectors[, k] / matrices[, k, k]
    matrices[, k, ] <- matrices[, k, ] / matrices[, k, k]
    for (l in seq_len(ncol(vectors))[-k]) {
      vectors[, l] <- vectors[, l] - matrices[, l, k] * vectors[, k]
      matrices[, l, ] <- matrices[, l, ] - matrices[, l, k] * matrices[, k, ]
    }
  }
  vectors
}

# Firth's score is that of data in which each class of each row gains half its leverage. Each step
# is Newton's on those data, halved until the objective falls.
class_firth <- function(design, state) {
  if (ncol(design$z) == 0L) {
    return(state)
  }
  for (iteration in seq_len(most_firth_steps)) {
    pairs <- predictor_covariances(design, state)
    p <- state$probability
    gain <- p * vapply(seq_len(ncol(p)), function(k) pairs[, k, k], p[, 1L]) / 2
    score <- class_score(design, state$residual + gain - p * rowSums(gain))
    if (sum(score * (state$inverse %*% score)) < firth_tolerance^2) {
      return(state)
    }
    weight <- design$weight * (1 + rowSums(gain))
    step <- solve(class_information(design$z, p, weight, design$contrasts), score, tol = 0)
    move <- design$z %*% tcrossprod(matrix(step, ncol(design$z)), design$contrasts)
    state <- class_line_search(design, state, move)
    if (is.null(state)) break
  }
  NULL
}

class_line_search <- function(design, state, move) {
  rounding <- 1e-12 * (1 + abs(state$objective))
  for (length in 2^-(0:30)) {
    moved <- class_state(design, state$eta + length * move)
    if (moved$objective <= state$objective + rounding) {
      return(moved)
    }
  }
}

class_covariance <- function(design, state, variance, whole) {
  by_coefficient <- function(value) rep(value, nrow(design$contrasts))
  in_units <- function(covariance) {
    covariance <- design$map %*% tcrossprod(covariance, design$map)
    error_part(diag(covariance), design$units, if (whole) covariance)
  }
  inverse <- state$inverse
  result <- c(lapply(design$linear[c("determined", "spanned")], by_coefficient), list(
    df = Inf, model = in_units(inverse %*% state$information %*% inverse)
  ))
  if (variance == "robust") {
    leave_out <- if (is.null(design$cluster)) class_row_changes else class_cluster_changes
    result$robust <- c(
      in_units(if (length(inverse)) crossprod(leave_out(design, state)) else inverse),
      lapply(design$linear$robust[c("inflation", "df", "pinned")], by_coefficient),
      list(skewness = 0, bias = 0)
    )
  }
  result
}

# The one-step jackknife: a row for each unit, with what leaving it out does to the coefficients.
# With L L' = diag(p) - p p' and G the covariance of a row's predictors, Woodbury's identity turns
# its residual r into r + L (1 - L' G L)^-1 L' G r.
class_row_changes <- function(design, state) {
  share <- ifelse(design$copies > 0, design$weight / design$copies, 0)
  pairs <- predictor_covariances(design, state) * share / (1 + pinned_slack)
  root <- sqrt(state$probability)
  classes <- seq_len(ncol(root))
  spare <- -pairs * c(root) * c(root[, rep(classes, each = ncol(root))])
  for (k in classes) spare[, k, k] <- spare[, k, k] + 1
  pull <- root * solve_rows(spare, root * times_rows(pairs, state$residual))
  residual <- (state$residual + pull - state$probability * rowSums(pull)) %*% design$contrasts
  residual <- residual * share * sqrt(design$copies)
  do.call(cbind, lapply(seq_len(ncol(residual)), function(k) design$z * residual[, k])) %*%
    state$inverse
}

class_cluster_changes <- function(design, state) {
  whole <- (state$information + state$shift) * (1 + pinned_slack)
  used <- which(design$weight > 0)
  do.call(rbind, lapply(split(used, design$cluster[used]), function(rows) {
    own <- list(z = design$z[rows, , drop = FALSE], weight = design$weight[rows])
    own$contrasts <- design$contrasts
    probability <- state$probability[rows, , drop = FALSE]
    others <- whole - class_information(own$z, probability, own$weight, own$contrasts)
    solve(others, class_score(own, state$residual[rows, , drop = FALSE]), tol = 0)
  }))
}

# `se.fit`, by the delta method. A probability moves with its class's predictor less the mean one.
class_prediction_errors <- function(fit, rows, type, covariance) {
  z <- x_dense(rows$x, columns = active_columns(fit))
  if (fit$settings$intercept) z <- cbind(rep(1, nrow(z)), z)
  errors <- p <- class_predictions(fit, rows, path_at(fit, NULL), "response", TRUE)
  for (k in seq_len(ncol(p))) {
    slopes <- col(p) == k
    if (type == "response") slopes <- p[, k] * (slopes - p)
    gradient <- do.call(cbind, lapply(seq_len(ncol(p)), function(l) z * slopes[, l]))
    errors[, k] <- row_errors(gradient, covariance)
  }
  errors
}
