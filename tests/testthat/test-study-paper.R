# From an independent implementation, with 30,000 replicates a cell: mrme above rel_mse, at four
# gammas for n = 60 and then for n = 960.
independent <- list(
  I = rbind(
    c(0.441, 1.55, 1.615, 1.009, 0.362, 1.858, 2.824, 1.796),
    c(0.404, 1.557, 1.872, 1.224, 0.304, 1.704, 3.276, 2.216)
  ),
  II = rbind(
    c(0.441, 0.885, 0.86, 0.701, 0.362, 0.985, 1.398, 0.848),
    c(0.408, 0.857, 0.989, 0.731, 0.303, 0.892, 1.549, 1.135)
  ),
  III = rbind(
    c(0.445, 0.939, 0.987, 1.297, 0.366, 1.479, 1.047, 2.02),
    c(0.409, 1.041, 0.891, 1.493, 0.307, 1.617, 0.845, 2.278)
  ),
  IV = rbind(
    c(0.441, 1.558, 1.625, 1.011, 0.394, 1.699, 2.098, 1.068),
    c(0.405, 1.557, 1.885, 1.228, 0.344, 1.683, 2.414, 1.328)
  ),
  V = rbind(
    c(0.444, 1.555, 1.617, 1.009, 0.357, 2.076, 3.336, 2.95),
    c(0.409, 1.552, 1.88, 1.216, 0.297, 1.758, 3.808, 3.586)
  ),
  VI = rbind(
    c(0.441, 1.556, 1.615, 1.01, 0.467, 1.524, 1.466, 1.058),
    c(0.404, 1.554, 1.88, 1.211, 0.419, 1.562, 1.656, 1.141)
  )
)

test_that("every setup matches the independent implementation", {
  for (setup in names(independent)) {
    gamma <- if (setup == "III") c(0, 4, 10, 40) else c(0, 2, 4, 6)
    ours <- paper_study(setup, c(60, 960), gamma, reps = 7500, seed = 1, threads = 1)$results
    # Both sides have Monte Carlo error, and theirs is rounded too.
    error <- sqrt(rbind(ours$mrme_se, ours$rel_mse_se)^2 * (1 + 7500 / 30000) + 0.001^2 / 12)
    expect_within_error(rbind(ours$mrme, ours$rel_mse), independent[[setup]], error)
  }
})

test_that("the peak grows and moves right with n, unless lambda is not tuned to sparsity", {
  peaks <- function(setup) {
    worst_case(paper_study(setup, c(60, 960), seq(0, 8, 0.5), 1000, seed = 1))
  }
  sparse <- peaks("I")
  expect_identical(round(sparse$rel_mse), c(2, 3))
  expect_gt(sparse$gamma[2], sparse$gamma[1])
  conservative <- peaks("VI")
  expect_lt(conservative$rel_mse[2], conservative$rel_mse[1])
})

test_that("paper_figure() draws its setup and returns it invisibly", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  study <- expect_invisible(paper_figure(2, reps = 5, seed = 1))
  expect_identical(study$results, paper_study("III", reps = 5, seed = 1)$results)
  expect_identical(c(nrow(study$results), range(study$gamma)), c(505, 0, 80))
})

test_that("several solvers run side by side, and bad arguments are named", {
  study <- paper_study(n = 60, gamma = 0, reps = 5, solver = c("local", "global", "lqa"))
  expect_identical(study$results$estimator, c("local", "global", "lqa"))
  expect_cause(paper_study("VII"), "`setup`")
  expect_cause(paper_study(replicates = 3), "`replicates`")
  expect_cause(paper_figure(6), "`figure`")
})
