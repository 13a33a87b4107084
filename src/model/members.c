#include "model/members.h"

#include "model/expansion.h"
#include "model/groups.h"
#include "runtime/order.h"

// Columns whose gradient was within this share of lambda at the last one are likely to be needed,
// and cost little now; over plain rows, where a zero costs one product a sweep, almost nothing.
static const double CLOSE = 0.97, CLOSE_OVER_ROWS = 0.85;

static double close_share(const WorkingSet *set) {
  const Solver *solver = &set->model.solver;
  return solver->gram || solver->rows.coupled || solver->rows.kernel ? CLOSE : CLOSE_OVER_ROWS;
}

// Keeps `order` sorted by column, as the coordinates from `known` on are added.
static void merge_order(Runtime *rt, WorkingSet *set, int known, int count) {
  const ArenaMark mark = arena_mark(rt);
  const int *column = set->column + known;
  double *key = RESERVE(rt, double, count - known);
  int *fresh = identity_order(rt, count - known);
  for (int k = 0; k < count - known; k++)
    key[k] = column[k];
  order_by(rt, count - known, key, fresh);
  for (int old = known - 1, k = count - known - 1, at = count - 1; k >= 0; at--)
    set->order[at] = old >= 0 && set->column[set->order[old]] > column[fresh[k]]
                         ? set->order[old--]
                         : known + fresh[k--];
  arena_release(rt, mark);
}

// The group that starts at this column. At lambda = 0 nothing is `grouped`.
static Group group_at(const WorkingSet *set, int column, int first, bool grouped) {
  const Design *design = set->design;
  Group group = single_group(design->settings, column, design->columns.unit[column], first);
  if (grouped && design->groups) {
    group.size = design_group_size(design, column);
    group.metric = design->groups[column].metric;
  }
  return group;
}

INLINE double level_factor(const Design *design, int column) {
  const double factor = settings_factor(design->settings, column);
  return design->groups ? factor * sqrt(design_group_size(design, column)) : factor;
}

// Joins the columns column[size..count) to the working set.
static void admit(Runtime *rt, WorkingSet *set, int count, bool grouped) {
  Model *model = &set->model;
  Solver *solver = &model->solver;
  Shrinkage *shrinkage = &solver->shrinkage;
  const int known = solver->size;
  if (count == known)
    return;
  const bool outgrown =
      solver->gram && (count > (known > set->gram_limit ? set->gram_room : set->gram_limit) ||
                       (solver->rows.kernel && model_nonzero(model) > set->loss->n));
  if (outgrown)
    solver->gram = NULL;
  solver_grow(solver, count);
  for (int j = known; j < padded(count); j++)
    model->factor[j] = set->gradient[j] = set->earlier.theta[j] = 0;
  for (int j = known; j < count;) {
    const Group group = group_at(set, set->column[j], j, grouped);
    if (shrinkage->groups)
      shrinkage->groups[shrinkage->group_count++] = group;
    for (; j < group.first + group.size; j++) {
      model->factor[j] = level_factor(set->design, set->column[group.first]);
      solver->lower[j] = group.lower;
      solver->upper[j] = group.upper;
      solver->norm[j] = set->design->norm[set->column[j]];
      set->screen.threshold[set->column[j]] = INFINITY;
    }
  }
  merge_order(rt, set, known, count);
  columns_dots(&set->design->columns, count - known, set->column + known, set->score,
               set->gradient + known);
  expansion_extend(rt, set, outgrown ? 0 : known);
}

void members_admit_leaders(Runtime *rt, WorkingSet *set, int count, const double *key) {
  const int known = set->model.solver.size;
  if (count > 1)
    order_by(rt, count, key, set->leaders);
  admit(rt, set, known + design_members(set->design, count, set->leaders, set->column + known),
        true);
}

// How hard the last scan's gradient pulls this column's group away from zero.
static double scanned_pull(const WorkingSet *set, int column) {
  const Group own = group_at(set, column, 0, false);
  return group_pull(&own, set->screen.gradient + column, &(double){0});
}

// The steepest go first, so that the order of the user's columns decides nothing.
static bool admit_steepest(Runtime *rt, WorkingSet *set, double lambda, int most) {
  const Screen *screen = &set->screen;
  int count = 0;
  for (int k = 0; k < screen->fresh_count; k++) {
    const int column = screen->fresh[k];
    const double norm = set->design->norm[column], size = fabs(screen->gradient[column]);
    if (size > larger(lambda, screen->lambda) * screen->threshold[column] &&
        size > set->model.solver.noise * norm && scanned_pull(set, column) > 0) {
      screen->products[column] = -size / norm;
      set->leaders[count++] = column;
    }
  }
  if (count > most)
    order_by(rt, count, screen->products, set->leaders);
  members_admit_leaders(rt, set, smaller_int(count, most), screen->products);
  return count > 0;
}

// After a long step thousands of correlated columns may pull, of which the steepest few satisfy the
// rest. Under a ridge part they would all stay.
enum { FEW_ENTRANTS = 32 };

bool members_admit_above(Runtime *rt, WorkingSet *set, double lambda) {
  const Model *model = &set->model;
  const bool rationed = USES(RATIONING) && model->solver.shrinkage.penalty.concavity == 0 &&
                        model->settings->penalty.alpha == 1;
  return admit_steepest(rt, set, lambda, rationed ? FEW_ENTRANTS + model_nonzero(model) : INT_MAX);
}

