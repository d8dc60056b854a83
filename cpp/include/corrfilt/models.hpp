#pragma once

#include <filesystem>
#include <string>

namespace corrfilt {

/// Which class loads a model file: "detector", "classifier", "eigenfaces", "pulse" or "qcf".
std::string model_kind(const std::filesystem::path& path);

}  // namespace corrfilt
