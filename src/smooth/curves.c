#include "smooth/curves.h"

#include "runtime/vector.h"

// This share of the place follows the value, and not the rank, so that curves can bend in a tail.
static const double VALUE_SHARE = 0.2;

// A polynomial is left out if the column and the earlier ones explain all but this share of it.
static const double LEAST_NEW_SHARE = 0.01;

// A value near a knot counts partly on each side of it, so that rounding moves nothing. Near is
// this share of the way to the next knot.
static const double NEAR = 1e-3;

// Two knots that differ by this share of their size are one, but for rounding.
static const double SAME_KNOT = 1e-11;

// The values that have weight. The zeros of a sparse column are one of them.
typedef struct {
  int count;
  double *value, *weight;
} Sample;

static Sample sample_of(Runtime *rt, const CurveRule *rule, int j) {
  const int n = rule->x->n;
  Sample sample = {0, RESERVE(rt, double, n + 1L), RESERVE(rt, double, n + 1L)};
  int *row = RESERVE(rt, int, n);
  const int nonzeros = matrix_nonzeros(rule->x, j, row, sample.value);
  for (int k = 0; k < nonzeros; k++) {
    if (!isfinite(sample.value[k]))
      return (Sample){0};
    sample.value[sample.count] = sample.value[k];
    sample.weight[sample.count] = rule->rows.weight[row[k]];
    sample.count += sample.weight[sample.count] > 0;
  }
  if (sample.count < rule->rows.positive) {
    sample.value[sample.count] = 0;
    sample.weight[sample.count] = larger(1 - vector_sum(sample.count, sample.weight), 0);
    sample.count++;
  }
  return sample;
}

static int distinct_values(Runtime *rt, const Sample *sample, int most) {
  double *seen = RESERVE(rt, double, most);
  int count = 0;
  for (int i = 0; i < sample->count && count < most; i++) {
    seen[count] = sample->value[i];
    int first = 0;
    while (seen[first] != seen[count])
      first++;
    count += first == count;
  }
  return count;
}

// A cut of the sample: the weight below it, and the weighted sum of the values there.
typedef struct {
  double at, weight, sum;
} Cut;

static VECTORISED Cut cut_sample(const Sample *sample, double at, double width) {
  const double *value = sample->value, *weight = sample->weight, steepness = 1 / width;
  double below = 0, sum = 0;
  SIMD_REDUCE(+ : below, sum) for (int i = 0; i < sample->count; i++) {
    const double share = weight[i] * smaller(larger(0.5 + (at - value[i]) * steepness, 0), 1);
    below += share;
    sum += share * value[i];
  }
  return (Cut){at, below, sum};
}

// Knots are nested means: the mean, the means on either side of it, and so on. Unlike quantiles
// these need no sorting, and move continuously with the values and the weights.
static void add_knots(const Sample *sample, Cut low, Cut high, int room, Curves *curves) {
  const double mean = (high.sum - low.sum) / (high.weight - low.weight);
  const double gap = smaller(mean - low.at, high.at - mean);
  const double size = larger(fabs(low.at), fabs(high.at));
  if (room == 0 || !(gap * (high.weight - low.weight) > SAME_KNOT * NEAR * size) ||
      !(gap > SAME_KNOT * size))
    return;
  const Cut cut = cut_sample(sample, mean, NEAR * gap);
  add_knots(sample, low, cut, room / 2, curves);
  curves->knot[(int)curves->knots] = mean;
  curves->place[(int)curves->knots++] = cut.weight;
  add_knots(sample, cut, high, room / 2, curves);
}

// A tie at either end, as of zeros, counts for no more than this share of the ranks. It would leave
// the other values no room.
static const double MOST_TIED = 0.125;

static VECTORISED void find_knots(const Sample *sample, Curves *curves) {
  const double *value = sample->value, *weight = sample->weight;
  const double least = curves->least - curves->mean, most = curves->most - curves->mean;
  double low = 0, high = 0, sum = 0;
  SIMD_REDUCE(+ : low, high, sum) for (int i = 0; i < sample->count; i++) {
    low += value[i] == least ? weight[i] : 0;
    high += value[i] == most ? weight[i] : 0;
    sum += weight[i] * value[i];
  }
  low = larger(low - MOST_TIED, 0);
  high = larger(high - MOST_TIED, 0);
  curves->knot[0] = least;
  curves->knots = 1;
  add_knots(sample, (Cut){least, 0, 0}, (Cut){most, 1, sum}, CURVE_KNOTS - 2, curves);
  const int last = (int)curves->knots++;
  for (int k = 1; k < last; k++)
    curves->place[k] = (1 - VALUE_SHARE) * (curves->place[k] - low) / (1 - low - high) +
                       VALUE_SHARE * (curves->knot[k] - least) / (most - least);
  curves->knot[last] = most;
  curves->place[last] = 1;
}

