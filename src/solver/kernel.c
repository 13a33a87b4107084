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

// Writes I + Z D^-1 Z'. The kept columns were centred by earlier weights. Moving them to their
// present means m takes m 1' + 1 m' off their sum and puts back a constant.
VECTORISED static void kernel_fill(Runtime *rt, const Solver *solver, const KernelSystem *system) {
  const RowQuadratic *rows = &solver->rows;
  const int n = rows->columns->x.n;
  const ptrdiff_t stride = padded_stride(n);
  const double *sum = rows->kernel->sum, *weight = system->weight, *root = system->root;
  double *mean = ALLOCATE(rt, double, n);
  if (rows->centred && system->weight_sum > 0) {
    for (int i = 0; i < n; i++) {
      vector_add(i, weight[i] / system->weight_sum, sum + i * stride, mean);
      mean[i] += vector_dot(i + 1, weight, sum + i * stride) / system->weight_sum;
    }
    const double half = 0.5 * vector_dot(n, weight, mean) / system->weight_sum;
    for (int i = 0; i < n; i++)
      mean[i] -= half;
  }
  for (int i = 0; i < n; i++) {
    const double *from = sum + i * stride, scale = root[i] / solver->ridge_unit, own = mean[i];
    double *to = system->factor + i * stride;
    SIMD for (int k = 0; k <= i; k++) to[k] = (from[k] - mean[k] - own) * (root[k] * scale);
    to[i] += 1;
  }
}

VECTORISED void kernel_multiply(const Solver *solver, const double *r, double *out) {
  const int n = solver->rows.columns->x.n;
  const double *column = solver->rows.kernel->sum, unit = 1 / solver->ridge_unit;
  for (int i = 0; i < n; i++, column += padded_stride(n)) {
    vector_add(i, unit * r[i], column, out);
    out[i] += unit * vector_dot(i + 1, column, r);
  }
}

bool kernel_open(Runtime *rt, Solver *solver, int count, const double *shift,
                 KernelSystem *system) {
  const int n = solver->rows.columns->x.n;
  double *wanted = ALLOCATE(rt, double, solver->size), *inverse = RESERVE(rt, double, count);
  int width = 0, *border = RESERVE(rt, int, count + 1);
  for (int k = 0; k < count; k++) {
    const int j = solver->list[k];
    const bool inside = shift[k] > LEAST_SHIFT * solver->shrinkage.ridge[j];
    inverse[k] = inside ? 1 / shift[k] : 0;
    wanted[j] = solver->ridge_unit * inverse[k];
    border[width] = k;
    width += !inside;
  }
  if (width > n)
    return false;
  kernel_update(rt, solver, wanted);
  *system = (KernelSystem){shift, inverse, width, border, .root = RESERVE(rt, double, n)};
  system->factor = RESERVE(rt, double, padded_stride(n) * n);
  system->square = RESERVE(rt, double, (ptrdiff_t)width *width);
  system->solved = block_new(rt, n, width);
  return true;
}

// z becomes U'^-1 W^1/2 (z less its mean), for the kernel's factor U.
INLINE void solve_forward(const Solver *solver, const KernelSystem *system, double *z) {
  const int n = solver->rows.columns->x.n;
  const bool centred = solver->rows.centred && system->weight_sum > 0;
  const double mean = centred ? vector_dot(n, system->weight, z) / system->weight_sum : 0;
  SIMD for (int i = 0; i < n; i++) z[i] = (z[i] - mean) * system->root[i];
  triangle_forward(n, (int)padded_stride(n), system->factor, z);
}

// With V the border's columns after solve_forward(), its own matrix is V'V + D.
VECTORISED bool kernel_factor(Runtime *rt, Solver *solver, const double *weight,
                              KernelSystem *system) {
  const RowQuadratic *rows = &solver->rows;
  const RowBlock *v = &system->solved;
  const int n = rows->columns->x.n, width = system->width;
  system->weight = weight;
  system->weight_sum = vector_sum(n, weight);
  for (int i = 0; i < n; i++)
    system->root[i] = sqrt(weight[i]);
  kernel_fill(rt, solver, system);
  work_note(&solver->work, WORK_FACTORINGS, 1, cost_of_factoring(n) + width * cost_of_square(n));
  if (triangle_factor(rt, n, (int)padded_stride(n), system->factor, system->factor) < n)
    return false;
  vector_zero((ptrdiff_t)width * width, system->square);
  for (int k = 0; k < width; k++) {
    columns_load(rows->columns, rows->index[solver->list[system->border[k]]], 0, n,
                 block_column(v, k));
    solve_forward(solver, system, block_column(v, k));
    system->square[k + (ptrdiff_t)k * width] = system->shift[system->border[k]];
    runtime_poll(rt, cost_of_square(n));
  }
  triangle_add_cross(rt, width, width, 1, n, v->values, v->stride, system->square);
  return triangle_factor(rt, width, width, system->square, system->square) == width;
}

VECTORISED void kernel_step(const Solver *solver, const KernelSystem *system, double *step,
                            double *fit) {
  const int n = solver->rows.columns->x.n, width = system->width;
  double *x = solver->scratch;
  solve_forward(solver, system, fit);
  for (int k = 0; k < width; k++)
    x[k] = step[system->border[k]] - vector_dot(n, block_column(&system->solved, k), fit);
  triangle_solve(width, width, system->square, x);
  for (int k = 0; k < width; k++)
    vector_add(n, step[system->border[k]] = x[k], block_column(&system->solved, k), fit);
  triangle_backward(n, (int)padded_stride(n), system->factor, fit);
  SIMD for (int i = 0; i < n; i++) fit[i] *= system->root[i];
}

bool kernel_solve(Runtime *rt, Solver *solver, int count, const double *shift, double *step) {
  const RowQuadratic *rows = &solver->rows;
  const int n = rows->columns->x.n;
  KernelSystem system;
  if (!kernel_open(rt, solver, count, shift, &system) ||
      !kernel_factor(rt, solver, rows->weight, &system))
    return false;
  double *scaled = RESERVE(rt, double, count), *fit = RESERVE(rt, double, n);
  int *index = RESERVE(rt, int, count);
  for (int k = 0; k < count; k++) {
    scaled[k] = step[k] * system.inverse[k];
    index[k] = rows->index[solver->list[k]];
  }
  columns_combine(rows->columns, count, index, scaled, 0, fit);
  kernel_step(solver, &system, step, fit);
  columns_dots(rows->columns, count, index, fit, scaled);
  solver->work.cost += cost_of_pass(n, count);
  for (int k = 0; k < count; k++)
    step[k] = system.inverse[k] > 0 ? (step[k] - scaled[k]) * system.inverse[k] : step[k];
  return true;
}
