#include "srm/bootstrap.h"

#include "runtime/vector.h"

#include <stdlib.h>

// Writes each model's deviation between the sample and the sample reweighted.
typedef void (*Deviations)(Runtime *rt, const void *context, const double *weight, double *out);

typedef struct {
  const Bootstrap *bootstrap;
  int n, count;
  Deviations deviations;
  const void *context;
  double *table; // a row of `count` for each resample
} Resampling;

static void resample(Runtime *rt, void *data, ptrdiff_t index, int worker) {
  (void)worker;
  const Resampling *job = data;
  Stream stream = stream_open(&job->bootstrap->key, PURPOSE_OTHER + (int)index);
  double *weight = ALLOCATE(rt, double, job->n);
  for (int i = 0; i < job->n; i++)
    weight[smaller_int(job->n - 1, (int)(stream_uniform(&stream) * job->n))] += 1.0 / job->n;
  runtime_poll(rt, 20.0 * job->n);
  job->deviations(rt, job->context, weight, job->table + index * job->count);
}

// Each model's mean finite deviation; INFINITY if too many resamples leave it undetermined.
static void typical_deviations(Runtime *rt, const Resampling *job, double *typical) {
  const int resamples = job->bootstrap->resamples;
  int *infinite = ALLOCATE(rt, int, job->count);
  vector_zero(job->count, typical);
  for (ptrdiff_t b = 0; b < resamples; b++)
    for (int m = 0; m < job->count; m++) {
      const double deviation = job->table[b * job->count + m];
      infinite[m] += !isfinite(deviation);
      typical[m] += isfinite(deviation) ? deviation : 0;
    }
  for (int m = 0; m < job->count; m++) {
    const bool usable = infinite[m] <= resamples * (1 - job->bootstrap->level) / 2;
    typical[m] = usable ? typical[m] / (resamples - infinite[m]) : INFINITY;
  }
}

static int increasing(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static void calibrate(Runtime *rt, Resampling job, double *penalty) {
  const ArenaMark mark = arena_mark(rt);
  const int resamples = job.bootstrap->resamples;
  job.table = RESERVE(rt, double, ((ptrdiff_t)resamples * job.count));
  parallel_for(rt, resamples, resample, &job);
  typical_deviations(rt, &job, penalty);
  double *worst = ALLOCATE(rt, double, resamples);
  for (ptrdiff_t b = 0; b < resamples; b++)
    for (int m = 0; m < job.count; m++)
      if (penalty[m] > 0 && isfinite(penalty[m]))
        worst[b] = larger(worst[b], job.table[b * job.count + m] / penalty[m]);
  qsort(worst, (size_t)resamples, sizeof(double), increasing);
  const int rank = (int)larger(1, ceil(job.bootstrap->level * (resamples + 1) - 1e-9));
  for (int m = 0; m < job.count; m++)
    if (penalty[m] > 0 && isfinite(penalty[m]))
      penalty[m] *= worst[smaller_int(rank, resamples) - 1];
  arena_release(rt, mark);
}

typedef struct {
  const Models *models;
  const Sample *sample;
  Law law;
} Linear;

static void linear_deviations(Runtime *rt, const void *context, const double *weight, double *out) {
  const Linear *linear = context;
  const Law resampled = law_of_sample(rt, linear->sample, weight);
  models_scan(rt, linear->models, &linear->law, NULL, &resampled, out);
}

void bootstrap_linear(Runtime *rt, const Bootstrap *bootstrap, const Models *models,
                      const Sample *sample, double *penalty) {
  const Linear linear = {models, sample, law_of_sample(rt, sample, NULL)};
  calibrate(rt,
            (Resampling){bootstrap, sample->x.n, models->count, linear_deviations, &linear, NULL},
            penalty);
}

typedef struct {
  const Matrix *losses;
  const double *risk;
  const int *model;
  int count;
  bool log_scale;
} Finite;

VECTORISED static void finite_deviations(Runtime *rt, const void *context, const double *weight,
                                         double *out) {
  const Finite *finite = context;
  const ptrdiff_t n = finite->losses->n;
  vector_zero(finite->count, out);
  for (int j = 0; j < finite->losses->p; j++) {
    const double risk = finite->risk[j];
    const double resampled = vector_dot(n, weight, finite->losses->values + j * n);
    const double change = finite->log_scale && risk > 0 ? log(resampled / risk) : resampled - risk;
    out[finite->model[j]] = larger(out[finite->model[j]], fabs(change));
    runtime_poll(rt, 2.0 * n);
  }
}

void bootstrap_finite(Runtime *rt, const Bootstrap *bootstrap, const Matrix *losses,
                      const int *model, int count, bool log_scale, double *penalty) {
  const ptrdiff_t n = losses->n;
  double *risk = RESERVE(rt, double, losses->p);
  for (int j = 0; j < losses->p; j++)
    risk[j] = vector_sum(n, losses->values + j * n) / n;
  const Finite finite = {losses, risk, model, count, log_scale};
  calibrate(rt, (Resampling){bootstrap, losses->n, count, finite_deviations, &finite, NULL},
            penalty);
}
