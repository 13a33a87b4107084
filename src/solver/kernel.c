#include "solver/quadratic.h"

// A smaller share of its ridge would give a coordinate a weight that drowns the others'.
static const double LEAST_SHIFT = 0.01;

// A weight is a ratio of two multiples of lambda, and has their rounding.
static const double SAME_WEIGHT = 1e-12;

enum { COLUMNS_AT_ONCE = 16 };

Kernel *kernel_new(Runtime *rt, int rows, int capacity) {
  Kernel *kernel = ALLOCATE(rt, Kernel, 1);
  kernel->weight = RESERVE(rt, double, capacity);
  kernel->sum = RESERVE(rt, double, padded_stride(rows) * rows);
  return kernel;
}

// Adds the columns of `panel`, each times its transpose and its `change`.
INLINE void add_columns(int n, int count, const double *panel, const double *change, double *sum) {
  const ptrdiff_t stride = padded_stride(n);
  for (int i = 0; i < n; i++) {
    double by[COLUMNS_AT_ONCE];
    for (int k = 0; k < count; k++)
      by[k] = change[k] * panel[i + k * stride];
    padded_combine(i + 1, count, 1, panel, stride, by, sum + i * stride);
  }
}

VECTORISED static void kernel_update(Runtime *rt, Solver *solver, const double *wanted) {
  const RowQuadratic *rows = &solver->rows;
  Kernel *kernel = rows->kernel;
  const int n = rows->columns->x.n;
  const ptrdiff_t stride = padded_stride(n);
  double *panel = ALLOCATE(rt, double, stride *COLUMNS_AT_ONCE), change[COLUMNS_AT_ONCE];
  if (kernel->known == 0)
    vector_zero(stride * n, kernel->sum);
  vector_zero(solver->size - kernel->known, kernel->weight + kernel->known);
  kernel->known = solver->size;
  for (int j = 0; j < solver->size;) {
    int count = 0;
    for (; j < solver->size && count < COLUMNS_AT_ONCE; j++)
      if (fabs(wanted[j] - kernel->weight[j]) > SAME_WEIGHT * wanted[j]) {
        columns_load(rows->columns, rows->index[j], 0, n, panel + count * stride);
        change[count++] = wanted[j] - kernel->weight[j];
        kernel->weight[j] = wanted[j];
      }
    if (count > 0)
      add_columns(n, count, panel, change, kernel->sum);
    work_note(&solver->work, WORK_UPDATES, count, cost_of_square(n) / 2);
    runtime_poll(rt, count * cost_of_square(n));
  }
}

// out = I + Z D^-1 Z'. The kept columns were centred by earlier weights. Moving them to their
// present means m takes m 1' + 1 m' off their sum and puts back a constant.
VECTORISED static void kernel_fill(Runtime *rt, const Solver *solver, const double *root,
                                   double *out) {
  const RowQuadratic *rows = &solver->rows;
  const int n = rows->columns->x.n;
  const ptrdiff_t stride = padded_stride(n);
  const double *sum = rows->kernel->sum, *weight = rows->weight;
  double *mean = ALLOCATE(rt, double, n);
  if (rows->centred && rows->weight_sum > 0) {
    for (int i = 0; i < n; i++) {
      vector_add(i, weight[i] / rows->weight_sum, sum + i * stride, mean);
      mean[i] += vector_dot(i + 1, weight, sum + i * stride) / rows->weight_sum;
    }
    const double half = 0.5 * vector_dot(n, weight, mean) / rows->weight_sum;
    for (int i = 0; i < n; i++)
      mean[i] -= half;
  }
  for (int i = 0; i < n; i++) {
    const double *from = sum + i * stride, scale = root[i] / solver->ridge_unit, own = mean[i];
    double *to = out + i * stride;
    SIMD for (int k = 0; k <= i; k++) to[k] = (from[k] - mean[k] - own) * (root[k] * scale);
    to[i] += 1;
  }
}

