#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace corrfilt {

/// Notes of your own, in UTF-8, which are saved with a model.
using Metadata = std::map<std::string, std::string>;

/// Which class loads a model file: "detector", "classifier", "eigenfaces", "pulse" or "qcf".
std::string model_kind(const std::filesystem::path& path);

}  // namespace corrfilt
