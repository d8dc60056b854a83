#pragma once

#include <algorithm>
#include <cmath>
#include <corrfilt/image.hpp>
#include <unordered_map>

namespace corrfilt {

/// Finds the points near a place without looking at the others.
class PointGrid {
 public:
  PointGrid(double reach_down, double reach_across) : down_(reach_down), across_(reach_across) {}

  void add(double row, double column, Index id) {
    cells_.emplace(key(cell(row, down_), cell(column, across_)), id);
  }

  /// Whether `test` holds for the id of some point. It is asked at least of all within reach.
  template <class Test>
  [[nodiscard]] bool any_near(double row, double column, Test test) const {
    // The middle cell comes first, being the likeliest.
    for (const Index down : {0, -1, 1}) {
      for (const Index across : {0, -1, 1}) {
        const auto [first, last] =
            cells_.equal_range(key(cell(row, down_) + down, cell(column, across_) + across));
        if (std::any_of(first, last, [&](const auto& entry) { return test(entry.second); })) {
          return true;
        }
      }
    }
    return false;
  }

 private:
  static Index cell(double place, double size) {
    return static_cast<Index>(std::floor(place / size));
  }
  static Index key(Index row, Index column) { return row * 0x7FFFFFFF + column; }

  double down_;
  double across_;
  std::unordered_multimap<Index, Index> cells_;
};

}  // namespace corrfilt
