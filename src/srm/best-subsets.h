// The best subset of each size, however collinear the columns are.
#ifndef SCADRISK_SRM_BEST_SUBSETS_H
#define SCADRISK_SRM_BEST_SUBSETS_H

#include "search/subsets.h"
#include "srm/law.h"

// For each size in 0..max_size, as in subset_best_by_size().
const Subset *best_subsets(Runtime *rt, const Law *law, bool intercept, int max_size);

#endif
