#include "inference/plug-in.h"

#include "inference/lasso.h"
#include "linalg/rank.h"

// The noise is judged at a fit that frees the strong columns of their penalty. Weak ones keep it:
// were they noise, their fit would lower the levels and let in more. Each keeps this share, since
// with none a selection that separates the outcomes would leave no noise at all.
static const double LEAST_PENALTY = 0.2;

// A column is strong once its score passes its level by this share of it.
static const double STRONG = 0.5;

// The first levels come from residuals that still hold every signal, so they are lowered.
static const double FIRST_SHARE = 0.75;

// No level is below this share of what it would be if all rows had the same curvature and noise.
// Most scores stay under that bound, and their own levels are never needed.
static const double LEAST_SHARE = 0.7;

// For a column that the free ones span. It is finite, since it multiplies a slope of 0.
static const double HUGE_LEVEL = 1e300;

static const double MOST_DOUBT = 4;

// Columns join the lasso in batches, the strongest first.
enum { MOST_ROUNDS = 10, BATCH = 24, MOST_BATCHES = 200, PASS_WIDTH = 256 };

// The fit at which a round judges the noise.
typedef struct {
  Lasso fit;
  double *squares;     // by row: what the copies' differences add to the squared score
  double dispersion;   // the scores' squares over the curvature
  double least;        // the bound on the level of a column of unit spread
  double factor;       // from a standard deviation to a level
  double *level;       // by column; 0 until it is needed
  double *information; // by column, set with its level
  double doubt;        // on what the observed variance adds to the model's
} Noise;

typedef struct {
  const PlugIn *shared;
  Lasso lasso;
  Noise noise;
  int count, *candidate;
  int *passing;   // the candidates whose scores pass their levels
  double *excess; // and by what ratio
  bool *member;   // by column
  double *z, *hz;
} Selection;

// The variance of the score of z, from the scores that are left once z itself is fitted. Without
// that a column which few rows or clusters hold could never stand out from its own signal.
VECTORISED static double observed_variance(const Selection *at, double information) {
  const Loss *loss = at->noise.fit.outcome->loss;
  const Clusters *clusters = at->shared->clusters;
  const double *score = at->noise.fit.score, *hz = at->hz, *copies = at->shared->copies;
  double *z = at->z, sum = 0;
  const double slope = vector_dot(loss->n, z, score) / information;
  // A baseline takes up each row's mean over its stratum or risk sets.
  for (int i = 0; loss->apply && i < loss->n; i++)
    z[i] = loss->curvature[i] > 0 ? hz[i] / loss->curvature[i] : 0;
  for (int g = 0; clusters && g < clusters->count; g++) {
    double total = 0;
    for (int k = clusters->start[g]; k < clusters->start[g + 1]; k++) {
      const int i = clusters->order[k];
      total += z[i] * (score[i] - slope * hz[i]);
    }
    sum += total * total;
  }
  if (clusters)
    return sum;
  SIMD_REDUCE(+ : sum)
  for (int i = 0; i < loss->n; i++) {
    const double left = score[i] - slope * hz[i];
    sum += z[i] * z[i] * (left * left + at->noise.squares[i]) / larger(copies[i], 1);
  }
  return sum;
}

// The observed variance of a rare column's score may be near 0 by chance, so the model's bounds it.
static double column_level(Runtime *rt, const Selection *at, int j) {
  const Noise *noise = &at->noise;
  if (noise->level[j] > 0)
    return noise->level[j];
  const Loss *loss = noise->fit.outcome->loss;
  lasso_own_part(rt, &noise->fit, j, at->z, at->hz);
  const double information = noise->information[j] = vector_dot(loss->n, at->z, at->hz);
  if (!rank_resolved(information, vector_sum(loss->n, loss->curvature)))
    return noise->level[j] = HUGE_LEVEL;
  const double model = noise->dispersion * information;
  const double variance =
      model + noise->doubt * larger(observed_variance(at, information) - model, 0);
  return noise->level[j] =
             larger(noise->factor * sqrt(variance), noise->least * at->shared->own_spread[j]);
}

