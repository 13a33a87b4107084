#include "inference/lasso.h"

#include "linalg/triangle.h"

// Sweeps end when no score moves by this share of its level, and steps when one is this share of
// the scores' noise, squared. Only the selection is wanted, so neither need be finer.
static const double SWEPT = 1e-5, STEPPED = 1e-6;

enum { MOST_SWEEPS = 2000, MOST_STEPS = 30, MOST_HALVINGS = 30 };

INLINE double *hessian_column(const Lasso *lasso, int k) {
  return lasso->hessian + (ptrdiff_t)k * lasso->capacity;
}

static void evaluate(Lasso *lasso) {
  Loss *loss = lasso->outcome->loss;
  lasso->value = loss->evaluate(loss, lasso->eta, lasso->score);
  if (!lasso->outcome->quadratic)
    lasso->known = 0;
}

Lasso lasso_new(Runtime *rt, const PlugIn *shared, const Outcome *outcome, const char *role,
                int room) {
  const int n = shared->columns.x.n, p = shared->columns.x.p;
  int free = shared->intercept;
  for (int j = 0; j < p; j++)
    free += role[j] == ROLE_FREE;
  const int capacity = padded(free + room + 1);
  Lasso lasso = {.columns = &shared->columns,
                 .outcome = outcome,
                 .intercept = shared->intercept,
                 .free = free,
                 .size = shared->intercept,
                 .capacity = capacity,
                 .index = ALLOCATE(rt, int, capacity),
                 .slope = ALLOCATE(rt, double, capacity),
                 .level = ALLOCATE(rt, double, capacity),
                 .eta = RESERVE(rt, double, n),
                 .score = RESERVE(rt, double, n),
                 .hessian = RESERVE(rt, double, ((ptrdiff_t)capacity * capacity))};
  for (int j = 0; j < p; j++)
    if (role[j] == ROLE_FREE)
      lasso_add(&lasso, j, 0);
  const double start = shared->intercept ? outcome->loss->start : 0;
  for (int i = 0; i < n; i++)
    lasso.eta[i] = start + (outcome->offset ? outcome->offset[i] : 0);
  evaluate(&lasso);
  return lasso;
}

void lasso_add(Lasso *lasso, int column, double level) {
  lasso->index[lasso->size] = column;
  lasso->slope[lasso->size] = 0;
  lasso->level[lasso->size++] = level;
}

void lasso_drop_zeros(Lasso *lasso) {
  int kept = lasso->free;
  for (int k = kept; k < lasso->size; k++) {
    if (lasso->slope[k] == 0) {
      lasso->known = smaller_int(lasso->known, k);
      continue;
    }
    lasso->index[kept] = lasso->index[k];
    lasso->slope[kept] = lasso->slope[k];
    lasso->level[kept++] = lasso->level[k];
  }
  lasso->size = kept;
}

void lasso_follow(Lasso *lasso, const Lasso *other) {
  lasso->size = other->size;
  lasso->known = smaller_int(lasso->known, lasso->free);
  memcpy(lasso->index, other->index, (size_t)other->size * sizeof(int));
  vector_copy(other->size, other->slope, lasso->slope);
  vector_copy(other->size, other->level, lasso->level);
  vector_copy(lasso->columns->x.n, other->eta, lasso->eta);
  evaluate(lasso);
}

// out = the products of v with the first `count` members
static void products(const Lasso *lasso, int count, const double *v, double *out) {
  const int first = lasso->intercept;
  if (first)
    out[0] = vector_sum(lasso->columns->x.n, v);
  columns_dots(lasso->columns, count - first, lasso->index + first, v, out + first);
}

// out = the first `count` members, times `by`
static void combine(const Lasso *lasso, int count, const double *by, double *out) {
  const int first = lasso->intercept;
  columns_combine(lasso->columns, count - first, lasso->index + first, by + first,
                  first ? by[0] : 0, out);
}

VECTORISED static void times_loss_hessian(Runtime *rt, const Loss *loss, const double *z,
                                          double *hz) {
  if (loss->apply) {
    loss->apply(rt, loss, z, hz);
    return;
  }
  SIMD for (int i = 0; i < loss->n; i++) hz[i] = loss->curvature[i] * z[i];
}

void lasso_expand(Runtime *rt, Lasso *lasso) {
  Loss *loss = lasso->outcome->loss;
  const int n = loss->n, free = lasso->free, stride = lasso->capacity;
  const ArenaMark mark = arena_mark(rt);
  double *z = RESERVE(rt, double, n), *hz = RESERVE(rt, double, n);
  if (loss->hold && lasso->known == 0)
    loss->hold(loss);
  for (int k = lasso->known; k < lasso->size; k++) {
    double *column = hessian_column(lasso, k);
    if (k < lasso->intercept)
      combine(lasso, 1, (const double[]){1}, z);
    else
      columns_load(lasso->columns, lasso->index[k], 0, n, z);
    times_loss_hessian(rt, loss, z, hz);
    products(lasso, k + 1, hz, column);
    if (k == free - 1)
      triangle_factor(rt, free, stride, lasso->hessian, lasso->hessian);
    if (k >= free)
      triangle_forward(free, stride, lasso->hessian, column);
    for (int l = free; l <= k; l++) {
      column[l] -= short_dot(free, column, hessian_column(lasso, l));
      hessian_column(lasso, l)[k] = column[l];
    }
    runtime_poll(rt, 4.0 * n + 2 * matrix_column_cost(&lasso->columns->x) * k);
  }
  lasso->known = lasso->size;
  arena_release(rt, mark);
}

