#pragma once

#include <string>
#include <string_view>

#include "detector/model.hpp"

namespace corrfilt::detector {

struct SavedDetector {
  Model model;
  DetectorOptions options;
  Metadata metadata;
};

std::string encode(const Model& model, const DetectorOptions& options, const Metadata& metadata);

/// Checks all that a scan relies on. Errors begin with `source`, which says where the bytes are
/// from.
SavedDetector decode(std::string_view bytes, std::string_view source);

}  // namespace corrfilt::detector
