#include <cmath>
#include <corrfilt/windows.hpp>

#include "core/errors.hpp"
#include "core/geometry.hpp"

namespace corrfilt {
namespace {

constexpr Index largest_side = Index{1} << 31;
constexpr Index most_windows = Index{1} << 22;
/// A window's side is at least so many margins, which are read twice.
constexpr Index least_margins = 4;
/// Narrower windows would cut the scan's own tiles short.
constexpr Index efficient_side = 1024;

/// One axis of the scene. Window i reads from i * step on, so that it starts where a block does.
struct CutAxis {
  CutAxis(Index scene, Index overlap, Index block, Index wanted) : length(scene), margin(overlap) {
    const Index inner = std::max<Index>(length - 2 * margin, 1);
    const Index unit = block <= wanted ? block : ceil_div(block, ceil_div(block, wanted));
    const Index longest = (wanted + unit / 2) / unit * unit;
    step = round_up(ceil_div(inner, ceil_div(inner, longest)), unit);
    count = length > 0 ? ceil_div(inner, step) : 0;
  }

  [[nodiscard]] Index start(Index i) const { return i * step; }
  [[nodiscard]] Index size(Index i) const { return std::min(step + 2 * margin, length - start(i)); }
  [[nodiscard]] Index part_start(Index i) const {
    if (i == count) return length;
    return i == 0 ? 0 : start(i) + margin;
  }
  [[nodiscard]] Index part_size(Index i) const { return part_start(i + 1) - part_start(i); }

  Index length;
  Index margin;
  Index step = 0;
  Index count = 0;
};

/// Square, unless the blocks are strips or the scene is narrow.
Shape wanted_shape(Shape scene, Index margin, const WindowOptions& options) {
  const auto square = static_cast<Index>(std::sqrt(static_cast<double>(options.pixels)));
  const Index least = std::max(least_margins * margin, std::min(square, efficient_side));
  const auto beside = [&](Index side) {
    return std::max(options.pixels / std::max<Index>(side, 1), least);
  };
  if (scene.rows < square) return {square, beside(scene.rows)};
  if (scene.columns < square) return {beside(scene.columns), square};
  const auto [rows, columns] = options.block;
  if (columns > square && rows < square) return {beside(columns), beside(beside(columns))};
  if (rows > square && columns < square) return {beside(beside(rows)), beside(rows)};
  return {std::max(square, least), std::max(square, least)};
}

}  // namespace

std::vector<SizedWindow> cut_into_windows(Shape scene, Index margin, const WindowOptions& options) {
  const auto is_within = [](Shape shape, Index least) {
    return fits({least, least}, shape) && fits(shape, {largest_side, largest_side});
  };
  require(is_within(scene, 0), "the scene is ", scene, " but each side must be from 0 to ",
          largest_side);
  require(is_within(options.block, 1), "block is ", options.block,
          " but each side must be from 1 to ", largest_side);
  require(is_within({margin, margin}, 0), "margin is ", margin, " but must be from 0 to ",
          largest_side);
  require(options.pixels > 0, "pixels is ", options.pixels, " but must be positive");

  const Shape wanted = wanted_shape(scene, margin, options);
  const CutAxis down(scene.rows, margin, options.block.rows, std::min(wanted.rows, largest_side));
  const CutAxis across(scene.columns, margin, options.block.columns,
                       std::min(wanted.columns, largest_side));
  require(down.count * across.count <= most_windows, "a scene of ", scene, " makes ",
          down.count * across.count, " windows but must make at most ", most_windows);
  std::vector<SizedWindow> windows;
  for (Index y = 0; y < down.count; ++y) {
    for (Index x = 0; x < across.count; ++x) {
      windows.push_back({{scene, down.start(y), across.start(x), down.part_start(y),
                          across.part_start(x), Shape{down.part_size(y), across.part_size(x)}},
                         {down.size(y), across.size(x)}});
    }
  }
  return windows;
}

}  // namespace corrfilt
