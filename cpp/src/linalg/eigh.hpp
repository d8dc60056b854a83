#pragma once

#include "linalg/symmetric.hpp"

namespace corrfilt::linalg {

/// The wanted pairs, by ascending value. `start` is empty or a MatrixBuffer, and is overwritten.
Pairs solve(Symmetric a, Wanted wanted, Matrix start = {});

}  // namespace corrfilt::linalg
