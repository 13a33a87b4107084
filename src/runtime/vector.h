// Small dense kernels that are safe in worker threads.
#ifndef SCADRISK_RUNTIME_VECTOR_H
#define SCADRISK_RUNTIME_VECTOR_H

// gcc vectorises a choice between two computed values only if nobody traps floating-point
// exceptions (clang's default), and if it has not turned the choice into jumps. No result changes.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-trapping-math", "no-thread-jumps")
#endif

#include <math.h>
#include <stddef.h>
#include <string.h>

// A VECTORISED function is compiled once per instruction set, and the loader picks the widest.
// The INLINE kernels that it calls are compiled with it.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define SCADRISK_X86_CLONES
#if __GNUC__ >= 12
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#endif
#else
#define VECTORISED
#endif
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 8")

#ifdef _OPENMP
#define PRAGMA(text) _Pragma(#text)
#define SIMD PRAGMA(omp simd)
#define SIMD_REDUCE(...) PRAGMA(omp simd reduction(__VA_ARGS__))
#else
#define SIMD
#define SIMD_REDUCE(...)
#endif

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
  for (int block_ = 0; block_ < (n); block_ += LANES) {                                            \
    SIMD for (int lane_ = 0; lane_ < LANES; lane_++) {                                             \
      const ptrdiff_t j = (ptrdiff_t)block_ + lane_;                                               \
      __VA_ARGS__;                                                                                 \
    }                                                                                              \
  }

// The same over any n rows, with the lane named.
#define FOR_ROWS(i, lane, n, ...)                                                                  \
  {                                                                                                \
    ptrdiff_t block = 0;                                                                           \
    for (; block + LANES <= (n); block += LANES) {                                                 \
      SIMD for (int lane = 0; lane < LANES; lane++) {                                              \
        const ptrdiff_t i = block + lane;                                                          \
        __VA_ARGS__;                                                                               \
      }                                                                                            \
    }                                                                                              \
    for (ptrdiff_t i = block; i < (n); i++) {                                                      \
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

// y += a x, for padded vectors
INLINE void padded_add(int n, double a, const double *restrict x,
                       double *restrict y){FOR_PADDED(j, n, y[j] += a * x[j])}

// The distance between the columns of a padded matrix. Multiples of 512 bytes would make them
// compete for the same cache sets.
INLINE ptrdiff_t padded_stride(int count) {
  const int width = padded(count);
  return width % 64 == 0 ? width + LANES : width;
}

// out += a * M x, for a size x size matrix with padded columns. Zeros of x cost nothing, except in
// a matrix so small that looking for them would cost more.
INLINE void padded_multiply(int size, double a, const double *restrict matrix, ptrdiff_t stride,
                            const double *restrict x, double *restrict out) {
  const double *column[4] = {matrix, matrix, matrix, matrix};
  double weight[4] = {0};
  int held = 0;
  if (size > 0 && size <= LANES) {
    double even[LANES] = {0}, odd[LANES] = {0};
    UNROLL for (int k = 0; k < size; k++)
        padded_add(LANES, x[k], matrix + k * stride, k % 2 ? odd : even);
    FOR_PADDED(j, LANES, out[j] += a * (even[j] + odd[j]))
    return;
  }
  for (int k = 0; k < size; k++) {
    column[held] = matrix + k * stride;
    weight[held] = a * x[k];
    held += x[k] != 0;
    if (held == 4) {
      const double *c0 = column[0], *c1 = column[1], *c2 = column[2], *c3 = column[3];
      const double w0 = weight[0], w1 = weight[1], w2 = weight[2], w3 = weight[3];
      FOR_PADDED(j, size, out[j] += (w0 * c0[j] + w1 * c1[j]) + (w2 * c2[j] + w3 * c3[j]))
      held = 0;
    }
  }
  for (int k = 0; k < held; k++)
    padded_add(size, weight[k], column[k], out);
}

#endif
