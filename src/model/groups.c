#include "model/groups.h"

#include "linalg/rank.h"
#include "runtime/order.h"

// Up to this many columns a Cholesky factor is as cheap as knowing that they never overlap.
enum { SMALL_GROUP = 64 };

bool settings_need_groups(const FitSettings *settings) {
  const PenaltySettings *penalty = &settings->penalty;
  return penalty->group || penalty->lower || penalty->kind->curve;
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
  return error <= 1e-22 * size;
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
  double *gram = RESERVE(rt, double, stride *padded(count)), *spanned = mean;
  columns_gram(rt, columns, &(Weighting){.diagonal = weight}, 0, count, index, gram, stride);
  const Metric metric = metric_of_gram(rt, count, gram, stride);
  int rank = 0;
  for (ptrdiff_t k = 0; k < count; k++)
    rank += !(spanned[k] = metric.root[k + k * count] == 0);
  if (rank == count)
    return metric;
  int *order = identity_order(rt, count), *given = RESERVE(rt, int, count);
  order_by(rt, count, spanned, order);
  memcpy(given, index, (size_t)count * sizeof(int));
  for (int k = 0; k < count; k++)
    index[k] = given[order[k]];
  triangle_gather((int)stride, gram, rank, order, metric.root);
  return metric_of_gram(rt, rank, metric.root, rank);
}
