#include "tune/cross-validate.h"

#include "runtime/lasting.h"
#include "tune/choice.h"
#include "tune/concordance.h"
#include "tune/fold.h"

// The folds keep their models from one stretch of the path to the next while together these take
// less than this many bytes, or the room that X allows. Otherwise each is built again, and resumes
// from its last coefficients; that costs more, so the stretches are longer. Working sets grow along
// the path, so this is asked before each stretch.
static const double LASTING_BYTES = 4e8;

// The held-out moments, a third of a fold and most of its cost, last up to this many times that.
static const double SUMS_ALLOWANCE = 13;
enum { SHORT_STRETCH = 2, LONG_STRETCH = 12 };

// What a fold holds: a dozen vectors by row and by column (Cox's as many again by row), and squares
// over its coordinates. A working set's are the corner of a larger array, so each of their columns
// takes up to a page more than its entries.
enum { FOLD_VECTORS = 12, MOMENT_SQUARES = 3, WORKING_SQUARES = 2, PAGE_ENTRIES = 512 };

// A fold's result at one point.
typedef struct {
  Coefficients coefficients;
  double loss;
  bool fitted, converged, separated;
} FoldPoint;

typedef struct {
  Parts held;
  double weight, mass; // the latter is what its loss is a sum over: its rows, or its events
  Fold *fold;          // while it lasts
  HeldMoments sums;
  double reached;
  Coefficients latest; // the model's own, before unseen levels are settled
  FoldPoint *points;
  Work work;
} Track;

struct Validation {
  Follower follower;
  const Design *design;
  const Model *whole;
  const MomentModel *moments; // the whole sample's, if the folds' are had from them
  FitSettings settings;       // the folds'
  bool lasting, sums_last;
  int count, capacity;
  Runtime *arenas;
  Track *tracks;
  Parts parts; // every fold's, one after another
  Pairing *pairing;
};

typedef struct {
  const Validation *validation;
  int a_index, first, from, to;
  const Point *whole;
} Stretch;

static void start_stretch(Runtime *rt, const Stretch *stretch, Track *track, Model *model) {
  if (stretch->from == stretch->first) {
    track->reached = model_restart(rt, model, stretch->a_index);
  } else if (!stretch->validation->lasting) {
    model_restart(rt, model, stretch->a_index);
    if (track->points[stretch->from - 1].fitted)
      model->resume(model, rt, &track->latest);
  }
}

static void follow_stretch(Runtime *local, void *data, ptrdiff_t index) {
  const Stretch *stretch = data;
  const Validation *validation = stretch->validation;
  Track *track = validation->tracks + index;
  Runtime *store = lasting_borrow(validation->arenas + index, local);
  Runtime *rt = validation->lasting ? store : local;
  if (!track->points)
    track->points = RESERVE(store, FoldPoint, validation->capacity);
  const Parts *held = &track->held;
  if (validation->moments && held->count > 0 && (!track->fold || !validation->sums_last))
    track->sums = held_moments(validation->sums_last ? store : local, validation->design,
                               validation->moments, held->count, held->row, held->weight);
  if (!track->fold || !validation->lasting)
    track->fold = fold_open(rt, validation->design, validation->moments ? &track->sums : NULL,
                            &validation->settings, held);
  Model *model = track->fold->model;
  if (model)
    start_stretch(rt, stretch, track, model);
  for (int k = stretch->from; k < stretch->to; k++) {
    // Fewer rows separate sooner. A fold then goes on predicting with its last finite fit, so that
    // it does not veto fits that the whole sample has.
    track->points[k] = k > stretch->first ? track->points[k - 1] : (FoldPoint){.fitted = false};
    if (!model || stretch->whole[k].status == POINT_SATURATED)
      continue;
    Point point = path_step(rt, model, &track->reached, stretch->whole[k].lambda);
    if (point.status == POINT_SATURATED) {
      track->points[k].separated = true;
      continue;
    }
    point.coefficients = track->latest = model_coefficients(store, model, point.coefficients.count);
    if (track->fold->unseen)
      point.coefficients = unseen_settle(rt, store, track->fold->unseen, &track->latest);
    track->points[k] = (FoldPoint){point.coefficients, fold_loss(rt, track->fold, &point), true,
                                   point.status == POINT_CONVERGED, point.separated};
  }
  if (model)
    work_collect(&model->solver.work, &track->work);
}

