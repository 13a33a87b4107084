// Variables are numbered as in law_variables(): 0 is the constant, and p + 1 is y.
#include "srm/models.h"

#include "runtime/vector.h"
#include "srm/basis.h"
#include "srm/trust-region.h"

// Dinkelbach's iteration gains digits superlinearly; the cap only guards against rounding.
enum { MAX_RATIO_STEPS = 200 };
static const double RATIO_PRECISION = 1e-12;

// Each task builds its basis afresh. Up to NARROW variables that costs little; beyond, it pays only
// where every model needs its eigenvalues.
enum { NARROW = 32, NARROW_PER_TASK = 256, WIDE_PER_TASK = 16 };

int model_size(const Models *models, int m) {
  return models->start ? models->start[m + 1] - models->start[m] : __builtin_popcount(m);
}

// y follows them, uncounted. Subsets list their last column first, so that consecutive masks begin
// alike.
static int list_variables(const Models *models, int m, int p, int *variables) {
  int count = 0;
  if (models->intercept)
    variables[count++] = 0;
  if (models->start) {
    for (int i = models->start[m]; i < models->start[m + 1]; i++)
      variables[count++] = models->column[i] + 1;
  } else {
    for (int j = p - 1; j >= 0; j--) {
      variables[count] = j + 1;
      count += m >> j & 1;
    }
  }
  variables[count] = p + 1;
  return count;
}

// A free intercept absorbs any shift, so least squares and the log deviation of an unbounded class
// use moments about the law's mean, which lose no digits. A ball needs the raw ones.
typedef struct {
  const Models *models;
  const Law *law;
  Variables shifted, other_shifted;
  const double *raw, *other_raw;
  int widest, per_task;
  double *best_risk, *deviation;
} Scan;

typedef struct {
  int count, *variables;
  Basis *basis;
  BasisFit fit;
} Candidate;

static const double *raw_moments(Runtime *rt, const Law *law) {
  const Variables raw = law_variables(rt, law, NULL);
  return variables_moments(rt, &raw, 0, raw.order);
}

static Scan scan_new(Runtime *rt, const Models *models, const Law *law, const Law *other) {
  const double *origin = models->intercept ? law->mean : NULL;
  const bool by_basis = models->log_scale && !isfinite(models->radius);
  Scan scan = {.models = models, .law = law, .shifted = law_variables(rt, law, origin)};
  if (!by_basis)
    scan.raw = raw_moments(rt, law);
  if (other && models->log_scale)
    scan.other_shifted = law_variables(rt, other, origin);
  if (other && !by_basis)
    scan.other_raw = raw_moments(rt, other);
  scan.widest = models->start ? 1 : law->p + 1;
  for (int m = 0; models->start && m < models->count; m++)
    scan.widest = (int)larger(scan.widest, model_size(models, m) + 1);
  return scan;
}

static Basis *scan_basis(Runtime *rt, const Scan *scan) {
  const Variables *other = scan->other_shifted.vector ? &scan->other_shifted : NULL;
  return basis_new(rt, &scan->shifted, other, scan->widest);
}

static Candidate candidate(Runtime *rt, const Scan *scan, Basis *basis, int m) {
  int *variables = RESERVE(rt, int, scan->widest + 1);
  const int count = list_variables(scan->models, m, scan->law->p, variables);
  return (Candidate){count, variables, basis, basis_set(rt, basis, count, variables)};
}

static Form restrict_moments(Runtime *rt, const Scan *scan, const Candidate *model,
                             const double *moments) {
  const ptrdiff_t size = model->count + 1, order = scan->law->p + 2;
  const Form form = {model->count, RESERVE(rt, double, (size * size))};
  for (int i = 0; i < size; i++)
    for (int j = 0; j < size; j++)
      form.entry[i * size + j] = moments[model->variables[i] * order + model->variables[j]];
  return form;
}

// Writes all p + 1 coefficients of the best member, and returns its risk.
static double minimise_risk(Runtime *rt, const Scan *scan, const Candidate *model, double *all) {
  const Law *law = scan->law;
  double *b = RESERVE(rt, double, model->count);
  vector_copy(model->count, model->fit.coefficient, b);
  for (int i = 1; scan->models->intercept && i <= model->count; i++)
    b[0] += (i < model->count ? -b[i] : 1) * law->mean[model->variables[i] - 1];
  const bool binds = sqrt(vector_dot(model->count, b, b)) > scan->models->radius;
  if (binds)
    trust_region(rt, restrict_moments(rt, scan, model, scan->raw), true, scan->models->radius, b,
                 NULL);
  vector_zero(law->p + 1, all);
  for (int i = 0; i < model->count; i++)
    all[model->variables[i]] = b[i];
  return binds ? larger(model->fit.risk, law_risk(rt, law, all)) : model->fit.risk;
}

// out = a - t b
static void subtract_forms(Form a, double t, Form b, Form out) {
  for (ptrdiff_t i = 0; i < (a.k + 1L) * (a.k + 1); i++)
    out.entry[i] = a.entry[i] - t * b.entry[i];
}

// Over an unbounded class a difference of risks is bounded only if it is constant.
static double constant_difference(Form risk, Form difference) {
  const ptrdiff_t k = risk.k;
  for (int i = 0; i < k; i++)
    for (int j = 0; j <= k; j++) {
      const double size = sqrt(risk.entry[i * (k + 2)]) * sqrt(risk.entry[j * (k + 2)]);
      if (fabs(difference.entry[i * (k + 1) + j]) > ROUNDING_SQUARE * size)
        return INFINITY;
    }
  return fabs(difference.entry[k * (k + 2)]);
}

