#include "tune/criteria.h"

#include "tune/dispersion.h"

#include <float.h>

// A criterion judges a large model by its residuals. Where the full model leaves less than this
// share of the sample to them, some large model fits by luck, and the criterion follows it.
static const double LEAST_RESIDUAL_SHARE = 1.0 / 3;

// Under cross-validation the lasso limit must beat a finite a by this many standard errors. The
// finite a gives the smaller model, and much the better one where the truth is sparse. Curves
// are never quite sparse, so a model with smooth terms has no margin.
static const double LASSO_MARGIN = 0.25;

// Once SCAD has its signals, its held-out error is flat over a long run of lambda, and where the
// least value falls is chance. Against the lasso it takes the largest lambda that is within this
// share of what one useless coefficient costs.
static const double FLAT_RUN = 0.5;

static double log_choose(int n, int k) {
  double sum = 0;
  for (int i = 0; i < smaller_int(k, n - k); i++)
    sum += log((double)(n - i) / (i + 1));
  return sum;
}

// A Curve need not set anything to zero, and a ridge alone never does.
bool over_size_cap(const Model *model, int nonzero) {
  if (model->cap_lifted)
    return false;
  const double residual_df =
      model->n - (double)model->candidates / model->predictors - model->settings->intercept;
  return !model->settings->penalty.kind->curve && model->settings->penalty.alpha > 0 &&
         residual_df < LEAST_RESIDUAL_SHARE * model->n &&
         nonzero > larger(model->predictors * model->n / log(model->n), model->free_count);
}

static double price_of(const Model *model, double df, int nonzero) {
  const Tune rule = model->settings->tune.rule;
  const double price = df * (rule == TUNE_AIC ? 2 : log(model->n * model->informative));
  if (rule != TUNE_EBIC)
    return price;
  return price + 2 * log_choose((model->candidates - model->intercepts) / model->predictors,
                                (nonzero - model->intercepts) / model->predictors);
}

double criterion_of(const Model *model, double deviance, double df, int nonzero) {
  const Tune rule = model->settings->tune.rule;
  const double n = model->n;
  if (over_size_cap(model, nonzero))
    return INFINITY;
  const double resolved = larger(deviance, model->deviance_noise);
  if (rule == TUNE_GCV)
    return df < n ? resolved / ((1 - df / n) * (1 - df / n)) : INFINITY;
  const double price = price_of(model, df, nonzero);
  return model->dispersion > 0 ? n * deviance / model->dispersion + price
                               : log(larger(resolved, DBL_MIN)) + price / n;
}

// A dispersion and the point that is best under it settle in a round or two, if they ever do.
enum { MOST_ROUNDS = 8 };

// Among the points that have a dispersion. With `rows` the deviance is judged as a sum of squares
// over so many, which needs no dispersion to start from.
static const Point *least_criterion(const Model *model, int count, const Point *points,
                                    double rows) {
  const Point *best = NULL;
  double least = INFINITY;
  for (const Point *point = points; point < points + count; point++) {
    if (isnan(point->dispersion) || !(point->criterion < INFINITY))
      continue;
    const double value = rows > 0 ? rows * log(larger(point->deviance, DBL_MIN)) +
                                        price_of(model, point->df, point->coefficients.count)
                                  : point->criterion;
    best = value < least ? point : best;
    least = smaller(least, value);
  }
  return best;
}

void criteria_settle_dispersion(Model *model, int count, Point *points) {
  const Tune rule = model->settings->tune.rule;
  const bool priced = rule != TUNE_CV && rule != TUNE_NONE;
  const Point *best = least_criterion(model, count, points, priced ? dispersion_rows(model) : 0);
  for (int round = 0; best && round < MOST_ROUNDS; round++) {
    model->dispersion = best->dispersion;
    for (Point *point = points; priced && point < points + count; point++)
      if (point->status != POINT_SATURATED)
        point->criterion =
            criterion_of(model, point->deviance, point->df, point->coefficients.count);
    best = least_criterion(model, count, points, 0);
    if (best && best->dispersion == model->dispersion)
      return;
  }
}

