#pragma once

#include <span>
#include <string>
#include <vector>

#include "classifier/frame.hpp"

namespace corrfilt::classifier {

/// Working pixels, class after class.
struct Sample {
  std::vector<const Image<float>*> pixels;
  std::vector<Index> labels;  ///< They count up from 0.

  [[nodiscard]] Index size() const { return std::ssize(pixels); }
  [[nodiscard]] Index classes() const { return labels.back() + 1; }
  [[nodiscard]] std::vector<Index> class_sizes() const;

  /// About `most` of the images, spread evenly over each class.
  [[nodiscard]] Sample thinned(Index most) const;
};

/// Checked training images, each once.
class TrainingSet {
 public:
  TrainingSet(std::span<const ImageView> images, std::span<const std::string> labels, bool color,
              Fit fit);
  TrainingSet(const TrainingSet&) = delete;
  TrainingSet& operator=(const TrainingSet&) = delete;

  [[nodiscard]] const Frame& frame() const { return frame_; }
  [[nodiscard]] const std::vector<std::string>& classes() const { return classes_; }
  [[nodiscard]] const Sample& all() const { return all_; }

 private:
  Frame frame_;
  std::vector<std::string> classes_;
  std::vector<Image<float>> pixels_;
  Sample all_;
};

}  // namespace corrfilt::classifier
