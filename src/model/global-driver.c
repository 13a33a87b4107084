// Takes a moment model from the path's local minimum to the global one, and to its proof.
#include "model/moments.h"

#include "linalg/eigen.h"

// A proof closes the gap to this share of the objective, as the search's does.
static const double PROOF_GAP = 2e-9;

// The least eigenvalue is lowered by this share, to stay a bound despite its rounding.
static const double EIGENVALUE_MARGIN = 1e-6;

static double objective(const MomentModel *moments) {
  const Solver *solver = &moments->model.solver;
  return 0.5 * moments_mean_rss(moments) +
         shrinkage_value(&solver->shrinkage, solver->size, solver->theta);
}

// Descends from where the solver stands, and keeps the result if it is the best yet.
static bool improves(Runtime *rt, MomentModel *moments, double *least) {
  Solver *solver = &moments->model.solver;
  moments_descend(rt, moments);
  const double value = objective(moments);
  if (!(value < *least))
    return false;
  vector_copy(padded(solver->size), solver->theta, moments->best);
  const bool clearly = value < *least * (1 - PROOF_GAP);
  *least = value;
  return clearly;
}

// The least eigenvalue of G in the groups' own norms.
static double least_curvature(Runtime *rt, const Solver *solver) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  const ptrdiff_t size = solver->size;
  const ArenaMark mark = arena_mark(rt);
  const ptrdiff_t stride = padded_stride(solver->size);
  double *half = RESERVE(rt, double, stride *size),
         *whole = ALLOCATE(rt, double, stride *(stride + 4));
  for (int pass = 0; pass < 2; pass++)
    for (ptrdiff_t j = 0; j < size; j++) {
      double *column = (pass ? whole : half) + j * stride;
      for (ptrdiff_t i = 0; i < size; i++)
        column[i] = pass ? half[j + i * stride] : solver->gram[i + j * solver->inverse.stride];
      for (int k = 0; shrinkage->groups && k < shrinkage->group_count; k++)
        metric_whiten_dual(shrinkage->groups[k].metric, column + shrinkage->groups[k].first);
    }
  const double least =
      symmetric_eigen_range(rt, &(RowBlock){whole, solver->size, solver->size, (int)stride}).least;
  arena_release(rt, mark);
  return least;
}

// With G >= mu M, the objective's change is at least the sum, over groups, of that of
//   mu |d|^2 / 2 - gradient'd + the penalty,
// and each of these is minimised exactly. Returns how much lower the objective can be.
static double separable_gap(Solver *solver, double mu) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  double *next = solver->direction, gap = 0;
  for (int k = 0; k < solver_units(solver); k++) {
    Group group = solver_unit(solver, k);
    group.stiffness = mu;
    const double moved = group_minimum(shrinkage, &group, solver->theta, solver->gradient, true,
                                       next + group.first, solver->scratch);
    double gain = group_value(shrinkage, &group, solver->theta) -
                  group_value(shrinkage, &group, next) - 0.5 * mu * moved * moved;
    for (int j = group.first; j < group.first + group.size; j++)
      gain += solver->gradient[j] * (next[j] - solver->theta[j]);
    gap += larger(gain, 0);
  }
  return gap;
}

// Starts again with one group switched on or off, and the others that are on at their best.
static bool try_neighbours(Runtime *rt, MomentModel *moments, double *least) {
  Solver *solver = &moments->model.solver;
  const Shrinkage *shrinkage = &solver->shrinkage;
  bool improved = false;
  for (int k = 0; k < solver_units(solver); k++) {
    const Group group = solver_unit(solver, solver->visit[k]);
    const double level = shrinkage->level[group.first];
    if (level == 0)
      continue;
    moments_start_at(moments, moments->best);
    shrinkage->level[group.first] = group_is_zero(&group, solver->theta) ? 0 : LAMBDA_UNBOUNDED;
    moments_descend(rt, moments);
    shrinkage->level[group.first] = level;
    improved |= improves(rt, moments, least);
  }
  return improved;
}

// Branch and bound does not cover groups, or bounds that bind. They get a weaker proof, and where
// that fails more starts.
static Proof prove_by_groups(Runtime *rt, MomentModel *moments, double least) {
  Solver *solver = &moments->model.solver;
  if (isnan(moments->least_eigenvalue))
    moments->least_eigenvalue = least_curvature(rt, solver);
  for (bool improved = true;; improved = try_neighbours(rt, moments, &least)) {
    moments_start_at(moments, moments->best);
    const double mu = moments->least_eigenvalue * (1 - EIGENVALUE_MARGIN);
    const double gap = mu > 0 ? smaller(separable_gap(solver, mu), least) : least;
    if (gap <= PROOF_GAP * least || !improved)
      return (Proof){gap <= PROOF_GAP * least, gap};
  }
}

// The search ignores bounds, and its minimum is theirs too if it keeps them. False if it does not.
static bool prove_by_search(Runtime *rt, MomentModel *moments, Proof *proof) {
  Solver *solver = &moments->model.solver;
  vector_copy(padded(solver->size), moments->best, solver->theta);
  *proof = global_minimise(rt, moments->search, moments->anchor, &solver->shrinkage,
                           &moments->budget, solver->theta);
  if (!solver_feasible(solver, solver->theta))
    return false;
  vector_copy(padded(solver->size), solver->theta, moments->best);
  return true;
}

// The path is followed on the side, so the result is never worse than SOLVER_LOCAL's.
bool moments_solve_globally(Runtime *rt, MomentModel *moments, Point *point) {
  Solver *solver = &moments->model.solver;
  const int width = padded(solver->size);
  moments_start_at(moments, moments->followed);
  const bool converged = moments_descend(rt, moments);
  vector_copy(width, solver->theta, moments->followed);
  if (!point)
    return converged;
  double least = objective(moments);
  vector_copy(width, solver->theta, moments->best);
  if (solver->shrinkage.penalty.concavity > 0) {
    moments_start_at(moments, moments->anchor);
    improves(rt, moments, &least);
  }
  const bool searchable = moments->regular && !solver->shrinkage.groups;
  if (searchable || solver->shrinkage.groups || moments->model.settings->penalty.lower) {
    Proof proof;
    if (!searchable || !prove_by_search(rt, moments, &proof))
      proof = prove_by_groups(rt, moments, least);
    point->certified = proof.certified;
    point->gap = proof.gap;
  }
  moments_start_at(moments, moments->best);
  return moments_descend(rt, moments);
}
