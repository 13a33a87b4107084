# Measuring one call.

# The best of several batches, each long enough for the clock; a slow call is run once. The time is
# the processor's, so that other work on the machine counts for little.
best_seconds <- function(run, budget = 0.5) {
  time_batch <- function(calls) {
    start <- proc.time()
    for (call in seq_len(calls)) run()
    sum((proc.time() - start)[c("user.self", "sys.self")]) / calls
  }
  calls <- 1
  while ((first <- time_batch(calls)) * calls < 0.03) calls <- 4 * calls
  batches <- min(floor(budget / (first * calls)), 15)
  min(first, vapply(rep(calls, batches), time_batch, 0))
}

# A peer that passes `limit` seconds is stopped, and its time so far is marked `stopped`. If
# SCADRISK_PEER_TIMES names a folder, a time of over three seconds is kept there and used again.
peer_seconds <- function(key, run, limit = Inf) {
  folder <- Sys.getenv("SCADRISK_PEER_TIMES")
  file <- file.path(folder, paste0(make.names(key), ".rds"))
  if (nzchar(folder) && file.exists(file)) {
    return(readRDS(file))
  }
  start <- proc.time()
  setTimeLimit(cpu = limit)
  on.exit(setTimeLimit())
  seconds <- tryCatch(best_seconds(run), error = function(error) {
    setTimeLimit()
    spent <- sum((proc.time() - start)[c("user.self", "sys.self")])
    if (spent < 0.99 * limit) stop(error)
    structure(spent, stopped = TRUE)
  })
  if (nzchar(folder) && seconds > 3) saveRDS(seconds, file)
  seconds
}

# Prints rows, and puts them in a table of vignette("speed"), over those with the same first entry.
record <- function(rows, name) {
  numeric <- vapply(rows, is.double, NA)
  rows[numeric] <- lapply(rows[numeric], signif, 3)
  print(rows, row.names = FALSE)
  path <- file.path("vignettes", "tables", paste0("speed-", name, ".csv"))
  table <- if (file.exists(path)) utils::read.csv(path, check.names = FALSE) else rows
  order <- union(table[[1]], rows[[1]])
  table <- rbind(rows, table)
  utils::write.csv(table[match(order, table[[1]]), ], path, row.names = FALSE)
}

milliseconds <- function(run) 1000 * best_seconds(run)

# Linux only: how far one call raises the resident memory, C's allocations included. The call runs
# in a new process whose malloc keeps no freed blocks for it to reuse.
peak_megabytes <- function(run) {
  file <- tempfile()
  on.exit(unlink(file))
  saveRDS(run, file, compress = FALSE)
  code <- sprintf("source('tools/benchmark/timing.R'); cat(memory_growth(readRDS('%s')))", file)
  as.double(system2(
    file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)),
    stdout = TRUE, env = "MALLOC_MMAP_THRESHOLD_=65536"
  ))
}

memory_growth <- function(run) {
  force(run)
  high_water <- function() {
    as.double(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
  }
  for (package in c("scadrisk", "Matrix", "ncvreg", "picasso", "glmnet")) loadNamespace(package)
  gc()
  writeLines("5", "/proc/self/clear_refs")
  before <- high_water()
  run()
  high_water() - before
}
