// A lasso over a few columns, each with its own level, by proximal Newton steps. The free columns
// come first and are profiled out of each step, so that their correlations cost no sweeps.
#ifndef SCADRISK_INFERENCE_LASSO_H
#define SCADRISK_INFERENCE_LASSO_H

#include "inference/plug-in.h"

typedef struct {
  const Columns *columns;
  const Outcome *outcome;
  bool intercept;             // if so, it is member 0, and has no `index`
  int free, size, capacity;   // of the members
  int *index;                 // by member
  double *slope, *level;      //
  double *eta, *score, value; // of the loss, at the slopes
  // With F the free members, P the others and H_FF = R'R, the upper triangle of its first `known`
  // columns is [R, R'^-1 H_FP; ., H_PP - H_PF H_FF^-1 H_FP].
  double *hessian;
  int known;
} Lasso;

// With the columns that are ROLE_FREE, and room for as many more. It is not yet solved.
Lasso lasso_new(Runtime *rt, const PlugIn *shared, const Outcome *outcome, const char *role,
                int room);

void lasso_add(Lasso *lasso, int column, double level);
void lasso_drop_zeros(Lasso *lasso);

// Takes the members and slopes of another with the same free columns and capacity.
void lasso_follow(Lasso *lasso, const Lasso *other);

// Minimises the loss plus sum level |slope|.
void lasso_solve(Runtime *rt, Lasso *lasso);

// Brings `hessian` up to date. What follows needs that.
void lasso_expand(Runtime *rt, Lasso *lasso);

// z = what the free members leave of a column, in the metric of the loss's Hessian H, and hz = Hz.
void lasso_own_part(Runtime *rt, const Lasso *lasso, int column, double *z, double *hz);

// hz = Hz, for the kth of the orthonormal combinations z of the free members.
void lasso_free_axis(Runtime *rt, const Lasso *lasso, int k, double *hz);

#endif
