// Newton's method for a penalised loss: expand, solve, and accept only a lower objective.
#include "linalg/rank.h"
#include "model/separation.h"

void expansion_evaluate(WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  columns_combine(&set->design->columns, solver->size, set->column, solver->theta,
                  set->model.intercept, set->eta);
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

// In a separated fit, this share of the allowed violation is added to the curvature. That halts a
// slide to infinity soon after its gradient is within the tolerance.
static const double DAMPING = 0.02;

// A column may have no curvature: constant within each stratum, where the Hessian's terms cancel,
// or nonzero only in rows that are fitted with certainty.
static double usable_curvature(const WorkingSet *set, int j) {
  const Solver *solver = &set->model.solver;
  const double total = solver->rows.weight_sum, square = solver->norm[j] * solver->norm[j];
  double curvature = solver->gram ? set->gram[j + j * solver->inverse.stride] : 0;
  if (!rank_accurate(curvature, total * square)) {
    const double terms = columns_square(&set->centred, set->column[j], set->curvature, total);
    curvature = solver->gram ? larger(curvature, RANK_SPANNED_SHARE * terms) : terms;
  }
  const bool damped = solver->gram && set->separation != SEPARATION_NONE;
  return larger(curvature, RANK_SPANNED_SHARE * RANK_SPANNED_SHARE * total * square + 1e-300) +
         (damped ? DAMPING * solver_allowance(solver, 1) * square : 0);
}

void expansion_extend(Runtime *rt, WorkingSet *set, int known) {
  Solver *solver = &set->model.solver;
  const Columns *columns = &set->design->columns;
  const int size = solver->size;
  const double total = solver->rows.weight_sum;
  const bool recentred = set->design->centred && !set->model.family->quadratic && total > 0;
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
    solver->diagonal[j] = usable_curvature(set, j);
    if (solver->gram)
      set->gram[j + j * stride] = solver->diagonal[j];
  }
  if (solver->shrinkage.groups)
    solver_set_stiffness(rt, solver, known, set->most_curvature);
}

void expansion_renew(Runtime *rt, WorkingSet *set) {
  Loss *loss = set->loss;
  vector_copy(loss->n, loss->curvature, set->curvature);
  if (loss->hold)
    loss->hold(loss);
  set->model.solver.rows.weight_sum = vector_sum(loss->n, set->curvature);
  set->most_curvature = set->model.family->quadratic ? 1 : 1e-100;
  for (int i = 0; i < loss->n && set->model.solver.shrinkage.groups; i++)
    if (loss->weight[i] > 0)
      set->most_curvature = larger(set->most_curvature, loss->curvature[i] / loss->weight[i]);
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
  solver->tolerance = set->model.family->quadratic ? 0.5 * tolerance : 0.02 * violation;
  solver->noise = 0.1 * noise;
  int allowed = set->model.family->quadratic ? *sweeps : smaller_int(*sweeps, MOST_SWEEPS_PER_STEP);
  *sweeps -= allowed;
  solver_minimise(rt, solver, &allowed);
  *sweeps += allowed;
  solver->tolerance = tolerance;
  solver->noise = noise;
  if (!set->model.settings->intercept)
    return;
  set->model.intercept += level_shift;
  for (int j = 0; j < size; j++)
    set->model.intercept -= center_shift(set, j) * (solver->theta[j] - set->previous_theta[j]);
}

static double objective(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  return set->value + shrinkage_value(&solver->shrinkage, solver->size, solver->theta);
}

typedef struct {
  bool taken;
  double fall;      // of the objective
  double travel;    // the largest change of eta, among the rows that are not yet certain
  double overshoot; // how many times too long the step is
  double intercept; // before the step
} Step;

// Where the loss is flat, an absurdly long step can still lower the objective. A step may change a
// row's eta by this and by its own size, and by a share of that if the Hessian is stale.
static const double LONGEST_TRAVEL = 20, STALE_SHARE = 0.25;

// A row with less of the curvature has no say in a step.
static const double CERTAIN = 1e-100;

