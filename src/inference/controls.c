#include "inference/controls.h"

// Least squares with a constant for each stratum
// ---------------------------------------------------

typedef struct {
  Loss loss;
  const int *stratum; // from 1
  int count;
  double *total, *mean; // by stratum
} StratifiedLoss;

// `out` may be `in`.
static void centre_in_strata(Runtime *rt, const void *loss, const double *in, double *out) {
  (void)rt;
  const StratifiedLoss *own = loss;
  const double *weight = own->loss.weight;
  vector_zero(own->count + 1L, own->mean);
  for (int i = 0; i < own->loss.n; i++)
    if (weight[i] > 0)
      own->mean[own->stratum[i]] += weight[i] * in[i] / own->total[own->stratum[i]];
  for (int i = 0; i < own->loss.n; i++)
    out[i] = weight[i] * (in[i] - own->mean[own->stratum[i]]);
}

static double evaluate_in_strata(Loss *loss, const double *eta, double *score) {
  for (int i = 0; i < loss->n; i++)
    score[i] = loss->y[i] - eta[i];
  centre_in_strata(NULL, loss, score, score);
  return (vector_dot(loss->n, score, loss->y) - vector_dot(loss->n, score, eta)) / 2;
}

static Loss *least_squares(Runtime *rt, const Submodel *model, const double *y) {
  const Data data = {.family = quadratic_family(), .x = model->data->x};
  Loss *plain = loss_new(rt, &data, y, model->weight, model->total);
  if (!model->data->strata)
    return plain;
  StratifiedLoss *own = RESERVE(rt, StratifiedLoss, 1);
  *own = (StratifiedLoss){*plain, .stratum = model->data->strata};
  for (int i = 0; i < plain->n; i++)
    own->count = own->stratum[i] > own->count ? own->stratum[i] : own->count;
  own->total = ALLOCATE(rt, double, own->count + 1L);
  own->mean = RESERVE(rt, double, own->count + 1L);
  for (int i = 0; i < plain->n; i++)
    own->total[own->stratum[i]] += model->weight[i];
  own->loss.evaluate = evaluate_in_strata;
  own->loss.apply = centre_in_strata;
  return &own->loss;
}

// The selections
// -----------------------------------------------------------------------------------

typedef struct {
  const Controls *controls;
  PlugIn shared;
  char *role;         // of each column, before any term is set aside
  char *for_response; // the same, with what is selected for the responses when all are present
  int *selected;
} Work;

static Outcome column_outcome(Runtime *rt, const Controls *controls, const double *y) {
  return (Outcome){least_squares(rt, controls->model, y), least_squares(rt, controls->model, y),
                   controls->column_threshold, .quadratic = true};
}

// Selects among the columns of `role`, and marks the selected ones in `chosen`.
static void select_into(Runtime *rt, const Work *work, const Outcome *outcome, const char *role,
                        char *chosen) {
  const int p = work->shared.columns.x.p;
  char *own = RESERVE(rt, char, p);
  memcpy(own, role, (size_t)p);
  plug_in_select(rt, &work->shared, outcome, own);
  for (int j = 0; j < p; j++)
    if (own[j] == ROLE_SELECTED)
      chosen[j] = ROLE_SELECTED;
}

static void select_for_responses(Runtime *rt, const Work *work, const char *role, char *chosen) {
  const Submodel *model = work->controls->model;
  const int positive = row_weights(model->data->x.n, model->weight).positive;
  for (int r = 0; r < work->controls->response_count; r++) {
    const ArenaMark mark = arena_mark(rt);
    const Data *data = &work->controls->responses[r];
    const Outcome outcome = {loss_new(rt, data, data->y, model->weight, positive),
                             loss_new(rt, data, data->y, model->weight, positive),
                             work->controls->response_threshold,
                             data->family->quadratic,
                             data->offset,
                             model->within};
    select_into(rt, work, &outcome, role, chosen);
    arena_release(rt, mark);
  }
}

// Returns how many there are, up to room + 1.
static int list_selected(const Work *work, const char *chosen, int *out) {
  int count = 0;
  for (int j = 0; j < work->shared.columns.x.p && count <= work->controls->room; j++)
    if (chosen[j] == ROLE_SELECTED)
      out[count++] = j + 1;
  return count;
}

// A term that is in the response's model may stand in for a confounder there, so the response is
// selected for again without it. For any other term that would change nothing.
static void select_for_term(Runtime *rt, void *data, ptrdiff_t term) {
  const Work *work = data;
  const Controls *controls = work->controls;
  const int n = work->shared.columns.x.n, p = work->shared.columns.x.p;
  const int *first = controls->column + controls->start[term];
  const int *end = controls->column + controls->start[term + 1];
  int *out = work->selected + term * (controls->room + 1L);
  char *role = RESERVE(rt, char, p), *chosen = RESERVE(rt, char, p);
  memcpy(role, work->role, (size_t)p);
  memcpy(chosen, work->for_response, (size_t)p);
  bool in_model = false;
  for (const int *j = first; j < end; j++) {
    in_model |= chosen[*j] != ROLE_CANDIDATE;
    role[*j] = chosen[*j] = ROLE_ABSENT;
  }
  if (in_model)
    select_for_responses(rt, work, role, chosen);
  double *y = RESERVE(rt, double, n);
  // Listing before each column also ends the work once there is no room.
  for (const int *j = first; list_selected(work, chosen, out) <= controls->room && j < end; j++) {
    const ArenaMark mark = arena_mark(rt);
    columns_load(&work->shared.columns, *j, 0, n, y);
    const Outcome outcome = column_outcome(rt, controls, y);
    select_into(rt, work, &outcome, role, chosen);
    arena_release(rt, mark);
  }
}

static Columns scaled_columns(Runtime *rt, const Submodel *model, bool centred) {
  const Matrix *x = &model->data->x;
  double *center = ALLOCATE(rt, double, x->p), *unit = ALLOCATE(rt, double, x->p);
  const RowWeights rows = row_weights(x->n, model->weight);
  for (int k = 0; k < model->count; k++) {
    const Profile profile = matrix_profile(x, model->index[k], &rows, centred);
    center[model->index[k]] = profile.center;
    unit[model->index[k]] = profile.spread > 0 ? 1 / profile.spread : 0;
    runtime_poll(rt, 4 * matrix_column_cost(x));
  }
  return (Columns){*x, center, unit};
}

void controls_select(Runtime *rt, const Controls *controls, int *selected) {
  const Submodel *model = controls->model;
  const int n = model->data->x.n, p = model->data->x.p;
  const bool centred = model->intercept || model->data->family->has_baseline;
  double *own_spread = RESERVE(rt, double, p);
  Work work = {.controls = controls,
               .shared = {.columns = scaled_columns(rt, model, centred),
                          .intercept = model->intercept,
                          .copies = model->copies,
                          .count = vector_sum(n, model->copies),
                          .clusters = controls->clusters,
                          .own_spread = own_spread,
                          .room = controls->room + 1},
               .role = ALLOCATE(rt, char, p),
               .for_response = RESERVE(rt, char, p)};
  work.selected = selected;
  for (int k = 0; k < model->count; k++)
    work.role[model->index[k]] = controls->forced[k] ? ROLE_FREE : ROLE_CANDIDATE;
  memcpy(work.for_response, work.role, (size_t)p);
  const Outcome nothing = column_outcome(rt, controls, ALLOCATE(rt, double, n));
  plug_in_spreads(rt, &work.shared, &nothing, work.role, own_spread);
  select_for_responses(rt, &work, work.role, work.for_response);
  parallel_for(rt, controls->term_count, select_for_term, &work);
}
