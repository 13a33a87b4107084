// search/subsets.c sweeps the normal equations. Where those lose too many digits, its tree is
// walked here on the law's root instead, at about ten times the cost.
#include "srm/best-subsets.h"

#include "runtime/vector.h"
#include "srm/basis.h"

// Subsets with one span tie but for rounding, and a branch that can gain no more is not worth it.
static const double TIE = 1e-9;

typedef struct {
  Basis *basis;
  int intercept, max_size;
  Subset *best;
} RootSearch;

// Sorts the variables from `fixed` on by what dropping each costs, and writes the risk without it.
static void rank_variables(Runtime *rt, Basis *basis, int fixed, int count, int *variables,
                           double *without) {
  const BasisFit all = basis_set(rt, basis, count, variables);
  for (int k = fixed; k < count; k++) {
    const double risk = all.risk + (all.rank == count ? basis_drop_cost(basis, k) : 0);
    int place = k;
    const int variable = variables[k];
    for (; place > fixed && without[place - 1] < risk; place--) {
      without[place] = without[place - 1];
      variables[place] = variables[place - 1];
    }
    without[place] = risk;
    variables[place] = variable;
  }
}

// Offers the first `count` variables; false if one of them is aliased, or if they are too many.
static bool offer(Runtime *rt, const RootSearch *walk, int count, const int *variables) {
  const BasisFit fit = basis_set(rt, walk->basis, count, variables);
  Subset subset = {.size = count - walk->intercept, .rss = fit.risk};
  if (fit.rank < count || subset.size > walk->max_size)
    return false;
  for (int i = walk->intercept; i < count; i++)
    subset.columns |= (uint64_t)1 << (variables[i] - 1);
  if (subset.rss < walk->best[subset.size].rss)
    walk->best[subset.size] = subset;
  return true;
}

// The subsets with the first `fixed` variables and some of the others.
static void visit(Runtime *rt, const RootSearch *walk, int fixed, int count, int *variables) {
  double without[SUBSETS_MAX_COLUMNS + 1] = {0};
  rank_variables(rt, walk->basis, fixed, count, variables, without);
  int passed = fixed;
  while (passed < count && offer(rt, walk, passed + 1, variables))
    passed++;
  for (int k = smaller_int(passed, count - 2); k >= fixed; k--) {
    double to_beat = 0;
    for (int size = k + 1 - walk->intercept; size < count - walk->intercept; size++)
      to_beat = larger(to_beat, size <= walk->max_size ? walk->best[size].rss : 0);
    if (without[k] * (1 + TIE) >= to_beat)
      continue;
    int rest[SUBSETS_MAX_COLUMNS + 1];
    for (int i = 0; i < count - 1; i++)
      rest[i] = variables[i + (i >= k)];
    visit(rt, walk, k, count - 1, rest);
  }
}

const Subset *best_subsets(Runtime *rt, const Law *law, bool intercept, int max_size) {
  const int p = law->p, count = p + intercept;
  const Variables all = law_variables(rt, law, intercept ? law->mean : NULL);
  RootSearch walk = {basis_new(rt, &all, NULL, count), intercept, 0,
                     RESERVE(rt, Subset, max_size + 1)};
  int variables[SUBSETS_MAX_COLUMNS + 1];
  for (int i = 0; i <= p; i++)
    variables[i] = i + !intercept;
  const BasisFit full = basis_set(rt, walk.basis, count, variables);
  if (full.accurate) {
    const double *y = variables_moments(rt, &all, 1, p + 1) + p * (p + 1L);
    const SubsetMoments moments = {.xx = variables_moments(rt, &all, 1, p), .xy = y, .yy = y[p]};
    subset_best_by_size(rt, subset_search_new(rt, p, 0), &moments, max_size, walk.best);
    return walk.best;
  }
  for (int size = 0; size <= max_size; size++)
    walk.best[size] = (Subset){.size = size, .rss = INFINITY};
  walk.max_size = smaller_int(max_size, full.rank - intercept);
  offer(rt, &walk, intercept, variables);
  visit(rt, &walk, intercept, count, variables);
  return walk.best;
}
