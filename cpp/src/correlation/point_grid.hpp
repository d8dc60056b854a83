#pragma once

#include <cmath>
#include <corrfilt/image.hpp>
#include <cstdint>
#include <vector>

namespace corrfilt {

/// Finds the points near a place without looking at the others.
class PointGrid {
 public:
  PointGrid(double reach_down, double reach_across) : down_(reach_down), across_(reach_across) {}

  void add(double row, double column, Index id) {
    points_.push_back({key(cell(row, down_), cell(column, across_)), id, none});
    if (2 * points_.size() <= latest_.size()) {
      link(std::ssize(points_) - 1);
      return;
    }
    latest_.assign(std::size_t{1} << (bits_ += 2), none);
    for (Index point = 0; point < std::ssize(points_); ++point) link(point);
  }

  /// Whether `test` holds for the id of some point. It is asked at least of all within reach.
  template <class Test>
  [[nodiscard]] bool any_near(double row, double column, Test test) const {
    if (points_.empty()) return false;
    const std::uint64_t middle = key(cell(row, down_), cell(column, across_));
    // The middle cell comes first, being the likeliest.
    for (const Index down : {0, -1, 1}) {
      for (const Index across : {0, -1, 1}) {
        const std::uint64_t wanted = middle + key(down, across);
        for (Index i = latest_[bucket(wanted)]; i != none; i = points_[i].earlier) {
          if (points_[i].cell == wanted && test(points_[i].id)) return true;
        }
      }
    }
    return false;
  }

 private:
  static constexpr Index none = -1;

  struct Entry {
    std::uint64_t cell;
    Index id;
    Index earlier;  ///< In the same bucket.
  };

  static Index cell(double place, double size) {
    return static_cast<Index>(std::floor(place / size));
  }
  static std::uint64_t key(Index row, Index column) {
    return static_cast<std::uint64_t>(row) * 0x7FFFFFFF + static_cast<std::uint64_t>(column);
  }
  [[nodiscard]] std::size_t bucket(std::uint64_t key) const {
    return key * 0x9E3779B97F4A7C15 >> (64 - bits_);
  }
  void link(Index point) {
    Index& latest = latest_[bucket(points_[point].cell)];
    points_[point].earlier = latest;
    latest = point;
  }

  double down_;
  double across_;
  int bits_ = 4;
  // Chains in two arrays: a standard multimap spends most of its time allocating.
  std::vector<Entry> points_;
  std::vector<Index> latest_;
};

}  // namespace corrfilt
