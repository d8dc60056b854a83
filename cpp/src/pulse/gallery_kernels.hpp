#pragma once

#include "core/dispatch.hpp"

namespace corrfilt::pulse {

/// So many signatures are searched for at once, so that each stored value is loaded once for all.
constexpr Index queries_at_once = 4;

struct GalleryKernels {
  /// `blocks` holds `count` signatures of `length` values. Within each row_padding of them, their
  /// first values come first. Writes a row of `count` squared distances for each query.
  void (*squared_distances)(const double* blocks, Index count, Index length,
                            const double* const* queries, double* out);
};

CORRFILT_DECLARE_KERNELS(GalleryKernels);

}  // namespace corrfilt::pulse
