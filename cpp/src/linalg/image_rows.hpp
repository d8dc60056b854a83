#pragma once

#include <optional>
#include <span>

#include "core/matrix.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::linalg {

/// Images of one size as the rows of a matrix, each band after band and line after line. The matrix
/// is read a piece at a time, and never held whole.
class ImageRows {
 public:
  /// Fails, calling each image a `name`, unless it has this size and, if they are to be kept
  /// separate, so many bands. The images must outlive this.
  ImageRows(std::span<const ImageView> images, Shape size, Index bands, Bands taken,
            const char* name);

  [[nodiscard]] Index count() const { return std::ssize(images_); }
  [[nodiscard]] Index pixels() const { return pixels_; }
  [[nodiscard]] bool are_bytes() const;

  template <Real T>
  void read(Index image, Index pixel, Index count, T* out) const;
  /// The same values: the image's own memory if that already holds them, or else `scratch`.
  const double* view(Index image, Index pixel, Index count, double* scratch) const;
  /// The whole matrix, if the images' own memory holds it as BLAS can read it.
  [[nodiscard]] std::optional<ConstMatrix> in_place() const;

 private:
  std::span<const ImageView> images_;
  Bands taken_;
  Index pixels_;
  /// Has a row for each image, if they lie so. Small ones take longer to open than to read.
  std::optional<RowReader<double>> stack_;
};

}  // namespace corrfilt::linalg
