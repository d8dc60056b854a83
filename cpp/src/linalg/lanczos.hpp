#pragma once

#include <random>

#include "linalg/symmetric.hpp"

namespace corrfilt::linalg {

/// Builds an orthonormal basis in which a * a.scale() is tridiagonal. It lies in the rows of
/// `basis` from `first` on, and is orthogonal to the rows before.
class Lanczos {
 public:
  /// Starts from row `first` if `is_started`, and otherwise from noise.
  Lanczos(const Symmetric& a, Matrix basis, Index first, bool is_started, std::mt19937_64& random);

  /// Adds weight * direction * direction' to the matrix. Only before the first step.
  void add_term(std::vector<double> direction, double weight);
  /// False if there is no room for another vector.
  bool step();

  [[nodiscard]] Index size() const { return std::ssize(diagonal); }
  [[nodiscard]] ConstMatrix vectors() const { return basis_.some_rows(first_, size()); }
  /// The row of the vector that comes next, to which off.back() couples the last one.
  [[nodiscard]] Index next_row() const { return first_ + size(); }

  std::vector<double> diagonal;
  std::vector<double> off;
  double norm = 0;  ///< The longest image of a vector so far.

 private:
  double orthonormalize(Index row);
  void draw(Index row);

  const Symmetric* a_;
  Matrix basis_;
  Index first_;
  std::mt19937_64* random_;
  std::vector<double> direction_;
  double weight_ = 0;
};

}  // namespace corrfilt::linalg
