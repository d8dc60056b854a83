#pragma once

#include <functional>

#include "core/calibration.hpp"
#include "eigenfaces/projection.hpp"

namespace corrfilt::eigenfaces {

/// The enrolled images.
struct Gallery {
  std::vector<std::string> classes;
  std::vector<std::size_t> labels;
  Image<double> weights;
  std::vector<double> squares;  ///< Of each row of weights.

  void add(Image<double> more, std::span<const std::string> names);
};

/// One image's least squared distance to each class, and the image of all that is nearest.
using SeeNearest = std::function<void(Index image, ConstMatrix by_class, std::size_t nearest)>;

/// Images to look for in a gallery. If they have labels, copies in their own class do not count.
struct Queries {
  ConstMatrix weights;
  std::span<const std::size_t> labels = {};
  double copy_square = 0;
};

/// The gallery's images have these weights, and those these squares. `see` runs on any thread.
void search(const Gallery& gallery, ConstMatrix weights, std::span<const double> squares,
            const Queries& queries, const SeeNearest& see);

/// From the squared distances within face space and from it. The second gives away what is no
/// face, but says little about who it is.
inline double score_of(double within, double outside, const FaceSpace& space) {
  return 1 - (within + outside / 10) / (2 * space.total_variance);
}

std::vector<Recognition> recognize(const FaceSpace& space, const Gallery& gallery,
                                   const Projection& images);

}  // namespace corrfilt::eigenfaces
