#pragma once

#include "eigenfaces/gram.hpp"
#include "eigenfaces/projection.hpp"

namespace corrfilt::eigenfaces {

struct Learned {
  FaceSpace space;
  Projection training;
  std::optional<Gram> gram;  ///< If there were no more images than pixels.
};

Learned learn_space(std::span<const ImageView> images, const EigenfacesOptions& options);

/// Every image in the space of at most `count` components that the `members` alone would give.
Projection project_on_members(Gram gram, std::span<const Index> members, Index count);

}  // namespace corrfilt::eigenfaces
