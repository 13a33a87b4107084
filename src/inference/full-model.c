#include "inference/full-model.h"

#include "inference/rows.h"
#include "linalg/triangle.h"

// Steps are measured in standard errors. One shorter than TRUSTED is taken unchecked, since the
// objective's rounding may hide its gain. Extreme values leave noise in the score, so steps that
// are NEAR and have stopped shrinking end the search too.
static const double CONVERGED = 1e-6, NEAR = 1e-3, TRUSTED = 0.05;

// Firth's term adds to the curvature: as much again, for a level with one row. So each step's
// length follows the curvature that the last one met (Barzilai and Borwein), within these bounds.
static const double SHORTEST = 0.25, LONGEST = 2;

// A whitened column is of the order of 1, and a central difference along it good to eight digits.
static const double DIFFERENCE_STEP = 1e-4;

// Fits take about ten steps, and have stopped shrinking after MOST_STALLS with no new least. Each
// solution of the normal equations gains three digits or more.
enum { MOST_STALLS = 5, MOST_STEPS = 200, MOST_HALVINGS = 40, LEAST_SQUARES_PASSES = 3 };

typedef struct {
  Information *information;
  double *coefficients;
  double *score;    // with Firth's term, by row
  RowBlock step;    // Newton's, in the coefficients; one row
  double *eta_step; // the same by row of the data
} Iterate;

// Sets the steps for the score, and returns their product with it.
static double newton_step(Runtime *rt, const Iterate *at) {
  const Information *information = at->information;
  const Submodel *model = information->model;
  const int n = information->loss->n, count = model->count;
  double *step = at->step.values;
  columns_dots(&information->columns, count, model->index, at->score, step);
  if (model->intercept)
    step[count] = vector_sum(n, at->score);
  triangle_solve(information->size, information->root.stride, information->root.values, step);
  for (int k = 0; k < information->size; k++)
    step[k] /= information->curvature;
  columns_combine(&information->columns, count, model->index, step,
                  model->intercept ? step[count] : 0, at->eta_step);
  information_uncentre(information, &at->step);
  for (int k = 0; k < count; k++)
    step[k] *= information->unit[model->index[k]];
  runtime_poll(rt, 4 * matrix_column_cost(&model->data->x) * count);
  return vector_dot(n, at->score, at->eta_step);
}

static void move(const Iterate *at, double length) {
  const Information *information = at->information;
  vector_add(information->size, length, at->step.values, at->coefficients);
  vector_add(information->loss->n, length, at->eta_step, information->eta);
}

// The gradient of log det / 2 in a row's eta is half its leverage times the slope of its log
// curvature.
static void add_plain_term(Runtime *rt, const Iterate *at) {
  Information *information = at->information;
  const Submodel *model = information->model;
  const int n = information->loss->n;
  const double *slope = information_curvature_slopes(rt, information, false);
  Chunk chunk = chunk_new(rt, information, NULL);
  for (int first = 0; first < n; first += chunk.z.height) {
    chunk_load(rt, &chunk, first, smaller_int(chunk.capacity, n - first));
    for (int i = 0, row = first; i < chunk.z.height; i++, row++)
      at->score[row] += model->copies[row] * chunk.leverage[i] * slope[row] / (2 * model->total);
  }
}

// For any loss, that gradient is half the sum over whitened columns z of the derivative of Hz along
// z, H being the Hessian in eta. Differences give it with no third derivative written out.
static void add_coupled_term(Runtime *rt, const Iterate *at) {
  Information *information = at->information;
  const Submodel *model = information->model;
  Loss *loss = information->loss;
  const int n = loss->n;
  double *mix = RESERVE(rt, double, model->count), *z = RESERVE(rt, double, n);
  double *moved = RESERVE(rt, double, n), *hz = RESERVE(rt, double, n);
  const double weight = 1 / (4 * DIFFERENCE_STEP * model->total * information->curvature);
  for (int k = 0; k < model->count; k++) {
    vector_zero(k, mix);
    mix[k] = 1;
    triangle_backward(k + 1, information->root.stride, information->root.values, mix);
    columns_combine(&information->columns, k + 1, model->index, mix, 0, z);
    for (int side = -1; side <= 1; side += 2) {
      vector_copy(n, information->eta, moved);
      vector_add(n, side * DIFFERENCE_STEP, z, moved);
      loss->evaluate(loss, moved, hz);
      loss->hold(loss);
      loss->apply(rt, loss, z, hz);
      vector_add(n, side * weight, hz, at->score);
    }
    runtime_poll(rt, 2 * matrix_column_cost(&model->data->x) * k + 100.0 * n);
  }
  information_evaluate(information);
}

