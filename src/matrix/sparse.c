// Compressed sparse columns, centred implicitly where that is safe: (x - c)'r = x'r - c sum(r).
#include "matrix/storage.h"
#include "runtime/vector.h"

#include <limits.h>

typedef struct {
  const double *value;
  const int *row;
  int count, n;
  // The centre is one of these and the other is 0: taken off entry by entry, or left implicit.
  double direct, implicit;
  bool has_gaps; // there are zeros, and `direct` must be taken off them too
} Entries;

// Implicit centring loses the digits of centre / spread. That ratio is large only if the column has
// hardly a zero on the rows with weight (a fold's, say), and its entries there are all near the
// centre. So centring is direct, at the cost of a dense pass, if the column is nearly full or
// either end entry is this near, relatively.
static const double NEARLY_FULL = 0.75, NEAR_CENTER = 1.0 / 256;

INLINE bool is_near(double value, double center) {
  return fabs(value - center) < NEAR_CENTER * fabs(center);
}

INLINE Entries entries_of(const Matrix *x, int j, double center) {
  const int start = x->column_start[j], count = x->column_start[j + 1] - start;
  const double *value = x->values + start;
  const bool exact =
      count > NEARLY_FULL * x->n ||
      (count > 0 && (is_near(value[0], center) || is_near(value[count - 1], center)));
  const double direct = exact ? center : 0;
  return (Entries){
      value, x->row + start, count, x->n, direct, center - direct, direct != 0 && count < x->n};
}

// Runs the statement for each row i at which the column has no entry.
#define FOR_GAPS(i, column, ...)                                                                   \
  for (int at_ = 0, i = 0; at_ <= (column).count; at_++, i++)                                      \
    for (const int end_ = at_ < (column).count ? (column).row[at_] : (column).n; i < end_; i++) {  \
      __VA_ARGS__;                                                                                 \
    }

static double sum_over_gaps(Entries column, const double *r) {
  double sum = 0;
  FOR_GAPS(i, column, sum += r[i])
  return sum;
}

// The weight on the zeros: by subtraction, unless it is so small a part that this would lose it.
INLINE double weight_of_gaps(Entries column, const double *weight, double total, double stored) {
  return stored > NEARLY_FULL * total ? sum_over_gaps(column, weight) : total - stored;
}

// A column without gaps, such as a formula's numbers beside a factor, takes the dense kernels.
INLINE bool is_full(const Columns *columns, int j) {
  return columns->x.column_start[j + 1] - columns->x.column_start[j] == columns->x.n;
}

// As column 0.
INLINE Columns as_dense(const Columns *columns, int j) {
  const Matrix *x = &columns->x;
  return (Columns){dense_matrix(x->n, 1, x->values + x->column_start[j]), columns->center + j,
                   columns->unit + j};
}

static int sparse_nonzeros(const Matrix *x, int j, int *row, double *value) {
  const Entries column = entries_of(x, j, 0);
  int count = 0;
  for (int e = 0; e < column.count; e++) {
    row[count] = column.row[e];
    value[count] = column.value[e];
    count += column.value[e] != 0;
  }
  return count;
}

// Full columns that lie side by side are one dense matrix, whose kernels take several at a time.
enum { LONGEST_RUN = 16 };
typedef struct {
  Columns columns;
  int count, index[LONGEST_RUN];
} FullRun;

// As many of the listed columns, from the first on, as are such.
INLINE FullRun full_run(const Columns *columns, int count, const int *index) {
  const int *start = columns->x.column_start;
  FullRun run = {as_dense(columns, *index), 0, {0}};
  for (; run.count < smaller_int(count, LONGEST_RUN); run.count++) {
    const int j = index[run.count], apart = run.index[run.count] = j - *index;
    if (!is_full(columns, j) || start[j] - start[*index] != (ptrdiff_t)apart * columns->x.n)
      break;
  }
  return run;
}

static double sparse_entries(const Matrix *x) {
  return x->column_start[x->p];
}

static Matrix sparse_rows(Runtime *rt, const Matrix *x, int count, const int *rows,
                          const bool *wanted) {
  (void)wanted;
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
    squares +=
        weight_of_gaps(column, rows->weight, 1, stored_weight) * (center * unit) * (center * unit);
  return (Profile){.center = center, .spread = sqrt(squares) / unit, .key = key};
}

static void sparse_load(const Columns *columns, int j, int first, int count, double *out) {
  if (is_full(columns, j)) {
    const Columns full = as_dense(columns, j);
    columns_load(&full, 0, first, count, out);
    return;
  }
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
    if (is_full(columns, index[k])) {
      const FullRun run = full_run(columns, count - k, index + k);
      dense_storage.dots(&run.columns, run.count, run.index, r, r_sum, out + k);
      k += run.count - 1;
      continue;
    }
    const Entries column = entries_of(&columns->x, index[k], columns->center[index[k]]);
    double even = 0, odd = 0;
    int at = 0;
    for (; at + 1 < column.count; at += 2) {
      even += (column.value[at] - column.direct) * r[column.row[at]];
      odd += (column.value[at + 1] - column.direct) * r[column.row[at + 1]];
    }
    if (at < column.count)
      even += (column.value[at] - column.direct) * r[column.row[at]];
    if (column.has_gaps)
      odd -= column.direct * sum_over_gaps(column, r);
    out[k] = (even + odd - column.implicit * r_sum) * columns->unit[index[k]];
  }
}

