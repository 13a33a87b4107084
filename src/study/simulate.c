#include "study/simulate.h"

#include "runtime/vector.h"

// A task is a run of replicates, long enough to repay its workspaces.
enum { FITS_PER_TASK = 128, TASKS_PER_THREAD = 8 };

typedef struct {
  const Simulation *simulation;
  int run_length;
} Plan;

typedef struct {
  const Simulation *simulation;
  bool needs_rows, needs_errors, needs_sample[2];
  Moments moments;
  Sample sample[2]; // without and with an intercept
  bool changed[2];
  Rows rows;
  Data errors;
  double *least_squares, *y;
  void **workspace;
  bool *ready;
} Worker;

static Worker worker_new(Runtime *rt, const Simulation *simulation) {
  const int p = simulation->design.p, count = simulation->estimator_count;
  const double n = simulation->batch.first.n;
  Worker worker = {.simulation = simulation,
                   .least_squares = RESERVE(rt, double, p),
                   .workspace = ALLOCATE(rt, void *, count),
                   .ready = ALLOCATE(rt, bool, count)};
  for (int e = 0; e < count; e++) {
    const Estimator *estimator = &simulation->estimators[e];
    *(estimator->by_rows ? &worker.needs_rows : &worker.needs_sample[estimator->fit.intercept]) =
        true;
    worker.needs_errors |= estimator->robust && !estimator->by_rows;
    if (estimator->method->open)
      worker.workspace[e] = estimator->method->open(rt, estimator, p);
  }
  for (int intercept = 0; intercept < 2; intercept++)
    if (worker.needs_sample[intercept])
      worker.sample[intercept] = sample_new(rt, p, n, intercept);
  if (worker.needs_sample[0] || worker.needs_sample[1])
    worker.moments = moments_new(rt, p);
  worker.needs_rows |= worker.needs_errors;
  worker.y = RESERVE(rt, double, worker.needs_rows ? n : 0);
  return worker;
}

static Data rows_data(const Worker *worker, const double *theta, double *y) {
  const Sampling *design = &worker->simulation->design;
  rows_response(design, &worker->rows, theta, y);
  return (Data){.family = design->family,
                .x = dense_matrix(worker->rows.n, design->p, worker->rows.x),
                .y = y,
                .weights = design->weights,
                .offset = design->offset};
}

// Each pooled row gets the share of successes among its trials, which are consecutive.
static Data pool_trials(const Data *pooled, double *y) {
  const double *trials = y;
  for (int i = 0; i < pooled->x.n; i++) {
    const int count = (int)pooled->copies[i];
    y[i] = vector_sum(count, trials) / count;
    trials += count;
  }
  Data data = *pooled;
  data.y = y;
  return data;
}

// Moments come the same way whether or not rows are drawn, so no estimator affects another.
static void draw(Runtime *rt, Worker *worker, const Replicate *replicate) {
  const Sampling *design = &worker->simulation->design;
  if (worker->needs_rows)
    worker->rows = draw_rows(rt, design, replicate);
  if (worker->needs_errors) {
    worker->errors =
        rows_data(worker, ALLOCATE(rt, double, design->p), RESERVE(rt, double, worker->rows.n));
    worker->sample[0].errors = worker->sample[1].errors = &worker->errors;
  }
  if (!worker->moments.mean)
    return;
  if (worker->needs_rows && !design_skips_rows(design, replicate->n))
    rows_moments(rt, design, &worker->rows, &worker->moments);
  else
    draw_moments(rt, design, replicate, &worker->moments);
  for (int i = 0; i < 2; i++)
    if (worker->needs_sample[i])
      worker->changed[i] = sample_load(rt, &worker->sample[i], design, &worker->moments);
}

static void prepare(Runtime *rt, Worker *worker, int e) {
  const Estimator *estimator = &worker->simulation->estimators[e];
  const Sample *sample = &worker->sample[estimator->fit.intercept];
  const Method *method = estimator->method;
  if (estimator->by_rows)
    worker->ready[e] = true;
  else if (estimator->robust || worker->changed[estimator->fit.intercept])
    worker->ready[e] =
        sample->regular && (!method->prepare || method->prepare(rt, worker->workspace[e], sample));
}

static bool fit_case(Runtime *rt, Worker *worker, int e, const double *theta,
                     const Estimate *estimate) {
  const Sampling *design = &worker->simulation->design;
  const Estimator *estimator = &worker->simulation->estimators[e];
  Case now = {.theta = theta};
  Data data;
  if (estimator->by_rows) {
    data = rows_data(worker, theta, worker->y);
    if (estimator->pooled)
      data = pool_trials(estimator->pooled, worker->y);
    now.data = &data;
  } else {
    now.sample = &worker->sample[estimator->fit.intercept];
    now.least_squares = worker->least_squares;
    for (int j = 0; j < design->p; j++)
      worker->least_squares[j] = theta[j] + now.sample->noise[j];
  }
  const ArenaMark mark = arena_mark(rt);
  const bool fitted = estimator->method->run(rt, estimator, worker->workspace[e], &now, estimate);
  arena_release(rt, mark);
  return fitted;
}

static void run_replicate(Runtime *rt, Worker *worker, int index) {
  const Simulation *simulation = worker->simulation;
  const ptrdiff_t p = simulation->design.p;
  const Replicate replicate = batch_replicate(&simulation->batch, index);
  const ArenaMark mark = arena_mark(rt);
  draw(rt, worker, &replicate);
  for (int e = 0; e < simulation->estimator_count; e++) {
    const Estimate *all = &simulation->results[e];
    prepare(rt, worker, e);
    for (int point = 0; point < simulation->points; point++) {
      const ptrdiff_t start = ((ptrdiff_t)index * simulation->points + point) * p;
      const Estimate estimate = {all->slopes + start, all->errors ? all->errors + start : NULL};
      if (!worker->ready[e] || !fit_case(rt, worker, e, simulation->truths + point * p, &estimate))
        for (int j = 0; j < p; j++) {
          estimate.slopes[j] = NAN;
          if (estimate.errors)
            estimate.errors[j] = NAN;
        }
      runtime_poll(rt, 200.0 * p);
    }
  }
  arena_release(rt, mark);
}

static void run_replicates(Runtime *rt, void *data, ptrdiff_t task) {
  const Plan *plan = data;
  const int first = (int)task * plan->run_length;
  const int end = smaller_int(first + plan->run_length, plan->simulation->batch.count);
  Worker worker = worker_new(rt, plan->simulation);
  for (int index = first; index < end; index++)
    run_replicate(rt, &worker, index);
}

void simulate(Runtime *rt, const Simulation *simulation) {
  const int count = simulation->batch.count;
  const int length =
      smaller_int(FITS_PER_TASK / simulation->points, count / (TASKS_PER_THREAD * rt->threads));
  Plan plan = {simulation, length > 1 ? length : 1};
  parallel_for(rt, (count + plan.run_length - 1) / plan.run_length, run_replicates, &plan);
}
