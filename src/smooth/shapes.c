#include "smooth/shapes.h"

#include "runtime/select.h"

// Curves must lower the criterion by what this many useless coefficients cost, and by this many
// standard errors of the folds' gains: a few noisy rows far out can give the first by chance.
static const double LEAST_UNITS = 4, LEAST_ERRORS = 1.5;

// A term stays curved if its bend is this many times the variance of one fitted coefficient's part.
static const double LEAST_BEND = 6;

// Slight bends that come to more than this in all are many small truths, and stay.
static const double MOST_SLIGHT = 15;

// Where each fit estimated a dispersion for its criterion, both are judged by that of `judge`.
static double criterion_under(const FitSettings *settings, const Fit *fit, const Fit *judge) {
  const Point *point = fit->points + fit->chosen;
  if (settings->tune.rule == TUNE_CV || isnan(fit->dispersion))
    return point->criterion;
  return point->criterion +
         fit->n * point->deviance * (1 / judge->dispersion - 1 / fit->dispersion);
}

// A fold whose losses are over this many times the median's is scaled down to that. One wild fold
// would otherwise make the standard error as large as any gain.
static const double WILD_FOLD = 3;

static bool folds_agree(Runtime *rt, const FoldLosses *straight, const FoldLosses *curved) {
  FoldLosses gains = *straight;
  if (gains.used < 2)
    return true;
  double *level = ALLOCATE(rt, double, gains.count);
  for (int f = 0; f < gains.count; f++)
    if (gains.mass[f] > 0)
      level[f] = (fabs(straight->loss[f]) + fabs(curved->loss[f])) / gains.mass[f];
  const double most = WILD_FOLD * weighted_median(rt, gains.count, level, gains.mass);
  gains.loss = RESERVE(rt, double, gains.count);
  for (int f = 0; f < gains.count; f++)
    gains.loss[f] = (straight->loss[f] - curved->loss[f]) * (level[f] > most ? most / level[f] : 1);
  const double gain = vector_sum(gains.count, gains.loss) / gains.weight;
  return gain >= LEAST_ERRORS * fold_losses_error(&gains);
}

// The variance that a straight line leaves of a term's curves, which are these `count` columns.
static double bend_of(Runtime *rt, const Columns *columns, const double *weight, int source,
                      int count, const int *index, const double *slope) {
  const int n = columns->x.n;
  const ArenaMark mark = arena_mark(rt);
  double *curve = RESERVE(rt, double, n), *line = RESERVE(rt, double, n);
  columns_combine(columns, count, index, slope, 0, curve);
  columns_load(columns, source, 0, n, line);
  double squares = 0, product = 0, spread = 0;
  SIMD_REDUCE(+ : squares, product, spread) for (int i = 0; i < n; i++) {
    squares += weight[i] * curve[i] * curve[i];
    product += weight[i] * curve[i] * line[i];
    spread += weight[i] * line[i] * line[i];
  }
  arena_release(rt, mark);
  runtime_poll(rt, 4.0 * n * count);
  return squares - (spread > 0 ? product * product / spread : 0);
}

// By straight column, in units of the noise, summed over the linear predictors.
static double *find_bends(Runtime *rt, const Data *data, const Curving *curving, const Fit *fit) {
  const Coefficients *own = &fit->points[fit->chosen].coefficients;
  const int p = data->x.p, *source = curving->source;
  const double *weight = design_weights(rt, data);
  double *bend = ALLOCATE(rt, double, p), *slope = RESERVE(rt, double, p);
  int *index = RESERVE(rt, int, p);
  for (int k = 0, count = 0; k < own->count; k++) {
    const int j = own->column[k] % (p + 1); // each predictor's columns end with its intercept
    if (j < curving->straight || j == p)
      continue;
    index[count] = j;
    slope[count++] = own->value[k] / (fit->columns.unit[j] * sqrt(fit->noise));
    const int next = k + 1 < own->count ? j + own->column[k + 1] - own->column[k] : p;
    if (next >= p || source[next] != source[j]) {
      bend[source[j] - 1] += bend_of(rt, &fit->columns, weight, source[j] - 1, count, index, slope);
      count = 0;
    }
  }
  return bend;
}

// Tuning lowers lambda for the sake of the true curves, and so lets in slight false ones. This
// excludes every term but those that clearly bend, and returns whether that is worth a fit.
static bool exclude_slight_curves(Runtime *rt, const Data *data, const Curving *curving,
                                  const Fit *fit, int *excluded) {
  const double *bend = find_bends(rt, data, curving, fit);
  double largest = 0;
  for (int j = 0; j < curving->straight; j++)
    largest = larger(largest, bend[j]);
  const double least = smaller(LEAST_BEND / fit->n, largest);
  double slight = 0;
  for (int j = 0; j < curving->straight; j++)
    slight += bend[j] < least ? bend[j] : 0;
  for (int j = curving->straight; j < data->x.p; j++)
    excluded[j] = bend[curving->source[j] - 1] < least;
  return slight > 0 && slight <= MOST_SLIGHT / fit->n;
}

ShapedFit fit_shapes(Runtime *rt, const Data *data, const FitSettings *settings, Detail detail) {
  const Curving *curving = &settings->curving;
  ShapedFit found = {fit_data(rt, data, settings, detail), NULL, NAN, NAN};
  if (!curving->source || curving->excluded || settings->tune.rule == TUNE_NONE)
    return found;
  const Fit curved = found.fit;
  int *excluded = RESERVE(rt, int, data->x.p);
  for (int j = 0; j < data->x.p; j++)
    excluded[j] = j >= curving->straight;
  FitSettings fewer = *settings;
  fewer.curving.excluded = excluded;
  const Fit straight = fit_data(rt, data, &fewer, detail);
  if (curved.chosen < 0 || straight.chosen < 0)
    return curved.chosen < 0 ? (ShapedFit){straight, excluded, NAN, NAN} : found;
  found.straight = criterion_under(settings, &straight, &curved);
  found.curved = criterion_under(settings, &curved, &curved);
  const double bar = found.curved + LEAST_UNITS * curved.unit;
  if (found.straight < bar || !folds_agree(rt, &straight.losses, &curved.losses))
    return (ShapedFit){straight, excluded, found.straight, found.curved};
  if (exclude_slight_curves(rt, data, curving, &curved, excluded)) {
    const Fit pruned = fit_data(rt, data, &fewer, detail);
    if (pruned.chosen >= 0 && criterion_under(settings, &pruned, &curved) <= bar)
      return (ShapedFit){pruned, excluded, found.straight, found.curved};
  }
  return found;
}
