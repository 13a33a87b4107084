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

VECTORISED void solver_move(Solver *solver, int first, int count, const double *next) {
  for (int k = 0; k < count; k++)
    quadratic_move(solver, first + k, next[k], solver->size);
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
    columns_gram(rt, rows->columns, &(Weighting){.diagonal = rows->weight}, 0, count, columns, out,
                 stride);
}
