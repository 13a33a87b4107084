#include "model/screen.h"

#include "runtime/ablation.h"

enum { NO_SNAPSHOT = MOST_SNAPSHOTS };

// Comparing with the snapshots must cost this much less than the scan that it saves. With few rows
// they stay in the cache, and pay even beside sparse columns.
static const double SCAN_OVER_SNAPSHOTS = 40, FEW_ROWS = 2000;
// What a snapshot leaves unexplained is a difference of squares, rounded to this share of them.
static const double AWAY_ROUNDING = 1e-13;

// Each task sums the score, so it must read this many entries for each row to dwarf that.
static const double ENTRIES_PER_ROW = 10;

Screen screen_new(Runtime *rt, const Design *design) {
  const ptrdiff_t n = design->columns.x.n, p = design->columns.x.p;
  const double column_cost =
      larger(matrix_column_cost(&design->columns.x), smaller((double)n, FEW_ROWS));
  const double affordable = column_cost * (double)p / (SCAN_OVER_SNAPSHOTS * (double)n);
  Screen screen = {.design = design,
                   .snapshot_count =
                       (int)smaller(1 + affordable, USES(SNAPSHOTS) ? MOST_SNAPSHOTS : 1)};
  screen.snapshots = RESERVE(rt, double, n *screen.snapshot_count);
  screen.inverse_weight = RESERVE(rt, double, n);
  screen.scaled = RESERVE(rt, double, n);
  screen.threshold = RESERVE(rt, double, p);
  screen.gradient = ALLOCATE(rt, double, p);
  screen.snapshot = RESERVE(rt, unsigned char, p);
  screen.fresh = RESERVE(rt, int, p + 1);
  screen.members = design->groups ? RESERVE(rt, int, p) : screen.fresh;
  screen.products = RESERVE(rt, double, p);
  for (int i = 0; i < n; i++)
    screen.inverse_weight[i] = design->weight[i] > 1e-300 ? 1 / design->weight[i] : 0;
  return screen;
}

void screen_forget(Screen *screen) {
  memset(screen->snapshot, NO_SNAPSHOT, (size_t)screen->design->columns.x.p);
  memset(screen->users, 0, sizeof screen->users);
  screen->fresh_count = 0;
}

INLINE void drop_snapshot(Screen *screen, int column) {
  if (screen->snapshot[column] != NO_SNAPSHOT)
    screen->users[screen->snapshot[column]]--;
  screen->snapshot[column] = NO_SNAPSHOT;
}

void screen_take_back(Screen *screen, int column, double threshold) {
  screen->threshold[column] = threshold;
  screen->gradient[column] = 0;
  drop_snapshot(screen, column);
}

typedef struct {
  const Screen *screen;
  const double *score;
  int count, per_task;
  double score_sum;
  Rough rough_score; // without values if every product is to be exact
} ScanJob;

static void compute_products(Runtime *rt, void *data, ptrdiff_t task) {
  const ScanJob *job = data;
  const Screen *screen = job->screen;
  const Columns *columns = &screen->design->columns;
  const int first = (int)task * job->per_task;
  const int count = smaller_int(job->per_task, job->count - first);
  const int *index = screen->members + first;
  double *product = screen->products + first;
  if (job->rough_score.values) {
    rough_dots(screen->design->rough, columns, count, index, &job->rough_score, job->score_sum,
               product);
    for (int k = 0; k < count; k++)
      if (!(fabs(product[k]) < screen->lambda * screen->threshold[index[k]]))
        product[k] = columns_dot(columns, index[k], job->score, job->score_sum);
  } else {
    columns_dots(columns, count, index, job->score, product);
  }
  runtime_poll(rt, 2 * matrix_column_cost(&columns->x) * count);
}

