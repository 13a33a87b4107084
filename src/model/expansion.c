// Newton's method for a penalised loss: expand, solve, and accept only a lower objective.
#include "model/working-set.h"

void expansion_evaluate(WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  columns_combine(&set->design->columns, solver->size, set->column, solver->theta, set->intercept,
                  set->eta);
  if (set->offset)
    vector_add(set->loss->n, 1, set->offset, set->eta);
  set->value = set->loss->evaluate(set->loss, set->eta, set->score);
}

// Counted as if dense, so that sparse and dense data take the same steps to the same minimum.
static double pass_cost(const WorkingSet *set) {
  return (set->model.solver.size + 20.0) * set->loss->n;
}

void expansion_gradient(Runtime *rt, WorkingSet *set) {
  columns_dots(&set->design->columns, set->model.solver.size, set->column, set->score,
               set->gradient);
  set->score_sum = set->model.settings->intercept ? vector_sum(set->loss->n, set->score) : 0;
  runtime_poll(rt, 4 * pass_cost(set));
}

// How far the Hessian's centre of coordinate j lies from the design's, in the solver's units.
static double center_shift(const WorkingSet *set, int j) {
  const int column = set->column[j];
  return (set->center[column] - set->model.center[column]) * set->model.unit[column];
}

void expansion_extend(Runtime *rt, WorkingSet *set, int known) {
  Solver *solver = &set->model.solver;
  const Columns *columns = &set->design->columns;
  const int size = solver->size;
  const double total = solver->rows.weight_sum;
  const bool recentred = set->design->centred && !set->loss->quadratic && total > 0;
  double *mean = solver->scratch;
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
  }
  for (int j = known; j < size; j++) {
    // A column may have no curvature: constant within each stratum, or nonzero only in rows that
    // are fitted with certainty.
    const double least = 1e-14 * total * solver->norm[j] * solver->norm[j] + 1e-300;
    // Damping halts a slide to infinity soon after its gradient is within the tolerance.
    const double damping =
        set->separated ? 0.02 * solver_allowance(solver, 1) * solver->norm[j] * solver->norm[j] : 0;
    if (solver->gram)
      solver->diagonal[j] = set->gram[j + j * stride] =
          larger(set->gram[j + j * stride], least) + damping;
    else
      solver->diagonal[j] =
          larger(columns_square(&set->centred, set->column[j], set->curvature, total), least);
  }
}

void expansion_renew(Runtime *rt, WorkingSet *set) {
  Loss *loss = set->loss;
  vector_copy(loss->n, loss->curvature, set->curvature);
  if (loss->hold)
    loss->hold(loss);
  set->model.solver.rows.weight_sum = vector_sum(loss->n, set->curvature);
  set->hessian_current = true;
  set->stale_work = 0;
  expansion_extend(rt, set, 0);
  solver_forget(&set->model.solver);
}

static double renewal_cost(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  const double size = solver->size;
  if (!solver->gram)
    return 0;
  return pass_cost(set) * (2 + size / 8) + size * size * size / 2;
}

enum { MOST_SWEEPS_PER_STEP = 100 };

// Minimises the expansion about the current point, and moves the coefficients there.
static void propose(Runtime *rt, WorkingSet *set, double violation, int *sweeps) {
  Solver *solver = &set->model.solver;
  RowQuadratic *rows = &solver->rows;
  const int size = solver->size, n = set->loss->n;
  const double level_shift = rows->weight_sum > 0 ? set->score_sum / rows->weight_sum : 0;
  vector_copy(padded(size), solver->theta, set->previous_theta);
  if (solver->gram) {
    for (int j = 0; j < size; j++)
      solver->gradient[j] = set->gradient[j] - center_shift(set, j) * set->score_sum;
    solver_set_linear(solver);
  } else {
    for (int i = 0; i < n; i++)
      rows->residual[i] = set->score[i] - level_shift * set->curvature[i];
    rows->residual_sum = vector_sum(n, rows->residual);
  }
  // An inexact expansion is not worth solving exactly, but the step must always improve on now.
  const double tolerance = solver->tolerance, noise = solver->noise;
  solver->tolerance = set->loss->quadratic ? 0.5 * tolerance : 0.02 * violation;
  solver->noise = 0.1 * noise;
  int allowed = set->loss->quadratic ? *sweeps : smaller_int(*sweeps, MOST_SWEEPS_PER_STEP);
  *sweeps -= allowed;
  solver_minimise(rt, solver, &allowed);
  *sweeps += allowed;
  solver->tolerance = tolerance;
  solver->noise = noise;
  if (!set->model.settings->intercept)
    return;
  set->intercept += level_shift;
  for (int j = 0; j < size; j++)
    set->intercept -= center_shift(set, j) * (solver->theta[j] - set->previous_theta[j]);
}

