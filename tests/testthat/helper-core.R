# For a large matrix, `in_task` chooses between LAPACK and the small kernels.
factorise <- function(kind, a, given = NULL, in_task = FALSE, repeats = 1L,
                      weight = rep(1, nrow(a))) {
  .Call(ffi_factorise, list(
    kind = kind, a = a, given = given, weight = weight, in_task = in_task, repeats = repeats
  ))
}

# Runs code in a new R process, and returns what it prints.
in_new_process <- function(code, env = character()) {
  script <- tempfile(fileext = ".R")
  on.exit(unlink(script))
  writeLines(deparse(code), script)
  system2(
    file.path(R.home("bin"), "Rscript"), c("--no-init-file", shQuote(script)),
    stdout = TRUE, stderr = TRUE, env = env, timeout = 120
  )
}

# Sizes on both sides of the switch to LAPACK, and of the ends of its blocks.
on_both_back_ends <- function(check, sizes = c(1L, 7L, 64L, 65L, 96L, 97L, 193L)) {
  for (p in sizes) {
    set.seed(p)
    x <- matrix(rnorm((2 * p + 5) * p), ncol = p) + rnorm(2 * p + 5)
    for (in_task in c(FALSE, TRUE)) check(x, p, function(...) factorise(..., in_task = in_task))
  }
}

on_linux <- function() {
  testthat::skip_on_cran()
  testthat::skip_if_not(file.exists("/proc/self/task"))
}

# The threads that a cross-validated fit starts in a new process.
threads_started <- function(threads, env = character()) {
  as.integer(in_new_process(env = env, bquote({
    count <- function() length(dir("/proc/self/task"))
    x <- matrix(rnorm(2e4), 400)
    scadrisk <- loadNamespace("scadrisk")
    before <- count()
    control <- scadrisk$scad_control(folds = 40, threads = .(threads))
    fit <- scadrisk$scad_fit(x, x[, 1] + rnorm(400), tune = "cv", control = control)
    cat(count() - before)
  })))
}