void members_admit_singly(Runtime *rt, WorkingSet *set, const bool *wanted) {
  int count = set->model.solver.size;
  for (int k = set->design->intercepts; k < set->design->kept; k++)
    if (wanted[k])
      set->column[count++] = set->design->index[k];
  admit(rt, set, count, false);
}

// The pull, per unit of lambda, at which this column's group leaves zero.
INLINE double entry_threshold(const WorkingSet *set, int column) {
  const Design *design = set->design;
  return design->settings->penalty.alpha * level_factor(design, column) *
         model_entry(&set->model, design->norm[column]);
}

static void empty_solver(WorkingSet *set) {
  Solver *solver = &set->model.solver;
  solver->size = solver->shrinkage.group_count = 0;
  solver->gram = set->gram;
  for (int k = 0; k < LANES && set->gram_limit > 0; k++)
    vector_zero(LANES, set->gram + k * solver->inverse.stride);
}

void members_clear(Runtime *rt, WorkingSet *set) {
  const Design *design = set->design;
  set->separation = SEPARATION_NONE;
  set->sweeps_used = 0;
  schedule_reset(&set->model.solver.schedule);
  set->lambda = set->curvature_floor = 0;
  empty_solver(set);
  set->model.intercept = set->null_intercept;
  for (int j = 0; j < design->columns.x.p; j++)
    set->screen.threshold[j] = INFINITY;
  for (int k = 0; k < design->kept; k += design_group_size(design, design->index[k]))
    set->screen.threshold[design->index[k]] = entry_threshold(set, design->index[k]);
  screen_forget(&set->screen);
  expansion_evaluate(rt, set, NULL);
  expansion_renew(rt, set);
  memcpy(set->column, design->index, (size_t)design->intercepts * sizeof(int));
  admit(rt, set, design->intercepts, false);
}

// Every coordinate lengthens the solver's vectors, so zeros that have fallen this far from being
// close go back to the screen. That rebuilds the expansion, so it waits until they are many.
static const double IDLE_MARGIN = 0.03, IDLE_SHARE = 0.2, FEWEST_IDLE = 32;

static bool leaves_many(const Solver *solver, int kept) {
  return solver->size - kept >= larger(IDLE_SHARE * solver->size, FEWEST_IDLE);
}

// Lists the coordinates that are not idle in the solver's `list`, and counts them.
static int list_busy(WorkingSet *set, double lambda) {
  Solver *solver = &set->model.solver;
  const double least = (close_share(set) - IDLE_MARGIN) * lambda;
  int count = 0;
  for (int j = 0; j < solver->size;) {
    const Group group = group_at(set, set->column[j], j, true);
    const bool busy = !group_is_zero(&group, solver->theta) ||
                      group_pull(&group, set->gradient + j, solver->scratch) >=
                          least * entry_threshold(set, set->column[j]);
    for (; j < group.first + group.size; j++)
      if (busy)
        solver->list[count++] = j;
  }
  return count;
}

static void dismiss_idle(Runtime *rt, WorkingSet *set, double lambda) {
  Solver *solver = &set->model.solver;
  if (!leaves_many(solver, model_nonzero(&set->model)))
    return;
  const int count = list_busy(set, lambda), *busy = solver->list;
  if (!leaves_many(solver, count))
    return;
  for (int j = 0; j < solver->size; j += design_group_size(set->design, set->column[j]))
    screen_take_back(&set->screen, set->column[j], entry_threshold(set, set->column[j]));
  for (int k = 0; k < count; k++) {
    set->column[k] = set->column[busy[k]];
    set->previous_theta[k] = solver->theta[busy[k]];
    set->tangent[k] = set->earlier.theta[busy[k]];
  }
  empty_solver(set);
  expansion_renew(rt, set);
  admit(rt, set, count, true);
  vector_copy(count, set->previous_theta, solver->theta);
  vector_copy(count, set->tangent, set->earlier.theta);
}

void members_scan(Runtime *rt, WorkingSet *set, double next_lambda) {
  screen_scan(rt, &set->screen, set->score, close_share(set) * next_lambda);
  const double each = cost_of_pass(matrix_planned_cost(&set->design->columns.x), 1) / 2;
  work_note(&set->model.solver.work, WORK_PRODUCTS, set->screen.fresh_count,
            each * set->model.predictors);
}

void members_review(Runtime *rt, WorkingSet *set, double lambda) {
  if (USES(DISMISSAL))
    dismiss_idle(rt, set, lambda);
  members_admit_above(rt, set, close_share(set) * lambda);
}

double members_entry_lambda(const WorkingSet *set) {
  const Design *design = set->design;
  double lambda = 0;
  for (int k = 0; k < set->screen.fresh_count; k++) {
    const int column = set->screen.fresh[k];
    if (fabs(set->screen.gradient[column]) * 2 < lambda * set->screen.threshold[column])
      continue; // far from the largest
    lambda = larger(lambda, model_entry_lambda(&set->model, scanned_pull(set, column),
                                               design->norm[column], level_factor(design, column)));
  }
  return lambda;
}
