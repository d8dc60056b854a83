#include "archive/container.hpp"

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

constexpr std::string_view magic = "CORRFILT";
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

/// Feeds the CBOR reader, and stops it if it goes too deep. The reader recurses for nested strings
/// without telling its callbacks, so the stack itself is what is watched.
class ShallowInput {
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

}  // namespace

std::string pack(const Json& document, std::uint32_t version) {
  std::string bytes(sizeof(Header), '\0');
  Json::to_cbor(document, bytes);
  require(bytes.size() <= most_bytes, "the model takes ", bytes.size(), " bytes but a file holds ",
          most_bytes);
  const std::string_view body = std::string_view(bytes).substr(sizeof(Header));
  Header header{{}, version, body.size(), checksum(body)};
  magic.copy(header.magic.data(), magic.size());
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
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
  return start == magic ? read_file(path, most_bytes) : start;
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
