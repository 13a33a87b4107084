#include "tune/lambda.h"

enum { DEFAULT_LENGTH = 100 }; // lambda_path()'s

// A solver that looks beyond zero may find a better point at lambda_max, since the penalty is
// bounded. Lambda then rises by this factor until it does not.
static const double RISE = 1.25;
enum { MOST_RISES = 60 };

static bool any_penalised_nonzero(const Model *model) {
  for (int j = 0; j < model->solver.size; j++)
    if (model->solver.theta[j] != 0 && model->factor[j] > 0)
      return true;
  return false;
}

static double first_lambda(Runtime *rt, Model *model, int a_index) {
  double lambda = model_restart(rt, model, a_index);
  if (lambda == 0)
    return model->y_scale;
  if (!model->looks_beyond_zero || model->settings->penalty.alpha < LEAST_ALPHA)
    return lambda;
  for (int rises = 0; rises < MOST_RISES; rises++) {
    Point point;
    model_solve(rt, model, lambda, &point);
    if (!any_penalised_nonzero(model))
      break;
    lambda *= RISE;
  }
  return lambda;
}

static Lambdas geometric(double first, double min_ratio, int length) {
  return (Lambdas){NULL, first, log(min_ratio) / larger(length - 1, 1)};
}

Lambdas lambda_values(Runtime *rt, Model *model) {
  const LambdaSettings *settings = &model->settings->lambda;
  const PenaltySettings *penalty = &model->settings->penalty;
  if (settings->kind != LAMBDA_PATH)
    return (Lambdas){settings->values, settings->kind == LAMBDA_GRID ? model->sigma : 1, 0};
  double first = 0;
  // The lasso limit never leaves zero sooner than a finite a does.
  for (int k = 0; k < penalty->a_count; k++)
    if (k == 0 || !isinf(penalty->a[k]))
      first = larger(first, first_lambda(rt, model, k));
  return geometric(first, settings->min_ratio, settings->count);
}

double lambda_via(const LambdaSettings *settings, double lambda_max, int k) {
  if (settings->via)
    return k < settings->via_count ? settings->via[k] : 0;
  const Lambdas path = geometric(lambda_max, settings->min_ratio, DEFAULT_LENGTH);
  return k < LONGEST_PATH * DEFAULT_LENGTH ? lambda_at(&path, k) : 0;
}