// Overwrites `other`.
static double largest_difference(Runtime *rt, Form risk, Form other, double radius) {
  subtract_forms(other, 1, risk, other);
  if (!isfinite(radius))
    return constant_difference(risk, other);
  double *low = RESERVE(rt, double, risk.k), *high = RESERVE(rt, double, risk.k);
  trust_region(rt, other, false, radius, low, high);
  const double below = fabs(form_value(other.k, other.entry, low)),
               above = fabs(form_value(other.k, other.entry, high));
  return isnan(below + above) ? INFINITY : larger(below, above); // NAN is overflow
}

// The infimum of top / bottom over the ball, by Dinkelbach's iteration: if any point has a ratio
// below the target, the minimiser of top - target * bottom has. INFINITY if bottom is zero.
static double least_ratio(Runtime *rt, Form top, Form bottom, double radius) {
  const Form trial = {top.k, RESERVE(rt, double, ((top.k + 1L) * (top.k + 1)))};
  double *b = RESERVE(rt, double, top.k), least = INFINITY, target = INFINITY;
  trust_region(rt, bottom, true, radius, NULL, b);
  for (int step = 0; step < MAX_RATIO_STEPS && least > 0; step++) {
    const double ratio = form_square(top.k, top.entry, b) / form_square(bottom.k, bottom.entry, b);
    least = smaller(ratio, least);
    if (!(ratio < target))
      break;
    target = ratio * (1 - RATIO_PRECISION);
    subtract_forms(top, target, bottom, trial);
    trust_region(rt, trial, false, radius, b, NULL);
  }
  return least;
}

static double largest_deviation(Runtime *rt, const Scan *scan, const Candidate *model) {
  const double unbounded =
      scan->models->log_scale ? basis_log_deviation(rt, model->basis) : INFINITY;
  if (!scan->other_raw)
    return unbounded;
  const double radius = scan->models->radius;
  const Form risk = restrict_moments(rt, scan, model, scan->raw);
  const Form other = restrict_moments(rt, scan, model, scan->other_raw);
  if (!scan->models->log_scale)
    return largest_difference(rt, risk, other, radius);
  const double down = least_ratio(rt, other, risk, radius);
  const double up = least_ratio(rt, risk, other, radius);
  // Near a point where both risks vanish their ratio is mostly rounding. But a ball that holds such
  // a point has every ratio of the whole class, so the cap is then exact.
  return smaller(larger(0, -log(smaller(down, up))), unbounded);
}

static void scan_task(Runtime *rt, void *data, ptrdiff_t task) {
  const Scan *scan = data;
  const int first = (int)task * scan->per_task;
  Basis *basis = scan_basis(rt, scan);
  double *coefficients = RESERVE(rt, double, scan->law->p + 1);
  for (int m = first; m < smaller_int(first + scan->per_task, scan->models->count); m++) {
    const ArenaMark mark = arena_mark(rt);
    const Candidate model = candidate(rt, scan, basis, m);
    if (scan->best_risk)
      scan->best_risk[m] = isfinite(scan->models->radius)
                               ? minimise_risk(rt, scan, &model, coefficients)
                               : model.fit.risk;
    if (scan->deviation)
      scan->deviation[m] = largest_deviation(rt, scan, &model);
    arena_release(rt, mark);
  }
}

void models_scan(Runtime *rt, const Models *models, const Law *law, double *best_risk,
                 const Law *other, double *deviation) {
  const ArenaMark mark = arena_mark(rt);
  Scan scan = scan_new(rt, models, law, other);
  scan.best_risk = best_risk;
  scan.deviation = deviation;
  const bool decomposes = other || isfinite(models->radius);
  const double width = scan.widest + 1, cost = width * width * (decomposes ? width : 1);
  scan.per_task = width <= NARROW ? NARROW_PER_TASK : decomposes ? WIDE_PER_TASK : models->count;
  parallel_for_work(rt, cost * models->count, (models->count + scan.per_task - 1) / scan.per_task,
                    scan_task, &scan);
  arena_release(rt, mark);
}

// The least value among later models that hold model m and little more; INFINITY if none is known.
static double least_above(const Models *models, int m, const double *value) {
  double least = INFINITY;
  if (!models->start) {
    for (int absent = (models->count - 1) & ~m; absent; absent &= absent - 1)
      least = smaller(least, value[m | (absent & -absent)]);
  } else if (m + 1 < models->count && model_size(models, m) <= model_size(models, m + 1) &&
             !memcmp(models->column + models->start[m], models->column + models->start[m + 1],
                     (size_t)model_size(models, m) * sizeof(int))) {
    least = value[m + 1];
  }
  return least;
}

void models_cap_deviations(Runtime *rt, const Models *models, const Law *law, const Law *other,
                           const double *enough, double *deviation) {
  const Scan scan = scan_new(rt, models, law, other);
  Basis *basis = scan_basis(rt, &scan);
  for (int m = models->count - 1; m >= 0; m--) {
    deviation[m] = least_above(models, m, deviation);
    if (deviation[m] <= enough[m])
      continue;
    const ArenaMark mark = arena_mark(rt);
    const Candidate model = candidate(rt, &scan, basis, m);
    deviation[m] = largest_deviation(rt, &scan, &model);
    arena_release(rt, mark);
  }
}

void model_best(Runtime *rt, const Models *models, int m, const Law *law, double *coefficients) {
  const ArenaMark mark = arena_mark(rt);
  const Scan scan = scan_new(rt, models, law, NULL);
  const Candidate model = candidate(rt, &scan, scan_basis(rt, &scan), m);
  minimise_risk(rt, &scan, &model, coefficients);
  arena_release(rt, mark);
}
