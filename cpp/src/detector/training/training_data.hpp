#pragma once

#include <span>
#include <string>
#include <vector>

#include "detector/training/examples.hpp"

namespace corrfilt::detector {

/// What fit() and fit_scenes() were given, checked. It points into the caller's images.
struct TrainingData {
  Index image_bands = 0;  ///< As in Model.
  std::vector<ExampleSet> sets;
  std::vector<RowReader<float>> background;
  /// Scenes around the boxes. They may hold objects, so they shape filters but set no threshold.
  std::vector<RowReader<float>> scenes;
  std::vector<std::vector<Box>> boxes;  ///< Of all labels, by scene.
};

struct Purpose {
  const DetectorOptions& options;
  const Model* updates = nullptr;  ///< Then background alone will do.
};

TrainingData from_examples(std::span<const ImageView> examples, std::span<const std::string> labels,
                           std::span<const ImageView> background, std::span<const ImageView> masks,
                           Purpose purpose);

TrainingData from_scenes(std::span<const ImageView> scenes, std::span<const std::vector<Box>> boxes,
                         std::span<const std::vector<std::string>> labels,
                         std::span<const ImageView> background, Purpose purpose);

}  // namespace corrfilt::detector
