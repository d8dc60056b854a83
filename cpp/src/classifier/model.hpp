#pragma once

#include <string>
#include <vector>

#include "classifier/calibration.hpp"
#include "classifier/frame.hpp"
#include "classifier/scorer.hpp"
#include "classifier/views.hpp"

namespace corrfilt::classifier {

struct Model {
  Frame frame;
  Recipe recipe;
  std::vector<std::string> classes;
  Prefilter prefilter;
  Scorer scorer;
  Calibration calibration;

  /// Errors call it image `index`.
  [[nodiscard]] Image<float> view(const ImageView& image, Fit fit, Index index) const {
    return prefilter(raw_view(frame.pixels(image, fit, index), recipe));
  }
};

Model train(std::span<const ImageView> images, std::span<const std::string> labels,
            const ClassifierOptions& options);

/// Every image is `known`.
std::vector<Classification> classify(const Model& model, std::span<const ImageView> images);

}  // namespace corrfilt::classifier
