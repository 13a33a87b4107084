#include "tune/choice.h"

#include "model/moments.h"
#include "model/working-set.h"

static bool needs_sigma(const FitSettings *settings) {
  return settings->lambda.kind == LAMBDA_GRID || !settings_follow_path(settings);
}

static bool needs_full_rank(const FitSettings *settings) {
  return settings->solver.kind == SOLVER_GLOBAL || settings->solver.kind == SOLVER_LQA;
}

bool settings_need_least_squares(const FitSettings *settings) {
  const LambdaSettings *lambda = &settings->lambda;
  const bool reaches_zero = lambda->kind == LAMBDA_VALUES && lambda->values[lambda->count - 1] == 0;
  return reaches_zero || needs_sigma(settings) || needs_full_rank(settings);
}

Model *model_of_design(Runtime *rt, const Design *design, FitStatus *status) {
  const FitSettings *settings = design->settings;
  const int size = design->kept;
  const bool sigma = needs_sigma(settings), full_rank = needs_full_rank(settings);
  const bool least_squares = settings_need_least_squares(settings);
  const bool tall = size + settings->intercept <= design->n;
  *status = full_rank && !tall ? FIT_NOT_FULL_RANK
            : least_squares && smaller_int(size, design->n) > LEAST_SQUARES_LIMIT ? FIT_TOO_LARGE
            : sigma && size > LEAST_SQUARES_LIMIT ? FIT_NO_RESIDUAL_DF
                                                  : FIT_OK;
  if (*status != FIT_OK)
    return NULL;
  const bool gram_pays = tall && size <= design_gram_limit(design);
  if (!design->data->family->quadratic || !(sigma || full_rank || gram_pays))
    return working_set_model(rt, design);

  MomentModel *moments =
      moments_of_design(rt, design, settings, least_squares || settings_search(settings, size));
  if (sigma && isnan(moments->model.sigma))
    *status = FIT_NO_RESIDUAL_DF;
  else if (full_rank && !moments->regular)
    *status = FIT_NOT_FULL_RANK;
  return *status == FIT_OK ? &moments->model : NULL;
}
