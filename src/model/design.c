#include "model/design.h"

#include "model/groups.h"
#include "runtime/ablation.h"
#include "runtime/random.h"

#include <stdint.h>

double *design_weights(Runtime *rt, const Data *data) {
  const int n = data->x.n;
  double *weight = RESERVE(rt, double, n), largest = 0;
  for (int i = 0; i < n; i++)
    largest = larger(largest, weight[i] = data->weights ? data->weights[i] : 1);
  SIMD for (int i = 0; i < n; i++) weight[i] /= largest; // so that the sum cannot overflow
  const double share = 1 / vector_sum(n, weight);
  SIMD for (int i = 0; i < n; i++) weight[i] *= share;
  return weight;
}

static RowWeights weigh_rows(Runtime *rt, const Data *data) {
  RowWeights rows = row_weights(data->x.n, design_weights(rt, data));
  double *probe = RESERVE(rt, double, data->x.n);
  for (int i = 0; i < data->x.n; i++)
    probe[i] = rows.weight[i] > 0 ? (double)(int64_t)scramble((uint64_t)i + 1) * 0x1p-63 : 0;
  rows.probe = probe;
  return rows;
}

typedef struct {
  const Matrix *x;
  const RowWeights *rows;
  bool centred;
  int per_task;
  Profile *profile;
} ProfileJob;

static void profile_columns(Runtime *rt, void *data, ptrdiff_t task) {
  const ProfileJob *job = data;
  const int first = (int)task * job->per_task;
  for (int j = first; j < first + smaller_int(job->per_task, job->x->p - first); j++)
    job->profile[j] = matrix_profile(job->x, j, job->rows, job->centred);
  runtime_poll(rt, 4 * matrix_column_cost(job->x) * job->per_task);
}

static bool same_bounds(const PenaltySettings *penalty, int j, int k) {
  return !penalty->lower ||
         (penalty->lower[j] == penalty->lower[k] && penalty->upper[j] == penalty->upper[k]);
}

// Two columns with the same centre, spread and projection on an arbitrary vector, to the last
// bit, are copies. The copy with the least penalty stays, or else the first. A ridge shares a
// coefficient among the copies, so under one they all stay; and a bounded copy may reach where
// one column cannot.
static void mark_duplicates(Runtime *rt, int p, const Profile *profile, const FitSettings *settings,
                            ColumnState *state) {
  size_t slots = 16;
  while (slots < 2 * (size_t)p)
    slots *= 2;
  int *table = ALLOCATE(rt, int, slots); // columns, from 1
  for (int j = 0; j < p; j++) {
    if (state[j] != COLUMN_KEPT || settings_group(settings, j) > 0 ||
        (settings_bounded(settings, j) && !settings->penalty.slack_bounds) ||
        (settings->penalty.alpha < 1 && settings_factor(settings, j) > 0))
      continue;
    uint64_t key, center;
    memcpy(&key, &profile[j].key, sizeof key);
    memcpy(&center, &profile[j].center, sizeof center);
    size_t slot = scramble(key ^ scramble(center)) & (slots - 1);
    for (; table[slot]; slot = (slot + 1) & (slots - 1)) {
      const Profile *other = profile + table[slot] - 1;
      if (other->key == profile[j].key && other->center == profile[j].center &&
          other->spread == profile[j].spread && same_bounds(&settings->penalty, j, table[slot] - 1))
        break;
    }
    const int twin = table[slot] - 1;
    const bool stays = twin < 0 || settings_factor(settings, j) < settings_factor(settings, twin);
    if (twin >= 0)
      state[stays ? twin : j] = COLUMN_DUPLICATE;
    if (stays)
      table[slot] = j + 1;
  }
}

static void mark_aliased_free_columns(Runtime *rt, Design *design, const FitSettings *settings) {
  const bool all_free = settings->lambda.kind == LAMBDA_VALUES && settings->lambda.values[0] == 0;
  int count = 0;
  for (int j = 0; j < design->columns.x.p; j++)
    if (design->state[j] == COLUMN_KEPT && !settings_bounded(settings, j) &&
        (all_free || settings_factor(settings, j) == 0))
      design->index[count++] = j;
  if (count == 0 || smaller_int(count, design->n) > LEAST_SQUARES_LIMIT)
    return;
  const bool *aliased = design_aliased(rt, design, count, design->index);
  for (int k = 0; k < count; k++)
    if (aliased[k])
      design->state[design->index[k]] = COLUMN_ALIASED;
}

