// Penalties sum(level_j |theta_j|^q), which lie outside the fitting core's family: Bridge, ridge
// (q = 2), and the garrote (q = 1, each slope held to the sign of least squares').
// Everything is on the scaled columns, where the loss is (theta - z)' G (theta - z) / 2.
#include "linalg/triangle.h"
#include "study/estimator.h"

enum { MOST_ROUNDS = 1000 };

typedef struct {
  int p, size, *active;
  double q;
  bool keep_signs, standardize;
  double *scale, *gram, *z, *level;
  double *theta, *pull; // pull = G (z - theta)
  double *system, *step, *trial, *weight;
} Bridge;

static void *open_bridge(Runtime *rt, const Estimator *estimator, int p) {
  Bridge *bridge = RESERVE(rt, Bridge, 1);
  *bridge = (Bridge){.p = p,
                     .active = RESERVE(rt, int, p),
                     .q = estimator->power,
                     .keep_signs = estimator->method == &garrote_method,
                     .standardize = estimator->fit.standardize,
                     .gram = RESERVE(rt, double, ((ptrdiff_t)p * p)),
                     .system = RESERVE(rt, double, ((ptrdiff_t)p * p))};
  double **vectors[] = {&bridge->scale, &bridge->z,    &bridge->level, &bridge->theta,
                        &bridge->pull,  &bridge->step, &bridge->trial, &bridge->weight};
  for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
    *vectors[i] = RESERVE(rt, double, p);
  return bridge;
}

static bool scale_gram(Runtime *rt, void *workspace, const Sample *sample) {
  (void)rt;
  Bridge *bridge = workspace;
  const ptrdiff_t p = bridge->p;
  for (int j = 0; j < p; j++)
    bridge->scale[j] = bridge->standardize ? sqrt(sample->xx[j + j * p]) : 1;
  for (int j = 0; j < p; j++)
    for (int k = 0; k < p; k++)
      bridge->gram[k + j * p] = sample->xx[k + j * p] / (bridge->scale[j] * bridge->scale[k]);
  return true;
}

// t^q, with the usual exponents spared a call to pow().
static double raised(double t, double q) {
  return q == 1 ? t : q == 2 ? t * t : q == 0.5 ? sqrt(t) : q == 1.5 ? t * sqrt(t) : pow(t, q);
}

// One step toward the root of t + k q t^(q - 1) = u, as a change in -log t.
static double log_step(double t, double u, double k, double q) {
  const double slope = k * q * raised(t, q) / t, rate = t + (q - 1) * slope;
  return rate > 0 ? (t + slope - u) / rate : INFINITY;
}

// The global minimiser over t >= 0 of (t - u)^2 / 2 + k t^q, which is often very near `guess`.
static double shrink(double u, double k, double q, double guess) {
  if (u <= 0 || k == 0)
    return larger(u, 0);
  if (q == 1)
    return larger(u - k, 0);
  // For q < 1 the minimiser jumps from 0 to (2 k (1 - q))^(1 / (2 - q)), which is u (2 - 2q) /
  // (2 - q) at the u where it does.
  const double jump = u * (2 - 2 * q) / (2 - q);
  if (q < 1 && jump * jump <= 2 * k * (1 - q) * raised(jump, q))
    return 0;
  const double nudge = guess > 0 ? log_step(guess, u, k, q) : INFINITY;
  if (fabs(nudge) < 1e-3)
    return guess * (1 - nudge);
  // The left side is convex in log t, so Newton's method descends to the root from above.
  double t = q < 1 ? u : smaller(u, pow(u / (k * q), 1 / (q - 1)));
  for (int i = 0; i < 100 && t > 0; i++) {
    const double step = log_step(t, u, k, q);
    t *= step < 1e-4 ? 1 - step : exp(-step);
    if (step < 1e-7)
      break;
  }
  return t;
}

static void move(Bridge *bridge, int j, double value) {
  const double *column = bridge->gram + (ptrdiff_t)j * bridge->p;
  if (value != bridge->theta[j])
    vector_add(bridge->p, bridge->theta[j] - value, column, bridge->pull);
  bridge->theta[j] = value;
}

