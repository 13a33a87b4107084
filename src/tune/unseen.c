#include "tune/unseen.h"

#include "model/groups.h"

// The least-norm solution is the limit of a least-squares fit to the group's own fitted values, in
// which the whole sample has this share of the weight and aims at 0.
static const double WHOLE_SHARE = 1e-5;

struct Unseen {
  const Design *training; // unstacked, as is `columns`
  int predictors;
  Columns columns; // centred under the blended weights
  int size, *index;
  Metric metric;
  const Unseen *next;
};

static const Design *unstacked(const Design *design) {
  return design->base ? design->base : design;
}

const Unseen *unseen_new(Runtime *rt, const Design *whole, const Design *training) {
  Unseen own = {.training = unstacked(training), .predictors = data_predictors(whole->data)};
  const Design *all = unstacked(whole);
  const int n = all->columns.x.n, p = all->columns.x.p;
  double *weight = NULL;
  for (int leader = 0; leader < p && all->groups; leader++) {
    const GroupColumns *group = all->groups + leader;
    int kept = 0;
    for (int k = 0; group->metric && k < group->metric->size; k++)
      kept += own.training->state[group->column[k]] == COLUMN_KEPT;
    if (!group->metric || kept == group->metric->size)
      continue;
    if (!weight) {
      double *center = RESERVE(rt, double, p);
      weight = RESERVE(rt, double, n);
      for (int i = 0; i < n; i++)
        weight[i] = (1 - WHOLE_SHARE) * own.training->weight[i] + WHOLE_SHARE * all->weight[i];
      for (int j = 0; j < p; j++)
        center[j] = (1 - WHOLE_SHARE) * own.training->columns.center[j] +
                    WHOLE_SHARE * all->columns.center[j];
      own.columns = (Columns){all->columns.x, center, all->columns.unit};
    }
    own.size = group->metric->size;
    own.index = memcpy(RESERVE(rt, int, own.size), group->column, (size_t)own.size * sizeof(int));
    own.metric = group_metric(rt, &own.columns, weight, own.size, own.index);
    Unseen *added = RESERVE(rt, Unseen, 1);
    *added = own;
    own.next = added;
  }
  return own.next;
}

// `value` has an entry for each column. Returns what the intercept must gain.
static double settle_group(Runtime *rt, const Unseen *group, double *value) {
  const Design *training = group->training;
  const double *unit = group->columns.unit, *center = training->columns.center;
  const Columns centred = {training->columns.x, center, unit};
  const ArenaMark mark = arena_mark(rt);
  double *theta = RESERVE(rt, double, group->size), *fit = RESERVE(rt, double, centred.x.n);
  double level = 0;
  for (int k = 0; k < group->size; k++)
    theta[k] = value[group->index[k]] / unit[group->index[k]];
  columns_combine(&centred, group->size, group->index, theta, 0, fit);
  for (int i = 0; i < centred.x.n; i++)
    fit[i] *= training->weight[i];
  columns_dots(&centred, group->size, group->index, fit, theta);
  metric_whiten_dual(&group->metric, theta);
  metric_unwhiten(&group->metric, theta);
  for (int k = 0; k < group->size; k++) {
    const int j = group->index[k];
    const double settled = k < group->metric.size ? theta[k] * unit[j] : 0;
    level += (value[j] - settled) * center[j];
    value[j] = settled;
  }
  arena_release(rt, mark);
  runtime_poll(rt, 4 * matrix_column_cost(&centred.x) * group->size + centred.x.n);
  return level;
}

Coefficients unseen_settle(Runtime *rt, Runtime *store, const Unseen *unseen,
                           const Coefficients *fitted) {
  const ptrdiff_t width = unseen->columns.x.p + 1, length = width * unseen->predictors;
  int most = fitted->count + unseen->predictors;
  for (const Unseen *group = unseen; group; group = group->next)
    most += group->size * unseen->predictors;
  Coefficients settled = {0, RESERVE(store, int, most), RESERVE(store, double, most),
                          fitted->intercept};
  const ArenaMark mark = arena_mark(rt);
  double *value = ALLOCATE(rt, double, length);
  for (int k = 0; k < fitted->count; k++)
    value[fitted->column[k]] = fitted->value[k];
  for (const Unseen *group = unseen; group; group = group->next)
    for (double *own = value; own < value + length; own += width)
      *(unseen->predictors > 1 ? own + width - 1 : &settled.intercept) +=
          settle_group(rt, group, own);
  for (int j = 0; j < length; j++)
    if (value[j] != 0) {
      settled.column[settled.count] = j;
      settled.value[settled.count++] = value[j];
    }
  arena_release(rt, mark);
  return settled;
}
