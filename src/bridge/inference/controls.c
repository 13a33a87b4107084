#include "inference/controls.h"
#include "bridge/inference/read.h"
#include "bridge/settings.h"

// arguments: those of read_submodel() and read_clusters(); threads; and responses, forced, start,
// column, thresholds and room, as in controls.h
void ffi_controls(Runtime *rt, SEXP arguments, SEXP result) {
  SEXP listed = list_get(arguments, "responses");
  Data *responses = RESERVE(rt, Data, Rf_length(listed));
  for (int r = 0; r < Rf_length(listed); r++)
    responses[r] = read_data(VECTOR_ELT(listed, r));
  const Controls controls = {.model = read_submodel(rt, arguments),
                             .clusters = read_clusters(rt, arguments),
                             .responses = responses,
                             .response_count = Rf_length(listed),
                             .forced = list_ints(arguments, "forced"),
                             .term_count = Rf_length(list_get(arguments, "start")) - 1,
                             .start = list_positions(rt, arguments, "start"),
                             .column = list_positions(rt, arguments, "column"),
                             .response_threshold = list_doubles(arguments, "thresholds")[0],
                             .column_threshold = list_doubles(arguments, "thresholds")[1],
                             .room = list_int(arguments, "room")};
  const R_xlen_t length = ((R_xlen_t)controls.room + 1) * controls.term_count;
  int *selected = put_ints(result, WHOLE, length);
  memset(selected, 0, (size_t)length * sizeof(int));
  controls_select(rt, &controls, selected);
}
