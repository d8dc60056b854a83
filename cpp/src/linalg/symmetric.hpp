#pragma once

#include <ostream>

#include "linalg/pairs.hpp"

namespace corrfilt::linalg {

/// One matrix of an argument, which is a stack if it has several bands.
struct Argument {
  ImageView view;
  const char* name;
  Index band = 0;

  /// A copy, which must be finite.
  [[nodiscard]] MatrixBuffer read() const;
  void read(Matrix out) const;
};

std::ostream& operator<<(std::ostream& stream, const Argument& argument);

/// Fails if it is a stack.
Argument only_matrix(const ImageView& view, const char* name);
void require_square(const Argument& argument);

/// As a share of the largest element.
double allowed_asymmetry(PixelType type);

/// A matrix that was found square, finite and symmetric but for rounding.
class Symmetric {
 public:
  explicit Symmetric(const Argument& argument);
  /// Of one that we made, and of which only one triangle is set.
  static Symmetric from_upper(MatrixBuffer matrix);
  static Symmetric from_lower(MatrixBuffer matrix);

  [[nodiscard]] Index order() const { return elements_.rows; }
  [[nodiscard]] ConstMatrix elements() const { return elements_; }
  /// The power of two that brings the largest element near 1.
  [[nodiscard]] double scale() const { return scale_; }
  /// The matrix times that, and times `factor`.
  [[nodiscard]] MatrixBuffer scaled(double factor = 1) &&;

 private:
  Symmetric(MatrixBuffer matrix, bool upper);

  MatrixBuffer own_;
  ConstMatrix elements_;
  double scale_ = 1;
};

}  // namespace corrfilt::linalg
