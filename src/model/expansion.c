#include "model/expansion.h"

#include "linalg/rank.h"

#include <float.h>

// Where the loss is flat, an absurdly long step can still lower the objective. A step may change a
// row's eta by this and by its own size, and by a share of that if the Hessian is stale.
static const double LONGEST_TRAVEL = 20, STALE_SHARE = 0.25;

// A row with less of the curvature has no say in a step.
static const double CERTAIN = 1e-100;

INLINE void measure_travel(const WorkingSet *set, Step *step) {
  const int count = set->loss->n;
  const double *eta = set->eta, *before = set->previous_eta;
  const double *weight = set->loss->weight, *curvature = set->loss->curvature;
  double most[LANES] = {0};
  FOR_ROWS(i, lane, count,
           most[lane] = larger(most[lane], smaller(fabs(eta[i] - before[i]), weight[i] * 1e300)))
  const double longest = lanes_max(most), share = set->hessian_current ? 1 : STALE_SHARE;
  if (longest < SLIDING_TRAVEL) { // the usual case, in which the details do not matter
    step->travel = longest;
    return;
  }
  double travel[LANES] = {0}, reach[LANES] = {0};
  FOR_ROWS(i, lane, count, {
    const double moved = fabs(eta[i] - before[i]), distance = weight[i] > 0 ? moved : 0;
    travel[lane] = larger(travel[lane], curvature[i] > CERTAIN * weight[i] ? distance : 0);
    reach[lane] = larger(reach[lane], distance / (LONGEST_TRAVEL + fabs(before[i])));
  })
  step->travel = lanes_max(travel);
  step->overshoot = lanes_max(reach) / share;
}

// Large terms may cancel: those of nearly collinear columns, or the intercept and the centre of a
// column with one wild value. Every eta then has their rounding, which the loss and its gradient
// inherit.
INLINE double eta_rounding(const Model *model) {
  const double *theta = model->solver.theta, *norm = model->solver.norm;
  double terms[LANES] = {0};
  FOR_PADDED(j, model->solver.size, terms[lane_] += fabs(theta[j]) * norm[j])
  return 2 * DBL_EPSILON * (fabs(model->intercept) + lanes_sum(terms));
}

VECTORISED void expansion_evaluate(Runtime *rt, WorkingSet *set, Step *step) {
  const Solver *solver = &set->model.solver;
  const int n = set->loss->n, size = solver->size;
  const Columns *columns = &set->design->columns;
  set->eta_rounding = eta_rounding(&set->model);
  columns_combine(columns, size, set->column, solver->theta, set->model.intercept, set->eta);
  if (set->offset)
    vector_add(n, 1, set->offset, set->eta);
  set->value = set->loss->evaluate(set->loss, set->eta, set->score);
  if (step)
    measure_travel(set, step);
  columns_dots(columns, size, set->column, set->score, set->gradient);
  set->score_sum = set->model.settings->intercept ? vector_sum(n, set->score) : 0;
  work_note(&set->model.solver.work, WORK_PASSES, 1, expansion_pass_cost(set));
  runtime_poll(rt, 3 * (cost_of_pass(matrix_column_cost(&columns->x), size) + COST_OF_ROW * n));
}

// In a separated fit, this share of the allowed violation is added to the curvature. That halts a
// slide to infinity soon after its gradient is within the tolerance.
static const double DAMPING = 0.02;

// A column may have no curvature: constant within each stratum, where the Hessian's terms cancel,
// or nonzero only in rows that are fitted with certainty.
static double usable_curvature(const WorkingSet *set, int j) {
  const Solver *solver = &set->model.solver;
  const double total = set->curvature_sum, square = solver->norm[j] * solver->norm[j];
  double curvature = solver->gram ? set->gram[j + j * solver->inverse.stride] : 0;
  if (!rank_accurate(curvature, total * square)) {
    const double terms = columns_square(&set->centred, set->column[j], set->curvature, total);
    curvature = solver->gram ? larger(curvature, RANK_SPANNED_SHARE * terms) : terms;
  }
  const bool damped = solver->gram && set->separation != SEPARATION_NONE;
  return larger(curvature, RANK_SPANNED_SHARE * RANK_SPANNED_SHARE * total * square + 1e-300) +
         (damped ? DAMPING * solver_allowance(solver, 1) * square : 0);
}

