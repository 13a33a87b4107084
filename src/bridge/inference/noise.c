#include "inference/noise.h"
#include "bridge/inference/read.h"

// arguments: those of read_information() and read_clusters(); the center and scale of every column;
// a threshold for each of the submodel's; fits, as columns, slopes, constant and level; and
// whether to return the scores' variances
void ffi_noise(Runtime *rt, SEXP arguments, SEXP result) {
  Information information = read_information(rt, arguments);
  const Data *data = information.model->data;
  const Clusters *clusters = read_clusters(rt, arguments);
  const double *scale = list_doubles(arguments, "scale");
  for (int k = 0; k < information.model->count; k++) {
    const int j = information.model->index[k];
    information.center[j] = list_doubles(arguments, "center")[j];
    information.unit[j] = 1 / scale[j];
  }
  const Columns raw = columns_unscaled(rt, &data->x, ALLOCATE(rt, double, data->x.p));
  const int count = Rf_length(list_get(arguments, "columns"));
  const int *columns = list_positions(rt, arguments, "columns");
  const int fits = Rf_length(list_get(arguments, "level"));
  const int kept = list_flag(arguments, "variances") ? information.model->count : 0;
  double *expected = put_doubles(result, "expected", fits);
  double *variances = put_matrix(result, "variances", kept, fits);
  for (ptrdiff_t k = 0; k < fits; k++) {
    const double *slopes = count > 0 ? list_doubles(arguments, "slopes") + k * count : NULL;
    columns_combine(&raw, count, columns, slopes, list_doubles(arguments, "constant")[k],
                    information.eta);
    if (data->offset)
      vector_add(data->x.n, 1, data->offset, information.eta);
    expected[k] = noise_selected(rt, &information, clusters, list_doubles(arguments, "level")[k],
                                 list_doubles(arguments, "threshold"),
                                 kept > 0 ? variances + k * kept : NULL);
  }
}
