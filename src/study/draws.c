#include "study/draws.h"

#include "linalg/triangle.h"

void design_prepare(Runtime *rt, Sampling *design) {
  if (!design->x_spread)
    return;
  double *factor = ALLOCATE(rt, double, ((ptrdiff_t)design->p * design->p));
  triangle_factor(rt, design->p, design->p, design->x_spread, factor);
  design->x_factor = factor;
}

Moments moments_new(Runtime *rt, int p) {
  const ptrdiff_t size = p + 1;
  return (Moments){RESERVE(rt, double, size), RESERVE(rt, double, (size * size))};
}

bool design_skips_rows(const Sampling *design, double n) {
  return design->family->quadratic && design->errors == ERRORS_NORMAL && n > design->p + 1;
}

// Moments of rows -------------------------------------------------------------------------------

static double centre(int n, const double *weights, const double *values, double *centred) {
  const double mean = (weights ? vector_dot(n, weights, values) : vector_sum(n, values)) / n;
  SIMD for (int i = 0; i < n; i++) centred[i] = values[i] - mean;
  return mean;
}

static void set_pair(Moments *moments, ptrdiff_t size, int j, int k, double value) {
  moments->spread[j + k * size] = moments->spread[k + j * size] = value;
}

static void copy_fixed_moments(const Sampling *design, Moments *moments) {
  const ptrdiff_t p = design->p;
  vector_copy(p, design->x_mean, moments->mean);
  for (int j = 0; j < p; j++)
    vector_copy(p, design->x_spread + j * p, moments->spread + j * (p + 1));
}

VECTORISED static void fixed_moments(Runtime *rt, const Sampling *design, const Rows *rows,
                                     Moments *moments) {
  const int n = rows->n, p = design->p;
  double *centred = RESERVE(rt, double, n), *weighted = RESERVE(rt, double, n);
  copy_fixed_moments(design, moments);
  moments->mean[p] = centre(n, design->weights, rows->e, centred);
  for (int i = 0; i < n; i++)
    weighted[i] = design->weights ? design->weights[i] * centred[i] : centred[i];
  set_pair(moments, p + 1, p, p, vector_dot(n, weighted, centred) / n);
  for (int j = 0; j < p; j++) {
    const double *column = rows->x + (ptrdiff_t)j * n, mean = design->x_mean[j];
    double sum = 0;
    SIMD_REDUCE(+ : sum)
    for (int i = 0; i < n; i++)
      sum += (column[i] - mean) * weighted[i];
    set_pair(moments, p + 1, j, p, sum / n);
    runtime_poll(rt, 3.0 * n);
  }
}

// Random columns have mean zero, so centring after the products loses no digits. In their rows, e
// follows x.
static void random_moments(Runtime *rt, int p, const Rows *rows, Moments *moments) {
  const ptrdiff_t n = rows->n, size = p + 1;
  vector_zero(size * size, moments->spread);
  triangle_add_cross(rt, p + 1, p + 1, 1.0 / rows->n, rows->n, rows->x, rows->n, moments->spread);
  for (int j = 0; j < size; j++)
    moments->mean[j] = vector_sum(n, rows->x + j * n) / rows->n;
  for (int j = 0; j < size; j++)
    vector_add(size, -moments->mean[j], moments->mean, moments->spread + j * size);
}

void rows_moments(Runtime *rt, const Sampling *design, const Rows *rows, Moments *moments) {
  const ArenaMark mark = arena_mark(rt);
  if (design->x)
    fixed_moments(rt, design, rows, moments);
  else
    random_moments(rt, design->p, rows, moments);
  arena_release(rt, mark);
}

// Moments without rows --------------------------------------------------------------------------

// The upper triangle T with spread = T'T, and the means. For standard normal columns, Bartlett's
// T has normals above the diagonal and chi variables on it. Regressors are then mixed by `root`.
static void draw_random_factor(Runtime *rt, const Sampling *design, const Replicate *replicate,
                               double *mean, double *factor) {
  const ptrdiff_t p = design->p, size = p + 1;
  const double unit = 1 / sqrt(replicate->n);
  Stream stream = stream_open(replicate, PURPOSE_MOMENTS);
  stream_normals(&stream, size, mean);
  for (int j = 0; j < size; j++) {
    stream_normals(&stream, j, factor + j * size);
    factor[j + j * size] = sqrt(stream_chi_squared(&stream, replicate->n - 1 - j));
  }
  for (ptrdiff_t j = p; j >= 0; j--) {
    double *column = factor + j * size;
    const double own = unit * (j < p ? design->root[j + j * p] : design->sigma);
    mean[j] *= own;
    for (int i = 0; i <= j; i++)
      column[i] *= own;
    for (int k = 0; k < j && j < p; k++) {
      const double share = unit * design->root[k + j * p];
      mean[j] += share * mean[k];
      vector_add(k + 1, share, factor + k * size, column);
    }
    runtime_poll(rt, (double)j * j);
  }
}