// Minimises over each slope in turn. Returns the largest squared change in the fitted values.
static double sweep(Bridge *bridge) {
  double largest = 0;
  for (int j = 0; j < bridge->p; j++) {
    const double h = bridge->gram[j + (ptrdiff_t)j * bridge->p];
    const double u = bridge->theta[j] + bridge->pull[j] / h;
    const double sign = copysign(1, bridge->keep_signs && bridge->level[j] > 0 ? bridge->z[j] : u);
    const double size = shrink(sign * u, bridge->level[j] / h, bridge->q, sign * bridge->theta[j]);
    const double value = size > 0 ? sign * size : 0, change = value - bridge->theta[j];
    largest = larger(largest, h * change * change);
    move(bridge, j, value);
  }
  return largest;
}

// Factors G_AA + multiple * diag(weight) over the nonzero slopes, with weight = p'(|t|) / |t|.
static bool factor_active(Runtime *rt, Bridge *bridge, double multiple) {
  int size = 0;
  for (int j = 0; j < bridge->p; j++) {
    const double t = fabs(bridge->theta[j]);
    if (t * t > 0) {
      bridge->weight[size] = bridge->level[j] * bridge->q * (raised(t, bridge->q) / (t * t));
      bridge->active[size++] = j;
    }
  }
  bridge->size = size;
  triangle_gather(bridge->p, bridge->gram, size, bridge->active, bridge->system);
  for (ptrdiff_t i = 0; i < size; i++)
    bridge->system[i + i * size] += multiple * bridge->weight[i];
  return triangle_factor(rt, size, size, bridge->system, bridge->system) == size;
}

static double twice_loss(const Bridge *bridge) {
  double sum = 0;
  for (int j = 0; j < bridge->p; j++)
    sum += (bridge->z[j] - bridge->theta[j]) * bridge->pull[j];
  return larger(sum, 0);
}

static double objective(const Bridge *bridge) {
  double sum = twice_loss(bridge) / 2;
  for (int j = 0; j < bridge->p; j++)
    if (bridge->theta[j] != 0)
      sum += bridge->level[j] * raised(fabs(bridge->theta[j]), bridge->q);
  return sum;
}

// Newton's step on the nonzero slopes, cut where one reaches zero, and undone if it does harm.
// Where the Hessian is indefinite the loss's own serves: for q < 1 it majorises.
static void newton_step(Runtime *rt, Bridge *bridge) {
  if (!factor_active(rt, bridge, bridge->q - 1) && !factor_active(rt, bridge, 0))
    return;
  const int size = bridge->size, *active = bridge->active;
  for (int i = 0; i < size; i++) {
    bridge->trial[i] = bridge->theta[active[i]];
    bridge->step[i] = bridge->pull[active[i]] - bridge->weight[i] * bridge->trial[i];
  }
  triangle_solve(size, size, bridge->system, bridge->step);
  double length = 1;
  for (int i = 0; i < size; i++)
    if (bridge->q < 2 && bridge->weight[i] > 0 && bridge->step[i] * bridge->trial[i] < 0)
      length = smaller(length, -bridge->trial[i] / bridge->step[i]);
  const double before = objective(bridge);
  for (int i = 0; i < size; i++)
    move(bridge, active[i], bridge->trial[i] + length * bridge->step[i]);
  if (objective(bridge) <= before * (1 + 1e-12))
    return;
  for (int i = 0; i < size; i++)
    move(bridge, active[i], bridge->trial[i]);
}

static void start_at_least_squares(Bridge *bridge) {
  vector_copy(bridge->p, bridge->z, bridge->theta);
  vector_zero(bridge->p, bridge->pull);
}

// theta = z - (G + W)^-1 W z. Leaves G + W factored, over all the slopes.
static bool solve_ridge(Runtime *rt, Bridge *bridge) {
  const ptrdiff_t p = bridge->size = bridge->p;
  vector_copy(p * p, bridge->gram, bridge->system);
  for (int j = 0; j < p; j++) {
    bridge->weight[j] = 2 * bridge->level[j];
    bridge->system[j + j * p] += bridge->weight[j];
    bridge->step[j] = bridge->weight[j] * bridge->z[j];
  }
  const bool regular = triangle_factor(rt, p, p, bridge->system, bridge->system) == p;
  triangle_solve(p, p, bridge->system, bridge->step);
  for (int j = 0; j < p; j++)
    move(bridge, j, bridge->z[j] - bridge->step[j]);
  return regular;
}

