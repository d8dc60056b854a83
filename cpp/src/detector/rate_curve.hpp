#pragma once

#include <array>
#include <vector>

namespace corrfilt::detector {

/// The peak scores of one filter on images without its object.
struct PeakSample {
  std::vector<double> scores;  ///< Highest first.
  double megapixels = 0;
  double inner_megapixels = 0;  ///< Those where the object would lie wholly inside, if known.
};

/// The score that clutter exceeds at each rate of false alarms per megapixel.
struct RateCurve {
  static constexpr double lowest_rate = 1e-6;
  static constexpr int steps_per_decade = 4;

  /// At lowest_rate and on upwards, so never rising.
  std::array<double, 11 * steps_per_decade + 1> scores{};

  static double rate_of_step(double step);
  /// The transform in which scores on clutter are nearly normal.
  static double fisher(double score);

  /// Counts where the sample has enough peaks, and extends their tail beyond.
  static RateCurve of_clutter(const PeakSample& sample);

  /// The worse of this curve and the sample's. A sample may be too small to have a tail of its own,
  /// so this curve lends its shape.
  [[nodiscard]] RateCurve with_background(const PeakSample& sample) const;

  [[nodiscard]] double score_at(double rate) const;
  [[nodiscard]] double rate_at(double score) const;
};

}  // namespace corrfilt::detector
