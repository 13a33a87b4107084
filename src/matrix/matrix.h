// The one interface to the user's matrix, however it is stored. It is read in place: centring and
// scaling happen as the numbers are loaded.
#ifndef SCADRISK_MATRIX_MATRIX_H
#define SCADRISK_MATRIX_MATRIX_H

#include "runtime/runtime.h"

typedef struct Storage Storage;

typedef struct {
  const Storage *storage; // its operations; NULL for a plain matrix by columns
  int n, p;
  // Only the storage knows what the rest means.
  const double *values;
  ptrdiff_t gap;
  const int *column_start, *row;
} Matrix;

// n x p by columns.
Matrix dense_matrix(int n, int p, const double *values);

// Compressed columns, as in a dgCMatrix.
Matrix sparse_matrix(int n, int p, const double *values, const int *column_start, const int *row);

// Columns `stride` apart in a mapping, which may be larger than memory.
Matrix mapped_matrix(int n, int p, const double *values, ptrdiff_t stride);

// The same, but only the n rows in `row`, which counts from 1.
Matrix picked_matrix(int n, int p, const double *values, ptrdiff_t stride, const int *row);

// A copy of the listed rows, which must increase. Columns that are not `wanted` may be left unset;
// NULL wants all. For the rows' moments, use columns_row_moments().
Matrix matrix_rows(Runtime *rt, const Matrix *x, int count, const int *rows, const bool *wanted);

// The number of entries that a pass over one column reads, on average.
double matrix_column_cost(const Matrix *x);

// Whether a pass over a column skips its zeros.
bool matrix_is_sparse(const Matrix *x);

// Writes the rows and values of column j's entries other than 0, and returns how many there are.
int matrix_nonzeros(const Matrix *x, int j, int *row, double *value);

// Where there are several local minima the solver's way decides among them, so it must not depend
// on the storage. A matrix of many columns and few nonzeros is thin, and matrix_compacted() makes a
// sparse copy of one that is stored in full, room allowing. Any other is planned for as if dense.
bool matrix_is_thin(const Matrix *x);
Matrix matrix_compacted(Runtime *rt, const Matrix *x);
double matrix_planned_cost(const Matrix *x);

// How many numbers a fit may hold in Gram matrices and other working copies, all threads together.
double matrix_room(const Matrix *x);

// Row weights that sum to 1, with what matrix_profile() needs besides.
typedef struct {
  const double *weight;
  const double *probe; // arbitrary numbers, zero where the weight is
  int positive, first; // how many rows have weight, and the first of them
} RowWeights;

// Each row is its own probe.
RowWeights row_weights(int n, const double *weight);

typedef struct {
  double center, spread; // weighted mean (0 unless centred), and root mean square about it
  double key;            // equal for columns that agree wherever there is weight
  bool in_range;         // finite, and of a size whose square is a double too
} Profile;

// Finite, and between 1 / range and range in size, or constant.
bool profile_within(const Profile *profile, double range);

// A spread that is only the rounding of a constant is returned as 0.
Profile matrix_profile(const Matrix *x, int j, const RowWeights *rows, bool centred);

// The columns (x_j - center_j) * unit_j.
typedef struct {
  Matrix x;
  const double *center, *unit;
} Columns;

Columns columns_unscaled(Runtime *rt, const Matrix *x, const double *center);

// out = rows [first, first + count) of column j
void columns_load(const Columns *columns, int j, int first, int count, double *out);

// 52 bits that tell whether a column has changed by accident; the same on every machine.
double columns_checksum(const Columns *columns, int j);

// The product of column j with r, whose sum the caller knows.
double columns_dot(const Columns *columns, int j, const double *r, double r_sum);

// out[k] = the product of column index[k] with r
void columns_dots(const Columns *columns, int count, const int *index, const double *r,
                  double *out);

// The weighted sum of squares of column j.
double columns_square(const Columns *columns, int j, const double *weight, double weight_sum);

// out += a * weight * (column j - shift), returning the shift: to stay sparse, a constant is
// left out.
double columns_add(const Columns *columns, int j, double a, const double *weight, double *out);

// out = constant + the sum of coefficient[k] * column index[k]
void columns_combine(const Columns *columns, int count, const int *index, const double *coefficient,
                     double constant, double *out);

// For rows in several blocks, of which W joins only the same row of each: out += W v, where block k
// of v is change[k] * z. Destroys `change`.
typedef void (*Coupling)(const void *context, const double *z, double *change, double *out);

// A symmetric n x n matrix W: diagonal, or, if `apply` is set, whatever it does to a vector.
typedef struct {
  const double *diagonal; // NULL: the identity
  void (*apply)(Runtime *rt, const void *context, const double *in, double *out);
  const void *context;
} Weighting;

// Extends gram = X'WX over the columns index[0..count) by its rows and columns from `known` on.
// Its columns are `stride` apart, and are zeroed out to padded(count).
void columns_gram(Runtime *rt, const Columns *columns, const Weighting *weighting, int known,
                  int count, const int *index, double *gram, ptrdiff_t stride);

// Over the listed rows alone (one or more, increasing): gram = X'WX as above, sums = X'w and
// products = X' weighted_y, with `weight` and `weighted_y` given for those rows. It copies a
// bounded block of them at a time.
typedef struct {
  int count;
  const int *row;
  const double *weight, *weighted_y;
} RowSample;
void columns_row_moments(Runtime *rt, const Columns *columns, const RowSample *rows, int count,
                         const int *index, double *gram, ptrdiff_t stride, double *sums,
                         double *products);

#endif
