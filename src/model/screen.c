#include "model/screen.h"

enum { MOST_SNAPSHOTS = 32, NO_SNAPSHOT = MOST_SNAPSHOTS };

// Comparing with the snapshots must cost this much less than the scan that it saves. Sparse data
// of few rows count as dense, and so are screened alike.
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
                   .snapshot_count = (int)smaller(1 + affordable, MOST_SNAPSHOTS)};
  screen.snapshots = RESERVE(rt, double, n *screen.snapshot_count);
  screen.square = ALLOCATE(rt, double, screen.snapshot_count);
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
  screen->fresh_count = 0;
}

void screen_take_back(Screen *screen, int column, double threshold) {
  screen->threshold[column] = threshold;
  screen->gradient[column] = 0;
  screen->snapshot[column] = NO_SNAPSHOT;
}

typedef struct {
  const Screen *screen;
  const double *score;
  int count, per_task;
} ScanJob;

static void compute_products(Runtime *rt, void *data, ptrdiff_t task, int worker) {
  (void)worker;
  const ScanJob *job = data;
  const Screen *screen = job->screen;
  const Columns *columns = &screen->design->columns;
  const int first = (int)task * job->per_task;
  const int count = smaller_int(job->per_task, job->count - first);
  columns_dots(columns, count, screen->members + first, job->score, screen->products + first);
  runtime_poll(rt, 2 * matrix_column_cost(&columns->x) * count);
}

// Computes and stores the fresh columns' gradients.
static void compute_fresh(Runtime *rt, Screen *screen, const double *score) {
  const Design *design = screen->design;
  int count = screen->fresh_count;
  if (design->groups)
    count = design_members(design, screen->fresh_count, screen->fresh, screen->members);
  const double cost = matrix_column_cost(&design->columns.x) + COLUMN_OVERHEAD;
  const double entries = larger(ENTRIES_PER_TASK, ENTRIES_PER_ROW * design->columns.x.n);
  ScanJob job = {screen, score, count, 4 * (2 + (int)(entries / cost / 4))};
  parallel_for_work(rt, 2 * cost * count, (count + (ptrdiff_t)job.per_task - 1) / job.per_task,
                    compute_products, &job);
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

VECTORISED void screen_scan(Runtime *rt, Screen *screen, const double *score, double lambda) {
  const Design *design = screen->design;
  const ptrdiff_t n = design->columns.x.n;
  double *scaled = screen->scaled;
  const double *inverse_weight = screen->inverse_weight;
  SIMD for (ptrdiff_t i = 0; i < n; i++) scaled[i] = score[i] * inverse_weight[i];
  const double square = vector_dot(n, scaled, score);
  double along[MOST_SNAPSHOTS + 1] = {0}, away[MOST_SNAPSHOTS + 1];
  for (int s = 0; s <= MOST_SNAPSHOTS; s++) {
    if (s < screen->snapshot_count && screen->square[s] > 0)
      along[s] = vector_dot(n, scaled, screen->snapshots + s * n) / screen->square[s];
    const double explained = along[s] == 0 ? 0 : along[s] * along[s] * screen->square[s];
    away[s] = sqrt(larger(square - explained, 0) + AWAY_ROUNDING * square);
  }

  const int p = design->columns.x.p;
  const double *gradient = screen->gradient, *threshold = screen->threshold, *norm = design->norm;
  unsigned char *snapshot = screen->snapshot;
  int count = 0, *fresh = screen->fresh, relying[MOST_SNAPSHOTS + 1] = {0}, slot = 0;
  for (int j = 0; j < p; j++) {
    const double bound = fabs(along[snapshot[j]] * gradient[j]) + norm[j] * away[snapshot[j]];
    const bool open = threshold[j] < INFINITY, close = bound >= lambda * threshold[j];
    fresh[count] = j;
    count += open & close;
    relying[snapshot[j]] += open & !close;
  }
  runtime_poll(rt, 4.0 * p + (double)n * screen->snapshot_count);
  if ((screen->fresh_count = count) == 0)
    return;
  // The snapshot that fewest columns rely on makes way for this score, so they are computed too.
  for (int s = 1; s < screen->snapshot_count; s++)
    slot = relying[s] < relying[slot] ? s : slot;
  for (int k = 0; k < count; k++)
    snapshot[fresh[k]] = NO_SNAPSHOT;
  for (int j = 0; j < p && relying[slot] > 0; j++)
    if (snapshot[j] == slot && threshold[j] < INFINITY)
      fresh[count++] = j;
  screen->fresh_count = count;
  compute_fresh(rt, screen, score);
  for (int k = 0; k < count; k++)
    snapshot[fresh[k]] = (unsigned char)slot;
  vector_copy(n, score, screen->snapshots + slot * n);
  screen->square[slot] = square;
}
