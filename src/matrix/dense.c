// Dense storage. The centre is taken off each entry before it is multiplied, so a column with a
// huge mean loses no digits.
#include "matrix/storage.h"
#include "runtime/vector.h"

INLINE const double *column_of(const Matrix *x, int j) {
  return x->values + j * (x->n + x->gap);
}

static double dense_entries(const Matrix *x) {
  return (double)x->n * x->p;
}

static Matrix dense_rows(Runtime *rt, const Matrix *x, int count, const int *rows,
                         const bool *wanted) {
  double *values = RESERVE(rt, double, (ptrdiff_t)count * x->p);
  for (int j = 0; j < x->p; j++)
    for (int i = 0; i < (!wanted || wanted[j] ? count : 0); i++)
      values[(ptrdiff_t)j * count + i] = column_of(x, j)[rows[i]];
  return dense_matrix(count, x->p, values);
}

VECTORISED static Profile dense_profile(const Matrix *x, int j, const RowWeights *rows,
                                        bool centred, double unit) {
  const double *column = column_of(x, j), *weight = rows->weight, *probe = rows->probe;
  double center = 0, squares[LANES] = {0}, key[LANES] = {0};
  if (centred) {
    const double origin = column[rows->first]; // makes a constant's mean exact
    double sum[LANES] = {0};
    FOR_ROWS(i, lane, x->n, sum[lane] += weight[i] * (column[i] - origin))
    center = origin + lanes_sum(sum);
  }
  FOR_ROWS(i, lane, x->n, const double value = column[i] - center;
           squares[lane] += weight[i] * (value * unit) * (value * unit);
           key[lane] += probe[i] * value)
  return (Profile){
      .center = center, .spread = sqrt(lanes_sum(squares)) / unit, .key = lanes_sum(key)};
}

VECTORISED static void dense_load(const Columns *columns, int j, int first, int count,
                                  double *out) {
  const double *column = column_of(&columns->x, j) + first;
  const double center = columns->center[j], unit = columns->unit[j];
  SIMD for (int i = 0; i < count; i++) out[i] = (column[i] - center) * unit;
}

static int dense_nonzeros(const Matrix *x, int j, int *row, double *value) {
  const double *column = column_of(x, j);
  int count = 0;
  for (int i = 0; i < x->n; i++) {
    row[count] = i;
    value[count] = column[i];
    count += column[i] != 0;
  }
  return count;
}

// A column shorter than a page ends before the processor has learnt to read ahead in it. Asking for
// the next ones early makes a pass over 200 x 20,000 about a third faster.
enum { SHORT_COLUMN = 512 };

INLINE void prefetch_columns(const Matrix *x, int count, const int *index) {
  for (int k = 0; k < count; k++)
    for (int i = 0; i < x->n; i += LANES)
      __builtin_prefetch(column_of(x, index[k]) + i);
}

// Four columns at a time share the loads of r, and keep four streams from memory in flight.
VECTORISED static void dense_dots(const Columns *columns, int count, const int *index,
                                  const double *r, double r_sum, double *out) {
  (void)r_sum;
  const Matrix *x = &columns->x;
  const double *center = columns->center, *unit = columns->unit;
  int k = 0;
  for (; k + 4 <= count; k += 4) {
    const int *j = index + k;
    if (x->n <= SHORT_COLUMN && k + 8 <= count)
      prefetch_columns(x, 4, j + 4);
    const double *x0 = column_of(x, j[0]), *x1 = column_of(x, j[1]);
    const double *x2 = column_of(x, j[2]), *x3 = column_of(x, j[3]);
    const double c0 = center[j[0]], c1 = center[j[1]], c2 = center[j[2]], c3 = center[j[3]];
    double s0[LANES] = {0}, s1[LANES] = {0}, s2[LANES] = {0}, s3[LANES] = {0};
    FOR_ROWS(i, lane, x->n, s0[lane] += (x0[i] - c0) * r[i]; s1[lane] += (x1[i] - c1) * r[i];
             s2[lane] += (x2[i] - c2) * r[i]; s3[lane] += (x3[i] - c3) * r[i])
    out[k] = lanes_sum(s0) * unit[j[0]];
    out[k + 1] = lanes_sum(s1) * unit[j[1]];
    out[k + 2] = lanes_sum(s2) * unit[j[2]];
    out[k + 3] = lanes_sum(s3) * unit[j[3]];
  }
  for (; k < count; k++) {
    const double *column = column_of(x, index[k]), c = center[index[k]];
    double sum[LANES] = {0};
    FOR_ROWS(i, lane, x->n, sum[lane] += (column[i] - c) * r[i])
    out[k] = lanes_sum(sum) * unit[index[k]];
  }
}

