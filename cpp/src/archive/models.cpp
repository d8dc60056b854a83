#include <corrfilt/models.hpp>

#include "archive/files.hpp"
#include "archive/reading.hpp"

namespace corrfilt {

std::string model_kind(const std::filesystem::path& path) {
  if (auto kind = archive::leading_kind(read_file(path, 2 * archive::header_bytes))) return *kind;
  return archive::decode(archive::read(path), path.string(), [](const archive::Json& document) {
    return document.at("kind").get<std::string>();
  });
}

}  // namespace corrfilt
