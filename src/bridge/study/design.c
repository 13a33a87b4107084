#include "bridge/study/design.h"

#include "bridge/settings.h"
#include "runtime/vector.h"

#include <limits.h>

Sampling read_design(Runtime *rt, SEXP design) {
  static const char *const laws[] = {"normal",   "t",    "laplace",  "logistic",
                                     "supplied", "wild", "observed", NULL};
  Sampling read = {.p = list_int(design, "p"),
                   .family = read_family(design),
                   .intercept = list_flag(design, "intercept"),
                   .baseline = list_double(design, "baseline"),
                   .errors = (ErrorLaw)list_choice(design, "errors", laws),
                   .sigma = list_double(design, "sigma"),
                   .df = list_double(design, "df"),
                   .mixing = {list_doubles(design, "shared"), list_doubles(design, "own"),
                              list_ints(design, "shared_by")},
                   .dispersion = list_double(design, "dispersion"),
                   .root = list_doubles(design, "root"),
                   .x = list_doubles(design, "x"),
                   .weights = list_doubles(design, "weights"),
                   .offset = list_doubles(design, "offset"),
                   .x_mean = list_doubles(design, "x_mean"),
                   .x_spread = list_doubles(design, "x_spread")};
  design_prepare(rt, &read);
  return read;
}

Batch read_batch(SEXP batch) {
  return (Batch){.first = {.seed = list_int(batch, "seed"),
                           .n = list_double(batch, "n"),
                           .index = list_int(batch, "first"),
                           .errors = list_doubles(batch, "errors")},
                 .count = list_int(batch, "count")};
}

// arguments: design, batch, truths. The first replicate's x, if random, and a y for each truth.
void ffi_study_rows(Runtime *rt, SEXP arguments, SEXP result) {
  const Sampling design = read_design(rt, list_get(arguments, "design"));
  const Batch batch = read_batch(list_get(arguments, "batch"));
  const Rows rows = draw_rows(rt, &design, &batch.first);
  SEXP truths = list_get(arguments, "truths");
  if (!design.x) {
    double *x = put_matrix(result, "x", rows.n, design.p);
    vector_copy((ptrdiff_t)rows.n * design.p, rows.x, x);
  }
  double *y = put_matrix(result, "y", rows.n, Rf_ncols(truths));
  for (ptrdiff_t t = 0; t < Rf_ncols(truths); t++)
    rows_response(&design, &rows, REAL_RO(truths) + t * design.p, y + t * rows.n);
}

// arguments: design, batch. The first replicate's moments of (x, e).
void ffi_study_moments(Runtime *rt, SEXP arguments, SEXP result) {
  const Sampling design = read_design(rt, list_get(arguments, "design"));
  const Batch batch = read_batch(list_get(arguments, "batch"));
  const int size = design.p + 1;
  Moments moments = {.mean = put_doubles(result, "mean", size)};
  moments.spread = put_matrix(result, "spread", size, size);
  draw_moments(rt, &design, &batch.first, &moments);
}

// Seeds for R's own generator from each replicate: for its errors, estimators and losses.
SEXP ffi_study_seeds(SEXP arguments) {
  enum { SEED_USES = 3 };
  const Batch batch = read_batch(arguments);
  SEXP seeds = Rf_allocMatrix(INTSXP, SEED_USES, batch.count);
  for (ptrdiff_t i = 0; i < batch.count; i++) {
    const Replicate replicate = batch_replicate(&batch, (int)i);
    Stream stream = stream_open(&replicate, PURPOSE_R_CODE);
    for (int use = 0; use < SEED_USES; use++)
      INTEGER(seeds)[SEED_USES * i + use] = (int)(stream_uniform(&stream) * INT_MAX);
  }
  return seeds;
}
