#include "linalg/lanczos.hpp"

#include <cmath>

#include "core/blas.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"

namespace corrfilt::linalg {
namespace {

void add_scaled(double* total, const double* term, double weight, Index count) {
  for (Index i = 0; i < count; ++i) total[i] += weight * term[i];
}

}  // namespace

Lanczos::Lanczos(const Symmetric& a, Matrix basis, Index first, bool is_started,
                 std::mt19937_64& random)
    : a_(&a), basis_(basis), first_(first), random_(&random) {
  if (!is_started || orthonormalize(first) == 0) draw(first);
}

void Lanczos::add_term(std::vector<double> direction, double weight) {
  direction_ = std::move(direction);
  weight_ = weight;
}

bool Lanczos::step() {
  const Index row = next_row();
  if (row + 1 >= basis_.rows) return false;
  poll_interrupt();
  const Index n = basis_.columns;
  const double* vector = basis_.row(row);
  double* image = basis_.row(row + 1);
  blas::multiply_symmetric(a_->elements(), vector, image, a_->scale());
  if (weight_ != 0)
    add_scaled(image, direction_.data(), weight_ * dot(direction_.data(), vector, n), n);
  norm = std::max(norm, std::sqrt(dot(image, image, n)));
  if (!off.empty()) add_scaled(image, basis_.row(row - 1), -off.back(), n);
  diagonal.push_back(dot(image, vector, n));
  add_scaled(image, vector, -diagonal.back(), n);
  off.push_back(orthonormalize(row + 1));
  if (off.back() == 0) draw(row + 1);
  return true;
}

/// Returns the length that was left, or 0 if that is only rounding.
double Lanczos::orthonormalize(Index row) {
  const Index n = basis_.columns;
  const ConstMatrix before = basis_.some_rows(0, row);
  double* vector = basis_.row(row);
  Buffer<double> shares(basis_.rows);
  double square = dot(vector, vector, n);
  for (bool has_cancelled = row > 0; has_cancelled && square > std::pow(epsilon * norm, 2);) {
    blas::multiply(before, vector, shares.data());
    blas::multiply(before.transposed(), shares.data(), vector, -1, 1);
    const double left = dot(vector, vector, n);
    has_cancelled = left < std::exchange(square, left) / 2;
  }
  const double length = std::sqrt(square);
  if (length <= std::max(epsilon * norm, 1e-100)) return 0;
  for (Index i = 0; i < n; ++i) vector[i] *= 1 / length;
  return length;
}

void Lanczos::draw(Index row) {
  for (Index i = 0; i < basis_.columns; ++i)
    basis_(row, i) = static_cast<double>((*random_)() >> 11) * 0x1p-53 - 0.5;
  orthonormalize(row);
}

}  // namespace corrfilt::linalg
