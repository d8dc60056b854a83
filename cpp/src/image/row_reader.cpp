#include "image/row_reader.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/errors.hpp"
#include "core/statistics.hpp"

namespace corrfilt {
namespace {

/// IEEE 754 half precision, which C++20 lacks.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const std::uint32_t magnitude = bits & 0x7FFFU;
    const float value = magnitude >= 0x7C00 ? std::bit_cast<float>(magnitude << 13 | 0x7F800000U)
                                            : std::bit_cast<float>(magnitude << 13) * 0x1p112F;
    return (bits & 0x8000U) != 0 ? -value : value;
  }
};

/// Calls `visit` with a value of the C++ type that `type` names.
template <class Visit>
auto with_type(PixelType type, Visit visit) {
  switch (type) {
    case PixelType::uint8: return visit(std::uint8_t{});
    case PixelType::uint16: return visit(std::uint16_t{});
    case PixelType::uint32: return visit(std::uint32_t{});
    case PixelType::uint64: return visit(std::uint64_t{});
    case PixelType::int8: return visit(std::int8_t{});
    case PixelType::int16: return visit(std::int16_t{});
    case PixelType::int32: return visit(std::int32_t{});
    case PixelType::int64: return visit(std::int64_t{});
    case PixelType::float16: return visit(Half{});
    case PixelType::float32: return visit(float{});
    case PixelType::float64: return visit(double{});
  }
  fail("the pixel type is ", static_cast<int>(type), " but must be a PixelType");
}

template <class Source, bool Swapped>
double value_at(const std::byte* place) {
  std::array<std::byte, sizeof(Source)> bytes;
  std::memcpy(bytes.data(), place, sizeof(Source));
  if constexpr (Swapped) std::ranges::reverse(bytes);
  return static_cast<double>(std::bit_cast<Source>(bytes));
}

/// The general path, for any type, stride and byte order.
template <class Source, bool Swapped, class T>
void gather(const ImageView& image, const std::byte* first, bool luminance, Levels levels,
            Index count, T* out) {
  const auto fill = [&](Index stride, auto value) {
    for (Index x = 0; x < count; ++x) {
      out[x] = static_cast<T>((value(first + x * stride) - levels.offset) * levels.gain);
    }
  };
  const auto band = [step = image.band_stride](const std::byte* pixel, Index index = 0) {
    return value_at<Source, Swapped>(pixel + index * step);
  };
  if (!luminance && image.column_stride == sizeof(Source)) {
    fill(sizeof(Source), band);  // A stride that the compiler knows lets it vectorise.
  } else if (!luminance) {
    fill(image.column_stride, band);
  } else if (image.bands == 3 || image.bands == 4) {
    fill(image.column_stride, [&](const std::byte* pixel) {
      return luminance_weights[0] * band(pixel, 0) + luminance_weights[1] * band(pixel, 1) +
             luminance_weights[2] * band(pixel, 2);
    });
  } else {
    fill(image.column_stride, [&](const std::byte* pixel) {
      double total = 0;
      for (Index index = 0; index < image.bands; ++index) total += band(pixel, index);
      return total / static_cast<double>(image.bands);
    });
  }
}

template <class T>
typename PixelKernels<T>::Layouts packed_layouts(PixelType type) {
  const auto& table = kernels<PixelKernels<T>>();
  switch (type) {
    case PixelType::uint8: return table.from_uint8;
    case PixelType::uint16: return table.from_uint16;
    case PixelType::int16: return table.from_int16;
    case PixelType::float32: return table.from_float32;
    case PixelType::float64: return table.from_float64;
    default: return {};
  }
}

/// But for no-data markers.
double widest_deviation(const RowReader<double>& image, double offset) {
  constexpr double least_marker = 1e19;
  const auto [rows, columns] = image.shape();
  Buffer<double> scratch(columns);
  double widest = 0;
  for (Index line = 0; line < image.channels() * rows; ++line) {
    const double* row = image.view(line / rows, line % rows, 0, columns, scratch.data());
    for (Index x = 0; x < columns; ++x) {
      const double deviation = std::abs(row[x] - offset);
      if (deviation < least_marker) widest = std::max(widest, deviation);
    }
  }
  return widest;
}

}  // namespace

