#pragma once

#include <span>

#include "core/matrix.hpp"

// An eigenvector is upright if its element of the largest magnitude is positive.

namespace corrfilt::linalg {

/// Copies the columns upright.
void copy_upright(ConstMatrix vectors, Matrix out);

/// For a vector that is learned from images, where mirror images give ties that rounding must not
/// decide: the first of the tied elements counts. Returns whether it was turned over.
bool turn_upright(std::span<double> vector);

}  // namespace corrfilt::linalg
