#include "inference/noise.h"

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

double noise_selected(Runtime *rt, Information *information, const Clusters *clusters, double level,
                      const double *threshold, double *variances) {
  const ArenaMark mark = arena_mark(rt);
  const Submodel *model = information->model;
  const int n = information->loss->n;
  information_evaluate(information);
  const double *square = squared_scores(rt, information), total = vector_sum(n, square);
  double *scratch = RESERVE(rt, double, n), expected = 0;
  for (int k = 0; k < model->count; k++) {
    const int j = model->index[k];
    const double variance = clusters ? clustered_variance(information, clusters, j, scratch)
                                     : columns_square(&information->columns, j, square, total);
    if (variances)
      variances[k] = variance;
    const double limit = level * threshold[k];
    expected += limit == 0 ? 1 : variance > 0 ? erfc(limit / sqrt(2 * variance)) : 0;
    runtime_poll(rt, 4 * (clusters ? n : matrix_column_cost(&model->data->x)));
  }
  arena_release(rt, mark);
  return expected;
}
