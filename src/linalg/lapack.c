#define USE_FC_LEN_T
#include "linalg/lapack.h"

#include "runtime/vector.h"

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>

// The operations in one call: about a fifth of a second on the reference BLAS.
static const double CALL_WORK = 4e8;

// Columns of a panel that is factored by matrix-vector products; LAPACK's own default.
enum { PANEL = 32 };

static const double ONE = 1, MINUS_ONE = -1;

#define AT(a, i, j) ((a) + (i) + (ptrdiff_t)(j)*stride)

// How many of `count` columns one call may take, at `work` operations each.
static int per_call(int count, double work) {
  return (int)smaller(count, larger(CALL_WORK / larger(work, 1), LANES));
}

void lapack_add_product(Runtime *rt, const char *how, int m, int n, int depth, double factor,
                        const double *a, int a_stride, const double *b, int b_stride, double *c,
                        int stride) {
  const int rows = m > n ? per_call(m, 2.0 * n * depth) : m;
  const int columns = m > n ? n : per_call(n, 2.0 * m * depth);
  const ptrdiff_t a_step = how[0] == 'T' ? a_stride : 1;
  const ptrdiff_t b_step = how[1] == 'T' ? 1 : b_stride;
  for (int i = 0; i < m; i += rows)
    for (int j = 0; j < n; j += columns) {
      const int height = smaller_int(rows, m - i), width = smaller_int(columns, n - j);
      F77_CALL(dgemm)
      (how, how + 1, &height, &width, &depth, &factor, a + i * a_step, &a_stride, b + j * b_step,
       &b_stride, &ONE, AT(c, i, j), &stride FCONE FCONE);
      runtime_poll(rt, 2.0 * height * width * depth);
    }
}

// Rows [first, first + width) of out += factor * z'z, from the diagonal on.
static void add_cross_rows(Runtime *rt, int size, int height, double factor, const double *z,
                           int z_stride, double *out, int stride, int first, int width) {
  const int next = first + width;
  const double *own = z + (ptrdiff_t)first * z_stride;
  F77_CALL(dsyrk)
  ("U", "T", &width, &height, &factor, own, &z_stride, &ONE, AT(out, first, first),
   &stride FCONE FCONE);
  runtime_poll(rt, (double)width * width * height);
  lapack_add_product(rt, "TN", width, size - next, height, factor, own, z_stride,
                     z + (ptrdiff_t)next * z_stride, z_stride, AT(out, first, next), stride);
}

void lapack_add_cross(Runtime *rt, int size, int height, double factor, const double *z,
                      int z_stride, double *out, int stride) {
  const int depth = per_call(height, LAPACK_BLOCK * LAPACK_BLOCK);
  for (int top = 0; top < height; top += depth)
    for (int j = 0; j < size; j += LAPACK_BLOCK)
      add_cross_rows(rt, size, smaller_int(depth, height - top), factor, z + top, z_stride, out,
                     stride, j, smaller_int(LAPACK_BLOCK, size - j));
}

void lapack_reduce_rows(Runtime *rt, int size, double *a, int stride, int first, int width) {
  add_cross_rows(rt, size, first, -1, a, stride, a, stride, first, width);
}

void lapack_divide_rows(int size, double *a, int stride, int first, int width) {
  const int next = first + width, rest = size - next;
  if (rest == 0)
    return;
  bool spanned[LAPACK_BLOCK];
  for (int i = first; i < next; i++) {
    spanned[i - first] = *AT(a, i, i) == 0;
    *AT(a, i, i) += spanned[i - first];
  }
  F77_CALL(dtrsm)
  ("L", "U", "T", "N", &width, &rest, &ONE, AT(a, first, first), &stride, AT(a, first, next),
   &stride FCONE FCONE FCONE FCONE);
  for (int i = first; i < next; i++)
    for (int j = i; j < size && spanned[i - first]; j++)
      *AT(a, i, j) = 0;
}

void lapack_invert_triangle(Runtime *rt, int size, double *r, int stride) {
  for (int j = 0; j < size; j += LAPACK_BLOCK) {
    const int width = smaller_int(LAPACK_BLOCK, size - j), next = j + width, rest = size - next;
    int info;
    F77_CALL(dtrtri)("U", "N", &width, AT(r, j, j), &stride, &info FCONE FCONE);
    if (info != 0)
      runtime_fail(rt, STATUS_NUMERICAL);
    F77_CALL(dtrmm)
    ("R", "U", "N", "N", &j, &width, &MINUS_ONE, AT(r, j, j), &stride, AT(r, 0, j),
     &stride FCONE FCONE FCONE FCONE);
    if (rest == 0)
      return;
    lapack_add_product(rt, "NN", j, rest, width, 1, AT(r, 0, j), stride, AT(r, j, next), stride,
                       AT(r, 0, next), stride);
    F77_CALL(dtrmm)
    ("L", "U", "N", "N", &width, &rest, &ONE, AT(r, j, j), &stride, AT(r, j, next),
     &stride FCONE FCONE FCONE FCONE);
  }
}

