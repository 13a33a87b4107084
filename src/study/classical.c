// Estimators built from least squares: in full, on a chosen model, thresholded or shrunk.
#include "linalg/triangle.h"
#include "search/subsets.h"
#include "study/estimator.h"

// Least squares on the columns to `keep`. The factor is kept while they stay the same.
typedef struct {
  bool *keep;
  int size, *column; // of the factor; size is -1 when there is none
  double *factor, *work;
} Selection;

static Selection *selection_new(Runtime *rt, int p, int most_factored) {
  Selection *selection = RESERVE(rt, Selection, 1);
  *selection =
      (Selection){.keep = RESERVE(rt, bool, p),
                  .size = -1,
                  .column = RESERVE(rt, int, p),
                  .factor = RESERVE(rt, double, ((ptrdiff_t)most_factored * most_factored)),
                  .work = RESERVE(rt, double, p)};
  return selection;
}

static void *open_selection(Runtime *rt, const Estimator *estimator, int p) {
  return selection_new(rt, p, estimator->by_rows ? 0 : p);
}

static bool forget_selection(Runtime *rt, void *workspace, const Sample *sample) {
  (void)rt, (void)sample;
  ((Selection *)workspace)->size = -1;
  return true;
}

static void factor_kept(Runtime *rt, Selection *model, const Sample *sample) {
  const ptrdiff_t p = sample->p;
  int size = 0;
  bool same = true;
  for (int j = 0; j < p; j++)
    if (model->keep[j]) {
      same = same && size < model->size && model->column[size] == j;
      model->column[size++] = j;
    }
  if (same && size == model->size)
    return;
  model->size = size;
  for (ptrdiff_t j = 0; j < size; j++)
    for (int i = 0; i <= j; i++)
      model->factor[i + j * size] = sample->xx[model->column[i] + model->column[j] * p];
  triangle_factor(rt, size, size, model->factor, model->factor);
}

// The kept slopes b_A take up the others' effect: b_A + G_AA^-1 G_AB b_B. Returns the rise in
// RSS / n.
static double fit_kept(Runtime *rt, Selection *model, const Case *now, double *slopes) {
  const ptrdiff_t p = now->sample->p;
  factor_kept(rt, model, now->sample);
  for (int j = 0; j < p; j++)
    slopes[j] = model->keep[j] ? 0 : now->least_squares[j];
  for (int i = 0; i < model->size; i++)
    model->work[i] = vector_dot(p, now->sample->xx + model->column[i] * p, slopes);
  triangle_solve(model->size, model->size, model->factor, model->work);
  vector_zero(p, slopes);
  for (int i = 0; i < model->size; i++)
    slopes[model->column[i]] = now->least_squares[model->column[i]] + model->work[i];
  return sample_distance(now->sample, now->least_squares, slopes);
}

static int keep_protected(const Estimator *estimator, Selection *selection, int p) {
  int others = 0;
  for (int j = 0; j < p; j++) {
    selection->keep[j] = estimator->protect[j];
    others += !estimator->protect[j];
  }
  return others;
}

void selected_model_errors(Runtime *rt, const Case *now, const Estimate *estimate) {
  if (!estimate->errors)
    return;
  const Sample *sample = now->sample;
  const int p = sample->p;
  Selection *model = selection_new(rt, p, p);
  for (int j = 0; j < p; j++)
    model->keep[j] = estimate->slopes[j] != 0;
  const double mean_rss = sample->mean_rss + fit_kept(rt, model, now, RESERVE(rt, double, p));
  triangle_inverse_diagonal(rt, model->size, model->size, model->factor, model->work);
  const double dispersion = mean_rss / (sample->df + p - model->size);
  vector_zero(p, estimate->errors);
  for (int i = 0; i < model->size; i++)
    estimate->errors[model->column[i]] = sqrt(dispersion * model->work[i]);
}

static void full_model_errors(Runtime *rt, Sample *sample, double *errors) {
  const double *variance = sample_variances(rt, sample);
  for (int j = 0; j < sample->p; j++)
    errors[j] = sqrt(variance[j] * sample->mean_rss / sample->df);
}

static bool run_least_squares(Runtime *rt, const Estimator *estimator, void *workspace,
                              const Case *now, const Estimate *estimate) {
  (void)workspace;
  if (estimator->by_rows)
    return fit_rows(rt, now->data, &estimator->fit, NULL, estimate);
  vector_copy(now->sample->p, now->least_squares, estimate->slopes);
  if (estimate->errors)
    full_model_errors(rt, now->sample, estimate->errors);
  return true;
}

static bool run_oracle(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                       const Estimate *estimate) {
  Selection *selection = workspace;
  const int p = estimator->by_rows ? now->data->x.p : now->sample->p;
  for (int j = 0; j < p; j++)
    selection->keep[j] = now->theta[j] != 0 || estimator->protect[j];
  if (estimator->by_rows)
    return fit_rows(rt, now->data, &estimator->fit, selection->keep, estimate);
  fit_kept(rt, selection, now, estimate->slopes);
  selected_model_errors(rt, now, estimate);
  return true;
}

