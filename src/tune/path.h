// A model's fits over every (a, lambda).
#ifndef SCADRISK_TUNE_PATH_H
#define SCADRISK_TUNE_PATH_H

#include "model/model.h"

typedef struct {
  int count;
  Point *points; // by a, and then by falling lambda
} Path;

typedef enum {
  DETAIL_ALL,
  DETAIL_CHOICE, // only what choose_point() needs, and the coefficients that it may choose
} Detail;

// What goes down a path beside the model, a stretch at a time, and gives its points a criterion.
typedef struct Follower Follower;
struct Follower {
  int stretch; // follow() may change it
  // The points [from, to) of the path are new. Those under a[a_index] begin at `first`.
  void (*follow)(Runtime *rt, Follower *follower, int a_index, int first, int from, int to,
                 Point *points);
};

// At the values of lambda that the settings describe. `follower` may be NULL.
Path path_fit(Runtime *rt, Model *model, Detail detail, Follower *follower);

// The most points that path_fit() may return.
int path_capacity(const FitSettings *settings);

// Solves at `lambda`, coming from the fit at `*reached` in small steps. Fills in the point as
// Model's solve() does, and counts its coefficients.
Point path_step(Runtime *rt, Model *model, double *reached, double lambda);

#endif
