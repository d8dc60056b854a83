#pragma once

#include <string_view>

#include "eigenfaces/gallery.hpp"

namespace corrfilt::eigenfaces {

struct Saved {
  std::shared_ptr<const FaceSpace> space;
  Gallery gallery;
  Calibration calibration;
  EigenfacesOptions options;
  Metadata metadata;
};

std::string encode(const Saved& model);

/// Errors call the bytes `source`.
Saved decode(std::string_view bytes, std::string_view source);

}  // namespace corrfilt::eigenfaces
