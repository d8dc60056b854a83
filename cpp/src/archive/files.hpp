#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace corrfilt {

/// The start of a file: all of it, or `most` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t most);

/// Writes beside the file and renames, so that a failure at any moment leaves the old one whole.
/// Links are followed and permissions kept. A device or a pipe is simply written to.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

}  // namespace corrfilt
