#include "hedge/robust.h"

#include "hedge/scores.h"
#include "inference/influence.h"
#include "linalg/eigen.h"
#include "linalg/triangle.h"

// A variance below this share of the mean one is rounding.
static const double LEAST_VARIANCE_SHARE = 1e-12;

// The shape has the square of the variances' range, and its elimination must keep some digits. So
// larger variances are cut to this multiple of the least, and are all but left alone anyway.
static const double WIDEST_RANGE = 1e3;

// No coefficient is moved more than this multiple of the way to a submodel: to its mirror image.
static const double FARTHEST_PULL = 2;

// A symmetric matrix: the sum of value_k v_k v_k', over the columns v_k of `axes`.
typedef struct {
  RowBlock axes;
  double *values;
} Spectrum;

// Destroys the matrix.
static Spectrum spectrum_of(Runtime *rt, const RowBlock *matrix) {
  double *values = RESERVE(rt, double, matrix->width);
  return (Spectrum){symmetric_eigen(rt, matrix, values), values};
}

// Rows whose cross-product is the matrix to this power, on the axes whose values are positive.
static RowBlock power_root(Runtime *rt, const Spectrum *spectrum, double power) {
  const RowBlock rows = block_transposed(rt, &spectrum->axes);
  double *factor = RESERVE(rt, double, rows.height);
  for (int k = 0; k < rows.height; k++)
    factor[k] = spectrum->values[k] > 0 ? pow(spectrum->values[k], power / 2) : 0;
  block_scale_rows(&rows, factor);
  return rows;
}

static double block_trace(const RowBlock *matrix) {
  double sum = 0;
  for (int j = 0; j < matrix->width; j++)
    sum += block_column(matrix, j)[j];
  return sum;
}

// Too small a variance only shrinks less, and two kinds of family need that margin. Most of a
// robust loss's meat is clipped scores, from which the fit takes nothing. And overdispersed counts
// at rows of high leverage bias the slopes toward zero, to which shrinking adds.
static bool keeps_plain_meat(const Family *family) {
  return !family->quadratic && !family->misclassified && !family->has_baseline;
}

// The slopes' part of B^-1/2 meat B^-1/2, where B = I - fitted is the meat's mean under the model.
// Along an axis that the fit passes through, as a level of one row is, the residuals say nothing.
// It gets the mean variance of the others, of which there are `*seen`.
static RowBlock unbiased_meat(Runtime *rt, const Submodel *model, const ScoreSums *sums,
                              double *seen) {
  const int p = model->count;
  Spectrum left = spectrum_of(rt, &sums->fitted);
  const int size = sums->meat.width;
  Spectrum pinned = {left.axes, RESERVE(rt, double, size)};
  for (int k = 0; k < size; k++) {
    pinned.values[k] = left.values[k] >= 1 - PINNED_GAP;
    left.values[k] = pinned.values[k] ? 0 : 1 - left.values[k];
  }
  const RowBlock half = power_root(rt, &left, keeps_plain_meat(model->data->family) ? 0 : -0.5);
  RowBlock boost = block_cross(rt, &half, &half), blind = power_root(rt, &pinned, 1);
  boost.width = blind.width = p;
  const RowBlock product = block_cross(rt, &sums->meat, &boost);
  const RowBlock meat = block_cross(rt, &boost, &product), unseen = block_cross(rt, &blind, &blind);
  *seen = p - block_trace(&unseen);
  const double mean = *seen > PINNED_GAP ? block_trace(&meat) / *seen : 0;
  for (int j = 0; j < p; j++)
    vector_add(p, mean, block_column(&unseen, j), block_column(&meat, j));
  return meat;
}

// Even errors would scatter the variances too, by `noise` in the sum of their squared relative
// deviations. So their logarithms keep only the share of their scatter that exceeds it. The level
// is then set so that the raw variances over the new ones have the mean 1.
static void even_out(int p, double noise, double *variances) {
  const double mean = vector_sum(p, variances) / p;
  double centre = 0, scatter = 0, log_scatter = 0, level = 0;
  for (int k = 0; k < p; k++) {
    variances[k] = larger(variances[k] / mean, LEAST_VARIANCE_SHARE);
    centre += log(variances[k]) / p;
  }
  for (int k = 0; k < p; k++) {
    scatter += pow(variances[k] - 1, 2);
    log_scatter += pow(log(variances[k]) - centre, 2);
  }
  // The first shows a loud direction, and the second a quiet one.
  const double kept = 1 - noise / larger(larger(scatter, log_scatter), noise);
  for (int k = 0; k < p; k++)
    level += pow(variances[k], 1 - kept) / p;
  for (int k = 0; k < p; k++)
    variances[k] = mean * level * pow(variances[k], kept);
}

// The triangle T for which slopes that are wrong by d have the model error |T d|^2. It is the root
// of least squares' information, in the coordinates of this one.
static RowBlock error_root(Runtime *rt, const Information *information) {
  Submodel model = *information->model;
  Data data = *model.data;
  if (data.family->quadratic)
    return (RowBlock){information->root.values, model.count, model.count, information->root.stride};
  model.intercept |= data.family->has_baseline;
  data.family = quadratic_family();
  model.data = &data;
  Information linear = information_new(rt, &model);
  information_update(rt, &linear);
  information_factor(rt, &linear, NULL);
  for (int k = 0; k < model.count; k++)
    for (int i = 0, j = model.index[k]; i <= k; i++)
      block_column(&linear.root, k)[i] *= information->unit[j] / linear.unit[j];
  return (RowBlock){linear.root.values, model.count, model.count, linear.root.stride};
}

