#include "tune/dispersion.h"

#include "loss/loss.h"
#include "model/design.h"

enum { MOST_STEPS = 50 };
static const double DF_TOLERANCE = 1e-3;

double dispersion_rows(const Model *model) {
  const Design *design = model->design;
  if (!design->data->repeats)
    return design->n;
  double rows = 0;
  for (int i = 0; i < design->data->x.n; i++)
    rows += design->weight[i] > 0 ? design->data->repeats[i] : 0;
  return rows;
}

// The share of the information that fitting leaves in the residuals. A row of curvature c has about
// the leverage t c / (1 + t c), and Newton's steps rise to the t at which these sum to df.
static double residual_share(Runtime *rt, const Data *data, const double *curvature, double df) {
  const double total = vector_sum(data->x.n, curvature);
  double t = df / total, left = total;
  for (int step = 0; step < MOST_STEPS; step++) {
    double slope = 0;
    left = 0;
    SIMD_REDUCE(+ : left, slope)
    for (int i = 0; i < data->x.n; i++) {
      const double repeats = larger(data_repeats(data, i), 1);
      const double spare = repeats / (repeats + t * curvature[i]);
      left += curvature[i] * spare;
      slope += curvature[i] * spare * spare;
    }
    runtime_poll(rt, 10.0 * data->x.n);
    if (!(df - t * left > DF_TOLERANCE * df))
      break;
    t += (df - t * left) / slope;
  }
  return left / total;
}

double dispersion_estimate(Runtime *rt, const Model *model, const Loss *loss, const double *score,
                           double df) {
  const Data *data = model->design->data;
  df /= model->predictors;
  if (df >= dispersion_rows(model))
    return NAN;
  double squares = 0;
  const double curvature = loss_mean_curvature(loss);
  for (int block = 0; block < model->predictors; block++, score += data->x.n) {
    SIMD_REDUCE(+ : squares)
    for (int i = 0; i < data->x.n; i++)
      squares += score[i] * (score[i] / curvature) / larger(data_repeats(data, i), 1);
  }
  const double estimate =
      model->n * squares / model->predictors / residual_share(rt, data, loss->curvature, df);
  return isfinite(estimate) ? larger(model->least_dispersion, estimate) : NAN;
}
