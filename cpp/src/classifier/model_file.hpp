#pragma once

#include <map>
#include <string>
#include <string_view>

#include "classifier/model.hpp"

namespace corrfilt::classifier {

struct SavedClassifier {
  Model model;
  ClassifierOptions options;
  Metadata metadata;
};

/// The recipe as options that leave nothing open.
ClassifierOptions settings_of(const Model& model);

std::string encode(const Model& model, const ClassifierOptions& options, const Metadata& metadata);

/// Errors call the bytes `source`.
SavedClassifier decode(std::string_view bytes, std::string_view source);

}  // namespace corrfilt::classifier
