#include "model/descent.h"

#include "model/separation.h"
#include "solver/dual.h"

// An inexact expansion gets no more, as it is better to expand again.
enum { MOST_SWEEPS_PER_STEP = 100 };

// The share of the violation that a step may leave: more where the quadratic is only a bound, or
// where a sweep costs as much as a new step's pass.
static const double BOUND_SHARE = 0.3, COUPLED_SHARE = 0.06, USUAL_SHARE = 0.02;

// The solver aims inside the tolerance and the noise, as the gradient is then recomputed from rows.
static const double INNER_TOLERANCE = 0.5, INNER_NOISE = 0.1;

static double inner_share(const WorkingSet *set) {
  if (set->model.solver.gram || !set->loss->apply)
    return USUAL_SHARE;
  return loss_joins_rows(set->loss) ? BOUND_SHARE : COUPLED_SHARE;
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
  for (int j = 0; j < size; j++)
    solver->gradient[j] = set->gradient[j] - center_shift(set, j) * set->score_sum;
  if (solver->gram) {
    solver_set_linear(solver);
  } else if (rows->arrow.levels == 0) {
    for (int i = 0; i < n; i++)
      rows->residual[i] = set->score[i] - level_shift * set->curvature[i];
    rows->residual_sum = vector_sum(n, rows->residual);
  }
  const double tolerance = solver->tolerance, noise = solver->noise;
  solver->tolerance = aim;
  solver->noise = INNER_NOISE * noise;
  int allowed = smaller_int(*sweeps, set->model.family->quadratic ? expansion_most_sweeps(set)
                                                                  : MOST_SWEEPS_PER_STEP);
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

// It must gain this share of what the gradient promises (Armijo's rule). Where the loss is nearly
// a V, steps would otherwise cross from side to side for ever.
static const double SUFFICIENT_FALL = 1e-3;

// A step that went too far is cut to this share of the longest that is allowed.
static const double WITHIN_REACH = 0.95;

static Step try_step(Runtime *rt, WorkingSet *set, StepKind kind, double aim, int *sweeps) {
  Solver *solver = &set->model.solver;
  const bool exact = set->model.family->quadratic;
  const double before = objective(set);
  const double rounding =
      OBJECTIVE_ROUNDING * (fabs(before) + set->model.gradient_scale * set->model.y_scale) +
      set->eta_rounding * set->model.gradient_scale;
  Step step = {.intercept = set->model.intercept, .score_sum = set->score_sum};
  vector_copy(solver->size, set->gradient, set->previous_gradient);
  double *spare = set->previous_eta;
  set->previous_eta = set->eta;
  set->model.eta = set->eta = spare;
  solver->jumps = exact ? JUMPS_ALL : kind == STEP_JUMPING ? JUMPS_NONZERO : JUMPS_NONE;
  (kind == STEP_TANGENT ? propose_by_tangent : propose)(rt, set, aim, sweeps);
  double promised = set->score_sum * (set->model.intercept - step.intercept);
  for (int j = 0; j < solver->size; j++)
    promised += set->gradient[j] * (solver->theta[j] - set->previous_theta[j]);
  const double value = set->value;
  for (int halvings = 0;; halvings++) {
    step.travel = step.overshoot = 0;
    expansion_evaluate(rt, set, set->model.family->can_separate ? &step : NULL);
    if (halvings > MOST_HALVINGS[kind])
      return step;
    step.fall = before - objective(set);
    const double penalty_fall = step.fall - (value - set->value);
    const double least = SUFFICIENT_FALL * larger(promised + penalty_fall, 0) - rounding;
    if (exact ? isfinite(step.fall) : step.fall >= least && step.overshoot <= 1) {
      step.taken = true;
      return step;
    }
    const double share =
        halvings == MOST_HALVINGS[kind] ? 0 : 0.5 / larger(step.overshoot / (2 * WITHIN_REACH), 1);
    shorten(set, &step, share);
    promised *= share;
  }
}

// A sliding gradient reaches zero only at infinity, and the Hessian vanishes on the way.
static const double SLIDING_NOISE = 0.5e-9;

// First eases the solver's tolerance to what the point allows.
static Kkt measure(WorkingSet *set) {
  Solver *solver = &set->model.solver;
  solver->noise = set->separation != SEPARATION_NONE
                      ? SLIDING_NOISE * set->model.gradient_scale
                      : larger(solver->noise, set->eta_rounding * solver->rows.weight_sum);
  const Kkt kkt = solver_kkt(solver, set->gradient);
  return (Kkt){larger(kkt.violation, fabs(set->score_sum)),
               kkt.stationary && fabs(set->score_sum) <= solver_allowance(solver, 1)};
}

// Keeps the point that theta and `intercept` give if it is better than the one before, whose
// objective that was. Says whether it is.
static bool keep_if_better(Runtime *rt, WorkingSet *set, double intercept, double before) {
  const Step step = {.intercept = set->model.intercept};
  if (!isnan(intercept)) {
    set->model.intercept = intercept;
    expansion_evaluate(rt, set, NULL);
    if (objective(set) < before) {
      set->hessian_current = set->model.family->quadratic;
      return true;
    }
  }
  shorten(set, &step, 0);
  expansion_evaluate(rt, set, NULL);
  return false;
}

void descent_try(Runtime *rt, WorkingSet *set, const double *change, double intercept_change) {
  const double before = objective(set);
  vector_copy(set->model.solver.size, set->model.solver.theta, set->previous_theta);
  solver_nudge(&set->model.solver, change);
  keep_if_better(rt, set, set->model.intercept + intercept_change, before);
}

// Least squares needs one expansion only, and few coefficients are cheaper in their own space.
static bool suits_dual(const WorkingSet *set) {
  const Model *model = &set->model;
  return USES(DUAL) && model->solver.rows.kernel && model->solver.ridge_unit > 0 &&
         !model->family->quadratic && !set->loss->apply && set->separation == SEPARATION_NONE &&
         2 * model_nonzero(model) > set->loss->n;
}

// Only a step on the expansion can find a better minimum that is far away.
static int steps_before_dual(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  const double least_ridge = solver->ridge_unit * set->model.settings->penalty.least_factor;
  return least_ridge + loss_mean_curvature(set->loss) <= solver->shrinkage.penalty.concavity;
}

static void try_dual(Runtime *rt, WorkingSet *set) {
  Solver *solver = &set->model.solver;
  const double before = objective(set);
  vector_copy(solver->size, solver->theta, set->previous_theta);
  const double mean =
      dual_guess(rt, solver, &(DualStart){set->loss, set->offset, set->eta, set->gradient});
  if (keep_if_better(rt, set, set->model.settings->intercept || isnan(mean) ? mean : 0, before))
    set->hessian_due = true;
}

// Sweeps cannot finish a badly conditioned problem, so one that has had its share gets Newton's
// steps.
static void renew_for_newton(Runtime *rt, WorkingSet *set) {
  set->model.solver.gram = set->gram;
  expansion_renew(rt, set);
  schedule_insist(&set->model.solver.schedule);
}

// Brings the Hessian, and the way to solve with it, up to what the next step needs.
static void prepare_step(Runtime *rt, WorkingSet *set, const Watch *watch, int sweeps_spent) {
  if (sweeps_spent >= expansion_most_sweeps(set))
    renew_for_newton(rt, set);
  if (!set->hessian_current && (watch->suspect || expansion_is_due(set)))
    expansion_renew(rt, set);
  if (watch->suspect)
    schedule_insist(&set->model.solver.schedule);
}

// After a step that failed at the cost of so many sweeps: mends the expansion if that is to blame,
// and returns the kind to try next.
static StepKind retreat(Runtime *rt, WorkingSet *set, StepKind kind, int sweeps) {
  if (sweeps >= MOST_SWEEPS_PER_STEP && expansion_stiffen(set)) {
    expansion_renew(rt, set);
    return STEP_NEWTON;
  }
  if (kind == STEP_JUMPING || set->hessian_current)
    return kind + 1;
  (schedule_used_inverse(&set->model.solver.schedule) ? renew_for_newton : expansion_renew)(rt,
                                                                                            set);
  return kind;
}

PointStatus descent_minimise(Runtime *rt, WorkingSet *set, int *sweeps) {
  const Family *family = set->model.family;
  const int budget = *sweeps;
  const double goal = set->model.solver.tolerance;
  Kkt kkt = measure(set);
  StepKind kind = STEP_JUMPING;
  Watch watch = {0};
  const int dual_turn = set->model.solver.rows.kernel ? steps_before_dual(set) : -1;
  // Under least squares a jump may beat a stationary point, so there is always one step.
  for (int steps = 0; watch.suspect || (steps == 0 && family->quadratic) || !kkt.stationary;
       steps++) {
    if (*sweeps <= 0)
      return POINT_MAX_ITER;
    if (steps == dual_turn && !watch.suspect && suits_dual(set)) {
      try_dual(rt, set);
      if ((kkt = measure(set)).stationary)
        break;
    }
    prepare_step(rt, set, &watch, budget - *sweeps);
    const int allowed = *sweeps;
    const double before = kkt.violation, cost_before = set->model.solver.work.cost;
    const bool rough = steps < dual_turn && suits_dual(set);
    const double aim = rough ? before : inner_tolerance(set, before, goal);
    const Step step = try_step(rt, set, kind, aim, sweeps);
    Separation found = SEPARATION_NONE;
    if (step.taken) {
      expansion_learn(rt, set, &step, before);
      kind = STEP_NEWTON;
      set->hessian_current = family->quadratic;
      kkt = measure(set);
      expansion_charge(
          set, steps, set->model.solver.work.cost - cost_before, kkt.violation / before,
          kkt.stationary ? 1 : kkt.violation / solver_allowance(&set->model.solver, 1));
      if (family->can_separate)
        found = separation_watch(rt, set, &watch, &step, kkt.stationary);
    } else if (kind != STEP_TANGENT) {
      kind = retreat(rt, set, kind, allowed - *sweeps);
    } else if (watch.long_steps > 0 && set->separation == SEPARATION_NONE) {
      found = SEPARATION_PARTIAL; // no step descends once the Hessian has vanished in mid-slide
    } else {
      return kkt.stationary ? POINT_CONVERGED : POINT_MAX_ITER;
    }
    if ((found || set->separation) && separation_complete(set, set->value))
      found = SEPARATION_COMPLETE;
    if (found <= set->separation)
      continue;
    if ((set->separation = found) == SEPARATION_COMPLETE)
      return POINT_SATURATED;
    kkt = measure(set);
    expansion_renew(rt, set);
    watch = (Watch){0};
    kind = STEP_NEWTON;
  }
  return POINT_CONVERGED;
}
