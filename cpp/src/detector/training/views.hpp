#pragma once

#include <vector>

#include "detector/training/examples.hpp"

namespace corrfilt::detector {

/// Sorts a label's examples by how they look, in their own proportions.
class ViewSorter {
 public:
  /// The set must outlive this.
  explicit ViewSorter(const ExampleSet& set);

  /// At most `count` sets, largest first. A few odd examples among many get none of their own.
  [[nodiscard]] std::vector<ExampleSet> clusters(Index count) const;

 private:
  const ExampleSet& set_;
  std::vector<Image<float>> views_;
};

}  // namespace corrfilt::detector
