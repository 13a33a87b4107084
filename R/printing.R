# What the printouts and messages of every area share.

with_commas <- function(count) {
  format(count, big.mark = ",", scientific = any(count >= 1e15), trim = TRUE)
}

count_of <- function(count, noun) paste0(with_commas(count), " ", noun, if (count != 1) "s")

# `a`, `b`, `c` and 4 more
quote_names <- function(names, most = 5L) {
  shown <- paste0("`", utils::head(names, most), "`", collapse = ", ")
  if (length(names) > most) paste(shown, "and", length(names) - most, "more") else shown
}

format_each <- function(values, digits = 3L) vapply(values, format, "", digits = digits)

# Printing a list hands its options to every element, which is no cause to stop.
warn_ignored <- function(...) {
  if (...length() > 0L) warn_no_effect(c(...names(), "...")[1L], "print() does not take it here")
}

write_paragraphs <- function(paragraphs) {
  for (text in paragraphs) writeLines(c("", strwrap(text, getOption("width"))))
}

# Each note as wrapped text beside its name.
format_notes <- function(notes) {
  width <- max(nchar(names(notes))) + 2L
  lines <- Map(strwrap, notes,
    initial = formatC(paste0(names(notes), ":"), width = -width), prefix = strrep(" ", width),
    width = max(getOption("width"), 50L) - width
  )
  unlist(lines, use.names = FALSE)
}

print_text <- function(table) print.default(table, quote = FALSE, right = TRUE, print.gap = 2L)

# Follows the first `most` of `count` items.
write_more <- function(count, most, advice) {
  if (count > most) cat("... and ", count - most, " more: ", advice, ".\n", sep = "")
}

# The first rows of a character matrix.
print_rows <- function(table, most) {
  cat("\n")
  print_text(utils::head(table, most))
  write_more(nrow(table), most, "raise `max_coefficients`")
}

write_wrapped <- function(text) {
  writeLines(strwrap(text, width = getOption("width"), exdent = 2L))
}

# Enough digits to show the distance from 100%.
as_level <- function(level) {
  paste0(format(100 * level, digits = 2 + max(0, ceiling(-log10(1 - level)) - 1)), "%")
}

# Okabe and Ito's colours, without yellow and grey.
path_colours <- function(count) {
  rep_len(unname(grDevices::palette.colors(8L, "Okabe-Ito"))[c(6L, 7L, 4L, 8L, 2L, 3L, 1L)], count)
}
