#pragma once

#include "core/dispatch.hpp"

namespace corrfilt::eigenfaces {

/// Some images of a gallery.
struct GalleryRun {
  Index first;
  Index end;
  const double* squares;
  const std::size_t* labels;
  /// Their dot products with the images that are sought, times -2: a row for each.
  const double* products;
  Index row_step;
};

/// Images that are sought, each in a lane of its own. These arrays are padded.
struct Sought {
  Index count;
  const double* squares;
  const double* labels;  ///< In this class, whatever is nearer than `least_own` is passed over.
  double least_own;
  double* by_class;  ///< The least squared distance so far, with a row for each class.
  Index row_step;
  double* least;    ///< Of all,
  double* nearest;  ///< and the first image that has it.
};

struct GalleryKernels {
  void (*search)(const GalleryRun& run, const Sought& sought);
};

CORRFILT_DECLARE_KERNELS(GalleryKernels);

}  // namespace corrfilt::eigenfaces
