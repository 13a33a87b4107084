test_that("random problems are stationary, or separated or refused with cause", {
  skip_if_not_installed("survival")
  verdicts <- vapply(1:300, random_verdict, "")
  expect_identical(grep("FAULT", verdicts, value = TRUE), character())
  expect_lte(sum(verdicts == "stated: max_iter"), 2)
})

test_that("so are those with classes, entry times, counts, or a size that matters", {
  skip_if_not_installed("survival")
  verdicts <- vapply(1:21, random_verdict, "", special = TRUE)
  expect_identical(grep("FAULT|max_iter", verdicts, value = TRUE), character())
})
