#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace corrfilt {

using Index = std::ptrdiff_t;

enum class PixelType : std::uint8_t {
  uint8,
  uint16,
  uint32,
  uint64,
  int8,
  int16,
  int32,
  int64,
  float16,
  float32,
  float64,
};

/// The types that results come in.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept Pixel = std::integral<T> || Real<T>;

template <Pixel T>
constexpr PixelType pixel_type_of() {
  if constexpr (Real<T>) {
    return sizeof(T) == 4 ? PixelType::float32 : PixelType::float64;
  } else {
    const PixelType narrowest = std::is_signed_v<T> ? PixelType::int8 : PixelType::uint8;
    return static_cast<PixelType>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
  }
}

/// What to do with an image of several bands.
enum class Bands : std::uint8_t {
  luminance,  ///< Rec. 601 weights for RGB and RGBA; the mean for any other number of bands.
  separate,   ///< Every band is a channel of its own.
};

struct Shape {
  Index rows = 0;
  Index columns = 0;

  bool operator==(const Shape&) const = default;
};

/// Covers columns [x, x + width) and rows [y, y + height). It may reach past an image's edge.
struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
};

/// Pixels that someone else owns. They are only read. Strides are in bytes and may be negative.
struct ImageView {
  const void* data = nullptr;
  PixelType type = PixelType::uint8;
  Index rows = 0;
  Index columns = 0;
  Index bands = 1;
  Index row_stride = 0;
  Index column_stride = 0;
  Index band_stride = 0;
  bool byte_swapped = false;

  ImageView() = default;

  /// Interleaved pixels, as in a cv::Mat. `row_bytes` is 0 for rows without padding.
  template <Pixel T>
  ImageView(const T* pixels, Index row_count, Index column_count, Index band_count = 1,
            Index row_bytes = 0)
      : data(pixels),
        type(pixel_type_of<T>()),
        rows(row_count),
        columns(column_count),
        bands(band_count),
        row_stride(row_bytes != 0 ? row_bytes : column_count * band_count * Index{sizeof(T)}),
        column_stride(band_count * Index{sizeof(T)}),
        band_stride(sizeof(T)) {}

  [[nodiscard]] Shape shape() const { return {rows, columns}; }
  [[nodiscard]] bool empty() const { return rows <= 0 || columns <= 0 || bands <= 0; }

  /// A part of this view. Throws unless it lies inside.
  [[nodiscard]] ImageView crop(Index row, Index column, Index row_count, Index column_count) const;
};

namespace detail {

/// Leaves new pixels unwritten, so that the threads that fill a result are the first to touch it.
template <class T>
struct UninitializedAllocator : std::allocator<T> {
  template <class U>
  void construct(U* place) noexcept {
    ::new (static_cast<void*>(place)) U;
  }
};

}  // namespace detail

/// Owns its pixels, stored band after band and row after row.
template <Pixel T>
class Image {
 public:
  Image() = default;

  /// The pixels start out undefined.
  explicit Image(Shape shape, Index bands = 1)
      : shape_(shape),
        bands_(bands),
        pixels_(static_cast<std::size_t>(shape.rows * shape.columns * bands)) {}

  Image(Shape shape, Index bands, T value) : Image(shape, bands) {
    pixels_.assign(pixels_.size(), value);
  }

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] Index rows() const { return shape_.rows; }
  [[nodiscard]] Index columns() const { return shape_.columns; }
  [[nodiscard]] Index bands() const { return bands_; }
  [[nodiscard]] std::span<T> pixels() { return pixels_; }
  [[nodiscard]] std::span<const T> pixels() const { return pixels_; }

  [[nodiscard]] T* row(Index y, Index band = 0) { return pixels_.data() + start(y, band); }
  [[nodiscard]] const T* row(Index y, Index band = 0) const {
    return pixels_.data() + start(y, band);
  }
  T& operator()(Index y, Index x, Index band = 0) { return row(y, band)[x]; }
  const T& operator()(Index y, Index x, Index band = 0) const { return row(y, band)[x]; }

  [[nodiscard]] ImageView view() const {
    ImageView view(pixels_.data(), rows(), columns());
    view.bands = bands_;
    view.band_stride = rows() * view.row_stride;
    return view;
  }
  operator ImageView() const { return view(); }

 private:
  [[nodiscard]] Index start(Index y, Index band) const { return (band * rows() + y) * columns(); }

  Shape shape_;
  Index bands_ = 0;
  std::vector<T, detail::UninitializedAllocator<T>> pixels_;
};

}  // namespace corrfilt
