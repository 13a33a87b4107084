# Runs a study in batches of replicates. Where a batch begins and ends depends on neither threads,
# cluster nor truths, and batches are added in order, so none of these changes a digit of a result.

# Numbers held at once: by one batch, and by all the batches of a run of truths.
batch_cells <- 2^22
run_cells <- 2^24

# The engine at any truths, a column each, for one n.
risk_at <- function(design, estimators, truths, reps, seed, n = NULL, level = NULL,
                    comparator = NULL, threads = NULL) {
  design <- settle_intercept(design, estimators)
  study <- list(
    design = design, estimators = estimators, comparator = comparator, reps = reps, seed = seed,
    level = level, contrasts = matrix(0, design$p, 0L), keep = FALSE
  )
  plan <- plan_size(study_sizes(design, n), study, check_threads(threads))
  run_size(plan, unname(truths), list(point = seq_len(ncol(truths))), NULL, function(done) NULL)
}

# Everything that a batch at this n needs. `scored` lists the study's estimators and then, for
# intervals, the full model.
plan_size <- function(n, study, threads) {
  design <- study$design
  full <- has_full_model(design, n, design$intercept)
  if (!full && is.null(study$comparator)) {
    advice <- " Give another `comparator`, such as est_oracle()."
    refuse_without_full_model("The default comparator", design, n, advice)
  }
  if (is.null(study$comparator)) check_lone_rows(design)
  scored <- c(study$estimators, if (full && !is.null(study$level)) list(est_ls()))
  scored <- lapply(unname(scored), function(estimator) {
    with_intervals(compile_estimator(estimator, design, n), design, n, study$level)
  })
  base <- compile_estimator(study$comparator %or% est_ls(), design, n)
  by_rows <- vapply(c(scored, list(base)), function(one) one$by_rows || isTRUE(one$robust), NA)
  if (any(by_rows) || !skips_rows(design, n)) check_row_cells(design, n)
  list(
    design = design, n = n, reps = study$reps, seed = study$seed, scored = scored, base = base,
    names = names(study$estimators), level = study$level, loss = study$loss, keep = study$keep,
    contrasts = study$contrasts, metric = model_error_root(design), threads = threads,
    base_risk = if (is.null(study$comparator)) least_squares_risk(design, n)
  )
}

check_lone_rows <- function(design) {
  if (!is.null(design$x) && family_of(design$family)$has_classes) {
    rows <- which(is_lone_row(design$x, design$intercept))
    if (length(rows)) {
      stop_scadrisk(
        "data", "Maximum likelihood never exists in this design: row ", quote_names(rows), " of ",
        "`x` has a coefficient to itself, as when a level has one row. Leave out such rows."
      )
    }
  }
}

# Leverage 1, to rounding: the full model fits such a row exactly.
is_lone_row <- function(x, intercept) stats::hat(x, intercept) > 1 - 1e-8

has_custom <- function(plan) "custom" %in% vapply(c(plan$scored, list(plan$base)), `[[`, "", "kind")

# Threads meet after each batch, which is slow on a busy machine, so batches are large. R functions
# get smaller ones, for a cluster to share.
batch_size <- function(plan) {
  widest <- max(8 * plan$design$p, if (plan$design$errors == "supplied") plan$n)
  wanted <- max(if (has_custom(plan)) 32 else 250, ceiling(plan$reps / 16))
  as.integer(max(1, min(wanted, plan$reps, 4096, batch_cells %/% widest)))
}

truths_per_run <- function(plan, size) {
  estimators <- length(plan$scored) + 1
  terms <- plan$design$p + ncol(plan$contrasts)
  in_batch <- 2 * estimators * plan$design$p * size
  in_run <- estimators * (plan$reps + (10 * terms + 30) * ceiling(plan$reps / size))
  # A response for each truth is held while a custom estimator runs.
  in_batch <- max(in_batch, if (has_custom(plan)) plan$n)
  max(1, min(batch_cells %/% in_batch, run_cells %/% in_run))
}

chunks <- function(values, size) {
  starts <- seq.int(1L, length(values), by = size)
  lapply(starts, function(start) values[start:min(start + size - 1, length(values))])
}

# Far above its standard error, an estimate's error is rounding and the solver's tolerance.
max_standard_errors <- 1e10

