#pragma once

#include <corrfilt/image.hpp>
#include <memory>
#include <vector>

namespace corrfilt::detector {

/// Stand-ins for photographs without the object: "dead leaves", flat rectangles of all sizes and
/// angles lying over each other, which share the edge statistics of natural scenes. There are no
/// discs: they would be look-alikes of every round object. Two megapixels in all.
using Clutter = std::vector<Image<std::uint8_t>>;

/// The same for the same arguments on every platform. The last result is kept.
std::shared_ptr<const Clutter> dead_leaves(Index bands, std::uint64_t seed);

}  // namespace corrfilt::detector
