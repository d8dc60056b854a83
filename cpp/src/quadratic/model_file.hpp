#pragma once

#include <string_view>

#include "quadratic/model.hpp"

namespace corrfilt::quadratic {

struct Saved {
  Model model;
  QcfOptions options;
  Metadata metadata;
};

std::string encode(const Model& model, const QcfOptions& options, const Metadata& metadata);

/// Errors call the bytes `source`.
Saved decode(std::string_view bytes, std::string_view source);

}  // namespace corrfilt::quadratic
