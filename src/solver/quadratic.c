#include "solver/steps.h"

VECTORISED static void refresh(Solver *solver) {
  if (solver->gram) {
    gram_refresh(solver, solver->size);
  } else if (!quadratic_keeps_gradient(solver)) {
    const RowQuadratic *rows = &solver->rows;
    columns_dots(rows->columns, solver->size, rows->index, rows->residual, solver->gradient);
  }
}

// quadratic.h calls this, and clang cannot clone a function after its first use.
void solver_refresh(Solver *solver) {
  refresh(solver);
}

VECTORISED void solver_set_linear(Solver *solver) {
  vector_copy(padded(solver->size), solver->gradient, solver->linear);
  padded_multiply(solver->size, 1, solver->gram, solver->inverse.stride, solver->theta,
                  solver->linear);
}

void quadratic_group_gradient(Solver *solver, const Group *group) {
  if (quadratic_keeps_gradient(solver))
    return;
  if (solver->rows.coupled)
    coupled_dots(solver->rows.coupled, group, solver->rows.residual,
                 solver->gradient + group->first);
  else
    for (int j = group->first; j < group->first + group->size; j++)
      quadratic_gradient(solver, j);
}

VECTORISED void quadratic_group_move(Solver *solver, const Group *group, const double *next) {
  const int first = group->first;
  if (solver->gram ? group->size == 1 : !solver->rows.coupled && solver->rows.arrow.levels == 0) {
    for (int k = 0; k < group->size; k++)
      quadratic_move(solver, first + k, next[k], solver->size);
    return;
  }
  double *back = solver->shrinkage.scratch, *theta = solver->theta + first;
  for (int k = 0; k < group->size; k++) {
    back[k] = theta[k] - next[k];
    theta[k] = next[k];
  }
  if (solver->gram)
    padded_combine(solver->size, group->size, 1, solver->gram + first * solver->inverse.stride,
                   solver->inverse.stride, back, solver->gradient);
  else if (solver->rows.coupled)
    coupled_add(solver->rows.coupled, group, back, solver->rows.residual);
  else
    arrow_add(&solver->rows.arrow, solver->size, group, back, solver->gradient);
}

VECTORISED void quadratic_move_all(Solver *solver, const double *next) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  double *back = solver->product, *theta = solver->theta;
  if (solver->gram) {
    FOR_PADDED(j, solver->size, back[j] = theta[j] - next[j]; theta[j] = next[j])
    if (solver->provisional)
      padded_multiply(solver->size, 1, solver->gram, solver->inverse.stride, back,
                      solver->gradient);
    else
      gram_refresh(solver, solver->size);
    return;
  }
  RowQuadratic *rows = &solver->rows;
  if (rows->coupled || quadratic_keeps_gradient(solver)) {
    for (const Group *group = shrinkage->groups; group < groups_end(shrinkage); group++)
      quadratic_group_move(solver, group, next + group->first);
  } else {
    double *change = rows->earlier_residual;
    FOR_PADDED(j, solver->size, back[j] = theta[j] - next[j]; theta[j] = next[j])
    columns_combine(rows->columns, solver->size, rows->index, back, 0, change);
    for (int i = 0; i < rows->columns->x.n; i++)
      rows->residual[i] += rows->weight[i] * change[i];
    quadratic_state_changed(solver);
  }
  solver_refresh(solver);
}

// From coupled rows, each column of the square costs as much as a step of the whole group.
enum { MOST_COLUMNS_SQUARED = 8 };

double *quadratic_group_square(Runtime *rt, const Solver *solver, const Group *group) {
  const RowQuadratic *rows = &solver->rows;
  const ptrdiff_t size = group->size, stride = solver->inverse.stride;
  if (!quadratic_keeps_gradient(solver) &&
      (!rows->coupled || (group->metric && group->metric->size > MOST_COLUMNS_SQUARED)))
    return NULL;
  double *square = RESERVE(rt, double, size *size), *unit = ALLOCATE(rt, double, size);
  for (ptrdiff_t j = 0; j < size; unit[j++] = 0) {
    if (quadratic_keeps_gradient(solver)) {
      const int own = group->first + (int)j;
      const double *column =
          solver->gram ? solver->gram + own * stride : arrow_column(&rows->arrow, own);
      vector_copy(size, column + group->first, square + j * size);
      continue;
    }
    unit[j] = 1;
    vector_zero(rows->columns->x.n, rows->earlier_residual);
    coupled_add(rows->coupled, group, unit, rows->earlier_residual);
    coupled_dots(rows->coupled, group, rows->earlier_residual, square + j * size);
    runtime_poll(rt, cost_of_pass(quadratic_entries(solver), (double)size));
  }
  return square;
}

double solver_gram_sweeps(const Solver *solver) {
  const double size = solver->size;
  return 2 * (cost_of_gram(quadratic_entries(solver), size) + cost_of_factoring(size)) /
         quadratic_sweep_cost(solver);
}

void quadratic_gather(Runtime *rt, const Solver *solver, int count, const int *list, double *out,
                      ptrdiff_t stride) {
  if (solver->gram) {
    for (ptrdiff_t k = 0; k < count; k++)
      for (ptrdiff_t i = 0; i <= k; i++)
        out[i + k * stride] = solver->gram[list[i] + list[k] * solver->inverse.stride];
    return;
  }
  const RowQuadratic *rows = &solver->rows;
  if (rows->arrow.levels > 0) {
    for (ptrdiff_t k = 0; k < count; k++)
      for (ptrdiff_t i = 0; i <= k; i++)
        out[i + k * stride] = arrow_entry(&rows->arrow, list[i], list[k]);
    return;
  }
  int *columns = RESERVE(rt, int, count);
  for (int k = 0; k < count; k++)
    columns[k] = rows->index[list[k]];
  if (count > 0)
    columns_gram(rt, rows->columns,
                 rows->coupled ? &rows->coupled->hessian : &(Weighting){.diagonal = rows->weight},
                 0, count, columns, out, stride);
}
