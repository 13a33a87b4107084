// The means over sets, by a Gibbs sampler that visits each term in turn.
//
// A step moves from S to its neighbour S' with some probability P. At equilibrium P (f(S') - f(S))
// has mean zero, and adding it up over a sweep cancels most of the noise in f(S): all of it if the
// terms are independent and f is additive.
#include "hedge/sets.h"
#include "linalg/triangle.h"
#include "runtime/random.h"

// The sweeps are split into batches, whose spread measures the error. Each starts from a fresh
// elimination, so that rounding does not build up. One more, before them, is discarded.
enum { BATCHES = 10 };

typedef struct {
  const Droppable *pool;
  ptrdiff_t stride;
  // (V, b) swept on the dropped columns D. Its block DD is -V_DD^-1, and its b_D is u.
  double *swept, *b;
  double *is_dropped; // 1 or 0 for each column
  DropSet set;
  double *solution, *block, *u; // scratch
} Chain;

static bool is_dropped(const Chain *chain, int term) {
  return chain->is_dropped[chain->pool->start[term]] != 0;
}

VECTORISED static void sweep_column(Chain *chain, int j) {
  const int size = chain->pool->size;
  double *pivot = chain->swept + j * chain->stride;
  const double inverse = 1 / pivot[j], sign = 1 - 2 * chain->is_dropped[j];
  for (int k = 0; k <= size; k++) {
    double *column = chain->swept + k * chain->stride;
    if (k == j)
      continue;
    const double multiplier = (k < size ? pivot[k] : column[j]) * inverse;
    padded_add(size, -multiplier, pivot, column);
    column[j] = sign * multiplier;
  }
  FOR_PADDED(i, size, pivot[i] *= sign * inverse)
  pivot[j] = -inverse;
  chain->is_dropped[j] = sign > 0;
}

// The set with this term flipped. Leaves in `solution` the term's block of the swept matrix, solved
// against b.
static DropSet neighbour(Runtime *rt, const Chain *chain, int term) {
  const int first = chain->pool->start[term], width = chain->pool->start[term + 1] - first;
  const int sign = is_dropped(chain, term) ? -1 : 1;
  const double *corner = chain->swept + first * (chain->stride + 1), *b = chain->b + first;
  if (width == 1) {
    chain->solution[0] = b[0] / corner[0];
  } else {
    for (ptrdiff_t k = 0; k < width; k++) {
      chain->solution[k] = sign * b[k];
      for (int i = 0; i < width; i++)
        chain->block[i + k * width] = sign * corner[i + k * chain->stride];
    }
    triangle_factor(rt, width, width, chain->block, chain->block);
    triangle_solve(width, width, chain->block, chain->solution);
  }
  return (DropSet){chain->set.terms + sign, chain->set.columns + sign * width,
                   larger(chain->set.distance + vector_dot(width, b, chain->solution), 0)};
}

static void flip(Runtime *rt, Chain *chain, int term) {
  chain->set = neighbour(rt, chain, term);
  for (int j = chain->pool->start[term]; j < chain->pool->start[term + 1]; j++) {
    sweep_column(chain, j);
    runtime_poll(rt, 2.0 * chain->pool->size * chain->pool->size);
  }
}

static void restart(Runtime *rt, Chain *chain, int count, const int *dropped) {
  const ptrdiff_t size = chain->pool->size;
  for (int j = 0; j < size; j++)
    vector_copy(size, chain->pool->correlation + j * size, chain->swept + j * chain->stride);
  vector_copy(size, chain->pool->t_values, chain->b);
  vector_zero(size, chain->is_dropped);
  chain->set = (DropSet){0};
  for (int i = 0; i < count; i++)
    flip(rt, chain, dropped[i]);
}

// The weights can have a mode at few dropped terms and another at many, with no steps between. So
// the chain starts at the heaviest set that backward elimination meets. Lists that set's terms.
static int heaviest_start(Runtime *rt, Chain *chain, int *order) {
  const int terms = chain->pool->terms;
  int best = terms;
  double heaviest = -INFINITY;
  restart(rt, chain, 0, NULL);
  for (int count = 0; count < terms; count++) {
    double cheapest = NAN;
    for (int term = 0; term < terms; term++) {
      if (is_dropped(chain, term))
        continue;
      const DropSet next = neighbour(rt, chain, term);
      const double cost =
          (next.distance - chain->set.distance) / (next.columns - chain->set.columns);
      if (!(cost >= cheapest)) {
        cheapest = cost;
        order[count] = term;
      }
    }
    flip(rt, chain, order[count]);
    if (set_log_weight(chain->pool, chain->set) > heaviest) {
      heaviest = set_log_weight(chain->pool, chain->set);
      best = count + 1;
    }
  }
  return best;
}