static void center_response(Runtime *rt, Design *design, const RowWeights *rows) {
  const Data *data = design->data;
  const int n = data->x.n;
  double *response = RESERVE(rt, double, n);
  for (int i = 0; i < n; i++)
    response[i] = data->y[i] - (data->offset ? data->offset[i] : 0);
  const Matrix column = dense_matrix(n, 1, response);
  const Profile profile = matrix_profile(&column, 0, rows, design->centred);
  for (int i = 0; i < n; i++)
    response[i] = profile.spread > 0 ? response[i] - profile.center : 0;
  design->response = response;
  design->y_center = profile.center;
  design->y_scale = profile.spread;
}

// Gives each group its metric, and drops the columns that the rest of their group spans.
static void find_groups(Runtime *rt, Design *design) {
  const FitSettings *settings = design->settings;
  const int count = design->kept;
  gather_groups(rt, settings, count, design->index);
  design->groups = ALLOCATE(rt, GroupColumns, design->columns.x.p);
  design->kept = 0;
  for (int at = 0, size; at < count; at += size) {
    int *own = design->index + design->kept;
    int rank = size = group_size_at(settings, count - at, design->index + at);
    memmove(own, design->index + at, (size_t)size * sizeof(int));
    if (settings_group(settings, *own) > 0) {
      Metric *metric = RESERVE(rt, Metric, 1);
      *metric = group_metric(rt, &design->columns, design->weight, size, own);
      design->groups[*own] = (GroupColumns){own, metric};
      rank = metric->size;
    }
    for (int k = rank; k < size; k++)
      design->state[own[k]] = COLUMN_ALIASED;
    design->kept += rank;
  }
}

// A rough copy costs about four scans, and pays where X is wide and outgrows the second cache. Its
// error grows with the rows: at ROUGH_ROWS, a sixth of the gradient that noise gives a column. It
// takes a quarter of X's room.
static const double LEAST_ROUGH_ENTRIES = 2e5, ROUGH_ROWS = 5000, LEAST_ROUGH_FITS = 20;

static const Rough *rough_if_it_pays(Runtime *rt, const Design *design) {
  const FitSettings *settings = design->settings;
  const Matrix *x = &design->columns.x;
  const double entries = (double)x->n * x->p;
  const double fits = settings->lambda.count * (1.0 + settings->tune.folds.count);
  if (!USES(ROUGH_COPY) || settings->penalty.alpha == 0 || design->data->rough || design->groups ||
      data_predictors(design->data) > 1 || matrix_is_sparse(x) ||
      x->n > smaller(x->p, ROUGH_ROWS) || entries < LEAST_ROUGH_ENTRIES ||
      fits < LEAST_ROUGH_FITS || matrix_room(x) < entries / 4)
    return design->data->rough;
  Rough *rough = RESERVE(rt, Rough, 1);
  *rough = rough_copy(rt, &design->columns);
  return rough;
}

// Products of a column with y, and coefficients, must be doubles; unscaled, so must squares.
static const double PRODUCT_RANGE = 1e290, SQUARE_RANGE = 1e150;

Design design_of_data(Runtime *rt, const Data *data, const FitSettings *settings) {
  const int p = data->x.p;
  const RowWeights rows = weigh_rows(rt, data);
  double *center = RESERVE(rt, double, p), *unit = RESERVE(rt, double, p);
  Design design = {.data = data,
                   .settings = settings,
                   .n = rows.positive,
                   .count = data->count > 0 ? data->count : rows.positive,
                   .weight = rows.weight,
                   .centred = settings->intercept || data->family->has_baseline,
                   .columns = {data->x, center, unit},
                   .bad_column = -1,
                   .response = data->y,
                   .y_scale = 1};
  design.norm = RESERVE(rt, double, p);
  design.state = RESERVE(rt, ColumnState, p);
  design.index = RESERVE(rt, int, p);
  if (data->family->has_scale)
    center_response(rt, &design, &rows);

  const ArenaMark mark = arena_mark(rt);
  const double cost = matrix_column_cost(&data->x);
  ProfileJob job = {&data->x, &rows, design.centred,
                    1 + (int)(ENTRIES_PER_TASK / (cost + COLUMN_OVERHEAD)),
                    RESERVE(rt, Profile, p)};
  parallel_for_work(rt, 2 * cost * p, (p + (ptrdiff_t)job.per_task - 1) / job.per_task,
                    profile_columns, &job);
  const double y_range = design.y_scale > 0 ? larger(design.y_scale, 1 / design.y_scale) : 1;
  const double range =
      settings->standardize ? larger(PRODUCT_RANGE / y_range, SQUARE_RANGE) : SQUARE_RANGE;
  for (int j = 0; j < p; j++) {
    const Profile *profile = job.profile + j;
    if (!profile_within(profile, range)) {
      design.bad_column = j;
      return design;
    }
    const bool scaled = settings_scaled(settings, j) && profile->spread > 0;
    center[j] = profile->center;
    unit[j] = scaled ? 1 / profile->spread : 1;
    design.norm[j] = scaled ? 1 : profile->spread;
    design.state[j] = profile->spread > 0 ? COLUMN_KEPT : COLUMN_CONSTANT;
  }
  mark_duplicates(rt, p, job.profile, settings, design.state);
  mark_aliased_free_columns(rt, &design, settings);
  arena_release(rt, mark);
  const int *excluded = settings->curving.excluded;
  for (int j = 0; j < p; j++)
    if (design.state[j] == COLUMN_KEPT && !(excluded && excluded[j]))
      design.index[design.kept++] = j;
  if (settings->penalty.group)
    find_groups(rt, &design);
  design.rough = rough_if_it_pays(rt, &design);
  return data->predictors > 1 ? design_stacked(rt, &design) : design;
}

