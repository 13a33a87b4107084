#include "srm/bootstrap.h"

#include "runtime/order.h"
#include "runtime/vector.h"

// Every deviation of every resample is kept, unless that takes more numbers or operations than
// these (400 MB, and some seconds). Then PILOT resamples give the means, to about a twentieth.
static const double TABLE_CELLS = 5e7, TABLE_WORK = 2e10;
enum { PILOT = 32 };

// The common factor is taken to be at least the pilot's own at this share of the level. That is
// nearly always so, and an exception only makes the penalties larger.
static const double FLOOR_LEVEL = 0.8;

typedef struct {
  const Bootstrap *bootstrap;
  const Models *models;
  const Observations *sample;
  const int *member_of;
  Law law;      // of linear classes
  double *risk; // of each fixed predictor
  int n, count, kept;
  double *table;            // a row of `count` for each kept resample
  double *typical, *enough; // for each model
  double *worst;            // for each resample, the largest deviation over its typical size
  int *infinite;            // for each model, the number of infinite deviations
} Resampling;

VECTORISED static void fixed_deviations(Runtime *rt, const Resampling *job, const double *weight,
                                        double *row) {
  const ptrdiff_t n = job->n;
  vector_zero(job->count, row);
  for (int j = 0; j < job->sample->p; j++) {
    const double risk = job->risk[j];
    const double resampled = vector_dot(n, weight, job->sample->x.values + j * n);
    const double change =
        job->models->log_scale && risk > 0 ? log(resampled / risk) : resampled - risk;
    row[job->member_of[j]] = larger(row[job->member_of[j]], fabs(change));
    runtime_poll(rt, 2.0 * (double)n);
  }
}

static void score(const Resampling *job, ptrdiff_t index, const double *row) {
  double worst = 0;
  for (int m = 0; m < job->count; m++) {
    if (isinf(row[m]))
      __atomic_fetch_add(job->infinite + m, 1, __ATOMIC_RELAXED);
    if (job->typical[m] > 0 && isfinite(job->typical[m]))
      worst = larger(worst, row[m] / job->typical[m]);
  }
  job->worst[index] = worst;
}

// Fills the table or, once `enough` is known, scores the resamples beyond it.
static void resample(Runtime *rt, void *data, ptrdiff_t task) {
  const Resampling *job = data;
  const ptrdiff_t index = task + (job->enough ? job->kept : 0);
  Stream stream = stream_open(&job->bootstrap->key, PURPOSE_OTHER + (int)index);
  double *weight = ALLOCATE(rt, double, job->n);
  for (int i = 0; i < job->n; i++)
    weight[smaller_int(job->n - 1, (int)(stream_uniform(&stream) * job->n))] += 1.0 / job->n;
  runtime_poll(rt, 20.0 * (job->n + job->count));
  double *row = job->enough ? RESERVE(rt, double, job->count) : job->table + index * job->count;
  const Law resampled = job->member_of ? job->law : law_of_sample(rt, job->sample, weight);
  if (job->member_of)
    fixed_deviations(rt, job, weight, row);
  else if (job->enough)
    models_cap_deviations(rt, job->models, &job->law, &resampled, job->enough, row);
  else
    models_scan(rt, job->models, &job->law, NULL, &resampled, row);
  if (job->enough)
    score(job, index, row);
}

// Gives up on the models that too many of `resamples` leave undetermined; true if there are any.
static bool drop_undetermined(const Resampling *job, int resamples) {
  const double most = resamples * (1 - job->bootstrap->level) / 2;
  bool dropped = false;
  for (int m = 0; m < job->count; m++)
    if (isfinite(job->typical[m]) && job->infinite[m] > most) {
      job->typical[m] = INFINITY;
      dropped = true;
    }
  return dropped;
}

// Each model's mean finite deviation in the table.
static void typical_deviations(Resampling *job) {
  vector_zero(job->count, job->typical);
  for (ptrdiff_t b = 0; b < job->kept; b++)
    for (int m = 0; m < job->count; m++) {
      const double deviation = job->table[b * job->count + m];
      job->infinite[m] += !isfinite(deviation);
      job->typical[m] += isfinite(deviation) ? deviation : 0;
    }
  for (int m = 0; m < job->count; m++)
    job->typical[m] /= larger(1, job->kept - job->infinite[m]);
  drop_undetermined(job, job->kept);
}

static double upper_quantile(Runtime *rt, int count, const double *values, double level) {
  int *order = identity_order(rt, count);
  order_by(rt, count, values, order);
  return values[order[smaller_int((int)larger(1, ceil(level * (count + 1) - 1e-9)), count) - 1]];
}

static double common_factor(Runtime *rt, Resampling *job) {
  const int resamples = job->bootstrap->resamples;
  job->infinite = ALLOCATE(rt, int, job->count);
  for (ptrdiff_t b = 0; b < job->kept; b++)
    score(job, b, job->table + b * job->count);
  const double least =
      upper_quantile(rt, job->kept, job->worst, FLOOR_LEVEL * job->bootstrap->level);
  if (isinf(least))
    return least;
  job->enough = RESERVE(rt, double, job->count);
  for (int m = 0; m < job->count; m++)
    job->enough[m] = isfinite(job->typical[m]) ? least * job->typical[m] : INFINITY;
  parallel_for(rt, resamples - job->kept, resample, job);
  return larger(least, upper_quantile(rt, resamples, job->worst, job->bootstrap->level));
}

static int kept_resamples(const Resampling *job) {
  const int resamples = job->bootstrap->resamples;
  double work = 0;
  for (int m = 0; !job->member_of && job->count > 1 && m < job->count; m++)
    work += pow(model_size(job->models, m) + 2, 3);
  const bool small = job->count <= TABLE_CELLS / resamples && work <= TABLE_WORK / resamples;
  return small ? resamples : smaller_int(PILOT, resamples);
}

void bootstrap_penalties(Runtime *rt, const Bootstrap *bootstrap, const Models *models,
                         const Observations *sample, const int *member_of, double *penalty) {
  const ArenaMark mark = arena_mark(rt);
  const int resamples = bootstrap->resamples;
  const ptrdiff_t n = sample->x.n;
  Resampling job = {bootstrap,
                    models,
                    sample,
                    member_of,
                    .risk = RESERVE(rt, double, sample->p),
                    .n = sample->x.n,
                    .count = models->count};
  for (int j = 0; member_of && j < sample->p; j++)
    job.risk[j] = vector_sum(n, sample->x.values + j * n) / job.n;
  if (!member_of)
    job.law = law_of_sample(rt, sample, NULL);
  job.kept = kept_resamples(&job);
  job.table = RESERVE(rt, double, ((ptrdiff_t)job.kept * job.count));
  job.worst = RESERVE(rt, double, resamples);
  job.infinite = ALLOCATE(rt, int, job.count);
  job.typical = penalty;
  parallel_for(rt, job.kept, resample, &job);
  typical_deviations(&job);
  double factor = common_factor(rt, &job);
  if (drop_undetermined(&job, resamples))
    factor = common_factor(rt, &job);
  for (int m = 0; m < job.count; m++)
    penalty[m] *= penalty[m] > 0 && isfinite(penalty[m]) ? factor : 1;
  arena_release(rt, mark);
}
