// The register of families.
#include "loss/loss.h"

#include <string.h>

#define FAMILIES(X)                                                                                \
  X(gaussian_family)                                                                               \
  X(binomial_family)                                                                               \
  X(poisson_family)                                                                                \
  X(cox_family)                                                                                    \
  X(multinomial_family) X(huber_family) X(gamma_family) X(tweedie_family) X(negbin_family)

#define DECLARE(family) extern const Family family;
#define ADDRESS(family) &(family),
FAMILIES(DECLARE)

const Family *family_named(const char *name) {
  static const Family *const families[] = {FAMILIES(ADDRESS) NULL};
  static const char quasi[] = "quasi"; // has the loss of the family that it is named after
  if (strncmp(name, quasi, strlen(quasi)) == 0)
    name += strlen(quasi);
  const Family *const *family = families;
  while (*family && strcmp((*family)->name, name) != 0)
    family++;
  return *family;
}

const Family *quadratic_family(void) {
  return &gaussian_family;
}

Loss *loss_new(Runtime *rt, const Data *data, const double *y, const double *weight, double count) {
  const int n = data->x.n * data_predictors(data);
  Loss *loss = RESERVE(rt, Loss, 1);
  *loss = (Loss){n, count, y, weight, .gradient_scale = 1, .dispersion = 1, .informative = 1};
  loss->curvature = ALLOCATE(rt, double, n);
  return data->family->loss(rt, data, loss);
}
