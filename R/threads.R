# How a computation runs: its threads, its progress bar and its failures. The C bridge lowers any
# number of threads to that of the processors, and to one in a forked process.

check_threads <- function(threads) {
  if (is.null(threads)) threads <- getOption("scadrisk.threads")
  if (is.null(threads)) default_threads() else check_count(threads, "threads", 1, 1024)
}

# OpenMP reads its variables once, at start-up; reading them here heeds Sys.setenv() too.
default_threads <- function() {
  limits <- Sys.getenv(c("OMP_NUM_THREADS", "OMP_THREAD_LIMIT"), names = FALSE)
  if (any(nzchar(limits)) && any(grepl("^\\s*0*1\\s*(,|$)", limits))) 1L else 2L
}

# Called by the C bridge once a computation has run for a while, and with NULL to erase the bar.
draw_progress <- function(percent, shown = interactive()) {
  if (!shown) {
    return(invisible())
  }
  width <- max(min(getOption("width") - 10L, 40L), 1L)
  line <- if (is.null(percent)) {
    paste0(strrep(" ", width + 7L), "\r")
  } else {
    percent <- min(percent, 100L)
    sprintf("|%-*s| %3d%%", width, strrep("=", (width * percent) %/% 100L), percent)
  }
  message("\r", line, appendLF = FALSE)
}

# Called by the C bridge.
stop_core <- function(kind) {
  if (kind == "memory") {
    stop_scadrisk("memory", "The request needs more memory than this machine can give.")
  }
  stop_scadrisk(
    "data", "A matrix could not be factorised: its entries overflow, or its eigenvalues did not ",
    "converge. Rescale columns whose values are extremely large or small."
  )
}
