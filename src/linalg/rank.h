// The one policy on when a column is spanned by others.
//
// Columns are taken in the order given, so that of two copies the first stays. A column's own part
// is what the earlier, unspanned columns leave of it, and its own share is that part's sum of
// squares over the column's: a Cholesky pivot over its diagonal entry, or 1 / (variance inflation).
//
//   own share      from the rows (QR)    from a Gram matrix
//   above 1e-5     independent           independent, and the normal equations are accurate
//   above 1e-11    independent           independent, but solutions need refining
//   above 1e-14    independent           cannot tell
//   below          spanned               cannot tell
//
// Code that has the rows asks qr_least_squares() whenever its Gram matrix is not accurate. Code
// that has only moments treats "cannot tell" as spanned.
#ifndef SCADRISK_LINALG_RANK_H
#define SCADRISK_LINALG_RANK_H

#include "runtime/compiler.h"

#include <stdbool.h>

// The definition. It is lm()'s tolerance of 1e-7 on lengths, so both drop the same columns.
static const double RANK_SPANNED_SHARE = 1e-14;

// A pivot is a difference of sums of squares. Their rounding, some tens of DBL_EPSILON, is
// magnified by earlier small pivots; this share leaves a pivot about three digits.
static const double RANK_RESOLVED_SHARE = 1e-11;

// The normal equations lose a digit for each factor of ten in the share; this leaves eleven.
static const double RANK_ACCURATE_SHARE = 1e-5;

// `own` and `whole` are sums of squares. A NaN is spanned, unresolved and inaccurate.
INLINE bool rank_spanned(double own, double whole) {
  return !(own > RANK_SPANNED_SHARE * whole);
}

INLINE bool rank_resolved(double own, double whole) {
  return own > RANK_RESOLVED_SHARE * whole;
}

INLINE bool rank_accurate(double own, double whole) {
  return own > RANK_ACCURATE_SHARE * whole;
}

#endif
