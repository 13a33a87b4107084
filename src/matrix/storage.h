// What a way of storing a matrix must provide. Only matrix.c and gram.c call these. A new
// storage is a file with its Storage and a constructor, which read_matrix() in the bridge calls.
#ifndef SCADRISK_MATRIX_STORAGE_H
#define SCADRISK_MATRIX_STORAGE_H

#include "matrix/matrix.h"

// Dense columns for a cross product: rows [first, first + height) of `width` vectors. The
// storage behind them extends to a multiple of TILE vectors.
enum { TILE = 4 };
typedef struct {
  const double *values;
  ptrdiff_t stride;
  int first, height, width;
} Panel;

struct Storage {
  double (*entries)(const Matrix *x); // how many are stored
  Matrix (*rows)(Runtime *rt, const Matrix *x, int count, const int *rows, const bool *wanted);
  Profile (*profile)(const Matrix *x, int j, const RowWeights *rows, bool centred, double unit);
  void (*load)(const Columns *columns, int j, int first, int count, double *out);
  int (*nonzeros)(const Matrix *x, int j, int *row, double *value); // not of a stacked matrix
  // Only a sparse storage may use r_sum.
  void (*dots)(const Columns *columns, int count, const int *index, const double *r, double r_sum,
               double *out);
  double (*square)(const Columns *columns, int j, const double *weight, double weight_sum);
  double (*add)(const Columns *columns, int j, double a, const double *weight, double *out);
  // out += the combination, less the constant that is returned
  double (*combine)(const Columns *columns, int count, const int *index, const double *coefficient,
                    double *out);
  // out[k + m * stride], zero before the first panel, gains column index[k] times vector m
  void (*cross)(const Columns *columns, int count, const int *index, const Panel *panel,
                double *out, ptrdiff_t stride);
  // Optional: a faster way to what columns_gram() does for diagonal weights. May return false.
  bool (*gram)(Runtime *rt, const Columns *columns, const double *weight, int known, int count,
               const int *index, double *gram, ptrdiff_t stride);
  int panel_height; // the most rows that cross() wants at once
  bool sparse;
  const Matrix *base; // if it is stacked
  double room;        // what working copies may take, as a share of the entries
};

extern const Storage dense_storage;

// Whoever maps a matrix is short of memory.
#define MAPPED_ROOM 0.05

INLINE const Storage *storage_of(const Matrix *x) {
  return x->storage ? x->storage : &dense_storage;
}

void dense_cross(const Columns *columns, int count, const int *index, const Panel *panel,
                 double *out, ptrdiff_t stride);

#endif
