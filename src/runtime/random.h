// Random streams addressed by (seed, n, replicate, purpose): a draw does not depend on which
// thread or process makes it, nor on what else was drawn. Safe in worker threads.
#ifndef SCADRISK_RUNTIME_RANDOM_H
#define SCADRISK_RUNTIME_RANDOM_H

#include "runtime/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// SplitMix64's bijection: each input bit flips each output bit with probability near 1/2.
INLINE uint64_t scramble(uint64_t z) {
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

// Knuth's congruential generator, for pivots and orders that need only lack a pattern. Its high
// bits are the best.
INLINE uint64_t quick_random(uint64_t *state) {
  return *state = *state * 6364136223846793005U + 1442695040888963407U;
}

typedef struct {
  int seed;
  double n;
  int index;
  const double *errors; // ERRORS_SUPPLIED: this replicate's n errors, before scaling by sigma
} Replicate;

// Consecutive replicates; supplied errors follow one another too.
typedef struct {
  Replicate first;
  int count;
} Batch;

INLINE Replicate batch_replicate(const Batch *batch, int i) {
  Replicate replicate = batch->first;
  replicate.index += i;
  if (replicate.errors)
    replicate.errors += (ptrdiff_t)replicate.n * i;
  return replicate;
}

// Callers outside src/study number their purposes from PURPOSE_OTHER.
enum { PURPOSE_MOMENTS, PURPOSE_REGRESSORS, PURPOSE_ERRORS, PURPOSE_R_CODE, PURPOSE_OTHER };

typedef struct {
  uint64_t counter, key;
  double spare; // normals come in pairs
  bool has_spare;
} Stream;

Stream stream_open(const Replicate *replicate, int purpose);

double stream_uniform(Stream *stream); // in (0, 1)
double stream_normal(Stream *stream);
void stream_normals(Stream *stream, ptrdiff_t count, double *values);
double stream_chi_squared(Stream *stream, double df); // df >= 0

#endif
