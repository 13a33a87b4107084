#include "srm/shape.h"

#include "runtime/vector.h"

VECTORISED Shape shape_of(Runtime *rt, int n, const double *values, int few) {
  double *seen = RESERVE(rt, double, few + 1);
  int distinct = 0;
  for (int i = 0; i < n && distinct <= few; i++) {
    int k = 0;
    for (seen[distinct] = values[i]; k < distinct && seen[k] != values[i];)
      k++;
    distinct += k == distinct;
  }
  const double mean = vector_sum(n, values) / n;
  double second = 0, third = 0, fourth = 0;
  SIMD_REDUCE(+ : second)
  for (int i = 0; i < n; i++)
    second += (values[i] - mean) * (values[i] - mean);
  const double unit = distinct > 1 ? sqrt(n / second) : NAN;
  SIMD_REDUCE(+ : third, fourth)
  for (int i = 0; i < n; i++) {
    const double z = (values[i] - mean) * unit;
    third += z * z * z;
    fourth += z * z * z * z;
  }
  runtime_poll(rt, 10.0 * n);
  return (Shape){mean * unit, third / n, fourth / n, distinct};
}
