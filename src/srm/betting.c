#include "srm/betting.h"

#include "runtime/order.h"
#include "runtime/random.h"
#include "runtime/vector.h"

// The more units there are, the less their order matters. So the orders share this many bets.
// A penalty takes fewer: there is one for each model, and the split of the rows moves it far more.
enum { BETS = 1 << 16, PENALTY_BETS = 1 << 14, MOST_ORDERS = 512, BISECTIONS = 36 };

// A penalty is rounded up by at most this share of itself.
static const double PENALTY_ROUNDING = 1e-3;

// Wealth is counted as a share of a ceiling, and must reach this share on average. Wealth far past
// the goal would be wasted, but some is needed to make up for the orders that fall short.
static const double GOAL = 0.6;

// To end at 0 or 1 from a wealth w, with a normal sum of spread s still to come, one would bet
// phi(Phi^-1(w)) / s, which is near 0.4 (4 w (1 - w))^(3/4) / s. Less does better with few units.
static const double BOLDNESS = 0.3;

// Entry t * orders + k belongs to the t-th unit of order k.
typedef struct {
  const Units *units;
  int orders;
  int *unit;
  double *pace;   // BOLDNESS / s
  double *wealth; // by order
} Bets;

static void shuffle(Stream *stream, int n, int *order) {
  for (int i = n - 1; i > 0; i--) {
    const int other = smaller_int((int)(stream_uniform(stream) * (i + 1)), i), kept = order[i];
    order[i] = order[other];
    order[other] = kept;
  }
}

// The variance is that of the earlier units, after one imagined unit of the largest variance.
static void set_paces(const Bets *bets, int k, const int *order) {
  const Units *units = bets->units;
  double sum = 0.5, stakes = 1, squares = 0.25;
  for (int t = 0; t < units->n; t++) {
    const ptrdiff_t entry = (ptrdiff_t)t * bets->orders + k;
    const double z = units->z[order[t]], stake = units->stake[order[t]];
    bets->unit[entry] = order[t];
    bets->pace[entry] = BOLDNESS * sqrt((t + 1) / (squares * (units->n - t)));
    sum += stake * z;
    stakes += stake;
    const double deviation = stake * (z - sum / stakes);
    squares += deviation * deviation;
  }
}

// The two caps keep the wealth from 0 to 1, and make it rise with m.
static double mean_wealth(Runtime *rt, const Bets *bets, double start, double m) {
  const Units *units = bets->units;
  const double per_loss = 1 / (1 - m), per_gain = 1 / m;
  for (int k = 0; k < bets->orders; k++)
    bets->wealth[k] = start;
  for (ptrdiff_t t = 0; t < units->n; t++) {
    for (int k = 0; k < bets->orders; k++) {
      const int i = bets->unit[t * bets->orders + k];
      const double w = bets->wealth[k], root = sqrt(larger(4 * w * (1 - w), 0));
      const double cap = smaller(w * per_loss, (1 - w) * per_gain);
      const double bet = smaller(bets->pace[t * bets->orders + k] * root * sqrt(root), cap);
      bets->wealth[k] = w + bet * units->stake[i] * (m - units->z[i]);
    }
    runtime_poll(rt, 40.0 * bets->orders);
  }
  return vector_sum(bets->orders, bets->wealth) / bets->orders;
}

static Bets open_bets(Runtime *rt, const Units *units, int count, int seed) {
  const int orders = smaller_int(1 + count / units->n, MOST_ORDERS);
  const ptrdiff_t entries = (ptrdiff_t)units->n * orders;
  const Bets bets = {units, orders, RESERVE(rt, int, entries), RESERVE(rt, double, entries),
                     RESERVE(rt, double, orders)};
  Stream stream = stream_open(&(Replicate){.seed = seed}, PURPOSE_OTHER);
  int *order = identity_order(rt, units->n);
  for (int k = 0; k < orders; k++) {
    shuffle(&stream, units->n, order);
    set_paces(&bets, k, order);
    runtime_poll(rt, 40.0 * units->n);
  }
  return bets;
}

// Whether the bets refute every mean above m. Each is refuted wrongly with probability `miss`.
static bool refutes(Runtime *rt, const Bets *bets, double miss, double m) {
  return m >= 1 || mean_wealth(rt, bets, GOAL * miss, m) >= GOAL;
}

double betting_bound(Runtime *rt, const Units *units, double level, int seed) {
  const Bets bets = open_bets(rt, units, BETS, seed);
  double low = 0, high = 1;
  for (int step = 0; step < BISECTIONS; step++) {
    const double middle = (low + high) / 2;
    *(refutes(rt, &bets, 1 - level, middle) ? &high : &low) = middle;
  }
  return high;
}

// The least distance, from `low` up, at which the bets refute every mean above centre + distance.
static double reach(Runtime *rt, const Bets *bets, double miss, double centre, double low) {
  double high = 1;
  for (int step = 0; step < BISECTIONS && high - low > PENALTY_ROUNDING * high; step++) {
    const double middle = (low + high) / 2;
    *(refutes(rt, bets, miss, centre + middle) ? &high : &low) = middle;
  }
  return high;
}

// A lower bound for z is an upper bound for 1 - z, which has the same paces. Losses are skewed to
// the right, so the distance that serves above nearly always serves below.
double betting_penalty(Runtime *rt, const Units *units, double miss, int seed) {
  Bets bets = open_bets(rt, units, PENALTY_BETS, seed);
  double *mirrored = RESERVE(rt, double, units->n), sum = 0;
  for (int i = 0; i < units->n; i++) {
    mirrored[i] = 1 - units->z[i];
    sum += units->stake[i] * units->z[i];
  }
  const double mean = sum / vector_sum(units->n, units->stake);
  const double above = reach(rt, &bets, miss / 2, mean, 0);
  const Units mirror = {units->n, mirrored, units->stake};
  bets.units = &mirror;
  if (refutes(rt, &bets, miss / 2, 1 - mean + above))
    return above;
  return reach(rt, &bets, miss / 2, 1 - mean, above);
}
