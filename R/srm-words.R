# What SRM's printouts say. Each opens with one sentence: what is guaranteed, of which loss, and
# with what probability. A number that rests on a failed condition is never shown.

# The opening sentence, and then each note wrapped beside its label.
write_notes <- function(sentence, notes) {
  opening <- strwrap(valid_text(paste0(sentence, ".")), max(getOption("width"), 50L))
  writeLines(c(opening, "", format_notes(valid_text(notes))))
}

# A certificate or an oracle has `loss` and `loss_bound` if these are not plain squared error.
is_capped <- function(x) {
  !is.null(x[["loss_bound"]]) && !(identical(x[["loss"]], "Brier score") && x$loss_bound >= 1)
}

describe_loss <- function(x, number) {
  if (identical(x[["kind"]], "finite")) {
    return("risk")
  }
  loss <- x[["loss"]] %or% "squared error"
  weighted <- identical(x[["average"]], "weighted rows")
  paste0(
    if (weighted) "weighted ", "mean ", loss,
    if (is_capped(x)) paste0(" (capped at ", number(x$loss_bound), " a row)")
  )
}

describe_chance <- function(x) {
  level <- paste0(format(100 * x$rule$level, digits = 12L), "%")
  if (x$guarantee == "asymptotic") {
    paste("a probability that nears", level, "as the rows grow many")
  } else {
    paste("probability at least", level)
  }
}

# `subject` is the predictor, in the possessive.
certificate_sentence <- function(x, subject, number) {
  where <- if (identical(x[["average"]], "clusters")) "in a new cluster" else "on new rows"
  what <- paste(subject, describe_loss(x, number), where)
  if (is.finite(x$bound)) {
    average <- if (identical(x[["average"]], "clusters")) ", on average over clusters,"
    paste0("With ", describe_chance(x), ", ", what, " is", average, " at most ", number(x$bound))
  } else {
    no_guarantee(what, x$reason %or% "there are too few rows for a finite bound")
  }
}

no_guarantee <- function(what, why) paste0("Nothing is guaranteed about ", what, ", because ", why)

unbounded_reason <- "this penalty does not bound how far the sample may mislead"

selection_sentence <- function(fit, certificate, number) {
  subject <- "the selected model's"
  if (!is.null(certificate)) {
    certificate_sentence(certificate, subject, number)
  } else if (fit$guarantee == "expected") {
    paste(
      "On average over samples, though with no stated probability for this one,", subject,
      "squared distance from the true mean is within a multiple of the best model's"
    )
  } else {
    no_guarantee(paste(subject, "mean squared error on new rows"), fit$reason %or% unbounded_reason)
  }
}

vacuous_words <- ", so the bound is vacuous: it promises nothing better"

# What a reader needs beside a finite bound.
bound_notes <- function(x, number) {
  if (is.infinite(x$bound)) {
    return(NULL)
  }
  c(
    Compare = paste0(
      "predicting nothing scores ", number(x$null_risk), if (is_capped(x)) " with the same cap",
      if (x$vacuous) vacuous_words
    ),
    Uncapped = if (isTRUE(x[["capped_share"]] > 0)) {
      paste0(
        signif(100 * x$capped_share, 2L), "% of the held-out rows passed the cap. Without it ",
        "their mean is ", number(x$uncapped_risk), ", which is not certified: one rare row could ",
        "make it any size",
        if (x$capped_share > 4 * (1 - capped_quantile)) ". A larger `loss_bound` would say more"
      )
    }
  )
}

# `x` has the fields of rule_claim().
assumption_notes <- function(x, instead) {
  if (is.null(x$reason)) {
    c(Assumes = if (x$assumption != "nothing") x$assumption, x[["notes"]])
  } else {
    dependent <- grepl("clusters|time series", x$reason)
    c(Needs = x$assumption, Instead = if (dependent) dependent_advice else instead)
  }
}

