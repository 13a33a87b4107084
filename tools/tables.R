# For the scripts whose results a vignette renders.

save_table <- function(name, table) {
  print(table, row.names = FALSE, right = FALSE)
  path <- file.path("vignettes", "tables", paste0(name, ".csv"))
  utils::write.csv(table, path, row.names = FALSE, fileEncoding = "UTF-8")
}

# Runs those of these functions that the command line names, or all.
run_parts <- function(parts) {
  wanted <- commandArgs(TRUE)
  for (part in parts[if (length(wanted)) match.arg(wanted, names(parts), TRUE) else TRUE]) part()
}
