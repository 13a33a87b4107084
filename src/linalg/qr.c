#include "linalg/qr.h"

#include "linalg/lapack.h"
#include "linalg/rank.h"
#include "linalg/triangle.h"
#include "runtime/vector.h"

// Rows folded in at once. The small kernel wants a column pair in the first cache, and LAPACK wants
// the stacked rows of the triangle to be few beside them.
enum { SMALL_BLOCK_ROWS = 256, LARGE_BLOCK_ROWS = 1024 };

// Makes I - tau v v', with v = (1, tail), that takes (head, tail) to (its length, 0). Returns tau.
INLINE double make_reflection(int count, double *head, double *tail) {
  const double below = vector_dot(count, tail, tail);
  if (below == 0)
    return 0;
  const double length = -copysign(sqrt(*head * *head + below), *head), lead = *head - length;
  SIMD for (int i = 0; i < count; i++) tail[i] /= lead;
  *head = length;
  return -lead / length;
}

INLINE void reflect(int count, const double *v, double tau, double *head, double *tail) {
  const double step = -tau * (*head + vector_dot(count, v, tail));
  *head += step;
  vector_add(count, step, v, tail);
}

// The small kernel, for tasks and narrow matrices.
VECTORISED static void small_fold(Runtime *rt, ptrdiff_t size, double *triangle, int rows,
                                  double *block, ptrdiff_t stride) {
  for (ptrdiff_t j = 0; j < size; j++) {
    double *v = block + j * stride;
    const double tau = make_reflection(rows, triangle + j + j * size, v);
    for (ptrdiff_t k = j + 1; k < size && tau != 0; k++)
      reflect(rows, v, tau, triangle + j + k * size, block + k * stride);
    runtime_poll(rt, 4.0 * rows * (double)(size - j));
  }
}

double *qr_triangle(Runtime *rt, const QrSource *source) {
  const int size = source->width;
  const bool large = uses_lapack(rt, size);
  const int most = smaller_int(source->height, large ? LARGE_BLOCK_ROWS : SMALL_BLOCK_ROWS);
  const ptrdiff_t stride = padded_stride(FOLD_HEADROOM + most);
  double *triangle = ALLOCATE(rt, double, (ptrdiff_t)size *size);
  const ArenaMark mark = arena_mark(rt);
  double *block = RESERVE(rt, double, size *stride) + FOLD_HEADROOM;
  for (ptrdiff_t first = 0; first < source->height; first += most) {
    const int rows = smaller_int(most, source->height - first);
    for (int k = 0; k < size; k++)
      source->load(source->context, k, (int)first, rows, block + k * stride);
    if (large)
      lapack_fold(rt, size, triangle, rows, block, (int)stride);
    else
      small_fold(rt, size, triangle, rows, block, stride);
    runtime_poll(rt, 4.0 * rows * size);
  }
  arena_release(rt, mark);
  return triangle;
}

// The reflections of the unspanned columns so far, laid out as by dgeqrf. LAPACK cannot do this
// part: it either pivots by size or cannot pass over a spanned column.
typedef struct {
  int height, rank;
  double *columns, *tau;
  int *below; // how far each reaches under the diagonal
} Reflections;

INLINE void reflect_from(const Reflections *q, int from, double *column) {
  for (ptrdiff_t m = from; m < q->rank; m++)
    if (q->tau[m] != 0)
      reflect(q->below[m], q->columns + m * q->height + m + 1, q->tau[m], column + m,
              column + m + 1);
}

// Takes a column that is zero from row `end` on, and has met the reflections before `from`. Returns
// the square of its own part, and unless it is spanned or `last`, adds its reflection.
VECTORISED static double take_column(Reflections *q, int from, double *column, int end, bool last) {
  const int m = q->rank;
  reflect_from(q, from, column);
  const double own = vector_dot(end - m, column + m, column + m);
  double *kept = q->columns + (ptrdiff_t)m * q->height;
  vector_copy(end, column, kept);
  if (!last && !rank_spanned(own, own + vector_dot(m, column, column))) {
    q->below[m] = end - m - 1;
    q->tau[q->rank++] = make_reflection(end - m - 1, kept + m, kept + m + 1);
  }
  return own;
}

// Leaves the last column, reflected, after the unspanned ones. `triangle`, if set, stands in for
// the source; its columns need no reflection until one is spanned.
static void take_columns(Runtime *rt, const QrSource *source, double *triangle, Reflections *q,
                         LeastSquares *fit) {
  const ptrdiff_t height = q->height;
  double *loaded = triangle ? NULL : RESERVE(rt, double, height *LAPACK_BLOCK);
  for (int first = 0; first < source->width; first += LAPACK_BLOCK) {
    const int width = smaller_int(LAPACK_BLOCK, source->width - first);
    double *batch = triangle ? triangle + first * height : loaded;
    for (int k = 0; k < width && !triangle; k++)
      source->load(source->context, first + k, 0, q->height, batch + k * height);
    const int met = !triangle && uses_lapack(rt, q->rank) ? q->rank : 0;
    if (met > 0)
      lapack_reflect(rt, q->height, met, q->columns, q->tau, width, batch);
    for (int k = first; k < first + width; k++) {
      const int rank = q->rank, end = triangle ? k + 1 : q->height;
      const bool last = k == source->width - 1;
      fit->rss = take_column(q, met, batch + (k - first) * height, end, last);
      if (!last)
        fit->aliased[k] = q->rank == rank;
      runtime_poll(rt, 4.0 * (end - rank + 10) * (rank - met) + end);
    }
  }
}

LeastSquares qr_regress(Runtime *rt, const QrSource *source) {
  const int count = source->width - 1, height = smaller_int(source->height, source->width);
  LeastSquares fit = {.coefficient = ALLOCATE(rt, double, padded(count))};
  fit.aliased = RESERVE(rt, bool, count);
  const ArenaMark mark = arena_mark(rt);
  double *triangle = source->height > source->width ? qr_triangle(rt, source) : NULL;
  Reflections q = {.height = height, .tau = RESERVE(rt, double, height)};
  q.columns = RESERVE(rt, double, (height + (ptrdiff_t)1) * height);
  q.below = RESERVE(rt, int, height);
  take_columns(rt, source, triangle, &q, &fit);
  double *solution = q.columns + (ptrdiff_t)q.rank * height;
  triangle_backward(q.rank, height, q.columns, solution);
  for (int k = 0; k < count; k++)
    if (!fit.aliased[k])
      fit.coefficient[k] = solution[fit.rank++];
  arena_release(rt, mark);
  return fit;
}