// out[a fold's parts] += constant + factor * by_row[their rows], in each linear predictor
static void add_to_parts(const Validation *validation, const Track *track, double constant,
                         double factor, const double *by_row, double *out) {
  const Data *data = validation->design->data;
  out += track->held.row - validation->parts.row;
  for (ptrdiff_t block = 0; block < data_predictors(data); block++, out += validation->parts.count)
    for (int at = 0; at < track->held.count; at++)
      out[at] += constant + (by_row ? factor * by_row[track->held.row[at] + block * data->x.n] : 0);
}

// The next column that some fold's coefficients at point k use; -1 after the last.
static int next_column(const Validation *validation, int k, const int *next) {
  int column = -1;
  for (int f = 0; f < validation->count; f++) {
    const Coefficients *own = &validation->tracks[f].points[k].coefficients;
    if (next[f] < own->count && (column < 0 || own->column[next[f]] < column))
      column = own->column[next[f]];
  }
  return column;
}

static double fold_level(const Validation *validation, const FoldPoint *own, const double *center) {
  if (!own->fitted)
    return NAN;
  const bool has_level = !validation->design->data->family->has_baseline;
  return has_level ? coefficients_at_center(&own->coefficients, center) : 0;
}

// Each stratum has a level of its own, so each has a centre of its own. Its codes are from 1.
static void center_in_strata(Runtime *rt, const Design *design, double *column) {
  const int n = design->data->x.n, *strata = design->data->strata;
  const ArenaMark mark = arena_mark(rt);
  int most = 0;
  for (int i = 0; i < n; i++)
    most = strata[i] > most ? strata[i] : most;
  double *sum = ALLOCATE(rt, double, most + 1L), *weight = ALLOCATE(rt, double, most + 1L);
  for (int i = 0; i < n; i++) {
    sum[strata[i]] += design->weight[i] * column[i];
    weight[strata[i]] += design->weight[i];
  }
  for (int i = 0; i < n; i++)
    column[i] -= sum[strata[i]] / weight[strata[i]];
  arena_release(rt, mark);
}

// Each part's eta at point k, from its fold's coefficients: one pass over the columns that some
// fold uses. Without `level`, a fold's eta is 0 at the whole sample's means, whatever its
// intercept.
static double *predict_parts(Runtime *rt, const Validation *validation, int k, bool level) {
  const Data *data = validation->design->data;
  double *eta = ALLOCATE(rt, double, (ptrdiff_t)validation->parts.count *data_predictors(data));
  const Columns columns = design_predictors(rt, validation->design);
  double *column = RESERVE(rt, double, columns.x.n);
  int *next = ALLOCATE(rt, int, validation->count);
  for (const Track *track = validation->tracks; track < validation->tracks + validation->count;
       track++) {
    const double constant = fold_level(validation, track->points + k, columns.center);
    add_to_parts(validation, track, level || isnan(constant) ? constant : 0, 1, data->offset, eta);
  }
  for (int j; (j = next_column(validation, k, next)) >= 0; runtime_poll(rt, 4.0 * columns.x.n)) {
    columns_load(&columns, j, 0, columns.x.n, column);
    if (data->strata)
      center_in_strata(rt, validation->design, column);
    for (int f = 0; f < validation->count; f++) {
      const Coefficients *own = &validation->tracks[f].points[k].coefficients;
      if (next[f] < own->count && own->column[next[f]] == j)
        add_to_parts(validation, validation->tracks + f, 0, own->value[next[f]++], column, eta);
    }
  }
  return eta;
}

// Few rows make few pairs, so ranks are compared across folds. A pair counts in the folds of both
// its rows.
static void count_pairs(Runtime *rt, const Validation *validation, int k, double *loss,
                        double *mass) {
  const int size = validation->parts.count;
  const double *eta = predict_parts(rt, validation, k, false);
  double *discordant = RESERVE(rt, double, size), *all = RESERVE(rt, double, size);
  pairing_count(rt, validation->pairing, eta, discordant, all);
  for (int f = 0, at = 0; f < validation->count; at += validation->tracks[f++].held.count) {
    loss[f] = vector_sum(validation->tracks[f].held.count, discordant + at);
    mass[f] = vector_sum(validation->tracks[f].held.count, all + at);
  }
}

