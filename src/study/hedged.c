#include "study/hedged.h"

#include "linalg/triangle.h"

typedef struct {
  Method method; // first, so that an Estimator's pointer to it leads to the settings
  HedgeSettings settings;
} HedgeMethod;

// The workspace is the inverse of X'X / n.
static void *open_hedge(Runtime *rt, const Estimator *estimator, int p) {
  (void)estimator;
  return RESERVE(rt, double, ((ptrdiff_t)p * p));
}

static void invert_factor(int p, const double *factor, double *inverse) {
  for (ptrdiff_t j = 0; j < p; j++) {
    vector_zero(p, inverse + j * p);
    inverse[j + j * p] = 1;
    triangle_solve(p, p, factor, inverse + j * p);
  }
}

static bool prepare_hedge(Runtime *rt, void *workspace, const Sample *sample) {
  (void)rt;
  invert_factor(sample->p, sample->factor, workspace);
  return true;
}

static bool run_hedge(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                      const Estimate *estimate) {
  const Sample *sample = now->sample;
  const FullModel full = {sample->p, now->least_squares, workspace, sample->mean_rss / sample->df,
                          sample->df};
  const Hedge hedge = hedge_estimate(rt, &full, &((const HedgeMethod *)estimator->method)->settings);
  vector_copy(full.p, hedge.slopes, estimate->slopes);
  return true;
}

const Method *hedge_method_new(Runtime *rt, HedgeSettings settings) {
  HedgeMethod *hedged = RESERVE(rt, HedgeMethod, 1);
  *hedged = (HedgeMethod){{open_hedge, prepare_hedge, run_hedge}, settings};
  return &hedged->method;
}
