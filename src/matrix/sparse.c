// Compressed sparse columns, centred implicitly: (x - c)'r = x'r - c sum(r).
#include "matrix/storage.h"
#include "runtime/vector.h"

#include <limits.h>

typedef struct {
  const double *value;
  const int *row;
  int count;
  // The centre, split into what is taken off each stored entry and what is left implicit. A column
  // with no zeros may have a huge mean, so it is centred entry by entry.
  double direct, implicit;
} Entries;

INLINE Entries entries_of(const Matrix *x, int j, double center) {
  const int start = x->column_start[j], count = x->column_start[j + 1] - start;
  const double direct = count == x->n ? center : 0;
  return (Entries){x->values + start, x->row + start, count, direct, center - direct};
}

static double sparse_entries(const Matrix *x) {
  return x->column_start[x->p];
}

static Matrix sparse_rows(Runtime *rt, const Matrix *x, int count, const int *rows) {
  int *place = ALLOCATE(rt, int, x->n); // from 1; 0 for a row left out
  for (int i = 0; i < count; i++)
    place[rows[i]] = i + 1;
  int stored = 0;
  for (int at = 0; at < x->column_start[x->p]; at++)
    stored += place[x->row[at]] > 0;
  double *values = RESERVE(rt, double, stored);
  int *row = RESERVE(rt, int, stored), *start = ALLOCATE(rt, int, (ptrdiff_t)x->p + 1);
  for (int j = 0, next = 0; j < x->p; start[++j] = next)
    for (int at = x->column_start[j]; at < x->column_start[j + 1]; at++)
      if (place[x->row[at]]) {
        values[next] = x->values[at];
        row[next++] = place[x->row[at]] - 1;
      }
  return sparse_matrix(count, x->p, values, start, row);
}

static Profile sparse_profile(const Matrix *x, int j, const RowWeights *rows, bool centred,
                              double unit) {
  const Entries column = entries_of(x, j, 0);
  int weighted = 0;
  double origin = 0, stored_weight = 0, center = 0, squares = 0, key = 0;
  for (int at = 0; at < column.count; at++)
    if (rows->weight[column.row[at]] > 0) {
      weighted++;
      origin = column.value[at];
      stored_weight += rows->weight[column.row[at]];
    }
  const bool has_zeros = weighted < rows->positive;
  if (centred) {
    origin = has_zeros ? 0 : origin; // makes a constant's mean exact
    for (int at = 0; at < column.count; at++)
      center += rows->weight[column.row[at]] * (column.value[at] - origin);
    center += origin;
  }
  for (int at = 0; at < column.count; at++) {
    const double value = column.value[at] - center;
    squares += rows->weight[column.row[at]] * (value * unit) * (value * unit);
    key += rows->probe[column.row[at]] * (has_zeros ? column.value[at] : value);
  }
  if (has_zeros)
    squares += larger(1 - stored_weight, 0) * (center * unit) * (center * unit);
  return (Profile){.center = center, .spread = sqrt(squares) / unit, .key = key};
}

static void sparse_load(const Columns *columns, int j, int first, int count, double *out) {
  const Entries column = entries_of(&columns->x, j, 0);
  const double center = columns->center[j], unit = columns->unit[j];
  SIMD for (int i = 0; i < count; i++) out[i] = -center * unit;
  int at = 0;
  for (int end = column.count; at < end;) {
    const int middle = at + (end - at) / 2;
    if (column.row[middle] < first)
      at = middle + 1;
    else
      end = middle;
  }
  for (; at < column.count && column.row[at] - first < count; at++)
    out[column.row[at] - first] = (column.value[at] - center) * unit;
}

static void sparse_dots(const Columns *columns, int count, const int *index, const double *r,
                        double r_sum, double *out) {
  for (int k = 0; k < count; k++) {
    const Entries column = entries_of(&columns->x, index[k], columns->center[index[k]]);
    double even = 0, odd = 0;
    int at = 0;
    for (; at + 1 < column.count; at += 2) {
      even += (column.value[at] - column.direct) * r[column.row[at]];
      odd += (column.value[at + 1] - column.direct) * r[column.row[at + 1]];
    }
    if (at < column.count)
      even += (column.value[at] - column.direct) * r[column.row[at]];
    out[k] = (even + odd - column.implicit * r_sum) * columns->unit[index[k]];
  }
}

static double sparse_square(const Columns *columns, int j, const double *weight,
                            double weight_sum) {
  const Entries column = entries_of(&columns->x, j, columns->center[j]);
  const double center = columns->center[j], unit = columns->unit[j];
  double sum = 0;
  for (int at = 0; at < column.count; at++) {
    const double value = (column.value[at] - center) * unit;
    sum += weight[column.row[at]] * value * value;
    weight_sum -= weight[column.row[at]];
  }
  const double at_zero = column.implicit * unit;
  return sum + larger(weight_sum, 0) * at_zero * at_zero;
}

static double sparse_add(const Columns *columns, int j, double a, const double *weight,
                         double *out) {
  const Entries column = entries_of(&columns->x, j, columns->center[j]);
  const double factor = a * columns->unit[j];
  for (int at = 0; at < column.count; at++)
    out[column.row[at]] += factor * weight[column.row[at]] * (column.value[at] - column.direct);
  return -column.implicit * columns->unit[j];
}

static double sparse_combine(const Columns *columns, int count, const int *index,
                             const double *coefficient, double *out) {
  double constant = 0;
  for (int k = 0; k < count; k++) {
    if (coefficient[k] == 0)
      continue;
    const Entries column = entries_of(&columns->x, index[k], columns->center[index[k]]);
    const double factor = coefficient[k] * columns->unit[index[k]];
    for (int at = 0; at < column.count; at++)
      out[column.row[at]] += factor * (column.value[at] - column.direct);
    constant -= factor * column.implicit;
  }
  return constant;
}

static void sparse_cross(const Columns *columns, int count, const int *index, const Panel *panel,
                         double *out, ptrdiff_t stride) {
  for (int m = 0; m < panel->width; m++) {
    const double *vector = panel->values + m * panel->stride;
    const double sum = vector_sum(panel->height, vector);
    sparse_dots(columns, count, index, vector, sum, out + m * stride);
  }
}

static const Storage sparse_storage = {.entries = sparse_entries,
                                       .rows = sparse_rows,
                                       .profile = sparse_profile,
                                       .load = sparse_load,
                                       .dots = sparse_dots,
                                       .square = sparse_square,
                                       .add = sparse_add,
                                       .combine = sparse_combine,
                                       .cross = sparse_cross,
                                       .panel_height = INT_MAX,
                                       .sparse = true,
                                       .room = 1};

Matrix sparse_matrix(int n, int p, const double *values, const int *column_start, const int *row) {
  return (Matrix){.storage = &sparse_storage,
                  .n = n,
                  .p = p,
                  .values = values,
                  .column_start = column_start,
                  .row = row};
}
