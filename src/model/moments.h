// The gaussian model that sees its data only through X'X, X'y and a residual sum of squares.
#ifndef SCADRISK_MODEL_MOMENTS_H
#define SCADRISK_MODEL_MOMENTS_H

#include "model/design.h"
#include "model/model.h"
#include "search/global.h"

typedef struct {
  Model model;
  SolverKind solver_kind;
  double *gram;

  // RSS / n = anchor_rss - (theta - anchor)'(gradient + the gradient at the anchor). The anchor is
  // least squares where that is known, since then nothing cancels; otherwise it is zero.
  bool has_least_squares;
  double *anchor, anchor_rss;
  int rank;
  bool regular;
  Inverse full_inverse; // of the Gram matrix, if it is regular

  GlobalSearch *search;
  double least_eigenvalue; // for the proof with groups; NAN until it is needed
  SearchBudget budget;
  double *followed, *best; // the local path's point, and the search's
} MomentModel;

// `column` must have each group together. Leaves the Gram matrix, the solver's `linear`, the
// centres and the units to the caller.
MomentModel *moment_model_new(Runtime *rt, int size, const int *column,
                              const FitSettings *settings);

// Divides the Gram matrix by the columns' scales if the settings ask for it, writing 1 / scale.
void moments_standardize(MomentModel *moments, double *unit);

// Call once the Gram matrix is in place. False if a group's own columns are collinear.
bool moments_set_gram(Runtime *rt, MomentModel *moments, double n);

// Call once `linear` and the units are in place, with the mean square of the response.
void moments_set_response(MomentModel *moments, double mean_square);

// Call after moments_invert() and moments_set_response(). `coefficient` is padded. The rank
// settles whether SOLVER_AUTO looks beyond the path.
void moments_set_least_squares(MomentModel *moments, const double *coefficient, double mean_rss,
                               int rank);

// Inverts the Gram matrix; false if it is singular to working precision.
bool moments_invert(Runtime *rt, MomentModel *moments);

// NULL if the model is of another kind.
const MomentModel *moments_of_model(const Model *model);

bool settings_search(const FitSettings *settings, int size);

// Moves the solver to a padded theta, and from where it stands to a stationary point.
void moments_start_at(MomentModel *moments, const double *theta);
bool moments_descend(Runtime *rt, MomentModel *moments);

double moments_mean_rss(const MomentModel *moments);

// global-driver.c
bool moments_solve_globally(Runtime *rt, MomentModel *moments, Point *point);

// From rows of data. Least squares is computed only if asked for.
MomentModel *moments_of_design(Runtime *rt, const Design *design, const FitSettings *settings,
                               bool least_squares);

#endif