// The coordinates that have no shift to divide by, and are solved for in their own space.
typedef struct {
  int count, *place; // in the solver's list
} Border;

// With the kernel's factor U, V = U'^-1 Z_border and `fit` = U'^-1 Z D^-1 step, solves
// (V'V + D) x = step - V' fit on the border, and adds V x to `fit`.
static bool solve_border(Runtime *rt, const Solver *solver, Border border, const double *root,
                         const double *factor, const double *shift, double *step, double *fit) {
  const RowQuadratic *rows = &solver->rows;
  const int n = rows->columns->x.n, count = border.count;
  const RowBlock v = block_new(rt, n, count);
  double *square = ALLOCATE(rt, double, (ptrdiff_t)count *count), *x = RESERVE(rt, double, count);
  for (int k = 0; k < count; k++)
    columns_load(rows->columns, rows->index[solver->list[border.place[k]]], 0, n,
                 block_column(&v, k));
  block_scale_rows(&v, root);
  for (ptrdiff_t k = 0; k < count; k++) {
    triangle_forward(n, v.stride, factor, block_column(&v, (int)k));
    square[k + k * count] = shift[border.place[k]];
    x[k] = step[border.place[k]] - vector_dot(n, block_column(&v, (int)k), fit);
    runtime_poll(rt, cost_of_square(n));
  }
  triangle_add_cross(rt, count, count, 1, n, v.values, v.stride, square);
  if (triangle_factor(rt, count, count, square, square) < count)
    return false;
  triangle_solve(count, count, square, x);
  for (int k = 0; k < count; k++)
    vector_add(n, step[border.place[k]] = x[k], block_column(&v, k), fit);
  return true;
}

bool kernel_solve(Runtime *rt, Solver *solver, int count, const double *shift, double *step) {
  const RowQuadratic *rows = &solver->rows;
  const int n = rows->columns->x.n, stride = (int)padded_stride(n);
  double *wanted = ALLOCATE(rt, double, solver->size), *scaled = RESERVE(rt, double, count);
  double *inverse = RESERVE(rt, double, count);
  int *index = RESERVE(rt, int, count);
  Border border = {0, RESERVE(rt, int, count)};
  for (int k = 0; k < count; k++) {
    const int j = solver->list[k];
    const bool inside = shift[k] > LEAST_SHIFT * solver->shrinkage.ridge[j];
    inverse[k] = inside ? 1 / shift[k] : 0;
    wanted[j] = solver->ridge_unit * inverse[k];
    scaled[k] = step[k] * inverse[k];
    index[k] = rows->index[j];
    border.place[border.count] = k;
    border.count += !inside;
  }
  if (border.count > n)
    return false;
  kernel_update(rt, solver, wanted);
  double *root = RESERVE(rt, double, n), *fit = RESERVE(rt, double, n);
  double *factor = RESERVE(rt, double, (ptrdiff_t)stride *n);
  columns_combine(rows->columns, count, index, scaled, 0, fit);
  for (int i = 0; i < n; i++)
    fit[i] *= root[i] = sqrt(rows->weight[i]);
  kernel_fill(rt, solver, root, factor);
  work_note(&solver->work, WORK_FACTORINGS, 1,
            cost_of_factoring(n) + border.count * cost_of_square(n) + cost_of_pass(n, count));
  if (triangle_factor(rt, n, stride, factor, factor) < n)
    return false;
  triangle_forward(n, stride, factor, fit);
  if (border.count > 0 && !solve_border(rt, solver, border, root, factor, shift, step, fit))
    return false;
  triangle_backward(n, stride, factor, fit);
  for (int i = 0; i < n; i++)
    fit[i] *= root[i];
  columns_dots(rows->columns, count, index, fit, scaled);
  for (int k = 0; k < count; k++)
    step[k] = inverse[k] > 0 ? (step[k] - scaled[k]) * inverse[k] : step[k];
  return true;
}
