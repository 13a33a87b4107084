#include "srm/coverage.h"

#include "runtime/order.h"
#include "runtime/vector.h"
#include "srm/theorem.h"

typedef struct {
  const Coverage *study;
  Models full;
  double *outcomes;
} Job;

static const double *replicate_penalty(Runtime *rt, const Job *job, const Replicate *replicate,
                                       const double *theta) {
  const Coverage *study = job->study;
  if (study->penalty)
    return study->penalty;
  const int p = study->design->p;
  const Rows rows = draw_rows(rt, study->design, replicate);
  double *y = RESERVE(rt, double, rows.n), *penalty = RESERVE(rt, double, study->models->count);
  rows_response(study->design, &rows, theta, y);
  const Observations sample = {dense_matrix(rows.n, p, rows.x), p, job->full.column, y};
  Bootstrap bootstrap = study->bootstrap;
  bootstrap.key = *replicate;
  bootstrap_penalties(rt, &bootstrap, study->models, &sample, NULL, penalty);
  return penalty;
}

static const double *best_member(Runtime *rt, const Models *models, int m, const Law *sample) {
  double *coefficients = RESERVE(rt, double, sample->p + 1);
  model_best(rt, models, m, sample, coefficients);
  return coefficients;
}

// The two sides of Baraud, Giraud and Huet's inequality, given the sample's x.
static void judge_excess(Runtime *rt, const Coverage *study, const Law *noiseless,
                         const double *fitted, double *outcome) {
  double *bias = RESERVE(rt, double, study->models->count), least = INFINITY;
  models_scan(rt, study->models, noiseless, bias, NULL, NULL);
  for (int m = 0; m < study->models->count; m++)
    least = smaller(least, study->excess_factor[m] * bias[m] + study->excess_cost[m]);
  outcome[OUTCOME_EXCESS] = law_risk(rt, noiseless, fitted);
  outcome[OUTCOME_EXCESS_BOUND] = least;
}

// Returns the selected coefficients.
static const double *judge(Runtime *rt, const Job *job, const Law *sample, const Law *population,
                           const double *penalty, double *outcome) {
  const Models *models = job->study->models;
  const int count = models->count;
  double *emp_risk = RESERVE(rt, double, count), *best_risk = RESERVE(rt, double, count);
  double *deviation = RESERVE(rt, double, count);
  models_scan(rt, models, sample, emp_risk, NULL, NULL);
  models_scan(rt, models, population, best_risk, sample, deviation);
  const int m = srm_select(count, emp_risk, penalty, models->log_scale);
  const double *fitted = best_member(rt, models, m, sample);
  const double risk = law_risk(rt, population, fitted);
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
  outcome[OUTCOME_FULL_RISK] = law_risk(rt, population, best_member(rt, &job->full, 0, sample));
  outcome[OUTCOME_BEST_RISK] = INFINITY;
  for (int i = 0; i < count; i++)
    outcome[OUTCOME_BEST_RISK] = smaller(outcome[OUTCOME_BEST_RISK], best_risk[i]);
  outcome[OUTCOME_BOUND] = verdict.bound_sharp;
  outcome[OUTCOME_CERTIFICATE] = certificate;
  return fitted;
}

static void run_replicate(Runtime *rt, void *data, ptrdiff_t index) {
  const Job *job = data;
  const Coverage *study = job->study;
  const Replicate replicate = batch_replicate(study->batch, (int)index);
  const int p = study->design->p;
  Moments moments = moments_new(rt, p);
  draw_moments(rt, study->design, &replicate, &moments);
  const Law drawn = law_of_moments(rt, p, moments.mean, moments.spread);
  for (ptrdiff_t t = 0; t < study->truth_count; t++) {
    const ArenaMark mark = arena_mark(rt);
    const double *truth = study->truths + t * (p + 1);
    const Law sample = law_with_response(rt, &drawn, truth, 1);
    const Law population = law_with_response(rt, &study->population, truth, 1);
    const double *penalty = replicate_penalty(rt, job, &replicate, truth + 1);
    double outcome[OUTCOME_COUNT] = {0};
    const double *fitted = judge(rt, job, &sample, &population, penalty, outcome);
    if (study->excess_cost) {
      const Law noiseless = law_with_response(rt, &drawn, truth, 0);
      judge_excess(rt, study, &noiseless, fitted, outcome);
    }
    for (ptrdiff_t k = 0; k < OUTCOME_COUNT; k++)
      job->outcomes[(k * study->truth_count + t) * study->batch->count + index] = outcome[k];
    arena_release(rt, mark);
  }
}

void coverage_run(Runtime *rt, const Coverage *study, double *outcomes) {
  const int p = study->design->p, start[] = {0, p};
  const Models full = {1, start, identity_order(rt, p), study->models->intercept, INFINITY, true};
  Job job = {study, full, NULL};
  job.outcomes = outcomes;
  parallel_for(rt, study->batch->count, run_replicate, &job);
}