dependent_advice <- paste(
  "hold out whole clusters or long blocks of time, and give srm_certificate() `newdata` and",
  "`cluster`. If the rows are independent and only sorted, shuffle them"
)

describe_srm_rule <- function(x) {
  name <- x$rule$name
  how <- if (x$scale == "log") "multiplies a score by exp(penalty)" else "is added to a score"
  if (name == "holdout") how <- "adds to each model's score how far it may be from the true one"
  paste0(if (name == "numbers") "a given number" else paste0("\"", name, "\""), ", which ", how)
}

describe_classes <- function(classes, holdout = FALSE) {
  count <- length(classes$size)
  subsets <- paste("subsets of", count_of(length(classes$used), "column"))
  models <- switch(classes$kind,
    nested = count_of(count, "nested model"),
    list = count_of(count, "listed model"),
    supports = if (holdout) {
      paste(count_of(count, "fit"), "along a penalised path")
    } else {
      paste(count_of(count, "support"), "from a penalised path, paying for all subsets")
    },
    subsets = paste(if (holdout) "the best of each size among the" else "all", subsets),
    fixed = paste(count_of(sum(classes$size), "fixed predictor"), "in", count_of(count, "model"))
  )
  if (classes$kind == "fixed") {
    return(models)
  }
  toString(c(
    models, if (classes$intercept) "with an intercept" else "no intercept",
    if (is.finite(classes$radius)) paste("coefficients within radius", format(classes$radius)),
    if (classes$kind == "nested") "in the order of the columns: another order gives other models"
  ))
}

short_label <- function(label, most = 60L) {
  label <- valid_text(as.character(label))
  ifelse(nchar(label) > most, paste0(substr(label, 1L, most - 3L), "..."), label)
}

describe_model_row <- function(x, row, kind) {
  label <- short_label(x$models$model[row])
  switch(kind,
    nested = paste0("model ", row, " (", if (row > 1L) "up to ", sub("^[+] ", "", label), ")"),
    subsets = label,
    paste0("model ", row, if (label != row) paste0(" (", label, ")"))
  )
}

describe_rows <- function(fit) {
  held <- length(fit$holdout$rows)
  paste0(
    count_of(fit$n, "row"),
    if (held > 0L && held < fit$n) {
      job <- if (fit$classes$kind == "fixed") " to set the cap and " else " to fit the models and "
      paste0(", split at random: ", with_commas(fit$n - held), job, with_commas(held), " held out")
    },
    if (length(fit$na.action)) {
      paste0("; ", count_of(length(fit$na.action), "row"), " dropped for missing values")
    }
  )
}

# The columns of the tables, by name.
srm_glossary <- c(
  size = "the model's columns, or its predictors if they are fixed",
  emp_risk = "its least mean loss in the sample (under \"holdout\", on the held-out rows)",
  best_risk = "its least mean loss in the population: the best-in-class risk",
  gap = "how far that is above the first term of the split",
  deviation = "the most by which the sample and the population differ within it",
  delta = "the claimed limit on that deviation",
  penalty = "its allowance for the sample's being misleading",
  criterion = "emp_risk with the penalty; the least is selected",
  bound = "best_risk with delta and the penalty; the least is the sharp bound",
  attained = "whether some member has best_risk"
)

study_glossary <- c(
  event = "share of samples in which every penalty covered its model's deviation",
  holds = "share in which the selected model's risk was within the oracle bound",
  certified = "share in which it was within the bound that the sample alone gives",
  vacuous = "share in which the oracle bound was no better than predicting nothing",
  size = "columns selected", risk = "the selected model's mean squared error in the population",
  bound = "the oracle bound", tightness = "that over the best model's risk",
  rel_excess = "risk above the noise, relative to least squares'",
  excess = "squared distance from the true mean", excess_bound = "the bound on its mean"
)

write_key <- function(glossary, columns) {
  writeLines(c("", format_notes(glossary[intersect(columns, names(glossary))])))
}
