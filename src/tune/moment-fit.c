// Repeated fits from moments, for risk studies.
#include "model/groups.h"
#include "model/moments.h"
#include "runtime/order.h"
#include "tune/criteria.h"
#include "tune/fit.h"
#include "tune/path.h"

struct MomentFit {
  MomentModel *moments;
  double *unit, *coefficient;
};

MomentFit *moment_fit_new(Runtime *rt, int p, const FitSettings *settings) {
  MomentFit *fit = ALLOCATE(rt, MomentFit, 1);
  int *column = identity_order(rt, p);
  gather_groups(rt, settings, p, column);
  fit->moments = moment_model_new(rt, p, column, settings);
  fit->moments->model.center = ALLOCATE(rt, double, p);
  fit->moments->model.unit = fit->unit = ALLOCATE(rt, double, p);
  if (!settings->penalty.group)
    fit->moments->model.least_curvature = ALLOCATE(rt, double, padded(p));
  fit->coefficient = ALLOCATE(rt, double, padded(p));
  return fit;
}

bool moment_fit_design(Runtime *rt, MomentFit *fit, double n, const double *xx) {
  MomentModel *moments = fit->moments;
  const ptrdiff_t p = moments->model.solver.size;
  const int *column = moments->model.column;
  for (int j = 0; j < p; j++) {
    double *out = moments->gram + j * moments->model.solver.inverse.stride;
    for (int i = 0; i < p; i++)
      out[i] = xx[column[i] + column[j] * p];
    if (!(out[j] > 0))
      return false;
  }
  moments_standardize(moments, fit->coefficient);
  for (int j = 0; j < p; j++)
    fit->unit[column[j]] = fit->coefficient[j];
  if (!moments_set_gram(rt, moments, n) || !moments_invert(rt, moments))
    return false;
  const Inverse *inverse = &moments->full_inverse;
  for (int j = 0; j < p && moments->model.least_curvature; j++)
    moments->model.least_curvature[j] = 1 / inverse->matrix[j + j * inverse->stride];
  return true;
}

VECTORISED bool moment_fit_run(Runtime *rt, MomentFit *fit, const double *least_squares,
                               double mean_rss, double *slopes, double tuning[2]) {
  MomentModel *moments = fit->moments;
  Model *model = &moments->model;
  const int p = model->solver.size;
  double *linear = model->solver.linear;
  for (int j = 0; j < p; j++)
    fit->coefficient[j] = least_squares[model->column[j]] / fit->unit[model->column[j]];
  FOR_PADDED(j, p, linear[j] = 0)
  padded_multiply(p, 1, moments->gram, model->solver.inverse.stride, fit->coefficient, linear);
  moments_set_response(moments, mean_rss + vector_dot(p, fit->coefficient, linear));
  moments_set_least_squares(moments, fit->coefficient, mean_rss, p);

  const ArenaMark mark = arena_mark(rt);
  const Path path = path_fit(rt, model, DETAIL_CHOICE, NULL);
  const int chosen = choose_point(model, path.count, path.points);
  const bool converged = chosen >= 0 && path.points[chosen].status == POINT_CONVERGED;
  vector_zero(p, slopes);
  if (chosen >= 0) {
    const Point *point = path.points + chosen;
    for (int k = 0; k < point->coefficients.count; k++)
      slopes[point->coefficients.column[k]] = point->coefficients.value[k];
    if (tuning) {
      tuning[0] = point->lambda;
      tuning[1] = point->a;
    }
  }
  arena_release(rt, mark);
  return converged;
}
