#pragma once

#include <corrfilt/eigenfaces.hpp>

#include "core/matrix.hpp"
#include "linalg/image_rows.hpp"

namespace corrfilt::eigenfaces {

constexpr Index images_at_once = 256;

/// An image's mean and standard deviation.
struct Tone {
  double brightness = 0;
  double contrast = 1;
};

/// Images as a face space takes them.
class Faces {
 public:
  /// Fails unless each has the size and bands of `space`. That and they must outlive this.
  Faces(std::span<const ImageView> images, const FaceSpace& space,
        const EigenfacesOptions& options);

  /// As they are.
  [[nodiscard]] const linalg::ImageRows& raw() const { return raw_; }
  [[nodiscard]] Index count() const { return raw_.count(); }
  [[nodiscard]] Index pixels() const { return raw_.pixels(); }
  /// Empty unless they are normalised.
  [[nodiscard]] const std::vector<Tone>& tones() const { return tones_; }
  /// What takes an image, less its own brightness, to the contrast of the space.
  [[nodiscard]] double gain(Index image) const;
  [[nodiscard]] bool is_normalized() const { return normalize_; }
  /// A square beside which the rounding of the normalisation is negligible.
  [[nodiscard]] double rounding_scale() const;

  /// The part of the matrix that starts there, normalised to the tone that the space now has, and
  /// less the whole image `origin`. Each row's squared length is added to `squares`, if given.
  void read(Index image, Index pixel, const double* origin, Matrix out,
            double* squares = nullptr) const;
  /// Until the mean is known, this is the origin that keeps an offset out of sums.
  [[nodiscard]] Image<double> first() const;
  /// Given a sum of squares of what was read, names any image that is not finite.
  void require_finite(double square) const;

 private:
  [[nodiscard]] Tone measure(Index image) const;

  const FaceSpace* space_;
  bool normalize_;
  linalg::ImageRows raw_;
  std::vector<Tone> tones_;
};

}  // namespace corrfilt::eigenfaces