check_resolution <- function(plan, truths) {
  design <- plan$design
  if (is_linear(design) && design$errors != "supplied") {
    signal <- sqrt(plan$n) * max(abs(truths) * sqrt(colSums(plan$metric^2))) / design$sigma
    if (signal > max_standard_errors) {
      stop_scadrisk(
        "limit", "A true coefficient is limited to 1e10 standard errors, beyond which rounding ",
        "hides the noise; here one is ", format(signal, digits = 2L), "."
      )
    }
  }
}

# `labels` is a list of one vector, which names the truths in the tables. `advance` hears how many
# replicates times truths have been done.
run_size <- function(plan, truths, labels, cluster, advance) {
  check_resolution(plan, truths)
  size <- batch_size(plan)
  firsts <- seq.int(1L, plan$reps, by = size)
  workers <- max(length(cluster), 1L)
  runs <- lapply(chunks(seq_len(ncol(truths)), truths_per_run(plan, size)), function(points) {
    # A cluster with more workers than there are batches shares out the truths too.
    parts <- chunks(points, ceiling(length(points) / ceiling(workers / length(firsts))))
    jobs <- Map(list, first = firsts, points = rep(parts, each = length(firsts)))
    batches <- lapply(chunks(jobs, if (is.null(cluster)) 1L else 8L * workers), function(wave) {
      done <- map_batches(cluster, wave, size, plan, truths)
      advance(sum(vapply(done, `[[`, 0, "work")))
      done
    })
    Map(merge_batches, chunks(unlist(batches, FALSE), length(firsts)), list(plan), parts)
  })
  tabulate_size(unlist(runs, FALSE), plan, truths, labels)
}

map_batches <- function(cluster, jobs, ...) {
  if (is.null(cluster)) {
    return(lapply(jobs, run_batch, ...))
  }
  batches <- parallel::parLapply(cluster, jobs, run_batch_on_worker, ...)
  for (batch in batches) if (inherits(batch, "error")) stop(batch)
  batches
}

# The condition comes back whole, with its class.
run_batch_on_worker <- function(...) tryCatch(run_batch(...), error = identity)

check_cluster <- function(cluster) {
  if (is.null(cluster)) {
    return(NULL)
  }
  if (!inherits(cluster, "cluster") || length(cluster) == 0L) {
    stop_scadrisk("argument", "`cluster` must be a cluster, as from parallel::makeCluster().")
  }
  found <- parallel::clusterEvalQ(cluster, {
    if (requireNamespace("scadrisk", quietly = TRUE)) getNamespaceVersion("scadrisk")
  })
  version <- getNamespaceVersion("scadrisk")
  if (!all(vapply(found, identical, NA, version))) {
    stop_scadrisk("argument", "Every worker of `cluster` needs scadrisk ", version, " installed.")
  }
  cluster
}

run_batch <- function(job, size, plan, truths) {
  truths <- truths[, job$points, drop = FALSE]
  count <- min(size, plan$reps - job$first + 1L)
  batch <- draw_batch(plan$design, plan$seed, plan$n, job$first, count)
  estimates <- estimate_batch(
    c(list(plan$base), plan$scored), plan$design, batch, truths, plan$threads
  )
  tally <- .Call(ffi_study_tally, list(
    batch = batch, truths = truths, metric = plan$metric, contrasts = plan$contrasts,
    base = estimates[[1L]]$slopes, estimates = estimates[-1L], threads = plan$threads
  ))
  if (length(plan$loss)) tally <- add_losses(tally, estimates[-1L], plan, truths)
  if (length(plan$double)) tally$double <- double_sums(plan, batch, truths)
  if (plan$keep) tally$kept <- lapply(estimates[1L + seq_along(plan$names)], `[[`, "slopes")
  tally$problem <- unlist(lapply(estimates, `[[`, "problem"))[1L]
  tally$work <- as.double(count) * ncol(truths)
  tally
}

# For each compiled estimator, `slopes`: p x truths x replicates, without dimensions.
estimate_batch <- function(compiled, design, batch, truths, threads) {
  custom <- vapply(compiled, `[[`, "", "kind") == "custom"
  estimates <- vector("list", length(compiled))
  estimates[!custom] <- .Call(ffi_study_simulate, list(
    design = design, batch = batch, truths = truths, estimators = compiled[!custom],
    threads = threads
  ))
  for (i in which(!custom)) estimates[[i]]$critical <- compiled[[i]]$critical
  for (i in which(custom)) estimates[[i]] <- run_custom(compiled[[i]]$fun, design, batch, truths)
  estimates
}