static double objective(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  return set->value + shrinkage_value(&solver->shrinkage, solver->size, solver->theta);
}

typedef struct {
  bool taken;
  double fall;   // of the objective
  double travel; // the largest change of eta
} Step;

// The largest |eta - share * the previous eta| over the rows that have weight.
VECTORISED static double eta_distance(const WorkingSet *set, double share) {
  const double *eta = set->eta, *before = set->previous_eta, *weight = set->loss->weight;
  const int n = set->loss->n;
  double most[LANES] = {0};
  FOR_ROWS(i, lane, n, const double distance = fabs(eta[i] - share * before[i]);
           most[lane] = larger(most[lane], smaller(distance, weight[i] * 1e300)))
  return lanes_max(most);
}

// Where the loss is flat, an absurdly long step can still lower the objective. A step may change
// eta by about its own size, and by less if the Hessian is stale.
static double longest_travel(const WorkingSet *set) {
  if (set->loss->quadratic)
    return INFINITY;
  return (20 + eta_distance(set, 0)) * (set->hessian_current ? 1 : 0.25);
}

// From the boldest to the safest. The last replaces the penalty by its tangent, which lies above
// it; the problem is then convex, so a short enough step towards its solution always descends.
typedef enum { STEP_JUMPING, STEP_NEWTON, STEP_TANGENT } StepKind;
static const int MOST_HALVINGS[] = {0, 2, 50};

static void propose_by_tangent(Runtime *rt, WorkingSet *set, double violation, int *sweeps) {
  Solver *solver = &set->model.solver;
  const Shrinkage actual = solver->shrinkage;
  for (int j = 0; j < padded(solver->size); j++)
    set->tangent[j] = penalty_slope(&actual.penalty, actual.level[j], fabs(solver->theta[j]));
  solver->shrinkage = (Shrinkage){penalty_make(PENALTY_LASSO, 0), set->tangent, actual.ridge};
  propose(rt, set, violation, sweeps);
  solver->shrinkage = actual;
}

static Step try_step(Runtime *rt, WorkingSet *set, StepKind kind, double violation, int *sweeps) {
  Solver *solver = &set->model.solver;
  const double before = objective(set), intercept = set->intercept;
  const double rounding = 1e-13 * (fabs(before) + set->model.gradient_scale);
  vector_copy(set->loss->n, set->eta, set->previous_eta);
  const double longest = longest_travel(set);
  solver->jumps = set->loss->quadratic   ? JUMPS_ALL
                  : kind == STEP_JUMPING ? JUMPS_NONZERO
                                         : JUMPS_NONE;
  (kind == STEP_TANGENT ? propose_by_tangent : propose)(rt, set, violation, sweeps);
  for (int halvings = 0;; halvings++) {
    expansion_evaluate(set);
    runtime_poll(rt, 2 * pass_cost(set));
    const double fall = before - objective(set);
    if (halvings > MOST_HALVINGS[kind])
      return (Step){.taken = false};
    const double travel = set->loss->quadratic ? 0 : eta_distance(set, 1);
    if ((fall >= -rounding && travel <= longest) || (set->loss->quadratic && isfinite(fall))) {
      expansion_gradient(rt, set);
      return (Step){true, fall, travel};
    }
    const bool retreat = halvings == MOST_HALVINGS[kind];
    for (int j = 0; j < solver->size; j++) {
      const double old = set->previous_theta[j];
      solver->theta[j] = retreat ? old : 0.5 * (old + solver->theta[j]);
    }
    set->intercept = retreat ? intercept : 0.5 * (intercept + set->intercept);
  }
}

