// The dense cross product. It stands in for BLAS's dsyrk because it centres as it loads, so the
// data are never copied, and because worker threads may not call BLAS.
#include "matrix/storage.h"
#include "runtime/vector.h"

// sum[k][m] = (x_k - center_k)' panel_m for a TILE x TILE block, over the whole vectors in
// `height` rows. `ACROSS` panel columns are taken at once: as many as the registers hold.
#define DEFINE_TILE(name, attributes, WIDTH, ACROSS)                                               \
  attributes static int name(const double *const *x, const double *center, const double *panel,    \
                             ptrdiff_t stride, int height, double sum[TILE][TILE]) {               \
    typedef double Pack __attribute__((vector_size(8 * (WIDTH)), aligned(8), may_alias));          \
    const int whole = height / (WIDTH) * (WIDTH);                                                  \
    for (int from = 0; from < TILE; from += (ACROSS)) {                                            \
      Pack total[TILE][ACROSS] = {{{0}}};                                                          \
      for (int i = 0; i < whole; i += (WIDTH)) {                                                   \
        UNROLL for (int k = 0; k < TILE; k++) {                                                    \
          const Pack centred = *(const Pack *)(x[k] + i) - center[k];                              \
          UNROLL for (int m = 0; m < (ACROSS); m++) total[k][m] +=                                 \
              centred * *(const Pack *)(panel + (from + m) * stride + i);                          \
        }                                                                                          \
      }                                                                                            \
      UNROLL for (int k = 0; k < TILE; k++) {                                                      \
        UNROLL for (int m = 0; m < (ACROSS); m++) {                                                \
          const union {                                                                            \
            Pack whole;                                                                            \
            Pair part[(WIDTH) / 2];                                                                \
          } split = {total[k][m]};                                                                 \
          Pair pair = split.part[0];                                                               \
          UNROLL for (int part = 1; part < (WIDTH) / 2; part++) pair += split.part[part];          \
          sum[k][from + m] = pair[0] + pair[1];                                                    \
        }                                                                                          \
      }                                                                                            \
    }                                                                                              \
    return whole;                                                                                  \
  }

typedef double Pair __attribute__((vector_size(16)));
typedef int (*Tile)(const double *const *, const double *, const double *, ptrdiff_t, int,
                    double[TILE][TILE]);

DEFINE_TILE(tile_plain, , 2, 2)
#ifdef SCADRISK_X86_CLONES
DEFINE_TILE(tile_fma, __attribute__((target("fma"))), 4, 2)
DEFINE_TILE(tile_avx512, __attribute__((target("avx512f"))), 8, 4)
#endif

static Tile widest_tile(void) {
#ifdef SCADRISK_X86_CLONES
  if (__builtin_cpu_supports("avx512f"))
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
      for (int m = 0; m < smaller_int(TILE, panel->width - from); m++)
        for (int k = 0; k < used; k++) {
          for (int i = done; i < panel->height; i++)
            sum[k][m] += (x[k][i] - center[k]) * block[m * panel->stride + i];
          out[first + k + (from + m) * stride] += sum[k][m] * unit[k];
        }
    }
  }
}
