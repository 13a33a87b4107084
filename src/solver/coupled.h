// Rows for several linear predictors. X is stacked (matrix/stacked.h), and W joins each row's
// blocks. A group is then a few columns in every block, and costs one product by W for each.
#ifndef SCADRISK_SOLVER_COUPLED_H
#define SCADRISK_SOLVER_COUPLED_H

#include "matrix/matrix.h"
#include "penalty/group.h"

typedef struct {
  const Columns *columns;
  const int *index; // of each coordinate's column
  Weighting hessian;
  Coupling couple;
  Columns blocks; // a vector of all the rows, seen as a column for each block
  int *order;
  int loaded; // the column whose own block is in `column`, or -1
  double *column, *by_block;
} Coupled;

Coupled *coupled_new(Runtime *rt, const Columns *columns, const int *index, int blocks,
                     Weighting hessian, Coupling couple);

// out = X_group' r
void coupled_dots(Coupled *coupled, const Group *group, const double *r, double *out);

// r += W X_group change
void coupled_add(Coupled *coupled, const Group *group, const double *change, double *r);

#endif
