// A model's rows, a chunk at a time, in coordinates where the factored information is the identity.
// A sparse matrix is never dense in more than one chunk.
//
// With several linear predictors each row of the data takes a place for each, and they share out
// its information and its score. Chunks must not part them.
#ifndef SCADRISK_INFERENCE_ROWS_H
#define SCADRISK_INFERENCE_ROWS_H

#include "inference/information.h"

typedef struct {
  const Information *information;
  const int *order; // the rows to read; NULL for all, in their own order
  int capacity;
  int *row; // of the data, for each row of the chunk
  // One copy of row i adds z_i z_i' to the information, and has the leverage z_i'z_i. In a risk set
  // a row adds more than that: z_i is then its mean distance from the set's centre, over its time
  // at risk.
  RowBlock z;
  double *leverage;
  // One copy's score. It is residual_i * z_i, unless the loss couples rows: then it is in `u`.
  double *residual;
  RowBlock u;
  double *scale, *whole[3]; // scratch: by row of the chunk, and by row of the data

  double *row_roots;  // with several predictors: the Cholesky factor of each row's Hessian
  bool sparse;        // the rows are multiplied as they are stored, and not solved for
  RowBlock whitening; // in either case: the inverse of the root
} Chunk;

// It has room for at least as many rows as there are coordinates.
Chunk chunk_new(Runtime *rt, const Information *information, const int *order);

// Reads the rows at places [first, first + height) of the order.
void chunk_load(Runtime *rt, Chunk *chunk, int first, int height);
// Of a sparse chunk that is loaded: out = its rows, not yet whitened, times `by`.
void chunk_multiply(Runtime *rt, const Chunk *chunk, const RowBlock *by, const RowBlock *out);

#endif
