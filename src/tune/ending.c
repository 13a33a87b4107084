// Where an open-ended path stops: once its criterion can no longer fall, or has clearly turned
// and the columns that are left out do not matter jointly.
// Changes are judged against criterion_unit(), what one useless coefficient costs.
#include "tune/criteria.h"
#include "tune/lambda.h"

// Criteria are bumpy, so the path goes a tenth of its length past its best value. But the last fits
// are the largest and dearest, and a few steep rises in a row are no bump.
static const double PATIENCE = 0.1;
enum { LEAST_PATIENCE = 3 };

// In units: a smaller gain is no new best, a larger rise is a turn, and a steep one in one step.
static const double NEGLIGIBLE = 0.05, TURN = 1, STEEP = 2;

// A signal that noise does not hide has entered by this share of the noise's level.
static const double BELOW_NOISE = 0.5;

// Columns that matter only jointly enter later: with a correlation of 0.9999, by this share.
static const double FAR_BELOW_NOISE = 0.01;

// A deviance within this many times its own rounding is that of an exact fit.
static const double EXACT_FIT = 100;

Ending ending_new(const Model *model, FullFit *full) {
  return (Ending){.model = model,
                  .full = full,
                  .patience =
                      (int)larger(PATIENCE * model->settings->lambda.count, LEAST_PATIENCE)};
}

// The largest gradient that noise alone gives one of the columns, as a lambda.
static double noise_lambda(const Model *model, const Point *last) {
  const FitSettings *settings = model->settings;
  const double residual_df = model->n - last->coefficients.count - settings->intercept;
  const double variance = model->dispersion > 0 ? last->dispersion * model->curvature / model->n
                                                : last->deviance / residual_df;
  double factor = 0;
  for (int j = 0; j < model->solver.size; j++)
    factor = larger(factor, model->factor[j]);
  return sqrt(2 * log(model->candidates + 1.0) * variance) / (settings->penalty.alpha * factor);
}

// One dominant predictor sets lambda_max so high that a fixed fraction of it is still above all
// the others. A fit that is large or exact says too little about the noise.
static bool above_noise(const Model *model, const Point *last) {
  const int nonzero = last->coefficients.count;
  return model->settings->standardize && last->status == POINT_CONVERGED && !last->separated &&
         nonzero < model->candidates && nonzero <= model->n / log(model->n) &&
         last->deviance > EXACT_FIT * model->deviance_noise &&
         last->lambda > BELOW_NOISE * noise_lambda(model, last);
}

// A ridge under this share of the curvature has let go of all but the weakest directions.
static const double SLACK_RIDGE = 1e-3;

// With every column in, what the deviance has yet to lose is less than what it lost since
// `earlier`.
static bool exhausted(const Model *model, const Point *earlier, const Point *last) {
  const double unit = (model->dispersion > 0 ? model->dispersion : last->deviance) / model->n;
  return earlier->coefficients.count == model->candidates &&
         model->solver.ridge_unit <= SLACK_RIDGE * model->penalty_curvature &&
         earlier->deviance - last->deviance <= NEGLIGIBLE * unit + model->deviance_noise;
}

static bool rises_steeply(const Point *last, double unit) {
  for (int back = 0; back < LEAST_PATIENCE; back++, last--)
    if (!(last->criterion > last[-1].criterion + STEEP * unit))
      return false;
  return true;
}

static void note_best(Ending *ending, int count, const Point *points) {
  ending->best = 0; // a new dispersion changes every criterion
  for (int k = 1; k < count; k++) {
    const Point *point = points + k, *best = points + ending->best;
    // A gain that is too slow to keep the path going does not add up over strides.
    const int apart = point->place > point[-1].place + 1 ? point->place - best->place : 0;
    const double least = NEGLIGIBLE * larger((double)apart / ending->patience, 1);
    if (!(best->criterion <= point->criterion + least * criterion_unit(ending->model, point)))
      ending->best = isnan(point->criterion) ? ending->best : k;
  }
}

// BIC and EBIC charge a coefficient its full, high price as it enters, long before shrinkage lets
// it earn that. So their rise is no turn while signals may still enter, or while the last fit would
// be the best without its shrinkage, whose cost in deviance goes as lambda^2.
static bool may_recover(const Model *model, const Point *best, const Point *last) {
  const Tune rule = model->settings->tune.rule;
  if ((rule != TUNE_BIC && rule != TUNE_EBIC) || last == best)
    return false;
  const double shrinkage =
      (last[-1].deviance - last->deviance) / (pow(last[-1].lambda / last->lambda, 2) - 1);
  return above_noise(model, last) ||
         criterion_of(model, last->deviance - shrinkage, last->df, last->coefficients.count) <
             best->criterion - criterion_unit(model, best);
}

