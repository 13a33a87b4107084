# A folder of finished pieces. Each is a file that is named by its MD5 sum and gets that name only
# once it is whole, so a process may be killed at any moment, and several may share the folder.

piece_pattern <- "^piece-([0-9a-f]{32})[.]rds$"

# The `pieces` that are there, the `seed` of the study, and a function to `store` another piece.
open_checkpoint <- function(folder, study, own_seed) {
  folder <- check_folder(folder)
  files <- list.files(folder, piece_pattern, full.names = TRUE)
  sums <- sub(piece_pattern, "\\1", basename(files))
  damaged <- basename(files)[(tools::md5sum(files) %|% "") != sums]
  if (length(damaged)) {
    stop_scadrisk(
      "checkpoint", "The checkpoint \"", folder, "\" has ", count_of(length(damaged), "file"),
      " that cannot be read whole: ", quote_names(damaged), ". Delete only what is damaged and ",
      "run the study again: the other pieces are then used."
    )
  }
  digests <- function(parts) vapply(parts, digest_in, "", folder)
  own <- list(
    version = own_version(), seed = study$seed,
    parts = digests(study_identity(study)), estimators = digests(lapply(study$estimators, essence))
  )
  pieces <- lapply(files, function(file) {
    saved <- readRDS(file)
    c(saved$piece[piece_header], list(study = saved$study, read = piece_reader(file)))
  })
  if (!own_seed && length(pieces)) own$seed <- pieces[[1L]]$study$seed
  for (piece in pieces) check_same_study(piece$study, own, folder)
  if (length(pieces)) {
    message_scadrisk(
      "checkpoint", "Resuming from ", count_of(length(pieces), "piece"), " in \"", folder, "\"",
      if (!own_seed) paste(", with their seed", own$seed), "."
    )
  }
  store <- function(piece) {
    own$estimators <- own$estimators[names(own$estimators) %in% piece$keys]
    store_piece(list(study = own, piece = piece), folder)
  }
  list(pieces = pieces, seed = own$seed, store = store)
}

piece_reader <- function(file) {
  force(file)
  function() with_checkpoint_errors("read", dirname(file), readRDS(file))$piece
}

check_folder <- function(folder) {
  if (!is.character(folder) || length(folder) != 1L || is.na(folder) || !nzchar(folder)) {
    stop_scadrisk("argument", "`checkpoint` must be the name of a folder.")
  }
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  if (!dir.exists(folder)) {
    stop_scadrisk("checkpoint", "\"", folder, "\" is not a folder, and cannot be made one.")
  }
  normalizePath(folder, "/") # the user's code may change the working directory
}

check_same_study <- function(saved, own, folder) {
  shared <- intersect(names(saved$estimators), names(own$estimators))
  differs <- c(
    if (!identical(saved$version, own$version)) paste0("version of scadrisk (", saved$version, ")"),
    if (!identical(saved$seed, own$seed)) paste0("`seed` (", saved$seed, ")"),
    sprintf("`%s`", names(own$parts)[(own$parts != saved$parts[names(own$parts)]) %|% TRUE]),
    sprintf("estimator `%s`", shared[own$estimators[shared] != saved$estimators[shared]])
  )
  if (length(differs)) {
    stop_scadrisk(
      "checkpoint", "The checkpoint \"", folder, "\" is of another study, which differs in its ",
      toString(differs), ". Nothing in it was changed. Give this study a folder of its own."
    )
  }
}

# R reports most failures of a file as warnings.
with_checkpoint_errors <- function(verb, folder, code) {
  reasons <- NULL
  note <- function(condition) {
    reasons <<- c(reasons, conditionMessage(condition))
    if (inherits(condition, "warning")) invokeRestart("muffleWarning")
  }
  value <- tryCatch(withCallingHandlers(code, warning = note), error = note)
  if (length(reasons)) {
    stop_scadrisk(
      "checkpoint", "The checkpoint \"", folder, "\" could not be ", verb, " (", reasons[1L], "). ",
      "Its finished pieces are safe: once there is room and access, the same call resumes."
    )
  }
  value
}

write_bytes <- function(bytes, file) {
  connection <- file(file, "wb", raw = TRUE)
  on.exit(close(connection))
  writeBin(bytes, connection)
}

# Calls use(file, sum) on a scratch file that holds the `bytes`.
with_written <- function(bytes, folder, use) {
  scratch <- tempfile("unfinished-", folder)
  on.exit(unlink(scratch, expand = FALSE))
  with_checkpoint_errors("written", folder, {
    write_bytes(bytes, scratch)
    if (!identical(file.size(scratch), as.double(length(bytes)))) stop("the disk may be full")
    use(scratch, unname(tools::md5sum(scratch)))
  })
}

store_piece <- function(saved, folder) {
  with_written(serialize(saved, NULL), folder, function(file, sum) {
    file.rename(file, file.path(folder, paste0("piece-", sum, ".rds")))
  })
}

# R sums only files, and writing these shows at once whether the folder can be written. Format 2
# spells out compact sequences, and its first 14 bytes hold R's version.
digest_in <- function(value, folder) {
  with_written(serialize(value, NULL, version = 2L)[-(1:14)], folder, function(file, sum) sum)
}
