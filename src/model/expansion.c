// Newton's method for a penalised loss: expand, solve, and accept only a lower objective.
#include "linalg/rank.h"
#include "model/separation.h"

#include <float.h>

// Evaluating the loss at a row costs about as much as this many columns.
static const double LOSS_COLUMNS = 20;

// Counted as if dense, so that sparse and dense data take the same steps to the same minimum.
static double pass_cost(const WorkingSet *set) {
  return (set->model.solver.size + LOSS_COLUMNS) * set->loss->n;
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

INLINE void measure_travel(const WorkingSet *set, int first, int count, Step *step) {
  const double *eta = set->eta + first, *before = set->previous_eta + first;
  const double *weight = set->loss->weight + first, *curvature = set->loss->curvature + first;
  double most[LANES] = {0};
  FOR_ROWS(i, lane, count,
           most[lane] = larger(most[lane], smaller(fabs(eta[i] - before[i]), weight[i] * 1e300)))
  const double longest = lanes_max(most), share = set->hessian_current ? 1 : STALE_SHARE;
  if (longest < SLIDING_TRAVEL) { // the usual case, in which the details do not matter
    step->travel = larger(step->travel, longest);
    return;
  }
  for (int i = 0; i < count; i++) {
    const double distance = weight[i] > 0 ? fabs(eta[i] - before[i]) : 0;
    step->travel = larger(step->travel, curvature[i] > CERTAIN * weight[i] ? distance : 0);
    step->overshoot =
        larger(step->overshoot, distance / (share * (LONGEST_TRAVEL + fabs(before[i]))));
  }
}

// Where the loss and the storage allow, the rows are taken in blocks that stay in the second cache
// from the linear predictor to the gradient, so that X is read once.
enum { BLOCK_ENTRIES = 1 << 16, LEAST_BLOCK = 512 };

static int block_rows(const WorkingSet *set) {
  if (set->loss->apply || !matrix_has_windows(&set->design->columns.x))
    return set->loss->n;
  return (1 + BLOCK_ENTRIES / LEAST_BLOCK / (set->model.solver.size + LANES)) * LEAST_BLOCK;
}

// Sets eta, the loss, its score and its gradient at the current coefficients, and the travel of the
// step that led there unless that is NULL.
VECTORISED static void evaluate_point(Runtime *rt, WorkingSet *set, Step *step) {
  const Solver *solver = &set->model.solver;
  const int n = set->loss->n, size = solver->size, height = block_rows(set);
  Columns block = set->design->columns;
  set->value = set->score_sum = 0;
  vector_zero(size, set->gradient);
  for (int first = 0, count; first < n; first += count) {
    count = smaller_int(height, n - first);
    block.x = matrix_window(&set->design->columns.x, first, count);
    columns_combine(&block, size, set->column, solver->theta, set->model.intercept,
                    set->eta + first);
    if (set->offset)
      vector_add(count, 1, set->offset + first, set->eta + first);
    set->value += loss_evaluate_rows(set->loss, first, count, set->eta, set->score);
    if (step)
      measure_travel(set, first, count, step);
    columns_dots(&block, size, set->column, set->score + first, solver->scratch);
    vector_add(size, 1, solver->scratch, set->gradient);
    set->score_sum += set->model.settings->intercept ? vector_sum(count, set->score + first) : 0;
    runtime_poll(rt, 6.0 * (size + LOSS_COLUMNS) * count);
  }
}

void expansion_evaluate(Runtime *rt, WorkingSet *set) {
  evaluate_point(rt, set, NULL);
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
  set->model.solver.rows.weight_sum = vector_sum(loss->n, set->curvature);
  set->most_curvature = set->model.family->quadratic ? 1 : LEAST_CURVATURE;
  for (int i = 0; i < loss->n && set->model.solver.shrinkage.groups; i++)
    if (loss->weight[i] > 0)
      set->most_curvature = larger(set->most_curvature, set->curvature[i] / loss->weight[i]);
  set->hessian_current = true;
  set->stale_work = 0;
  anderson_forget(&set->anderson);
  expansion_extend(rt, set, 0);
  const int spent = set->model.solver.sweeps_spent; // a hard problem stays hard
  solver_forget(&set->model.solver);
  set->model.solver.sweeps_spent = spent;
}

// A Gram matrix's products run in the cache, this many times faster than a pass's.
static const double GRAM_SPEED = 8;

static double renewal_cost(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  const double size = solver->size;
  if (!solver->gram) // coupled rows need each group's square
    return set->loss->couple ? 2 * pass_cost(set) : 0;
  return pass_cost(set) * (2 + size / GRAM_SPEED) + size * size * size / 2;
}

// An inexact expansion gets no more, as it is better to expand again.
enum { MOST_SWEEPS_PER_STEP = 100 };

// The share of the violation that a step may leave: the less, the cheaper the solver's sweeps are
// beside a pass over the rows, and most where the quadratic is only a bound. Sweeps are cheap if
// this many cost less than a pass.
static const double BOUND_SHARE = 0.3, USUAL_SHARE = 0.02, CHEAP_SHARE = 0.002, CHEAP_SWEEPS = 50;

// The solver aims inside the tolerance and the noise, as the gradient is then recomputed from rows.
static const double INNER_TOLERANCE = 0.5, INNER_NOISE = 0.1;

static double inner_share(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  if (!solver->gram && set->loss->apply && !set->loss->couple)
    return BOUND_SHARE;
  return solver->gram && CHEAP_SWEEPS * solver->size * solver->size < pass_cost(set) ? CHEAP_SHARE
                                                                                     : USUAL_SHARE;
}

// An inexact expansion is not worth solving exactly, nor far past the `goal`. A step from a point
// that is there already asks whether the fit slides, and must go a good way to tell.
static double inner_tolerance(const WorkingSet *set, double violation, double goal) {
  if (set->model.family->quadratic)
    return INNER_TOLERANCE * goal;
  return larger(inner_share(set) * violation, violation > goal ? INNER_TOLERANCE * goal : 0);
}

// Minimises the expansion about the current point, and moves the coefficients there.
static void propose(Runtime *rt, WorkingSet *set, double aim, int *sweeps) {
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
  const double tolerance = solver->tolerance, noise = solver->noise;
  solver->tolerance = aim;
  solver->noise = INNER_NOISE * noise;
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

// One wild value drags its column's centre far from the other rows, and the intercept cancels
// that. Every eta then has the intercept's rounding, which the loss and its gradient inherit.
static double eta_rounding(const WorkingSet *set) {
  return 2 * DBL_EPSILON * fabs(set->model.intercept);
}

static double objective(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  return set->value + shrinkage_value(&solver->shrinkage, solver->size, solver->theta);
}

// From the boldest to the safest. The last replaces the penalty by its tangent, which lies above
// it; the problem is then convex, so a short enough step towards its solution always descends.
typedef enum { STEP_JUMPING, STEP_NEWTON, STEP_TANGENT } StepKind;
static const int MOST_HALVINGS[] = {0, 2, 50};

static void propose_by_tangent(Runtime *rt, WorkingSet *set, double aim, int *sweeps) {
  Solver *solver = &set->model.solver;
  const Shrinkage actual = solver->shrinkage;
  solver_slopes(solver, set->tangent);
  solver->shrinkage.penalty = penalty_lasso();
  solver->shrinkage.level = set->tangent;
  propose(rt, set, aim, sweeps);
  solver->shrinkage = actual;
}

// Corrects the proposal by what earlier steps say of the Hessian's error. The intercept is the
// first entry. Each coordinate counts by its column's size, and stays zero if the proposal has it
// so.
static void accelerate(Runtime *rt, WorkingSet *set, double intercept) {
  Solver *solver = &set->model.solver;
  const int size = solver->size;
  const ArenaMark mark = arena_mark(rt);
  double *proposal = RESERVE(rt, double, 3 * (size + 1L));
  double *step = proposal + size + 1, *correction = step + size + 1;
  step[0] = (proposal[0] = set->model.intercept) - intercept;
  for (int j = 0; j < size; j++) {
    proposal[j + 1] = solver->theta[j] * solver->norm[j];
    step[j + 1] = (solver->theta[j] - set->previous_theta[j]) * solver->norm[j];
  }
  anderson_correct(rt, &set->anderson, size + 1, proposal, step, correction);
  set->model.intercept += correction[0];
  for (int j = 0; j < size; j++)
    correction[j + 1] /= solver->norm[j];
  solver_nudge(solver, correction + 1);
  arena_release(rt, mark);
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

// A step may raise the objective by this share, which is its rounding.
static const double OBJECTIVE_ROUNDING = 1e-13;

// A step that went too far is cut to this share of the longest that is allowed.
static const double WITHIN_REACH = 0.95;

static Step try_step(Runtime *rt, WorkingSet *set, StepKind kind, double aim, int *sweeps) {
  Solver *solver = &set->model.solver;
  const bool exact = set->model.family->quadratic;
  const double before = objective(set);
  const double rounding =
      OBJECTIVE_ROUNDING * (fabs(before) + set->model.gradient_scale * set->model.y_scale) +
      eta_rounding(set) * set->model.gradient_scale;
  Step step = {.intercept = set->model.intercept};
  double *spare = set->previous_eta;
  set->previous_eta = set->eta;
  set->model.eta = set->eta = spare;
  solver->jumps = exact ? JUMPS_ALL : kind == STEP_JUMPING ? JUMPS_NONZERO : JUMPS_NONE;
  (kind == STEP_TANGENT ? propose_by_tangent : propose)(rt, set, aim, sweeps);
  if (!exact && kind != STEP_TANGENT)
    accelerate(rt, set, step.intercept);
  for (int halvings = 0;; halvings++) {
    step.travel = step.overshoot = 0;
    evaluate_point(rt, set, set->model.family->can_separate ? &step : NULL);
    if (halvings > MOST_HALVINGS[kind])
      return step;
    step.fall = before - objective(set);
    if (exact ? isfinite(step.fall) : step.fall >= -rounding && step.overshoot <= 1) {
      step.taken = true;
      return step;
    }
    anderson_forget(&set->anderson);
    shorten(set, &step,
            halvings == MOST_HALVINGS[kind] ? 0
                                            : 0.5 / larger(step.overshoot / (2 * WITHIN_REACH), 1));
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
  int idle_slides; // steps that went far and gained nothing, since the last gain
} Watch;

// A step that lowers the objective by less than NO_GAIN is as good as stationary. Such a step
// raises the question if it is this long and the loss along it this flat, per squared travel.
static const double NO_GAIN = 1e-7, SUSPECT_TRAVEL = 1e-3, SUSPECT_FLATNESS = 1e-4;

// Ordinary fits begin with a few long steps, which are not worth a test.
enum { LONG_STEPS_BEFORE_TESTING = 4 };

// Each idle slide divides the sliding rows' curvature by e. Once the Hessian is singular without
// them, or after this many, a minimum further on could not be computed.
enum { FEWEST_IDLE_SLIDES = 3, MOST_IDLE_SLIDES = 30 };

static Separation watch_step(Runtime *rt, WorkingSet *set, Watch *watch, const Step *step,
                             bool stationary) {
  const bool idle = stationary || step->fall < NO_GAIN, far = step->travel >= SLIDING_TRAVEL;
  const bool flat =
      step->travel > SUSPECT_TRAVEL && step->fall < SUSPECT_FLATNESS * step->travel * step->travel;
  const bool newton = watch->suspect, open = set->separation == SEPARATION_NONE;
  watch->suspect = open && idle && (newton ? far : flat);
  const int slides = watch->idle_slides = idle ? watch->idle_slides + far : 0;
  watch->long_steps = far ? watch->long_steps + 1 : 0;
  Separation found = SEPARATION_NONE;
  if (far && (watch->suspect || watch->long_steps >= LONG_STEPS_BEFORE_TESTING))
    found = separation_test(rt, set, step->intercept);
  const bool lost = slides >= MOST_IDLE_SLIDES ||
                    (newton && slides >= FEWEST_IDLE_SLIDES && solver_singular(&set->model.solver));
  return found == SEPARATION_NONE && lost ? SEPARATION_PARTIAL : found;
}

// A sliding gradient reaches zero only at infinity, and the Hessian vanishes on the way.
static const double SLIDING_NOISE = 0.5e-9;

static void ease_tolerance(WorkingSet *set) {
  Model *model = &set->model;
  const double rounding = eta_rounding(set) * model->solver.rows.weight_sum;
  model->solver.noise = set->separation != SEPARATION_NONE ? SLIDING_NOISE * model->gradient_scale
                                                           : larger(model->solver.noise, rounding);
}

// Steps past the second are the price of a stale Hessian, and slow ones foretell many more.
static const double SLOW_PROGRESS = 0.5, STEPS_FORETOLD = 4;

static void charge_stale_hessian(WorkingSet *set, int steps, double progress) {
  if (steps >= 2)
    set->stale_work += pass_cost(set) * (progress > SLOW_PROGRESS ? STEPS_FORETOLD : 1);
}

// False if that cannot help. Where outcomes can separate, running away may be the answer.
static bool raise_floor(WorkingSet *set) {
  if (set->model.family->can_separate || set->curvature_floor >= 1)
    return false;
  set->curvature_floor = larger(FLOOR_RISE * set->curvature_floor, FIRST_FLOOR);
  return true;
}

void expansion_go_on(Runtime *rt, WorkingSet *set, const double *change, double intercept_change) {
  const double before = objective(set);
  Step step = {.intercept = set->model.intercept};
  vector_copy(set->model.solver.size, set->model.solver.theta, set->previous_theta);
  solver_nudge(&set->model.solver, change);
  set->model.intercept += intercept_change;
  expansion_evaluate(rt, set);
  if (objective(set) < before) {
    set->hessian_current = set->model.family->quadratic;
    return;
  }
  shorten(set, &step, 0);
  expansion_evaluate(rt, set);
}

PointStatus expansion_minimise(Runtime *rt, WorkingSet *set, double enough, int *sweeps) {
  const Family *family = set->model.family;
  set->anderson.running = false;
  ease_tolerance(set);
  Kkt kkt = measure(set);
  StepKind kind = STEP_JUMPING;
  Watch watch = {0};
  bool unmoved = family->quadratic; // a jump may beat a stationary point
  for (int steps = 0; !kkt.stationary || watch.suspect || unmoved; steps++) {
    if (kkt.violation < enough && !watch.suspect && !unmoved)
      break;
    if (*sweeps <= 0)
      return POINT_MAX_ITER;
    if (!set->hessian_current && (watch.suspect || set->stale_work >= renewal_cost(set)))
      expansion_renew(rt, set);
    if (watch.suspect)
      solver_prefer_newton(&set->model.solver);
    if (watch.long_steps > 0 || set->separation != SEPARATION_NONE)
      anderson_forget(&set->anderson); // the Hessian changes too fast
    const bool newton = set->hessian_current;
    const int allowed = *sweeps;
    const double goal = larger(set->model.solver.tolerance, enough);
    const Step step = try_step(rt, set, kind, inner_tolerance(set, kkt.violation, goal), sweeps);
    Separation found = SEPARATION_NONE;
    unmoved = false;
    if (step.taken) {
      kind = STEP_NEWTON;
      set->hessian_current = family->quadratic;
      const double before = kkt.violation;
      ease_tolerance(set);
      kkt = measure(set);
      charge_stale_hessian(set, steps, kkt.violation / before);
      if (family->can_separate)
        found = watch_step(rt, set, &watch, &step, kkt.stationary);
    } else if (kind == STEP_TANGENT) {
      // No step descends once the Hessian has vanished, as it does in mid-slide.
      if (watch.long_steps == 0 || set->separation != SEPARATION_NONE)
        return kkt.stationary ? POINT_CONVERGED : POINT_MAX_ITER;
      found = SEPARATION_PARTIAL;
    } else if (allowed - *sweeps >= MOST_SWEEPS_PER_STEP && raise_floor(set)) {
      expansion_renew(rt, set);
      kind = STEP_NEWTON;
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