static bool minimise(Runtime *rt, Bridge *bridge, double tolerance) {
  if (bridge->q == 2)
    return solve_ridge(rt, bridge);
  if (bridge->q < 1)
    start_at_least_squares(bridge);
  else // from the last lambda's minimum
    newton_step(rt, bridge);
  for (int round = 0; round < MOST_ROUNDS; round++) {
    if (sweep(bridge) <= tolerance)
      return true;
    newton_step(rt, bridge);
    runtime_poll(rt, 100.0 * bridge->p);
  }
  return false;
}

// tr((G + W)^-1 G) = size - tr((G + W)^-1 W)
static double degrees_of_freedom(Runtime *rt, Bridge *bridge) {
  if (bridge->q != 2)
    factor_active(rt, bridge, 1);
  triangle_inverse_diagonal(rt, bridge->size, bridge->size, bridge->system, bridge->step);
  return bridge->size - vector_dot(bridge->size, bridge->step, bridge->weight);
}

static double criterion(Runtime *rt, Bridge *bridge, const Sample *sample, Tune tune) {
  if (tune == TUNE_NONE)
    return 0;
  const double share = (degrees_of_freedom(rt, bridge) + sample->intercept) / sample->n;
  const double price = tune == TUNE_GCV   ? -2 * log1p(-share)
                       : tune == TUNE_AIC ? 2 * share
                                          : log(sample->n) * share;
  return log(sample->mean_rss + twice_loss(bridge)) + price;
}

// What turns a value of the estimator's grid into lambda.
static double lambda_unit(const Estimator *estimator, const Bridge *bridge, const Sample *sample) {
  if (estimator->fit.lambda.kind == LAMBDA_VALUES)
    return 1;
  const double squared_error = sample->mean_rss / sample->df; // sigma-hat^2 / n
  if (squared_error == 0)
    return 0;
  if (!estimator->signal_scaled) {
    const double q = bridge->keep_signs ? 0 : bridge->q;
    return sqrt(sample->n) * squared_error / raised(sqrt(squared_error), q);
  }
  double signal = 0, count = 0;
  for (int j = 0; j < bridge->p; j++)
    if (!estimator->protect[j]) {
      signal += raised(fabs(bridge->z[j]), bridge->q);
      count++;
    }
  return signal > 0 ? squared_error * count / signal : 0;
}

static bool run_bridge(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                       const Estimate *estimate) {
  Bridge *bridge = workspace;
  const Sample *sample = now->sample;
  double signal = 0, best = INFINITY;
  for (int j = 0; j < bridge->p; j++) {
    bridge->z[j] = now->least_squares[j] * bridge->scale[j];
    signal += now->least_squares[j] * now->least_squares[j] * sample->xx[j * (bridge->p + 1L)];
  }
  // 1e-7 standard errors, or rounding
  const double tolerance = 1e-14 * sample->mean_rss / sample->n + 1e-28 * signal;
  const double unit = lambda_unit(estimator, bridge, sample);
  start_at_least_squares(bridge);
  for (int k = 0; k < estimator->fit.lambda.count; k++) {
    for (int j = 0; j < bridge->p; j++) {
      const double divisor = bridge->keep_signs ? larger(fabs(bridge->z[j]), 1e-150) : 1;
      bridge->level[j] =
          estimator->protect[j] ? 0 : estimator->fit.lambda.values[k] * unit / divisor;
    }
    if (!minimise(rt, bridge, tolerance))
      return false;
    const double score = criterion(rt, bridge, sample, estimator->fit.tune.rule);
    if (k > 0 && !(score < best))
      continue;
    best = score;
    for (int j = 0; j < bridge->p; j++)
      estimate->slopes[j] = bridge->theta[j] / bridge->scale[j];
  }
  selected_model_errors(rt, now, estimate);
  return true;
}

const Method bridge_method = {open_bridge, scale_gram, run_bridge};
const Method garrote_method = {open_bridge, scale_gram, run_bridge};
