#pragma once

#include <corrfilt/image.hpp>
#include <string_view>

#include "core/buffer.hpp"
#include "core/geometry.hpp"
#include "image/kernels.hpp"

namespace corrfilt {

/// Reads any view as rows of T, with one channel for luminance or one for each band.
template <Real T>
class RowReader {
 public:
  RowReader(const ImageView& image, Bands bands, Levels levels = {});

  /// These pixels as the part of a larger image that starts at (top, left). Places are then that
  /// image's, and only those in held() can be read.
  [[nodiscard]] RowReader placed(Index top, Index left, Shape larger) const {
    RowReader part = *this;
    part.held_ = whole(image_.shape()).moved(top, left);
    part.shape_ = larger;
    return part;
  }

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] const Rect& held() const { return held_; }
  [[nodiscard]] Index channels() const { return luminance_ ? 1 : image_.bands; }

  [[nodiscard]] bool is_in_place() const { return in_place_; }

  /// The `count` values from (y, x) on, which must lie inside.
  void read(Index channel, Index y, Index x, Index count, T* out) const;

  /// The same values: the image's own memory if that already holds them, or else `scratch`.
  const T* view(Index channel, Index y, Index x, Index count, T* scratch) const {
    if (in_place_) return reinterpret_cast<const T*>(address(channel, y, x));
    read(channel, y, x, count, scratch);
    return scratch;
  }

  void prefetch(Index channel, Index y, Index x, Index count) const {
    if (in_place_ || packed_ != nullptr)
      prefetch_bytes(address(channel, y, x), count * image_.column_stride);
  }

  /// Like read(), but for any place: outside, the nearest pixel that is held repeats.
  void read_clamped(Index channel, Index y, Index x, Index count, T* out) const;

  /// A copy of any part, as read_clamped() sees it.
  [[nodiscard]] Image<T> copy(const Rect& part) const;
  [[nodiscard]] Image<T> copy() const { return copy(whole(shape())); }

 private:
  [[nodiscard]] const std::byte* address(Index band, Index y, Index x) const {
    return static_cast<const std::byte*>(image_.data) + band * image_.band_stride +
           (y - held_.top) * image_.row_stride + (x - held_.left) * image_.column_stride;
  }

  ImageView image_;
  Shape shape_ = image_.shape();
  Rect held_ = whole(shape_);
  Levels levels_;
  bool luminance_;
  bool in_place_ = false;
  typename PixelKernels<T>::Convert packed_ = nullptr;
};

/// A copy of every band of `part`. Outside the image, its nearest pixel repeats.
inline Image<float> copy_of(const ImageView& image, const Rect& part) {
  return RowReader<float>(image, Bands::separate).copy(part);
}

inline Image<float> copy_of(const ImageView& image) { return copy_of(image, whole(image.shape())); }

/// For work that ignores gain and offset: keeps the detail of wide types that float would lose.
RowReader<float> contrast_reader(const ImageView& image, Bands bands);

/// Whether float holds every value of this type exactly.
bool fits_float(PixelType type);

/// Fails, calling the image `name`, if it has no pixels.
void require_pixels(const ImageView& image, std::string_view name);

}  // namespace corrfilt
