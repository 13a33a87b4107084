// The one local solver. It finds a stationary point of
//   theta' G theta / 2 - linear' theta + the shrinkage
// by coordinate descent, which settles who is zero, and Newton steps on the rest. Where those
// would cost too much, momentum speeds up the descent. Every loss reaches it as such a quadratic.
// README.md in this folder has the derivations.
#ifndef SCADRISK_SOLVER_SOLVER_H
#define SCADRISK_SOLVER_SOLVER_H

#include "linalg/inverse.h"
#include "solver/arrow.h"
#include "solver/coupled.h"
#include "solver/kernel.h"
#include "solver/schedule.h"
#include "solver/work.h"

// G = X'WX left implicit, where storing it would cost more than it saves. The gradient is
// X'residual.
typedef struct {
  const Columns *columns;
  bool centred; // they have W-mean zero; otherwise they have no centre at all
  const int *index;
  const double *weight;
  double weight_sum;
  double *residual, residual_sum;
  double *earlier_residual;
  Coupled *coupled;  // if set, it has W, which `weight` only bounds; the solver must have groups
  int most_gathered; // coordinates whose G may be built for a Newton step
  Kernel *kernel;    // NULL unless there is a ridge part, and rows are few
  Arrow arrow;       // while it has levels it stands in for the rows, and the gradient is kept
} RowQuadratic;

// Who may jump to a better minimum far away, where a coordinate's own problem is not convex.
typedef enum { JUMPS_ALL, JUMPS_NONZERO, JUMPS_NONE } Jumps;

// All vectors are padded.
struct Solver {
  int size;
  const double *gram; // the inverse's shape, zero-padded; NULL when `rows` stands in for it
  double *linear;     // with `gram` only
  RowQuadratic rows;
  double *diagonal;
  double *norm; // each column's root mean square, the unit of its gradient

  Shrinkage shrinkage;
  double ridge_unit;       // a coordinate's ridge is this times its penalty factor
  double *lower, *upper;   // infinite where there is no bound
  double tolerance, noise; // see solver_allowance()
  Jumps jumps;
  bool provisional; // the caller checks the result afresh, and needs no gradient with it

  double *theta;
  double *gradient; // linear - G theta

  // Set by classify(): on the current pieces of the penalty, the downhill gradient of the
  // whole objective and the penalty's curvature (infinite at zero).
  double *residual, *shift;
  Inverse inverse;
  bool singular; // the last new factorisation left a coordinate out
  Schedule schedule;
  Work work;
  double *direction, *product, *scratch;
  int *list;
  int *visit; // the order in which coordinates, or groups, are taken
};

// A problem of up to this many coordinates stays in the first cache, where every step is cheap.
enum { SOLVER_SMALL = 64 };

// Room for `capacity` coordinates, and for a Gram matrix over `gram_capacity` of them.
Solver solver_new(Runtime *rt, int capacity, int gram_capacity, bool grouped);

// Adds coordinates at zero; the caller fills in their entries, and adds their groups.
void solver_grow(Solver *solver, int size);

// Call when the Gram matrix has changed.
void solver_forget(Solver *solver);

// A ridge changes every shift with every lambda, so only a small inverse is then worth keeping.
INLINE bool solver_holds_inverse(const Solver *solver) {
  return solver->gram && !solver->shrinkage.groups &&
         (solver->ridge_unit == 0 || solver->size <= 2 * LANES || !USES(REFACTORING));
}

// What it costs, in sweeps over the rows, to build G and invert it.
double solver_gram_sweeps(const Solver *solver);

// The groups, or else the coordinates, each as a group of one.
INLINE int solver_units(const Solver *solver) {
  return solver->shrinkage.groups ? solver->shrinkage.group_count : solver->size;
}

INLINE Group solver_unit(const Solver *solver, int k) {
  return solver->shrinkage.groups
             ? solver->shrinkage.groups[k]
             : (Group){k, 1, NULL, solver->lower[k], solver->upper[k], solver->diagonal[k]};
}