int design_members(const Design *design, int count, const int *leaders, int *members) {
  int total = 0;
  for (int k = 0; k < count; k++) {
    const int size = design_group_size(design, leaders[k]);
    const int *own = size > 1 ? design->groups[leaders[k]].column : leaders + k;
    for (int j = 0; j < size; j++)
      members[total++] = own[j];
  }
  return total;
}

Columns design_predictors(Runtime *rt, const Design *design) {
  const Matrix *x = &design->columns.x;
  return columns_unscaled(rt, x,
                          design->base ? ALLOCATE(rt, double, x->p) : design->columns.center);
}

// Dense: the Gram matrix and its inverse, with their padding, fit the room that X allows; a small
// X still gets as many columns as two such matrices can have in the last cache.
static const double ROOM_PER_ENTRY = 2.4, CACHED_COLUMNS = 1200;

// Thin: a sweep over the Gram matrix must not cost more than one over the columns, whose entries
// are read this many times more slowly.
static const double SPARSE_SLOWNESS = 8;

// Past this, the updates of an inverse take seconds.
static const double MOST_COLUMNS = 4096;

// What a sweep over the columns is worth, in columns of a Gram matrix.
static double sparse_columns(const Matrix *x) {
  return SPARSE_SLOWNESS * matrix_column_cost(x);
}

int design_gram_room(const Design *design) {
  const Matrix *x = &design->columns.x;
  const double room = matrix_is_thin(x) ? sparse_columns(x) : sqrt(matrix_room(x) / ROOM_PER_ENTRY);
  return (int)(design->base ? MOST_COLUMNS : smaller(larger(room, CACHED_COLUMNS), MOST_COLUMNS));
}

bool design_has_kernel(const Design *design) {
  const int n = design->columns.x.n;
  return USES(KERNEL) && design->settings->penalty.alpha < 1 && !design->groups &&
         !design->settings->penalty.kind->curve && design->kept > n &&
         n <= design_gram_room(design);
}

bool design_has_factor(const Design *design) {
  for (int k = 0; k < design->kept && design->groups && !design->base; k++) {
    const Metric *metric = design->groups[design->index[k]].metric;
    if (metric && !metric->root)
      return true;
  }
  return false;
}

// With several predictors a sweep over the rows is dense, however X is stored, but always has the
// current Hessian. It costs as much as one over a Gram matrix of this many coordinates for each
// row.
static const double COORDINATES_PER_ROW = 1.5;

int design_gram_limit(const Design *design) {
  const int n = design->data->x.n;
  const bool thin = matrix_is_thin(&design->columns.x);
  // A Gram matrix that is never renewed pays for longer.
  if (design_has_kernel(design) && !thin)
    return smaller_int(design->data->family->quadratic ? 3 * n : n, design_gram_room(design));
  double limit = design->base ? COORDINATES_PER_ROW * n
                 : thin       ? sparse_columns(&design->columns.x)
                              : INFINITY;
  // All the indicators of a factor have only n entries, whatever the other columns have.
  if (thin && design_has_factor(design))
    limit = smaller(limit, sqrt(SPARSE_SLOWNESS * n));
  return (int)smaller(larger(limit, FEW_COLUMNS), design_gram_room(design));
}
