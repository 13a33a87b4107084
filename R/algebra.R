# Factorisations under the C core's policy on when a column is spanned by others
# (src/linalg/rank.h).

spanned_length <- function() .Call(ffi_spanned_length, NULL)

# Spanned columns come last in its `pivot`, and the others keep their order.
ranked_qr <- function(x) qr(x, tol = spanned_length())

# The Cholesky factor, with a row of zeros for each column that the earlier ones span.
moment_root <- function(moments) .Call(ffi_moment_root, list(moments = moments))
