// Linear classes under squared loss: the best member of each, and the largest deviation over it.
#ifndef SCADRISK_SRM_MODELS_H
#define SCADRISK_SRM_MODELS_H

#include "srm/law.h"

// Model m has the columns column[start[m] .. start[m + 1]). If `start` is NULL, the models are all
// 2^p subsets, and m is the bit mask of its columns.
typedef struct {
  int count;
  const int *start, *column;
  bool intercept;
  double radius; // bounds the length of the coefficients, the intercept among them; may be INFINITY
  bool log_scale;
} Models;

int model_size(const Models *models, int m);

// For each model, its least risk under `law`, and the supremum over it of |R_other - R_law| (or of
// |log R_other - log R_law|). `best_risk` may be NULL, and so may `other` with `deviation`.
void models_scan(Runtime *rt, const Models *models, const Law *law, double *best_risk,
                 const Law *other, double *deviation);

// The same deviations, except that one of at most enough[m] may be replaced by an upper bound that
// is too. A model deviates no more than one that holds it, so most eigenproblems are saved.
void models_cap_deviations(Runtime *rt, const Models *models, const Law *law, const Law *other,
                           const double *enough, double *deviation);

// The p + 1 coefficients, the intercept first, of the member of model m with the least risk.
void model_best(Runtime *rt, const Models *models, int m, const Law *law, double *coefficients);

#endif