static void adjust_score(Runtime *rt, const Iterate *at) {
  const ArenaMark mark = arena_mark(rt);
  const Information *information = at->information;
  vector_copy(information->loss->n, information->score, at->score);
  (information->loss->apply ? add_coupled_term : add_plain_term)(rt, at);
  arena_release(rt, mark);
}

// Factors the information at eta. Centring leaves its determinant as it is.
static double objective(Runtime *rt, Information *information) {
  const Submodel *model = information->model;
  information_update(rt, information);
  information_factor(rt, information, NULL);
  double half_log_det = information->rank * log(information->curvature) / 2;
  for (int k = 0; k < model->count; k++) {
    const double pivot = block_column(&information->root, k)[k];
    if (pivot > 0)
      half_log_det += log(pivot) - log(information->unit[model->index[k]]);
  }
  return model->total * information->value - half_log_det;
}

// Halves `length` until the objective falls, and returns it; 0 if it never does.
static double line_search(Runtime *rt, const Iterate *at, double length, bool trusted,
                          double *value) {
  Information *information = at->information;
  const int rank = information->rank;
  move(at, length);
  for (int halving = 0; halving < MOST_HALVINGS; halving++) {
    const double reached = objective(rt, information);
    if (information->rank >= rank && isfinite(reached) && (trusted || reached < *value)) {
      *value = reached;
      return length;
    }
    length /= 2;
    move(at, -length);
  }
  return 0;
}

static bool fit_firth(Runtime *rt, const Iterate *at) {
  Information *information = at->information;
  double value = objective(rt, information), length = 1, least_size = INFINITY;
  adjust_score(rt, at);
  for (int step = 0, stalls = 0; step < MOST_STEPS; step++) {
    const double slope = newton_step(rt, at);
    const double size = sqrt(information->model->total * fabs(slope));
    stalls = size < least_size ? 0 : stalls + 1;
    if (size < CONVERGED || (size < NEAR && stalls >= MOST_STALLS))
      return true;
    length = line_search(rt, at, length, size < TRUSTED, &value);
    // Steps shrink at a steady rate, so the next one is known before it is paid for.
    if (length == 0 || (step > 0 && size < NEAR && size * size < CONVERGED * least_size))
      return length > 0;
    least_size = smaller(least_size, size);
    adjust_score(rt, at);
    const double left = vector_dot(information->loss->n, at->score, at->eta_step);
    length = size > 1 || left >= slope ? 1 : length * slope / (slope - left);
    length = smaller(larger(length, SHORTEST), LONGEST);
  }
  return false;
}

static bool fit_least_squares(Runtime *rt, const Iterate *at) {
  Information *information = at->information;
  information_update(rt, information);
  information_factor(rt, information, NULL);
  for (int pass = 0; pass < LEAST_SQUARES_PASSES; pass++) {
    vector_copy(information->loss->n, information->score, at->score);
    newton_step(rt, at);
    move(at, 1);
    information_evaluate(information);
  }
  return true;
}

bool full_model_fit(Runtime *rt, Information *information, double *coefficients,
                    double *correction) {
  const int n = information->loss->n, size = information->size;
  Iterate at = {.information = information,
                .score = RESERVE(rt, double, n),
                .step = {.height = 1, .width = size, .stride = 1},
                .eta_step = RESERVE(rt, double, n)};
  at.coefficients = coefficients;
  at.step.values = correction;
  const bool quadratic = information->model->data->family->quadratic;
  const bool converged = quadratic ? fit_least_squares(rt, &at) : fit_firth(rt, &at);
  vector_copy(n, information->score, at.score);
  newton_step(rt, &at);
  return converged;
}
