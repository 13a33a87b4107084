# Values as other packages hold them, turned into plain ones that belong to the fit.

`%or%` <- function(value, otherwise) if (is.null(value)) otherwise else value

`%|%` <- function(values, otherwise) replace(values, is.na(values), otherwise)

# data.table sorts, renames and assigns in place, so what a fit keeps of a user's vector is a copy.
unshared <- function(value) {
  if (is.data.frame(value)) {
    list2DF(lapply(stats::setNames(nm = c(names(value))), function(j) unshared(value[[j]])))
  } else if (is.atomic(value) && is.null(dim(value)) && length(value) > 0L) {
    `attributes<-`(.subset(value, TRUE), attributes(value))
  } else {
    value
  }
}

# Up to here a double prints, and so labels, every digit of a whole number.
largest_label <- 1e15

# The bits of an integer64 mean nothing as a double, and its arithmetic rounds to whole numbers.
# With `labels`, values that a double would merge stay as they are.
plain_values <- function(value, labels = FALSE) {
  if (isS4(value)) {
    return(plain_s4(value))
  }
  if (!inherits(value, "integer64")) {
    return(if (inherits(value, spss_classes)) without_missing_codes(value) else value)
  }
  if (!requireNamespace("bit64", quietly = TRUE)) {
    stop_scadrisk("data", "Values of class integer64 cannot be read without the bit64 package.")
  }
  # bit64 warns that digits past the sixteenth are lost, as they are from any number.
  numbers <- suppressWarnings(as.double(value))
  if (labels && any(abs(numbers) >= largest_label, na.rm = TRUE)) {
    return(value)
  }
  shape <- attributes(value)
  `attributes<-`(numbers, shape[names(shape) %in% c("dim", "dimnames", "names")])
}

spss_classes <- c("haven_labelled_spss", "labelled_spss")

# SPSS declares some codes to be missing. The labels stay, for a formula's haven::as_factor().
without_missing_codes <- function(value) {
  codes <- as.vector(unclass(value))
  range <- attr(value, "na_range", exact = TRUE)
  declared <- codes %in% attr(value, "na_values", exact = TRUE)
  if (!is.null(range)) declared <- declared | codes >= range[1L] & codes <= range[2L]
  `attributes<-`(replace(codes, which(declared), NA), attributes(value))
}

# A Matrix as an ordinary matrix, and a class that extends a vector or matrix as that.
plain_s4 <- function(value) {
  if (is_from_matrix(value)) {
    as.matrix(value)
  } else if (is.atomic(value) && !is.factor(value)) {
    methods::getDataPart(value)
  } else {
    value
  }
}

# An object read from a file may arrive before the Matrix package is loaded.
is_from_matrix <- function(value) {
  if (identical(attr(class(value), "package"), "Matrix")) loadNamespace("Matrix")
  inherits(value, "Matrix") || inherits(value, "sparseVector")
}

# "double" or "integer" for each element of a list that is a bare vector of numbers, or else NA.
plain_types <- function(columns) .Call(ffi_plain_types, columns)

# plain_values() for each column of a data frame or list.
plain_columns <- function(data, labels = TRUE) {
  others <- which(is.na(plain_types(data)))
  classes <- c("integer64", spss_classes)
  foreign <- if (length(others)) others[vapply(.subset(data, others), inherits, NA, classes)]
  if (length(foreign) == 0L) {
    return(data)
  }
  columns <- unclass(data)
  columns[foreign] <- lapply(columns[foreign], plain_values, labels)
  `oldClass<-`(columns, if (is.data.frame(data)) "data.frame")
}

# Text for each value. A factor's level NA, as from addNA(), is a label and not a missing value.
as_labels <- function(value) {
  if (is.factor(value)) {
    replace(levels(value), is.na(levels(value)), missing_label)[value]
  } else {
    c(as.character(plain_values(value, labels = TRUE)))
  }
}

missing_label <- "<NA>"

# Labels that differ only in case, spaces or encoding are usually one label, mistyped.
check_similar_labels <- function(labels, name) {
  # Bytes that are not UTF-8 are most often Latin-1.
  text <- enc2utf8(labels)
  foreign <- !validEnc(labels)
  if (any(foreign)) text[foreign] <- iconv(labels[foreign], "latin1", "UTF-8")
  for (space in c(" ", "\t", "\u00a0")) text <- gsub(space, "", text, fixed = TRUE)
  keys <- tolower(substr(text, 1L, nchar(text) - endsWith(text, ".")))
  if (any(!nzchar(text))) {
    warn_scadrisk(
      "labels", "`", name, "` has a blank label, which is taken as a label like any other. If ",
      "those values are missing, make them NA, as `read.csv(na.strings = c(\"NA\", \"\"))` does."
    )
  }
  first <- anyDuplicated(keys)
  if (first > 0L) {
    alike <- encodeString(labels[keys %in% keys[first]], quote = "\"")
    warn_scadrisk(
      "labels", "`", name, "` has the labels ", paste(alike, collapse = " and "), ", which differ ",
      "only in case, spaces, a full stop or encoding. They are taken as different; if they are ",
      "not, recode them."
    )
  }
}

describe_type <- function(x) {
  if (length(dim(x)) > 2L) {
    return("an array")
  }
  if (is.object(x)) paste("of class", class(x)[1L]) else paste("of type", typeof(x))
}
