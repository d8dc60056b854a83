#pragma once

#include <corrfilt/image.hpp>
#include <memory>
#include <vector>

#include "image/row_reader.hpp"

namespace corrfilt::detector {

/// Stand-ins for scenes without the object.
struct Clutter {
  /// "Dead leaves": flat rectangles of all sizes and angles lying over each other, which share the
  /// edge statistics of photographs. There are no discs, which would mimic every round object.
  std::vector<Image<std::uint8_t>> leaves;
  /// Smooth noise, from fine to coarse, like gravel, tissue or cloud.
  std::vector<Image<std::uint8_t>> textures;
};

inline std::vector<RowReader<float>> readers_of(const std::vector<Image<std::uint8_t>>& images) {
  std::vector<RowReader<float>> readers;
  readers.reserve(images.size());
  for (const auto& image : images) readers.emplace_back(image, Bands::separate);
  return readers;
}

/// The same for the same arguments. The last result is kept.
std::shared_ptr<const Clutter> synthetic_clutter(Index bands, std::uint64_t seed);

}  // namespace corrfilt::detector