static VECTORISED void find_gaps(const Sample *sample, Curves *curves) {
  const double *value = sample->value;
  for (int k = 1; k < (int)curves->knots - 1; k++) {
    const double knot = curves->knot[k];
    double before = -INFINITY, after = INFINITY;
    SIMD_REDUCE(max : before)
    for (int i = 0; i < sample->count; i++)
      before = larger(before, value[i] <= knot ? value[i] : -INFINITY);
    SIMD_REDUCE(min : after)
    for (int i = 0; i < sample->count; i++)
      after = smaller(after, value[i] >= knot ? value[i] : INFINITY);
    curves->before[k] = before;
    curves->after[k] = after;
  }
}

// Between knots the place is Gregory and Delbourgo's rational quadratic, which rises whatever its
// slopes at the knots. `before` and `after` are those slopes over the piece's secant.
typedef struct {
  double start, per_width, place, rise, before, after;
} Piece;

// The slope at a knot is the geometric mean of the secants beside it. An end piece's two slopes
// have its secant as their geometric mean.
static int pieces_of(const Curves *curves, Piece *pieces) {
  const int count = (int)curves->knots - 1;
  for (int k = 0; k < count; k++) {
    Piece *own = pieces + k;
    *own = (Piece){curves->knot[k],
                   1 / (curves->knot[k + 1] - curves->knot[k]),
                   curves->place[k],
                   curves->place[k + 1] - curves->place[k],
                   1,
                   1};
    if (k > 0) {
      own->before = sqrt(own[-1].rise / own->rise * (own[-1].per_width / own->per_width));
      own[-1].after = 1 / own->before;
    }
  }
  pieces[0].before = 1 / pieces[0].after;
  pieces[count - 1].after = 1 / pieces[count - 1].before;
  return count;
}

// A missing value stays so.
INLINE double within_knots(double value, double least, double most) {
  return value < least ? least : value > most ? most : value;
}

static VECTORISED void find_places(const Curves *curves, int count, const double *values,
                                   double *places) {
  Piece pieces[CURVE_KNOTS - 1] = {{0}};
  const int last = pieces_of(curves, pieces);
  for (int k = last; k < CURVE_KNOTS - 1; k++)
    pieces[k] = (Piece){.start = INFINITY};
  const double least = curves->knot[0], most = curves->knot[last], *table = &pieces->start;
  enum { STRIDE = sizeof(Piece) / sizeof(double) };
  SIMD for (int i = 0; i < count; i++) {
    const double value = within_knots(values[i], least, most);
    long at = 0;
    UNROLL for (long k = 1; k < CURVE_KNOTS - 1; k++) at += value >= table[k * STRIDE] ? STRIDE : 0;
    const double t = (value - table[at]) * table[at + 1], middle = t * (1 - t);
    const double passed = t * t + table[at + 4] * middle;
    const double left = (1 - t) * (1 - t) + table[at + 5] * middle;
    places[i] = table[at + 2] + table[at + 3] * passed / (passed + left);
  }
}

// Stieltjes' procedure.
static VECTORISED void find_polynomials(Runtime *rt, const Sample *sample, int degree,
                                        Curves *curves) {
  const int n = sample->count;
  const double *weight = sample->weight;
  double *place = RESERVE(rt, double, n), *own = RESERVE(rt, double, n);
  double *earlier = ALLOCATE(rt, double, n), center = 0, unit = 1;
  find_places(curves, n, sample->value, place);
  SIMD_REDUCE(+ : center) for (int i = 0; i < n; i++) {
    own[i] = 1;
    center += weight[i] * place[i];
  }
  for (int k = 0; k < degree; k++) {
    const double back = k > 0 ? curves->norm[k - 1] : 0;
    double squares = 0, moment = 0, product = 0;
    SIMD_REDUCE(+ : squares, moment, product) for (int i = 0; i < n; i++) {
      const double current = own[i] * unit;
      const double next = (place[i] - center) * current - back * earlier[i];
      earlier[i] = current;
      own[i] = next;
      squares += weight[i] * next * next;
      moment += weight[i] * next * next * place[i];
      product += weight[i] * next * sample->value[i];
    }
    curves->center[k] = center;
    curves->norm[k] = sqrt(squares);
    unit = 1 / curves->norm[k];
    curves->tilt[k] = product / curves->spread * unit;
    center = moment / squares;
  }
}

// A norm this small shows that the places hold no polynomial of that degree, but for rounding.
static const double LEAST_NORM = 1e-6;

// With fewer, a curve would fit each value by itself.
enum { VALUES_PER_DEGREE = 3 };

// The fit refuses a column that is larger, or smaller than the inverse.
static const double LARGEST_SIZE = 1e290;

