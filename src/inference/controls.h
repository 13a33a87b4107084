// The selections of Belloni, Chernozhukov and Hansen: for each term, the columns that predict the
// response and those that predict any of the term's own. vignette("inference") has the theory.
#ifndef SCADRISK_INFERENCE_CONTROLS_H
#define SCADRISK_INFERENCE_CONTROLS_H

#include "inference/plug-in.h"

typedef struct {
  const Submodel *model; // its columns are all that may be controls
  const Clusters *clusters;
  const Data *responses; // the model's own data, or stand-ins with the same rows
  int response_count;
  const int *forced; // a flag for each of the model's columns
  int term_count;    // term t has the columns column[start[t]..start[t + 1])
  const int *start, *column;
  double response_threshold, column_threshold; // as in plug-in.h
  int room;
} Controls;

// Writes, for each term, up to `room` + 1 selected columns, from 1, in a zeroed column of that
// height. The term's own and the forced columns are not among them.
void controls_select(Runtime *rt, const Controls *controls, int *selected);

#endif
