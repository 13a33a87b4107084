// The data made ready for fitting: weights, centres, scales, and which columns stay.
#ifndef SCADRISK_MODEL_DESIGN_H
#define SCADRISK_MODEL_DESIGN_H

#include "loss/family.h"
#include "matrix/least-squares.h"
#include "model/settings.h"

typedef enum { COLUMN_KEPT, COLUMN_CONSTANT, COLUMN_DUPLICATE, COLUMN_ALIASED } ColumnState;

typedef struct {
  const Data *data;
  int n;                // rows of positive weight
  double count;         // the sample size: n, or the rows that the weights count
  const double *weight; // sums to 1
  bool centred;
  Columns columns;
  double *norm; // by column: its root mean square as `columns` presents it
  ColumnState *state;
  int kept, *index; // the columns that stay, increasing
  int bad_column;   // -1, or a column out of range; then the rest is unset

  // Gaussian: y less the offset and its centre, and their root mean square. Otherwise y and 1.
  const double *response;
  double y_center, y_scale;
} Design;

Design design_of_data(Runtime *rt, const Data *data, const FitSettings *settings);

// Which of the columns index[0..count) add nothing to the likelihood, given the earlier ones.
bool *design_aliased(Runtime *rt, const Design *design, int count, const int *index);

// Above this, in both rows and columns, least squares is refused.
enum { LEAST_SQUARES_LIMIT = 10000 };

// The most columns whose Gram matrix is worth its time and memory.
int design_gram_limit(const Design *design);

#endif
