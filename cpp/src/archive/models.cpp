#include <corrfilt/models.hpp>

#include "archive/fields.hpp"

namespace corrfilt {

std::string model_kind(const std::filesystem::path& path) {
  return archive::decode(archive::read(path), path.string(), [](const archive::Json& document) {
    return document.at("kind").get<std::string>();
  });
}

}  // namespace corrfilt
