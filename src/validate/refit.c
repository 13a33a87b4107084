#include "validate/refit.h"

#include "smooth/shapes.h"
#include "tune/pilot.h"
#include "tune/unseen.h"

typedef struct {
  const Design *whole; // NULL unless there are groups, whose levels a refit may lack
  const FitSettings *pilot;
  Refit *refits;
} Refits;

static void run_refit(Runtime *rt, void *data) {
  const Refits *own = data;
  Refit *refit = own->refits;
  if (own->pilot) {
    const ArenaMark mark = arena_mark(rt);
    const PilotScale found = pilot_scale(rt, &refit->data, own->pilot, INFINITY);
    refit->data.corner = CORNER_PER_SCALE * found.scale;
    arena_release(rt, mark);
  }
  const Fit fit = fit_shapes(rt, &refit->data, &refit->settings, DETAIL_CHOICE).fit;
  refit->status = fit.status;
  if (fit.status != FIT_OK)
    return;
  const Point *point = fit.points + fit.chosen;
  Coefficients found = point->coefficients;
  if (own->whole) {
    const Design seen = design_of_data(rt, &refit->data, &refit->settings);
    const Unseen *unseen = unseen_new(rt, own->whole, &seen);
    if (unseen)
      found = unseen_settle(rt, rt, unseen, &point->coefficients);
  }
  refit->coefficients[refit->data.x.p] = found.intercept;
  for (int k = 0; k < found.count; k++)
    refit->coefficients[found.column[k]] = found.value[k];
  refit->lambda = point->lambda;
  refit->outcome = point->status != POINT_CONVERGED ? REFIT_UNCONVERGED
                   : point->separated               ? REFIT_SEPARATED
                                                    : REFIT_OK;
}

// A failure of arithmetic is this refit's alone. Any other stops them all.
static void refit_task(Runtime *local, void *data, ptrdiff_t index) {
  Refits own = *(const Refits *)data;
  own.refits += index;
  own.refits->outcome = REFIT_FAILED;
  const Status status = runtime_guard(local, run_refit, &own);
  if (status != STATUS_OK && status != STATUS_NUMERICAL)
    runtime_fail(local, status);
}

void refit_all(Runtime *rt, const Data *whole, const FitSettings *pilot, int count, Refit *refits) {
  Refits all = {NULL, pilot, refits};
  Design design;
  if (count > 0 && refits->settings.penalty.group) {
    design = design_of_data(rt, whole, &refits->settings);
    all.whole = &design;
  }
  parallel_for(rt, count, refit_task, &all);
}