template <Real T>
RowReader<T>::RowReader(const ImageView& image, Bands bands, Levels levels)
    : image_(image), levels_(levels), luminance_(bands == Bands::luminance && image.bands > 1) {
  const Index size = with_type(image.type, [](auto value) { return Index{sizeof value}; });
  const bool aligned = ((reinterpret_cast<std::intptr_t>(image.data) | image.row_stride |
                         image.column_stride | image.band_stride) &
                        (size - 1)) == 0;
  const Index step = image.column_stride / size;
  if (image.byte_swapped || !aligned || step < 1 || step > PixelKernels<T>::longest_step ||
      (levels != Levels{} && image.type != PixelType::float64))
    return;

  const auto layouts = packed_layouts<T>(image.type);
  if (!luminance_) {
    in_place_ = step == 1 && image.type == pixel_type_of<T>() && levels == Levels{};
    packed_ = layouts.band[step - 1];
  } else if (image.band_stride == size && (image.bands == 3 || image.bands == 4)) {
    packed_ = layouts.luminance[step - 1];
  }
}

template <Real T>
void RowReader<T>::read(Index channel, Index y, Index x, Index count, T* out) const {
  const std::byte* first = address(channel, y, x);
  if (in_place_) {
    std::memcpy(out, first, count * sizeof(T));
  } else if (packed_ != nullptr) {
    packed_(first, count, levels_, out);
  } else {
    with_type(image_.type, [&]<class Source>(Source) {
      (image_.byte_swapped
           ? gather<Source, true, T>
           : gather<Source, false, T>)(image_, first, luminance_, levels_, count, out);
    });
  }
}

template <Real T>
void RowReader<T>::read_clamped(Index channel, Index y, Index x, Index count, T* out) const {
  const Index row = std::clamp<Index>(y, held_.top, held_.bottom() - 1);
  const Index first = std::clamp<Index>(x, held_.left, held_.right() - 1);
  const Index inside = std::clamp<Index>(x + count, first + 1, held_.right()) - first;
  const Index before = std::clamp<Index>(first - x, 0, count - inside);
  read(channel, row, first, inside, out + before);
  std::fill_n(out, before, out[before]);
  std::fill(out + before + inside, out + count, out[before + inside - 1]);
}

template <Real T>
Image<T> RowReader<T>::copy(const Rect& part) const {
  Image<T> out(part.shape(), channels());
  const bool inside = intersection(part, held_) == part;
  for (Index channel = 0; channel < channels(); ++channel) {
    for (Index y = 0; y < part.rows; ++y) {
      if (inside) {
        read(channel, part.top + y, part.left, part.columns, out.row(y, channel));
      } else {
        read_clamped(channel, part.top + y, part.left, part.columns, out.row(y, channel));
      }
    }
  }
  return out;
}

template class RowReader<float>;
template class RowReader<double>;

bool fits_float(PixelType type) {
  return type == PixelType::float32 || with_type(type, [](auto value) { return sizeof value < 4; });
}

RowReader<float> contrast_reader(const ImageView& image, Bands bands) {
  if (fits_float(image.type) || image.empty()) return {image, bands};

  // Medians of a sparse grid, so that hot pixels and no-data markers do not set the levels.
  constexpr Index grid = 15;
  const RowReader<double> exact(image, bands);
  std::vector<double> samples;
  for (Index i = 0; i < grid * grid; ++i) {
    double value = 0;
    exact.read(0, i / grid * image.rows / grid, i % grid * image.columns / grid, 1, &value);
    if (std::isfinite(value)) samples.push_back(value);
  }
  if (samples.empty()) return {image, bands};
  // A blank or a marker may fill most of the image; the levels suit the rest.
  const double commonest = median(samples);
  std::erase(samples, commonest);
  if (samples.empty()) return {image, bands, {.offset = commonest}};
  const double offset = median(samples);
  samples.push_back(commonest);
  std::erase(samples, offset);
  for (double& sample : samples) sample = std::abs(sample - offset);
  const double typical = samples.empty() ? 1 : median(samples);
  // A smooth spot dies away so far that its tails are no guide.
  const double widest = typical < 1e-6 ? widest_deviation(exact, offset) : 0;
  return {image, bands, {offset, unit_scale(std::max(typical, 1e-9 * widest))}};
}

void require_pixels(const ImageView& image, std::string_view name) {
  require(!image.empty(), name, " is empty (", image.shape(), " x ", image.bands,
          ") but must have pixels");
  require(image.data != nullptr, name, " is a null pointer but must point to pixels");
}

}  // namespace corrfilt
