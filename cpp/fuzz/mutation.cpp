// Changed bytes would stop at the checksum, and most would land in arrays of pixels. So this
// changes the document's values, and seals the file again.

#include <array>
#include <cstring>
#include <limits>
#include <random>

#include "archive/container.hpp"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer fixes the names.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed);
// NOLINTEND(readability-identifier-naming)

namespace {

using namespace corrfilt::archive;
using Random = std::minstd_rand;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::array edges = {0.0,       1.0,
                              -1.0,      0.5,
                              2.0,       1e-30,
                              1e-300,    1e3,
                              8192.0,    1e6,
                              1e9,       3e9,
                              1e15,      1e19,
                              3e38,      1e149,
                              1e300,     infinity,
                              -1e9,      1e-6,
                              64.0,      32.0,
                              -3e38,     1e-3,
                              -infinity, std::numeric_limits<double>::quiet_NaN()};

void collect(Json& value, std::vector<Json*>& values) {
  if (!value.is_structured()) return;
  int taken = 0;
  for (Json& inner : value) {
    // Long lists of scores would crowd out the other fields.
    if (value.is_array() && ++taken > 3 && &inner != &value.back()) continue;
    values.push_back(&inner);
    collect(inner, values);
  }
}

template <class T>
void change_pixels(Json::binary_t& bytes, double value, Random& random) {
  const std::size_t count = bytes.size() / sizeof(T);
  const auto pixel = static_cast<T>(value);
  const std::size_t chosen = random() % (2 * count + 1);
  for (std::size_t i = 0; i < count; ++i) {
    if (i == chosen || chosen >= count) std::memcpy(&bytes[i * sizeof(T)], &pixel, sizeof(T));
  }
}

void change(Json& value, Json other, Random& random) {
  const double edge = edges[random() % edges.size()];
  const bool gently = random() % 2 == 0;
  if (random() % 8 == 0 || value.is_string()) {
    value = std::move(other);
  } else if (value.is_binary() && gently) {
    change_pixels<float>(value.get_binary(), edge, random);
  } else if (value.is_binary()) {
    change_pixels<double>(value.get_binary(), edge, random);
  } else if (value.is_boolean()) {
    value = !value.get<bool>();
  } else if (value.is_number_integer() && gently) {
    value = value.get<std::uint64_t>() + random() % 5 - 2;
  } else if (value.is_number_integer() && std::abs(edge) < 1e18) {
    value = static_cast<std::int64_t>(edge);
  } else if (!value.is_structured() || value.empty()) {
    value = edge;
  } else if (value.is_array() && gently) {
    value.push_back(Json(value.front()));
  } else {
    value.erase(std::next(value.begin(), static_cast<long>(random() % value.size())));
  }
}

std::string with_changed_value(std::string_view bytes, Random& random) {
  Json document = unpack(bytes);
  std::vector<Json*> values;
  collect(document, values);
  if (!document.is_object() || values.empty()) return {};
  Json& value = *values[random() % values.size()];
  change(value, *values[random() % values.size()], random);
  return pack(document, 1);
}

}  // namespace

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  Random random(seed);
  const char* text = reinterpret_cast<const char*>(data);
  std::string bytes;
  try {
    if (random() % 5 != 0) bytes = with_changed_value({text, size}, random);
  } catch (const std::exception&) {
    bytes.clear();
  }
  if (bytes.empty() || bytes.size() > room) {
    bytes.assign(text, LLVMFuzzerMutate(data, size, room));
    if (bytes.size() >= header_bytes && random() % 16 != 0) seal(bytes, 1);
  }
  std::memcpy(data, bytes.data(), bytes.size());
  return bytes.size();
}
