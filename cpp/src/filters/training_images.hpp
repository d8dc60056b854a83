#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/matrix.hpp"
#include "filters/spectra.hpp"

namespace corrfilt::filters {

/// The options that all designs share, as corrfilt/filters.hpp describes them.
struct Setting {
  std::optional<Shape> shape = std::nullopt;
  Bands bands = Bands::luminance;
  bool zero_aliasing = false;
  std::span<const double> weights = {};
};

/// Images, each centred in a plane of zeros. The plane is the kernel's, or with zero aliasing twice
/// the images' each way, so that no correlation wraps round.
class TrainingImages {
 public:
  /// Checks that there are images, that they are of one shape, and that they fit. They must outlive
  /// this. Reading one checks that it is finite.
  explicit TrainingImages(std::span<const ImageView> images, const Setting& setting = {});

  [[nodiscard]] Shape plane() const { return plane_; }
  [[nodiscard]] Shape kernel_shape() const { return kernel_shape_; }
  [[nodiscard]] bool is_circular() const { return kernel_shape_ == plane_; }
  [[nodiscard]] Index size() const { return std::ssize(images_); }
  [[nodiscard]] Index channels() const { return channels_; }
  /// The weights, scaled to a sum of 1.
  [[nodiscard]] const std::vector<double>& shares() const { return shares_; }

  /// The half spectra of one image's channels, transform.stride() apart.
  void read_spectra(Index image, const HalfTransform& transform, Complex* out) const;
  /// The part of one image's planes that lies under the kernel.
  void read_under_kernel(Index image, double* out) const;
  /// Those parts as rows, if the images' own memory holds them so. They may not be finite.
  [[nodiscard]] std::optional<ConstMatrix> rows_in_place() const;

 private:
  /// The middle of the planes, of this shape.
  void read(Index image, Shape shape, double* out) const;

  std::span<const ImageView> images_;
  Bands bands_;
  Index channels_ = 1;
  Shape plane_;
  Shape kernel_shape_;
  std::vector<double> shares_;
};

/// Fails unless this sum of the images' squares is finite.
void require_finite_power(double power);

}  // namespace corrfilt::filters
