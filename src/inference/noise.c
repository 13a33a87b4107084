#include "inference/noise.h"

enum { COLUMN_BINS = 7 };

// Of one observation in each row, which is 0 where there is none.
static double *observation_weights(Runtime *rt, const Submodel *model) {
  double *weight = ALLOCATE(rt, double, model->data->x.n);
  for (int i = 0; i < model->data->x.n; i++)
    if (model->copies[i] > 0)
      weight[i] = model->weight[i] / model->copies[i];
  return weight;
}

// The zeros of a column make one atom, so that a sparse one costs only its entries.
Atoms *noise_terms(Runtime *rt, const Information *information) {
  const Submodel *model = information->model;
  const int n = model->data->x.n;
  Atoms *terms = RESERVE(rt, Atoms, model->count);
  const double *weight = observation_weights(rt, model);
  const double count = vector_sum(n, model->copies), square = vector_dot(n, weight, model->weight);
  double *value = RESERVE(rt, double, n), *mass = RESERVE(rt, double, n);
  int *row = RESERVE(rt, int, n);
  for (int k = 0; k < model->count; k++) {
    const int j = model->index[k], entries = matrix_nonzeros(&model->data->x, j, row, value);
    const double center = information->center[j], unit = information->unit[j];
    double zeros = count, their_square = square;
    for (int e = 0; e < entries; e++) {
      value[e] = (value[e] - center) * unit * weight[row[e]];
      mass[e] = model->copies[row[e]];
      zeros -= mass[e];
      their_square -= weight[row[e]] * model->weight[row[e]];
    }
    terms[k] = atoms_of(entries, value, mass, COLUMN_BINS);
    if (zeros > 0 && their_square > 0)
      atoms_add(terms + k, -center * unit * sqrt(their_square / zeros), zeros);
    runtime_poll(rt, 20.0 * entries);
  }
  return terms;
}

// A residual is drawn as often as it counts in the score's variance. The trials of a row have two
// residuals, a success's and a failure's.
static Atoms residual_law(Runtime *rt, const Information *information) {
  const Submodel *model = information->model;
  const int n = information->loss->n, outcomes = model->within ? 2 : 1;
  const double *weight = observation_weights(rt, model), *y = model->data->y;
  double *value = ALLOCATE(rt, double, (ptrdiff_t)outcomes *n);
  double *mass = ALLOCATE(rt, double, (ptrdiff_t)outcomes *n);
  for (int i = 0; i < n; i++) {
    if (weight[i] == 0)
      continue;
    value[i] = information->score[i] / model->weight[i];
    mass[i] = weight[i] * model->weight[i];
    if (model->within) {
      value[n + i] = value[i] - y[i];
      value[i] += 1 - y[i];
      mass[n + i] = mass[i] * (1 - y[i]);
      mass[i] *= y[i];
    }
  }
  Atoms law = atoms_of(outcomes * n, value, mass, ATOMS);
  atoms_to_law(&law);
  return law;
}

// By row, the sum of the squares of its copies' scores.
static double *squared_scores(Runtime *rt, const Information *information) {
  const Submodel *model = information->model;
  double *square = ALLOCATE(rt, double, information->loss->n);
  for (int i = 0; i < information->loss->n; i++) {
    const double score = information->score[i], weight = model->weight[i];
    const double within = model->within ? weight * weight * model->within[i] : 0;
    if (model->copies[i] > 0)
      square[i] = (score * score + within) / model->copies[i];
  }
  return square;
}

static double clustered_variance(const Information *information, const Clusters *clusters, int j,
                                 double *x) {
  columns_load(&information->columns, j, 0, information->loss->n, x);
  double variance = 0;
  for (int g = 0; g < clusters->count; g++) {
    double sum = 0;
    for (int k = clusters->start[g]; k < clusters->start[g + 1]; k++)
      sum += x[clusters->order[k]] * information->score[clusters->order[k]];
    variance += sum * sum;
  }
  return variance;
}

// `spread` is what clusters multiply the score's standard deviation by.
static double chance_past(const Noise *noise, int k, const Atoms *law, double spread,
                          double limit) {
  if (limit == 0)
    return noise->others ? 0 : 0.5;
  if (!noise->others)
    return product_tail(noise->terms + k, law, limit / spread);
  const double variance = noise->terms[k].square * law->square;
  const double lacking = limit * limit / (spread * spread) - noise->others[k] * variance;
  if (!(lacking > 4 * variance)) // nearer the mean, the normal tail is no shorter
    return 0;
  const double tail = product_tail(noise->terms + k, law, copysign(sqrt(lacking), limit));
  return fmax(tail - erfc(sqrt(lacking / (2 * variance))) / 2, 0);
}

// Clusters multiply a score's variance by the ratio of its observed variances with and without
// them, in which the large residuals of a signal cancel.
void noise_selected(Runtime *rt, Information *information, const Noise *noise, double level,
                    double *expected, double *variances) {
  const ArenaMark mark = arena_mark(rt);
  const Submodel *model = information->model;
  const int n = information->loss->n;
  information_evaluate(information);
  const Atoms law = residual_law(rt, information);
  const double *square = squared_scores(rt, information), total = vector_sum(n, square);
  double *scratch = RESERVE(rt, double, n);
  for (int k = 0; k < model->count; k++) {
    const int j = model->index[k];
    double ratio = 1;
    if (noise->clusters) {
      const double apart = columns_square(&information->columns, j, square, total);
      if (apart > 0)
        ratio = clustered_variance(information, noise->clusters, j, scratch) / apart;
    }
    if (variances)
      variances[k] = ratio * noise->terms[k].square * law.square;
    if (isfinite(noise->rise[k]))
      expected[0] += chance_past(noise, k, &law, sqrt(ratio), level * noise->rise[k]);
    if (isfinite(noise->fall[k]))
      expected[1] += chance_past(noise, k, &law, sqrt(ratio), -level * noise->fall[k]);
    runtime_poll(rt, 2e4 + (noise->clusters ? 4.0 * n : 0));
  }
  arena_release(rt, mark);
}
