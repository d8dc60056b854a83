#pragma once

#include "core/matrix.hpp"

// BLAS and LAPACK on our matrices. Call these under a BlasLimit or in parallel_blas(), and never
// in parallel_for(). What they write to has rows that are contiguous.

namespace corrfilt::blas {

/// out = alpha a b + beta out
void multiply(ConstMatrix a, ConstMatrix b, Matrix out, double alpha = 1, double beta = 0);
/// y = alpha a x + beta y
void multiply(ConstMatrix a, const double* x, double* y, double alpha = 1, double beta = 0);
/// y = alpha a x
void multiply_symmetric(ConstMatrix a, const double* x, double* y, double alpha);
/// The lower triangle of out = a a' + beta out.
void gram(ConstMatrix a, Matrix out, double beta);
void gram(MatrixSpan<const float> a, MatrixSpan<float> out);

// The rest read and write only the upper triangle of a symmetric or triangular matrix.

/// b = u^-1 b, or u'^-1 b.
void solve_upper(ConstMatrix u, bool transposed, Matrix b);
void solve_upper(ConstMatrix u, bool transposed, double* x);
/// Replaces a = u'u by u. False if it is not positive definite.
bool cholesky(Matrix a);
/// The same for the rows and columns of a semi-definite `a` in the `order` that this gives them. It
/// stops when no more than `tolerance` is left on the diagonal, and returns the rank.
Index pivoted_cholesky(Matrix a, double tolerance, Index* order);
/// x = a^-1 x, for an indefinite `a`, which is overwritten. If that is singular, x stays.
void solve_symmetric(Matrix a, double* x);
/// a = u'^-1 a u^-1
void reduce_pencil(Matrix a, ConstMatrix u);
/// Leaves the tail of reflection k in row k, after column k + 1.
void tridiagonalize(Matrix a, double* diagonal, double* off, double* tau);

}  // namespace corrfilt::blas

namespace corrfilt {

/// blas::multiply(), shared out among our threads.
void parallel_multiply(ConstMatrix a, ConstMatrix b, Matrix out, double alpha = 1, double beta = 0);

/// out = a b, for an `a` of a few rows and a large square `b`.
void multiply_few_rows(ConstMatrix a, ConstMatrix b, Matrix out);

}  // namespace corrfilt
