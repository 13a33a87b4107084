# The search for the truth at which a procedure's risk is highest. With K the plan's covariance, a
# point u whose coefficients are all dropped adds u' K^-1 u to the scaled model error.

# `signs` random starts give directions, of which `directions` are tried at each of `sizes`. The
# best `lines` evolve, and the last round tries each at the multiples `finals`.
search_effort <- function(plan) {
  effort <- if (plan$by_rows) {
    list(
      signs = 2L, directions = 3L, sizes = c(1, 2, 3.5, 6), lines = 1L, generations = 3L,
      pairs = 4L, finals = c(0.75, 1, 1.3)
    )
  } else {
    list(
      signs = 6L, directions = 20L, sizes = c(0.8, 1.2, 1.7, 2.3, 3.2, 5, 8), lines = 3L,
      generations = 8L, pairs = 10L, finals = c(0.85, 1, 1.2)
    )
  }
  c(effort, reps = max(10, ceiling(plan$reps / 10)), final_reps = max(20, ceiling(plan$reps / 6)))
}

# Roughly, for the progress bar.
audit_fit_count <- function(plan) {
  effort <- search_effort(plan)
  offspring <- 2 * effort$lines * effort$generations * effort$pairs
  (effort$directions * length(effort$sizes) + offspring) * effort$reps +
    (effort$lines + 1) * length(effort$finals) * effort$final_reps +
    (length(curve_sizes(plan)) + 1) * plan$reps
}

search_worst <- function(plan) {
  effort <- search_effort(plan)
  root <- t(chol(plan$covariance))
  risk_of <- function(points) search_risks(plan, points, effort$reps, plan$estimators$quick)
  starts <- starting_directions(plan, root, effort) %x% t(effort$sizes)
  ranked <- order(-risk_of(starts))
  leaders <- ranked[!duplicated((ranked - 1L) %/% length(effort$sizes))]
  points <- starts[, utils::head(leaders, effort$lines), drop = FALSE]
  for (generation in seq_len(effort$generations)) {
    points <- evolve(points, risk_of, root, 0.6 * 0.9^(generation - 1), effort$pairs)
  }
  finalists <- cbind(points, starts[, ranked[1L]]) %x% t(effort$finals)
  finalists[, which.max(search_risks(plan, finalists, effort$final_reps, plan$estimators$own))]
}

# A point at which many fits fail, as when outcomes are separated, ranks last.
search_risks <- function(plan, points, reps, estimator) {
  run <- audit_run(plan, list(own = estimator), audit_truths(plan, points), reps, study_seed(NULL))
  eligible_risks(run$results[[plan$measure]], run$results$failed, reps)
}

# A point at which more fits fail, as when outcomes are separated, has a risk that is conditional on
# too much to compare. It ranks last.
eligible_risks <- function(risk, failed, reps) {
  replace(risk, is.na(risk) | failed > min(failed) + extra_failure_share * reps, -Inf)
}

extra_failure_share <- 0.1

# Columns u with u' K^-1 u equal to the number of coefficients that they move, most promising first.
# Dropped coefficients stay dropped while their scores K^-1 u are small, and are not picked up from
# least squares while their t values are. Each limit is a cube, and its worst points are corners.
starting_directions <- function(plan, root, effort) {
  covariance <- plan$covariance
  size <- nrow(covariance)
  precision <- chol2inv(t(root))
  errors <- sqrt(diag(covariance))
  corners <- function(form, start) apply(start, 2L, climb_corners, form)
  signs <- cbind(1, matrix(sample(c(-1, 1), effort$signs * size, replace = TRUE), size))
  by_score <- covariance %*% matrix(corners(covariance, signs), size)
  by_t <- errors * matrix(corners(precision * outer(errors, errors), signs), size)
  estimate <- plan$estimate[plan$varied] / plan$unit
  directions <- cbind(
    by_score[, 1L], by_t[, 1L], 1, covariance[, which.max(errors)], errors,
    eigen(covariance, TRUE)$vectors[, c(1L, size), drop = FALSE], if (any(estimate != 0)) estimate,
    by_score[, -1L, drop = FALSE], by_t[, -1L, drop = FALSE]
  )
  whitened <- forwardsolve(root, directions)
  lengths <- sqrt(colSums(whitened^2))
  alike <- abs(crossprod(whitened)) / outer(lengths, lengths) > 0.999
  distinct <- utils::head(which(colSums(alike & upper.tri(alike)) == 0), effort$directions)
  unname(directions[, distinct, drop = FALSE]) * rep(sqrt(size) / lengths[distinct], each = size)
}

# Flips signs while that raises s' form s.
climb_corners <- function(signs, form) {
  diag(form) <- 0
  field <- drop(form %*% signs)
  repeat {
    j <- which.min(signs * field)
    if (signs[j] * field[j] >= -1e-9 * max(abs(field))) {
      return(signs)
    }
    signs[j] <- -signs[j]
    field <- field + 2 * signs[j] * form[, j]
  }
}

# One generation for each column of `points`: mirrored mutations, `step` times as long as the point,
# share their draws, and the better half are averaged with weights that fall with their rank.
evolve <- function(points, risk_of, root, step, pairs) {
  size <- nrow(points)
  broods <- lapply(seq_len(ncol(points)), function(line) {
    spread <- step * sqrt(sum(forwardsolve(root, points[, line])^2) / max(size, 4))
    moves <- spread * root %*% matrix(stats::rnorm(size * pairs), size)
    points[, line] + cbind(moves, -moves)
  })
  risks <- matrix(risk_of(do.call(cbind, broods)), 2L * pairs)
  weights <- log(pairs + 0.5) - log(seq_len(pairs))
  for (line in seq_along(broods)) {
    better <- order(-risks[, line])[seq_len(pairs)]
    points[, line] <- broods[[line]][, better, drop = FALSE] %*% weights / sum(weights)
  }
  points
}

curve_sizes <- function(plan) {
  sizes <- if (plan$by_rows) 2^c(-2, -1, -0.5, 0, 0.5, 1) else 2^c(-3, -2, seq(-1.5, 1.5, 0.375))
  c(-rev(sizes), 0, sizes)
}
