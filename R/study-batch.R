# Computes one piece of a study, as R/study-pieces.R lays it out.

# With `task$earlier`, the piece goes on from where that one stopped.
run_task <- function(task, plan) {
  earlier <- task$earlier
  first <- (earlier$last %or% (task$first - 1)) + 1
  truths <- plan$truths[, task$points, drop = FALSE]
  batch <- draw_batch(
    plan$design, plan$seed, plan$n, as.integer(first), as.integer(task$last - first + 1)
  )
  compiled <- c(list(plan$base), plan$scored[task$scored])
  estimates <- estimate_batch(compiled, plan$design, batch, truths, plan$threads)
  base <- estimates[[1L]]
  estimates <- estimates[-1L]
  core <- seq_len(length(tally_totals) + length(tally_terms) * sum(dim(plan$contrasts)))
  tally <- .Call(ffi_study_tally, list(
    batch = batch, truths = truths, metric = plan$metric, contrasts = plan$contrasts,
    base = base$slopes, estimates = estimates, threads = plan$threads,
    sums = earlier$sums[core, ], squares = earlier$squares[core, ]
  ))
  counted <- t(!is.na(tally$ratios))
  named <- task$keys %in% plan$names
  values <- rbind(
    if (length(plan$loss)) loss_rows(estimates, plan, truths, counted, named, batch),
    if (task$in_r) interval_values(estimates, plan, truths, counted, named)
  )
  if (!is.null(values)) {
    tally$sums <- rbind(tally$sums, sum_in_order(values, batch$count, earlier$sums[-core, ]))
    tally$squares <-
      rbind(tally$squares, sum_in_order(values^2, batch$count, earlier$squares[-core, ]))
  }
  none <- rep(NA_character_, ncol(truths))
  tally$problems <- unlist(lapply(estimates, function(one) {
    first_problems(one$problems %or% none, base$problems %or% none)
  }))
  if (plan$keep) tally$kept <- t(by_replicate(estimates, "slopes", batch$count))
  if (!is.null(earlier)) {
    tally$counts <- earlier$counts + tally$counts
    tally$problems <- first_problems(earlier$problems, tally$problems)
    for (name in c("ratios", "kept")) tally[[name]] <- rbind(earlier[[name]], tally[[name]])
  }
  c(task[piece_header], tally)
}

# For each compiled estimator, `slopes`: p x truths x replicates, without dimensions.
estimate_batch <- function(compiled, design, batch, truths, threads) {
  in_r <- vapply(compiled, runs_in_r, NA)
  estimates <- vector("list", length(compiled))
  if (!all(in_r)) {
    estimates[!in_r] <- simulate_batch(compiled[!in_r], design, batch, truths, threads)
  }
  if (any(in_r)) estimates[in_r] <- estimate_in_r(compiled[in_r], design, batch, truths)
  estimates
}

# A row for each coefficient of each cell, and a column for each replicate.
by_replicate <- function(estimates, name, count) {
  do.call(rbind, lapply(estimates, function(one) {
    matrix(one[[name]] %or% NA_real_, length(one$slopes) / count, count)
  }))
}

# `values` has a column for each cell of each replicate. rowSums() would round in another way, which
# could not be continued from `start`.
sum_in_order <- function(values, count, start) {
  rows <- nrow(values)
  dim(values) <- c(length(values) / count, count)
  total <- c(start %or% 0)
  for (replicate in seq_len(count)) total <- total + values[, replicate]
  matrix(total, rows)
}

# A row for each of the user's losses. `counted` has a row for each cell.
loss_rows <- function(estimates, plan, truths, counted, wanted, batch) {
  scaled <- sqrt(plan$n) * (by_replicate(estimates, "slopes", ncol(counted)) - c(truths))
  dim(scaled) <- c(nrow(truths), length(counted))
  rownames(scaled) <- plan$design$columns
  places <- which(counted & rep(wanted, each = ncol(truths)))
  seeds <- .Call(ffi_study_seeds, batch)[3L, (places - 1L) %/% nrow(counted) + 1L]
  with_seed(batch$seed, do.call(rbind, lapply(unname(plan$loss), function(loss) {
    replace(numeric(length(counted)), places, loss_values(loss, scaled, places, plan$n, seeds))
  })))
}

# Each call starts from its replicate's seed, so a random loss does not depend on how the study is
# cut into pieces. Seeding is dearer than most losses, and is skipped while the stream is unmoved.
loss_values <- function(loss, scaled, columns, n, seeds) {
  at <- if ("n" %in% names(formals(loss))[-1L]) function(s) loss(s, n = n) else loss
  seeded <- state <- NULL
  values <- lapply(seq_along(columns), function(k) {
    if (!identical(seeds[k], seeded) || !identical(.GlobalEnv$.Random.seed, state)) {
      reseed(seeded <<- seeds[k])
      state <<- .GlobalEnv$.Random.seed
    }
    at(scaled[, columns[k]])
  })
  if (length(values) && is.object(values[[1L]])) values <- lapply(values, plain_values)
  flat <- c(unlist(values, use.names = FALSE), numeric())
  if (any(lengths(values) != 1L) || !is.numeric(flat) || anyNA(flat)) {
    stop_scadrisk("argument", "`loss` must return one number that is not missing.")
  }
  flat
}

# The measures of an estimator's own intervals.
own_measures <- c("coverage", "width")

# Three blocks of rows: whether an estimator's own interval covers, its scaled width, and whether it
# exists. Each has a row for every coefficient, and one for them all.
interval_values <- function(estimates, plan, truths, counted, named) {
  limit <- function(name) matrix(by_replicate(estimates, name, ncol(counted)), nrow(truths))
  lower <- limit("lower")
  upper <- limit("upper")
  given <- !is.na(lower) & !is.na(upper) & rep(counted, each = nrow(truths))
  clash <- intersect(names(plan$loss), own_measures)
  if (length(clash) && any(given[, rep(named, each = ncol(truths))])) {
    stop_scadrisk("argument", "A loss cannot be called `", clash[1L], "`: that column is taken.")
  }
  covered <- given & lower <= c(truths) & c(truths) <= upper
  width <- replace(sqrt(plan$n) * (upper - lower), !given, 0)
  count <- colSums(given)
  rbind(covered, colMeans(covered), width, colSums(width) / pmax(count, 1), given, count > 0)
}
