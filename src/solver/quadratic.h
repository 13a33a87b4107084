// The solver's quadratic, whichever way it is held: as a Gram matrix or an arrow, with the gradient
// kept up to date, or as rows, with the residual kept. Single coordinates never have an arrow.
// `size` is the solver's, or LANES if that is less: see WITH_SIZE.
#ifndef SCADRISK_SOLVER_QUADRATIC_H
#define SCADRISK_SOLVER_QUADRATIC_H

#include "solver/solver.h"

INLINE bool quadratic_keeps_gradient(const Solver *solver) {
  return solver->gram || solver->rows.arrow.levels > 0;
}

INLINE void gram_refresh(Solver *solver, int size) {
  double *gradient = solver->gradient;
  const double *linear = solver->linear;
  FOR_PADDED(j, size, gradient[j] = linear[j])
  padded_multiply(size, -1, solver->gram, solver->inverse.stride, solver->theta, gradient);
}

// Makes the solver's gradient current after some moves.
INLINE void quadratic_settle(Solver *solver) {
  if (!solver->gram)
    solver_refresh(solver);
}

// Entry j of the gradient, which is also stored.
INLINE double quadratic_gradient(Solver *solver, int j) {
  const RowQuadratic *rows = &solver->rows;
  if (!quadratic_keeps_gradient(solver))
    solver->gradient[j] =
        columns_dot(rows->columns, rows->index[j], rows->residual, rows->residual_sum);
  return solver->gradient[j];
}

INLINE void quadratic_move(Solver *solver, int j, double next, int size) {
  const double back = solver->theta[j] - next;
  RowQuadratic *rows = &solver->rows;
  solver->theta[j] = next;
  if (solver->gram) {
    if (size <= LANES || back != 0)
      padded_add(size, back, solver->gram + j * solver->inverse.stride, solver->gradient);
  } else if (back != 0) {
    const double shift =
        columns_add(rows->columns, rows->index[j], back, rows->weight, rows->residual);
    rows->residual_sum -= back * shift * rows->weight_sum;
  }
}

// The same two for a whole group.
void quadratic_group_gradient(Solver *solver, const Group *group);
void quadratic_group_move(Solver *solver, const Group *group, const double *next);

// Moves every coordinate, and leaves the gradient current. Where the caller checks that afresh, so
// that it cannot drift, it goes by the change: a group of nearly collinear columns has huge
// coefficients, and its norm magnifies the rounding of G theta.
void quadratic_move_all(Solver *solver, const double *next);

// The group's own square of G; NULL if it cannot be had cheaply.
double *quadratic_group_square(Runtime *rt, const Solver *solver, const Group *group);

// Of a column of the rows.
INLINE double quadratic_entries(const Solver *solver) {
  const RowQuadratic *rows = &solver->rows;
  return matrix_planned_cost(rows->coupled ? &rows->coupled->blocks.x : &rows->columns->x);
}

// Over the rows a column's product must wait for the last one's move, which halves their speed.
INLINE double quadratic_sweep_cost(const Solver *solver) {
  const double size = solver->size, groups = COST_OF_GROUP * solver->shrinkage.group_count;
  if (solver->gram)
    return groups + cost_of_square(size);
  const int levels = solver->rows.arrow.levels;
  return groups + 2 * cost_of_pass(levels > 0 ? size - levels : quadratic_entries(solver), size);
}

// Columns that fill more than this share of the rows meet often enough to be correlated.
static const double OVERLAPPING_SHARE = 0.02;

// What is kept up to date. It is linear in theta, so it can be extrapolated along with it.
typedef struct {
  int length;
  double *now, *earlier;
  bool overlapping; // a move changes much of it
} QuadraticState;

INLINE QuadraticState quadratic_state(Solver *solver) {
  const RowQuadratic *rows = &solver->rows;
  if (quadratic_keeps_gradient(solver))
    return (QuadraticState){solver->size, solver->gradient, solver->product, true};
  const Matrix *x = &rows->columns->x;
  return (QuadraticState){x->n, rows->residual, rows->earlier_residual,
                          matrix_planned_cost(x) > OVERLAPPING_SHARE * x->n};
}

INLINE void quadratic_state_changed(Solver *solver) {
  if (!quadratic_keeps_gradient(solver))
    solver->rows.residual_sum = vector_sum(solver->rows.columns->x.n, solver->rows.residual);
}

// The upper triangle of G over the listed coordinates, in columns `stride` apart, which is at least
// padded(count).
void quadratic_gather(Runtime *rt, const Solver *solver, int count, const int *list, double *out,
                      ptrdiff_t stride);

#endif
