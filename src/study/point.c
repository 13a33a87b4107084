#include "study/point.h"

const Point *usable_point(const Fit *fit) {
  const Point *point = fit->status == FIT_OK ? &fit->points[fit->chosen] : NULL;
  return point && point->status == POINT_CONVERGED && !point->separated ? point : NULL;
}

void point_slopes(const Point *point, int p, double *slopes) {
  vector_zero(p, slopes);
  for (int k = 0; k < point->coefficients.count; k++)
    slopes[point->coefficients.column[k]] = point->coefficients.value[k];
}

Information rows_information(Runtime *rt, const Data *data, bool intercept, int count,
                             const int *index) {
  const int n = data->x.n;
  double *weight = RESERVE(rt, double, n), *copies = RESERVE(rt, double, n);
  for (int i = 0; i < n; i++) {
    weight[i] = (data->weights ? data->weights[i] : 1) / n;
    copies[i] = 1;
  }
  Submodel *model = RESERVE(rt, Submodel, 1);
  *model = (Submodel){.data = data,
                      .weight = weight,
                      .count = count,
                      .index = index,
                      .intercept = intercept,
                      .copies = copies};
  return information_new(rt, model);
}

Information point_information(Runtime *rt, const Data *data, bool intercept, const Point *point) {
  Information information =
      rows_information(rt, data, intercept, point->coefficients.count, point->coefficients.column);
  const Columns columns = columns_unscaled(rt, &data->x, information.center); // still zero
  coefficients_predict(&point->coefficients, &columns, data->offset, information.eta);
  information_update(rt, &information);
  return information;
}