// With fixed regressors only T's last column is random: the errors' coordinates in the span of
// the centred columns, and the length of what is left.
static double draw_fixed_column(const Sampling *design, const Replicate *replicate,
                                double *column) {
  const ptrdiff_t p = design->p;
  const double unit = design->sigma / sqrt(replicate->n);
  double left = replicate->n - 1;
  Stream stream = stream_open(replicate, PURPOSE_MOMENTS);
  stream_normals(&stream, p, column);
  for (int j = 0; j < p; j++) {
    const bool spans = design->x_factor[j + j * p] > 0;
    column[j] *= spans ? unit : 0;
    left -= spans;
  }
  column[p] = unit * sqrt(stream_chi_squared(&stream, left));
  return unit * stream_normal(&stream);
}

static void draw_moments_alone(Runtime *rt, const Sampling *design, const Replicate *replicate,
                               Moments *moments) {
  const ptrdiff_t p = design->p, size = p + 1;
  if (design->x) {
    double *column = RESERVE(rt, double, size);
    copy_fixed_moments(design, moments);
    moments->mean[p] = draw_fixed_column(design, replicate, column);
    for (int j = 0; j < p; j++)
      set_pair(moments, size, j, p, vector_dot(j + 1, design->x_factor + j * p, column));
    set_pair(moments, size, p, p, vector_dot(size, column, column));
    return;
  }
  double *factor = RESERVE(rt, double, (size * size));
  draw_random_factor(rt, design, replicate, moments->mean, factor);
  // T'T. The zeros of a triangle would be two thirds of a general cross-product's work.
  for (int k = 0; k < size; k++) {
    for (int j = 0; j <= k; j++)
      set_pair(moments, size, j, k, vector_dot(j + 1, factor + j * size, factor + k * size));
    runtime_poll(rt, (double)k * k);
  }
}

void draw_moments(Runtime *rt, const Sampling *design, const Replicate *replicate,
                  Moments *moments) {
  const ArenaMark mark = arena_mark(rt);
  if (design_skips_rows(design, replicate->n)) {
    draw_moments_alone(rt, design, replicate, moments);
  } else {
    const Rows rows = draw_rows(rt, design, replicate);
    rows_moments(rt, design, &rows, moments);
  }
  arena_release(rt, mark);
}

// Rows ------------------------------------------------------------------------------------------

static double draw_error(const Sampling *design, Stream *stream) {
  if (design->errors == ERRORS_T) {
    const double z = stream_normal(stream);
    return z * sqrt((design->df - 2) / stream_chi_squared(stream, design->df));
  }
  const double u = stream_uniform(stream);
  if (design->errors == ERRORS_LAPLACE)
    return sqrt(0.5) * (u < 0.5 ? log(2 * u) : -log(2 - 2 * u));
  return sqrt(3) / acos(-1) * log(u / (1 - u));
}

static void draw_shared_errors(Runtime *rt, const Sampling *design, Stream *stream, int n,
                               double *e) {
  const SharedErrors *mixing = &design->mixing;
  double *common = RESERVE(rt, double, n);
  stream_normals(stream, n, common);
  stream_normals(stream, n, e);
  for (int i = 0; i < n; i++) {
    const double v = common[mixing->cluster[i] - 1];
    e[i] = mixing->shared[i] * (design->errors == ERRORS_WILD ? copysign(1, v) : v) +
           mixing->own[i] * e[i];
    if (design->errors == ERRORS_LOGISTIC)
      e[i] = sqrt(3) / acos(-1) * log(erfc(-e[i] * sqrt(0.5)) / erfc(e[i] * sqrt(0.5)));
  }
  runtime_poll(rt, 40.0 * n);
}

static void draw_errors(Runtime *rt, const Sampling *design, const Replicate *replicate,
                        double *e) {
  const int n = (int)replicate->n;
  if (design->errors == ERRORS_OBSERVED) {
    vector_copy(n, replicate->errors, e);
    return;
  }
  Stream stream = stream_open(replicate, PURPOSE_ERRORS);
  if (design->errors == ERRORS_SUPPLIED)
    vector_copy(n, replicate->errors, e);
  else if (design->mixing.shared)
    draw_shared_errors(rt, design, &stream, n, e);
  else if (design->errors == ERRORS_NORMAL)
    stream_normals(&stream, n, e);
  else
    for (int i = 0; i < n; i++) {
      e[i] = draw_error(design, &stream);
      runtime_poll(rt, 40);
    }
  const double *weights = design->family->has_scale ? design->weights : NULL;
  for (int i = 0; i < n; i++)
    e[i] *= weights ? design->sigma / sqrt(weights[i]) : design->sigma;
}

