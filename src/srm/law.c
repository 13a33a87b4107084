#include "srm/law.h"

#include "linalg/rank.h"
#include "linalg/triangle.h"
#include "matrix/least-squares.h"

// The data are rounded relative to their means, by some tens of DBL_EPSILON after a few operations.
// A factorisation of many rows adds a hundred times that, but only relative to their spreads.
static const double MEAN_ROUNDING = 1e-14, SPREAD_ROUNDING = 1e-12;

static const double *equal_weights(Runtime *rt, int n) {
  double *equal = RESERVE(rt, double, n);
  for (int i = 0; i < n; i++)
    equal[i] = 1.0 / n;
  return equal;
}

// Cholesky's factor of the Gram matrix is the quicker root; NULL if it is not accurate.
static const double *quick_root(Runtime *rt, const Columns *columns, const Observations *sample,
                                const double *weight, const double *centred) {
  const ptrdiff_t n = sample->x.n, p = sample->p, stride = padded_stride(sample->p + 1);
  double *weighted = RESERVE(rt, double, n), *gram = RESERVE(rt, double, ((p + 1) * stride));
  double *root = ALLOCATE(rt, double, ((p + 1) * (p + 1)));
  for (int i = 0; i < n; i++)
    weighted[i] = weight[i] * centred[i];
  columns_gram(rt, columns, &(Weighting){.diagonal = weight}, 0, sample->p, sample->index, gram,
               stride);
  columns_dots(columns, sample->p, sample->index, weighted, gram + p * stride);
  gram[p * (stride + 1)] = vector_dot(n, weighted, centred);
  for (int j = 0; j <= p; j++)
    vector_copy(j + 1, gram + j * stride, root + j * (p + 1));
  triangle_factor(rt, sample->p + 1, sample->p + 1, root, root);
  for (int j = 0; j <= p; j++) {
    const double own = root[j * (p + 2)], whole = gram[j * (stride + 1)];
    if (whole > 0 && !rank_accurate(own * own, whole))
      return NULL;
  }
  return root;
}

Law law_of_sample(Runtime *rt, const Observations *sample, const double *weight) {
  const int n = sample->x.n, p = sample->p;
  const RowWeights rows = row_weights(n, weight ? weight : equal_weights(rt, n));
  double *mean = RESERVE(rt, double, p + 1), *centred = RESERVE(rt, double, n);
  double *center = RESERVE(rt, double, sample->x.p), *unit = RESERVE(rt, double, sample->x.p);
  for (int j = 0; j < p; j++) {
    const Profile profile = matrix_profile(&sample->x, sample->index[j], &rows, true);
    mean[j] = center[sample->index[j]] = profile.in_range ? profile.center : NAN;
    unit[sample->index[j]] = profile.spread > 0;
    runtime_poll(rt, 5.0 * n);
  }
  const Matrix response = dense_matrix(n, 1, sample->y);
  const Profile y = matrix_profile(&response, 0, &rows, true);
  mean[p] = y.in_range ? y.center : NAN;
  if (isnan(vector_sum(p + 1, mean)))
    return (Law){p, mean, ALLOCATE(rt, double, ((p + 1L) * (p + 1)))};
  for (int i = 0; i < n; i++)
    centred[i] = y.spread > 0 ? sample->y[i] - y.center : 0;
  const Columns columns = {sample->x, center, unit};
  const double *root = quick_root(rt, &columns, sample, rows.weight, centred);
  return (Law){p, mean,
               root ? root
                    : columns_triangle(rt, &columns, p, sample->index, rows.weight, centred)};
}

Law law_of_moments(Runtime *rt, int p, const double *mean, const double *covariance) {
  double *root = ALLOCATE(rt, double, ((p + 1L) * (p + 1)));
  triangle_factor(rt, p + 1, p + 1, covariance, root);
  return (Law){p, mean, root};
}

static const double *root_column(const Law *law, int j) {
  return law->root + j * (law->p + 1L);
}

static double variance(const Law *law, int j) {
  return vector_dot(j + 1, root_column(law, j), root_column(law, j));
}

static double rounding(const Law *law, int j) {
  return MEAN_ROUNDING * fabs(law->mean[j]) + SPREAD_ROUNDING * sqrt(variance(law, j));
}

// Writes the root's column of b_0 + x'b + weight * y, and returns its mean.
static double combine(const Law *law, const double *coefficients, double weight, double *column) {
  double mean = coefficients[0];
  vector_zero(law->p + 1, column);
  for (int j = 0; j <= law->p; j++) {
    const double share = j < law->p ? coefficients[j + 1] : weight;
    vector_add(share != 0 ? j + 1 : 0, share, root_column(law, j), column);
    mean += share * law->mean[j];
  }
  return mean;
}

Law law_with_response(Runtime *rt, const Law *law, const double *coefficients, double weight) {
  const ptrdiff_t p = law->p;
  double *mean = RESERVE(rt, double, p + 1), *root = RESERVE(rt, double, ((p + 1) * (p + 1)));
  vector_copy(p, law->mean, mean);
  vector_copy(p * (p + 1), law->root, root);
  mean[p] = combine(law, coefficients, weight, root + p * (p + 1));
  return (Law){law->p, mean, root};
}

double law_risk(Runtime *rt, const Law *law, const double *coefficients) {
  double *error = RESERVE(rt, double, law->p + 1), noise = rounding(law, law->p);
  const double bias = combine(law, coefficients, -1, error);
  for (int j = 0; j < law->p; j++)
    noise += coefficients[j + 1] != 0 ? fabs(coefficients[j + 1]) * rounding(law, j) : 0;
  const double risk = bias * bias + vector_dot(law->p + 1, error, error);
  return risk > noise * noise ? risk : 0;
}

double law_null_risk(const Law *law, bool intercept) {
  return variance(law, law->p) + (intercept ? 0 : law->mean[law->p] * law->mean[law->p]);
}

Variables law_variables(Runtime *rt, const Law *law, const double *origin) {
  const int order = law->p + 2, stride = padded(order);
  const Variables all = {order, stride, ALLOCATE(rt, double, ((ptrdiff_t)order * stride)),
                         ALLOCATE(rt, double, order)};
  all.vector[0] = 1;
  for (int j = 0; j <= law->p; j++) {
    double *vector = all.vector + (j + 1L) * stride;
    vector[0] = law->mean[j] - (origin ? origin[j] : 0);
    vector_copy(j + 1, root_column(law, j), vector + 1);
    all.rounding[j + 1] = rounding(law, j);
  }
  return all;
}

double *variables_moments(Runtime *rt, const Variables *variables, int first, int count) {
  double *moments = ALLOCATE(rt, double, ((ptrdiff_t)count * count));
  triangle_add_cross(rt, count, count, 1, variables->order,
                     variables->vector + (ptrdiff_t)first * variables->stride, variables->stride,
                     moments);
  return moments;
}
