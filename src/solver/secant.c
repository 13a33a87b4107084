#include "solver/secant.h"

#include "linalg/triangle.h"

// An update passes over the Gram matrix and its inverse about this many times.
static const double SQUARES_PER_UPDATE = 5;

Secants secants_new(Runtime *rt, int capacity) {
  const ptrdiff_t stride = padded(capacity);
  return (Secants){.stride = stride,
                   .s = RESERVE(rt, double, stride *MOST_SECANTS),
                   .v = RESERVE(rt, double, stride *MOST_SECANTS)};
}

// It spares about a third of a pass.
bool secants_pay(const Secants *secants, const Solver *solver, double pass_cost) {
  return solver->gram && secants->count < MOST_SECANTS &&
         3 * SQUARES_PER_UPDATE * cost_of_square(solver->size) < pass_cost;
}

VECTORISED void secants_add(Runtime *rt, Secants *secants, Solver *solver, double *gram,
                            const double *move, const double *seen, const double *expected) {
  const int size = solver->size;
  const ptrdiff_t stride = solver->inverse.stride, at = secants->count * secants->stride;
  const double gained = vector_dot(size, move, seen), lost = vector_dot(size, move, expected);
  if (!secant_is_credible(gained, lost))
    return;
  secants->size[secants->count++] = size;
  vector_copy(size, move, secants->s + at);
  const double middle = sqrt(gained) * sqrt(lost);
  for (int j = 0; j < size; j++)
    secants->v[at + j] = seen[j] / middle - expected[j] / lost;
  for (ptrdiff_t j = 0; j < size; j++) {
    const double more = seen[j] / gained, less = expected[j] / lost;
    double *column = gram + j * stride;
    PADDED_INCREASE(column, i, size, more * seen[i] - less * expected[i])
    solver->diagonal[j] = column[j];
  }
  if (!solver_holds_inverse(solver) || !inverse_add_outer(&solver->inverse, gained, seen) ||
      !inverse_add_outer(&solver->inverse, -lost, expected))
    solver_forget(solver);
  solver->work.cost += SQUARES_PER_UPDATE * cost_of_square(size);
  runtime_poll(rt, SQUARES_PER_UPDATE * cost_of_square(size));
}

VECTORISED void secants_extend(const Secants *secants, int known, int size, double *gram,
                               ptrdiff_t stride) {
  if (secants->count == 0)
    return;
  for (double *column = gram + known * stride; column < gram + size * stride; column += stride)
    for (ptrdiff_t k = 0; k < secants->count; k++) {
      const double along = vector_dot(secants->size[k], secants->s + k * secants->stride, column);
      vector_add(secants->size[k], along, secants->v + k * secants->stride, column);
    }
  triangle_mirror(known, size, stride, gram);
}
