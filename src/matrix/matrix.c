#include "matrix/storage.h"
#include "runtime/vector.h"

#include <float.h>
#include <stdint.h>

Matrix matrix_rows(Runtime *rt, const Matrix *x, int count, const int *rows, const bool *wanted) {
  return storage_of(x)->rows(rt, x, count, rows, wanted);
}

double matrix_column_cost(const Matrix *x) {
  return storage_of(x)->entries(x) / larger(x->p, 1);
}

bool matrix_is_sparse(const Matrix *x) {
  return storage_of(x)->sparse;
}

int matrix_nonzeros(const Matrix *x, int j, int *row, double *value) {
  return storage_of(x)->nonzeros(x, j, row, value);
}

// From about this share of nonzeros down, passing over them alone is faster.
static const double THIN_SHARE = 0.1;
enum { FEWEST_THIN_COLUMNS = 257 };

// A copy of this many numbers is always allowed.
static const double LEAST_ROOM = 1e7;

static bool entries_are_thin(const Matrix *x, double entries) {
  return x->p >= FEWEST_THIN_COLUMNS && entries <= THIN_SHARE * x->n * x->p;
}

// The matrix that a stacked one repeats.
static const Matrix *unstacked(const Matrix *x) {
  return storage_of(x)->base ? storage_of(x)->base : x;
}

bool matrix_is_thin(const Matrix *x) {
  x = unstacked(x);
  return matrix_is_sparse(x) && entries_are_thin(x, storage_of(x)->entries(x));
}

double matrix_planned_cost(const Matrix *x) {
  return matrix_is_thin(x) ? matrix_column_cost(x) : unstacked(x)->n;
}

double matrix_room(const Matrix *x) {
  const bool as_dense = matrix_is_sparse(x) && !matrix_is_thin(x);
  return (as_dense ? dense_storage.room : storage_of(x)->room) * matrix_planned_cost(x) * x->p;
}

// Gives up as soon as it has seen too many.
static double count_if_thin(Runtime *rt, const Matrix *x) {
  const ArenaMark mark = arena_mark(rt);
  const double room = smaller(larger(matrix_room(x), LEAST_ROOM), INT_MAX - 1);
  double *value = RESERVE(rt, double, x->n), entries = 0;
  int *row = RESERVE(rt, int, x->n);
  for (int j = 0; j < x->p && entries < INFINITY; j++) {
    entries += matrix_nonzeros(x, j, row, value);
    entries = entries_are_thin(x, entries) && entries <= room ? entries : INFINITY;
    runtime_poll(rt, 2.0 * x->n);
  }
  arena_release(rt, mark);
  return entries;
}

Matrix matrix_compacted(Runtime *rt, const Matrix *x) {
  const bool possible = !matrix_is_sparse(x) && entries_are_thin(x, 0);
  const double entries = possible ? count_if_thin(rt, x) : INFINITY;
  if (entries == INFINITY)
    return *x;
  double *values = RESERVE(rt, double, entries + x->n);
  int *row = RESERVE(rt, int, entries + x->n), *start = ALLOCATE(rt, int, x->p + 1L);
  for (int j = 0; j < x->p; j++) {
    start[j + 1] = start[j] + matrix_nonzeros(x, j, row + start[j], values + start[j]);
    runtime_poll(rt, 2.0 * x->n);
  }
  return sparse_matrix(x->n, x->p, values, start, row);
}

RowWeights row_weights(int n, const double *weight) {
  RowWeights rows = {.weight = weight, .probe = weight};
  for (int i = n - 1; i >= 0; i--) {
    rows.positive += weight[i] > 0;
    rows.first = weight[i] > 0 ? i : rows.first;
  }
  return rows;
}

bool profile_within(const Profile *profile, double range) {
  return profile->spread + fabs(profile->center) <= range &&
         (profile->spread == 0 || profile->spread >= 1 / range);
}

Profile matrix_profile(const Matrix *x, int j, const RowWeights *rows, bool centred) {
  Profile profile = storage_of(x)->profile(x, j, rows, centred, 1);
  // Squares that overflow or underflow are taken again in a unit of the column's own size.
  if (profile.key != 0 && !(profile.spread > 1e-140 && profile.spread < 1e140))
    profile = storage_of(x)->profile(x, j, rows, centred, 1 / fabs(profile.key));
  if (profile.spread <= 4 * DBL_EPSILON * fabs(profile.center))
    profile.spread = 0;
  profile.in_range = profile_within(&profile, 1e150);
  return profile;
}

void columns_load(const Columns *columns, int j, int first, int count, double *out) {
  storage_of(&columns->x)->load(columns, j, first, count, out);
}

// Fletcher's two running sums, so that order counts, in each lane. High bits are folded down first,
// or two changes of sign would cancel. All NaNs count as one value, and so do both zeros.
VECTORISED double columns_checksum(const Columns *columns, int j) {
  enum { BLOCK = 64 * LANES };
  const uint64_t odd = 0x9e3779b97f4a7c15U;
  uint64_t sum[LANES] = {0}, sum_of_sums[LANES] = {0}, total = 0;
  double block[BLOCK];
  for (ptrdiff_t first = 0; first < columns->x.n; first += BLOCK) {
    const int count = smaller_int(BLOCK, columns->x.n - first);
    columns_load(columns, j, (int)first, count, block);
    vector_zero(padded(count) - count, block + count);
    FOR_PADDED(i, count, {
      const double value = isnan(block[i]) ? DBL_MAX : block[i] + 0.0;
      uint64_t bits;
      memcpy(&bits, &value, sizeof bits);
      sum[lane_] += bits ^ (bits >> 32);
      sum_of_sums[lane_] += sum[lane_];
    })
  }
  for (int k = 0; k < 2 * LANES; k++) {
    total = (total ^ (k < LANES ? sum[k] : sum_of_sums[k - LANES])) * odd;
    total ^= total >> 32;
  }
  return (double)((total * odd) >> 12);
}

double columns_dot(const Columns *columns, int j, const double *r, double r_sum) {
  double product;
  storage_of(&columns->x)->dots(columns, 1, &j, r, r_sum, &product);
  return product;
}

VECTORISED void columns_dots(const Columns *columns, int count, const int *index, const double *r,
                             double *out) {
  const Storage *storage = storage_of(&columns->x);
  storage->dots(columns, count, index, r, storage->sparse ? vector_sum(columns->x.n, r) : NAN, out);
}

double columns_square(const Columns *columns, int j, const double *weight, double weight_sum) {
  return storage_of(&columns->x)->square(columns, j, weight, weight_sum);
}

double columns_add(const Columns *columns, int j, double a, const double *weight, double *out) {
  return storage_of(&columns->x)->add(columns, j, a, weight, out);
}

VECTORISED void columns_combine(const Columns *columns, int count, const int *index,
                                const double *coefficient, double constant, double *out) {
  const int n = columns->x.n;
  vector_zero(n, out);
  constant += storage_of(&columns->x)->combine(columns, count, index, coefficient, out);
  SIMD for (int i = 0; i < n; i++) out[i] += constant;
}

Columns columns_unscaled(Runtime *rt, const Matrix *x, const double *center) {
  double *unit = RESERVE(rt, double, x->p);
  for (int j = 0; j < x->p; j++)
    unit[j] = 1;
  return (Columns){*x, center, unit};
}
