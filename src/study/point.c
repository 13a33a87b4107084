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

Information point_information(Runtime *rt, const Data *data, bool intercept, const Point *point) {
  const int n = data->x.n, count = point->coefficients.count, *index = point->coefficients.column;
  double *weight = RESERVE(rt, double, n);
  for (int i = 0; i < n; i++)
    weight[i] = (data->weights ? data->weights[i] : 1) / n;
  Submodel *model = RESERVE(rt, Submodel, 1);
  *model = (Submodel){
      .data = data, .weight = weight, .count = count, .index = index, .intercept = intercept};
  Information information = information_new(rt, model);
  const Columns columns = columns_unscaled(rt, &data->x, information.center); // still zero
  coefficients_predict(&point->coefficients, &columns, data->offset, information.eta);
  information_update(rt, &information);
  return information;
}
