#include "tune/unexplained.h"

#include "loss/loss.h"
#include "model/design.h"
#include "tune/dispersion.h"

// A false alarm only lengthens the path, so the test is a lenient one: at about 10%, and more
// where the full model leaves so few residuals that it has little power.
static const double CRITICAL_Z = 1.28, FEW_RESIDUALS = 8;

// Conjugate gradients stop once what is left of the gradient could not earn a tenth of a noise
// column's gain, were it all along a direction with this share of a column's curvature.
static const double WEAKEST_DIRECTION = 1e-3, NEGLIGIBLE_GAIN = 0.1;
enum { MOST_STEPS = 200 };

// With an estimated dispersion, the steps go on until one neither promises nor takes this share of
// the loss.
static const double SETTLED_SHARE = 0.25;
enum { MOST_NEWTON_STEPS = 12, MOST_HALVINGS = 20 };

// The loss's expansion in all of the columns: from their Gram matrix, or else from the rows. These
// get a loss of their own, since the solver relies on the Hessian that its loss holds.
typedef struct {
  const Model *model;
  int size;
  double *gradient, *scale, *step; // by column; `scale` is about the Hessian's diagonal
  Loss *loss;
  double value, *eta, *score, *change, *weighted;
} Expansion;

// Sets `change` to that of eta along `direction`, with the intercept profiled out.
static void move_rows(const Expansion *at, const double *direction) {
  const Design *design = at->model->design;
  const int n = at->loss->n;
  double *change = at->change;
  columns_combine(&design->columns, at->size, design->index, direction, 0, change);
  if (design->settings->intercept) {
    const double *curvature = at->loss->curvature;
    const double mean = vector_dot(n, curvature, change) / vector_sum(n, curvature);
    SIMD for (int i = 0; i < n; i++) change[i] -= mean;
  }
}

static void hessian_times(Runtime *rt, const Expansion *at, const double *in, double *out) {
  const Loss *loss = at->loss;
  const Solver *solver = &at->model->solver;
  if (!loss) {
    vector_zero(padded(at->size), out);
    padded_multiply(at->size, 1, solver->gram, solver->inverse.stride, in, out);
    runtime_poll(rt, 2.0 * at->size * at->size);
    return;
  }
  const Design *design = at->model->design;
  move_rows(at, in);
  if (loss->apply)
    loss->apply(rt, loss, at->change, at->weighted);
  else
    SIMD for (int i = 0; i < loss->n; i++) at->weighted[i] = loss->curvature[i] * at->change[i];
  columns_dots(&design->columns, at->size, design->index, at->weighted, out);
  runtime_poll(rt, 4 * matrix_column_cost(&design->columns.x) * at->size + 20.0 * loss->n);
}

// Finds Newton's step by conjugate gradients, and returns g'H^-1 g from below. Destroys the
// gradient.
static double newton_step(Runtime *rt, const Expansion *at, double negligible) {
  const int size = at->size;
  double *direction = ALLOCATE(rt, double, padded(size)), *gradient = at->gradient;
  double *product = RESERVE(rt, double, padded(size)), decrement = 0, earlier = INFINITY;
  vector_zero(size, at->step);
  for (int step = 0; step < MOST_STEPS; step++) {
    double left = 0;
    for (int j = 0; j < size; j++)
      left += gradient[j] * (gradient[j] / at->scale[j]);
    if (!(left > WEAKEST_DIRECTION * negligible))
      break;
    for (int j = 0; j < size; j++)
      direction[j] = gradient[j] / at->scale[j] + left / earlier * direction[j];
    hessian_times(rt, at, direction, product);
    const double length = left / vector_dot(size, direction, product);
    if (!(length > 0 && length < INFINITY))
      break;
    decrement += left * length;
    vector_add(size, length, direction, at->step);
    vector_add(size, -length, product, gradient);
    earlier = left;
  }
  return decrement;
}

// What the intercept would gain by a Newton step of its own.
static double intercept_step(const Expansion *at) {
  const int n = at->loss->n;
  return at->model->design->settings->intercept
             ? vector_sum(n, at->score) / vector_sum(n, at->loss->curvature)
             : 0;
}

static void expand_rows(const Expansion *at) {
  const Design *design = at->model->design;
  Loss *loss = at->loss;
  const double level = intercept_step(at), curvature = loss_mean_curvature(loss);
  if (loss->hold)
    loss->hold(loss);
  SIMD for (int i = 0; i < loss->n; i++) at->weighted[i] =
      at->score[i] - level * loss->curvature[i];
  columns_dots(&design->columns, at->size, design->index, at->weighted, at->gradient);
  for (int k = 0; k < at->size; k++)
    at->scale[k] = curvature * pow(design->norm[design->index[k]], 2);
}

