#pragma once

#include <array>
#include <vector>

#include "detector/model.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::detector {

/// Fits a scene's pixels with a part of an appearance and its first and second derivatives, which
/// stand for a small shift and a blur. Both are seen as cubic B-splines, whose slight smoothing is
/// the same at every fraction of a pixel.
class AppearanceFit {
 public:
  /// If `tapered`, pixels count less towards the edge, where an object meets its surroundings.
  AppearanceFit(const Image<float>& appearance, const Rect& part, bool tapered);

  struct Result {
    double down = 0;  ///< How far the appearance should move to fit better.
    double across = 0;
    double correlation = 0;
    double seen = 1;      ///< The share of the appearance that was fitted.
    double mismatch = 1;  ///< The largest error left, over the appearance's contrast. If asked for.
  };

  [[nodiscard]] const Rect& part() const { return part_; }

  /// Fits with the appearance's corner at (y, x) of `pixels`, which must reach 2 past the part.
  /// `scale` brings the pixels near 1.
  [[nodiscard]] Result fit(const Image<float>& pixels, float scale, double y, double x,
                           bool with_mismatch) const;

 private:
  static constexpr std::size_t terms = 5;

  void weigh(Image<float>& pixels) const;
  /// Of weighed pixels: the energy of the bands' means, which are taken away if `remove`.
  double means_energy(Image<float>& pixels, bool remove) const;

  Rect part_;
  bool tapered_;
  Image<float> taper_;  ///< The square roots of the weights, at most 1.
  double taper_energy_;
  std::array<Image<float>, terms> basis_;                   ///< Orthonormal, or zero.
  std::array<std::array<double, terms>, terms> weights_{};  ///< Term j = sum of [i][j] * basis i.
  double contrast_ = 0;
};

/// Places a detection to a small fraction of a pixel, where the object looks like the examples.
class Aligner {
 public:
  /// The pattern must outlive the aligner.
  explicit Aligner(const Pattern& pattern);

  /// Moves the box if that is reliable. Sets the score too, unless the scan's is final.
  void refine(const RowReader<float>& scene, Detection& detection) const;

 private:
  struct Level {
    Index factor;
    Image<float> appearance;
    AppearanceFit whole_fit;
  };

  AppearanceFit::Result settle(const Level& level, const RowReader<float>& scene, Box& box) const;

  const Pattern& pattern_;
  std::vector<Level> levels_;  ///< Coarsest first; none for an object too small to align.
};

}  // namespace corrfilt::detector
