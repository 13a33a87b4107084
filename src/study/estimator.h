// The estimators of a study. Each kind is a Method: to add one, write its functions and list it
// in the bridge.
#ifndef SCADRISK_STUDY_ESTIMATOR_H
#define SCADRISK_STUDY_ESTIMATOR_H

#include "hedge/hedge.h"
#include "inference/covariance.h"
#include "study/sample.h"
#include "tune/fit.h"

typedef struct Method Method;
typedef enum { RULE_HARD, RULE_SOFT, RULE_SCAD } ThresholdRule;

// A method reads the fields that concern it.
typedef struct {
  const Method *method;
  bool by_rows;       // it needs the rows, not just a Sample
  const int *protect; // p flags: coefficients that are never shrunk or dropped
  FitSettings fit;    // `intercept` holds for every method
  const int *shuffle; // if not NULL, folds are dealt anew for each y: the rows' order, from 1
  const Data *pooled; // if not NULL, it fits these rows, each of which has `copies` of the design's
  double power;       // Bridge's q; the exponent of the adaptive lasso's weights
  double cutoff;      // a threshold, a critical value, or a criterion's price per coefficient
  ThresholdRule rule;
  bool absolute;      // the threshold is in the coefficients' units, not in standard errors
  bool joint;         // one F test, not a t test each
  bool signal_scaled; // Bridge: lambda is in units of sigma-hat^2 / (n mean |slope|^q)
  HedgeSettings hedge;
  bool robust;              // it takes its variances from each replicate's residuals
  const Clusters *clusters; // of those; NULL if the rows are independent
} Estimator;

// One replicate at one truth.
typedef struct {
  const double *theta;
  Sample *sample;              // these two unless by_rows
  const double *least_squares; //
  const Data *data;            // if by_rows
} Case;

typedef struct {
  double *slopes;
  double *errors; // NULL unless asked for: standard errors that take the selection as given
} Estimate;

struct Method {
  // Makes the workspace that the other two receive, and may be NULL.
  void *(*open)(Runtime *rt, const Estimator *estimator, int p);
  // Called when X'X is new, or for each replicate if `robust`, and may be NULL. False if nothing
  // can be fitted to it. What it allocates lasts for the replicate.
  bool (*prepare)(Runtime *rt, void *workspace, const Sample *sample);
  // False if the fit failed. What it allocates is taken back afterwards.
  bool (*run)(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
              const Estimate *estimate);
};

extern const Method least_squares_method, oracle_method, threshold_method, subset_method,
    pretest_method, stein_method;                      // classical.c
extern const Method penalised_method, adaptive_method; // penalised.c
extern const Method bridge_method, garrote_method;     // power.c
extern const Method hedge_method;                      // hedged.c

// The standard errors that lm() gives for the model of the nonzero slopes.
void selected_model_errors(Runtime *rt, const Case *now, const Estimate *estimate);

// Fits `data` as scad_fit() would. On some of its columns when `keep` is not NULL.
bool fit_rows(Runtime *rt, const Data *data, const FitSettings *settings, const bool *keep,
              const Estimate *estimate);

#endif
