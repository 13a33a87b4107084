# What summary() and anova() print of tests and of double selection.

discovery_rate <- 0.1

sparsity_assumption <- paste(
  "This assumes that few columns matter: a handful of them must account for what the others say",
  "about the response, and about each term."
)

by_evidence <- function(tests) order(tests$status != "forced", tests$p.value)

format_known <- function(values, digits = 2L) {
  if (!is.null(values)) ifelse(is.na(values), "", format_each(values, digits))
}

print_tests <- function(tests, digits) {
  if (nrow(tests) == 0L) {
    return(writeLines("No term is selected or forced in."))
  }
  shown <- cbind(
    df = tests$df, statistic = format_known(tests$statistic, digits),
    p.value = format_known(tests$p.value), q.value = format_known(tests$q.value),
    p.straight = format_known(tests$p.straight),
    ` ` = format(ifelse(tests$status == "forced", "forced in", ""))
  )
  print.default(`rownames<-`(shown, rownames(tests)), quote = FALSE, right = TRUE, print.gap = 2L)
}

# `among` is given if the tests are those of the selected terms.
describe_discoveries <- function(tests, among = NULL) {
  ranked <- sum(tests$status != "forced")
  found <- rownames(tests)[intersect(by_evidence(tests), which(tests$q.value <= discovery_rate))]
  if (ranked > 0L) {
    paste0(
      "Discoveries at a false discovery rate of ", as_level(discovery_rate), ": ", length(found),
      " of ", count_of(ranked, if (is.null(among)) "term" else "selected term"),
      if (length(found)) paste0(" (", quote_names(found, 10L), ")"), ".",
      if (isTRUE(among > 1L)) sprintf(" The q-values allow for all %s terms.", with_commas(among))
    )
  }
}

describe_twins <- function(twins, most = 5L) {
  lines <- vapply(utils::head(seq_along(twins), most), function(k) {
    paste0(
      quote_names(names(twins)[k]), " is duplicated by ", quote_names(twins[[k]], 3L),
      ", so the data cannot say whose effect it is."
    )
  }, "")
  rest <- names(twins)[-seq_len(most)]
  c(lines, if (length(rest)) paste0("There are duplicates of ", quote_names(rest), " too."))
}

describe_near <- function(near, most = 5L) {
  near <- near[lengths(near) > 0L]
  lines <- vapply(utils::head(seq_along(near), most), function(k) {
    paste0(
      quote_names(names(near)[k]), " is nearly a combination of ",
      quote_names(near[[k]]$columns, 3L), " (R-squared ", sprintf("%.3f", near[[k]]$share),
      "), so the data say little about its own effect."
    )
  }, "")
  rest <- names(near)[-seq_len(most)]
  c(lines, if (length(rest)) paste0("Others nearly span ", quote_names(rest), " too."))
}
