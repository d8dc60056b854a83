#pragma once

#include <array>

#include "core/geometry.hpp"

namespace corrfilt::detector {

/// Fits a scene's pixels with a part of an appearance and its first and second derivatives, which
/// stand for a small shift and a blur. Both are seen as cubic B-splines, whose slight smoothing is
/// the same at every fraction of a pixel.
class AppearanceFit {
 public:
  enum class Kind : std::uint8_t {
    plain,
    tapered,  ///< Pixels count less towards the edge, where an object meets its surroundings.
    exact,    ///< The mismatch is measured too.
  };

  /// Whether it may turn and grow about its centre too.
  struct Freedom {
    bool turns;
    bool grows;
  };

  /// A `mask` of 0 and 1, of the appearance's shape, leaves pixels out.
  AppearanceFit(const Image<float>& appearance, const Rect& part, Kind kind,
                const Image<float>& mask = {}, Freedom freedom = {});

  struct Result {
    double down = 0;  ///< How far the appearance should move to fit better.
    double across = 0;
    double turn = 0;  ///< In radians, counter-clockwise.
    double growth = 0;
    double correlation = 0;
    double seen = 1;      ///< The share of the appearance that was fitted.
    double mismatch = 1;  ///< The largest error left, as a share of the contrast there.
  };

  [[nodiscard]] const Rect& part() const { return part_; }
  [[nodiscard]] Kind kind() const { return kind_; }

  /// Fits with the appearance's corner at (y, x) of `pixels`, which must reach 2 past the part.
  /// `scale` brings the pixels near 1. The mismatch is 1 unless the correlation reaches `bar`.
  [[nodiscard]] Result fit(const Image<float>& pixels, float scale, double y, double x,
                           double bar = 0) const;

 private:
  static constexpr std::size_t upright_terms = 5;
  static constexpr std::size_t terms = 7;

  void weigh(Image<float>& pixels) const;
  /// Of weighed pixels: the energy of the bands' means, which are taken away if `remove`.
  double means_energy(Image<float>& pixels, bool remove) const;
  [[nodiscard]] double mismatch(const Image<float>& errors, double gain) const;

  Rect part_;
  Kind kind_;
  std::size_t used_terms_;
  bool is_weighted_;
  Image<float> taper_;  ///< The square roots of the weights, at most 1.
  double taper_energy_;
  std::array<Image<float>, terms> basis_;                   ///< Orthonormal, or zero.
  std::array<std::array<double, terms>, terms> weights_{};  ///< Term j = sum of [i][j] * basis i.
  double contrast_ = 0;
  Image<float> strictness_;  ///< One over the contrast near each pixel.
};

}  // namespace corrfilt::detector