static bool run_threshold(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                          const Estimate *estimate) {
  const int p = estimator->by_rows ? now->data->x.p : now->sample->p;
  double *slopes = estimate->slopes, *errors = ((Selection *)workspace)->work;
  const bool needs_errors = !estimator->absolute || estimate->errors;
  if (!run_least_squares(rt, estimator, NULL, now,
                         &(Estimate){slopes, needs_errors ? errors : NULL}))
    return false;
  const PenaltySettings *scad = &estimator->fit.penalty;
  const Penalty penalty =
      estimator->rule == RULE_SCAD ? penalty_make(scad->kind, scad->a[0], 1) : penalty_lasso();
  for (int j = 0; j < p; j++) {
    const double level = estimator->cutoff * (estimator->absolute ? 1 : errors[j]);
    if (estimator->protect[j])
      continue;
    if (fabs(slopes[j]) <= level)
      slopes[j] = 0;
    else if (estimator->rule != RULE_HARD)
      slopes[j] = penalty_threshold(&penalty, level, slopes[j], 1);
  }
  // Nothing is refitted, so the slopes that remain keep their standard errors.
  for (int j = 0; estimate->errors && j < p; j++)
    estimate->errors[j] = slopes[j] != 0 ? errors[j] : 0;
  return true;
}

static bool run_pretest(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                        const Estimate *estimate) {
  Selection *selection = workspace;
  Sample *sample = now->sample;
  const int tested = keep_protected(estimator, selection, sample->p);
  const double bar = estimator->cutoff * sample->mean_rss / sample->df;
  if (!estimator->joint) {
    const double *variance = sample_variances(rt, sample), *full = now->least_squares;
    for (int j = 0; j < sample->p; j++)
      selection->keep[j] |= full[j] * full[j] > bar * variance[j];
  }
  const double rise = fit_kept(rt, selection, now, estimate->slopes);
  if (estimator->joint && rise > bar * tested)
    vector_copy(sample->p, now->least_squares, estimate->slopes);
  selected_model_errors(rt, now, estimate);
  return true;
}

// Toward the fit on the protected columns, by the factor (1 - (k - 2) RSS / ((df + 2) rise))+.
static bool run_stein(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                      const Estimate *estimate) {
  const Sample *sample = now->sample;
  const int shrunk = keep_protected(estimator, workspace, sample->p);
  const double rise = fit_kept(rt, workspace, now, estimate->slopes);
  const double pull = (shrunk - 2) * sample->mean_rss / (sample->df + 2);
  const double factor = rise > pull ? 1 - pull / rise : 0;
  for (int j = 0; j < sample->p; j++)
    estimate->slopes[j] += factor * (now->least_squares[j] - estimate->slopes[j]);
  selected_model_errors(rt, now, estimate);
  return true;
}

static void *open_subset(Runtime *rt, const Estimator *estimator, int p) {
  return subset_search_new(rt, p, estimator->cutoff);
}

// A column whose loss alone would cost more than the price of all columns is in the best subset.
// Its effect is taken out of y for the search, where it would swamp the digits of the RSS.
static bool run_subset(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                       const Estimate *estimate) {
  Sample *sample = now->sample;
  const ptrdiff_t p = sample->p;
  const double *full = now->least_squares, *variance = sample_variances(rt, sample);
  double signal = 0, rest[SUBSETS_MAX_COLUMNS], xy[SUBSETS_MAX_COLUMNS];
  for (int j = 0; j < p; j++)
    signal += full[j] * full[j] * sample->xx[j + j * p];
  const double mean_rss = larger(sample->mean_rss, 1e-26 * signal); // rounding
  const double certain = mean_rss * expm1(estimator->cutoff * p);
  SubsetMoments moments = {.xx = sample->xx, .xy = xy};
  for (int j = 0; j < p; j++) {
    const bool forced = estimator->protect[j] || full[j] * full[j] > certain * variance[j];
    moments.forced |= (uint64_t)forced << j;
    rest[j] = forced ? 0 : full[j];
  }
  for (int j = 0; j < p; j++)
    xy[j] = vector_dot(p, sample->xx + j * p, rest);
  moments.yy = mean_rss + vector_dot(p, xy, rest);
  subset_slopes(workspace, &moments, subset_best(rt, workspace, &moments).columns,
                estimate->slopes);
  for (int j = 0; j < p; j++)
    estimate->slopes[j] += full[j] - rest[j];
  selected_model_errors(rt, now, estimate);
  return true;
}

const Method least_squares_method = {NULL, NULL, run_least_squares};
const Method oracle_method = {open_selection, forget_selection, run_oracle};
const Method threshold_method = {open_selection, NULL, run_threshold};
const Method pretest_method = {open_selection, forget_selection, run_pretest};
const Method stein_method = {open_selection, forget_selection, run_stein};
const Method subset_method = {open_subset, NULL, run_subset};
