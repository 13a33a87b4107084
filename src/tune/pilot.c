// The scale starts as the response's own. Each pilot has its corner and its path from the last
// scale, and its residuals give the next.
#include "tune/pilot.h"

#include "runtime/order.h"
#include "runtime/select.h"
#include "tune/choice.h"
#include "tune/path.h"
#include "tune/patterns.h"

// The pilots end when the scale falls by less than this share. Its next fall would be far smaller.
static const double SETTLED = 0.1;
enum { MOST_PILOTS = 30 };

// Without noise the scale would fall for ever. It stops at this share of the response's own.
static const double LEAST_SHARE = 1e-7;

// Along a pilot's path, the number of columns that noise would let in grows by this factor, to half
// the rows, and passes twice the last pilot's size by no more than REACH. Large fits are dear, so
// the path ends sooner at one that passes twice the size of its best by EXCESS, if the added
// columns have earned less than NOISE_EARNS of their price. Many weak signals earn more.
static const double GROWTH = 3, REACH = 100, EXCESS = 10, NOISE_EARNS = 0.5;

// A wild response still pulls on a fit, enough to hide signals among many columns. So a pilot
// leaves out the rows whose last residuals were this many scales from their median.
static const double WILD_RESIDUAL = 4;

// Under normal errors, per unit of their standard deviation: the median absolute deviation, and the
// root mean square of the loss's score.
static const double NORMAL_MAD = 0.6744897501960817, NORMAL_SCORE = 0.84;

typedef struct {
  Data data; // with the pilot's weights and corner
  const FitSettings *settings;
  double *response; // less the offset
  double *weight;   // the user's, summing to 1
  double rows;      // their effective number
} Pilots;

typedef struct {
  double scale, price, *residual;
  int size;
} PilotFit;

// Writes the distances of the values from their centre, and returns that.
static double deviations(Runtime *rt, const Pilots *pilots, const double *value, double *out) {
  const int n = pilots->data.x.n;
  const double center =
      pilots->settings->intercept ? weighted_median(rt, n, value, pilots->weight) : 0;
  for (int i = 0; i < n; i++)
    out[i] = fabs(value[i] - center);
  return center;
}

// A pilot can fit heavy or repeated rows exactly, however many they count for. So it goes by Kish's
// effective number of the rows that differ in their columns or their response.
static double effective_rows(Runtime *rt, const Pilots *pilots) {
  const int n = pilots->data.x.n;
  const double *y = pilots->data.y;
  const ArenaMark mark = arena_mark(rt);
  const int *of_row = row_patterns(rt, &pilots->data).of_row;
  double *pattern = RESERVE(rt, double, n), squares = 0, pooled = 0;
  int *order = identity_order(rt, n);
  for (int i = 0; i < n; i++)
    pattern[i] = of_row[i];
  order_by(rt, n, y, order);
  order_by(rt, n, pattern, order);
  for (int k = 0; k < n; k++) {
    const int i = order[k], last = order[k > 0 ? k - 1 : 0];
    pooled = y[i] == y[last] && of_row[i] == of_row[last] ? pooled : 0;
    squares += pilots->weight[i] * (2 * pooled + pilots->weight[i]);
    pooled += pilots->weight[i];
  }
  arena_release(rt, mark);
  return 1 / squares;
}

// Had a row been left out, its residual would be larger by its score times df / (rows inside - df).
// Such residuals hold the error of the fit too, which the root of 1 - df / n takes out.
static double residual_scale(Runtime *rt, const Pilots *pilots, const double *residual, double df,
                             double *scratch) {
  const int n = pilots->data.x.n;
  const double corner = pilots->data.corner;
  double spare = -df;
  for (int i = 0; i < n; i++)
    spare += fabs(residual[i]) <= corner ? pilots->rows * pilots->weight[i] : 0;
  if (spare < 1)
    return corner / CORNER_PER_SCALE;
  for (int i = 0; i < n; i++)
    scratch[i] = residual[i] + larger(smaller(residual[i], corner), -corner) * df / spare;
  deviations(rt, pilots, scratch, scratch);
  return weighted_median(rt, n, scratch, pilots->weight) / NORMAL_MAD * sqrt(1 - df / pilots->rows);
}

// The z that a standard normal exceeds in size with this probability. Newton's steps on the log of
// the tail, which is concave, fall to it from this upper bound.
static double normal_threshold(double probability) {
  double z = sqrt(-2 * log(probability));
  for (int step = 0; step < 6; step++) {
    const double tail = erfc(z / sqrt(2));
    z += log(tail / probability) * tail / (sqrt(2 / acos(-1)) * exp(-z * z / 2));
  }
  return z;
}

