#include "archive/container.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>

#include "archive/files.hpp"
#include "core/errors.hpp"
#include "core/statistics.hpp"

namespace corrfilt::archive {
namespace {

static_assert(std::endian::native == std::endian::little, "the file format is little-endian");

struct Header {
  std::array<char, 8> magic;
  std::uint64_t version;
  std::uint64_t length;
  std::uint64_t checksum;
};

static_assert(sizeof(Header) == header_bytes);

constexpr std::string_view magic = "CORRFILT";
constexpr char short_map = '\xB8';  // In CBOR, a map whose size is the next byte.
constexpr std::uint64_t newest_version = 1;
constexpr std::uint64_t most_bytes = std::uint64_t{4} << 30;

template <Real T>
constexpr const char* dtype = sizeof(T) == 4 ? "<f4" : "<f8";

/// FNV-1a, which any change to a single byte alters.
std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return hash;
}

}  // namespace

/// Feeds the CBOR reader, and stops it if it goes too deep. The reader recurses for nested strings
/// without telling its callbacks, so the stack itself is what is watched.
/// In an unnamed namespace, GCC would not inline the reader's loop, which then takes twice as long.
class ShallowInput {  // NOLINT(misc-use-internal-linkage)
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  explicit ShallowInput(std::string_view::iterator place) : place_(place), first_frame_(frame()) {}

  reference operator*() const { return *place_; }
  ShallowInput& operator++() {
    require(std::abs(frame() - first_frame_) < 64 << 10, "it is damaged: it is nested too deeply");
    ++place_;
    return *this;
  }
  bool operator==(const ShallowInput& other) const { return place_ == other.place_; }

 private:
  static std::intptr_t frame() {
    return reinterpret_cast<std::intptr_t>(__builtin_frame_address(0));
  }

  std::string_view::iterator place_;
  std::intptr_t first_frame_;
};

std::string pack(const Json& document, std::uint32_t version) {
  std::string bytes(sizeof(Header), '\0');
  bytes += {short_map, static_cast<char>(document.size())};
  for (const bool is_kind : {true, false}) {
    for (const auto& item : document.items()) {
      if ((item.key() == "kind") != is_kind) continue;
      Json::to_cbor(item.key(), bytes);
      Json::to_cbor(item.value(), bytes);
    }
  }
  seal(bytes, version);
  return bytes;
}

void seal(std::string& bytes, std::uint32_t version) {
  require(bytes.size() <= most_bytes, "the model takes ", bytes.size(), " bytes but a file holds ",
          most_bytes);
  const std::string_view body = std::string_view(bytes).substr(sizeof(Header));
  Header header{{}, version, body.size(), checksum(body)};
  magic.copy(header.magic.data(), magic.size());
  std::memcpy(bytes.data(), &header, sizeof header);
}

std::optional<std::string> leading_kind(std::string_view start) {
  constexpr std::string_view key = "dkind";  // In CBOR, 'd' begins a text of four bytes.
  constexpr std::size_t place = sizeof(Header) + 2;
  if (!start.starts_with(magic) || start.size() < place || !start.substr(place).starts_with(key))
    return std::nullopt;
  try {
    return Json::from_cbor(start.substr(place + key.size(), 16), false).get<std::string>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

Json unpack(std::string_view bytes) {
  require(!bytes.empty(), "it is empty");
  require(magic.starts_with(bytes.substr(0, magic.size())), "it is not a corrfilt model");
  require(bytes.size() >= sizeof(Header), "it is truncated, to ", bytes.size(), " bytes");
  Header header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  const std::string_view body = bytes.substr(sizeof header);
  require(header.version >= 1, "it is damaged: its format version is 0");
  require(header.version <= newest_version, "it has format version ", header.version,
          ", and this corrfilt reads up to ", newest_version, "; install a newer one");
  require(body.size() >= header.length, "it is truncated: ", header.length - body.size(),
          " bytes are missing");
  require(body.size() == header.length && checksum(body) == header.checksum,
          "it is damaged: its checksum does not match");
  return Json::from_cbor(ShallowInput(body.begin()), ShallowInput(body.end()));
}

std::string read(const std::filesystem::path& path) {
  std::string start = read_file(path, magic.size());
  if (start != magic) return start;
  const std::uintmax_t size = is_regular_file(path) ? file_size(path) : 0;
  require(size <= most_bytes, "cannot load ", path.string(), ": it has ", size,
          " bytes but a model has at most ", most_bytes);
  return read_file(path, most_bytes);
}

template <Real T>
Json to_json(const Image<T>& image) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(image.pixels().data());
  return {{"dtype", dtype<T>},
          {"shape", {image.bands(), image.rows(), image.columns()}},
          {"data", Json::binary({first, first + image.pixels().size_bytes()})}};
}

template <Real T>
Image<T> image_from_json(const Json& array) {
  require(std::ranges::all_of(array.at("shape"), &Json::is_number_integer),
          "it is damaged: an array's shape is not of integers");
  const auto shape = array.at("shape").get<std::vector<Index>>();
  const auto& data = array.at("data").get_binary();
  double bytes = sizeof(T);
  for (const Index side : shape) bytes *= static_cast<double>(std::max<Index>(side, 0));
  require(array.at("dtype") == dtype<T> && shape.size() == 3 && !data.empty() &&
              bytes == static_cast<double>(data.size()),
          "it is damaged: an array's type, shape and size disagree");
  Image<T> image({shape[1], shape[2]}, shape[0]);
  std::memcpy(image.pixels().data(), data.data(), data.size());
  require(all_finite(image), "it is damaged: an array is not finite");
  return image;
}

template Json to_json(const Image<float>&);
template Json to_json(const Image<double>&);
template Image<float> image_from_json(const Json&);
template Image<double> image_from_json(const Json&);

}  // namespace corrfilt::archive
