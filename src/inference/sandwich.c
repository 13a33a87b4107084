#include "inference/sandwich.h"

#include "linalg/inverse.h"
#include "runtime/order.h"

// p'(v t) / t + ridge, for a group of this rank and norm that has column j
static double lqa_weight(const Tuned *tuned, int j, int rank, double norm) {
  const FitSettings *settings = tuned->settings;
  const double lambda = tuned->lambda * settings_factor(settings, j) * sqrt(rank);
  if (lambda == 0)
    return 0;
  if (norm == 0)
    return INFINITY;
  const Penalty penalty = penalty_make(settings->penalty.kind, tuned->a, tuned->curvature);
  const double ridge =
      settings->penalty.alpha < 1 ? (1 - settings->penalty.alpha) * lambda / tuned->y_scale : 0;
  return curve_slope(&penalty, settings->penalty.alpha * lambda, norm) / norm + ridge;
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
  const double *gram;  // M in any units, padded_stride(count) apart; read only within groups
} Slopes;

// Of M, on the scale that was penalised.
static double metric_entry(const Slopes *slopes, ptrdiff_t stride, ptrdiff_t j, ptrdiff_t k) {
  const double *gram = slopes->gram;
  return j == k ? 1
                : gram[j + k * stride] / sqrt(gram[j + j * stride]) / sqrt(gram[k + k * stride]);
}

