#pragma once

#include <optional>

#include "linalg/gram_schmidt.hpp"

namespace corrfilt::linalg {

/// All pairs, in no order, if most eigenvalues are repeated many times to within `negligible`.
/// Random starts would give each such crowd dense vectors, which take long to make orthogonal.
/// `bounds` holds every eigenvalue.
std::optional<Pairs> solve_by_halves(const Tridiagonal& t, Interval bounds, double negligible);

}  // namespace corrfilt::linalg