// From the covariance where the information is the identity, to that where model error is a length.
static Spectrum error_spectrum(Runtime *rt, const Information *information, const RowBlock *metric,
                               const Spectrum *whitened) {
  const RowBlock rows = power_root(rt, whitened, 1);
  block_backward(rt, information->root.values, information->root.stride, &rows);
  const RowBlock across = block_new(rt, rows.width, rows.width);
  for (int k = 0; k < rows.width; k++)
    for (int i = 0; i <= k; i++)
      block_column(&across, i)[k] = block_column(metric, k)[i];
  const RowBlock slopes = block_transposed(rt, &rows), errors = block_cross(rt, &slopes, &across);
  const RowBlock covariance = block_cross(rt, &errors, &errors);
  return spectrum_of(rt, &covariance);
}

// Rows whose cross-product is this power of the covariance, back in the slopes' coordinates.
static RowBlock slope_root(Runtime *rt, const Spectrum *errors, const RowBlock *metric,
                           double power) {
  const RowBlock rows = power_root(rt, errors, power);
  block_backward(rt, metric->values, metric->stride, &rows);
  return rows;
}

static RowBlock free_columns(Runtime *rt, const RowBlock *rows, const int *term) {
  RowBlock chosen = block_new(rt, rows->height, rows->width);
  chosen.width = 0;
  for (int j = 0; j < rows->width; j++)
    if (term[j])
      vector_copy(rows->height, block_column(rows, j), block_column(&chosen, chosen.width++));
  return chosen;
}

// The proof holds for any multiple of the shape. Near a submodel the hedge goes shape^-1 covariance
// of the way to it, and gains most if that is 1 on average. 0 if the shape is singular.
static double shape_multiple(Runtime *rt, const RowBlock *covariance_root,
                             const RowBlock *shape_root, const int *term) {
  const RowBlock rows = free_columns(rt, covariance_root, term);
  if (rows.width == 0)
    return 0;
  const RowBlock shape_rows = free_columns(rt, shape_root, term);
  const RowBlock shape = block_cross(rt, &shape_rows, &shape_rows);
  if (triangle_factor(rt, shape.width, shape.stride, shape.values, shape.values) < shape.width)
    return 0;
  block_forward(rt, shape.values, shape.stride, &rows);
  const RowBlock pulls = block_cross(rt, &rows, &rows);
  const double mean = block_trace(&pulls) / pulls.width;
  return larger(mean, symmetric_eigen_range(rt, &pulls).most / FARTHEST_PULL);
}

static const double *cross_product(Runtime *rt, const RowBlock *rows, double factor) {
  double *product = ALLOCATE(rt, double, ((ptrdiff_t)rows->width * rows->width));
  triangle_add_cross(rt, rows->width, rows->width, factor, rows->height, rows->values, rows->stride,
                     product);
  return product;
}

// Returns the variances' unit, which is the least of them.
static double limit_range(int p, double *variances) {
  double least = INFINITY, most = 0;
  for (int k = 0; k < p; k++) {
    least = smaller(least, variances[k]);
    most = larger(most, variances[k]);
  }
  least = larger(least, most * LEAST_VARIANCE_SHARE);
  for (int k = 0; k < p; k++)
    variances[k] = smaller(larger(variances[k] / least, 1), WIDEST_RANGE);
  return least;
}

FullModel robust_model(Runtime *rt, const Information *information, const Clusters *clusters,
                       double y_unit, const HedgeSettings *settings) {
  const int p = information->model->count;
  FullModel full = {.p = p, .risk = p};
  const ScoreSums sums = sum_scores(rt, information, clusters, y_unit);
  double seen;
  const RowBlock meat = unbiased_meat(rt, information->model, &sums, &seen);
  if (!(block_trace(&meat) > 0 && sums.trace > 0))
    return full;
  // For a normal u, the entries of u u' have variances that sum to (tr C)^2 + tr C^2.
  const double noise = (sums.squared_trace + sums.square) * pow(seen / sums.trace, 2);
  const Spectrum whitened = spectrum_of(rt, &meat);
  even_out(p, noise, whitened.values);

  const RowBlock metric = error_root(rt, information);
  const Spectrum errors = error_spectrum(rt, information, &metric, &whitened);
  const double total = vector_sum(p, errors.values), unit = limit_range(p, errors.values);
  const RowBlock covariance = slope_root(rt, &errors, &metric, 1);
  const RowBlock shape = slope_root(rt, &errors, &metric, 2);
  const double multiple = shape_multiple(rt, &covariance, &shape, settings->term);
  if (multiple == 0)
    return full;
  full.covariance = cross_product(rt, &covariance, 1);
  full.shape = cross_product(rt, &shape, multiple);
  full.dispersion = unit;
  full.df = sums.trace * sums.trace / sums.square * sums.trace / seen; // Satterthwaite's
  full.risk = multiple * total / unit;
  return full;
}
