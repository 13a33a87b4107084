# Every condition has the class scadrisk_<kind>_error (or _warning) and scadrisk_error.
# The kinds of error: "argument", "data", "limit", "memory", "checkpoint", "cluster".
stop_scadrisk <- function(kind, ...) {
  classes <- c(paste0("scadrisk_", kind, "_error"), "scadrisk_error")
  stop(errorCondition(valid_text(paste0(...)), class = classes))
}

warn_scadrisk <- function(kind, ...) {
  classes <- c(paste0("scadrisk_", kind, "_warning"), "scadrisk_warning")
  warning(warningCondition(valid_text(paste0(...)), class = classes))
}

message_scadrisk <- function(kind, ...) {
  classes <- c(paste0("scadrisk_", kind, "_message"), "scadrisk_message", "message", "condition")
  message(structure(list(message = paste0(..., "\n"), call = NULL), class = classes))
}

warn_no_effect <- function(name, why, place = NULL) {
  warn_scadrisk("unused", "`", name, "`", place, " has no effect: ", why, ".")
}

as_scadrisk_error <- function(kind, context, code) {
  tryCatch(code, error = function(error) stop_scadrisk(kind, context, conditionMessage(error)))
}

# Users' text may hold invalid bytes, which R's string functions refuse. They become "<e9>".
valid_text <- function(text) iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")

value_or_reason <- function(code) {
  tryCatch(list(value = code), scadrisk_error = function(e) list(reason = conditionMessage(e)))
}
