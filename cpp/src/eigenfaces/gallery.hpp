#pragma once

#include <functional>

#include "core/calibration.hpp"
#include "eigenfaces/space.hpp"

namespace corrfilt::eigenfaces {

/// The enrolled images.
struct Gallery {
  std::vector<std::string> classes;
  std::vector<std::size_t> labels;
  Image<double> weights;
  std::vector<double> squares;  ///< Of each row of weights.

  void add(const Image<double>& more, std::span<const std::string> names);
};

/// Gets an image's index, and its squared distance to each of the others. It runs on any thread.
using SeeDistances = std::function<void(Index, std::span<const double>)>;
void for_each_distances(ConstMatrix images, ConstMatrix others, std::span<const double> squares,
                        const SeeDistances& see);

/// From the squared distances within face space and from it. The second gives away what is no
/// face, but says little about who it is.
inline double score_of(double within, double outside, const FaceSpace& space) {
  return 1 - (within + outside / 10) / (2 * space.total_variance);
}

std::vector<Recognition> recognize(const FaceSpace& space, const Gallery& gallery,
                                   const Projection& images);

}  // namespace corrfilt::eigenfaces
