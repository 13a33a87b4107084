# A study's work, cut so that no way of sharing, resuming or growing it changes a digit.
#
# A cell is an estimator at one n and one truth. Its replicates are summed one by one within blocks,
# and then the blocks in order. Where a block ends depends on the design, on n and on whether R runs
# the estimator, and on nothing else. A piece holds, for a rectangle of cells with the truth running
# fastest, the replicates from `first`, where a block begins, to `last`:
#
#   n, labels, keys   its sample size, truths and estimators
#   counts, problems  for each cell, the replicates that count and the first error
#   sums, squares     a column for each cell: the rows of src/study/tally.h, then the losses, then
#                     those of interval_values() if R runs the estimators
#   ratios, kept      a row for each replicate: a column, and p columns, for each cell
#
# A piece that stops inside a block can be continued. One that starts at 1 may hold several blocks.

# Numbers held at once: by one piece, and by all the pieces of a run.
batch_cells <- 2^22
run_cells <- 2^24

chunks <- function(values, size) {
  starts <- seq.int(1L, length(values), by = size)
  lapply(starts, function(start) values[start:min(start + size - 1, length(values))])
}

# Threads meet after each block, which is slow on a busy machine, so blocks are large, and grow with
# the replicates before them. R's are smaller, for a cluster to share. The last may pass `reps`.
block_ends <- function(plan, in_r) {
  widest <- max(8 * plan$design$p, if (plan$design$errors == "supplied") plan$n)
  sizes <- (if (in_r) 10 else 250) * rep(2^(0:4), c(32L, 16L, 16L, 16L, 1L))
  sizes <- pmin.int(sizes, max(1, batch_cells %/% widest))
  largest <- sizes[length(sizes)]
  ends <- cumsum(c(sizes, rep(largest, max(0, ceiling((plan$reps - sum(sizes)) / largest)))))
  ends[seq_len(match(TRUE, ends >= plan$reps))]
}

truths_per_run <- function(plan, ends, in_r) {
  estimators <- length(plan$scored) + 1
  terms <- plan$design$p + ncol(plan$contrasts)
  size <- max(diff(c(0, pmin.int(ends, plan$reps))))
  # While R runs an estimator it holds intervals too, and a response for each truth.
  in_batch <- max((if (in_r) 8 else 2) * estimators * plan$design$p * size, if (in_r) plan$n)
  in_run <- estimators * (plan$reps + (10 * terms + 30) * length(ends))
  max(1, min(batch_cells %/% in_batch, run_cells %/% in_run))
}

# A run is a rectangle of cells that share their blocks, and whose pieces fit in memory together.
plan_runs <- function(plan, size) {
  in_r <- vapply(plan$scored, runs_in_r, NA) | runs_in_r(plan$base)
  unlist(recursive = FALSE, lapply(unique(in_r), function(kind) {
    ends <- block_ends(plan, kind)
    scored <- which(in_r == kind)
    lapply(chunks(seq_len(ncol(plan$truths)), truths_per_run(plan, ends, kind)), function(points) {
      list(
        size = size, n = plan$n, reps = plan$reps, in_r = kind, ends = ends, points = points,
        labels = plan$labels[[1L]][points], scored = scored, keys = plan$keys[scored]
      )
    })
  }))
}

# The pieces that make up a run, in the order of their blocks. Each has as its `source` the one of
# those `held` that reaches furthest, if any. Work that is left is cut into `parts` by truth.
run_tasks <- function(run, held, parts) {
  held <- Filter(function(piece) piece$n == run$n && piece$last <= run$reps, held)
  held <- held[order(vapply(held, `[[`, 0, "last"))]
  starts <- vapply(held, `[[`, 0, "first")
  done <- matrix(0, length(run$points), length(run$scored))
  block_tasks <- function(first, end) {
    source <- array(0L, dim(done))
    for (k in which(starts == first)) {
      source[run$labels %in% held[[k]]$labels, run$keys %in% held[[k]]$keys] <- k
    }
    tasks <- list()
    open <- done < first
    for (k in unique(source[open])) {
      piece <- if (k > 0L) held[[k]]
      last <- max(end, piece$last)
      done[open & source == k] <<- last
      whole <- identical(last, piece$last)
      for (cells in rectangles(open & source == k, if (whole) 1L else parts)) {
        tasks[[length(tasks) + 1L]] <- list(
          n = run$n, first = first, last = last, in_r = run$in_r, source = piece,
          points = run$points[cells$rows], labels = run$labels[cells$rows],
          scored = run$scored[cells$columns], keys = run$keys[cells$columns]
        )
      }
    }
    tasks
  }
  firsts <- c(1, run$ends[-length(run$ends)] + 1)
  unlist(Map(block_tasks, firsts, pmin.int(run$ends, run$reps)), recursive = FALSE)
}