VECTORISED static double dense_square(const Columns *columns, int j, const double *weight,
                                      double weight_sum) {
  (void)weight_sum;
  const double *column = column_of(&columns->x, j);
  const double center = columns->center[j], unit = columns->unit[j];
  double sum[LANES] = {0};
  FOR_ROWS(i, lane, columns->x.n, const double value = (column[i] - center) * unit;
           sum[lane] += weight[i] * value * value)
  return lanes_sum(sum);
}

VECTORISED static double dense_add(const Columns *columns, int j, double a, const double *weight,
                                   double *out) {
  const double *column = column_of(&columns->x, j);
  const double center = columns->center[j], factor = a * columns->unit[j];
  const int n = columns->x.n;
  SIMD for (int i = 0; i < n; i++) out[i] += factor * weight[i] * (column[i] - center);
  return 0;
}

VECTORISED static double dense_combine(const Columns *columns, int count, const int *index,
                                       const double *coefficient, double *out) {
  const int n = columns->x.n;
  for (int k = 0; k < count;) {
    const double *x[4];
    double c[4] = {0}, a[4] = {0};
    int held = 0;
    for (; k < count && held < 4; k++)
      if (coefficient[k] != 0) {
        x[held] = column_of(&columns->x, index[k]);
        c[held] = columns->center[index[k]];
        a[held++] = coefficient[k] * columns->unit[index[k]];
      }
    if (held < 4) { // the last few, singly: a zero slope on an infinite entry would give NaN
      for (int m = 0; m < held; m++) {
        const double *column = x[m], center = c[m], slope = a[m];
        SIMD for (int i = 0; i < n; i++) out[i] += slope * (column[i] - center);
      }
      break;
    }
    const double *x0 = x[0], *x1 = x[1], *x2 = x[2], *x3 = x[3];
    SIMD for (int i = 0; i < n; i++) {
      out[i] += (a[0] * (x0[i] - c[0]) + a[1] * (x1[i] - c[1])) +
                (a[2] * (x2[i] - c[2]) + a[3] * (x3[i] - c[3]));
    }
  }
  return 0;
}

// A panel of this many rows stays in the second cache while every column passes over it.
enum { PANEL_HEIGHT = 512 };

#define DENSE_OPERATIONS                                                                           \
  .entries = dense_entries, .rows = dense_rows, .profile = dense_profile, .load = dense_load,      \
  .nonzeros = dense_nonzeros, .dots = dense_dots, .square = dense_square, .add = dense_add,        \
  .combine = dense_combine, .cross = dense_cross, .panel_height = PANEL_HEIGHT

const Storage dense_storage = {DENSE_OPERATIONS, .room = 0.5};

static const Storage mapped_storage = {DENSE_OPERATIONS, .room = MAPPED_ROOM};

Matrix dense_matrix(int n, int p, const double *values) {
  return (Matrix){.n = n, .p = p, .values = values};
}

Matrix mapped_matrix(int n, int p, const double *values, ptrdiff_t stride) {
  return (Matrix){.storage = &mapped_storage, .n = n, .p = p, .values = values, .gap = stride - n};
}
