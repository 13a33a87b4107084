// The groups that the settings put a model's columns in.
#ifndef SCADRISK_MODEL_GROUPS_H
#define SCADRISK_MODEL_GROUPS_H

#include "matrix/matrix.h"
#include "model/settings.h"
#include "penalty/group.h"

// Whether the solver needs its coordinates as Groups, if only as groups of one.
bool settings_need_groups(const FitSettings *settings);

// Brings each group's columns together, at the place of its first.
void gather_groups(Runtime *rt, const FitSettings *settings, int count, int *index);

// How many of these columns, from the first on, are one group.
int group_size_at(const FitSettings *settings, int count, const int *index);

// The group of one column, with its bounds on the solver's scale.
Group single_group(const FitSettings *settings, int column, double unit, int first);

// The norm of the columns' weighted fit. It leaves out those that the earlier ones span: they move
// to the end of `index`, past the metric's size. `weight` sums to 1.
Metric group_metric(Runtime *rt, const Columns *columns, const double *weight, int count,
                    int *index);

#endif
