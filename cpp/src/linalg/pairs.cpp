#include "linalg/pairs.hpp"

#include <cmath>
#include <numeric>

#include "core/blas_threads.hpp"
#include "core/errors.hpp"
#include "core/threads.hpp"

namespace corrfilt::linalg {

std::vector<Index> choose(std::span<const Pair> list, Wanted wanted) {
  std::vector<Index> order(list.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return std::pair(list[i].value, i); });
  wanted = wanted.among(std::ssize(list));
  order.erase(order.begin() + wanted.smallest, order.end() - wanted.largest);
  return order;
}

MatrixBuffer gather(ConstMatrix matrix, std::span<const Index> columns) {
  MatrixBuffer gathered(matrix.rows, std::ssize(columns));
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < gathered.columns; ++j) gathered.row(i)[j] = matrix(i, columns[j]);
  }
  return gathered;
}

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
    for (Index j = 0; j < count; ++j) signs[j] = std::copysign(1.0, highest[j] + lowest[j]);
    for (Index i = 0; i < out.rows; ++i) {
      const double* from = vectors.row(i) + first;
      double* to = out.row(i) + first;
#pragma omp simd
      for (Index j = 0; j < count; ++j) to[j] = signs[j] * from[j];
    }
  });
}

Eigenpairs room_for(Index problems, Shape vectors) {
  const Index count = problems * vectors.columns;
  return {std::vector<double>(count), Image<double>(vectors, problems), std::vector<double>(count),
          std::vector<int>(count)};
}

void publish(const Pairs& pairs, Index index, Eigenpairs& out) {
  Index place = index * std::ssize(pairs.list);
  for (const Pair& pair : pairs.list) {
    require(std::isfinite(pair.value), "an eigenvalue is too large for a double");
    out.values[place] = pair.value;
    out.residuals[place] = pair.residual;
    out.iterations[place++] = pair.iterations;
  }
  copy_upright(pairs.vectors, matrix_of(out.vectors, index));
}

}  // namespace corrfilt::linalg