// Of the Hessian over so many coordinates: their means and squares, and whatever else is held.
static double building_cost(const WorkingSet *set, int size) {
  const Solver *solver = &set->model.solver;
  const double entries = matrix_planned_cost(&set->design->columns.x);
  const double pass = cost_of_pass(entries, size);
  const bool applied = loss_joins_rows(set->loss); // to each column in turn
  if (solver->gram)
    return pass + cost_of_gram(entries, size) + (applied ? COST_OF_ROW * set->loss->n * size : 0);
  return pass * (solver->rows.arrow.levels > 0 ? 1 + solver->size - solver->rows.arrow.levels : 1);
}

void expansion_extend(Runtime *rt, WorkingSet *set, int known) {
  Solver *solver = &set->model.solver;
  const Columns *columns = &set->design->columns;
  const int size = solver->size;
  const double total = set->curvature_sum;
  const bool recentred = set->design->centred && !set->model.family->quadratic && total > 0;
  double *mean = solver->scratch;
  if (known == 0) {
    solver->rows.weight_sum = total;
    set->secants.count = 0;
  }
  if (recentred)
    columns_dots(columns, size - known, set->column + known, set->curvature, mean);
  for (int j = known; j < size; j++) {
    const int column = set->column[j];
    const double shift = recentred ? mean[j - known] / total / columns->unit[column] : 0;
    set->center[column] = columns->center[column] + shift;
  }
  const ptrdiff_t stride = solver->inverse.stride;
  if (solver->gram) {
    const Weighting weighting = {set->curvature, set->loss->apply, set->loss};
    columns_gram(rt, &set->centred, &weighting, known, size, set->column, set->gram, stride);
    secants_extend(&set->secants, known, size, set->gram, stride);
  }
  for (int j = known; j < size; j++) {
    solver->diagonal[j] = usable_curvature(set, j);
    if (solver->gram)
      set->gram[j + j * stride] = solver->diagonal[j];
  }
  arrow_extend(rt, solver, known);
  solver->work.cost += building_cost(set, size) - building_cost(set, known);
  if (solver->shrinkage.groups)
    solver_set_stiffness(rt, solver, known, set->most_curvature);
}

VECTORISED static double most_curvature(const WorkingSet *set) {
  const double *weight = set->loss->weight, *curvature = set->curvature;
  double most[LANES] = {0};
  // A row without weight gives NAN, which larger() passes over.
  FOR_ROWS(i, lane, set->loss->n, most[lane] = larger(curvature[i] / weight[i], most[lane]))
  return larger(lanes_max(most), LEAST_CURVATURE);
}

// Rows that have hardly any curvature, as wild ones have under a robust loss, let a bounded
// penalty's fit run away in the expansion. Each time it does, their curvature gets a higher floor,
// which then sinks with every new Hessian. It is a share of the mean.
static const double FIRST_FLOOR = 0.3, FLOOR_RISE = 4, FLOOR_SINKING = 0.8;

void expansion_renew(Runtime *rt, WorkingSet *set) {
  Loss *loss = set->loss;
  vector_copy(loss->n, loss->curvature, set->curvature);
  if (set->curvature_floor > 0) {
    const double least = set->curvature_floor * vector_sum(loss->n, set->curvature);
    for (int i = 0; i < loss->n; i++)
      set->curvature[i] = larger(set->curvature[i], least * loss->weight[i]);
    set->curvature_floor *= FLOOR_SINKING;
  }
  if (loss->hold)
    loss->hold(loss);
  set->curvature_sum = vector_sum(loss->n, set->curvature);
  if (set->model.solver.shrinkage.groups)
    set->most_curvature = set->model.family->quadratic ? 1 : most_curvature(set);
  set->hessian_current = true;
  set->hessian_due = false;
  set->stale_work = 0;
  expansion_extend(rt, set, 0);
  solver_forget(&set->model.solver);
  work_note(&set->model.solver.work, WORK_HESSIANS, 1, 0);
}

// A step that changed the gradient by less than this many times its rounding teaches nothing.
static const double LEAST_LESSON = 1e3;

