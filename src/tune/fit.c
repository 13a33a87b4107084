#include "model/moments.h"
#include "model/working-set.h"
#include "tune/path.h"

bool settings_need_least_squares(const FitSettings *settings) {
  const bool reaches_zero =
      settings->lambda_kind == LAMBDA_VALUES && settings->lambda[settings->lambda_count - 1] == 0;
  return reaches_zero || settings->lambda_kind == LAMBDA_GRID || settings->start_at_least_squares ||
         settings->solver == SOLVER_GLOBAL || settings->solver == SOLVER_LQA;
}

Model *model_of_design(Runtime *rt, const Design *design, const FitSettings *settings,
                       FitStatus *status) {
  const int size = design->kept;
  const bool needs_sigma = settings->lambda_kind == LAMBDA_GRID || settings->solver == SOLVER_LQA ||
                           settings->start_at_least_squares;
  const bool needs_rank = settings->solver == SOLVER_GLOBAL || settings->solver == SOLVER_LQA;
  const bool needs_fit = settings_need_least_squares(settings);
  const bool tall = size + settings->intercept <= design->n;
  *status = needs_rank && !tall                                               ? FIT_NOT_FULL_RANK
            : needs_fit && smaller_int(size, design->n) > LEAST_SQUARES_LIMIT ? FIT_TOO_LARGE
            : needs_sigma && size > LEAST_SQUARES_LIMIT                       ? FIT_NO_RESIDUAL_DF
                                                                              : FIT_OK;
  if (*status != FIT_OK)
    return NULL;
  const bool gram_pays = tall && size <= design_gram_limit(design);
  if (!design->data->family->quadratic || !(needs_sigma || needs_rank || gram_pays))
    return working_set_model(rt, design, settings);

  MomentModel *moments =
      moments_of_design(rt, design, settings, needs_fit || settings_search(settings, size));
  if (needs_sigma && isnan(moments->model.sigma))
    *status = FIT_NO_RESIDUAL_DF;
  else if (needs_rank && !moments->regular)
    *status = FIT_NOT_FULL_RANK;
  return *status == FIT_OK ? &moments->model : NULL;
}

Fit fit_data(Runtime *rt, const Data *data, const FitSettings *settings) {
  const Design design = design_of_data(rt, data, settings);
  Fit fit = {.status = FIT_NONFINITE_X, .bad_column = design.bad_column, .chosen = -1};
  Model *model = design.bad_column < 0 ? model_of_design(rt, &design, settings, &fit.status) : NULL;
  if (!model)
    return fit;
  Path path = path_fit(rt, model, DETAIL_ALL);
  if (settings->tune == TUNE_CV)
    path_cross_validate(rt, &design, model, &path);

  const MomentModel *moments = moments_of_model(model);
  const int chosen = path_choose(&path, model), p = data->x.p;
  double *center = RESERVE(rt, double, p), *scale = RESERVE(rt, double, p);
  for (int j = 0; j < p; j++) {
    center[j] = design.columns.center[j];
    scale[j] = 1 / design.columns.unit[j];
  }
  return (Fit){.status = chosen >= 0 ? FIT_OK : FIT_NO_CANDIDATE,
               .bad_column = -1,
               .point_count = path.count,
               .points = path.points,
               .chosen = chosen,
               .solver = moments ? moments->solver_kind : SOLVER_LOCAL,
               .center = center,
               .scale = scale,
               .state = design.state,
               .n = design.n,
               .rank = moments ? moments->rank : -1,
               .sigma = model->sigma,
               .y_scale = design.y_scale,
               .null_deviance = model->null_deviance};
}

void point_predict(const Point *point, const Columns *columns, const double *offset, double *eta) {
  double constant = point->intercept;
  for (int k = 0; k < point->nonzero; k++)
    constant += point->value[k] * columns->center[point->column[k]];
  columns_combine(columns, point->nonzero, point->column, point->value, constant, eta);
  if (offset)
    vector_add(columns->x.n, 1, offset, eta);
}
