#include "model/groups.h"

#include "linalg/rank.h"
#include "matrix/least-squares.h"
#include "runtime/order.h"

// Up to this many columns a Cholesky factor is as cheap as knowing that they never overlap.
enum { SMALL_GROUP = 64 };

bool settings_need_groups(const FitSettings *settings) {
  const PenaltySettings *penalty = &settings->penalty;
  return penalty->group || penalty->kind->curve;
}

void gather_groups(Runtime *rt, const FitSettings *settings, int count, int *index) {
  const int *group = settings->penalty.group;
  if (!group || count == 0)
    return;
  const ArenaMark mark = arena_mark(rt);
  double *leader = RESERVE(rt, double, index[count - 1] + 1);
  for (int k = 0; k < count; k++)
    leader[index[k]] = group[index[k]] > 0 ? group[index[k]] - 1 : index[k];
  order_by(rt, count, leader, index);
  arena_release(rt, mark);
}

int group_size_at(const FitSettings *settings, int count, const int *index) {
  const int own = settings_group(settings, *index);
  int size = 1;
  while (own > 0 && size < count && settings_group(settings, index[size]) == own)
    size++;
  return size;
}

Group single_group(const FitSettings *settings, int column, double unit, int first) {
  const PenaltySettings *penalty = &settings->penalty;
  return (Group){.first = first,
                 .size = 1,
                 .lower = penalty->lower ? penalty->lower[column] / unit : -INFINITY,
                 .upper = penalty->lower ? penalty->upper[column] / unit : INFINITY};
}

// The squared error that rounding alone leaves in the test below; one shared row leaves far more.
static const double DISJOINT_ROUNDING = 1e-22;

// Columns that never overlap have the Gram matrix diag(square) - mean mean'. Tests that on a vector
// with no pattern, in two passes.
static bool are_disjoint(Runtime *rt, const Columns *columns, const double *weight, int count,
                         const int *index, double *square, double *mean) {
  double *probe = RESERVE(rt, double, count), *product = RESERVE(rt, double, count);
  double *fit = RESERVE(rt, double, columns->x.n), error = 0, size = 0;
  for (int k = 0; k < count; k++) {
    mean[k] = columns->center[index[k]] * columns->unit[index[k]];
    square[k] = columns_square(columns, index[k], weight, 1) + mean[k] * mean[k];
    probe[k] = sin(1.0 + (double)k * k) / sqrt(square[k]);
  }
  columns_combine(columns, count, index, probe, 0, fit);
  for (int i = 0; i < columns->x.n; i++)
    fit[i] *= weight[i];
  columns_dots(columns, count, index, fit, product);
  const double along = vector_dot(count, mean, probe);
  for (int k = 0; k < count; k++) {
    error += pow(product[k] - square[k] * probe[k] + mean[k] * along, 2) / square[k];
    size += square[k] * probe[k] * probe[k];
  }
  return error <= DISJOINT_ROUNDING * size;
}

// Returns how many are not marked.
static int move_to_end(Runtime *rt, int count, const bool *marked, int *index) {
  int *moved = RESERVE(rt, int, count), kept = 0;
  for (int k = 0; k < count; k++)
    if (marked[k])
      moved[k - kept] = index[k];
    else
      index[kept++] = index[k];
  memcpy(index + kept, moved, (size_t)(count - kept) * sizeof(int));
  return kept;
}

Metric group_metric(Runtime *rt, const Columns *columns, const double *weight, int count,
                    int *index) {
  double *square = RESERVE(rt, double, count), *mean = RESERVE(rt, double, count);
  const ArenaMark mark = arena_mark(rt);
  const bool disjoint =
      count > SMALL_GROUP && are_disjoint(rt, columns, weight, count, index, square, mean);
  arena_release(rt, mark);
  if (disjoint) { // only a full set of indicators is singular
    double covered = 0;
    for (int k = 0; k < count; k++)
      covered += mean[k] * mean[k] / square[k];
    return metric_of_disjoint(rt, count - !rank_resolved(1 - covered, 1), square, mean);
  }
  const ptrdiff_t stride = padded_stride(count);
  double *gram = RESERVE(rt, double, stride *padded(count));
  for (bool asked_rows = false;; asked_rows = true) {
    columns_gram(rt, columns, &(Weighting){.diagonal = weight}, 0, count, index, gram, stride);
    const Metric metric = metric_of_gram(rt, count, gram, stride);
    bool *spanned = RESERVE(rt, bool, count), accurate = true;
    for (ptrdiff_t k = 0; k < count; k++) {
      const double pivot = pow(metric.root[k + k * count], 2);
      spanned[k] = pivot == 0;
      accurate &= spanned[k] || rank_accurate(pivot, gram[k + k * stride]);
    }
    const bool trusted = accurate || asked_rows;
    if (!trusted)
      spanned = qr_least_squares(rt, columns, count, index, weight, weight).aliased;
    const int rank = move_to_end(rt, count, spanned, index);
    if (rank == count && trusted)
      return metric;
    count = rank;
  }
}
