#pragma once

#include "eigenfaces/gram.hpp"

namespace corrfilt::eigenfaces {

/// Images as a face space sees them.
struct Projection {
  Image<double> weights;        ///< A row for each.
  std::vector<double> outside;  ///< The square of each one's distance from the space.
};

struct Learned {
  FaceSpace space;
  Projection training;
  std::optional<Gram> gram;  ///< If there were no more images than pixels.
};

Learned learn_space(std::span<const ImageView> images, const EigenfacesOptions& options);

/// Every image in the space of at most `count` components that the `members` alone would give.
Projection project_on_members(Gram gram, std::span<const Index> members, Index count);

Projection project(const FaceSpace& space, const Faces& faces);

std::vector<double> squares_of(ConstMatrix weights);

/// The images that have these rows of weights.
Image<double> images_of(const FaceSpace& space, ConstMatrix weights);

}  // namespace corrfilt::eigenfaces
