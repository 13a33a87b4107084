#include "solver/steps.h"

VECTORISED static void refresh(Solver *solver) {
  if (solver->gram) {
    gram_refresh(solver, solver->size);
  } else {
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
  if (solver->gram)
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
  if (solver->gram ? group->size == 1 : !solver->rows.coupled) {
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
  else
    coupled_add(solver->rows.coupled, group, back, solver->rows.residual);
}

VECTORISED void quadratic_move_all(Solver *solver, const double *next) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  if (solver->gram) {
    FOR_PADDED(j, solver->size, solver->theta[j] = next[j])
    gram_refresh(solver, solver->size);
    return;
  }
  for (const Group *group = shrinkage->groups; group < groups_end(shrinkage); group++)
    quadratic_group_move(solver, group, next + group->first);
  solver_refresh(solver);
}

// From coupled rows, each column of the square costs as much as a step of the whole group.
enum { MOST_COLUMNS_SQUARED = 8 };

double *quadratic_group_square(Runtime *rt, const Solver *solver, const Group *group) {
  const RowQuadratic *rows = &solver->rows;
  const ptrdiff_t size = group->size, stride = solver->inverse.stride;
  if (!solver->gram &&
      (!rows->coupled || (group->metric && group->metric->size > MOST_COLUMNS_SQUARED)))
    return NULL;
  double *square = RESERVE(rt, double, size *size), *unit = ALLOCATE(rt, double, size);
  for (ptrdiff_t j = 0; j < size; unit[j++] = 0) {
    if (solver->gram) {
      vector_copy(size, solver->gram + group->first + (group->first + j) * stride,
                  square + j * size);
      continue;
    }
    unit[j] = 1;
    vector_zero(rows->columns->x.n, rows->earlier_residual);
    coupled_add(rows->coupled, group, unit, rows->earlier_residual);
    coupled_dots(rows->coupled, group, rows->earlier_residual, square + j * size);
    runtime_poll(rt, quadratic_cost(solver) * (double)size);
  }
  return square;
}

// A factorisation of k coordinates costs k^2 / (FACTORING_SPEED * quadratic_cost()) sweeps, and
// their Gram matrix k / BUILDING_SPEED.
static const double FACTORING_SPEED = 3, BUILDING_SPEED = 8;

int solver_factoring_sweeps(const Solver *solver, int count) {
  const double building = solver->gram ? 0 : count / BUILDING_SPEED;
  return (int)(building + (double)count * count / (FACTORING_SPEED * quadratic_cost(solver)));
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
  int *columns = RESERVE(rt, int, count);
  for (int k = 0; k < count; k++)
    columns[k] = rows->index[list[k]];
  if (count > 0)
    columns_gram(rt, rows->columns,
                 rows->coupled ? &rows->coupled->hessian : &(Weighting){.diagonal = rows->weight},
                 0, count, columns, out, stride);
}