INLINE void add_set(const Chain *chain, DropSet set, double weight, const SetSums *sums) {
  double measure[SET_MEASURES] = {0};
  add_measures(set, weight, measure);
  vector_add(SET_MEASURES, 1, measure, sums->measure);
  vector_add(chain->pool->size, measure[SET_PULL], chain->u, sums->pull);
  vector_add(chain->pool->size, measure[SET_DRIFT], chain->u, sums->drift);
}

INLINE void add_current(const Chain *chain, double weight, const SetSums *sums) {
  FOR_PADDED(i, chain->pool->size, chain->u[i] = chain->is_dropped[i] * chain->b[i])
  add_set(chain, chain->set, weight, sums);
}

// After neighbour().
INLINE void add_neighbour(const Chain *chain, int term, DropSet set, double weight,
                          const SetSums *sums) {
  const int size = chain->pool->size, first = chain->pool->start[term];
  const int width = chain->pool->start[term + 1] - first;
  vector_copy(size, chain->b, chain->u);
  for (int k = 0; k < width; k++)
    padded_add(size, -chain->solution[k], chain->swept + (first + k) * chain->stride, chain->u);
  FOR_PADDED(i, size, chain->u[i] *= chain->is_dropped[i])
  for (int k = 0; k < width; k++)
    chain->u[first + k] = is_dropped(chain, term) ? 0 : chain->solution[k];
  add_set(chain, set, weight, sums);
}

// Adds `share` times this sweep's estimate of the means.
VECTORISED static void sweep_terms(Runtime *rt, Chain *chain, Stream *stream, double share,
                                   const SetSums *sums) {
  const int terms = chain->pool->terms;
  double log_weight = set_log_weight(chain->pool, chain->set), owed = 0; // to the current set
  for (int term = 0; term < terms; term++) {
    const DropSet next = neighbour(rt, chain, term);
    const double next_log_weight = set_log_weight(chain->pool, next);
    const double chance = 1 / (1 + exp(log_weight - next_log_weight));
    sums->dropped[term] += share * (is_dropped(chain, term) ? 1 - chance : chance);
    owed += share * (1.0 / terms - chance);
    if (chance > 0)
      add_neighbour(chain, term, next, share * chance, sums);
    if (stream_uniform(stream) < chance) {
      add_current(chain, owed, sums);
      flip(rt, chain, term);
      log_weight = next_log_weight;
      owed = 0;
    }
  }
  add_current(chain, owed, sums);
  runtime_poll(rt, 10.0 * terms * chain->pool->size);
}

static Chain chain_new(Runtime *rt, const Droppable *pool) {
  const ptrdiff_t size = pool->size, stride = padded_stride(pool->size);
  double *swept = ALLOCATE(rt, double, (stride * (size + 1)));
  return (Chain){.pool = pool,
                 .stride = stride,
                 .swept = swept,
                 .b = swept + stride * size,
                 .is_dropped = ALLOCATE(rt, double, stride),
                 .solution = RESERVE(rt, double, size),
                 .block = RESERVE(rt, double, (size * size)),
                 .u = ALLOCATE(rt, double, stride)};
}

static int list_dropped(const Chain *chain, int *dropped) {
  int count = 0;
  for (int term = 0; term < chain->pool->terms; term++)
    if (is_dropped(chain, term))
      dropped[count++] = term;
  return count;
}

// The stream is always the same one, so that the hedge is a function of the data.
SetSums sample_sets(Runtime *rt, const Droppable *pool, int sweeps, double *error) {
  const ptrdiff_t length = sums_length(pool);
  const int per_batch = (sweeps - 1) / BATCHES + 1;
  double *batches = ALLOCATE(rt, double, ((BATCHES + 1) * length));
  const SetSums mean = sums_in(pool, ALLOCATE(rt, double, length));
  Chain chain = chain_new(rt, pool);
  Stream stream = stream_open(&(Replicate){0}, PURPOSE_OTHER);
  int *dropped = RESERVE(rt, int, pool->terms), count = heaviest_start(rt, &chain, dropped);
  for (int batch = 0; batch <= BATCHES; batch++) {
    const SetSums sums = sums_in(pool, batches + batch * length);
    restart(rt, &chain, count, dropped);
    for (int sweep = 0; sweep < per_batch; sweep++)
      sweep_terms(rt, &chain, &stream, 1.0 / per_batch, &sums);
    count = list_dropped(&chain, dropped);
    if (batch > 0)
      vector_add(length, 1.0 / BATCHES, sums.measure, mean.measure);
  }
  *error = 0;
  for (int batch = 1; batch <= BATCHES; batch++) {
    double *deviation = sums_in(pool, batches + batch * length).pull;
    vector_add(pool->size, -1, mean.pull, deviation);
    *error += correlated_product(pool, deviation, deviation) / (BATCHES * (BATCHES - 1));
  }
  return mean;
}
