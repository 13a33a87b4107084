// Logistic regression.
#include "loss/loss.h"

#include "runtime/elementary.h"

typedef struct {
  Loss loss;
  double even_weight; // of every row that has any; 0 if they differ
} Binomial;

// So many factors of at most 2 have a product that is a double.
enum { MOST_FACTORS = 1000 };

// The weighted sum of log(1 + e). Under even weights it is the logarithm of one product, which is
// kept less 1 so that a tiny sum has all its digits.
INLINE double sum_of_logs(const Binomial *own, int count, const double *weight, const double *e) {
  double part[LANES] = {0}, all = 0;
  if (own->even_weight == 0) {
    FOR_ROWS(i, lane, count, part[lane] += weight[i] * simd_log1p(e[i]))
    return lanes_sum(part);
  }
  const double unit = 1 / own->even_weight;
  FOR_ROWS(i, lane, count, const double term = weight[i] * unit * e[i];
           part[lane] = part[lane] * (1 + term) + term)
  for (int lane = 0; lane < LANES; lane++)
    all = all * (1 + part[lane]) + part[lane];
  return own->even_weight * log1p(all);
}

// With e = exp(-|eta|), the rarer outcome has probability e / (1 + e). Working with it keeps the
// score and the loss accurate for a row that is fitted almost surely.
VECTORISED static double binomial_evaluate(Loss *loss, const double *eta, double *score) {
  const double *y = loss->y, *weight = loss->weight;
  double *curvature = loss->curvature, sum = 0;
  for (int first = 0, last; first < loss->n; first = last) {
    last = first + smaller_int(MOST_FACTORS, loss->n - first);
    SIMD for (int i = first; i < last; i++) curvature[i] = simd_exp(-fabs(eta[i]));
    sum += sum_of_logs((const Binomial *)loss, last - first, weight + first, curvature + first);
    SIMD_REDUCE(+ : sum)
    for (int i = first; i < last; i++) {
      const double size = fabs(eta[i]), sign = copysign(1, eta[i]);
      const double e = curvature[i], likely = 1 / (1 + e), rare = e * likely;
      const double rare_share = 0.5 * (1 + sign) - sign * y[i];
      score[i] = weight[i] * sign * (rare - rare_share);
      curvature[i] = weight[i] * rare * likely;
      sum += weight[i] * rare_share * size;
    }
  }
  return sum - loss->saturated;
}

static double even_weight(const Loss *loss) {
  double even = 0;
  for (int i = 0; i < loss->n; i++) {
    if (even > 0 && loss->weight[i] > 0 && loss->weight[i] != even)
      return 0;
    even = larger(even, loss->weight[i]);
  }
  return even >= DBL_MIN ? even : 0;
}

static double x_log_x(double x) {
  return x > 0 && x != 1 ? x * log(x) : 0;
}

static Loss *make(Runtime *rt, const Data *data, Loss *loss) {
  Binomial *own = RESERVE(rt, Binomial, 1);
  *own = (Binomial){*loss, even_weight(loss)};
  loss = &own->loss;
  const double *y = loss->y, *weight = loss->weight, mean = vector_dot(loss->n, weight, y);
  for (int i = 0; i < loss->n; i++)
    loss->constant -= weight[i] * (x_log_x(y[i]) + x_log_x(1 - y[i]));
  loss->is_amount = loss->constant > 0; // some response is a share
  loss->saturated = loss->constant;
  loss->start = mean > 0 && mean < 1 ? log(mean / (1 - mean)) : 0;
  if (data->offset)
    loss->start -= vector_dot(loss->n, weight, data->offset);
  loss->evaluate = binomial_evaluate;
  return loss;
}

// The error is logistic.
static double respond(double eta, double error) {
  return eta + error > 0;
}

static double misclassified(Loss *loss, const double *eta) {
  double sum = 0;
  for (int i = 0; i < loss->n; i++)
    sum += loss->weight[i] * (eta[i] > 0 ? 1 - loss->y[i] : loss->y[i]);
  return sum;
}

const Family binomial_family = {.name = "binomial",
                                .can_separate = true,
                                .loss = make,
                                .respond = respond,
                                .misclassified = misclassified};
