// From one estimator's estimates to the sums behind its measures of risk.
#ifndef SCADRISK_STUDY_TALLY_H
#define SCADRISK_STUDY_TALLY_H

#include "runtime/runtime.h"

// With s = sqrt(n) (estimate - truth). "Base" is the comparator, on the same replicates.
enum {
  TOTAL_MSE, // |s|^2
  TOTAL_ME,  // |metric s|^2
  TOTAL_BASE_MSE,
  TOTAL_BASE_ME,
  TOTAL_MSE_PRODUCT, // of the estimator's and the base's, for the error of their ratio
  TOTAL_ME_PRODUCT,
  TOTAL_CORRECT_ZEROS,
  TOTAL_INCORRECT_ZEROS,
  TOTAL_ALL_ZEROS,   // every true zero was found
  TOTAL_EXACT_MODEL, // and no other
  TOTAL_COVERAGE,    // the share of the intervals that cover
  TOTAL_COUNT
};

// Of each coefficient, then each contrast.
enum { TERM_BIAS, TERM_ABS_ERROR, TERM_MSE, TERM_ZERO, TERM_COVERAGE, TERM_COUNT };

// Arrays of p x points x replicates. An interval is slope +- critical[nonzero slopes] * error.
typedef struct {
  const double *slopes, *errors, *critical; // the last two may be NULL
} Scored;

typedef struct {
  int p, points, replicates;
  double n;
  const double *truths; // p x points
  const double *metric; // metric_rows x p
  int metric_rows;
  const double *contrasts; // p x contrast_count
  int contrast_count;

  const double *base; // the comparator's estimates, p x points x replicates
  const Scored *estimates;
  int estimator_count;

  // The sums of the replicates just before these, which are continued; NULL to start from zero.
  const double *earlier_sums, *earlier_squares;

  // A cell is an estimator at a point, the point running fastest. A replicate counts in a cell
  // when both its estimator and the comparator succeeded.
  double *counts;
  double *sums, *squares; // tally_width() x cells: the totals, then each TERM_ for every term
  double *ratios;         // replicates x cells: ME over the base's; NAN where it does not count
} RiskTally;

INLINE ptrdiff_t tally_width(const RiskTally *tally) {
  return TOTAL_COUNT + (ptrdiff_t)TERM_COUNT * (tally->p + tally->contrast_count);
}

void tally_run(Runtime *rt, const RiskTally *tally);

#endif
