// A model's fits over every (a, lambda), and the choice among them.
#ifndef SCADRISK_TUNE_PATH_H
#define SCADRISK_TUNE_PATH_H

#include "model/design.h"
#include "model/model.h"

typedef struct {
  int count;
  Point *points; // lambda runs fastest
  const double *lambda;
} Path;

typedef enum {
  DETAIL_ALL,
  DETAIL_COEFFICIENTS, // and the status
  DETAIL_CHOICE,       // only what path_choose() needs, and the coefficients that it may choose
} Detail;

// At the values of lambda that the settings describe.
Path path_fit(Runtime *rt, Model *model, Detail detail);

// At the settings' lambda_count given values.
Path path_fit_at(Runtime *rt, Model *model, const double *lambda, Detail detail);

// The model's criterion (not cross-validation); it grows with both deviance and df.
double path_criterion(const Model *model, double deviance, double df, int nonzero);

double path_tie_width(const Model *model, double criterion, double deviance);

// The index of the chosen point, or -1 if none may be chosen.
int path_choose(const Path *path, const Model *model);

// Fills in each point's criterion and its standard error.
void path_cross_validate(Runtime *rt, const Design *design, Model *model, Path *path);

bool settings_need_least_squares(const FitSettings *settings);

// The quickest model that the settings allow, or NULL and the reason.
Model *model_of_design(Runtime *rt, const Design *design, const FitSettings *settings,
                       FitStatus *status);

#endif