static bool has_turned(const Ending *ending, int count, const Point *points, bool at_length) {
  const Point *best = points + ending->best, *last = points + count - 1;
  if (may_recover(ending->model, best, last))
    return false;
  const int past = count - 1 - ending->best;
  const double unit = criterion_unit(ending->model, best);
  if (last->place - best->place < ending->patience)
    return past > LEAST_PATIENCE && rises_steeply(last, unit);
  return last->criterion > best->criterion + TURN * unit ||
         (at_length && !above_noise(ending->model, last));
}

bool ending_reached(Runtime *rt, Ending *ending, int count, const Point *points, bool at_length) {
  const Model *model = ending->model;
  const Point *last = points + count - 1;
  if (model->settings->tune.rule == TUNE_NONE)
    return at_length && !above_noise(model, last);
  // Under cross-validation an infinite criterion is for good; past a limit on size it may not be.
  if (last->status == POINT_SATURATED ||
      (last->criterion == INFINITY && model->settings->tune.rule == TUNE_CV))
    return true;
  note_best(ending, count, points);
  if (count - 1 - ending->best >= ending->patience &&
      exhausted(model, last - ending->patience, last))
    return true;
  if (last->criterion != INFINITY && !has_turned(ending, count, points, at_length))
    return false;
  if (at_length && !(last->lambda > FAR_BELOW_NOISE * noise_lambda(model, last)))
    return true;
  // Folds find such columns a little after the whole sample does, and noise leaves after them.
  const int back = smaller_int(count - 1 - ending->best, ending->patience / 2);
  return !leaves_unexplained(rt, model, last, last - back, ending->full);
}

// In units: with more than FAR still to lose the best value is not among those passed over, and
// values that are less than FLAT apart are as good as each other.
static const double FAR = 10, FLAT = 0.25;
// The stride doubles if the best is still far after VERY_FAR values for each fit of a stretch.
enum { FAR_STRIDE = 3, VERY_FAR = 4 * FAR_STRIDE, LONGEST_STRIDE = 10 };

// What shrinkage costs goes as lambda^2, so the last fall tells how much of it is left. The noise
// that a smaller lambda lets in costs about a unit for each coefficient.
static bool is_far(const Ending *ending, const Point *last, int values) {
  const LambdaSettings *lambda = &ending->model->settings->lambda;
  const Point *before = last - 1;
  const double left =
      (before->criterion - last->criterion) / (pow(before->lambda / last->lambda, 2) - 1);
  const double ahead = left * pow(lambda->min_ratio, 2.0 * values / (lambda->count - 1));
  return ahead > criterion_unit(ending->model, last) * (FAR + last->coefficients.count);
}

// Per value of lambda.
static double fall_before(const Point *point) {
  return (point[-1].criterion - point->criterion) / (point->place - point[-1].place);
}

// For how many values the fall would go on, were it to keep slowing as it did.
static double falls_for(const Point *last) {
  const double fall = fall_before(last), earlier = fall_before(last - 1);
  const double slowing = (earlier - fall) / ((last->place - last[-2].place) / 2.0);
  return !(fall > 0 && earlier > 0) ? 0 : slowing > 0 ? fall / slowing : INFINITY;
}

// A stretch takes at most a third of that, and of the way so far, since fits past the best are
// dear. A rate moves in jumps, so how it has gone says little.
int ending_stride(const Ending *ending, int count, const Point *points, int stretch, bool gentle) {
  if (count < 2)
    return 1;
  const Point *last = points + count - 1;
  const int least = is_far(ending, last, VERY_FAR * stretch)     ? 2 * FAR_STRIDE
                    : is_far(ending, last, FAR_STRIDE * stretch) ? FAR_STRIDE
                                                                 : 1;
  if (count < 3 || !gentle || ending->model->settings->tune.measure != MEASURE_DEVIANCE)
    return least;
  const double slope = larger(fabs(fall_before(last)), fabs(fall_before(last - 1)));
  const double flat = FLAT * criterion_unit(ending->model, last) / slope;
  const double safe =
      smaller(larger(flat, falls_for(last) / (3 * stretch)), last->place / (3.0 * stretch));
  const int left = points[ending->best].place + ending->patience - last->place;
  const bool ends_soon = points + ending->best < last && left > 0;
  const int most = ends_soon ? (left + stretch - 1) / stretch : LONGEST_STRIDE;
  return safe > least ? (int)smaller(safe, most) : least;
}