run_custom <- function(fun, design, batch, truths) {
  seeds <- .Call(ffi_study_seeds, batch)[2L, ]
  problem <- NULL
  fail <- function(condition) {
    if (is.null(problem)) problem <<- conditionMessage(condition)
    rep(NA_real_, design$p)
  }
  slopes <- with_seed(batch$seed, lapply(seq_len(batch$count), function(index) {
    rows <- draw_rows(design, batch, truths, index)
    lapply(seq_len(ncol(truths)), function(point) {
      set.seed(seeds[index])
      custom_slopes(tryCatch(fun(rows$x, rows$y[, point]), error = fail), design$columns)
    })
  }))
  list(slopes = unlist(slopes), problem = problem)
}

custom_slopes <- function(value, columns) {
  p <- length(columns)
  if (is.list(value)) value <- tryCatch(stats::coef(value), error = function(error) NULL) %or% value
  value <- drop(plain_values(value))
  if (is.logical(value) && all(is.na(value))) value <- rep(NA_real_, p)
  if (!is.numeric(value) || !length(value) %in% c(p, p + 1L)) {
    stop_scadrisk(
      "argument", "An estimator's function must return ", p, " numbers, one for each column, or a ",
      "model whose coef() they are; it returned ", class(value)[1L], " of length ", length(value),
      "."
    )
  }
  place <- match(columns, names(value))
  as.double(value[if (anyNA(place)) seq_len(p) + length(value) - p else place])
}

# Appends a row of sums and of squares for each of the user's losses.
add_losses <- function(tally, estimates, plan, truths) {
  scaled <- sqrt(plan$n) * (unlist(lapply(estimates, `[[`, "slopes")) - c(truths))
  dim(scaled) <- c(nrow(truths), length(scaled) / nrow(truths))
  rownames(scaled) <- plan$design$columns
  # `scaled` has the truth running fastest, and the tally the replicate.
  shape <- c(ncol(truths), nrow(tally$ratios), length(estimates))
  place <- aperm(array(seq_len(ncol(scaled)), shape), c(2L, 1L, 3L))
  counted <- !is.na(tally$ratios) & col(tally$ratios) <= ncol(truths) * length(plan$names)
  for (name in names(plan$loss)) {
    values <- array(0, dim(counted))
    values[counted] <- loss_values(plan$loss[[name]], scaled, place[counted], plan$n)
    tally$sums <- rbind(tally$sums, colSums(values))
    tally$squares <- rbind(tally$squares, colSums(values^2))
  }
  tally
}

loss_values <- function(loss, scaled, columns, n) {
  at <- if ("n" %in% names(formals(loss))[-1L]) function(s) loss(s, n = n) else loss
  values <- lapply(columns, function(column) at(scaled[, column]))
  if (length(values) && is.object(values[[1L]])) values <- lapply(values, plain_values)
  flat <- c(unlist(values, use.names = FALSE), numeric())
  if (any(lengths(values) != 1L) || !is.numeric(flat) || anyNA(flat)) {
    stop_scadrisk("argument", "`loss` must return one number that is not missing.")
  }
  flat
}

merge_batches <- function(batches, plan, points) {
  part <- function(name) lapply(batches, `[[`, name)
  list(
    points = points, counts = Reduce(`+`, part("counts")), sums = Reduce(`+`, part("sums")),
    squares = Reduce(`+`, part("squares")), problem = unlist(part("problem"))[1L],
    double = if (length(plan$double)) Reduce(`+`, part("double")),
    medians = .Call(ffi_study_medians, list(ratios = part("ratios"), threads = plan$threads)),
    kept = if (plan$keep) {
      lapply(seq_along(plan$names), function(e) unlist(lapply(part("kept"), `[[`, e)))
    }
  )
}

# A bar that appears only once the work has lasted a second.
progress_meter <- function(total, show) {
  started <- proc.time()[["elapsed"]]
  done <- 0
  shown <- function() show && proc.time()[["elapsed"]] - started > 1
  list(
    advance = function(amount) {
      done <<- done + amount
      draw_progress(as.integer(100 * done / total), shown())
    },
    close = function() draw_progress(NULL, shown())
  )
}