// Whether a move of coordinate j in this direction would pass its bound.
INLINE bool solver_blocked(const Solver *solver, ptrdiff_t j, double direction) {
  const double lower = solver->lower[j], upper = solver->upper[j];
  return solver->theta[j] == (direction > 0 ? upper : lower);
}

// The coefficient's size if the objective is smooth in it, and 0 at a bound.
INLINE double free_size(double theta, double lower, double upper) {
  const double size = fabs(theta);
  return smaller(theta - lower, upper - theta) > 0 ? size : 0;
}

INLINE double solver_free_size(const Solver *solver, ptrdiff_t j) {
  return free_size(solver->theta[j], solver->lower[j], solver->upper[j]);
}

// The KKT violation allowed in a column. Small columns get less, so that their coefficients are
// as accurate as the others; nothing below the rounding of the gradient is asked for.
INLINE double allowed_violation(double tolerance, double noise, double norm) {
  return larger(tolerance * smaller(norm, 1), noise * norm);
}

INLINE double solver_allowance(const Solver *solver, double norm) {
  return allowed_violation(solver->tolerance, solver->noise, norm);
}

// How hard the gradient pulls the k-th coordinate, or group, away from zero.
INLINE double solver_pull(const Solver *solver, int k) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  return shrinkage->groups
             ? group_pull(shrinkage->groups + k, solver->gradient + shrinkage->groups[k].first,
                          shrinkage->scratch)
         : solver_blocked(solver, k, solver->gradient[k]) ? 0
                                                          : fabs(solver->gradient[k]);
}

// Visits the coordinates by falling |gradient|. Where there are several local minima the order
// decides among them, so it must not be that of the user's columns.
void solver_visit_steepest(Runtime *rt, Solver *solver);

// Call when the quadratic has changed in the groups from coordinate `from` on. No row's curvature
// is more than `most` times its weight, and if that is 1 they all equal it.
void solver_set_stiffness(Runtime *rt, Solver *solver, int from, double most);

// Adds a small change to theta, except where that would leave zero, cross it, or touch a bound.
// Leaves the gradient as it was.
void solver_nudge(Solver *solver, const double *change);

// The penalty's slope at each coordinate's size, or its group's.
void solver_slopes(const Solver *solver, double *out);

// out = theta less `origin` (NULL for 0) where it could go on so at no cost, and 0 elsewhere.
void solver_flat_part(const Solver *solver, const double *origin, double *out);

// Whether the last Newton step had to leave out a nonzero coordinate, or nearly so.
bool solver_singular(const Solver *solver);

bool solver_feasible(const Solver *solver, const double *theta);

// Recomputes the gradient at theta.
void solver_refresh(Solver *solver);

// Sets `linear` so that the gradient at theta is the one in `gradient`.
void solver_set_linear(Solver *solver);

typedef struct {
  double violation;
  bool stationary;
} Kkt;

Kkt solver_kkt(const Solver *solver, const double *gradient);

// tr[(G + S)^-1 G] over the nonzero coefficients, with S = p'(|theta|) / |theta| + ridge.
double solver_trace(Runtime *rt, Solver *solver);

// A cheap lower bound on it and on the number of nonzeros, given 1 / diag(G^-1). Not for groups
// of more than one.
double solver_trace_floor(const Solver *solver, const double *least_curvature);

// Fan and Li's local quadratic approximation, from the current theta. `error` holds the
// least-squares standard errors, and `y_scale` sets the rounding. False if it did not settle.
bool solver_lqa(Runtime *rt, Solver *solver, const double *error, double y_scale, double tol,
                int max_iter);

// Needs a current gradient and leaves one. Takes its sweeps off *sweeps; false if they ran out.
bool solver_minimise(Runtime *rt, Solver *solver, int *sweeps);

#endif
