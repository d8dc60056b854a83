#pragma once

#include "linalg/pairs.hpp"

// The pairs come by ascending value. `start` is empty, or has unit columns in a MatrixBuffer.

namespace corrfilt::linalg {

/// `a` is symmetric, and its largest element is near 1. `start` is overwritten.
Pairs solve_dense(MatrixBuffer a, Wanted wanted, Matrix start = {});

/// `off` is as long as the diagonal; its last element is ignored.
Pairs solve_tridiagonal(std::span<const double> diagonal, std::span<const double> off,
                        Wanted wanted, Matrix start = {});

}  // namespace corrfilt::linalg
