#include "linalg/rank.h"
#include "solver/solver.h"

Arrow arrow_new(Runtime *rt, int capacity, int room) {
  const ptrdiff_t stride = padded_stride(capacity);
  return (Arrow){.room = room,
                 .stride = stride,
                 .border = RESERVE(rt, double, stride *room),
                 .square = RESERVE(rt, double, capacity),
                 .mean = RESERVE(rt, double, capacity)};
}

static const Group *largest_factor(const Shrinkage *shrinkage) {
  const Group *largest = NULL;
  for (const Group *group = shrinkage->groups; group < groups_end(shrinkage); group++)
    if (group->metric && !group->metric->root && (!largest || group->size > largest->size))
      largest = group;
  return largest;
}

// Down to the diagonal and through the factor, and then its mirror image in the earlier columns.
VECTORISED static void fill_border_column(Solver *solver, int j) {
  const RowQuadratic *rows = &solver->rows;
  const Arrow *arrow = &rows->arrow;
  double *weighted = rows->earlier_residual, *column = arrow_column(arrow, j);
  const double *weight = rows->weight;
  const int n = rows->columns->x.n;
  columns_load(rows->columns, rows->index[j], 0, n, weighted);
  SIMD for (int i = 0; i < n; i++) weighted[i] *= weight[i];
  columns_dots(rows->columns, j, rows->index, weighted, column);
  if (j < arrow->first)
    columns_dots(rows->columns, arrow->levels, rows->index + arrow->first, weighted,
                 column + arrow->first);
  column[j] = solver->diagonal[j];
  for (int k = 0; k < j; k++)
    if (arrow_borders(arrow, k))
      arrow_column(arrow, k)[j] = column[k];
}

void arrow_extend(Runtime *rt, Solver *solver, int known) {
  RowQuadratic *rows = &solver->rows;
  Arrow *arrow = &rows->arrow;
  const Group *factor =
      arrow->room > 0 && !solver->gram ? largest_factor(&solver->shrinkage) : NULL;
  if (!factor || solver->size - factor->size > arrow->room) {
    arrow->levels = 0;
    return;
  }
  const int from = arrow_holds(arrow, factor) ? known : 0;
  arrow->first = factor->first;
  arrow->levels = factor->size;
  for (int k = 0; k < arrow->levels; k++) {
    const int column = rows->index[arrow->first + k];
    arrow->mean[k] =
        sqrt(rows->weight_sum) * rows->columns->center[column] * rows->columns->unit[column];
    arrow->square[k] = solver->diagonal[arrow->first + k] + arrow->mean[k] * arrow->mean[k];
  }
  for (int j = from; j < solver->size; j++)
    if (arrow_borders(arrow, j)) {
      fill_border_column(solver, j);
      runtime_poll(rt, cost_of_pass(matrix_column_cost(&rows->columns->x), solver->size));
    }
}

VECTORISED void arrow_add(const Arrow *arrow, int size, const Group *group, const double *back,
                          double *gradient) {
  const int first = arrow->first, levels = arrow->levels;
  if (!arrow_holds(arrow, group)) {
    for (int k = 0; k < group->size; k++)
      vector_add(size, back[k], arrow_column(arrow, group->first + k), gradient);
    return;
  }
  const double *square = arrow->square, *mean = arrow->mean, along = vector_dot(levels, mean, back);
  SIMD for (int k = 0; k < levels; k++) gradient[first + k] +=
      square[k] * back[k] - mean[k] * along;
  for (int k = 0; k < size - levels; k++)
    gradient[k < first ? k : k + levels] +=
        vector_dot(levels, arrow->border + k * arrow->stride + first, back);
}

// By Sherman and Morrison. If the rows of no level have no curvature, the diagonal alone descends.
void arrow_solve(const Arrow *arrow, const double *own_gradient, double *step) {
  double along = 0, left = 1;
  for (int k = 0; k < arrow->levels; k++) {
    along += arrow->mean[k] * own_gradient[k] / arrow->square[k];
    left -= arrow->mean[k] * arrow->mean[k] / arrow->square[k];
  }
  along = rank_resolved(left, 1) ? along / left : 0;
  for (int k = 0; k < arrow->levels; k++)
    step[k] = (own_gradient[k] + along * arrow->mean[k]) / arrow->square[k];
}

// Across the metric's u the norm is diagonal, and so is a bound on the block. The curvature along u
// is added to that.
double arrow_stiffness(const Arrow *arrow, const Metric *metric, double *scratch) {
  const int levels = arrow->levels;
  const double length = vector_dot(levels, metric->u, metric->u);
  double across = 0, along = 0;
  vector_copy(levels, metric->u, scratch);
  metric_unwhiten(metric, scratch);
  for (int k = 0; k < levels; k++) {
    across = larger(across, arrow->square[k] / (metric->scale[k] * metric->scale[k]));
    along += arrow->square[k] * scratch[k] * scratch[k];
  }
  along -= pow(vector_dot(levels, arrow->mean, scratch), 2);
  return across + (length > 0 ? larger(along, 0) / length : 0);
}
