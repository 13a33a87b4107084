// Counts the pairs that a linear predictor puts in the wrong order: one less the AUC, or Harrell's
// C. A success should rank above each failure, and an event above each row of its stratum that is
// at risk then and known to outlast it. Tied predictions count half.
#ifndef SCADRISK_TUNE_CONCORDANCE_H
#define SCADRISK_TUNE_CONCORDANCE_H

#include "loss/family.h"

typedef struct Pairing Pairing;

// Of `count` parts of the data's rows, each with a weight and a response.
Pairing *pairing_new(Runtime *rt, const Data *data, int count, const int *row, const double *weight,
                     const double *y);

// By part: the weight of the discordant pairs that it is in, and of all. A NAN eta is in none.
void pairing_count(Runtime *rt, const Pairing *pairing, const double *eta, double *discordant,
                   double *all);

#endif