static double sparse_square(const Columns *columns, int j, const double *weight,
                            double weight_sum) {
  if (is_full(columns, j)) {
    const Columns full = as_dense(columns, j);
    return columns_square(&full, 0, weight, weight_sum);
  }
  const Entries column = entries_of(&columns->x, j, columns->center[j]);
  const double center = columns->center[j], unit = columns->unit[j];
  double sum = 0, stored = 0;
  for (int at = 0; at < column.count; at++) {
    const double value = (column.value[at] - center) * unit;
    sum += weight[column.row[at]] * value * value;
    stored += weight[column.row[at]];
  }
  return sum +
         weight_of_gaps(column, weight, weight_sum, stored) * (center * unit) * (center * unit);
}

static double sparse_add(const Columns *columns, int j, double a, const double *weight,
                         double *out) {
  if (is_full(columns, j)) {
    const Columns full = as_dense(columns, j);
    return columns_add(&full, 0, a, weight, out);
  }
  const Entries column = entries_of(&columns->x, j, columns->center[j]);
  const double factor = a * columns->unit[j];
  for (int at = 0; at < column.count; at++)
    out[column.row[at]] += factor * weight[column.row[at]] * (column.value[at] - column.direct);
  if (column.has_gaps)
    FOR_GAPS(i, column, out[i] -= factor * weight[i] * column.direct)
  return -column.implicit * columns->unit[j];
}

static double sparse_combine(const Columns *columns, int count, const int *index,
                             const double *coefficient, double *out) {
  double constant = 0;
  for (int k = 0; k < count; k++) {
    if (coefficient[k] == 0)
      continue;
    if (is_full(columns, index[k])) {
      const FullRun run = full_run(columns, count - k, index + k);
      dense_storage.combine(&run.columns, run.count, run.index, coefficient + k, out);
      k += run.count - 1;
      continue;
    }
    const Entries column = entries_of(&columns->x, index[k], columns->center[index[k]]);
    const double factor = coefficient[k] * columns->unit[index[k]];
    for (int at = 0; at < column.count; at++)
      out[column.row[at]] += factor * (column.value[at] - column.direct);
    if (column.has_gaps)
      FOR_GAPS(i, column, out[i] -= factor * column.direct)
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

// The weighted entries of some columns, by rows.
typedef struct {
  int *start, *place; // a row's entries are [start[i], start[i + 1]); their columns' places
  double *value;
} ByRows;

static ByRows transpose(Runtime *rt, const Columns *columns, const double *weight, int from,
                        int count, const int *index) {
  const Matrix *x = &columns->x;
  int *start = ALLOCATE(rt, int, (ptrdiff_t)x->n + 1);
  for (int m = from; m < count; m++)
    for (int at = x->column_start[index[m]]; at < x->column_start[index[m] + 1]; at++)
      start[x->row[at]]++;
  for (int i = 0, total = 0; i <= x->n; i++)
    start[i] = total += start[i];
  const ByRows rows = {start, RESERVE(rt, int, start[x->n]), RESERVE(rt, double, start[x->n])};
  for (int m = count - 1; m >= from; m--)
    for (int at = x->column_start[index[m]]; at < x->column_start[index[m] + 1]; at++) {
      const int i = x->row[at], to = --start[i];
      rows.place[to] = m;
      rows.value[to] = x->values[at] * columns->unit[index[m]] * (weight ? weight[i] : 1);
    }
  return rows;
}

// out[m] += the column's products with the transposed ones. Returns its weighted sum.
static double add_products(const ByRows *rows, Entries column, double unit, const double *weight,
                           double *out) {
  double sum = 0;
  for (int at = 0; at < column.count; at++) {
    const int i = column.row[at];
    const double value = column.value[at] * unit;
    sum += value * (weight ? weight[i] : 1);
    for (int other = rows->start[i]; other < rows->start[i + 1]; other++)
      out[rows->place[other]] += value * rows->value[other];
  }
  return sum;
}

// Only entries that share a row are multiplied. With s = X'w, centring adds
// c c' sum(w) - c s' - s c'. Declines if a column must be centred directly.
static bool sparse_gram(Runtime *rt, const Columns *columns, const double *weight, int known,
                        int count, const int *index, double *gram, ptrdiff_t stride) {
  const Matrix *x = &columns->x;
  for (int k = 0; k < count; k++)
    if (entries_of(x, index[k], columns->center[index[k]]).direct != 0)
      return false;
  const ArenaMark mark = arena_mark(rt);
  const ByRows rows = transpose(rt, columns, weight, known, count, index);
  const double total = weight ? vector_sum(x->n, weight) : x->n;
  double *center = RESERVE(rt, double, count), *sum = RESERVE(rt, double, count);
  // Last to first, so that the sums of the later columns are known.
  for (int k = count - 1; k >= 0; k--) {
    const Entries column = entries_of(x, index[k], 0);
    double *out = gram + k * stride;
    vector_zero(padded(count) - known, out + known);
    center[k] = columns->center[index[k]] * columns->unit[index[k]];
    sum[k] = add_products(&rows, column, columns->unit[index[k]], weight, out);
    const double own = center[k], excess = own * total - sum[k];
    for (int m = k < known ? known : k; m < count; m++)
      gram[k + m * stride] = out[m] += excess * center[m] - own * sum[m];
    runtime_poll(rt, count + column.count * (4 + 4.0 * rows.start[x->n] / x->n));
  }
  arena_release(rt, mark);
  return true;
}

static const Storage sparse_storage = {.entries = sparse_entries,
                                       .nonzeros = sparse_nonzeros,
                                       .rows = sparse_rows,
                                       .profile = sparse_profile,
                                       .load = sparse_load,
                                       .dots = sparse_dots,
                                       .square = sparse_square,
                                       .add = sparse_add,
                                       .combine = sparse_combine,
                                       .cross = sparse_cross,
                                       .gram = sparse_gram,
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