// What clusters share is judged from few of them, and each selected column may use one up. The
// squared threshold allows for Student's longer tail.
static double cluster_doubt(const Clusters *clusters, const Lasso *lasso) {
  const double used = lasso->size - lasso->free + pow(lasso->outcome->threshold, 2);
  return 1 / larger(1 - used / clusters->count, 1 / MOST_DOUBT);
}

static void judge_noise(Runtime *rt, Selection *at, double share) {
  const PlugIn *shared = at->shared;
  const Lasso *lasso = &at->lasso;
  Noise *noise = &at->noise;
  Lasso *fit = &noise->fit;
  const Loss *loss = fit->outcome->loss;
  lasso_follow(fit, lasso);
  for (int k = fit->free; k < fit->size; k++) {
    const double strength = fabs(fit->slope[k]) * noise->information[fit->index[k]] / fit->level[k];
    fit->level[k] *= larger(1 - strength / STRONG, LEAST_PENALTY);
  }
  lasso_solve(rt, fit);
  lasso_expand(rt, fit);
  double squares = 0;
  for (int i = 0; i < loss->n; i++)
    squares += (fit->score[i] * fit->score[i] + noise->squares[i]) / larger(shared->copies[i], 1);
  const double spare = larger(1 - lasso->size / shared->count, 1 / shared->count);
  noise->dispersion = squares / vector_sum(loss->n, loss->curvature);
  noise->factor = share * fit->outcome->threshold / sqrt(spare);
  noise->least = LEAST_SHARE * noise->factor * sqrt(squares);
  noise->doubt = shared->clusters ? cluster_doubt(shared->clusters, lasso) : 1;
  vector_zero(shared->columns.x.p, noise->level);
}

// Adds the columns whose scores pass their levels by most. False if none does.
static bool add_batch(Runtime *rt, Selection *at) {
  const PlugIn *shared = at->shared;
  Lasso *lasso = &at->lasso;
  double *excess = at->excess;
  memset(at->member, 0, (size_t)shared->columns.x.p);
  for (int k = lasso->free; k < lasso->size; k++)
    at->member[lasso->index[k]] = true;
  for (int first = 0; first < at->count; first += PASS_WIDTH) {
    const int width = smaller_int(PASS_WIDTH, at->count - first);
    columns_dots(&shared->columns, width, at->candidate + first, lasso->score, excess + first);
    runtime_poll(rt, 2 * matrix_column_cost(&shared->columns.x) * width);
  }
  int passing = 0;
  for (int k = 0; k < at->count; k++) {
    const int j = at->candidate[k];
    const double size = fabs(excess[k]);
    if (at->member[j] || !(size > at->noise.least * shared->own_spread[j]))
      continue;
    excess[passing] = size / column_level(rt, at, j);
    at->passing[passing] = j;
    passing += excess[passing] > 1;
  }
  if (passing > 0)
    lasso_drop_zeros(lasso);
  for (int added = 0; added < smaller_int(BATCH, passing); added++) {
    int best = 0;
    for (int k = 1; k < passing; k++)
      best = excess[k] > excess[best] ? k : best;
    lasso_add(lasso, at->passing[best], at->noise.level[at->passing[best]]);
    excess[best] = 0;
  }
  return passing > 0;
}

static int nonzeros(const Lasso *lasso) {
  int count = 0;
  for (int k = lasso->free; k < lasso->size; k++)
    count += lasso->slope[k] != 0;
  return count;
}

// The lasso over every candidate, at this round's levels.
static void solve_round(Runtime *rt, Selection *at) {
  Lasso *lasso = &at->lasso;
  for (int k = lasso->free; k < lasso->size; k++)
    lasso->level[k] = column_level(rt, at, lasso->index[k]);
  for (int batch = 0; batch < MOST_BATCHES; batch++) {
    lasso_solve(rt, lasso);
    if (nonzeros(lasso) >= at->shared->room || !add_batch(rt, at))
      break;
  }
  lasso_drop_zeros(lasso);
}

