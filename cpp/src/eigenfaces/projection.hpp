#pragma once

#include "eigenfaces/faces.hpp"

namespace corrfilt::eigenfaces {

/// Images as a face space sees them.
struct Projection {
  Image<double> weights;        ///< A row for each.
  std::vector<double> outside;  ///< The square of each one's distance from the space.
};

/// Turns each image's whole square into what its weights leave of it.
void leave_outside(Projection& all);

Projection project(const FaceSpace& space, const Faces& faces);

std::vector<double> squares_of(ConstMatrix weights);

/// The images that have these rows of weights.
Image<double> images_of(const FaceSpace& space, ConstMatrix weights);

}  // namespace corrfilt::eigenfaces
