// A design for several linear predictors. A column's coefficients in all of them are one group,
// and the intercepts are unpenalised columns, so the model is solved like any other.
#include "matrix/stacked.h"
#include "model/design.h"
#include "model/groups.h"

// Each block's copy of an array by column, with one more entry for its intercept.
static void *repeated(Runtime *rt, const Design *base, const void *values, const void *intercept,
                      size_t size) {
  const size_t p = (size_t)base->columns.x.p, blocks = (size_t)base->data->predictors;
  char *copies = arena_reserve(rt, blocks * (p + 1), size);
  for (size_t k = 0; k < blocks; k++) {
    memcpy(copies + k * (p + 1) * size, values, p * size);
    memcpy(copies + (k * (p + 1) + p) * size, intercept, size);
  }
  return copies;
}

static const FitSettings *stacked_settings(Runtime *rt, const Design *base) {
  double *factor = RESERVE(rt, double, base->columns.x.p);
  for (int j = 0; j < base->columns.x.p; j++)
    factor[j] = settings_factor(base->settings, j);
  FitSettings *settings = RESERVE(rt, FitSettings, 1);
  *settings = *base->settings;
  settings->intercept = false;
  settings->penalty.factor = repeated(rt, base, factor, &(double){0}, sizeof(double));
  settings->penalty.group = NULL;
  return settings;
}

static void stack_groups(Runtime *rt, const Design *base, Design *design) {
  const int blocks = base->data->predictors, width = base->columns.x.p + 1;
  for (int k = 0; k < design->intercepts; k++)
    design->index[design->kept++] = k * width + width - 1;
  for (int at = 0; at < base->kept;) {
    const int leader = base->index[at];
    const Metric *own = base->groups ? base->groups[leader].metric : NULL;
    Metric *metric = RESERVE(rt, Metric, 1);
    *metric = own ? *own : metric_of_gram(rt, 1, &(double){1}, 1);
    metric->copies = blocks;
    if (settings_factor(base->settings, leader) > 0)
      design->groups[leader] = (GroupColumns){design->index + design->kept, metric};
    for (int k = 0; k < blocks; k++)
      for (int j = 0; j < metric->size; j++)
        design->index[design->kept++] = k * width + base->index[at + j];
    at += metric->size;
  }
}

Design design_stacked(Runtime *rt, const Design *unstacked) {
  Design *base = RESERVE(rt, Design, 1), design = *base = *unstacked;
  const int blocks = base->data->predictors, n = base->columns.x.n;
  const ColumnState intercept = base->settings->intercept ? COLUMN_KEPT : COLUMN_CONSTANT;
  design.columns = (Columns){stacked_matrix(rt, &base->columns.x, blocks),
                             repeated(rt, base, base->columns.center, &(double){0}, sizeof(double)),
                             repeated(rt, base, base->columns.unit, &(double){1}, sizeof(double))};
  double *weight = RESERVE(rt, double, design.columns.x.n);
  for (ptrdiff_t k = 0; k < blocks; k++)
    vector_copy(n, base->weight, weight + k * n);
  design.base = base;
  design.settings = stacked_settings(rt, base);
  design.weight = weight;
  design.centred = false;
  design.norm = repeated(rt, base, base->norm, &(double){1}, sizeof(double));
  design.state = repeated(rt, base, base->state, &intercept, sizeof intercept);
  design.intercepts = base->settings->intercept ? blocks : 0;
  design.kept = 0;
  design.index = RESERVE(rt, int, design.columns.x.p);
  design.groups = ALLOCATE(rt, GroupColumns, design.columns.x.p);
  stack_groups(rt, base, &design);
  return design;
}
