#include "inference/sandwich.h"

#include "linalg/inverse.h"
#include "runtime/order.h"

// Of a group of this rank and norm that has column j. At zero the penalty holds it in place.
static Curvatures curvatures_of(const Tuned *tuned, CurvatureKind kind, int j, int rank,
                                double norm) {
  const PenaltySettings *settings = &tuned->settings->penalty;
  const double lambda = tuned->lambda * settings_factor(tuned->settings, j) * sqrt(rank);
  if (lambda == 0 || norm == 0)
    return (Curvatures){lambda == 0 ? 0 : INFINITY, lambda == 0 ? 0 : INFINITY};
  const Penalty penalty = penalty_make(settings->kind, tuned->a, tuned->curvature);
  const double ridge = settings->alpha < 1 ? (1 - settings->alpha) * lambda / tuned->y_scale : 0;
  return group_curvatures(&penalty, settings->alpha * lambda, ridge, norm, kind);
}

// The solver reaches a bound on its own scale, so a slope there is off by rounding.
static const double AT_BOUND = 1 - 1e-12;

static bool is_at_bound(const PenaltySettings *penalty, int j, double slope) {
  return penalty->lower &&
         (slope <= AT_BOUND * penalty->lower[j] || slope >= AT_BOUND * penalty->upper[j]);
}

// Some of a fit's slopes, with all or none of each group's.
typedef struct {
  int count;
  const int *column;
  const double *value;
  const double *scale; // value * scale was penalised
  const double *gram;  // M in any units; read only within groups
  ptrdiff_t stride;
  int blocks, width; // the linear predictors, and the coordinates of each
} Slopes;

// Of M, on the scale that was penalised.
static double metric_entry(const Slopes *slopes, ptrdiff_t j, ptrdiff_t k) {
  const double *gram = slopes->gram;
  const ptrdiff_t stride = slopes->stride;
  return j == k ? 1
                : gram[j + k * stride] / sqrt(gram[j + j * stride]) / sqrt(gram[k + k * stride]);
}

// Writes M theta to `pull`, laid out like the values, and returns the group's norm.
static double norm_of(const Slopes *slopes, int rank, const int *member, double *pull) {
  double square = 0;
  const double *value = slopes->value, *scale = slopes->scale;
  for (int block = 0; block < slopes->blocks;
       block++, value += slopes->count, pull += slopes->count)
    for (const int *j = member; j < member + rank; j++) {
      pull[*j] = 0;
      for (const int *k = member; k < member + rank; k++)
        pull[*j] += metric_entry(slopes, *k, *j) * (value[*k] * scale[*k]);
      square += value[*j] * scale[*j] * pull[*j];
    }
  return rank * slopes->blocks == 1 ? fabs(pull[*member - slopes->count]) : sqrt(larger(square, 0));
}

// Lists the slopes that share slope `first`'s group. Returns 0 if an earlier one does.
static int members_of(const FitSettings *settings, const Slopes *slopes, int first, int *member) {
  const int group = settings_group(settings, slopes->column[first]);
  int rank = 0;
  *member = first;
  if (group == 0)
    return 1;
  for (int k = 0; k < slopes->count && (rank == 0 || *member == first); k++)
    if (settings_group(settings, slopes->column[k]) == group)
      member[rank++] = k;
  return *member == first ? rank : 0;
}

// Adds `weight` times u u', where u is M theta over the norm.
static void add_along(const Slopes *slopes, int rank, const int *member, const double *u,
                      double weight, const double *unit, const RowBlock *shift) {
  for (int column = 0; column < rank * slopes->blocks; column++) {
    const int k = member[column % rank], block = column / rank;
    double *out = block_column(shift, block * slopes->width + k);
    const double factor = weight * u[block * slopes->count + k] * unit[k];
    for (int other = 0; other < slopes->blocks; other++)
      for (const int *i = member; i < member + rank; i++)
        out[other * slopes->width + *i] += factor * u[other * slopes->count + *i] * unit[*i];
  }
}

