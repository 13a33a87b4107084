// Finds the steps and the chains of risk-set.h.
#include "loss/risk-set.h"

#include "runtime/vector.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
  double time;
  int stratum, events, row;
} Exit;

// A row in the chain that runs, a `direction` at a time, from the event time `from` to `to`.
typedef struct {
  int direction, to, from, row;
} Link;

typedef struct {
  int time_count, *time_step; // the distinct event times, in the steps' order
  double *time;
  int link_count;
  Link *links;
} Layout;

static int compare_exits(const void *left, const void *right) {
  const Exit *a = left, *b = right;
  if (a->stratum != b->stratum)
    return a->stratum < b->stratum ? -1 : 1;
  if (a->time != b->time)
    return a->time > b->time ? -1 : 1;
  return !a->events != !b->events ? a->events - b->events : a->row - b->row;
}

static int compare_links(const void *left, const void *right) {
  const Link *a = left, *b = right;
  if (a->direction != b->direction || a->to != b->to)
    return a->direction != b->direction ? b->direction - a->direction : a->to - b->to;
  return a->from != b->from ? (a->from - b->from) * a->direction : a->row - b->row;
}

static void close_time(RiskSets *sets, int first) {
  const int count = sets->step_count - first;
  if (count < 2)
    return;
  const double mean = vector_sum(count, sets->step_weight + first) / count;
  for (int e = first; e < sets->step_count; e++)
    sets->step_weight[e] = mean;
  sets->ties[sets->tie_count++] = (Tie){first, sets->step_count};
}

// Lists one stratum's event times and steps.
static void add_times(RiskSets *sets, Layout *layout, int count, const Exit *exits) {
  for (int k = 0; k < count;) {
    if (!exits[k].events) {
      k++;
      continue;
    }
    const int first = layout->time_step[layout->time_count] = sets->step_count;
    const double time = layout->time[layout->time_count++] = exits[k].time;
    for (; k < count && exits[k].time == time; k++)
      for (int repeat = 0; repeat < exits[k].events; repeat++) {
        sets->event[sets->step_count] = exits[k].row;
        sets->step_share[sets->step_count] = 1.0 / exits[k].events;
        sets->step_weight[sets->step_count++] = sets->weight[exits[k].row] / exits[k].events;
      }
    close_time(sets, first);
  }
}

// The last of the falling times from `first` on that is after `entry`; first - 1 if none is.
static int last_time_after(const Layout *layout, int first, double entry) {
  for (int end = layout->time_count; first < end;) {
    const int middle = first + (end - first) / 2;
    if (layout->time[middle] > entry)
      first = middle + 1;
    else
      end = middle;
  }
  return first - 1;
}

// Links a row that is at risk at the times [first, last].
static void add_links(Layout *layout, int row, int first, int last) {
  if (last == layout->time_count - 1 || last == first) {
    layout->links[layout->link_count++] = (Link){1, last, first, row};
    return;
  }
  int cut = last;
  while ((cut & (cut - 1)) > first)
    cut &= cut - 1;
  layout->links[layout->link_count++] = (Link){1, cut - 1, first, row};
  layout->links[layout->link_count++] = (Link){-1, cut, last, row};
}

static void add_stratum(RiskSets *sets, Layout *layout, const double *entry, int count,
                        const Exit *exits) {
  int first = layout->time_count;
  add_times(sets, layout, count, exits);
  for (int k = 0; k < count; k++) {
    while (first < layout->time_count && layout->time[first] > exits[k].time)
      first++;
    if (first == layout->time_count)
      break;
    const int row = exits[k].row;
    const int last = entry ? last_time_after(layout, first, entry[row]) : layout->time_count - 1;
    sets->first_step[row] = layout->time_step[first];
    if (last >= first)
      add_links(layout, row, first, last);
  }
}

static bool same_chain(const Link *a, const Link *b) {
  return a->direction == b->direction && a->to == b->to;
}

// A link is tapped at each time from its own up to the next link's.
static int taps_of(const Layout *layout, int k) {
  const Link *link = layout->links + k;
  const bool ends = k + 1 == layout->link_count || !same_chain(link, link + 1);
  return ((ends ? link->to + link->direction : link[1].from) - link->from) * link->direction;
}

static void add_chains(RiskSets *sets, const Layout *layout) {
  for (int k = 0; k < layout->link_count; k++) {
    const Link *link = layout->links + k;
    if (k == 0 || !same_chain(link - 1, link))
      sets->chain_start[sets->chain_count++] = k;
    sets->link_row[k] = link->row;
    for (int tap = 0, taps = taps_of(layout, k); tap < taps; tap++) {
      sets->tap_link[sets->tap_count] = k;
      sets->tap_step[sets->tap_count++] = layout->time_step[link->from + tap * link->direction];
    }
  }
  sets->chain_start[sets->chain_count] = sets->link_count = layout->link_count;
}

static int events_of(const Data *data, const double *weight, int row) {
  const int events = data->event[row] > 0 && weight[row] > 0;
  return events && !data->untied ? (int)data_repeats(data, row) : events;
}

static Layout lay_out(Runtime *rt, const Data *data, bool every_row, RiskSets *sets) {
  Exit *exits = RESERVE(rt, Exit, sets->n);
  int count = 0;
  for (int i = 0; i < sets->n; i++) {
    sets->first_step[i] = -1;
    if (every_row || sets->weight[i] > 0)
      exits[count++] = (Exit){data->y[i], data->strata ? data->strata[i] : 0,
                              events_of(data, sets->weight, i), i};
  }
  qsort(exits, (size_t)count, sizeof(Exit), compare_exits);
  Layout layout = {.time_step = RESERVE(rt, int, count), .time = RESERVE(rt, double, count)};
  layout.links = RESERVE(rt, Link, (data->entry ? 2 : 1) * (ptrdiff_t)count);
  for (int first = 0, end = 0; first < count; first = end) {
    while (end < count && exits[end].stratum == exits[first].stratum)
      end++;
    add_stratum(sets, &layout, data->entry, end - first, exits + first);
  }
  if (data->entry)
    qsort(layout.links, (size_t)layout.link_count, sizeof(Link), compare_links);
  runtime_poll(rt, 200.0 * count);
  return layout;
}

RiskSets risk_sets_new(Runtime *rt, const Data *data, const double *weight, bool every_row) {
  const int n = data->x.n;
  // Each time is tapped by the chain that ends its stratum, and by two for each bit of its index.
  const double links = (data->entry ? 2.0 : 1.0) * n;
  const double taps = data->entry ? (3 + 2 * log2(n + 1.0)) * n : n;
  double steps = 0;
  for (int i = 0; i < n; i++)
    steps += events_of(data, weight, i);
  if (larger(taps, steps) > INT_MAX)
    runtime_fail(rt, STATUS_NO_MEMORY);
  RiskSets sets = {.n = n, .weight = weight};
  sets.event = RESERVE(rt, int, steps);
  sets.step_share = RESERVE(rt, double, steps);
  sets.step_weight = RESERVE(rt, double, steps);
  sets.first_step = RESERVE(rt, int, n);
  sets.ties = RESERVE(rt, Tie, smaller(n, steps / 2));
  sets.chain_start = RESERVE(rt, int, links + 1);
  sets.link_row = RESERVE(rt, int, links);
  sets.tap_link = RESERVE(rt, int, taps);
  sets.tap_step = RESERVE(rt, int, taps);
  const ArenaMark mark = arena_mark(rt);
  const Layout layout = lay_out(rt, data, every_row, &sets);
  add_chains(&sets, &layout);
  arena_release(rt, mark);
  return sets;
}
