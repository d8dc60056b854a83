#pragma once

#include <optional>

#include "detector/scan/scanner.hpp"

namespace corrfilt::detector {

/// For each pixel of the scene, the score of an object with its pixel (rows / 2, columns / 2)
/// there: of one label, or the best of all. Scores between cells are interpolated.
Image<float> score_map(const Model& model, const Scanner& scanner, const RowReader<float>& scene,
                       std::optional<std::size_t> label);

}  // namespace corrfilt::detector