// z <- z T, for n rows and an upper triangle T
VECTORISED static void mix_columns(Runtime *rt, ptrdiff_t n, int size, const double *triangle,
                                   double *z) {
  for (ptrdiff_t j = size - 1; j >= 0; j--) {
    const double *shares = triangle + j * size;
    double *column = z + j * n;
    SIMD for (ptrdiff_t i = 0; i < n; i++) column[i] *= shares[j];
    for (int k = 0; k < j; k++)
      if (shares[k] != 0)
        vector_add(n, shares[k], z + k * n, column);
    runtime_poll(rt, 2.0 * n * j);
  }
}

// Given its moments, a normal sample is a uniformly random orthonormal frame times their factor.
// Gram-Schmidt on normal columns gives that frame.
VECTORISED static void match_random_moments(Runtime *rt, const Sampling *design,
                                            const Replicate *replicate, double *z) {
  const ptrdiff_t n = (ptrdiff_t)replicate->n, size = design->p + 1;
  for (int j = 0; j < size; j++) {
    double *column = z + j * n;
    centre(n, NULL, column, column);
    for (int k = 0; k < j; k++)
      vector_add(n, -vector_dot(n, z + k * n, column) / n, z + k * n, column);
    const double scale = sqrt(n / vector_dot(n, column, column));
    SIMD for (ptrdiff_t i = 0; i < n; i++) column[i] *= scale;
    runtime_poll(rt, 4.0 * n * j);
  }
  Moments target = moments_new(rt, design->p);
  draw_random_factor(rt, design, replicate, target.mean, target.spread);
  mix_columns(rt, n, size, target.spread, z);
  for (int j = 0; j < size; j++)
    for (ptrdiff_t i = 0; i < n; i++)
      z[i + j * n] += target.mean[j];
}

// Likewise for fixed regressors: keep the direction of e's residual, and replace the rest.
static void match_fixed_moments(Runtime *rt, const Sampling *design, const Replicate *replicate,
                                double *e) {
  const int n = (int)replicate->n, p = design->p;
  Moments drawn = moments_new(rt, p);
  fixed_moments(rt, design, &(Rows){n, design->x, e}, &drawn);
  double *have = drawn.spread + (ptrdiff_t)p * (p + 1), *want = RESERVE(rt, double, p + 1);
  const double mean = draw_fixed_column(design, replicate, want);
  triangle_forward(p, p, design->x_factor, have);
  const double scale = want[p] / sqrt(have[p] - vector_dot(p, have, have));
  vector_add(p, -scale, have, want);
  triangle_backward(p, p, design->x_factor, want);
  for (int i = 0; i < n; i++)
    e[i] = mean + scale * (e[i] - drawn.mean[p]);
  for (int j = 0; j < p; j++)
    for (int i = 0; i < n; i++)
      e[i] += want[j] * (design->x[i + (ptrdiff_t)j * n] - design->x_mean[j]);
}

Rows draw_rows(Runtime *rt, const Sampling *design, const Replicate *replicate) {
  const ptrdiff_t n = (ptrdiff_t)replicate->n, columns = design->x ? 0 : design->p;
  const bool match = design_skips_rows(design, replicate->n);
  double *x = RESERVE(rt, double, (n * (columns + 1))), *e = x + n * columns;
  const ArenaMark mark = arena_mark(rt);
  Stream stream = stream_open(replicate, PURPOSE_REGRESSORS);
  for (int j = 0; j < columns; j++) {
    stream_normals(&stream, n, x + j * n);
    runtime_poll(rt, 20.0 * n);
  }
  draw_errors(rt, design, replicate, e);
  if (design->x && match)
    match_fixed_moments(rt, design, replicate, e);
  else if (match)
    match_random_moments(rt, design, replicate, x);
  else if (!design->x)
    mix_columns(rt, n, design->p, design->root, x);
  arena_release(rt, mark);
  return (Rows){(int)n, design->x ? design->x : x, e};
}

VECTORISED void rows_response(const Sampling *design, const Rows *rows, const double *theta,
                              double *y) {
  const ptrdiff_t n = rows->n;
  if (design->errors == ERRORS_OBSERVED && !design->family->quadratic) {
    vector_copy(n, rows->e, y);
    return;
  }
  for (int i = 0; i < n; i++)
    y[i] = design->baseline + (design->offset ? design->offset[i] : 0);
  for (int j = 0; j < design->p; j++)
    if (theta[j] != 0)
      vector_add(n, theta[j], rows->x + j * n, y);
  const double unit = design->dispersion > 0 ? design->dispersion : 1, shift = log(unit);
  for (int i = 0; i < n; i++)
    y[i] = unit * design->family->respond(y[i] - shift, rows->e[i]);
}