void curves_learn(Runtime *rt, const CurveRule *rule, int j, Curves *curves, int *used) {
  *curves = (Curves){0};
  memset(used, 0, CURVE_DEGREES * sizeof(int));
  const Sample sample = sample_of(rt, rule, j);
  const int distinct =
      distinct_values(rt, &sample, rule->fewest_values + VALUES_PER_DEGREE * rule->degree);
  runtime_poll(rt, 100.0 * sample.count);
  if (distinct < rule->fewest_values)
    return;
  const Matrix column = dense_matrix(sample.count, 1, sample.value);
  const RowWeights rows = row_weights(sample.count, sample.weight);
  const Profile profile = matrix_profile(&column, 0, &rows, true);
  if (!profile_within(&profile, LARGEST_SIZE) || !(profile.spread > 0))
    return;
  double least = INFINITY, most = -INFINITY, unexplained = 1;
  for (int i = 0; i < sample.count; i++) {
    least = smaller(least, sample.value[i]);
    most = larger(most, sample.value[i]);
    sample.value[i] -= profile.center;
  }
  *curves =
      (Curves){.least = least, .most = most, .mean = profile.center, .spread = profile.spread};
  find_knots(&sample, curves);
  find_gaps(&sample, curves);
  const int degree = smaller_int(
      rule->degree, distinct < 2 * VALUES_PER_DEGREE ? 2 : distinct / VALUES_PER_DEGREE);
  find_polynomials(rt, &sample, degree, curves);
  for (int k = 0; k < degree && curves->norm[k] > LEAST_NORM; k++) {
    const double share = curves->tilt[k] * curves->tilt[k];
    used[k] = share < (1 - LEAST_NEW_SHARE) * unexplained;
    unexplained -= used[k] ? share : 0;
  }
}

// A block of values starts with 0, at which every curve is made 0, and with the ends of the gaps.
enum { BLOCK = 512, BEFORE = 1, AFTER = BEFORE + CURVE_KNOTS, HEAD = AFTER + CURVE_KNOTS };

typedef struct {
  int at, gap;
  double share; // of the way across
} Crossing;

// Where ties or a long tail leave a gap around a knot, nothing would hold a polynomial down. So a
// curve crosses the gap in a straight line. This lists the values that are in one.
static VECTORISED int find_crossings(const Curves *curves, int count, const double *centred,
                                     Crossing *list) {
  double gap[BLOCK] = {0};
  for (int k = 1; k < (int)curves->knots - 1; k++) {
    const double before = curves->before[k], after = curves->after[k];
    SIMD for (int i = 0; i < count; i++) gap[i] =
        centred[i] > before && centred[i] < after ? k : gap[i];
  }
  int found = 0;
  for (int i = 0; i < count; i++)
    if (gap[i] > 0) {
      const int k = (int)gap[i];
      list[found++] = (Crossing){
          i, k, (centred[i] - curves->before[k]) / (curves->after[k] - curves->before[k])};
    }
  return found;
}

static VECTORISED void evaluate_block(const Curves *curves, const int *used, bool tilted, int count,
                                      const double *value, double *out, ptrdiff_t stride) {
  double place[BLOCK], own[BLOCK], earlier[BLOCK], line[BLOCK], shown[BLOCK];
  const double least = curves->least, most = curves->most, mean = curves->mean;
  SIMD for (int i = 0; i < count; i++) line[i] = value[i] - mean;
  vector_copy(CURVE_KNOTS, curves->before, line + BEFORE);
  vector_copy(CURVE_KNOTS, curves->after, line + AFTER);
  find_places(curves, count, line, place);
  Crossing crossings[BLOCK];
  const int crossed = find_crossings(curves, count, line, crossings);
  SIMD for (int i = 0; i < count; i++) {
    own[i] = curves->spread;
    earlier[i] = 0;
    line[i] = within_knots(value[i], least, most) - (tilted ? value[i] : 0);
  }
  int degree = CURVE_DEGREES;
  while (degree > 0 && !used[degree - 1])
    degree--;
  for (int k = 0; k < degree; k++) {
    const double center = curves->center[k], unit = 1 / curves->norm[k];
    const double back = k > 0 ? curves->norm[k - 1] : 0, tilt = curves->tilt[k];
    SIMD for (int i = 0; i < count; i++) {
      const double next = ((place[i] - center) * own[i] - back * earlier[i]) * unit;
      earlier[i] = own[i];
      shown[i] = own[i] = next;
    }
    if (!used[k])
      continue;
    for (const Crossing *c = crossings; c < crossings + crossed; c++)
      shown[c->at] = (1 - c->share) * own[BEFORE + c->gap] + c->share * own[AFTER + c->gap];
    SIMD for (int i = HEAD; i < count; i++) out[i - HEAD] =
        value[i] == 0 ? 0 : shown[i] - shown[0] - tilt * (line[i] - line[0]);
    out += stride;
  }
}

void curves_evaluate(const Curves *curves, const int *used, bool tilted, ptrdiff_t count,
                     const double *values, double *out) {
  double block[BLOCK] = {0};
  for (ptrdiff_t first = 0; first < count; first += BLOCK - HEAD) {
    const int size = count - first < BLOCK - HEAD ? (int)(count - first) : BLOCK - HEAD;
    vector_copy(size, values + first, block + HEAD);
    evaluate_block(curves, used, tilted, HEAD + size, block, out + first, count);
  }
}
