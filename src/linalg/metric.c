#include "linalg/metric.h"

bool metric_set(Runtime *rt, const Metric *metric, const double *gram, ptrdiff_t stride) {
  const int size = metric->size;
  for (ptrdiff_t j = 0; j < size; j++)
    vector_copy(j + 1, gram + j * stride, metric->root + j * size);
  return triangle_factor(rt, size, size, metric->root, metric->root) == size;
}

Metric metric_of_gram(Runtime *rt, int size, const double *gram, ptrdiff_t stride) {
  const Metric metric = {
      .size = size, .copies = 1, .root = RESERVE(rt, double, (ptrdiff_t)size *size)};
  metric_set(rt, &metric, gram, stride);
  return metric;
}

// With u = mean / scale, (I - shrink u u')^2 = I - u u'.
Metric metric_of_disjoint(Runtime *rt, int size, const double *square, const double *mean) {
  double *scale = RESERVE(rt, double, size), *u = RESERVE(rt, double, size);
  for (int j = 0; j < size; j++)
    u[j] = mean[j] / (scale[j] = sqrt(square[j]));
  return (Metric){size, 1, NULL, scale, u, 1 / (1 + sqrt(1 - vector_dot(size, u, u)))};
}

// (I - shrink u u') x, or its inverse times x
static void reflect(const Metric *metric, bool inverse, double *x) {
  const double shrink = metric->shrink, along = vector_dot(metric->size, metric->u, x);
  vector_add(metric->size, along * (inverse ? shrink * shrink / (1 - shrink) : -shrink), metric->u,
             x);
}

static void rescale(const Metric *metric, bool inverse, double *x) {
  for (int j = 0; j < metric->size; j++)
    x[j] = inverse ? x[j] / metric->scale[j] : x[j] * metric->scale[j];
}

// Most groups are a few columns, too short to repay a vector loop or a call.
INLINE void apply_root(int size, const double *root, bool transposed, bool inverse, double *x) {
  for (ptrdiff_t step = 0; step < size; step++) {
    const ptrdiff_t j = transposed == inverse ? step : size - 1 - step;
    const double *column = root + j * size;
    const double pivot = !inverse ? column[j] : column[j] != 0 ? 1 / column[j] : 0;
    if (transposed) {
      const double rest = short_dot((int)j, column, x);
      x[j] = inverse ? (x[j] - rest) * pivot : x[j] * pivot + rest;
    } else {
      const double factor = inverse ? -x[j] * pivot : x[j];
      x[j] *= pivot;
      for (int i = 0; i < j; i++)
        x[i] += factor * column[i];
    }
  }
}

INLINE void apply(const Metric *metric, bool transposed, bool inverse, double *x) {
  if (!metric || (metric->size == 1 && *metric->root == 1))
    return;
  for (int copy = 0; copy < metric->copies; copy++, x += metric->size)
    if (metric->root) {
      apply_root(metric->size, metric->root, transposed, inverse, x);
    } else {
      (transposed == inverse ? rescale : reflect)(metric, inverse, x);
      (transposed == inverse ? reflect : rescale)(metric, inverse, x);
    }
}

VECTORISED void metric_whiten(const Metric *metric, double *x) {
  apply(metric, false, false, x);
}

VECTORISED void metric_unwhiten(const Metric *metric, double *x) {
  apply(metric, false, true, x);
}

VECTORISED void metric_unwhiten_dual(const Metric *metric, double *x) {
  apply(metric, true, false, x);
}

VECTORISED void metric_whiten_dual(const Metric *metric, double *x) {
  apply(metric, true, true, x);
}
