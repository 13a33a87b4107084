// The moment model of a data set.
#include "model/moments.h"

#include "linalg/rank.h"

#include <float.h>

// The normal equations lose digits to collinearity, and their RSS loses digits to a close fit.
static bool solve_normal_equations(Runtime *rt, MomentModel *moments) {
  const Solver *solver = &moments->model.solver;
  const Inverse *inverse = &moments->full_inverse;
  if (!moments_invert(rt, moments))
    return false;
  for (int j = 0; j < solver->size; j++)
    if (!rank_accurate(1 / inverse->matrix[j + j * inverse->stride], solver->diagonal[j]))
      return false;
  double *coefficient = ALLOCATE(rt, double, padded(solver->size));
  double *gradient = ALLOCATE(rt, double, padded(solver->size));
  for (int refinement = 0; refinement < 2; refinement++) {
    vector_copy(solver->size, solver->linear, gradient);
    padded_multiply(solver->size, -1, moments->gram, inverse->stride, coefficient, gradient);
    padded_multiply(solver->size, 1, inverse->matrix, inverse->stride, gradient, coefficient);
  }
  const double total = moments->model.null_deviance;
  const double rss = total - vector_dot(solver->size, coefficient, solver->linear);
  if (!rank_accurate(rss, total))
    return false;
  moments_set_least_squares(moments, coefficient, rss, solver->size);
  return true;
}

// A residual is a sum of a few rounded terms, and QR resolves a coefficient's part in an exact fit
// to this share of the response.
static const double SUM_ROUNDING = 8 * DBL_EPSILON, EXACT_FIT_ROUNDING = 1e-12;

// If the residual is only the rounding of the data, so are some coefficients: both become zero.
static void clean_exact_fit(const Design *design, LeastSquares *fit) {
  double magnitude = design->y_scale + fabs(design->y_center);
  for (int k = 0; k < design->kept; k++) {
    const int j = design->index[k];
    const double size = design->norm[j] + fabs(design->columns.center[j]) * design->columns.unit[j];
    magnitude += fabs(fit->coefficient[k]) * size;
  }
  const double rounding = SUM_ROUNDING * magnitude;
  if (sqrt(fit->rss) > rounding)
    return;
  fit->rss = 0;
  const double negligible = larger(rounding, EXACT_FIT_ROUNDING * design->y_scale);
  for (int k = 0; k < design->kept; k++)
    if (fabs(fit->coefficient[k]) * design->norm[design->index[k]] <= negligible)
      fit->coefficient[k] = 0;
}

MomentModel *moments_of_design(Runtime *rt, const Design *design, const FitSettings *settings,
                               bool least_squares) {
  const int size = design->kept, n = design->columns.x.n;
  MomentModel *moments = moment_model_new(rt, size, design->index, settings);
  Model *model = &moments->model;
  model->center = design->columns.center;
  model->unit = design->columns.unit;
  model->y_center = design->y_center;
  const Weighting weighting = {.diagonal = design->weight};
  columns_gram(rt, &design->columns, &weighting, 0, size, design->index, moments->gram,
               model->solver.inverse.stride);
  moments_set_gram(rt, moments, design->count);

  double *weighted = RESERVE(rt, double, n);
  SIMD for (int i = 0; i < n; i++) weighted[i] = design->weight[i] * design->response[i];
  columns_dots(&design->columns, size, design->index, weighted, model->solver.linear);
  moments_set_response(moments, design->y_scale * design->y_scale);

  if (least_squares && !solve_normal_equations(rt, moments)) {
    LeastSquares fit = qr_least_squares(rt, &design->columns, size, design->index, design->weight,
                                        design->response);
    clean_exact_fit(design, &fit);
    moments_set_least_squares(moments, fit.coefficient, fit.rss, fit.rank);
  }
  return moments;
}
