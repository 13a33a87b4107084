// Finds the columns whose coefficients the data do not determine.
#include "linalg/inverse.h"
#include "linalg/rank.h"
#include "loss/loss.h"
#include "model/design.h"

// The usual case, settled by the Gram matrix at a fraction of the cost of QR.
static bool clearly_independent(Runtime *rt, const Design *design, int count, const int *index) {
  if (count >= design->n || count > design_gram_limit(design))
    return false;
  Inverse inverse = inverse_new(rt, count);
  double *gram = RESERVE(rt, double, inverse.stride *count);
  const Weighting weighting = {.diagonal = design->weight};
  columns_gram(rt, &design->columns, &weighting, 0, count, index, gram, inverse.stride);
  return inverse_of(rt, &inverse, gram, count) && rank_accurate(inverse.least_pivot, 1);
}

// A Cox model sees only differences within risk sets, so it is also blind to whatever is constant
// in each stratum. Those are the null directions of its Hessian, at any eta.
static void mark_blind_spots(Runtime *rt, const Design *design, int count, const int *index,
                             bool *aliased) {
  const int n = design->columns.x.n;
  Loss *loss = loss_new(rt, design->data, design->response, design->weight, design->count);
  loss->evaluate(loss, ALLOCATE(rt, double, n), RESERVE(rt, double, n));
  loss->hold(loss);
  int *columns = RESERVE(rt, int, count), *place = RESERVE(rt, int, count), size = 0;
  for (int k = 0; k < count; k++)
    if (!aliased[k]) {
      place[size] = k;
      columns[size++] = index[k];
    }
  Inverse inverse = inverse_new(rt, size);
  double *hessian = RESERVE(rt, double, inverse.stride *size);
  const Weighting weighting = {loss->curvature, loss->apply, loss};
  columns_gram(rt, &design->columns, &weighting, 0, size, columns, hessian, inverse.stride);
  const double total = vector_sum(n, loss->curvature);
  inverse_reset(&inverse, size);
  for (int j = 0; j < size; j++) {
    const double norm = design->norm[columns[j]];
    aliased[place[j]] =
        !rank_resolved(inverse_border(&inverse, hessian, j, 0), total * norm * norm) ||
        !inverse_set(&inverse, hessian, j, 0);
    runtime_poll(rt, 3.0 * size * j);
  }
}

bool *design_aliased(Runtime *rt, const Design *design, int count, const int *index) {
  bool *aliased = ALLOCATE(rt, bool, count);
  const ArenaMark mark = arena_mark(rt);
  if (count > 1 && !clearly_independent(rt, design, count, index)) {
    const LeastSquares fit =
        qr_least_squares(rt, &design->columns, count, index, design->weight, design->response);
    memcpy(aliased, fit.aliased, (size_t)count * sizeof(bool));
  }
  if (design->data->family->has_baseline)
    mark_blind_spots(rt, design, count, index, aliased);
  arena_release(rt, mark);
  return aliased;
}
