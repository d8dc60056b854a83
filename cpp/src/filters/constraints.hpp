#pragma once

#include <span>
#include <vector>

#include "core/lapack.hpp"

namespace corrfilt::filters {

/// The peak values u, and the Gram matrix X* T^-1 X that a constrained design solves with.
class Constraints {
 public:
  /// `peaks` holds one value for all images, or one for each. `unknowns` counts the kernel's
  /// values. Fails, naming the images, if no filter can meet the peak values.
  Constraints(const Image<double>& gram, std::span<const double> peaks, Index unknowns);

  [[nodiscard]] const std::vector<double>& peaks() const { return peaks_; }
  /// The filter is the sum of T^-1 times each image, with these weights.
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }
  [[nodiscard]] std::vector<double> weights_for(std::span<const double> peaks) const {
    return solver_.solve(peaks);
  }
  /// Whether the weights cancel so far that the Gram matrix's rounding shows in the peak values.
  [[nodiscard]] bool is_delicate() const { return is_delicate_; }

 private:
  std::vector<double> peaks_;
  SemidefiniteSolver solver_;
  std::vector<double> weights_;
  bool is_delicate_ = false;
};

/// For designs whose time grows with the square of the number of images.
void require_few_enough(Index images);

}  // namespace corrfilt::filters