static Expansion expansion_new(Runtime *rt, const Model *model) {
  const Design *design = model->design;
  const int size = model->candidates;
  Expansion at = {model, size, .gradient = RESERVE(rt, double, size),
                  .scale = RESERVE(rt, double, size), .step = RESERVE(rt, double, size)};
  if (!design) {
    vector_copy(size, model->solver.gradient, at.gradient);
    vector_copy(size, model->solver.diagonal, at.scale);
    return at;
  }
  at.loss = loss_new(rt, design->data, design->response, design->weight, design->count);
  double **const by_row[] = {&at.eta, &at.score, &at.change, &at.weighted};
  for (size_t k = 0; k < sizeof by_row / sizeof *by_row; k++)
    *by_row[k] = RESERVE(rt, double, at.loss->n);
  vector_copy(at.loss->n, model->eta, at.eta);
  at.value = at.loss->evaluate(at.loss, at.eta, at.score);
  expand_rows(&at);
  return at;
}

// Takes as much of the step as lowers the loss.
static void take_step(Runtime *rt, Expansion *at) {
  const int n = at->loss->n;
  const double before = at->value, level = intercept_step(at);
  double length = 1;
  move_rows(at, at->step);
  for (int halving = 0; halving <= MOST_HALVINGS; halving++, length /= 2) {
    SIMD for (int i = 0; i < n; i++) at->weighted[i] =
        at->eta[i] + length * (at->change[i] + level);
    at->value = at->loss->evaluate(at->loss, at->weighted, at->score);
    runtime_poll(rt, 30.0 * n);
    if (at->value < before)
      break;
  }
  vector_copy(n, at->weighted, at->eta);
}

// Skewed amounts that a fit misses look like a dispersion so large that one step cannot tell them
// from noise, so the steps are taken.
static FullFit fit_by_steps(Runtime *rt, Expansion *at, const Point *point, double residual_df) {
  const Model *model = at->model;
  const double first = at->value, df = model->candidates + model->settings->intercept;
  for (int step = 0; step < MOST_NEWTON_STEPS; step++) {
    const double deviance = 2 * at->value;
    const double gain = newton_step(rt, at, NEGLIGIBLE_GAIN * deviance / dispersion_rows(model));
    take_step(rt, at);
    if (!(larger(gain, deviance - 2 * at->value) > SETTLED_SHARE * deviance))
      break;
    expand_rows(at);
  }
  return (FullFit){point->deviance - 2 * (first - at->value),
                   dispersion_estimate(rt, model, at->loss, at->score, df), residual_df};
}

// A response with a scale is judged by the sum of squares that one step leaves.
static FullFit full_fit(Runtime *rt, const Model *model, const Point *point, double residual_df) {
  Expansion at = expansion_new(rt, model);
  if (at.loss && dispersion_is_estimated(model))
    return fit_by_steps(rt, &at, point, residual_df);
  const double df = point->coefficients.count + model->settings->intercept;
  const double squares =
      model->family->quadratic ? point->deviance
      : model->family->has_scale
          ? dispersion_estimate(rt, model, at.loss, at.score, df) * (1 - df / model->n)
          : 1;
  const double gain = newton_step(rt, &at, NEGLIGIBLE_GAIN * squares / model->n);
  if (!model->family->has_scale)
    return (FullFit){point->deviance - gain, 1, INFINITY};
  const double left = larger(squares - gain, SQUARES_ROUNDING * squares);
  return (FullFit){point->deviance - gain, left * model->n / residual_df, residual_df};
}

// The normal deviate of an F statistic, whose cube root is nearly a ratio of normals (Paulson).
static double f_deviate(double f, double df, double residual_df) {
  const double above = 2 / (9 * df), below = 2 / (9 * residual_df), root = cbrt(f);
  return ((1 - below) * root - (1 - above)) / sqrt(below * root * root + above);
}

// -INFINITY if there is no full model.
static double unexplained_deviate(Runtime *rt, const Model *model, const Point *current,
                                  const Point *point, FullFit *full) {
  const double rows = model->design ? dispersion_rows(model) : model->n;
  const double residual_df =
      rows * model->predictors - model->candidates - model->settings->intercept;
  if (residual_df <= 0 || current->separated)
    return -INFINITY;
  if (isnan(full->deviance)) {
    const ArenaMark mark = arena_mark(rt);
    *full = full_fit(rt, model, current, residual_df);
    arena_release(rt, mark);
  }
  const double left_out = larger(model->candidates - point->coefficients.count, 1);
  const double excess = point->deviance - full->deviance - model->deviance_noise;
  return f_deviate(model->n * excess / full->dispersion / left_out, left_out, full->df);
}

bool leaves_unexplained(Runtime *rt, const Model *model, const Point *current, const Point *point,
                        FullFit *full) {
  const double deviate = unexplained_deviate(rt, model, current, point, full);
  return deviate > -INFINITY && deviate > CRITICAL_Z * (1 - FEW_RESIDUALS / full->df);
}

bool leaves_much_unexplained(Runtime *rt, const Model *model, const Point *current,
                             const Point *point) {
  static const double CLEAR_Z = 2.5;
  return unexplained_deviate(rt, model, current, point, &(FullFit){.deviance = NAN}) > CLEAR_Z;
}
