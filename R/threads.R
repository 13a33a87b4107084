# How many threads a computation gets.

check_threads <- function(threads) {
  if (is.null(threads)) threads <- getOption("scadrisk.threads", 2L)
  check_count(threads, "threads", max = 1024)
}

fit_threads <- function(threads) {
  if (is.null(threads) && is.null(getOption("scadrisk.threads"))) 2L else check_threads(threads)
}
