#pragma once

#include <span>

#include "detector/training/examples.hpp"
#include "features/pooled.hpp"
#include "filters/cross_spectrum.hpp"

namespace corrfilt::detector {

/// Pooled features have a scale of their own. Intensities have none, and get no floor.
inline float variance_floor_for(Features features) { return is_pooled(features) ? 0.03F : 0; }

/// The cell for an object's gradients. Fewer cells forgive more variation and scan faster; more
/// tell finer detail apart.
Index gradient_cell(Shape size);

/// The largest cell at which an appearance still matches itself when it lies between the cells.
Index intensity_cell(const Image<float>& appearance, const Image<float>& mask);

struct Placement {
  const RowReader<float>* image;
  Rect cells;
};

/// At most so many windows, spread evenly over images, on a grid with `density` of them to a side.
std::vector<Placement> spread_windows(std::span<const RowReader<float>> images, Index cell,
                                      Shape window, Index density, Index most);

/// Cuts the feature windows of objects of one size, as a scan would see them.
class WindowMaker {
 public:
  /// `mask` is in cells, and may be empty.
  WindowMaker(Features features, Shape size, Index cell, Image<float> mask);

  [[nodiscard]] Features features() const { return features_; }
  [[nodiscard]] Index cell() const { return cell_; }
  [[nodiscard]] Shape cells() const { return cells_; }
  [[nodiscard]] const Image<float>& mask() const { return mask_; }

  /// Standardised, and then shortened as the variance floor shortens it, so that its dot product
  /// with a kernel is the score. The object appears `zoom` times its size, moved by `shift` cells.
  [[nodiscard]] Image<float> operator()(const Example& example, double zoom = 1,
                                        double shift = 0) const;

  /// The cross-spectrum of pooled windows spread evenly over images, with cells of `cell` pixels.
  [[nodiscard]] filters::CrossSpectrum spectrum_of(std::span<const RowReader<float>> images,
                                                   Index cell, Index channels) const;

  /// For intensities: the spectrum that these examples' windows would have on average, were they
  /// draws of the autoregressive fields that fit them best. It is alike in all bands.
  [[nodiscard]] filters::CrossSpectrum field_spectrum(std::span<const Example> examples) const;

 private:
  [[nodiscard]] Image<float> as_scored(Image<float> window) const;

  Features features_;
  Shape size_;
  Index cell_;
  Shape cells_;
  Image<float> mask_;
};

}  // namespace corrfilt::detector