// The update is made with the intercept as a coordinate. Profiling that out again moves the
// centres.
VECTORISED void expansion_learn(Runtime *rt, WorkingSet *set, const Step *step, double violation) {
  Solver *solver = &set->model.solver;
  const int size = solver->size;
  if (!USES(SECANTS) || set->model.family->quadratic || set->separation != SEPARATION_NONE ||
      violation < LEAST_LESSON * solver->noise ||
      !secants_pay(&set->secants, solver, expansion_pass_cost(set)))
    return;
  const ArenaMark mark = arena_mark(rt);
  double *move = ALLOCATE(rt, double, 3L * padded(size)), *seen = move + padded(size);
  double *expected = seen + padded(size);
  const double level_seen = step->score_sum - set->score_sum;
  double level_move = set->model.intercept - step->intercept;
  for (int j = 0; j < size; j++) {
    move[j] = solver->theta[j] - set->previous_theta[j];
    seen[j] = set->previous_gradient[j] - set->gradient[j] - center_shift(set, j) * level_seen;
    level_move += set->model.settings->intercept ? center_shift(set, j) * move[j] : 0;
  }
  padded_multiply(size, 1, set->gram, solver->inverse.stride, move, expected);
  const double level_expected = solver->rows.weight_sum * level_move;
  const double all_seen = vector_dot(size, move, seen) + level_move * level_seen;
  const double all_expected = vector_dot(size, move, expected) + level_move * level_expected;
  if (secant_is_credible(all_seen, all_expected)) {
    const double gained = level_seen / all_seen, lost = level_expected / all_expected;
    solver->rows.weight_sum += gained * level_seen - lost * level_expected;
    for (int j = 0; j < size && set->model.settings->intercept; j++) {
      const double shift = (gained * seen[j] - lost * expected[j]) / solver->rows.weight_sum;
      set->center[set->column[j]] += shift / set->model.unit[set->column[j]];
      seen[j] -= shift * level_seen;
    }
    secants_add(rt, &set->secants, solver, set->gram, move, seen, expected);
    if (solver->shrinkage.groups)
      solver_set_stiffness(rt, solver, 0, INFINITY);
  }
  arena_release(rt, mark);
}

// Plain rows always have the current Hessian.
static double price_of_hessian(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  if (!USES(STALE_HESSIANS) || !(solver->gram || solver->rows.coupled || solver->rows.arrow.levels))
    return 0;
  const double inverting =
      solver_holds_inverse(solver) ? solver->size * cost_of_square(solver->size) : 0;
  return expansion_pass_cost(set) + building_cost(set, solver->size) + inverting;
}

// A new Hessian needs a second step where more than this many tolerances are left. No more than so
// many steps are foretold of a stale one.
static const double ONE_STEP_REACH = 1000, MOST_FORETOLD = 10;

// A stale Hessian is charged for its steps past the second, and for those that it would yet need
// beyond a new one's, were each to go as the last did. It is never renewed before a value's first
// step, which goes most of the way: one from its end serves the rest far better.
void expansion_charge(WorkingSet *set, int steps, double cost, double progress, double left) {
  const double stale = progress < 1 ? ceil(log(left) / -log(progress)) : MOST_FORETOLD;
  const double spared = smaller(stale, MOST_FORETOLD) - (left > ONE_STEP_REACH ? 2 : 1);
  set->stale_work += steps >= 2 ? cost : 0;
  set->hessian_due = spared > 0 && set->stale_work + spared * cost >= price_of_hessian(set);
}

bool expansion_is_due(const WorkingSet *set) {
  return set->hessian_due || price_of_hessian(set) == 0;
}

// Where outcomes can separate, running away may be the answer.
bool expansion_stiffen(WorkingSet *set) {
  if (set->model.family->can_separate || set->curvature_floor >= 1)
    return false;
  set->curvature_floor = larger(FLOOR_RISE * set->curvature_floor, FIRST_FLOOR);
  return true;
}

int expansion_most_sweeps(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  const bool possible = !solver->gram && solver->size <= set->gram_room;
  return possible ? 1 + (int)solver_gram_sweeps(solver) : INT_MAX;
}
