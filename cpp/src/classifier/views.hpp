#pragma once

#include <span>
#include <vector>

#include "classifier/recipe.hpp"
#include "core/threads.hpp"
#include "filters/whitener.hpp"

// A view is what the filters see of an image: its features, at unit length in the middle of a
// plane, and then whitened.

namespace corrfilt::classifier {

/// Not yet whitened. Flat pixels give zeros.
Image<float> raw_view(const Image<float>& pixels, const Recipe& recipe);

/// Whitens by (1 - alpha) D + alpha, for the cross-spectrum D of all classes' views.
class Prefilter {
 public:
  Prefilter(std::span<const Image<float>> raw_views, double alpha);
  /// From an earlier one's penalty().
  Prefilter(Shape plane, Index channels, Image<float> penalty);

  [[nodiscard]] const Image<float>& penalty() const { return penalty_; }

  [[nodiscard]] Image<float> operator()(const Image<float>& raw) const;

 private:
  Image<float> penalty_;
  filters::Whitener whitener_;
};

/// Calls make(i) for each i below `count`, in parallel.
template <class Make>
std::vector<Image<float>> make_images(Index count, const Make& make) {
  std::vector<Image<float>> images(count);
  parallel_for(count, 1e4 * static_cast<double>(count), [&](Index i) { images[i] = make(i); });
  return images;
}

}  // namespace corrfilt::classifier