FoldLosses validation_losses(Runtime *rt, const Validation *validation, int k) {
  const int count = validation->count;
  FoldLosses own = {count,
                    0,
                    ALLOCATE(rt, double, count),
                    ALLOCATE(rt, double, count),
                    0,
                    validation->pairing ? 2 : 1};
  for (int f = 0; f < count; f++) {
    const Track *track = validation->tracks + f;
    if (!track->points[k].fitted)
      continue;
    own.used++;
    own.loss[f] = track->points[k].loss;
    own.mass[f] = track->mass;
    own.weight += track->weight;
  }
  if (validation->pairing) {
    count_pairs(rt, validation, k, own.loss, own.mass);
    own.weight = vector_sum(count, own.mass);
  }
  return own;
}

// The criterion is a ratio of sums over the folds, and this the standard error of such a ratio.
double fold_losses_error(const FoldLosses *own) {
  const double total = vector_sum(own->count, own->loss), mass = vector_sum(own->count, own->mass);
  double squares = 0;
  for (int f = 0; f < own->count && total != 0 && mass > 0; f++)
    squares += pow(own->loss[f] / total - own->mass[f] / mass, 2);
  return own->shared * fabs(total / own->weight) * sqrt(squares * own->used / (own->used - 1));
}

static void pool(Runtime *rt, const Validation *validation, int k, Point *point) {
  for (int f = 0; f < validation->count; f++) {
    const FoldPoint *own = validation->tracks[f].points + k;
    point->status = own->fitted && !own->converged ? POINT_MAX_ITER : point->status;
  }
  const ArenaMark mark = arena_mark(rt);
  const FoldLosses own = validation_losses(rt, validation, k);
  const double criterion = vector_sum(own.count, own.loss) / own.weight;
  if (isfinite(criterion)) {
    point->criterion = criterion;
    if (own.used > 1)
      point->criterion_se = fold_losses_error(&own);
  }
  arena_release(rt, mark);
}

// A separated fit is certain of what it saw in a few rows, and the next such row that differs
// costs without bound. Held-out rows seldom show that, so where the lasso limit is a candidate a
// finite a gives up once it separates the sample or a fold. Forced-in columns may do so throughout.
static bool yields_to_lasso(const Validation *validation, const Point *points, int first, int k) {
  bool separated = points[k].separated && !points[first].separated;
  for (const Track *track = validation->tracks; track < validation->tracks + validation->count;
       track++)
    separated |= track->points[k].separated && !track->points[first].separated;
  return separated && isfinite(points[k].a) && penalty_tries_lasso(&validation->settings.penalty);
}

// Roughly. The whole sample's model is a stretch ahead of the folds', and foretells their size.
static double fold_bytes(const Validation *validation) {
  const Design *design = validation->design;
  const Matrix *x = &design->columns.x;
  const Solver *solver = &validation->whole->solver;
  const double size = smaller_int(solver->size, design_gram_limit(design));
  const double squares =
      moments_of_model(validation->whole)
          ? (double)MOMENT_SQUARES * design->kept * design->kept
          : WORKING_SQUARES * size * smaller(size + PAGE_ENTRIES, (double)solver->inverse.stride);
  const double rows = (design->data->family->has_baseline ? 2.0 : 1.0) * x->n;
  return (double)sizeof(double) *
         (squares + (validation->moments ? 0 : FOLD_VECTORS * (rows + x->p)));
}

static bool folds_fit(const Validation *validation, double allowance) {
  const double room = (double)sizeof(double) * matrix_room(&validation->design->columns.x);
  return validation->count * fold_bytes(validation) <= allowance * larger(LASTING_BYTES, room);
}

static void review_lasting(Validation *validation) {
  validation->lasting = validation->lasting && folds_fit(validation, 1);
  validation->follower.stretch = validation->lasting ? SHORT_STRETCH : LONG_STRETCH;
}

static void follow(Runtime *rt, Follower *follower, int a_index, int first, int from, int to,
                   Point *points) {
  Validation *validation = (Validation *)follower;
  review_lasting(validation);
  const Design *design = validation->design;
  Stretch stretch = {validation, a_index, first, from, to, points};
  const double rows = validation->moments && from > 0 ? 0 : matrix_column_cost(&design->columns.x);
  const double work = 10 * (rows + design->kept) * design->kept * (to - from) * validation->count;
  parallel_for_work(rt, work, validation->count, follow_stretch, &stretch);
  for (int k = from; k < to; k++)
    if (points[k].status != POINT_SATURATED) {
      pool(rt, validation, k, points + k);
      if (yields_to_lasso(validation, points, first, k))
        points[k].criterion = INFINITY;
    }
}

