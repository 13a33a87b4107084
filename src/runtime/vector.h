// Small dense kernels that are safe in worker threads.
#ifndef SCADRISK_RUNTIME_VECTOR_H
#define SCADRISK_RUNTIME_VECTOR_H

#include "runtime/compiler.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

// A padded vector has a multiple of LANES entries, the spare ones zero, so loops need no tail.
enum { LANES = 8 };

INLINE int padded(int count) {
  return (count + LANES - 1) / LANES * LANES;
}

// Unlike fmax() and fmin(), these are one instruction.
INLINE double larger(double a, double b) {
  return a > b ? a : b;
}

INLINE double smaller(double a, double b) {
  return a < b ? a : b;
}

INLINE int smaller_int(int a, int b) {
  return a < b ? a : b;
}

INLINE void vector_copy(ptrdiff_t n, const double *from, double *to) {
  memcpy(to, from, (size_t)n * sizeof(double));
}

INLINE void vector_zero(ptrdiff_t n, double *x) {
  memset(x, 0, (size_t)n * sizeof(double));
}

INLINE bool vector_is_zero(ptrdiff_t n, const double *x) {
  for (ptrdiff_t i = 0; i < n; i++)
    if (x[i] != 0)
      return false;
  return true;
}

INLINE double vector_sum(ptrdiff_t n, const double *x) {
  double sum = 0;
  SIMD_REDUCE(+ : sum)
  for (ptrdiff_t i = 0; i < n; i++)
    sum += x[i];
  return sum;
}

INLINE double vector_dot(ptrdiff_t n, const double *x, const double *y) {
  double sum = 0;
  SIMD_REDUCE(+ : sum)
  for (ptrdiff_t i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

// For vectors that are mostly too short to repay a vector loop's set-up.
INLINE double short_dot(int n, const double *x, const double *y) {
  if (n > 2 * LANES)
    return vector_dot(n, x, y);
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

// y += a x
INLINE void vector_add(ptrdiff_t n, double a, const double *restrict x, double *restrict y) {
  SIMD for (ptrdiff_t i = 0; i < n; i++) y[i] += a * x[i];
}

// Calls an INLINE function with the size as its last argument. A size of at most one vector
// becomes the constant LANES, so that its loops unroll; the function must be at ease with padding.
#define WITH_SIZE(size, function, ...)                                                             \
  ((size) <= LANES ? function(__VA_ARGS__, LANES) : function(__VA_ARGS__, size))

// Runs the statement for j over a padded range, one whole vector at a time. A sum over j is kept
// by lane, as sum[lane_].
#define FOR_PADDED(j, n, ...)                                                                      \
  EACH_BLOCK for (int block_ = 0; block_ < (n); block_ += LANES) {                                 \
    LANES_THAT_STORE for (int lane_ = 0; lane_ < LANES; lane_++) {                                 \
      const ptrdiff_t j = (ptrdiff_t)block_ + lane_;                                               \
      __VA_ARGS__;                                                                                 \
    }                                                                                              \
  }

// The same over any n rows, with the lane named.
#define FOR_ROWS(i, lane, n, ...)                                                                  \
  {                                                                                                \
    ptrdiff_t block = 0;                                                                           \
    EACH_BLOCK for (; block + LANES <= (n); block += LANES) {                                      \
      LANES_THAT_SUM for (int lane = 0; lane < LANES; lane++) {                                    \
        const ptrdiff_t i = block + lane;                                                          \
        __VA_ARGS__;                                                                               \
      }                                                                                            \
    }                                                                                              \
    EACH_BLOCK for (ptrdiff_t i = block; i < (n); i++) {                                           \
      enum { lane = 0 };                                                                           \
      __VA_ARGS__;                                                                                 \
    }                                                                                              \
  }

INLINE double lanes_sum(const double *lane) {
  return ((lane[0] + lane[4]) + (lane[2] + lane[6])) + ((lane[1] + lane[5]) + (lane[3] + lane[7]));
}

INLINE double lanes_max(const double *lane) {
  return larger(larger(larger(lane[0], lane[4]), larger(lane[2], lane[6])),
                larger(larger(lane[1], lane[5]), larger(lane[3], lane[7])));
}

// y[j] += the expression, over a padded range. clang makes straight vector code of it only if a
// whole vector is loaded before any is stored, and gcc keeps y in a register only if not.
#ifdef __clang__
#define PADDED_INCREASE(y, j, n, ...)                                                              \
  EACH_BLOCK for (int block_ = 0; block_ < (n); block_ += LANES) {                                 \
    double sum_[LANES];                                                                            \
    LANES_THAT_SUM for (int lane_ = 0; lane_ < LANES; lane_++) {                                   \
      const ptrdiff_t j = (ptrdiff_t)block_ + lane_;                                               \
      sum_[lane_] = (y)[j] + (__VA_ARGS__);                                                        \
    }                                                                                              \
    LANES_THAT_SUM for (int lane_ = 0; lane_ < LANES; lane_++)(y)[block_ + lane_] = sum_[lane_];   \
  }
#else
#define PADDED_INCREASE(y, j, n, ...) FOR_PADDED(j, n, (y)[j] += (__VA_ARGS__))
#endif

// y += a x, for padded vectors
INLINE void padded_add(int n, double a, const double *restrict x, double *restrict y) {
  PADDED_INCREASE(y, j, n, a * x[j]);
}

// The distance between the columns of a padded matrix. Multiples of 512 bytes would make them
// compete for the same cache sets.
INLINE ptrdiff_t padded_stride(int count) {
  const int width = padded(count);
  return width % 64 == 0 ? width + LANES : width;
}

// out += a * M x, for a height x width matrix with padded columns. Zeros of x cost nothing.
INLINE void padded_combine(int height, int width, double a, const double *restrict matrix,
                           ptrdiff_t stride, const double *restrict x, double *restrict out) {
  const double *column[4] = {matrix, matrix, matrix, matrix};
  double weight[4] = {0};
  int held = 0;
  for (int k = 0; k < width; k++) {
    column[held] = matrix + k * stride;
    weight[held] = a * x[k];
    held += x[k] != 0;
    if (held == 4) {
      const double *c0 = column[0], *c1 = column[1], *c2 = column[2], *c3 = column[3];
      const double w0 = weight[0], w1 = weight[1], w2 = weight[2], w3 = weight[3];
      PADDED_INCREASE(out, j, height, (w0 * c0[j] + w1 * c1[j]) + (w2 * c2[j] + w3 * c3[j]))
      held = 0;
    }
  }
  for (int k = 0; k < held; k++)
    padded_add(height, weight[k], column[k], out);
}

// The same for a square matrix. In a very small one, looking for zeros would cost more than they
// do.
INLINE void padded_multiply(int size, double a, const double *restrict matrix, ptrdiff_t stride,
                            const double *restrict x, double *restrict out) {
  if (size == 0 || size > LANES) {
    padded_combine(size, size, a, matrix, stride, x, out);
    return;
  }
  double even[LANES] = {0}, odd[LANES] = {0};
  UNROLL for (int k = 0; k + 1 < size; k += 2) {
    padded_add(LANES, x[k], matrix + k * stride, even);
    padded_add(LANES, x[k + 1], matrix + (k + 1) * stride, odd);
  }
  if (size % 2)
    padded_add(LANES, x[size - 1], matrix + (size - 1) * stride, even);
  PADDED_INCREASE(out, j, LANES, a * (even[j] + odd[j]))
}

#endif
