#pragma once

#include "pulse/gallery.hpp"
#include "pulse/scaling.hpp"

namespace corrfilt::pulse {

/// What fit() learns.
struct Learned {
  Scaling scaling;
  Gallery gallery;
  Calibration calibration;
};

struct Saved {
  Learned learned;
  PulseSignatureOptions options;
  Metadata metadata;
};

std::string encode(const Learned& learned, const PulseSignatureOptions& options,
                   const Metadata& metadata);

/// Errors call the bytes `source`.
Saved decode(std::string_view bytes, std::string_view source);

}  // namespace corrfilt::pulse