// Sorts the parts that have weight by fold.
static void gather_parts(Runtime *rt, Validation *validation, const Folds *folds) {
  const Design *design = validation->design;
  const Data *data = design->data;
  Parts *parts = &validation->parts;
  *parts = (Parts){0, RESERVE(rt, int, folds->size), RESERVE(rt, double, folds->size),
                   RESERVE(rt, double, folds->size)};
  int *size = ALLOCATE(rt, int, folds->count);
  for (int k = 0; k < folds->size; k++)
    size[folds->fold[k] - 1] += design->weight[folds->row ? folds->row[k] - 1 : k] > 0;
  for (int f = 0; f < folds->count; parts->count += size[f++])
    validation->tracks[f].held = (Parts){0, parts->row + parts->count, parts->weight + parts->count,
                                         parts->y + parts->count};
  for (int k = 0; k < folds->size; k++) {
    const int i = folds->row ? folds->row[k] - 1 : k;
    Track *track = validation->tracks + folds->fold[k] - 1;
    if (design->weight[i] == 0)
      continue;
    const int at = track->held.count++;
    track->held.row[at] = i;
    track->held.y[at] = folds->row ? folds->y[k] : data->y[i];
    track->held.weight[at] = design->weight[i] * (folds->row ? folds->share[k] : 1);
    track->weight += track->held.weight[at];
    track->mass += track->held.weight[at] * (data->event ? data->event[i] : 1);
  }
}

Validation *validation_new(Runtime *rt, const Design *design, const Model *model, Runtime *arenas) {
  const FitSettings *settings = (design->base ? design->base : design)->settings;
  Validation *validation = RESERVE(rt, Validation, 1);
  *validation = (Validation){.follower.follow = follow,
                             .design = design,
                             .whole = model,
                             .settings = *settings,
                             .count = settings->tune.folds.count,
                             .capacity = path_capacity(settings),
                             .arenas = arenas};
  if (settings->lambda.kind == LAMBDA_GRID) // the folds take the whole sample's values
    validation->settings.lambda.kind = LAMBDA_PATH;
  if (!settings_need_least_squares(&validation->settings))
    validation->moments = moments_of_model(model);
  validation->lasting = settings->lambda.open_ended || settings->penalty.a_count > 1;
  validation->sums_last = folds_fit(validation, SUMS_ALLOWANCE);
  review_lasting(validation);
  validation->tracks = ALLOCATE(rt, Track, validation->count);
  gather_parts(rt, validation, &settings->tune.folds);
  const Parts *parts = &validation->parts;
  if (settings->tune.measure == MEASURE_AUC || settings->tune.measure == MEASURE_CONCORDANCE)
    validation->pairing =
        pairing_new(rt, design->data, parts->count, parts->row, parts->weight, parts->y);
  return validation;
}

Follower *validation_follower(Validation *validation) {
  return &validation->follower;
}

void validation_collect_work(Validation *validation, Work *total) {
  for (int f = 0; f < validation->count; f++)
    work_collect(&validation->tracks[f].work, total);
}

HeldOut validation_report(Runtime *rt, const Validation *validation, int point) {
  const Design *design = validation->design;
  const Folds *folds = &validation->settings.tune.folds;
  const int blocks = data_predictors(design->data), parts = validation->parts.count;
  const HeldOut held = {RESERVE(rt, double, (ptrdiff_t)folds->size *blocks),
                        RESERVE(rt, double, validation->count)};
  const double *eta = predict_parts(rt, validation, point, true);
  const double *center = design_predictors(rt, design).center;
  int *next = RESERVE(rt, int, validation->count);
  for (int f = 0; f < validation->count; f++) {
    const Track *track = validation->tracks + f;
    held.level[f] = fold_level(validation, track->points + point, center);
    next[f] = (int)(track->held.row - validation->parts.row);
  }
  for (int k = 0; k < folds->size; k++) {
    const bool weighed = design->weight[folds->row ? folds->row[k] - 1 : k] > 0;
    const int at = weighed ? next[folds->fold[k] - 1]++ : 0;
    for (ptrdiff_t block = 0; block < blocks; block++)
      held.eta[k + block * folds->size] = weighed ? eta[at + block * parts] : NAN;
  }
  return held;
}
