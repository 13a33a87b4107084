#include "matrix/least-squares.h"

#include "runtime/vector.h"

// The matrix sqrt(weight) * [X y].
typedef struct {
  const Columns *columns;
  int count;
  const int *index;
  const double *y;
  double *root_weight;
} Regression;

VECTORISED static void load_regression(const void *context, int k, int first, int rows,
                                       double *out) {
  const Regression *regression = context;
  const double *root_weight = regression->root_weight + first;
  if (k < regression->count)
    columns_load(regression->columns, regression->index[k], first, rows, out);
  else
    vector_copy(rows, regression->y + first, out);
  SIMD for (int i = 0; i < rows; i++) out[i] *= root_weight[i];
}

static QrSource source_of(Runtime *rt, const Columns *columns, int count, const int *index,
                          const double *weight, const double *y) {
  Regression *regression = RESERVE(rt, Regression, 1);
  *regression = (Regression){columns, count, index, y, RESERVE(rt, double, columns->x.n)};
  for (int i = 0; i < columns->x.n; i++)
    regression->root_weight[i] = sqrt(weight[i]);
  return (QrSource){columns->x.n, count + 1, load_regression, regression};
}

LeastSquares qr_least_squares(Runtime *rt, const Columns *columns, int count, const int *index,
                              const double *weight, const double *y) {
  const QrSource source = source_of(rt, columns, count, index, weight, y);
  return qr_regress(rt, &source);
}

double *columns_triangle(Runtime *rt, const Columns *columns, int count, const int *index,
                         const double *weight, const double *y) {
  const QrSource source = source_of(rt, columns, count, index, weight, y);
  return qr_triangle(rt, &source);
}
