// Some rows of a mapped matrix, in any order, read in place. `row` counts from 1, as in R.
#include "matrix/storage.h"
#include "runtime/vector.h"

// Rows are gathered this many at a time, and the dense kernels do the rest.
enum { BLOCK = 512 };

INLINE const double *stored_column(const Matrix *x, int j) {
  return x->values + j * (x->n + x->gap);
}

static double picked_entries(const Matrix *x) {
  return (double)x->n * x->p;
}

static Matrix picked_rows(Runtime *rt, const Matrix *x, int count, const int *rows,
                          const bool *wanted) {
  double *values = RESERVE(rt, double, (ptrdiff_t)count * x->p);
  for (int j = 0; j < x->p; j++)
    for (int i = 0; i < (!wanted || wanted[j] ? count : 0); i++)
      values[(ptrdiff_t)j * count + i] = stored_column(x, j)[x->row[rows[i]] - 1];
  return dense_matrix(count, x->p, values);
}

static Profile picked_profile(const Matrix *x, int j, const RowWeights *rows, bool centred,
                              double unit) {
  const double *column = stored_column(x, j), origin = column[x->row[rows->first] - 1];
  double center = 0, squares = 0, key = 0;
  for (int i = 0; i < x->n && centred; i++)
    center += rows->weight[i] * (column[x->row[i] - 1] - origin);
  center += centred ? origin : 0;
  for (int i = 0; i < x->n; i++) {
    const double value = column[x->row[i] - 1] - center;
    squares += rows->weight[i] * (value * unit) * (value * unit);
    key += rows->probe[i] * value;
  }
  return (Profile){.center = center, .spread = sqrt(squares) / unit, .key = key};
}

static void picked_load(const Columns *columns, int j, int first, int count, double *out) {
  const double *column = stored_column(&columns->x, j);
  const double center = columns->center[j], unit = columns->unit[j];
  for (int i = 0; i < count; i++)
    out[i] = (column[columns->x.row[first + i] - 1] - center) * unit;
}

static int picked_nonzeros(const Matrix *x, int j, int *row, double *value) {
  int count = 0;
  for (int i = 0; i < x->n; i++) {
    row[count] = i;
    value[count] = stored_column(x, j)[x->row[i] - 1];
    count += value[count] != 0;
  }
  return count;
}

// Runs the statement for each block of column j: `count` entries in `own`, from row `first` on.
#define FOR_BLOCKS(j, ...)                                                                         \
  for (ptrdiff_t first = 0; first < columns->x.n; first += BLOCK) {                                \
    const int count = smaller_int(BLOCK, columns->x.n - first);                                    \
    double own[BLOCK];                                                                             \
    picked_load(columns, j, (int)first, count, own);                                               \
    __VA_ARGS__;                                                                                   \
  }

VECTORISED static void picked_dots(const Columns *columns, int width, const int *index,
                                   const double *r, double r_sum, double *out) {
  (void)r_sum;
  vector_zero(width, out);
  for (int k = 0; k < width; k++)
    FOR_BLOCKS(index[k], out[k] += vector_dot(count, own, r + first))
}

static double picked_square(const Columns *columns, int j, const double *weight,
                            double weight_sum) {
  (void)weight_sum;
  double sum = 0;
  FOR_BLOCKS(j, for (int i = 0; i < count; i++) sum += weight[first + i] * own[i] * own[i])
  return sum;
}

static double picked_add(const Columns *columns, int j, double a, const double *weight,
                         double *out) {
  FOR_BLOCKS(j, for (int i = 0; i < count; i++) out[first + i] += a * weight[first + i] * own[i])
  return 0;
}

VECTORISED static double picked_combine(const Columns *columns, int width, const int *index,
                                        const double *coefficient, double *out) {
  for (int k = 0; k < width; k++)
    if (coefficient[k] != 0)
      FOR_BLOCKS(index[k], vector_add(count, coefficient[k], own, out + first))
  return 0;
}

static void picked_cross(const Columns *columns, int count, const int *index, const Panel *panel,
                         double *out, ptrdiff_t stride) {
  static const double center[TILE] = {0}, unit[TILE] = {1, 1, 1, 1};
  static const int order[TILE] = {0, 1, 2, 3};
  double own[TILE * BLOCK];
  for (ptrdiff_t top = 0; top < panel->height; top += BLOCK)
    for (int k = 0; k < count; k += TILE) {
      const int height = smaller_int(BLOCK, panel->height - top);
      const int width = smaller_int(TILE, count - k);
      for (ptrdiff_t m = 0; m < width; m++)
        picked_load(columns, index[k + m], panel->first + (int)top, height, own + m * height);
      dense_cross(&(Columns){dense_matrix(height, width, own), center, unit}, width, order,
                  &(Panel){panel->values + top, panel->stride, 0, height, panel->width}, out + k,
                  stride);
    }
}

static const Storage picked_storage = {.entries = picked_entries,
                                       .rows = picked_rows,

                                       .profile = picked_profile,
                                       .load = picked_load,
                                       .nonzeros = picked_nonzeros,
                                       .dots = picked_dots,
                                       .square = picked_square,
                                       .add = picked_add,
                                       .combine = picked_combine,
                                       .cross = picked_cross,
                                       .panel_height = BLOCK,
                                       .room = MAPPED_ROOM};

Matrix picked_matrix(int n, int p, const double *values, ptrdiff_t stride, const int *row) {
  return (Matrix){&picked_storage, n, p, values, stride - n, NULL, row};
}
