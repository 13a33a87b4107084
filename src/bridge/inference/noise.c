#include "inference/noise.h"
#include "bridge/inference/read.h"

// arguments: those of read_information() and read_clusters(); the center and scale of every column;
// the rise, fall and (for groups, whose variances are returned) others of Noise; fits, as columns,
// slopes, constant and level; and for each fit, the two counts that are `enough` to end the work
void ffi_noise(Runtime *rt, SEXP arguments, SEXP result) {
  Information information = read_information(rt, arguments);
  const Data *data = information.model->data;
  const double *scale = list_doubles(arguments, "scale");
  for (int k = 0; k < information.model->count; k++) {
    const int j = information.model->index[k];
    information.center[j] = list_doubles(arguments, "center")[j];
    information.unit[j] = 1 / scale[j];
  }
  const Noise noise = {read_clusters(rt, arguments), noise_terms(rt, &information),
                       list_doubles(arguments, "rise"), list_doubles(arguments, "fall"),
                       list_doubles(arguments, "others")};
  const Columns raw = columns_unscaled(rt, &data->x, ALLOCATE(rt, double, data->x.p));
  const int count = Rf_length(list_get(arguments, "columns"));
  const int *columns = list_positions(rt, arguments, "columns");
  const int fits = Rf_length(list_get(arguments, "level"));
  const int kept = noise.others ? information.model->count : 0;
  double *expected = put_matrix(result, "expected", 2, fits);
  double *variances = put_matrix(result, "variances", kept, fits);
  for (ptrdiff_t k = 0; k < fits; k++) {
    const double *slopes = count > 0 ? list_doubles(arguments, "slopes") + k * count : NULL;
    columns_combine(&raw, count, columns, slopes, list_doubles(arguments, "constant")[k],
                    information.eta);
    if (data->offset)
      vector_add(data->x.n, 1, data->offset, information.eta);
    noise_selected(rt, &information, &noise, list_doubles(arguments, "level")[k], expected + 2 * k,
                   kept > 0 ? variances + k * kept : NULL);
    const double *enough = list_doubles(arguments, "enough") + 2 * k;
    if (!noise.others && expected[2 * k] >= enough[0] && expected[2 * k + 1] >= enough[1])
      break;
  }
}
