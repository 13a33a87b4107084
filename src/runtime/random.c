#include "runtime/random.h"

#include <math.h>

static const uint64_t GOLDEN_STEP = 0x9e3779b97f4a7c15U;

Stream stream_open(const Replicate *replicate, int purpose) {
  const uint64_t address[] = {(uint64_t)replicate->seed, (uint64_t)replicate->n,
                              (uint64_t)replicate->index, (uint64_t)purpose};
  uint64_t key = 0;
  for (int i = 0; i < 4; i++)
    key = scramble((key ^ address[i]) + GOLDEN_STEP);
  return (Stream){.counter = scramble(key), .key = key};
}

// The key enters between two rounds, so streams whose counters meet still differ.
INLINE double next_uniform(Stream *stream) {
  stream->counter += GOLDEN_STEP;
  const uint64_t bits = scramble(scramble(stream->counter) ^ stream->key);
  return ((double)(int64_t)(bits >> 12) + 0.5) * 0x1p-52;
}

double stream_uniform(Stream *stream) {
  return next_uniform(stream);
}

// Marsaglia's polar method. Points are gathered first, without a branch on their rejection.
void stream_normals(Stream *stream, ptrdiff_t count, double *values) {
  Stream local = *stream;
  const ptrdiff_t paired = count / 2 * 2;
  for (ptrdiff_t i = 0; i < paired;) {
    const double u = 2 * next_uniform(&local) - 1, v = 2 * next_uniform(&local) - 1;
    values[i] = u;
    values[i + 1] = v;
    i += u * u + v * v < 1 ? 2 : 0;
  }
  *stream = local;
  for (ptrdiff_t i = 0; i < paired; i += 2) {
    const double square = values[i] * values[i] + values[i + 1] * values[i + 1];
    const double factor = sqrt(-2 * log(square) / square);
    values[i] *= factor;
    values[i + 1] *= factor;
  }
  if (paired < count)
    values[paired] = stream_normal(stream);
}

double stream_normal(Stream *stream) {
  stream->has_spare = !stream->has_spare;
  if (!stream->has_spare)
    return stream->spare;
  double pair[2] = {0, 0};
  stream_normals(stream, 2, pair);
  stream->spare = pair[1];
  return pair[0];
}

// Marsaglia and Tsang's method, for shape >= 1: the cube of a normal, thinned.
static double gamma_variate(Stream *stream, double shape) {
  const double d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
  for (;;) {
    const double z = stream_normal(stream), base = 1 + c * z;
    if (base <= 0)
      continue;
    const double cube = base * base * base, u = next_uniform(stream);
    if (u < 1 - 0.0331 * z * z * z * z || log(u) < 0.5 * z * z + d * (1 - cube + log(cube)))
      return d * cube;
  }
}

double stream_chi_squared(Stream *stream, double df) {
  if (df >= 2)
    return 2 * gamma_variate(stream, df / 2);
  if (df == 0)
    return 0;
  // Gamma(s) = Gamma(s + 1) U^(1 / s)
  const double boosted = gamma_variate(stream, df / 2 + 1);
  return 2 * boosted * pow(next_uniform(stream), 2 / df);
}
