#pragma once

#include <functional>

#include "linalg/pairs.hpp"

namespace corrfilt::linalg {

/// Whether its matrices are so small, and so many, that each should get a lane and not a strip.
bool is_tiny_stack(const ImageView& stack);

/// Fills `out`. A matrix that is in any way amiss is left to `solve_alone`, which can tell how.
void solve_tiny_stack(const ImageView& stack, Wanted wanted, Eigenpairs& out,
                      const std::function<void(Index)>& solve_alone);

}  // namespace corrfilt::linalg
