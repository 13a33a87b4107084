// Who is in the working set.
#ifndef SCADRISK_MODEL_MEMBERS_H
#define SCADRISK_MODEL_MEMBERS_H

#include "model/working-set.h"

// Goes back to the null model, with no members but stacked intercepts.
void members_clear(Runtime *rt, WorkingSet *set);

// Admits the groups of the first `count` columns in `leaders`, by increasing key[column].
void members_admit_leaders(Runtime *rt, WorkingSet *set, int count, const double *key);

// Admits, as they come, the kept columns that are not yet in and that `wanted` marks.
void members_admit_singly(Runtime *rt, WorkingSet *set, const bool *wanted);

// Finds every column that a review at this lambda would admit, or a larger one would not hold.
void members_scan(Runtime *rt, WorkingSet *set, double next_lambda);
// Admits the freshly scanned columns that lambda would not hold at zero. False if there are none.
bool members_admit_above(Runtime *rt, WorkingSet *set, double lambda);

// Before a fit: dismisses the members that it is unlikely to need, and admits likely ones.
void members_review(Runtime *rt, WorkingSet *set, double lambda);

// The least lambda that holds every freshly scanned column at zero.
double members_entry_lambda(const WorkingSet *set);

#endif
