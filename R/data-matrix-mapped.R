# A bigmemory::big.matrix as `x`, read in place. The fit keeps a "scadrisk_mapped" list: `dim`,
# `dimnames`, the backing `file` and its `descriptor` (NULL for a matrix in memory), `columns` if it
# is a reordered view, `rows` and `stored_rows` if it is some of the rows, and the environment
# `state`. That holds the big.matrix objects `attached` so far, the file's `stamp` at the last
# attachment, and a checksum of each column that has been read.

# inherits() would attach the package of an S4 object, or fail if it is not installed.
is_big_matrix <- function(x) class(x)[1L] %in% c("scadrisk_mapped", "big.matrix")

is_mapped <- function(x) is.list(x) && inherits(x, "scadrisk_mapped")

as_mapped <- function(x, name) {
  if (!isS4(x)) {
    return(x)
  }
  check_big_matrix(x, name)
  mapped <- list(dim = as.integer(dim(x)), dimnames = dimnames(x))
  mapped$state <- new.env(parent = emptyenv())
  descriptor <- if (bigmemory::is.filebacked(x)) bigmemory::describe(x)
  folder <- if (!is.null(descriptor)) backing_folder(descriptor@description)
  if (!is.null(folder)) {
    about <- descriptor@description
    about[c("dirname", "rowNames", "colNames")] <- list(paste0(folder, "/"), NULL, NULL)
    descriptor@description <- about
    mapped$descriptor <- descriptor
    mapped$file <- file.path(folder, about$filename)
    mapped$bytes <- 8 * about$totalRows * about$totalCols
    mapped$state$stamp <- file_stamp(mapped)
  }
  mapped$state$attached <- list(x)
  mapped$state$checksums <- rep(NA_real_, mapped$dim[2L])
  structure(mapped, class = "scadrisk_mapped")
}

# bigmemory keeps a folder as it was written, and a relative one may not be from today's working
# directory. Linux lists the files that are mapped. Where none is found this gives NULL, and the
# matrix is read as one in memory.
backing_folder <- function(about) {
  folder <- normalizePath(if (nzchar(about$dirname)) about$dirname else ".", "/", FALSE)
  if (grepl("^([/\\\\~]|[A-Za-z]:)", about$dirname, useBytes = TRUE)) {
    return(folder)
  }
  maps <- if (file.exists("/proc/self/maps")) readLines("/proc/self/maps", warn = FALSE)
  maps <- maps[endsWith(as.character(maps), paste0("/", about$filename))]
  found <- unique(dirname(sub("^[^/]*", "", maps)))
  if (length(found) == 1L) found else if (file.exists(file.path(folder, about$filename))) folder
}

require_bigmemory <- function() {
  if (!requireNamespace("bigmemory", quietly = TRUE)) {
    stop_scadrisk("data", "A big.matrix cannot be read without the bigmemory package.")
  }
}

check_big_matrix <- function(x, name) {
  require_bigmemory()
  refuse <- function(kind, ...) stop_scadrisk(kind, "`", name, "` is a big.matrix ", ...)
  if (bigmemory::is.nil(x@address)) {
    refuse("data", "from another R session. Attach it again with bigmemory::attach.big.matrix().")
  }
  type <- bigmemory::typeof(x)
  if (type != "double" || bigmemory::is.separated(x)) {
    refuse(
      "data", if (type == "double") "with separated columns" else paste("of type", type),
      ", which cannot be read in place. Convert it with ",
      "bigmemory::deepcopy(x, type = \"double\", separated = FALSE)."
    )
  }
  if (max(dim(x)) > .Machine$integer.max) refuse("limit", "with 2^31 or more rows or columns.")
}

stop_mapped <- function(x, problem) {
  what <- if (is.null(x$file)) "The big.matrix" else paste0("The backing file \"", x$file, "\"")
  stop_scadrisk(
    "data", what, " ", problem, ". A fit still has its coefficients and predicts for `newdata`; ",
    "for the rest, restore the data or fit again."
  )
}

# Reading a mapping past the end of its file would end the R process, so this comes before any use.
file_stamp <- function(x) {
  info <- file.info(x$file, extra_cols = FALSE)
  if (is.na(info$size) || info$isdir) stop_mapped(x, "is missing")
  if (info$size < x$bytes) {
    stop_mapped(x, sprintf("is truncated: it has %.0f of its %.0f bytes", info$size, x$bytes))
  }
  as.double(info$ctime)
}