// Least squares on the best k of p columns of noise lowers the log of the scale by about
// k log(e p / k), per residual. A shrunken fit gains less, and each pays this share of that.
static const double PRICE_SHARE = 2.0 / 3;

// Replaces `best` by the best fit on a short path; false if the data have no fit.
static bool fit_pilot(Runtime *rt, const Pilots *pilots, PilotFit *best) {
  const Design design = design_of_data(rt, &pilots->data, pilots->settings);
  FitStatus status;
  Model *model = design.bad_column < 0 ? model_of_design(rt, &design, &status) : NULL;
  if (!model)
    return false;
  const int n = pilots->data.x.n;
  const double p = larger(pilots->data.x.p, 1);
  const double most = smaller(smaller(pilots->rows / 2, p), 2.0 * best->size + REACH);
  const double noise = NORMAL_SCORE * pilots->data.corner / CORNER_PER_SCALE / sqrt(pilots->rows);
  double *residual = RESERVE(rt, double, n), *scratch = RESERVE(rt, double, n);
  double reached = model_restart(rt, model, 0);
  const int first = (int)larger(ceil(log(2 * most) / log(GROWTH)), 0);
  for (int k = first; k >= 0; k--) {
    const double lambda = noise * normal_threshold(most / pow(GROWTH, k) / p);
    const int size = path_step(rt, model, &reached, lambda).coefficients.count;
    for (int i = 0; i < n; i++)
      residual[i] = pilots->response[i] - design.y_center - model->eta[i];
    const double scale =
        residual_scale(rt, pilots, residual, size + pilots->settings->intercept, scratch);
    const double price =
        PRICE_SHARE * size * (1 + log(p / larger(size, 1))) / larger(pilots->rows - size, 1);
    const double earned = log(best->scale / scale), paid = price - best->price;
    if (k == first || earned > paid) {
      *best = (PilotFit){scale, price, best->residual, size};
      vector_copy(n, residual, best->residual);
    } else if (size > 2 * best->size + EXCESS && earned < NOISE_EARNS * paid) {
      break;
    }
  }
  return true;
}

static double settle_scale(Runtime *rt, Pilots *pilots, double own) {
  const int n = pilots->data.x.n;
  double *tame = RESERVE(rt, double, n), scale = own;
  PilotFit best = {own, 0, RESERVE(rt, double, n), 0};
  vector_copy(n, pilots->response, best.residual);
  pilots->rows = effective_rows(rt, pilots);
  pilots->data.weights = tame;
  const ArenaMark mark = arena_mark(rt);
  for (int pilot = 0; pilot < MOST_PILOTS; pilot++) {
    const double last = scale;
    pilots->data.corner = CORNER_PER_SCALE * last;
    deviations(rt, pilots, best.residual, tame);
    for (int i = 0; i < n; i++)
      tame[i] = tame[i] <= WILD_RESIDUAL * last ? pilots->weight[i] : 0;
    if (vector_is_zero(n, tame) || !fit_pilot(rt, pilots, &best))
      break;
    arena_release(rt, mark);
    scale = smaller(larger(best.scale, LEAST_SHARE * own), own);
    if (scale > (1 - SETTLED) * last)
      break;
  }
  return scale;
}

PilotScale pilot_scale(Runtime *rt, const Data *data, const FitSettings *settings, double wildest) {
  const int n = data->x.n;
  Pilots pilots = {*data, settings, RESERVE(rt, double, n), design_weights(rt, data), 0};
  double *distance = RESERVE(rt, double, n), *untied = RESERVE(rt, double, n), farthest = 0;
  for (int i = 0; i < n; i++)
    pilots.response[i] = data->y[i] - (data->offset ? data->offset[i] : 0);
  const double center = deviations(rt, &pilots, pilots.response, distance);
  for (int i = 0; i < n; i++) {
    untied[i] = distance[i] > 0 ? pilots.weight[i] : 0;
    farthest = larger(farthest, pilots.weight[i] > 0 ? distance[i] : 0);
  }
  const double mad = weighted_median(rt, n, distance, pilots.weight) / NORMAL_MAD;
  // Where over half of the responses are equal, the others give the scale; with none, any will do.
  const double own = mad > 0 ? mad : farthest > 0 ? weighted_median(rt, n, distance, untied) : 1;
  if (farthest > wildest * own)
    return (PilotScale){center, own, NAN};
  return (PilotScale){center, own, mad > 0 ? settle_scale(rt, &pilots, own) : own};
}
