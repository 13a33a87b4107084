study <- small_study(
  list(scad = est_scad(), bic = est_subset()),
  gamma = c(2, 0, 1, 4), n = c(30, 3000), reps = 100, level = 0.95
)

test_that("worst_case() finds the worst gamma for each estimator and n", {
  by_hand <- function(table, badness) {
    groups <- split(seq_len(nrow(table)), rep(1:4, each = 4))
    table[vapply(groups, function(rows) rows[which.max(badness[rows])], 1L), ]
  }
  same <- function(worst, expected) {
    expect_equal(worst[names(expected)], expected, ignore_attr = TRUE)
  }
  results <- study$results
  third <- study$coefficients[study$coefficients$term == "V3", ]
  same(worst_case(study), by_hand(results, results$rel_mse))
  same(worst_case(study, "coverage_naive"), by_hand(results, -results$coverage_naive))
  same(worst_case(study, "bias", "V3"), by_hand(third, abs(third$bias)))
  expect_identical(worst_case(study)$at_edge, worst_case(study)$gamma == 4)
  expect_cause(worst_case(study, "bias"), "needs a `term`")
  expect_cause(worst_case(study, "risk"), "`measure`")
  expect_cause(worst_case(small_study(est_ls()), "coverage_full"), "`level = 0.95`")
})

test_that("print() and summary() report the peaks", {
  peak <- sprintf("%.2f", worst_case(study)$rel_mse[2])
  expect_output(expect_invisible(print(study)), peak, fixed = TRUE)
  expect_output(print(study), "relative\\s+to\\s+least\\s+squares")
  expect_output(print(summary(study)), peak, fixed = TRUE)
  expect_identical(summary(study)$start$gamma, rep(0, 4))
  expect_identical(summary(study)$peak$worst[1:4], worst_case(study, "mrme")$mrme)
  expect_output(print(small_study(est_ls(), gamma = 0, reps = 1)), "correct_zeros")
  expect_identical(as.data.frame(study, what = "coefficients"), study$coefficients)
})

test_that("worst_case() prints a few columns, and any that are picked", {
  header <- function(table) strsplit(trimws(capture.output(print(table))[1]), " +")[[1]]
  worst <- worst_case(study)
  expect_equal(header(worst), c("estimator", "n", "gamma", "rel_mse", "rel_mse_se", "at_edge"))
  expect_equal(header(worst[worst$n == 30, ]), header(worst))
  expect_equal(header(worst[c("me", "mrme")]), c("me", "mrme"))
})
