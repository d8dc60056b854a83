#pragma once

#include "eigenfaces/gallery.hpp"
#include "eigenfaces/space.hpp"

namespace corrfilt::eigenfaces {

/// What it takes to calibrate a model, beside its gallery of the training images.
struct Evidence {
  std::vector<double> outside;
  std::optional<Gram> gram;
};

/// A training image lies nearer to face space than a new one would, unless there are many more of
/// them than components. Up to that, the Gram matrix is kept to learn spaces without it.
Evidence evidence_from(Learned& learned);

Calibration calibrate(const FaceSpace& space, const Gallery& gallery, const Evidence& evidence);

/// Adds the scores of the images that were enrolled last, if the space has never seen them.
void add_newcomers(const FaceSpace& space, const Gallery& gallery,
                   const std::vector<double>& outside, Calibration& calibration);

}  // namespace corrfilt::eigenfaces
