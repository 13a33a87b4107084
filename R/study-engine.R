# Plans a study at each n, and runs the pieces that are not yet to be had.

# The engine at any truths, a column each, for one n.
risk_at <- function(design, estimators, truths, reps, seed, n = NULL, level = NULL,
                    comparator = NULL, threads = NULL) {
  design <- settle_intercept(design, estimators)
  study <- list(
    design = design, estimators = estimators, comparator = comparator, reps = reps, seed = seed,
    level = level, contrasts = matrix(0, design$p, 0L), keep = FALSE
  )
  plan <- plan_size(study_sizes(design, n), study, check_threads(threads))
  plan <- with_truths(plan, unname(truths), list(point = seq_len(ncol(truths))))
  run_plans(list(plan))[[1L]]
}

# Everything that a piece at this n needs. `scored` lists the study's estimators and then, for
# intervals, the full model, whose key is "".
plan_size <- function(n, study, threads) {
  design <- study$design
  rows <- if (is_custom(design)) NROW(pilot_rows(design, n)$x) else n
  full <- has_full_model(design, rows, design$intercept)
  if (!full && is.null(study$comparator)) {
    advice <- " Give another `comparator`, such as est_oracle()."
    refuse_without_full_model("The default comparator", design, rows, advice)
  }
  if (is.null(study$comparator)) check_lone_rows(design)
  scored <- c(study$estimators, if (full && !is.null(study$level)) list(est_ls()))
  scored <- lapply(unname(scored), compile_for_study, design, n, study$level)
  base <- compile_for_study(study$comparator %or% est_ls(), design, n, study$level, FALSE)
  by_rows <- vapply(c(scored, list(base)), function(one) one$by_rows || isTRUE(one$robust), NA)
  if (any(by_rows) || !skips_rows(design, n)) check_row_cells(design, n)
  list(
    design = design, n = n, full = full, reps = study$reps, seed = study$seed, scored = scored,
    base = base, names = names(study$estimators),
    keys = c(names(study$estimators), "")[seq_along(scored)],
    level = study$level, loss = study$loss, keep = study$keep, contrasts = study$contrasts,
    metric = if (!is_custom(design)) model_error_root(design), threads = threads,
    base_risk = if (is.null(study$comparator)) least_squares_risk(design, n)
  )
}

# `labels` is a list of one vector, which names the truths in the pieces and the tables.
with_truths <- function(plan, truths, labels) {
  check_resolution(plan, truths)
  c(plan, list(truths = truths, labels = labels))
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

# For each plan, its tables and, if they are to be `retained`, its `pieces`. `held` are pieces from
# before, and `store` is called with each new one.
run_plans <- function(plans, held = list(), cluster = NULL, store = NULL, retained = FALSE,
                      progress = FALSE) {
  runs <- unlist(Map(plan_runs, plans, seq_along(plans)), recursive = FALSE)
  wanted <- max(if (is.null(store)) 1L else stored_pieces, 8L * count_workers(cluster))
  parts <- ceiling(wanted / sum(lengths(lapply(runs, `[[`, "ends"))))
  by_run <- lapply(runs, run_tasks, held, parts)
  tasks <- unlist(by_run, recursive = FALSE)
  run_of <- rep(seq_along(runs), lengths(by_run))
  work <- vapply(tasks, task_work, 0)
  due <- which(work > 0)
  size_of <- vapply(runs, `[[`, 0L, "size")[run_of]
  for (k in unique(size_of[due])) {
    plans[[k]]$metric <- plans[[k]]$metric %or% custom_metric(plans[[k]]$design, plans[[k]]$n)
  }
  meter <- progress_meter(sum(work), progress)
  on.exit(meter$close())

  # A run is merged as soon as it is whole, which frees its pieces.
  pieces <- vector("list", length(tasks))
  merged <- vector("list", length(runs))
  waiting <- tabulate(run_of[due], length(runs))
  settle <- function(r) {
    own <- which(run_of == r)
    whole <- Map(function(piece, task) piece %or% held_part(task), pieces[own], tasks[own])
    merged[[r]] <<- merge_run(whole, runs[[r]], plans[[runs[[r]]$size]], retained)
    pieces[own] <<- list(NULL)
  }
  job <- function(k) {
    task <- tasks[[due[k]]]
    task$earlier <- held_part(task)
    list(size = size_of[due[k]], task = task[names(task) != "source"])
  }
  finish <- function(k, piece) {
    if (!is.null(store)) store(piece)
    r <- run_of[due[k]]
    pieces[[due[k]]] <<- piece
    waiting[r] <<- waiting[r] - 1L
    if (waiting[r] == 0L) settle(r)
    meter$advance(work[due[k]])
  }
  for (r in which(waiting == 0L)) settle(r)
  work_through(cluster, plans, length(due), job, finish)
  Map(tabulate_size, unname(split(merged, vapply(runs, `[[`, 0L, "size"))), plans)
}

# A study with a checkpoint is cut into at least this many pieces, if its truths allow.
stored_pieces <- 64L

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
