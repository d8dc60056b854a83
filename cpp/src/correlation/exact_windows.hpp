#pragma once

#include <cstdint>
#include <optional>

#include "correlation/summed_area.hpp"
#include "correlation/tile.hpp"

namespace corrfilt {

/// Certain answers about a tile's windows, for the few tiles that need them. Nothing is prepared
/// before it is asked for.
template <Real T>
class ExactWindows {
 public:
  ExactWindows(const Tile<T>& tile, Shape window) : tile_(tile), window_(window) {}

  /// Puts NaN in a row of results wherever the window holds no-data. Rows must come in order.
  void mark_gaps(Index y, T* values);

  /// For rows in the same order.
  [[nodiscard]] bool has_gap(Index y, Index x) {
    find_gaps_for(y);
    return last_gaps_[x] >= y;
  }

  /// Whether a pixel of the tile is no-data.
  [[nodiscard]] bool is_gap(Index y, Index x);

  /// The least difference between two neighbouring pixels that differ at all.
  [[nodiscard]] T smallest_step() const;

  [[nodiscard]] bool is_flat(const Rect& part);

  /// A copy of the tile's rows.
  const Image<T>& pixels();

 private:
  void find_gaps_for(Index y);

  const Tile<T>& tile_;
  Shape window_;
  std::optional<Image<T>> pixels_;
  Index rows_searched_ = 0;
  Buffer<std::int32_t> last_gaps_;  ///< For each column of windows, its last row with no-data.
  Buffer<T> line_;
  std::optional<SummedArea<std::uint32_t>> steps_across_;
  std::optional<SummedArea<std::uint32_t>> steps_down_;
};

}  // namespace corrfilt
