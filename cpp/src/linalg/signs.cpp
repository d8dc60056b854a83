#include "linalg/signs.hpp"

#include <cmath>

#include "core/blas_threads.hpp"
#include "core/threads.hpp"
#include "linalg/row_kernels.hpp"

namespace corrfilt::linalg {
namespace {

double upright_sign(double lowest, double highest) { return std::copysign(1.0, highest + lowest); }

}  // namespace

void copy_upright(ConstMatrix vectors, Matrix out) {
  constexpr Index span = 128;
  // After a larger problem, BLAS's threads are still spinning.
  const auto work =
      static_cast<double>(out.rows > largest_serial_order ? 0 : out.rows * out.columns);
  parallel_for(ceil_div(out.columns, span), work, [&](Index part) {
    const Index first = part * span;
    const Index count = std::min(span, out.columns - first);
    double highest[span];
    double lowest[span];
    for (Index j = 0; j < count; ++j) highest[j] = lowest[j] = vectors.row(0)[first + j];
    for (Index i = 1; i < out.rows; ++i) {
      const double* row = vectors.row(i) + first;
#pragma omp simd
      for (Index j = 0; j < count; ++j) {
        highest[j] = row[j] > highest[j] ? row[j] : highest[j];
        lowest[j] = row[j] < lowest[j] ? row[j] : lowest[j];
      }
    }
    double* signs = highest;
    for (Index j = 0; j < count; ++j) signs[j] = upright_sign(lowest[j], highest[j]);
    for (Index i = 0; i < out.rows; ++i) {
      const double* from = vectors.row(i) + first;
      double* to = out.row(i) + first;
#pragma omp simd
      for (Index j = 0; j < count; ++j) to[j] = signs[j] * from[j];
    }
  });
}

bool turn_upright(std::span<double> vector) {
  const double* values = vector.data();
  const Index count = std::ssize(vector);
  const auto [lowest, highest] = kernels<RowKernels>().extent(values, count);
  const double near_top = (1 - 1e-8) * std::max(highest, -lowest);
  const bool is_tie = std::min(highest, -lowest) >= near_top;
  const auto is_top = [&](double value) { return std::abs(value) >= near_top; };
  const double sign =
      is_tie ? *std::find_if(values, values + count - 1, is_top) : upright_sign(lowest, highest);
  if (sign >= 0) return false;
  for (double& value : vector) value = -value;
  return true;
}

}  // namespace corrfilt::linalg
