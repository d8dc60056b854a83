#pragma once

#include <corrfilt/image.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

// A model file is a header and a CBOR document; docs/model-format.md has the layout.

namespace corrfilt::archive {

using Json = nlohmann::json;

constexpr std::size_t header_bytes = 32;

std::string pack(const Json& document, std::uint32_t version);

/// Writes the header for the body that follows it.
void seal(std::string& bytes, std::uint32_t version);

/// The document's kind, if the first bytes of a file tell it.
std::optional<std::string> leading_kind(std::string_view start);

/// Fails with the cause if the bytes are foreign, cut short, damaged or of a later version.
Json unpack(std::string_view bytes);

/// The bytes of a model file. Of any other file, just enough for unpack() to refuse it.
std::string read(const std::filesystem::path& path);

template <Real T>
Json to_json(const Image<T>& image);

/// The array must be finite.
template <Real T = float>
Image<T> image_from_json(const Json& array);

}  // namespace corrfilt::archive
