# Fits seeded random problems and recomputes each fit's stationarity in plain R.
# Every tenth is one of the special kinds in tests/testthat/helper-random-problems.R.
# Run from the package root: Rscript tools/fuzz.R [problems = 10000]
library(scadrisk)
source("tests/testthat/helper-stationarity.R")
source("tests/testthat/helper-classes.R")
source("tests/testthat/helper-random-problems.R")

seeds <- seq_len(as.integer(c(commandArgs(TRUE), 10000)[1]))
seconds <- numeric(length(seeds))
verdicts <- character(length(seeds))
for (seed in seeds) {
  seconds[seed] <- system.time(gcFirst = FALSE, {
    verdicts[seed] <- tryCatch(
      random_verdict(seed, special = seed %% 10 == 3),
      error = function(error) paste("FAULT:", conditionMessage(error))
    )
  })[["elapsed"]]
}
print(as.data.frame(table(verdicts)), right = FALSE)
for (verdict in unique(grep("FAULT|max_iter", verdicts, value = TRUE))) {
  cat(verdict, "at seeds", utils::head(seeds[verdicts == verdict], 30), "\n")
}
cat("Slowest: seed", which.max(seconds), "in", max(seconds), "s\n")
quit(status = any(startsWith(verdicts, "FAULT")))