void lapack_square_triangle(Runtime *rt, int size, double *u, int stride) {
  for (int j = 0; j < size; j += LAPACK_BLOCK) {
    const int width = smaller_int(LAPACK_BLOCK, size - j), next = j + width, rest = size - next;
    int info;
    F77_CALL(dtrmm)
    ("R", "U", "T", "N", &j, &width, &ONE, AT(u, j, j), &stride, AT(u, 0, j),
     &stride FCONE FCONE FCONE FCONE);
    F77_CALL(dlauum)("U", &width, AT(u, j, j), &stride, &info FCONE);
    if (rest == 0)
      return;
    lapack_add_product(rt, "NT", j, width, rest, 1, AT(u, 0, next), stride, AT(u, j, next), stride,
                       AT(u, 0, j), stride);
    F77_CALL(dsyrk)
    ("U", "N", &width, &rest, &ONE, AT(u, j, next), &stride, &ONE, AT(u, j, j),
     &stride FCONE FCONE);
  }
}

// columns <- Q' columns, for a few reflections. Both are `stride` apart.
static void reflect_by_panel(Runtime *rt, int height, int count, double *reflections,
                             const double *tau, int width, double *columns, int stride) {
  const ArenaMark mark = arena_mark(rt);
  const int step = per_call(width, 4.0 * height * count);
  double *t = RESERVE(rt, double, count *count), *work = RESERVE(rt, double, count *step);
  F77_CALL(dlarft)("F", "C", &height, &count, reflections, &stride, tau, t, &count FCONE FCONE);
  for (int j = 0; j < width; j += step) {
    const int taken = smaller_int(step, width - j);
    F77_CALL(dlarfb)
    ("L", "T", "F", "C", &height, &taken, &count, reflections, &stride, t, &count,
     AT(columns, 0, j), &stride, work, &taken FCONE FCONE FCONE FCONE);
    runtime_poll(rt, 4.0 * height * count * taken);
  }
  arena_release(rt, mark);
}

// R does not declare dtpqrt, which does this. A few rows of the triangle at a time are stacked on
// the block instead; the others would meet only zeros in the reflections.
void lapack_fold(Runtime *rt, int size, double *triangle, int rows, double *block, int stride) {
  double tau[FOLD_HEADROOM], work[FOLD_HEADROOM];
  for (int j = 0; j < size; j += FOLD_HEADROOM) {
    const int width = smaller_int(FOLD_HEADROOM, size - j), height = width + rows;
    double *stack = block - width;
    int info;
    for (ptrdiff_t k = j; k < size; k++)
      vector_copy(width, triangle + j + k * size, AT(stack, 0, k));
    F77_CALL(dgeqr2)(&height, &width, AT(stack, 0, j), &stride, tau, work, &info);
    if (j + width < size)
      reflect_by_panel(rt, height, width, AT(stack, 0, j), tau, size - j - width,
                       AT(stack, 0, j + width), stride);
    for (ptrdiff_t k = j; k < size; k++)
      vector_copy(smaller_int(width, k - j + 1), AT(stack, 0, k), triangle + j + k * size);
  }
}

void lapack_reflect(Runtime *rt, int height, int count, double *reflections, const double *tau,
                    int width, double *columns) {
  const int stride = height;
  for (int j = 0; j < count; j += PANEL)
    reflect_by_panel(rt, height - j, smaller_int(PANEL, count - j), AT(reflections, j, j), tau + j,
                     width, columns + j, stride);
}

void lapack_tridiagonalise(Runtime *rt, int n, double *a, int stride, double *d, double *e,
                           double *tau) {
  const ArenaMark mark = arena_mark(rt);
  double *w = RESERVE(rt, double, (ptrdiff_t)n *PANEL);
  for (int size = n; size > 1;) {
    const int width = smaller_int(per_call(PANEL, 4.0 * size * size), size - 1);
    const int left = size - width;
    F77_CALL(dlatrd)("U", &size, &width, a, &stride, e, tau, w, &n FCONE);
    F77_CALL(dsyr2k)
    ("U", "N", &left, &width, &MINUS_ONE, AT(a, 0, left), &stride, w, &n, &ONE, a,
     &stride FCONE FCONE);
    runtime_poll(rt, 4.0 * size * size * width);
    size = left;
  }
  for (int j = 0; j < n; j++)
    d[j] = *AT(a, j, j);
  arena_release(rt, mark);
}

void lapack_eigenvectors(Runtime *rt, int n, double *a, int stride, double *d, double *e,
                         const double *tau, double *vectors) {
  const ArenaMark mark = arena_mark(rt);
  int work_size = 2 * PANEL * (n + 4 * PANEL), int_size = 10 * n, unused = 0, found, info;
  double *work = RESERVE(rt, double, work_size), *values = RESERVE(rt, double, n), zero = 0;
  F77_CALL(dstevr)
  ("V", "A", &n, d, e, &zero, &zero, &unused, &unused, &zero, &found, values, vectors, &stride,
   RESERVE(rt, int, 2 * n), work, &work_size, RESERVE(rt, int, int_size), &int_size,
   &info FCONE FCONE);
  if (info != 0 || found != n)
    runtime_fail(rt, STATUS_NUMERICAL);
  vector_copy(n, values, d);
  const int step = per_call(n, 2.0 * n * n);
  for (int j = 0; j < n; j += step) {
    const int width = smaller_int(step, n - j);
    F77_CALL(dormtr)
    ("L", "U", "N", &n, &width, a, &stride, tau, AT(vectors, 0, j), &stride, work, &work_size,
     &info FCONE FCONE FCONE);
    runtime_poll(rt, 2.0 * n * n * width);
  }
  arena_release(rt, mark);
}
