// Which rows have the same columns.
#ifndef SCADRISK_TUNE_PATTERNS_H
#define SCADRISK_TUNE_PATTERNS_H

#include "loss/family.h"

typedef struct {
  int rows, count; // of positive weight, and the distinct ones among them
  int *of_row;     // numbered from 1 in order of appearance; 0 for a row without weight
} Patterns;

Patterns row_patterns(Runtime *rt, const Data *data);

// Whether the columns take so few values that unrelated rows would often agree in all of them.
bool patterns_repeat_by_chance(Runtime *rt, const Matrix *x, const Patterns *patterns);

#endif
