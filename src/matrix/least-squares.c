#include "matrix/least-squares.h"
#include "runtime/vector.h"

enum { BLOCK_ROWS = 256 };
static const double ALIAS_TOLERANCE = 1e-7;

// The matrix sqrt(weight) * [X y], or a triangle with the same cross products.
typedef struct {
  const Columns *columns;
  const int *index;
  const double *root_weight, *y;
  int count, height;
  const double *triangle;
} Source;

static void load(const Source *source, int k, int first, int rows, double *out) {
  if (source->triangle) {
    vector_copy(rows, source->triangle + (ptrdiff_t)k * source->height + first, out);
    return;
  }
  if (k < source->count)
    columns_load(source->columns, source->index[k], first, rows, out);
  else
    vector_copy(rows, source->y + first, out);
  for (int i = 0; i < rows; i++)
    out[i] *= source->root_weight[first + i];
}

// Householder reflections that fold a block of rows into the triangle.
VECTORISED static void absorb(Runtime *rt, ptrdiff_t size, double *triangle, int rows,
                              double *block) {
  for (ptrdiff_t j = 0; j < size; j++) {
    double *v = block + j * BLOCK_ROWS, *corner = triangle + j + j * size;
    const double below = vector_dot(rows, v, v);
    if (below == 0)
      continue;
    const double norm = -copysign(sqrt(*corner * *corner + below), *corner), head = *corner - norm;
    for (int i = 0; i < rows; i++)
      v[i] /= head;
    for (ptrdiff_t k = j + 1; k < size; k++) {
      double *top = triangle + j + k * size, *rest = block + k * BLOCK_ROWS;
      const double step = (*top + vector_dot(rows, v, rest)) * (head / norm);
      *top += step;
      vector_add(rows, step, v, rest);
    }
    *corner = norm;
    runtime_poll(rt, 2.0 * rows * (double)(size - j));
  }
}

static void compress(Runtime *rt, Source *source) {
  const ptrdiff_t size = source->count + 1;
  double *triangle = ALLOCATE(rt, double, size *size);
  double *block = RESERVE(rt, double, size *BLOCK_ROWS);
  for (ptrdiff_t first = 0; first < source->height; first += BLOCK_ROWS) {
    const int rows = smaller_int(BLOCK_ROWS, source->height - first);
    for (int k = 0; k < size; k++)
      load(source, k, (int)first, rows, block + (ptrdiff_t)k * BLOCK_ROWS);
    absorb(rt, size, triangle, rows, block);
  }
  source->triangle = triangle;
  source->height = (int)size;
}

// Gram-Schmidt, twice for accuracy. Returns the length of what is left of v.
VECTORISED static double orthogonalise(ptrdiff_t height, int rank, const double *basis, double *v,
                                       double *coordinates) {
  vector_zero(rank, coordinates);
  for (int pass = 0; pass < 2; pass++)
    for (int k = 0; k < rank; k++) {
      const double along = vector_dot(height, basis + k * height, v);
      vector_add(height, -along, basis + k * height, v);
      coordinates[k] += along;
    }
  return sqrt(vector_dot(height, v, v));
}

LeastSquares qr_least_squares(Runtime *rt, const Columns *columns, int count, const int *index,
                              const double *weight, const double *y) {
  LeastSquares fit = {.coefficient = ALLOCATE(rt, double, padded(count))};
  fit.aliased = RESERVE(rt, bool, count);
  const ArenaMark mark = arena_mark(rt);
  double *root_weight = RESERVE(rt, double, columns->x.n);
  for (int i = 0; i < columns->x.n; i++)
    root_weight[i] = sqrt(weight[i]);
  Source source = {columns, index, root_weight, y, count, columns->x.n, NULL};
  if (source.height > count + 1)
    compress(rt, &source);

  const ptrdiff_t height = source.height, most = smaller_int(source.height, count) + 1;
  double *basis = RESERVE(rt, double, height *most), *r = RESERVE(rt, double, most *most);
  for (int k = 0; k <= count; k++) {
    double *v = basis + fit.rank * height, *coordinates = r + fit.rank * most;
    load(&source, k, 0, source.height, v);
    const double length = sqrt(vector_dot(height, v, v));
    const double left = orthogonalise(height, fit.rank, basis, v, coordinates);
    runtime_poll(rt, 4.0 * (double)height * fit.rank);
    if (k == count) {
      fit.rss = left * left;
    } else if (!(fit.aliased[k] = left <= ALIAS_TOLERANCE * length || fit.rank + 1 == most)) {
      for (int i = 0; i < height; i++)
        v[i] /= left;
      coordinates[fit.rank++] = left;
    }
  }
  double *target = r + fit.rank * most;
  for (int k = count - 1, m = fit.rank - 1; k >= 0; k--)
    if (!fit.aliased[k]) {
      fit.coefficient[k] = target[m] / r[m + m * most];
      vector_add(m, -fit.coefficient[k], r + m * most, target);
      m--;
    }
  arena_release(rt, mark);
  return fit;
}
