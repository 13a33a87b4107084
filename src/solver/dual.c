#include "solver/dual.h"

#include "solver/steps.h"

enum { MOST_GUESSES = 10, MOST_ROW_STEPS = 20 };

// Factors are kept while each step leaves less than this share of the error.
static const double FAST_STEP = 0.05;

// The error may take this share of the tolerance.
static const double ERROR_SHARE = 0.3;

// On its piece, coordinate j is stationary when its gradient is slope[j] + shift[j] theta[j]. If
// the shift is infinite it stays where it is.
typedef struct {
  Solver *solver;
  const DualStart *start;
  double *slope, *shift, *gradient;
  double *fixed, *change; // the part of theta that does not follow the gradient, and its last move
  double *base;           // by row: the offset plus X fixed
  double *eta, *score, *weight, *fit;
  int count; // of the listed coordinates, which have a finite shift
  double *listed_shift, *step;
  KernelSystem system;
} Dual;

// The gradient is that of the last lambda. Most of its change is a common factor, which the nonzero
// coefficients tell.
INLINE void rescale_gradient(Dual *dual) {
  const Coordinates s = coordinates_of(dual->solver);
  double *gradient = dual->gradient, wanted[LANES] = {0}, found[LANES] = {0};
  FOR_PADDED(j, dual->solver->size, {
    const double t = free_size(s.theta[j], s.lower[j], s.upper[j]);
    wanted[lane_] += t * (penalty_slope(&s.penalty, s.level[j], t) + s.ridge[j] * t);
    found[lane_] += t * fabs(gradient[j]);
  })
  const double factor = smaller(lanes_sum(wanted) / lanes_sum(found), 1);
  FOR_PADDED(j, dual->solver->size, gradient[j] *= factor)
}

// Each coordinate takes the piece that a step of its own would reach, under the penalty's tangent
// and the mean curvature. One that cannot rest on the tapered piece goes through it. Returns how
// many have changed.
INLINE int choose_pieces(Dual *dual) {
  const Coordinates s = coordinates_of(dual->solver);
  const double curvature = loss_mean_curvature(dual->start->loss), *gradient = dual->gradient;
  double *slopes = dual->slope, *shifts = dual->shift, changed[LANES] = {0};
  FOR_PADDED(j, dual->solver->size, {
    const double h = curvature * s.norm[j] * s.norm[j], z = gradient[j] + h * s.theta[j];
    const double level = s.level[j], from = fabs(s.theta[j]), stiffness = h + s.ridge[j];
    const double size = larger(fabs(z) - penalty_slope(&s.penalty, level, from), 0) / stiffness;
    const double next = smaller(s.upper[j], larger(s.lower[j], copysign(size, z)));
    const double t = free_size(next, s.lower[j], s.upper[j]);
    const double taper = penalty_curvature(&s.penalty, level, t);
    const double bend = stiffness + taper > 0 ? taper : 0;
    const double knot = taper < bend ? from : s.penalty.inner * level;
    const double outside = t > knot ? 0 : level, reach = s.penalty.reach * level;
    const double signed_slope = copysign(bend < 0 ? reach : outside, z);
    const double slope = t > 0 ? signed_slope : next;
    const double shift = s.ridge[j] + bend + (t > 0 ? 0 : INFINITY);
    changed[lane_] += (slope != slopes[j] ? 1 : 0) + (shift != shifts[j] ? 1 : 0);
    slopes[j] = slope;
    shifts[j] = shift;
  })
  int count = 0, *list = dual->solver->list;
  for (int j = 0; j < dual->solver->size; j++) {
    list[count] = j;
    dual->listed_shift[count] = shifts[j];
    count += shifts[j] < INFINITY;
  }
  dual->count = count;
  return (int)lanes_sum(changed);
}

// Moves the fixed parts to what the pieces ask for. The border's is all of theta.
INLINE void fix_parts(Dual *dual) {
  const Solver *solver = dual->solver;
  const int n = dual->start->loss->n;
  double *change = dual->change;
  vector_copy(solver->size, dual->slope, change);
  for (int k = 0; k < dual->count; k++) {
    const int j = solver->list[k];
    const double inverse = dual->system.inverse[k];
    change[j] = inverse > 0 ? -dual->slope[j] * inverse : solver->theta[j];
  }
  for (int j = 0; j < solver->size; j++) {
    const double part = change[j];
    change[j] -= dual->fixed[j];
    dual->fixed[j] = part;
  }
  columns_combine(solver->rows.columns, solver->size, solver->rows.index, change, 0, dual->fit);
  vector_add(n, 1, dual->fit, dual->base);
}

// Sets `fit` to how far eta is from what the score implies, and `step` to the border's downhill
// gradient. Returns a bound on the violation that those two leave.
INLINE double find_error(Dual *dual) {
  const Solver *solver = dual->solver;
  const RowQuadratic *rows = &solver->rows;
  const KernelSystem *system = &dual->system;
  const int n = dual->start->loss->n;
  double worst = 0, square = 0;
  SIMD for (int i = 0; i < n; i++) dual->fit[i] = dual->base[i] - dual->eta[i];
  kernel_multiply(solver, dual->score, dual->fit);
  const double mean =
      rows->centred ? vector_dot(n, dual->weight, dual->fit) / system->weight_sum : 0;
  SIMD_REDUCE(+ : square)
  for (int i = 0; i < n; i++) {
    dual->fit[i] -= mean;
    square += dual->weight[i] * dual->fit[i] * dual->fit[i];
  }
  for (const int *k = system->border; k < system->border + system->width; k++) {
    const int j = solver->list[*k];
    dual->step[*k] =
        columns_dot(rows->columns, rows->index[j], dual->score, vector_sum(n, dual->score)) -
        dual->slope[j] - dual->shift[j] * dual->fixed[j];
    worst = larger(worst, fabs(dual->step[*k]));
  }
  return worst + sqrt(square * system->weight_sum);
}