static Kkt measure(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  const Kkt kkt = solver_kkt(solver, set->gradient);
  return (Kkt){larger(kkt.violation, fabs(set->score_sum)),
               kkt.stationary && fabs(set->score_sum) <= solver_allowance(solver, 1)};
}

// Under separation the gradient vanishes while some coefficients run off to infinity. Its mark is
// that exact Newton steps keep moving some eta by about 1 and gain nothing.
typedef struct {
  bool suspect; // only an exact Newton step can tell
  int slides;
  double travel; // of the last step
} Watch;

enum { SLIDES_TO_SEPARATION = 5 };
static const double SUSPECT_TRAVEL = 1e-3, SLIDING_TRAVEL = 0.1, NO_GAIN = 1e-7;

static void watch_step(Watch *watch, const Step *step, bool newton, bool stationary) {
  const bool idle = stationary || step->fall < NO_GAIN;
  watch->travel = step->travel;
  watch->suspect = idle && step->travel > (newton ? SLIDING_TRAVEL : SUSPECT_TRAVEL);
  watch->slides = watch->suspect ? watch->slides + newton : 0;
}

// Odds or rates that differ by more than exp(200) between rows.
static bool run_away(const WorkingSet *set) {
  double low = INFINITY, high = -INFINITY;
  for (int i = 0; i < set->loss->n; i++)
    if (set->loss->weight[i] > 0) {
      low = smaller(low, set->eta[i]);
      high = larger(high, set->eta[i]);
    }
  return !set->loss->quadratic && high - low > 200;
}

// If little of the loss is left, the outcomes as a whole are separated and the fit says nothing.
// Otherwise only some rows are, say those of a rare level, and the other coefficients still count.
static bool wholly_separated(const WorkingSet *set) {
  return set->separated && (set->value < 0.05 * smaller(set->null_loss, 1) || run_away(set));
}

// A sliding gradient reaches zero only at infinity, and the Hessian vanishes on the way.
static void ease_tolerance(WorkingSet *set) {
  Solver *solver = &set->model.solver;
  solver->noise = 0.5e-9 * set->model.gradient_scale;
}

PointStatus expansion_minimise(Runtime *rt, WorkingSet *set, int *sweeps) {
  Solver *solver = &set->model.solver;
  if (set->separated)
    ease_tolerance(set);
  Kkt kkt = measure(set);
  StepKind kind = STEP_JUMPING;
  Watch watch = {0};
  bool unmoved = set->loss->quadratic; // a jump may beat a stationary point
  for (int steps = 0; !kkt.stationary || watch.suspect || unmoved; steps++) {
    if (*sweeps <= 0)
      return run_away(set) ? POINT_SATURATED : POINT_MAX_ITER;
    if (!set->hessian_current && (watch.suspect || set->stale_work >= renewal_cost(set)))
      expansion_renew(rt, set);
    if (watch.suspect)
      solver_prefer_newton(solver);
    const bool newton = set->hessian_current;
    const Step step = try_step(rt, set, kind, kkt.violation, sweeps);
    unmoved = false;
    if (step.taken) {
      kind = STEP_NEWTON;
      set->hessian_current = set->loss->quadratic;
      const double before = kkt.violation;
      kkt = measure(set);
      // Steps past the second are the price of a stale Hessian, and slow ones foretell many more.
      if (steps >= 2)
        set->stale_work += pass_cost(set) * (kkt.violation > 0.5 * before ? 4 : 1);
      if (!set->separated)
        watch_step(&watch, &step, newton, kkt.stationary);
    } else if (kind == STEP_TANGENT) {
      // No step descends when the Hessian has vanished, as it does in mid-slide.
      if (watch.travel <= SLIDING_TRAVEL)
        return set->separated || run_away(set) ? POINT_SATURATED : POINT_MAX_ITER;
      watch.slides = SLIDES_TO_SEPARATION;
    } else if (kind == STEP_JUMPING || newton) {
      kind++;
    } else {
      expansion_renew(rt, set);
    }
    if (watch.slides == SLIDES_TO_SEPARATION) {
      set->separated = true;
      ease_tolerance(set);
      expansion_renew(rt, set);
      watch = (Watch){0};
      kind = STEP_NEWTON;
      kkt = measure(set);
    }
    if (wholly_separated(set))
      return POINT_SATURATED;
  }
  return POINT_CONVERGED;
}
