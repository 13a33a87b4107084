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
