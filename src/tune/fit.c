#include "tune/fit.h"

#include "model/moments.h"
#include "runtime/lasting.h"
#include "tune/criteria.h"
#include "tune/dispersion.h"

typedef struct {
  Model *model;
  Validation *validation; // NULL unless cross-validating
  Detail detail;
  Fit *fit;
} Tuning;

static void tune(Runtime *rt, void *data) {
  const Tuning *tuning = data;
  Fit *fit = tuning->fit;
  Follower *follower = tuning->validation ? validation_follower(tuning->validation) : NULL;
  const Path path = path_fit(rt, tuning->model, tuning->detail, follower);
  fit->point_count = path.count;
  fit->points = path.points;
  fit->chosen = choose_point(tuning->model, path.count, path.points);
  fit->status = fit->chosen >= 0 ? FIT_OK : FIT_NO_CANDIDATE;
  work_collect(&tuning->model->solver.work, &fit->work);
  if (tuning->validation)
    validation_collect_work(tuning->validation, &fit->work);
  if (fit->chosen < 0)
    return;
  const Model *model = tuning->model;
  const Point *point = path.points + fit->chosen;
  fit->unit = criterion_unit(model, point);
  fit->noise = model->dispersion > 0
                   ? fmax(model->dispersion, point->dispersion) / model->penalty_curvature
                   : point->deviance / larger(1 - point->df / model->n, 1 / model->n);
  if (tuning->validation)
    fit->losses = validation_losses(rt, tuning->validation, fit->chosen);
  if (tuning->validation && tuning->detail == DETAIL_ALL)
    fit->held_out = validation_report(rt, tuning->validation, fit->chosen);
}

static Fit fit_once(Runtime *rt, const Data *data, const FitSettings *settings, Detail detail) {
  Data compact = *data;
  compact.x = matrix_compacted(rt, &data->x);
  const Design design = design_of_data(rt, &compact, settings);
  Fit fit = {.status = FIT_NONFINITE_X, .bad_column = design.bad_column, .chosen = -1};
  Model *model = design.bad_column < 0 ? model_of_design(rt, &design, &fit.status) : NULL;
  if (!model)
    return fit;
  const int folds = settings->tune.rule == TUNE_CV ? settings->tune.folds.count : 0;
  Runtime *arenas = ALLOCATE(rt, Runtime, folds);
  Tuning tuning = {model, folds ? validation_new(rt, &design, model, arenas) : NULL, detail, &fit};
  lasting_guard(rt, folds, arenas, tune, &tuning);

  const Design *base = design.base ? design.base : &design;
  const MomentModel *moments = moments_of_model(model);
  fit.columns = base->columns;
  fit.solver = moments ? moments->solver_kind : SOLVER_LOCAL;
  fit.state = base->state;
  fit.predictors = design_predictors(rt, &design);
  fit.n = design.count;
  fit.rank = moments ? moments->rank : -1;
  fit.sigma = model->sigma;
  fit.y_scale = model->dispersion > 0 ? model->y_scale : design.y_scale;
  fit.curvature = model->penalty_curvature;
  const bool estimated = dispersion_is_estimated(model) && settings->tune.rule != TUNE_NONE;
  fit.dispersion = estimated ? model->dispersion : NAN;
  fit.null_deviance = model->null_deviance;
  return fit;
}

// A fold's coefficients are taken to be within this many times the whole sample's.
static const double FOLD_REACH = 2;

// Whether a copy of a bounded column was dropped, and some coefficient then came near a bound.
static bool misses_copies(const Fit *fit, const FitSettings *settings, int p) {
  const PenaltySettings *penalty = &settings->penalty;
  bool dropped = false, near = false;
  for (int j = 0; j < p && fit->points; j++)
    dropped |= fit->state[j] == COLUMN_DUPLICATE && settings_bounded(settings, j);
  for (const Point *point = fit->points; dropped && point < fit->points + fit->point_count; point++)
    for (int k = 0; k < point->coefficients.count; k++) {
      const int j = point->coefficients.column[k];
      const double value = FOLD_REACH * point->coefficients.value[k];
      near |= value > penalty->upper[j] || value < penalty->lower[j];
    }
  return near;
}

// Bounds that are never met must change nothing, so copies are first dropped as if there were none.
Fit fit_data(Runtime *rt, const Data *data, const FitSettings *settings, Detail detail) {
  if (!settings->penalty.lower)
    return fit_once(rt, data, settings, detail);
  FitSettings *slack = RESERVE(rt, FitSettings, 1);
  *slack = *settings;
  slack->penalty.slack_bounds = true;
  const ArenaMark mark = arena_mark(rt);
  const Fit fit = fit_once(rt, data, slack, detail);
  if (!misses_copies(&fit, settings, data->x.p))
    return fit;
  arena_release(rt, mark);
  return fit_once(rt, data, settings, detail);
}
