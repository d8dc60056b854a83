#pragma once

#include "fields/grid.hpp"

namespace corrfilt::fields {

/// All work goes row by row, so an array with very short rows is worked on with its longest axis
/// in the place of its last.
class Orientation {
 public:
  /// The shape is that of one channel.
  explicit Orientation(const Extents& shape);

  /// Takes a list with an item for each axis, or none, to the order of work, or back from it.
  template <class Item>
  [[nodiscard]] std::vector<Item> exchanged(std::vector<Item> items) const {
    if (axis_ && !items.empty()) std::swap(items[*axis_], items.back());
    return items;
  }

  [[nodiscard]] std::optional<std::size_t> moved_axis() const { return axis_; }

  /// Puts one channel's results, which lie in the order of work, into the array's own.
  template <Real T>
  void restore(T* values) const;

 private:
  Extents shape_;
  std::optional<std::size_t> axis_;  ///< The one that changes places with the last, if any does.
};

}  // namespace corrfilt::fields
