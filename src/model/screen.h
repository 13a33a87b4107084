// Finds the columns whose gradient x'score is large, without computing most of them.
//
// Each column remembers its gradient g at some earlier score r. Writing the new score as c r + e,
//   |x'score| <= |c g| + ||x|| ||e||
// in the weighted norms, so a column under its threshold by this bound is safely skipped. A group
// goes by its first column, and its gradient is the norm of its columns'. Where the design has a
// rough copy, a gradient that is surely under its threshold is known only by a close upper bound.
// Which of those are computed depends on the storage, so they must decide nothing.
#ifndef SCADRISK_MODEL_SCREEN_H
#define SCADRISK_MODEL_SCREEN_H

#include "model/design.h"

enum { MOST_SNAPSHOTS = 32 };

typedef struct {
  const Design *design;
  int snapshot_count;
  double *snapshots, square[MOST_SNAPSHOTS]; // the earlier scores, and their squared norms
  int users[MOST_SNAPSHOTS];                 // the columns that rely on each
  double *inverse_weight, *scaled;
  // By column:
  double *threshold; // per unit of lambda; the caller sets it, to INFINITY to pass a column over
  double *gradient;
  unsigned char *snapshot;
  // The last scan's lambda, and the columns whose gradient it computed.
  double lambda;
  int fresh_count, *fresh;
  double *products; // scratch, by column
  int *members;     // of the fresh groups
} Screen;

Screen screen_new(Runtime *rt, const Design *design);

void screen_forget(Screen *screen);

// Watches a column again, knowing nothing of its gradient.
void screen_take_back(Screen *screen, int column, double threshold);

// Computes the gradient of every column that may exceed lambda * threshold.
void screen_scan(Runtime *rt, Screen *screen, const double *score, double lambda);

#endif
