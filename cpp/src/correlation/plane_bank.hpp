#pragma once

#include <corrfilt/peaks.hpp>
#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "core/fft.hpp"

namespace corrfilt {

/// Small images of one shape that someone else owns.
using Planes = std::vector<const Image<float>*>;

inline Planes planes_of(std::span<const Image<float>> images) {
  Planes planes;
  for (const Image<float>& image : images) planes.push_back(&image);
  return planes;
}

constexpr Index longest_plane_side = 128;

/// The least shape that holds this one and that a PlaneBank takes.
Shape quick_plane(Shape shape);

/// Many filters of the shape of the images that they meet, in circular correlation summed over the
/// bands. Two filters ride as the real and imaginary parts of one transform.
class PlaneBank {
 public:
  explicit PlaneBank(const Planes& filters);

  [[nodiscard]] Index size() const { return size_; }

  /// The highest value of each correlation, with a row for each image.
  [[nodiscard]] Image<float> heights(const Planes& images) const;

  /// Where one of them is highest: how far the image is displaced from the filter, to a fraction.
  [[nodiscard]] Peak peak(const Image<float>& image, Index filter) const;

 private:
  struct Transform {
    Transform(Shape shape, FftKind kind);
    /// Spends `values`, and leaves the result there.
    void operator()(float* values, float* scratch) const;

    Fft<float> columns;
    Fft<float> rows;
  };

  /// The spectra of `real` * gain + i `imaginary` * -gain, laid out for the kernels.
  void transform(const Image<float>& real, const Image<float>* imaginary, float gain,
                 float* spectra) const;
  /// So many images with one pair of filters. `planes` has room for one more, plane_step() apart.
  void correlate(const float* images, Index count, Index pair, float* planes) const;
  [[nodiscard]] Index plane_step() const;

  Shape shape_;
  Index channels_;
  Index size_;
  Index length_;  ///< The floats in the spectra of one image or pair.
  Transform forward_;
  Transform backward_;
  Buffer<float> pairs_;
};

}  // namespace corrfilt
