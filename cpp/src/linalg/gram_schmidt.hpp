#pragma once

#include "linalg/pairs.hpp"

// Matrices that these write to, and each `b`, are whole strips of a MatrixBuffer.

namespace corrfilt::linalg {

MatrixBuffer product(ConstMatrix a, Matrix b);

/// columns -= basis basis' columns
void project_out(ConstMatrix basis, Matrix columns);

/// Zero ones stay so.
void normalize_columns(Matrix columns);

/// Two columns are known to be orthogonal if their intervals do not meet.
struct Interval {
  double low = 0;
  double high = 0;
};

/// Makes each column orthogonal to those before it, and of unit length, in one pass. `squares` gets
/// the squared length that each had left. One with less than `least_square` is lost, and becomes
/// zero. `intervals` is empty, or ascends by their middles.
void gram_schmidt(Matrix columns, std::span<const Interval> intervals, double least_square,
                  std::span<double> squares);

/// Makes `columns` orthonormal, and orthogonal to the orthonormal `basis`. Those that are zero or
/// that depend on others are drawn at random.
void extend_basis(ConstMatrix basis, Matrix columns);

}  // namespace corrfilt::linalg
