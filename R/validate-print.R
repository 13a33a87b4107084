# Printing the result of scad_validate().

#' @export
print.scad_validation <- function(x, digits = 3L, max_terms = 15L, ...) {
  warn_ignored(...)
  result <- opened(x)
  digits <- check_count(digits, "digits", max = 22)
  max_terms <- check_count(max_terms, "max_terms", min = 0)
  writeLines(c(paste(family_of(result$family)$title, "regression, validated"), ""))
  writeLines(c(format_notes(validation_notes(result)), ""))
  print_text(measure_text(result$measures, result$level, digits))
  if (family_of(result$family)$by_class) {
    write_paragraphs("`brier` is summed over the classes, so it runs from 0 to 2.")
  }
  if (anyNA(result$measures$estimate)) {
    write_paragraphs(paste(
      "A measure is NA where it has no finite value, as when no column is kept or the predictions",
      "separate the outcomes."
    ))
  }
  if (!is.null(result$selected)) print_stability(result, max_terms)
  invisible(x)
}

#' @export
as.data.frame.scad_validation <- function(x, ...) opened(x)$measures

validation_notes <- function(result) {
  scored <- paste0(
    count_of(result$n, "observation"),
    if (length(result$clusters)) paste(" in", count_of(result$clusters, "cluster"))
  )
  refits <- result$refits
  if (is.null(refits)) {
    return(c(Scored = paste0(
      scored, " of `newdata`, by the fit as it stands",
      if (result$left_out > 0L) paste(";", count_of(result$left_out, "incomplete row"), "left out")
    ), Caution = if (isTRUE(result$repeated > 0)) {
      paste(
        "rows of the fit are among these, which flatters it:", with_commas(result$repeated),
        "repeat one"
      )
    }))
  }
  odd <- table(refits$status[refits$status != "ok"])
  c(
    Scored = paste0(scored, ", each held out from both fitting and tuning"),
    Refits = paste0(
      nrow(refits), ", from ", count_of(max(refits$fold), "fold"), " dealt ",
      if (max(refits$repetition) == 1L) "once" else paste(max(refits$repetition), "times"),
      if (length(odd)) paste0("; ", toString(paste(odd, names(odd))), " (see `$refits`)")
    ),
    Folds = if (length(result$kept_whole)) {
      paste("none divides", paste(result$kept_whole, collapse = " or "))
    },
    Caution = if (isTRUE(result$by_interval)) {
      "each row is taken as a subject; if one has several, give `cluster` to the fit"
    }
  )
}

measure_text <- function(measures, level, digits) {
  values <- as.matrix(measures[c("estimate", "lower", "upper")])
  text <- t(apply(values, 1L, function(row) {
    size <- max(abs(row[is.finite(row)]), 0)
    places <- if (size > 0) max(digits - 1 - floor(log10(size)), 0) else 0
    fixed <- sprintf("%.*f", min(places, 20), round(row, places) + 0) # which makes -0 into 0
    if (size > 1e9 || places > digits + 6) format_each(row, digits) else fixed
  }))
  about <- if (is.null(measures$time)) measures$class else format_each(measures$time, 6L)
  about <- paste(if (is.null(measures$time)) " of" else " at", about)
  plain <- is.na(measures$time %or% measures$class %or% NA)
  labels <- paste0(measures$measure, ifelse(rep_len(plain, nrow(text)), "", about))
  `dimnames<-`(text, list(labels, c("Estimate", paste(c("Lower", "Upper"), as_level(level)))))
}

print_stability <- function(result, most) {
  sizes <- stats::quantile(result$refits$terms, c(0.5, 0, 1), na.rm = TRUE, type = 1L)
  selected <- result$selected
  write_paragraphs(paste0(
    "The fit has ", sum(selected$in_fit), " of ", count_of(nrow(selected), "term"),
    ". The refits have a median of ", sizes[1L], ", and from ", sizes[2L], " to ", sizes[3L], "."
  ))
  selected <- selected[selected$share > 0 | selected$in_fit, ]
  shown <- utils::head(selected, most)
  if (nrow(shown) > 0L) {
    cat("\n")
    print_text(`rownames<-`(cbind(
      `Share of refits` = sprintf("%.0f%%", 100 * shown$share),
      `In the fit` = ifelse(shown$forced, "forced", ifelse(shown$in_fit, "yes", "no"))
    ), shown$term))
  }
  write_more(nrow(selected), most, "raise `max_terms`, or see `$selected`")
}