# Covers the TRUE entries of a matrix, cutting the rows of each rectangle into up to `parts`.
rectangles <- function(flags, parts) {
  found <- list()
  while (any(flags)) {
    rows <- flags[, match(TRUE, colSums(flags) > 0)]
    columns <- which(colSums(flags != rows) == 0)
    flags[, columns] <- FALSE
    cut <- chunks(which(rows), ceiling(sum(rows) / parts))
    found <- c(found, lapply(cut, function(rows) list(rows = rows, columns = columns)))
  }
  found
}

# Replicates times cells that are still to be run.
task_work <- function(task) {
  (task$last - (task$source$last %or% (task$first - 1))) * length(task$points) * length(task$scored)
}

piece_header <- c("n", "labels", "keys", "first", "last")

# The places of the cells of `part` among those of `whole`.
cell_places <- function(part, whole) {
  before <- length(whole$labels) * (match(part$keys, whole$keys) - 1L)
  match(part$labels, whole$labels) + rep(before, each = length(part$labels))
}

kept_places <- function(cells, p) seq_len(p) + rep(p * (cells - 1), each = p)

# The task's cells of its source, if it has one. A source on disk has a function to `read` it.
held_part <- function(task) {
  piece <- task$source
  if (is.null(piece)) {
    return(NULL)
  }
  if (!is.null(piece$read)) piece <- piece$read()
  cells <- cell_places(task, piece)
  if (!is.null(piece$kept)) {
    p <- ncol(piece$kept) / length(piece$counts)
    piece$kept <- piece$kept[, kept_places(cells, p), drop = FALSE]
  }
  for (name in c("counts", "problems")) piece[[name]] <- piece[[name]][cells]
  for (name in c("sums", "squares", "ratios")) piece[[name]] <- piece[[name]][, cells, drop = FALSE]
  replace(piece, c("labels", "keys"), task[c("labels", "keys")])
}

# One piece from several, in the order of their blocks, that together cover the run's cells.
join_pieces <- function(pieces, run, p) {
  first <- pieces[[1L]]$first
  last <- max(vapply(pieces, `[[`, 0, "last"))
  count <- length(run$labels) * length(run$keys)
  counts <- numeric(count)
  problems <- rep(NA_character_, count)
  sums <- squares <- matrix(0, nrow(pieces[[1L]]$sums), count)
  ratios <- matrix(0, last - first + 1, count)
  kept <- if (!is.null(pieces[[1L]]$kept)) matrix(0, last - first + 1, p * count)
  for (piece in pieces) {
    cells <- cell_places(piece, run)
    rows <- (piece$first - first + 1):(piece$last - first + 1)
    counts[cells] <- counts[cells] + piece$counts
    problems[cells] <- first_problems(problems[cells], piece$problems)
    sums[, cells] <- sums[, cells] + piece$sums
    squares[, cells] <- squares[, cells] + piece$squares
    ratios[rows, cells] <- piece$ratios
    if (!is.null(kept)) kept[rows, kept_places(cells, p)] <- piece$kept
  }
  list(
    n = run$n, labels = run$labels, keys = run$keys, first = first, last = last, counts = counts,
    problems = problems, sums = sums, squares = squares, ratios = ratios, kept = kept
  )
}

# A run's totals. What is `retained` is a piece for its whole blocks and one for the rest, without
# the estimates, which the study holds itself.
merge_run <- function(pieces, run, plan, retained) {
  open <- vapply(pieces, `[[`, 0, "first") > max(0, run$ends[run$ends <= run$reps])
  pieces <- Filter(length, list(pieces[!open], pieces[open]))
  pieces <- lapply(pieces, join_pieces, run, plan$design$p)
  part <- function(name) lapply(pieces, `[[`, name)
  total <- list(
    points = run$points, scored = run$scored, counts = Reduce(`+`, part("counts")),
    sums = Reduce(`+`, part("sums")), squares = Reduce(`+`, part("squares")),
    problems = Reduce(first_problems, part("problems")), kept = do.call(rbind, part("kept")),
    medians = .Call(ffi_study_medians, list(ratios = part("ratios"), threads = plan$threads)),
    pieces = if (retained) lapply(pieces, function(piece) piece[names(piece) != "kept"])
  )
  if (run$in_r) {
    own <- seq_len(nrow(total$sums)) > nrow(total$sums) - 3L * (plan$design$p + 1L)
    rows <- function(wanted) lapply(total[c("sums", "squares")], `[`, wanted, TRUE, drop = FALSE)
    total$intervals <- interval_moments(rows(own)$sums, rows(own)$squares, total$counts)
    total[c("sums", "squares")] <- rows(!own)
  }
  total
}

first_problems <- function(earlier, later) {
  replace(earlier, is.na(earlier), later[is.na(earlier)])
}
