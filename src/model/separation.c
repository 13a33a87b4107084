#include "model/separation.h"

// How far eta moves on the way out. Rounding of 1e-13 in a direction then moves a row that should
// stay by 1e-3, while a row that really moves the wrong way by 1e-9 of the largest move goes by 10.
static const double FAR = 1e10;

// That rounding adds about its square to the loss, as a share of the null model's.
static const double ROUNDING_OF_LOSS = 1e-5;

// One row that is not fitted with certainty keeps more of the loss, in up to a million rows.
static const double NO_LOSS = 1e-6;

bool separation_complete(const WorkingSet *set, double loss) {
  return loss <= NO_LOSS * smaller(set->null_loss, 1);
}

// The loss far out from the current point, in the direction of theta less `origin` (NULL for 0)
// over the coefficients that can grow without cost. NAN if that direction changes no eta.
VECTORISED static double loss_far_out(Runtime *rt, WorkingSet *set, const double *origin,
                                      double intercept) {
  Solver *solver = &set->model.solver;
  Loss *loss = set->loss;
  double *direction = solver->direction, *eta = RESERVE(rt, double, loss->n), most[LANES] = {0};
  const double *weight = loss->weight, *near = set->eta;
  solver_flat_part(solver, origin, direction);
  columns_combine(&set->design->columns, solver->size, set->column, direction, intercept, eta);
  SIMD for (int i = 0; i < loss->n; i++) eta[i] = weight[i] > 0 ? eta[i] : 0;
  FOR_ROWS(i, lane, loss->n, most[lane] = larger(most[lane], fabs(eta[i])))
  const double travel = lanes_max(most);
  if (travel == 0)
    return NAN;
  SIMD for (int i = 0; i < loss->n; i++) eta[i] = near[i] + FAR * (eta[i] / travel);
  return loss->evaluate(loss, eta, set->score);
}

// Looks along the last step and along the coefficients themselves.
static Separation separation_test(Runtime *rt, WorkingSet *set, double previous_intercept) {
  const ArenaMark mark = arena_mark(rt);
  const double intercept = set->model.intercept;
  const double beyond = loss_far_out(rt, set, NULL, intercept);
  const double ahead = loss_far_out(rt, set, set->previous_theta, intercept - previous_intercept);
  arena_release(rt, mark);
  set->loss->evaluate(set->loss, set->eta, set->score);
  if (separation_complete(set, beyond) || separation_complete(set, ahead))
    return SEPARATION_COMPLETE;
  const double allowed = set->value + ROUNDING_OF_LOSS * smaller(set->null_loss, 1);
  return beyond <= allowed || ahead <= allowed ? SEPARATION_PARTIAL : SEPARATION_NONE;
}

// A step that lowers the objective by less than NO_GAIN is as good as stationary. Such a step
// raises the question if it is this long and the loss along it this flat, per squared travel.
static const double NO_GAIN = 1e-7, SUSPECT_TRAVEL = 1e-3, SUSPECT_FLATNESS = 1e-4;

// Ordinary fits begin with a few long steps, which are not worth a test.
enum { LONG_STEPS_BEFORE_TESTING = 4 };

// Each idle slide divides the sliding rows' curvature by e. Once the Hessian is singular without
// them, or after this many, a minimum further on could not be computed.
enum { FEWEST_IDLE_SLIDES = 3, MOST_IDLE_SLIDES = 30 };

Separation separation_watch(Runtime *rt, WorkingSet *set, Watch *watch, const Step *step,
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
