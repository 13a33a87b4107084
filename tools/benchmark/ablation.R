# What each of the solver's accelerators gains: the time of the C core without it over the time with
# it, and the same for the work that the core counts. src/solver/README.md has the table.
#   Rscript tools/benchmark/ablation.R [--installed] [pattern of accelerators]
# --installed uses the installed package, which must have been built with -DSCADRISK_ABLATION.
source("tools/setup.R")
source("tools/benchmark/workloads.R")
arguments <- commandArgs(TRUE)

if ("--measure" %in% arguments) {
  measure <- function(problem) {
    if (isS4(problem$data$x)) loadNamespace("Matrix")
    seconds <- numeric()
    while (sum(seconds) < 0.05) {
      time <- system.time(result <- .Call(scadrisk:::ffi_fit, problem), gcFirst = FALSE)
      seconds <- c(seconds, time[["user.self"]] + time[["sys.self"]])
    }
    c(seconds = min(seconds), cost = result$work$cost)
  }
  saveRDS(sapply(readRDS(arguments[2]), measure), arguments[3])
  quit()
}

if (!"--installed" %in% arguments) {
  flags <- tempfile()
  writeLines("CPPFLAGS += -DSCADRISK_ABLATION", flags)
  Sys.setenv(R_MAKEVARS_USER = flags)
  unlink(dir("src", "\\.o$", full.names = TRUE, recursive = TRUE))
  use_checkout()
  unlink(dir("src", "\\.o$", full.names = TRUE, recursive = TRUE))
}

whole_path <- function(make, ratio, ...) {
  given <- list(lambda = scadrisk::lambda_path(100, ratio), tune = "none", ...)
  function() c(make(), list(ours = given))
}
small_factor <- function() {
  frame <- data.frame(matrix(rnorm(15000), 3000), f = factor(sample.int(300, 3000, TRUE)))
  y <- rpois(3000, exp(0.3 * frame$X1 + rnorm(300, sd = 0.5)[frame$f]))
  list(x = frame, y = y, family = "poisson")
}
workloads <- c(
  default_workloads[c("600 x 590", "logistic 1,000 x 200", "Poisson 300 x 3,000")],
  default_workloads["Cox 1,000 x 200"], fresh_default_workloads["Boston, all interactions"],
  argument_workloads[c(
    "lymphoma genes, two classes", "lymphoma, alpha 0.5", "lymphoma, alpha 0",
    "Khan genes, 4 classes", "prostate, one gene, alpha 0.2",
    "prostate, one gene on the others", "tecator spectra, alpha 0.1"
  )],
  list(
    "logistic 10,000 x 50" = default_task(10000, 50, 10, "binomial"),
    "Poisson 5,000 x 60" = default_task(5000, 60, 10, "poisson"),
    "Cox, genes, alpha 0" = with_arguments(default_task(60, 1000, 5, "cox"), alpha = 0),
    "factor of 300 levels" = small_factor,
    "path, 500 x 450" = whole_path(simulated(500, 450), 0.001),
    "path, 200 x 20,000" = whole_path(simulated(200, 20000), 0.05),
    "path, equicorrelated" = whole_path(simulated(300, 3000, rho = 0.8, pattern = "equal"), 0.01),
    "path, sparse" = whole_path(simulated(2000, 4000, density = 0.01, strength = 0.2), 0.05),
    "path, sparse logistic lasso" =
      whole_path(simulated(2000, 4000, "binomial", density = 0.01), 0.02, a = Inf),
    "path, logistic groups" =
      whole_path(simulated(1000, 500, "binomial"), 0.05, group = rep(1:100, each = 5)),
    "path, lasso of 5 classes" = whole_path(function() {
      x <- correlated_columns(200, 2000, 0.5, "ar")
      as_task(x, factor(max.col(x[, 1:5 * 10] + rlogis(1000))), "multinomial")
    }, 0.05, a = Inf)
  )
)
problems <- tempfile()
saveRDS(file = problems, compress = FALSE, lapply(workloads, function(make) {
  set.seed(1)
  task <- make()
  given <- c(list(task$x, task$y, family = task$family), task$ours)
  fit <- suppressWarnings(do.call(scadrisk::scad_fit, given))
  replace(scadrisk:::core_arguments(fit$data, fit$settings), "threads", 1L)
}))

without <- function(name) {
  out <- tempfile()
  system2(
    file.path(R.home("bin"), "Rscript"),
    c("tools/benchmark/ablation.R", "--measure", problems, out),
    env = paste0("SCADRISK_WITHOUT_", name, "=1")
  )
  readRDS(out)
}

code <- unlist(lapply(dir("src", "\\.[ch]$", full.names = TRUE, recursive = TRUE), readLines))
guarded <- unlist(regmatches(code, gregexpr("(?<=USES\\()[A-Z_]+", code, perl = TRUE)))
pattern <- c(setdiff(arguments, "--installed"), "")[1]
with_all <- (without("NOTHING") + without("NOTHING")) / 2
for (name in grep(pattern, setdiff(guarded, "NAME"), value = TRUE)) {
  gain <- without(name) / with_all
  cat(sprintf(
    "%-20s time %.2f, at most %5.2f (%s); work %.2f, at most %5.2f (%s)\n", name,
    exp(mean(log(gain[1, ]))), max(gain[1, ]), names(which.max(gain[1, ])),
    exp(mean(log(gain[2, ]))), max(gain[2, ]), names(which.max(gain[2, ]))
  ))
}
