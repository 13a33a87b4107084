// Gram-Schmidt on variables, in the inner product given by their second moments M. The basis Q
// has Q M Q' = I, so the eigenvalues of Q N Q' are those of M^-1 N on the range of M.
//
// Consecutive models mostly begin with the same variables, and that part of the work is kept. The
// arithmetic is the same either way, so a result never depends on the models before it.
#ifndef SCADRISK_SRM_BASIS_H
#define SCADRISK_SRM_BASIS_H

#include "runtime/runtime.h"

typedef struct Basis Basis;

// M and N are full matrices of the given order; N may be NULL. `widest` bounds a model's variables.
Basis *basis_new(Runtime *rt, int order, const double *m, const double *n, int widest);

// Regresses the last of the variables on the others under M, and returns the residual's square.
double basis_set(Runtime *rt, Basis *basis, int count, const int *variables);

// That regression's coefficient for each variable but the last; 0 for an aliased one.
void basis_coefficients(const Basis *basis, double *coefficients);

// sup |log(v'Nv / v'Mv)| over all v in the variables, with 0 / 0 counted as 1.
double basis_log_deviation(Runtime *rt, Basis *basis);

#endif