static double norm_of(const Slopes *slopes, ptrdiff_t stride, int rank, const int *member) {
  if (rank == 1)
    return fabs(slopes->value[*member] * slopes->scale[*member]);
  double square = 0;
  for (const int *j = member; j < member + rank; j++)
    for (const int *k = member; k < member + rank; k++)
      square += slopes->value[*j] * slopes->scale[*j] * metric_entry(slopes, stride, *k, *j) *
                slopes->value[*k] * slopes->scale[*k];
  return sqrt(larger(square, 0));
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

// For coordinates of which one is `unit` on the scale that was penalised.
static RowBlock shift_of(Runtime *rt, const Tuned *tuned, const Slopes *slopes,
                         const double *unit) {
  const ptrdiff_t stride = padded_stride(slopes->count);
  const RowBlock shift = {ALLOCATE(rt, double, (stride * slopes->count)), slopes->count,
                          slopes->count, (int)stride};
  int *member = RESERVE(rt, int, slopes->count);
  for (int first = 0; first < slopes->count; first++) {
    const int rank = members_of(tuned->settings, slopes, first, member), j = slopes->column[first];
    const double weight = is_at_bound(&tuned->settings->penalty, j, slopes->value[first])
                              ? INFINITY
                              : lqa_weight(tuned, j, rank, norm_of(slopes, stride, rank, member));
    for (const int *k = member; k < member + rank; k++)
      for (const int *i = member; i < member + rank; i++)
        if (i == k || weight < INFINITY)
          block_column(&shift, *k)[*i] =
              weight * metric_entry(slopes, stride, *i, *k) * unit[*i] * unit[*k];
    runtime_poll(rt, 8.0 * rank * rank);
  }
  return shift;
}

// Under the rows' own weights, where the information has the loss's curvature.
static double *plain_gram(Runtime *rt, const Information *information, bool centred) {
  const Submodel *model = information->model;
  const Matrix *x = &model->data->x;
  const ptrdiff_t stride = padded_stride(model->count);
  double *center = ALLOCATE(rt, double, x->p), *mean = RESERVE(rt, double, model->count);
  columns_dots(&information->columns, model->count, model->index, model->weight, mean);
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

RowBlock sandwich_shift(Runtime *rt, const Tuned *tuned, const Information *information,
                        const double *slope, const double *scale) {
  const Submodel *model = information->model;
  const bool centred = model->intercept || model->data->family->has_baseline;
  const bool grouped = tuned->settings->penalty.group && model->count > 0;
  double *unit = RESERVE(rt, double, model->count);
  for (int k = 0; k < model->count; k++)
    unit[k] = scale[k] * information->unit[model->index[k]] / sqrt(information->curvature);
  const Slopes slopes = {model->count, model->index, slope, scale,
                         grouped ? plain_gram(rt, information, centred) : NULL};
  return shift_of(rt, tuned, &slopes, unit);
}

int sandwich_free_count(const RowBlock *shift) {
  int count = 0;
  for (int j = 0; j < shift->width; j++)
    count += block_column(shift, j)[j] < INFINITY;
  return count;
}

VECTORISED bool sandwich_covariance(Runtime *rt, const double *information, const RowBlock *shift,
                                    double *covariance) {
  const ArenaMark mark = arena_mark(rt);
  const int size = shift->width;
  Inverse bread = inverse_new(rt, size);
  const ptrdiff_t stride = bread.stride;
  double *finite = ALLOCATE(rt, double, (stride * size));
  double *sum = ALLOCATE(rt, double, (stride * size));
  for (ptrdiff_t j = 0; j < size; j++)
    for (ptrdiff_t k = 0, at = j * stride; k < size; k++, at++) {
      finite[at] = shift->values[at] < INFINITY ? shift->values[at] : 0;
      sum[at] = information[at] + (k == j ? 0 : finite[at]);
    }
  bool regular = true;
  inverse_reset(&bread, 0);
  for (int j = 0; j < size && regular; j++) {
    const double own = block_column(shift, j)[j];
    inverse_grow(&bread, j + 1);
    regular = own == INFINITY || inverse_set(&bread, sum, j, own);
    runtime_poll(rt, 2.0 * j * j);
  }
  // With B the inverse, B I B = B - B S B, which does not square the rounding in B.
  for (int j = 0; j < size && regular; j++) {
    const double *column = bread.matrix + j * stride;
    double *half = bread.scratch, *out = covariance + j * stride;
    FOR_PADDED(k, size, half[k] = 0)
    padded_multiply(size, 1, finite, stride, column, half);
    FOR_PADDED(k, size, out[k] = column[k])
    padded_multiply(size, -1, bread.matrix, stride, half, out);
    out[j] = larger(out[j], 0);
    runtime_poll(rt, 4.0 * size * size);
  }
  arena_release(rt, mark);
  return regular;
}

// (u - v)' M (u - v), where v may be NULL for 0
static double quadratic_form(int p, const double *matrix, const double *u, const double *v) {
  double sum = 0;
  for (ptrdiff_t j = 0; j < p; j++)
    for (ptrdiff_t k = 0; k < p; k++)
      sum += (u[j] - (v ? v[j] : 0)) * matrix[k + j * p] * (u[k] - (v ? v[k] : 0));
  return sum;
}

double sandwich_moment_errors(Runtime *rt, const Tuned *tuned, int p, double n, const double *xx,
                              const double *least_squares, double mean_rss, const double *slopes,
                              double *errors) {
  const ArenaMark mark = arena_mark(rt);
  const ptrdiff_t stride = padded_stride(p);
  double *information = ALLOCATE(rt, double, p *stride), *scale = RESERVE(rt, double, p);
  double *covariance = RESERVE(rt, double, p *stride);
  Tuned scaled = *tuned;
  const double curvature = tuned->settings->penalty.curvature;
  scaled.curvature = isnan(curvature) ? 1 : curvature;
  if (tuned->settings->penalty.alpha < 1)
    scaled.y_scale = sqrt(mean_rss + quadratic_form(p, xx, least_squares, NULL));
  for (ptrdiff_t j = 0; j < p; j++) {
    scale[j] = settings_scaled(tuned->settings, (int)j) ? sqrt(xx[j + j * p]) : 1;
    vector_copy(p, xx + j * p, information + j * stride);
  }
  const Slopes all = {p, identity_order(rt, p), slopes, scale, information};
  const RowBlock shift = shift_of(rt, &scaled, &all, scale);
  const double df = n - tuned->settings->intercept - sandwich_free_count(&shift);
  const bool found = df > 0 && sandwich_covariance(rt, information, &shift, covariance);
  const double dispersion_by_n = (mean_rss + quadratic_form(p, xx, slopes, least_squares)) / df;
  for (ptrdiff_t j = 0; j < p; j++)
    errors[j] = found ? sqrt(dispersion_by_n * covariance[j + j * stride]) : NAN;
  arena_release(rt, mark);
  return found ? df : NAN;
}
