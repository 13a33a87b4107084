// The data made ready for fitting: weights, centres, scales, and which columns stay.
#ifndef SCADRISK_MODEL_DESIGN_H
#define SCADRISK_MODEL_DESIGN_H

#include "linalg/metric.h"
#include "loss/family.h"
#include "matrix/least-squares.h"
#include "model/settings.h"

typedef enum { COLUMN_KEPT, COLUMN_CONSTANT, COLUMN_DUPLICATE, COLUMN_ALIASED } ColumnState;

typedef struct {
  const int *column; // metric->size * metric->copies of them
  const Metric *metric;
} GroupColumns;

typedef struct Design Design;
struct Design {
  const Data *data;
  const FitSettings *settings;
  int n;                // rows of positive weight
  double count;         // the sample size: n, or the rows that the weights count
  const double *weight; // sums to 1
  bool centred;
  Columns columns;
  const Rough *rough; // NULL unless scans of the columns are many and long
  double *norm;       // by column: its root mean square as `columns` presents it
  ColumnState *state;
  int kept, *index;     // the columns that stay, increasing but for a group's, which are together
  GroupColumns *groups; // by column, set for the first of each group; NULL if there are none
  int bad_column;       // -1, or a column out of range; then the rest is unset

  // Gaussian: y less the offset and its centre, and their root mean square. Otherwise y and 1.
  const double *response;
  double y_center, y_scale;

  // With several linear predictors the columns are stacked (matrix/stacked.h), and the first in
  // `index` are the intercepts.
  const Design *base; // the design of one predictor; NULL if this is it
  int intercepts;
};

Design design_of_data(Runtime *rt, const Data *data, const FitSettings *settings);

// The rows' weights, made to sum to 1.
double *design_weights(Runtime *rt, const Data *data);

Design design_stacked(Runtime *rt, const Design *unstacked);

// The size of the group that this column leads; 1 if it leads none.
INLINE int design_group_size(const Design *design, int column) {
  const Metric *metric = design->groups ? design->groups[column].metric : NULL;
  return metric ? metric->size * metric->copies : 1;
}

// Lists the columns of the groups that these lead, and returns how many there are.
int design_members(const Design *design, int count, const int *leaders, int *members);

// The columns that Coefficients multiply: not scaled, and centred unless they are stacked.
Columns design_predictors(Runtime *rt, const Design *design);

// Which of the columns index[0..count) add nothing to the likelihood, given the earlier ones.
bool *design_aliased(Runtime *rt, const Design *design, int count, const int *index);

// A task reads enough entries to dwarf the cost of handing it out. Starting on a column costs as
// much as reading a few.
static const double ENTRIES_PER_TASK = 1e5, COLUMN_OVERHEAD = 10;

// Above this, in both rows and columns, least squares is refused.
enum { LEAST_SQUARES_LIMIT = 10000 };

// A Gram matrix of this many columns always pays.
enum { FEW_COLUMNS = 256 };

// Whether Newton's steps may be taken in the rows' space (solver/kernel.h).
bool design_has_kernel(const Design *design);

// Whether some group is a large factor, and there is one linear predictor (solver/arrow.h).
bool design_has_factor(const Design *design);

// The most columns whose Gram matrix may be held, and the most for which keeping one pays.
int design_gram_room(const Design *design);
int design_gram_limit(const Design *design);

#endif
