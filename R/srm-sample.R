# The rows that SRM works on, as its C routines read them.

squared_loss_data <- function(x, y, name = "y", offset = NULL, weights = NULL, cluster = NULL,
                              counts = NULL) {
  if (is.factor(y) || inherits(y, "Surv")) {
    stop_scadrisk(
      "data", "`", name, "` must be numeric for squared loss; it is ", describe_type(y), "."
    )
  }
  model_data("gaussian", x, y, name, weights, offset, NULL, cluster, counts)
}

srm_sample <- function(data, columns, threads) {
  y <- if (is.null(data$offset)) data$y else data$y - data$offset
  list(x = x_ready(data$x), y = y, columns = columns, threads = threads, weight = NULL)
}

# The mean of the used columns and y, and the triangular root of their covariance.
sample_law <- function(sample, used) {
  law <- .Call(ffi_srm_law, c(sample, list(index = used - 1L)))
  bad <- match(TRUE, is.na(law$mean))
  if (is.na(bad)) {
    return(law)
  }
  if (bad > length(used)) stop_scadrisk("data", "The response is out of range: change its units.")
  refuse_column(sample$x, used[bad], sample$columns[used[bad]])
}