// Marks the lasso's columns, and returns whether they were the marked ones already.
static bool mark_selected(const Selection *at, char *role) {
  const Lasso *lasso = &at->lasso;
  int before = 0, kept = 0;
  for (int k = lasso->free; k < lasso->size; k++)
    kept += role[lasso->index[k]] == ROLE_SELECTED;
  for (int k = 0; k < at->count; k++) {
    before += role[at->candidate[k]] == ROLE_SELECTED;
    role[at->candidate[k]] = ROLE_CANDIDATE;
  }
  for (int k = lasso->free; k < lasso->size; k++)
    role[lasso->index[k]] = ROLE_SELECTED;
  return kept == before && kept == lasso->size - lasso->free;
}

void plug_in_select(Runtime *rt, const PlugIn *shared, const Outcome *outcome, char *role) {
  const int n = shared->columns.x.n, p = shared->columns.x.p;
  const ArenaMark mark = arena_mark(rt);
  // The two fits each need their own curvature.
  Outcome judged = *outcome;
  judged.loss = outcome->twin;
  Selection at = {.shared = shared,
                  .lasso = lasso_new(rt, shared, outcome, role, shared->room + BATCH),
                  .noise = {.fit = lasso_new(rt, shared, &judged, role, shared->room + BATCH),
                            .squares = ALLOCATE(rt, double, n),
                            .level = RESERVE(rt, double, p),
                            .information = RESERVE(rt, double, p)},
                  .candidate = RESERVE(rt, int, p),
                  .passing = RESERVE(rt, int, p),
                  .excess = RESERVE(rt, double, p),
                  .member = RESERVE(rt, bool, p),
                  .z = RESERVE(rt, double, n),
                  .hz = RESERVE(rt, double, n)};
  for (int j = 0; j < p; j++)
    if (role[j] == ROLE_CANDIDATE)
      at.candidate[at.count++] = j;
  for (int i = 0; outcome->within && i < n; i++)
    at.noise.squares[i] = outcome->within[i] * pow(outcome->loss->weight[i], 2);
  double first = 0;
  for (int round = 0; round < MOST_ROUNDS; round++) {
    judge_noise(rt, &at, round == 0 ? FIRST_SHARE : 1);
    first = round == 0 ? at.noise.dispersion : first;
    if (!rank_resolved(at.noise.dispersion, first)) // the fit is exact
      break;
    solve_round(rt, &at);
    if (mark_selected(&at, role) && round > 0)
      break;
  }
  arena_release(rt, mark);
}

void plug_in_spreads(Runtime *rt, const PlugIn *shared, const Outcome *outcome, const char *role,
                     double *own_spread) {
  const int n = shared->columns.x.n, p = shared->columns.x.p;
  const ArenaMark mark = arena_mark(rt);
  const Loss *loss = outcome->loss;
  Lasso lasso = lasso_new(rt, shared, outcome, role, 0);
  double *z = RESERVE(rt, double, n), *hz = RESERVE(rt, double, n);
  lasso_expand(rt, &lasso);
  for (int j = 0; j < p; j++) {
    own_spread[j] = 1;
    if (!loss->apply)
      continue;
    columns_load(&shared->columns, j, 0, n, z);
    loss->apply(rt, loss, z, hz);
    own_spread[j] = vector_dot(n, z, hz);
    runtime_poll(rt, 8.0 * n);
  }
  for (int k = lasso.intercept; k < lasso.free; k++) {
    lasso_free_axis(rt, &lasso, k, hz);
    const double sum = vector_sum(n, hz);
    for (int j = 0; j < p; j++) {
      own_spread[j] -= pow(columns_dot(&shared->columns, j, hz, sum), 2);
      runtime_poll(rt, 2 * matrix_column_cost(&shared->columns.x));
    }
  }
  for (int j = 0; j < p; j++)
    own_spread[j] = sqrt(larger(own_spread[j], 0));
  arena_release(rt, mark);
}
