#pragma once

#include <optional>

#include "linalg/symmetric.hpp"

namespace corrfilt::linalg {

/// The wanted pairs of a * a.scale(), from its projection on Krylov spaces. Nothing if that would
/// take longer than to reduce the matrix.
std::optional<Pairs> solve_in_krylov_space(const Symmetric& a, Wanted wanted, ConstMatrix start);

}  // namespace corrfilt::linalg
