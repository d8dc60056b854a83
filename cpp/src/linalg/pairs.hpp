#pragma once

#include <corrfilt/linalg.hpp>
#include <limits>
#include <span>
#include <vector>

#include "core/matrix.hpp"
#include "linalg/newton_kernels.hpp"

namespace corrfilt::linalg {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

/// How many pairs to take from each end of the spectrum.
struct Wanted {
  Index smallest = 0;
  Index largest = 0;

  [[nodiscard]] Index count() const { return smallest + largest; }
  /// All, if the two ends meet.
  [[nodiscard]] Wanted among(Index order) const {
    return count() >= order ? Wanted{order, 0} : *this;
  }
  /// The place in the whole spectrum of the wanted pair at `index`.
  [[nodiscard]] Index number(Index index, Index order) const {
    return index < smallest ? index : order - count() + index;
  }
};

struct Pair {
  double value = 0;
  double residual = 0;
  int iterations = 0;
};

struct Pairs {
  std::vector<Pair> list;
  MatrixBuffer vectors;  ///< A column for each.

  void scale(double factor) {
    for (Pair& pair : list) pair = {pair.value * factor, pair.residual * factor, pair.iterations};
  }
};

/// The strip that starts at a column, which must be a multiple of `strip` in a MatrixBuffer.
inline Strip strip_at(Matrix vectors, Index column) {
  return {vectors.data + column, vectors.row_step};
}

/// The places in `list` of the wanted pairs, by ascending value.
std::vector<Index> choose(std::span<const Pair> list, Wanted wanted);

MatrixBuffer gather(ConstMatrix matrix, std::span<const Index> columns);

/// Writes `pairs` as the member of a stack that has this index.
void publish(const Pairs& pairs, Index index, Eigenpairs& out);
Eigenpairs room_for(Index problems, Shape vectors);

}  // namespace corrfilt::linalg
