#pragma once

#include <corrfilt/linalg.hpp>
#include <functional>
#include <vector>

#include "core/matrix.hpp"

// With the sums X and Y of the chips' outer products, X w = theta (X + Y) w has the vectors of the
// filter's pencil, in the same order, whatever the numbers of chips. So a new chip is of rank one.

namespace corrfilt::quadratic {

struct Sums {
  Image<double> target;
  Image<double> clutter;
  double targets = 0;
  double others = 0;

  /// Writes the chip with this index. It runs on any thread.
  using ReadChip = std::function<void(Index, double*)>;
  void add(const std::vector<bool>& is_target, const ReadChip& read);
  /// Adds this share of the mean diagonal of Rx + Ry to that matrix, half by each class.
  void regularize(double share);
};

/// Pairs of that pencil, by ascending theta: a row for each, with w'(X + Y) w = 1.
struct Directions {
  std::vector<double> thetas;
  Image<double> rows;

  /// So many from each end.
  [[nodiscard]] Directions ends(Index count) const;
};

/// So many pairs from each end, or all.
Directions solve_afresh(const Sums& sums, std::optional<Index> count = std::nullopt);

/// Pairs of (Rx - Ry) w = value (Rx + Ry) w, with w'(Rx + Ry) w = 1 and the largest element
/// positive.
struct Filters {
  std::vector<double> values;
  Image<double> rows;
};

double value_of(double theta, double targets, double others);
Filters filters_of(Directions directions, double targets, double others);

/// From each plane of this shape in the rows. A filter then sees every window less its own mean.
void remove_means(Image<double>& rows, Shape shape);

/// Each row as a kernel of this shape. The first half get the sign -1, and the rest 1.
std::vector<Image<float>> kernels_of(ConstMatrix rows, Shape shape);
std::vector<float> signs_of(Index filters);

inline ImageView view_of(ConstMatrix matrix) {
  return {matrix.data, matrix.rows, matrix.columns, 1, matrix.row_step * Index{sizeof(double)}};
}

}  // namespace corrfilt::quadratic
