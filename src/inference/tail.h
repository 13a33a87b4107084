// The tail of a sum of products, where one factor of each is fixed and the other is drawn.
#ifndef SCADRISK_INFERENCE_TAIL_H
#define SCADRISK_INFERENCE_TAIL_H

#include "runtime/vector.h"

enum { ATOMS = 2 * LANES };

// Many values as a few: the mean and the mass of those in each of some bins of equal width. A
// variable of two or three evenly spaced values loses nothing. Unused atoms are zero.
typedef struct {
  int count;
  double value[ATOMS], mass[ATOMS];
  double square; // the sum of mass * value^2 before binning
  double rest;   // the part of it that the atoms lack, which is taken as normal
} Atoms;

// Of the values that have mass, in at most `bins` <= ATOMS bins.
Atoms atoms_of(int n, const double *value, const double *mass, int bins);

// Adds one atom, for which there must be room.
void atoms_add(Atoms *atoms, double value, double mass);

// Makes them a law with the mean 0 and the same mean square.
void atoms_to_law(Atoms *atoms);

// The chance that the sum of fixed_i * drawn_i is above `limit` > 0 or, for a negative `limit`,
// below it. The masses of `fixed` count terms, and each term has its own draw from the law `drawn`.
double product_tail(const Atoms *fixed, const Atoms *drawn, double limit);

#endif