VECTORISED static void measure_travel(const WorkingSet *set, Step *step) {
  const double *eta = set->eta, *before = set->previous_eta, *weight = set->loss->weight;
  const double *curvature = set->loss->curvature;
  double most[LANES] = {0}, over[LANES] = {0};
  FOR_ROWS(i, lane, set->loss->n, {
    const double distance = smaller(fabs(eta[i] - before[i]), weight[i] * 1e300);
    most[lane] = larger(most[lane], curvature[i] > CERTAIN * weight[i] ? distance : 0);
    over[lane] = larger(over[lane], distance / (LONGEST_TRAVEL + fabs(before[i])));
  })
  step->travel = lanes_max(most);
  step->overshoot = lanes_max(over) / (set->hessian_current ? 1 : STALE_SHARE);
}

// From the boldest to the safest. The last replaces the penalty by its tangent, which lies above
// it; the problem is then convex, so a short enough step towards its solution always descends.
typedef enum { STEP_JUMPING, STEP_NEWTON, STEP_TANGENT } StepKind;
static const int MOST_HALVINGS[] = {0, 2, 50};

static void propose_by_tangent(Runtime *rt, WorkingSet *set, double violation, int *sweeps) {
  Solver *solver = &set->model.solver;
  const Shrinkage actual = solver->shrinkage;
  solver_slopes(solver, set->tangent);
  solver->shrinkage.penalty = penalty_lasso();
  solver->shrinkage.level = set->tangent;
  propose(rt, set, violation, sweeps);
  solver->shrinkage = actual;
}

// Keeps this share of the step.
static void shorten(WorkingSet *set, const Step *step, double share) {
  Solver *solver = &set->model.solver;
  for (int j = 0; j < solver->size; j++) {
    const double old = set->previous_theta[j];
    solver->theta[j] = share > 0 ? old + share * (solver->theta[j] - old) : old;
  }
  double *intercept = &set->model.intercept;
  *intercept =
      share > 0 ? step->intercept + share * (*intercept - step->intercept) : step->intercept;
}

static Step try_step(Runtime *rt, WorkingSet *set, StepKind kind, double violation, int *sweeps) {
  Solver *solver = &set->model.solver;
  const bool exact = set->model.family->quadratic;
  const double before = objective(set);
  const double rounding = 1e-13 * (fabs(before) + set->model.gradient_scale * set->model.y_scale);
  Step step = {.intercept = set->model.intercept};
  vector_copy(set->loss->n, set->eta, set->previous_eta);
  solver->jumps = exact ? JUMPS_ALL : kind == STEP_JUMPING ? JUMPS_NONZERO : JUMPS_NONE;
  (kind == STEP_TANGENT ? propose_by_tangent : propose)(rt, set, violation, sweeps);
  for (int halvings = 0;; halvings++) {
    expansion_evaluate(set);
    runtime_poll(rt, 2 * pass_cost(set));
    if (halvings > MOST_HALVINGS[kind])
      return step;
    step.fall = before - objective(set);
    if (set->model.family->can_separate)
      measure_travel(set, &step);
    if (exact ? isfinite(step.fall) : step.fall >= -rounding && step.overshoot <= 1) {
      expansion_gradient(rt, set);
      step.taken = true;
      return step;
    }
    shorten(set, &step,
            halvings == MOST_HALVINGS[kind] ? 0 : 0.5 / larger(step.overshoot / 1.9, 1));
  }
}

static Kkt measure(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  const Kkt kkt = solver_kkt(solver, set->gradient);
  return (Kkt){larger(kkt.violation, fabs(set->score_sum)),
               kkt.stationary && fabs(set->score_sum) <= solver_allowance(solver, 1)};
}

// Under separation the gradient vanishes while some coefficients run off to infinity, so a point
// that is stationary within the tolerance may be in mid-slide. See separation.h.
typedef struct {
  bool suspect;    // only an exact Newton step can tell
  int long_steps;  // in a row
  int idle_slides; // Newton steps in a row that went far and gained nothing
} Watch;

// A last step this long raises the question, since a converging one is far shorter. A step that
// lowers the objective by less than NO_GAIN is as good as stationary.
static const double SUSPECT_TRAVEL = 1e-3, NO_GAIN = 1e-7;

