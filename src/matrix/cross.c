// The dense cross product. It stands in for BLAS's dsyrk because it centres as it loads, so the
// data are never copied, and because tasks may not call BLAS. The main thread would gain little:
// at 5,000 x 1,000 one thread here takes 0.8 to 1.4 times OpenBLAS's time, by the kernel that it
// picks, and a small part of the reference BLAS's (tools/benchmark/factorisations.R).
#include "matrix/storage.h"
#include "runtime/vector.h"

// The TILE rows of a tile are written out, since clang keeps nested arrays of sums in memory.
#define EACH_ROW(step, WIDTH, ACROSS)                                                              \
  step(0, WIDTH, ACROSS) step(1, WIDTH, ACROSS) step(2, WIDTH, ACROSS) step(3, WIDTH, ACROSS)

#define START_ROW(k, WIDTH, ACROSS) Pack total##k[ACROSS] = {{0}};

// In x87 arithmetic gcc widens a scalar to long double, which no vector takes. A Pack is then a
// pair.
#if __FLT_EVAL_METHOD__ == 2
#define IN_EACH_LANE(value) ((Pack){value, value})
#else
#define IN_EACH_LANE(value) (value)
#endif

#define ADD_TO_ROW(k, WIDTH, ACROSS)                                                               \
  ADD_PRODUCTS(k, ACROSS, *(const Loaded *)(x[k] + i) - IN_EACH_LANE(center[k]))

// The last vector overlaps the one before, and is masked there.
static const double MASKS[2 * LANES] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
#define ADD_LAST_TO_ROW(k, WIDTH, ACROSS)                                                          \
  ADD_PRODUCTS(k, ACROSS, (*(const Loaded *)(x[k] + i) - IN_EACH_LANE(center[k])) * mask)

#define ADD_PRODUCTS(k, ACROSS, entries)                                                           \
  const Pack centred##k = entries;                                                                 \
  UNROLL for (int m = 0; m < (ACROSS); m++) total##k[m] +=                                         \
      centred##k * *(const Loaded *)(panel + (from + m) * stride + i);

#define FINISH_ROW(k, WIDTH, ACROSS)                                                               \
  UNROLL for (int m = 0; m < (ACROSS); m++) {                                                      \
    const union {                                                                                  \
      Pack whole;                                                                                  \
      Pair part[4];                                                                                \
    } split = {total##k[m]};                                                                       \
    Pair pair = split.part[0];                                                                     \
    if ((WIDTH) > 2)                                                                               \
      pair += split.part[1];                                                                       \
    if ((WIDTH) > 4)                                                                               \
      pair += split.part[2] + split.part[3];                                                       \
    sum[k][from + m] = pair[0] + pair[1];                                                          \
  }

// sum[k][m] = (x_k - center_k)' panel_m for a TILE x TILE block. Returns how many rows it took:
// all, or none if they do not fill a vector. `ACROSS` panel columns are taken at once: as many as
// the registers hold.
#define DEFINE_TILE(name, attributes, WIDTH, ACROSS)                                               \
  attributes static int name(const double *const *x, const double *center, const double *panel,    \
                             ptrdiff_t stride, int height, double sum[TILE][TILE]) {               \
    typedef double Pack __attribute__((vector_size(8 * (WIDTH))));                                 \
    typedef Pack Loaded __attribute__((aligned(8), may_alias));                                    \
    const int whole = height / (WIDTH) * (WIDTH);                                                  \
    for (int from = 0; from < TILE; from += (ACROSS)) {                                            \
      EACH_ROW(START_ROW, WIDTH, ACROSS)                                                           \
      for (int i = 0; i < whole; i += (WIDTH)) {                                                   \
        EACH_ROW(ADD_TO_ROW, WIDTH, ACROSS)                                                        \
      }                                                                                            \
      if (whole > 0 && whole < height) {                                                           \
        const int i = height - (WIDTH);                                                            \
        const Pack mask = *(const Loaded *)(MASKS + LANES - (whole - i));                          \
        EACH_ROW(ADD_LAST_TO_ROW, WIDTH, ACROSS)                                                   \
      }                                                                                            \
      EACH_ROW(FINISH_ROW, WIDTH, ACROSS)                                                          \
    }                                                                                              \
    return whole > 0 ? height : 0;                                                                 \
  }

typedef double Pair __attribute__((vector_size(16)));
typedef int (*Tile)(const double *const *, const double *, const double *, ptrdiff_t, int,
                    double[TILE][TILE]);

DEFINE_TILE(tile_plain, , 2, 2)
#ifdef SCADRISK_X86_TARGETS
DEFINE_TILE(tile_fma, __attribute__((target("fma"))), 4, 2)
DEFINE_TILE(tile_avx512, __attribute__((target("avx512vl"))), 8, 4)
#endif

static Tile widest_tile(void) {
#ifdef SCADRISK_X86_TARGETS
  if (__builtin_cpu_supports("avx512vl"))
    return tile_avx512;
  if (__builtin_cpu_supports("fma"))
    return tile_fma;
#endif
  return tile_plain;
}

void dense_cross(const Columns *columns, int count, const int *index, const Panel *panel,
                 double *out, ptrdiff_t stride) {
  const Tile tile = widest_tile();
  for (int first = 0; first < count; first += TILE) {
    const int used = smaller_int(TILE, count - first);
    const double *x[TILE];
    double center[TILE], unit[TILE], sum[TILE][TILE];
    for (int k = 0; k < TILE; k++) {
      const int j = index[first + (k < used ? k : 0)];
      x[k] = columns->x.values + j * (columns->x.n + columns->x.gap) + panel->first;
      center[k] = columns->center[j];
      unit[k] = columns->unit[j];
    }
    for (int from = 0; from < panel->width; from += TILE) {
      const double *block = panel->values + from * panel->stride;
      const int done = tile(x, center, block, panel->stride, panel->height, sum);
      const int width = smaller_int(TILE, panel->width - from);
      for (int i = done; i < panel->height; i++)
        for (int m = 0; m < width; m++)
          for (int k = 0; k < used; k++)
            sum[k][m] += (x[k][i] - center[k]) * block[m * panel->stride + i];
      for (int m = 0; m < width; m++)
        for (int k = 0; k < used; k++)
          out[first + k + (from + m) * stride] += sum[k][m] * unit[k];
    }
  }
}