// Computes and stores the fresh columns' gradients.
static void compute_fresh(Runtime *rt, Screen *screen, const double *score) {
  const Design *design = screen->design;
  const ArenaMark mark = arena_mark(rt);
  int count = screen->fresh_count;
  if (design->groups)
    count = design_members(design, screen->fresh_count, screen->fresh, screen->members);
  const double cost = matrix_column_cost(&design->columns.x) + COLUMN_OVERHEAD;
  const double entries = larger(ENTRIES_PER_TASK, ENTRIES_PER_ROW * design->columns.x.n);
  ScanJob job = {screen, score, count, 4 * (2 + (int)(entries / cost / 4)), .score_sum = 0};
  if (design->rough && screen->lambda > 0) {
    const int n = design->columns.x.n;
    static const double center = 0, unit = 1;
    job.rough_score = rough_copy(rt, &(Columns){dense_matrix(n, 1, score), &center, &unit});
    job.score_sum = vector_sum(n, score);
  }
  parallel_for_work(rt, 2 * cost * count, (count + (ptrdiff_t)job.per_task - 1) / job.per_task,
                    compute_products, &job);
  arena_release(rt, mark);
  double *product = screen->products;
  for (int k = 0; k < screen->fresh_count; k++) {
    const int column = screen->fresh[k], size = design_group_size(design, column);
    const Metric *metric = design->groups ? design->groups[column].metric : NULL;
    if (metric)
      metric_whiten_dual(metric, product);
    screen->gradient[column] = metric ? sqrt(vector_dot(size, product, product)) : *product;
    product += size;
  }
}

// Lists as fresh the columns whose bound reaches lambda * threshold, and returns the score's
// square.
INLINE double list_doubtful(Screen *screen, const double *score, double lambda) {
  const ptrdiff_t n = screen->design->columns.x.n;
  const int p = screen->design->columns.x.p;
  double *scaled = screen->scaled, along[MOST_SNAPSHOTS + 1], away[MOST_SNAPSHOTS + 1];
  const double *inverse_weight = screen->inverse_weight;
  SIMD for (ptrdiff_t i = 0; i < n; i++) scaled[i] = score[i] * inverse_weight[i];
  const double square = vector_dot(n, scaled, score);
  along[NO_SNAPSHOT] = 0;
  away[NO_SNAPSHOT] = sqrt(square);
  for (int s = 0; s < screen->snapshot_count; s++) {
    const bool used = screen->users[s] > 0 && screen->square[s] > 0;
    along[s] =
        used ? fabs(vector_dot(n, scaled, screen->snapshots + s * n)) / screen->square[s] : 0;
    const double explained = along[s] * along[s] * screen->square[s];
    away[s] = sqrt(larger(square - explained, 0) + AWAY_ROUNDING * square);
  }
  const double *gradient = screen->gradient, *threshold = screen->threshold;
  const double *norm = screen->design->norm;
  const unsigned char *snapshot = screen->snapshot;
  int count = 0, *fresh = screen->fresh;
  for (int j = 0; j < p;
       j++) { // at lambda = 0, an infinite threshold gives NAN and so is not reached
    const double bound = along[snapshot[j]] * fabs(gradient[j]) + norm[j] * away[snapshot[j]];
    fresh[count] = j;
    count += bound >= lambda * threshold[j];
  }
  screen->fresh_count = count;
  return square;
}

// The snapshot that fewest columns still rely on makes way, so those become fresh too.
static int free_snapshot(Screen *screen) {
  int slot = 0;
  for (int k = 0; k < screen->fresh_count; k++)
    drop_snapshot(screen, screen->fresh[k]);
  for (int s = 1; s < screen->snapshot_count; s++)
    slot = screen->users[s] < screen->users[slot] ? s : slot;
  const size_t p = (size_t)screen->design->columns.x.p;
  for (size_t j = 0; screen->users[slot] > 0;) {
    j = (size_t)((unsigned char *)memchr(screen->snapshot + j, slot, p - j) - screen->snapshot);
    drop_snapshot(screen, (int)j);
    if (screen->threshold[j] < INFINITY)
      screen->fresh[screen->fresh_count++] = (int)j;
  }
  return slot;
}

VECTORISED void screen_scan(Runtime *rt, Screen *screen, const double *score, double lambda) {
  const Matrix *x = &screen->design->columns.x;
  const double square = list_doubtful(screen, score, screen->lambda = lambda);
  runtime_poll(rt, 4.0 * x->p + (double)x->n * screen->snapshot_count);
  if (screen->fresh_count == 0)
    return;
  const int slot = free_snapshot(screen);
  compute_fresh(rt, screen, score);
  for (int k = 0; k < screen->fresh_count; k++)
    screen->snapshot[screen->fresh[k]] = (unsigned char)slot;
  screen->users[slot] = screen->fresh_count;
  vector_copy(x->n, score, screen->snapshots + (ptrdiff_t)slot * x->n);
  screen->square[slot] = square;
}
