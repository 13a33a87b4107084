// exp and log1p without branches or calls, so that loops over rows vectorise. libm's vector forms
// need -ffast-math, which a package may not set. Both are good to a few units in the last place.
#ifndef SCADRISK_RUNTIME_ELEMENTARY_H
#define SCADRISK_RUNTIME_ELEMENTARY_H

#include "runtime/vector.h"

#include <float.h>
#include <stdint.h>

static const double PI = 3.14159265358979323846; // strict C11 has no M_PI

typedef struct {
  double value, less_one; // exp(x) and expm1(x)
} Exponential;

// Saturates at exp(-600) and exp(600). x = k log 2 + r, and exp(r) is its Taylor series.
INLINE Exponential simd_exponential(double x) {
  const double rounder = 0x1.8p52; // adding it leaves the nearest integer in the low bits
  x = copysign(smaller(600, fabs(x)), x);
#if FLT_EVAL_METHOD == 2 || FLT_EVAL_METHOD < 0
  // x87 registers are wider than a double, so adding `rounder` would round nothing.
  return (Exponential){exp(x), expm1(x)};
#endif
  union {
    double value;
    uint64_t bits;
  } power = {x * 1.4426950408889634 + rounder};
  const double k = power.value - rounder;
  const double r = (x - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33;
  power.bits = (power.bits + 1023) << 52;
  const double r2 = r * r, r4 = r2 * r2;
  const double low = 1.0 / 2 + r * (1.0 / 6) + r2 * (1.0 / 24 + r * (1.0 / 120));
  const double middle = 1.0 / 720 + r * (1.0 / 5040) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  const double high =
      1.0 / 3628800 + r * (1.0 / 39916800) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
  const double rest = r + r2 * (low + r4 * (middle + r4 * high));
  return (Exponential){power.value * (1 + rest), power.value * rest + (power.value - 1)};
}

INLINE double simd_exp(double x) {
  return simd_exponential(x).value;
}

// For x in [0, 1]: log(1 + x) = 2 atanh(s) with s = x / (2 + x) <= 1 / 3.
INLINE double simd_log1p(double x) {
  const double s = x / (2 + x), z = s * s, z2 = z * z, z4 = z2 * z2;
  const double first = 1 + z * (1.0 / 3) + z2 * (1.0 / 5 + z * (1.0 / 7));
  const double second = 1.0 / 9 + z * (1.0 / 11) + z2 * (1.0 / 13 + z * (1.0 / 15));
  const double third = 1.0 / 17 + z * (1.0 / 19) + z2 * (1.0 / 21 + z * (1.0 / 23));
  const double fourth = 1.0 / 25 + z * (1.0 / 27) + z2 * (1.0 / 29 + z * (1.0 / 31));
  return 2 * s * (first + z4 * (second + z4 * (third + z4 * fourth)));
}

// For a positive, normal x = 2^k (1 + f).
INLINE double simd_log(double x) {
  union {
    double value;
    uint64_t bits;
  } fraction = {x}, power;
  power.bits = fraction.bits >> 52 | 0x4330000000000000U; // 2^52 + the biased exponent
  fraction.bits = (fraction.bits & 0xFFFFFFFFFFFFFU) | 0x3FF0000000000000U;
  return (power.value - (0x1p52 + 1023)) * 0.6931471805599453 + simd_log1p(fraction.value - 1);
}

#endif