void lasso_own_part(Runtime *rt, const Lasso *lasso, int column, double *z, double *hz) {
  const Loss *loss = lasso->outcome->loss;
  columns_load(lasso->columns, column, 0, loss->n, z);
  times_loss_hessian(rt, loss, z, hz);
  runtime_poll(rt, 8.0 * loss->n + 4 * matrix_column_cost(&lasso->columns->x) * lasso->free);
  if (lasso->free == 0)
    return;
  const ArenaMark mark = arena_mark(rt);
  double *by = RESERVE(rt, double, lasso->capacity);
  products(lasso, lasso->free, hz, by);
  triangle_solve(lasso->free, lasso->capacity, lasso->hessian, by);
  combine(lasso, lasso->free, by, hz);
  vector_add(loss->n, -1, hz, z);
  times_loss_hessian(rt, loss, z, hz);
  arena_release(rt, mark);
}

void lasso_free_axis(Runtime *rt, const Lasso *lasso, int k, double *hz) {
  const ArenaMark mark = arena_mark(rt);
  double *by = ALLOCATE(rt, double, lasso->capacity), *z = RESERVE(rt, double, lasso->columns->x.n);
  by[k] = 1;
  triangle_backward(k + 1, lasso->capacity, lasso->hessian, by);
  combine(lasso, k + 1, by, z);
  times_loss_hessian(rt, lasso->outcome->loss, z, hz);
  arena_release(rt, mark);
}

// Coordinate descent on the penalised members, from their slopes to `target`.
VECTORISED static void sweep_members(Runtime *rt, const Lasso *lasso, double *gradient,
                                     double *target) {
  const int free = lasso->free, count = lasso->size - free;
  bool moved = true;
  for (int sweep = 0; moved && sweep < MOST_SWEEPS; sweep++) {
    moved = false;
    for (int k = free; k < lasso->size; k++) {
      const double *column = hessian_column(lasso, k), level = lasso->level[k];
      if (!(column[k] > 0))
        continue;
      const double pull = gradient[k] + column[k] * target[k];
      const double next = copysign(larger(fabs(pull) - level, 0), pull) / column[k];
      if (next == target[k])
        continue;
      moved |= fabs(next - target[k]) * column[k] > SWEPT * level;
      vector_add(count, target[k] - next, column + free, gradient + free);
      target[k] = next;
    }
    runtime_poll(rt, 2.0 * count * count);
  }
}

static void newton_step(Runtime *rt, Lasso *lasso, double *step) {
  const int free = lasso->free, size = lasso->size;
  double *target = RESERVE(rt, double, size);
  lasso_expand(rt, lasso);
  products(lasso, size, lasso->score, step);
  triangle_forward(free, lasso->capacity, lasso->hessian, step);
  for (int k = free; k < size; k++)
    step[k] -= short_dot(free, hessian_column(lasso, k), step);
  vector_copy(size, lasso->slope, target);
  sweep_members(rt, lasso, step, target);
  for (int k = free; k < size; k++) {
    step[k] = target[k] - lasso->slope[k];
    vector_add(free, -step[k], hessian_column(lasso, k), step);
  }
  triangle_backward(free, lasso->capacity, lasso->hessian, step);
}

static double penalty_after(const Lasso *lasso, double length, const double *step) {
  double sum = 0;
  for (int k = lasso->free; k < lasso->size; k++)
    sum += lasso->level[k] * fabs(lasso->slope[k] + length * step[k]);
  return sum;
}

// Takes one step, halved until the objective falls. Returns whether another is needed.
static bool descend(Runtime *rt, Lasso *lasso) {
  const Loss *loss = lasso->outcome->loss;
  const int n = loss->n;
  double *step = RESERVE(rt, double, lasso->capacity), *change = RESERVE(rt, double, n);
  double *from = RESERVE(rt, double, n);
  newton_step(rt, lasso, step);
  combine(lasso, lasso->size, step, change);
  vector_copy(n, lasso->eta, from);
  const double penalty = penalty_after(lasso, 0, step), before = lasso->value + penalty;
  const double promised =
      vector_dot(n, lasso->score, change) + penalty - penalty_after(lasso, 1, step);
  const double noise = vector_dot(n, lasso->score, lasso->score) / vector_sum(n, loss->curvature);
  const bool last = lasso->outcome->quadratic || promised <= STEPPED * noise;
  double length = 1;
  for (int halving = 0; halving < MOST_HALVINGS; halving++, length /= 2) {
    vector_copy(n, from, lasso->eta);
    vector_add(n, length, change, lasso->eta);
    evaluate(lasso);
    runtime_poll(rt, 30.0 * n);
    if (last || lasso->value + penalty_after(lasso, length, step) < before) {
      vector_add(lasso->size, length, step, lasso->slope);
      return !last;
    }
  }
  vector_copy(n, from, lasso->eta);
  evaluate(lasso);
  return false;
}

void lasso_solve(Runtime *rt, Lasso *lasso) {
  bool going = lasso->size > 0;
  for (int step = 0; going && step < MOST_STEPS; step++) {
    const ArenaMark mark = arena_mark(rt);
    going = descend(rt, lasso);
    arena_release(rt, mark);
  }
}
