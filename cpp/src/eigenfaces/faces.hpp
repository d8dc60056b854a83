#pragma once

#include <corrfilt/eigenfaces.hpp>

#include "core/matrix.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::eigenfaces {

/// An image's mean and standard deviation.
struct Tone {
  double brightness = 0;
  double contrast = 1;
};

/// Images as the rows of a matrix, which is read a piece at a time and never held whole.
class Faces {
 public:
  /// Fails unless each is finite and has the size and bands of `space`, which must outlive this.
  Faces(std::span<const ImageView> images, const FaceSpace& space,
        const EigenfacesOptions& options);

  [[nodiscard]] Index count() const { return std::ssize(views_); }
  [[nodiscard]] Index pixels() const { return pixels_; }
  [[nodiscard]] const std::vector<Tone>& tones() const { return tones_; }
  /// What takes an image, less its own brightness, to the contrast of the space.
  [[nodiscard]] double gain(Index image) const;
  [[nodiscard]] bool is_normalized() const { return normalize_; }
  [[nodiscard]] bool are_bytes() const;
  /// A square beside which the rounding of the normalisation is negligible.
  [[nodiscard]] double rounding_scale() const;

  /// The part of the matrix that starts there, normalised to the tone that the space now has, and
  /// less the whole image `origin`.
  void read(Index image, Index pixel, const double* origin, Matrix out) const;
  /// Until the mean is known, this is the origin that keeps an offset out of sums.
  [[nodiscard]] Image<double> first() const;
  /// As they are.
  template <Real T>
  void read_raw(Index image, Index pixel, Index count, T* out) const;

 private:
  [[nodiscard]] Tone measure(Index image) const;

  const FaceSpace* space_;
  Bands bands_;
  bool normalize_;
  Index pixels_;
  std::vector<ImageView> views_;
  std::vector<Tone> tones_;
};

}  // namespace corrfilt::eigenfaces