# The big.matrix, attached again if it was saved or its file may have been replaced. Earlier
# attachments are kept, since C code may still be reading them.
attached <- function(x) {
  require_bigmemory()
  state <- x$state
  lost <- bigmemory::is.nil(state$attached[[1L]]@address)
  if (is.null(x$file)) {
    if (lost) stop_mapped(x, "was in the memory of another R session")
  } else if (!identical(stamp <- file_stamp(x), state$stamp) || lost) {
    again <- tryCatch(
      bigmemory::attach.big.matrix(x$descriptor, readonly = TRUE),
      error = function(e) stop_mapped(x, paste0("cannot be attached (", conditionMessage(e), ")"))
    )
    state$attached <- c(list(again), if (!lost) state$attached)
    state$stamp <- stamp
  }
  state$attached[[1L]]
}

# What the C core reads, once these columns of the big.matrix are known to be as they were. Writes
# through a mapping need not change a file's times, so only the contents can tell.
mapped_address <- function(x, columns) {
  state <- x$state
  n <- x$stored_rows %or% x$dim[1L]
  address <- list(address = attached(x)@address, n = n, p = length(state$checksums))
  now <- .Call(ffi_matrix_checksums, list(x = address, columns = columns))
  changed <- columns[which(now != state$checksums[columns])]
  if (length(changed)) {
    stop_mapped(x, paste0("has changed since it was first read, in column ", changed[1L]))
  }
  state$checksums[columns] <- now
  address$rows <- x$rows
  address
}

stored_columns <- function(x, columns) if (is.null(x$columns)) columns else x$columns[columns]

# Called by the C bridge, which reads every column. The state protects a view's copy.
mapped_whole <- function(x) {
  if (is.null(x$columns)) mapped_address(x, seq_len(x$dim[2L])) else x$state$copy <- as.matrix(x)
}

mapped_view <- function(x, columns) {
  x$columns <- stored_columns(x, columns)
  x$dim[2L] <- length(columns)
  if (!is.null(x$dimnames)) x$dimnames[2L] <- list(x$dimnames[[2L]][columns])
  x
}

mapped_rows <- function(x, rows) {
  x$stored_rows <- x$stored_rows %or% x$dim[1L]
  x$rows <- (x$rows %or% seq_len(x$dim[1L]))[rows]
  x$dim[1L] <- length(rows)
  if (!is.null(x$dimnames)) x$dimnames[1L] <- list(x$dimnames[[1L]][rows])
  x
}

# Called by the C bridge.
stop_mapped_layout <- function(unused) {
  stop_scadrisk(
    "data", "Version ", getNamespaceVersion("bigmemory"), " of bigmemory lays a big.matrix out in ",
    "a way that scadrisk cannot read. Update scadrisk."
  )
}

#' @export
dim.scadrisk_mapped <- function(x) x$dim

#' @export
dimnames.scadrisk_mapped <- function(x) x$dimnames

#' @export
`[.scadrisk_mapped` <- function(x, i, j, drop = TRUE) {
  positions <- function(side) stats::setNames(seq_len(x$dim[side]), x$dimnames[[side]])
  rows <- if (missing(i)) positions(1L) else positions(1L)[i]
  columns <- if (missing(j)) positions(2L) else positions(2L)[j]
  if (anyNA(rows) || anyNA(columns)) stop_scadrisk("argument", "A subscript is out of bounds.")
  stored <- stored_columns(x, unname(columns))
  mapped_address(x, stored)
  read <- if (is.null(x$rows)) unname(rows) else x$rows[rows]
  part <- if (length(rows) && length(stored)) attached(x)[read, stored] else double()
  attributes(part) <- list(dim = c(length(rows), length(stored)))
  if (!is.null(x$dimnames)) dimnames(part) <- list(names(rows), names(columns))
  if (drop) drop(part) else part
}

#' @export
as.matrix.scadrisk_mapped <- function(x, ...) x[, , drop = FALSE]

#' @export
print.scadrisk_mapped <- function(x, ...) {
  place <- if (is.null(x$file)) "memory" else encodeString(x$file, quote = "\"")
  cat("A", x$dim[1L], "x", x$dim[2L], "big.matrix in", place, "\n")
  invisible(x)
}