// Takes the score at eta, and the intercept's own Newton step, after which it sums to zero. Returns
// the sum before that.
INLINE double take_score(Dual *dual) {
  Loss *loss = dual->start->loss;
  if (!dual->solver->rows.centred)
    return 0;
  const double sum = vector_sum(loss->n, dual->score), move = sum / dual->system.weight_sum;
  SIMD for (int i = 0; i < loss->n; i++) {
    dual->score[i] -= move * dual->weight[i];
    dual->eta[i] += move;
  }
  return fabs(sum);
}

// Newton's step: the score by its expansion, and eta by what that implies.
INLINE void step_rows(Dual *dual) {
  const Solver *solver = dual->solver;
  const KernelSystem *system = &dual->system;
  const int n = dual->start->loss->n;
  kernel_step(solver, system, dual->step, dual->fit);
  vector_add(n, -1, dual->fit, dual->score);
  for (const int *k = system->border; k < system->border + system->width; k++) {
    const int j = solver->list[*k];
    dual->fixed[j] += dual->step[*k];
    columns_load(solver->rows.columns, solver->rows.index[j], 0, n, dual->fit);
    vector_add(n, dual->step[*k], dual->fit, dual->base);
  }
  find_error(dual);
  vector_add(n, 1, dual->fit, dual->eta);
}

// Up to so many steps on the present pieces. False if they fail.
VECTORISED static bool solve_rows(Runtime *rt, Dual *dual, int most) {
  Solver *solver = dual->solver;
  Loss *loss = dual->start->loss;
  const int n = loss->n;
  double last = INFINITY;
  for (int steps = 0, slow = 1; steps < most; steps++) {
    loss->evaluate(loss, dual->eta, dual->score);
    if (slow) {
      vector_copy(n, loss->curvature, dual->weight);
      if (!kernel_factor(rt, solver, dual->weight, &dual->system))
        return false;
    }
    const double level_error = take_score(dual), error = level_error + find_error(dual);
    if (!(error < last) && (slow || !isfinite(error)))
      return false;
    step_rows(dual);
    work_note(&solver->work, WORK_NEWTON_STEPS, 1, 3 * cost_of_square(n) + COST_OF_ROW * n);
    runtime_poll(rt, 3 * cost_of_square(n));
    const double progress = steps > 0 ? error / last : 1;
    if (error * progress < ERROR_SHARE * solver_allowance(solver, 1))
      break;
    slow = steps > 0 && progress > FAST_STEP;
    last = error;
  }
  return true;
}

INLINE void read_coefficients(Runtime *rt, Dual *dual) {
  Solver *solver = dual->solver;
  columns_dots(solver->rows.columns, solver->size, solver->rows.index, dual->score, dual->gradient);
  vector_copy(solver->size, dual->fixed, solver->theta);
  for (int k = 0; k < dual->count; k++)
    solver->theta[solver->list[k]] += dual->system.inverse[k] * dual->gradient[solver->list[k]];
  work_note(&solver->work, WORK_SWEEPS, 1, cost_of_pass(quadratic_entries(solver), solver->size));
  runtime_poll(rt, cost_of_pass(quadratic_entries(solver), solver->size));
}

VECTORISED double dual_guess(Runtime *rt, Solver *solver, const DualStart *start) {
  const ArenaMark mark = arena_mark(rt);
  const int n = start->loss->n, size = solver->size;
  Dual dual = {.solver = solver, .start = start};
  double **const by_column[] = {&dual.slope,  &dual.shift,        &dual.gradient, &dual.fixed,
                                &dual.change, &dual.listed_shift, &dual.step};
  double **const by_row[] = {&dual.base, &dual.eta, &dual.score, &dual.weight, &dual.fit};
  for (size_t k = 0; k < sizeof by_column / sizeof *by_column; k++)
    *by_column[k] = ALLOCATE(rt, double, padded(size));
  for (size_t k = 0; k < sizeof by_row / sizeof *by_row; k++)
    *by_row[k] = ALLOCATE(rt, double, n);
  vector_copy(size, start->gradient, dual.gradient);
  vector_copy(n, start->eta, dual.eta);
  if (start->offset)
    vector_copy(n, start->offset, dual.base);
  rescale_gradient(&dual);
  bool solved = true;
  for (int guess = 0; solved && guess < MOST_GUESSES; guess++) {
    if (choose_pieces(&dual) == 0 && guess > 1)
      break;
    const ArenaMark inner = arena_mark(rt);
    if ((solved = kernel_open(rt, solver, dual.count, dual.listed_shift, &dual.system))) {
      fix_parts(&dual);
      solved = solve_rows(rt, &dual, guess == 0 ? 1 : MOST_ROW_STEPS);
    }
    if (solved)
      read_coefficients(rt, &dual);
    arena_release(rt, inner);
  }
  double mean = vector_dot(n, start->loss->weight, dual.eta);
  mean -= start->offset ? vector_dot(n, start->loss->weight, start->offset) : 0;
  arena_release(rt, mark);
  return solved && solver_feasible(solver, solver->theta) ? mean : NAN;
}
