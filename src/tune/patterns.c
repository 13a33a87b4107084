#include "tune/patterns.h"

#include "model/design.h"
#include "runtime/order.h"
#include "runtime/random.h"

// Rows are told apart by an arbitrary combination of their scaled columns. Equal rows may differ
// there by the rounding of vector and scalar code.
static const double SAME_KEY = 1e-13;

// Most data have no equal rows, and a few columns are enough to show it.
enum { FIRST_COLUMNS = 8 };

static double *row_keys(Runtime *rt, const Matrix *x, const double *weight, int count) {
  const RowWeights rows = row_weights(x->n, weight);
  double *center = RESERVE(rt, double, x->p), *unit = RESERVE(rt, double, x->p);
  double *share = RESERVE(rt, double, count), *key = ALLOCATE(rt, double, x->n);
  for (int j = 0; j < count; j++) {
    const Profile profile = matrix_profile(x, j, &rows, true);
    center[j] = profile.center;
    unit[j] = profile.spread > 0 ? 1 / profile.spread : 0;
    share[j] = sin((j + 1.0) * (j + 1.0)) / sqrt(count);
    runtime_poll(rt, 6 * matrix_column_cost(x));
  }
  columns_combine(&(Columns){*x, center, unit}, count, identity_order(rt, count), share, 0, key);
  for (int i = 0; i < x->n; i++)
    key[i] = isfinite(key[i]) ? key[i] : 0; // the fit will refuse such a row
  return key;
}

// Keys up to this size that are the same lie in one cell of this width, or in two that touch.
static const double LARGEST_KEY = 90, CELL_WIDTH = 1e-11;

// Whether the keys surely all differ, which spares sorting them.
static bool keys_differ(Runtime *rt, int n, const double *key, const double *weight) {
  size_t slots = 16;
  while (slots < 4 * (size_t)n)
    slots *= 2;
  uint64_t *table = ALLOCATE(rt, uint64_t, slots);
  for (int i = 0; i < n; i++) {
    if (weight[i] > 0 && fabs(key[i]) > LARGEST_KEY)
      return false;
    // Each key takes two cells, so that neighbours meet.
    for (int side = 1; side <= 2 && weight[i] > 0; side++) {
      const uint64_t cell =
          (uint64_t)(int64_t)((key[i] + LARGEST_KEY) / CELL_WIDTH) + (uint64_t)side;
      size_t slot = scramble(cell) & (slots - 1);
      for (; table[slot]; slot = (slot + 1) & (slots - 1))
        if (table[slot] == cell)
          return false;
      table[slot] = cell;
    }
  }
  return true;
}

static Patterns patterns_in(Runtime *rt, const Matrix *x, const double *weight, int columns) {
  Patterns patterns = {.of_row = ALLOCATE(rt, int, x->n)};
  const ArenaMark mark = arena_mark(rt);
  const double *key = row_keys(rt, x, weight, columns);
  int *order = RESERVE(rt, int, x->n), *number = ALLOCATE(rt, int, x->n);
  for (int i = 0; i < x->n; i++)
    if (weight[i] > 0)
      order[patterns.rows++] = i;
  const bool distinct = keys_differ(rt, x->n, key, weight);
  if (!distinct)
    order_by(rt, patterns.rows, key, order);
  for (int k = 0, run = 0; k < patterns.rows; k++) {
    const double own = key[order[k]];
    run += k > 0 && (distinct || own - key[order[k - 1]] > SAME_KEY * (1 + fabs(own)));
    patterns.of_row[order[k]] = run;
  }
  for (int i = 0; i < x->n; i++)
    if (weight[i] > 0) {
      int *own = number + patterns.of_row[i];
      patterns.of_row[i] = *own = *own ? *own : ++patterns.count;
    }
  arena_release(rt, mark);
  return patterns;
}

Patterns row_patterns(Runtime *rt, const Data *data) {
  const Matrix *x = &data->x;
  const double *weight = design_weights(rt, data);
  const Patterns first = patterns_in(rt, x, weight, smaller_int(x->p, FIRST_COLUMNS));
  return first.count == first.rows || x->p <= FIRST_COLUMNS ? first
                                                            : patterns_in(rt, x, weight, x->p);
}

// It is chance if a new row would be expected to equal this many of the patterns, were the columns
// independent. A sample of the patterns tells how often two agree in a column.
static const double CHANCE_PARTNERS = 0.1;
enum { MOST_SAMPLED = 128 };

// Among rare indicators the emptiest rows make up that number. It is not chance if most patterns
// expect fewer partners than this.
static const double LONELY_PARTNERS = 0.01;

// The share of the pairs that agree. `own` is the share of the rows that have each row's value.
static double agreement(Runtime *rt, int count, const double *values, double *own) {
  const ArenaMark mark = arena_mark(rt);
  int *order = identity_order(rt, count);
  if (!vector_is_zero(count, values))
    order_by(rt, count, values, order);
  double pairs = 1;
  for (int first = 0, end = 0; first < count; first = end) {
    while (end < count && values[order[end]] == values[order[first]])
      end++;
    pairs += (end - first) * (end - first - 1) / 2.0;
    for (int k = first; k < end; k++)
      own[order[k]] = (double)(end - first) / count;
  }
  arena_release(rt, mark);
  return pairs / (1 + count * (count - 1) / 2.0);
}

// In a small table, an interaction's columns follow from its margins and are no further evidence. A
// column whose values agree less often than this is a measurement, and always is.
static const double LEVEL_AGREEMENT = 0.1;

// Whether the values part rows that `cell` has together, which it then no longer does. A cell goes
// by its first row.
static bool refines(int count, const double *values, int *cell) {
  bool parted = false;
  for (int i = count - 1; i > 0; i--) {
    int first = cell[i];
    while (cell[first] != cell[i] || (first < i && values[first] != values[i]))
      first++;
    parted |= first != cell[i];
    cell[i] = first;
  }
  return parted;
}

bool patterns_repeat_by_chance(Runtime *rt, const Matrix *x, const Patterns *patterns) {
  const int count = smaller_int(patterns->count, MOST_SAMPLED);
  int *row = RESERVE(rt, int, count);
  for (int i = 0, k = 0; k < count; i++)
    if (patterns->of_row[i] == 1 + (int)((double)k * patterns->count / count))
      row[k++] = i;
  const Matrix sample = matrix_rows(rt, x, count, row, NULL);
  const Columns columns = columns_unscaled(rt, &sample, ALLOCATE(rt, double, x->p));
  double *values = RESERVE(rt, double, count), partners = patterns->count;
  double *own = RESERVE(rt, double, count), *own_partners = RESERVE(rt, double, count);
  for (int k = 0; k < count; k++)
    own_partners[k] = partners;
  const bool small_table = x->p < count && count == patterns->count;
  int *cell = ALLOCATE(rt, int, count);
  for (int j = 0; j < x->p && partners >= CHANCE_PARTNERS; j++) {
    columns_load(&columns, j, 0, count, values);
    const double share = agreement(rt, count, values, own);
    if (!small_table || refines(count, values, cell) || share < LEVEL_AGREEMENT) {
      partners *= share;
      for (int k = 0; k < count; k++)
        own_partners[k] *= own[k];
    }
    runtime_poll(rt, 10.0 * count);
  }
  int lonely = 0;
  for (int k = 0; k < count; k++)
    lonely += own_partners[k] < LONELY_PARTNERS;
  return partners >= CHANCE_PARTNERS && 2 * lonely <= count;
}
