// G where most of the coordinates are the levels of one factor. Its indicators never overlap, so
// their block is diag(square) - mean mean'. With a whole column for each other coordinate, the
// border, a sweep needs no pass over the rows.
#ifndef SCADRISK_SOLVER_ARROW_H
#define SCADRISK_SOLVER_ARROW_H

#include "penalty/group.h"

typedef struct {
  int first, levels; // the factor's coordinates; no levels while the arrow is not in use
  int room;          // for so many in the border
  ptrdiff_t stride;
  double *border, *square, *mean;
} Arrow;

typedef struct Solver Solver;

Arrow arrow_new(Runtime *rt, int capacity, int room);

// Takes G from the solver's rows and diagonal, where the coordinates from `known` on are new, if it
// has this shape.
void arrow_extend(Runtime *rt, Solver *solver, int known);

INLINE bool arrow_holds(const Arrow *arrow, const Group *group) {
  return arrow->levels > 0 && group->first == arrow->first;
}

INLINE bool arrow_borders(const Arrow *arrow, int j) {
  return j < arrow->first || j >= arrow->first + arrow->levels;
}

// For a coordinate of the border.
INLINE double *arrow_column(const Arrow *arrow, int j) {
  return arrow->border + (j < arrow->first ? j : j - arrow->levels) * arrow->stride;
}

INLINE double arrow_entry(const Arrow *arrow, int i, int j) {
  if (arrow_borders(arrow, i) || arrow_borders(arrow, j))
    return arrow_borders(arrow, j) ? arrow_column(arrow, j)[i] : arrow_column(arrow, i)[j];
  i -= arrow->first;
  j -= arrow->first;
  return (i == j ? arrow->square[j] : 0) - arrow->mean[i] * arrow->mean[j];
}

// gradient += the group's columns of G, times `back`
void arrow_add(const Arrow *arrow, int size, const Group *group, const double *back,
               double *gradient);

// step = the factor's block, inverted, times its entries of the gradient
void arrow_solve(const Arrow *arrow, const double *own_gradient, double *step);

// A bound on the block's curvature in the factor's norm.
double arrow_stiffness(const Arrow *arrow, const Metric *metric, double *scratch);

#endif
