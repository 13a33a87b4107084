#include "srm/coverage.h"

#include "runtime/vector.h"
#include "srm/theorem.h"

typedef struct {
  const Coverage *study;
  Moments population; // of (x, e)
  Models full;
  double *outcomes;
} Job;

// From the moments of (x, e) to the law of (x, y), for y = baseline + x'theta + e.
static Law response_law(Runtime *rt, const Sampling *design, const Moments *of,
                        const double *theta) {
  const ptrdiff_t p = design->p, size = p + 1;
  const Moments law = moments_new(rt, design->p);
  double *last = law.spread + p * size;
  vector_copy(size, of->mean, law.mean);
  vector_copy(size * size, of->spread, law.spread);
  law.mean[p] += design->baseline + vector_dot(p, theta, of->mean);
  for (int j = 0; j < p; j++)
    last[j] = law.spread[j * size + p] += vector_dot(p, theta, of->spread + j * size);
  last[p] += vector_dot(p, theta, of->spread + p * size) + vector_dot(p, theta, last);
  return (Law){design->p, law.mean, law.spread};
}

static const double *replicate_penalty(Runtime *rt, const Job *job, const Replicate *replicate,
                                       const double *theta) {
  const Coverage *study = job->study;
  if (study->penalty)
    return study->penalty;
  const int p = study->design->p;
  const Rows rows = draw_rows(rt, study->design, replicate);
  double *y = RESERVE(rt, double, rows.n), *penalty = RESERVE(rt, double, study->models->count);
  rows_response(study->design, &rows, theta, y);
  const Sample sample = {{.n = rows.n, .p = p, .values = rows.x}, p, job->full.column, y};
  Bootstrap bootstrap = study->bootstrap;
  bootstrap.key = *replicate;
  bootstrap_linear(rt, &bootstrap, study->models, &sample, penalty);
  return penalty;
}

static double risk_of_fit(Runtime *rt, const Models *models, int m, const Law *sample,
                          const Law *population) {
  double *coefficients = RESERVE(rt, double, sample->p + 1);
  model_best(rt, models, m, sample, coefficients);
  return law_risk(population, coefficients);
}

static void judge(Runtime *rt, const Job *job, const Law *sample, const Law *population,
                  const double *penalty, double *outcome) {
  const Models *models = job->study->models;
  const int count = models->count;
  double *emp_risk = RESERVE(rt, double, count), *best_risk = RESERVE(rt, double, count);
  double *deviation = RESERVE(rt, double, count);
  models_scan(rt, models, sample, emp_risk, NULL, NULL);
  models_scan(rt, models, population, best_risk, sample, deviation);
  const int m = srm_select(count, emp_risk, penalty, models->log_scale);
  const double risk = risk_of_fit(rt, models, m, sample, population);
  const double certificate = srm_inflate(emp_risk[m], penalty[m], models->log_scale);
  const Evidence evidence = {.count = count,
                             .best_risk = best_risk,
                             .deviation = deviation,
                             .delta = deviation,
                             .penalty = penalty,
                             .log_scale = models->log_scale,
                             .risk = risk,
                             .null_risk = law_null_risk(population, models->intercept)};
  const Verdict verdict = srm_verdict(&evidence, NULL);
  outcome[OUTCOME_EVENT] = verdict.penalty_ok;
  outcome[OUTCOME_HOLDS] = verdict.holds;
  outcome[OUTCOME_CERTIFIED] = srm_within(risk, certificate);
  outcome[OUTCOME_VACUOUS] = verdict.vacuous;
  outcome[OUTCOME_SIZE] = model_size(models, m);
  outcome[OUTCOME_RISK] = risk;
  outcome[OUTCOME_FULL_RISK] = risk_of_fit(rt, &job->full, 0, sample, population);
  outcome[OUTCOME_BEST_RISK] = INFINITY;
  for (int i = 0; i < count; i++)
    outcome[OUTCOME_BEST_RISK] = smaller(outcome[OUTCOME_BEST_RISK], best_risk[i]);
  outcome[OUTCOME_BOUND] = verdict.bound_sharp;
  outcome[OUTCOME_CERTIFICATE] = certificate;
}

static void run_replicate(Runtime *rt, void *data, ptrdiff_t index, int worker) {
  (void)worker;
  const Job *job = data;
  const Coverage *study = job->study;
  const Replicate replicate = batch_replicate(study->batch, (int)index);
  Moments drawn = moments_new(rt, study->design->p);
  draw_moments(rt, study->design, &replicate, &drawn);
  for (ptrdiff_t t = 0; t < study->truth_count; t++) {
    const ArenaMark mark = arena_mark(rt);
    const double *theta = study->truths + t * study->design->p;
    const Law sample = response_law(rt, study->design, &drawn, theta);
    const Law population = response_law(rt, study->design, &job->population, theta);
    double outcome[OUTCOME_COUNT];
    judge(rt, job, &sample, &population, replicate_penalty(rt, job, &replicate, theta), outcome);
    for (ptrdiff_t k = 0; k < OUTCOME_COUNT; k++)
      job->outcomes[(k * study->truth_count + t) * study->batch->count + index] = outcome[k];
    arena_release(rt, mark);
  }
}

static Moments population_moments(Runtime *rt, const Coverage *study) {
  const ptrdiff_t p = study->design->p, size = p + 1;
  const Moments moments = {ALLOCATE(rt, double, size), ALLOCATE(rt, double, (size * size))};
  for (int j = 0; j < p; j++)
    vector_copy(p, study->sigma_x + j * p, moments.spread + j * size);
  moments.spread[size * size - 1] = study->design->sigma * study->design->sigma;
  return moments;
}

void coverage_run(Runtime *rt, const Coverage *study, double *outcomes) {
  const int p = study->design->p, start[] = {0, p};
  int *columns = RESERVE(rt, int, p);
  for (int j = 0; j < p; j++)
    columns[j] = j;
  const Models full = {1, start, columns, study->models->intercept, INFINITY, true};
  Job job = {study, population_moments(rt, study), full, NULL};
  job.outcomes = outcomes;
  parallel_for(rt, study->batch->count, run_replicate, &job);
}