// Ordinary fits begin with a few long steps, which are not worth a test.
enum { LONG_STEPS_BEFORE_TESTING = 4 };

// Each idle slide divides the sliding rows' curvature by e. Once the Hessian is singular without
// them, or after this many, a minimum further on could not be computed.
enum { FEWEST_IDLE_SLIDES = 3, MOST_IDLE_SLIDES = 30 };

static Separation watch_step(Runtime *rt, WorkingSet *set, Watch *watch, const Step *step,
                             bool stationary) {
  const bool idle = stationary || step->fall < NO_GAIN, far = step->travel >= SLIDING_TRAVEL;
  const bool newton = watch->suspect, open = set->separation == SEPARATION_NONE;
  watch->suspect = open && idle && (newton ? far : step->travel > SUSPECT_TRAVEL);
  const int slides = watch->idle_slides + (newton && watch->suspect);
  watch->idle_slides = watch->suspect ? slides : 0;
  watch->long_steps = far ? watch->long_steps + 1 : 0;
  Separation found = SEPARATION_NONE;
  if (far && (watch->suspect || watch->long_steps >= LONG_STEPS_BEFORE_TESTING))
    found = separation_test(rt, set, step->intercept);
  const bool lost = slides >= MOST_IDLE_SLIDES ||
                    (idle && slides >= FEWEST_IDLE_SLIDES && solver_singular(&set->model.solver));
  return found == SEPARATION_NONE && lost ? SEPARATION_PARTIAL : found;
}

// A sliding gradient reaches zero only at infinity, and the Hessian vanishes on the way.
static void ease_tolerance(WorkingSet *set) {
  if (set->separation != SEPARATION_NONE)
    set->model.solver.noise = 0.5e-9 * set->model.gradient_scale;
}

// Steps past the second are the price of a stale Hessian, and slow ones foretell many more.
static void charge_stale_hessian(WorkingSet *set, int steps, double progress) {
  if (steps >= 2)
    set->stale_work += pass_cost(set) * (progress > 0.5 ? 4 : 1);
}

PointStatus expansion_minimise(Runtime *rt, WorkingSet *set, int *sweeps) {
  const Family *family = set->model.family;
  ease_tolerance(set);
  Kkt kkt = measure(set);
  StepKind kind = STEP_JUMPING;
  Watch watch = {0};
  bool unmoved = family->quadratic; // a jump may beat a stationary point
  for (int steps = 0; !kkt.stationary || watch.suspect || unmoved; steps++) {
    if (*sweeps <= 0)
      return POINT_MAX_ITER;
    if (!set->hessian_current && (watch.suspect || set->stale_work >= renewal_cost(set)))
      expansion_renew(rt, set);
    if (watch.suspect)
      solver_prefer_newton(&set->model.solver);
    const bool newton = set->hessian_current;
    const Step step = try_step(rt, set, kind, kkt.violation, sweeps);
    Separation found = SEPARATION_NONE;
    unmoved = false;
    if (step.taken) {
      kind = STEP_NEWTON;
      set->hessian_current = family->quadratic;
      const double before = kkt.violation;
      kkt = measure(set);
      charge_stale_hessian(set, steps, kkt.violation / before);
      if (family->can_separate)
        found = watch_step(rt, set, &watch, &step, kkt.stationary);
    } else if (kind == STEP_TANGENT) {
      // No step descends once the Hessian has vanished, as it does in mid-slide.
      if (watch.long_steps == 0 || set->separation != SEPARATION_NONE)
        return kkt.stationary ? POINT_CONVERGED : POINT_MAX_ITER;
      found = SEPARATION_PARTIAL;
    } else if (kind == STEP_JUMPING || newton) {
      kind++;
    } else {
      expansion_renew(rt, set);
    }
    if ((found || set->separation) && separation_complete(set, set->value))
      found = SEPARATION_COMPLETE;
    if (found <= set->separation)
      continue;
    if ((set->separation = found) == SEPARATION_COMPLETE)
      return POINT_SATURATED;
    ease_tolerance(set);
    expansion_renew(rt, set);
    watch = (Watch){0};
    kind = STEP_NEWTON;
    kkt = measure(set);
  }
  return POINT_CONVERGED;
}