// For coordinates of which one is `unit` on the scale that was penalised.
static RowBlock shift_of(Runtime *rt, const Tuned *tuned, CurvatureKind kind, const Slopes *slopes,
                         const double *unit) {
  const int last = (slopes->blocks - 1) * slopes->width;
  const RowBlock shift = block_new(rt, last + slopes->count, last + slopes->count);
  int *member = RESERVE(rt, int, slopes->count);
  double *pull = RESERVE(rt, double, (ptrdiff_t)slopes->blocks * slopes->count);
  for (int first = 0; first < slopes->count; first++) {
    const int rank = members_of(tuned->settings, slopes, first, member), j = slopes->column[first];
    const double norm = norm_of(slopes, rank, member, pull);
    const Curvatures own = is_at_bound(&tuned->settings->penalty, j, slopes->value[first])
                               ? (Curvatures){INFINITY, INFINITY}
                               : curvatures_of(tuned, kind, j, rank * slopes->blocks, norm);
    const double weight = rank * slopes->blocks == 1 ? own.along : own.across;
    for (const int *k = member; k < member + rank; k++)
      for (const int *i = member; i < member + rank; i++)
        for (int at = 0; at <= last && (i == k || weight < INFINITY); at += slopes->width)
          block_column(&shift, at + *k)[at + *i] =
              weight * metric_entry(slopes, *i, *k) * unit[*i] * unit[*k];
    if (own.along != weight)
      add_along(slopes, rank, member, pull, (own.along - weight) / norm / norm, unit, &shift);
    runtime_poll(rt, 8.0 * rank * rank);
  }
  return shift;
}

// Under the rows' own weights, where the information has the loss's curvature.
static double *plain_gram(Runtime *rt, const Information *information, bool centred) {
  const Submodel *model = information->base;
  const Matrix *x = &model->data->x;
  const ptrdiff_t stride = padded_stride(model->count);
  double *center = ALLOCATE(rt, double, x->p), *mean = RESERVE(rt, double, model->count);
  const Columns columns = information_columns(information);
  columns_dots(&columns, model->count, model->index, model->weight, mean);
  for (int k = 0; centred && k < model->count; k++) {
    const int j = model->index[k];
    center[j] = information->center[j] + mean[k] / information->unit[j];
  }
  double *gram = RESERVE(rt, double, (stride * padded(model->count)));
  columns_gram(rt, &(Columns){*x, center, information->unit},
               &(Weighting){.diagonal = model->weight}, 0, model->count, model->index, gram,
               stride);
  return gram;
}

RowBlock sandwich_shift(Runtime *rt, const Tuned *tuned, CurvatureKind kind,
                        const Information *information, const double *slope, const double *scale) {
  const Submodel *model = information->base;
  const bool centred = model->intercept || model->data->family->has_baseline;
  const bool grouped = tuned->settings->penalty.group && model->count > 0;
  double *unit = RESERVE(rt, double, model->count);
  for (int k = 0; k < model->count; k++)
    unit[k] = scale[k] * information->unit[model->index[k]] / sqrt(information->curvature);
  const Slopes slopes = {model->count,
                         model->index,
                         slope,
                         scale,
                         grouped ? plain_gram(rt, information, centred) : NULL,
                         padded_stride(model->count),
                         information->blocks,
                         model->count + model->intercept};
  return shift_of(rt, tuned, kind, &slopes, unit);
}

RowBlock sandwich_moment_shift(Runtime *rt, const Tuned *tuned, int p, const double *xx,
                               const double *slopes) {
  double *scale = RESERVE(rt, double, p);
  for (ptrdiff_t j = 0; j < p; j++)
    scale[j] = settings_scaled(tuned->settings, (int)j) ? sqrt(xx[j + j * p]) : 1;
  return shift_of(rt, tuned, CURVATURE_LQA,
                  &(Slopes){p, identity_order(rt, p), slopes, scale, xx, p, 1, p}, scale);
}

// With B the inverse, B I B = B - B S B, which does not square the rounding in B.
VECTORISED int sandwich_variances(Runtime *rt, const RowBlock *information, const RowBlock *shift,
                                  double *variance) {
  const int size = shift->width;
  const RowBlock sum = block_new(rt, size, size);
  double *own = RESERVE(rt, double, size);
  int free_count = 0;
  for (int j = 0; j < size; j++) {
    double *column = block_column(shift, j);
    own[j] = column[j];
    free_count += own[j] < INFINITY;
    for (int k = 0; k < size; k++)
      block_column(&sum, j)[k] = block_column(information, j)[k] + (k == j ? 0 : column[k]);
    column[j] = own[j] < INFINITY ? own[j] : 0;
  }
  Inverse bread = inverse_new(rt, size);
  if (!inverse_shifted(rt, &bread, sum.values, own, size))
    return -1;
  for (int j = 0; j < size; j++) {
    const double *column = bread.matrix + j * bread.stride;
    FOR_PADDED(k, size, bread.scratch[k] = 0)
    padded_multiply(size, 1, shift->values, shift->stride, column, bread.scratch);
    variance[j] = larger(column[j] - vector_dot(size, column, bread.scratch), 0);
    runtime_poll(rt, 2.0 * size * size);
  }
  return free_count;
}