// Relative widths of a tie: folds are solved only to a tolerance, a likelihood at its minimum to
// about the square of that, and a sum of squares to rounding. Rounding never ties fits that differ
// by more than WIDEST_TIE.
static const double FOLDS_TIE = 1e-7, LIKELIHOOD_TIE = 1e-9, SQUARES_TIE = 1e-12, WIDEST_TIE = 1e-4;

double criterion_tie_width(const Model *model, double criterion, double deviance) {
  const Tune rule = model->settings->tune.rule;
  // Wild responses add a constant to a robust loss, which says nothing of how well it is solved.
  if (model->family->has_scale && model->dispersion > 0)
    return (rule == TUNE_CV ? FOLDS_TIE * model->dispersion : LIKELIHOOD_TIE * model->n) +
           4 * DBL_EPSILON * fabs(criterion);
  if (rule == TUNE_CV)
    return FOLDS_TIE * fabs(criterion) + model->deviance_noise;
  if (model->dispersion > 0)
    return LIKELIHOOD_TIE * (1 + fabs(criterion));
  const double resolved = larger(larger(deviance, model->deviance_noise), DBL_MIN);
  const double relative = SQUARES_TIE + smaller(model->deviance_noise / resolved, WIDEST_TIE);
  return rule == TUNE_GCV ? relative * criterion : relative;
}

double criterion_unit(const Model *model, const Point *point) {
  const Tune rule = model->settings->tune.rule;
  const bool scaled = model->dispersion == 0;
  const double tie = criterion_tie_width(model, point->criterion, point->deviance);
  // Held-out rows show what the fitted ones may hide: a mean deviance above the dispersion.
  const bool shown = scaled || (!model->family->has_baseline && !model->family->has_scale);
  if (model->settings->tune.measure != MEASURE_DEVIANCE) // a rate, whatever the dispersion
    return tie + 1 / model->n;
  if (rule == TUNE_GCV || rule == TUNE_CV)
    return tie + larger(shown ? point->criterion : 0, model->dispersion) / model->n;
  return tie + (scaled ? 1 / model->n : 1);
}

typedef enum { ANY_A, FINITE_A } Candidates;

// Ties go to the larger lambda, and then to the earlier a.
static int best_point(const Model *model, int count, const Point *points, PointStatus status,
                      Candidates candidates) {
  int best = -1;
  double width = 0;
  for (int k = 0; k < count; k++) {
    const Point *point = points + k;
    if (point->status != status || (candidates == FINITE_A && !isfinite(point->a)))
      continue;
    if (model->settings->tune.rule == TUNE_NONE)
      return k;
    const double ease = best >= 0 && point->lambda > points[best].lambda ? width : -width;
    if (point->criterion < (best < 0 ? INFINITY : points[best].criterion + ease)) {
      best = k;
      width = criterion_tie_width(model, point->criterion, point->deviance);
    }
  }
  return best;
}

// The largest lambda, under the same a, that comes within `margin`.
static int largest_within(const Point *points, int best, double margin) {
  const double bar = points[best].criterion + margin;
  int chosen = best;
  for (int k = best - 1; k >= 0 && points[k].lambda > points[k + 1].lambda; k--)
    if (points[k].status == POINT_CONVERGED && points[k].criterion <= bar)
      chosen = k;
  return chosen;
}

int choose_point(const Model *model, int count, const Point *points) {
  const TuneSettings *tune = &model->settings->tune;
  int best = best_point(model, count, points, POINT_CONVERGED, ANY_A);
  if (best < 0)
    return best_point(model, count, points, POINT_MAX_ITER, ANY_A);
  if (tune->rule != TUNE_CV)
    return best;
  const int concave = best_point(model, count, points, POINT_CONVERGED, FINITE_A);
  const double margin = model->settings->curving.source ? 0 : LASSO_MARGIN;
  if (concave >= 0 &&
      points[concave].criterion <= points[best].criterion + margin * points[best].criterion_se)
    best = concave;
  if (tune->one_se)
    return largest_within(points, best, points[best].criterion_se);
  const bool beat_lasso = best == concave && penalty_tries_lasso(&model->settings->penalty);
  return beat_lasso ? largest_within(points, best, FLAT_RUN * criterion_unit(model, points + best))
                    : best;
}
