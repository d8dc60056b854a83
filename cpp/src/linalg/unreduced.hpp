#pragma once

#include "linalg/gram_schmidt.hpp"

namespace corrfilt::linalg {

/// The wanted pairs, or all, in about the order of their values. `bounds` holds every eigenvalue.
/// The columns of `start` that are mostly in this block may be used.
Pairs solve_unreduced(const Tridiagonal& t, Interval bounds, Wanted wanted, Matrix start);

/// The lengths of (T - value I) x, with each value moved to the Rayleigh quotient.
void measure(const Tridiagonal& t, Pairs& pairs);

/// basis' T basis, and the power of two that it was scaled by to bring it near 1.
std::pair<MatrixBuffer, double> projection(const Tridiagonal& t, Matrix basis);

}  // namespace corrfilt::linalg
