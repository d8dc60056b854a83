#pragma once

#include <algorithm>
#include <cmath>
#include <corrfilt/detector.hpp>
#include <vector>

#include "detector/rate_curve.hpp"

namespace corrfilt::detector {

constexpr Index largest_object_side = 8192;
constexpr Index most_bands = 32;

/// A model of `image_bands` 0 takes the luminance of any image.
inline Bands bands_for(Index image_bands) {
  return image_bands > 0 ? Bands::separate : Bands::luminance;
}

/// Such an object has too few edges to pool, and no size to stretch to.
inline bool is_small(Shape size) { return size.rows * size.columns <= 240; }

/// Scales a correlation coefficient's t-statistic, r / sqrt(1 - r^2), by `gain`. It keeps 0 and 1
/// in place, and puts coefficients from different numbers of samples on one footing.
inline double rescale_coefficient(double coefficient, double gain) {
  const double scaled = gain * coefficient;
  return scaled / std::sqrt(1 - coefficient * coefficient + scaled * scaled);
}

/// The means that a filter was solved from, for adding examples to later.
struct Statistics {
  Image<float> mean_window;
  Image<float> example_spectrum;  ///< These two are empty for intensity, which is not whitened.
  Image<float> clutter_spectrum;
  /// The means of the windows' outer products, for a pattern that is no plain cosine.
  Image<float> example_moments;
  Image<float> clutter_moments;
  double clutter_windows = 0;
  Index filters = 1;  ///< For each class, if quadratic.
  double ridge = 1;   ///< As a share of the mean diagonal.
};

/// All that it takes to find one label at one size. The scores in it are not yet scaled by `gain`.
struct Pattern : Template {
  std::size_t label = 0;
  /// Added to a window's variance, so that nearly featureless windows do not score by chance.
  float variance_floor = 0;
  Image<float> appearance;   ///< The mean example, which detections are aligned with.
  Image<float> window_mask;  ///< The cells that count, if it has a mask. The kernel is 0 elsewhere.
  RateCurve rates;
  /// The background's false alarms at any angle, if known: rows of rate, relative score and angle.
  /// The last row only marks the score where the list ends.
  Image<float> turned_alarms;
  double rate_share = 1;  ///< Of its label's default rate of false alarms. Not saved.
  double threshold = 0;
  double gain = 1;     ///< For rescale_coefficient(): takes `threshold` to the model's.
  Index examples = 1;  ///< Behind its statistics.
  Statistics statistics;

  [[nodiscard]] bool is_cosine() const {
    return method == Method::linear && normalization == ScoreScale::window;
  }

  /// An object of a few pixels, whose score alignment changes much.
  [[nodiscard]] bool is_tiny() const { return scoring == Scoring::aligned && cell == 1; }

  /// The box of the object whose window has its corner at this place, in cells.
  [[nodiscard]] Box box_at(double row, double column) const {
    const Shape margin = window_margin(kernel.shape(), cell, size);
    return {column * static_cast<double>(cell) + static_cast<double>(margin.columns),
            row * static_cast<double>(cell) + static_cast<double>(margin.rows),
            static_cast<double>(size.columns), static_cast<double>(size.rows)};
  }

  /// Coarse intensities keep inside the object, wherever it lies on the grid: a cell that took in
  /// its surroundings could outweigh all the others.
  static Shape window_cells(Features features, Shape size, Index cell) {
    if (features == Features::intensity && cell > 1)
      return {size.rows / cell - 2, size.columns / cell - 2};
    return {(size.rows + cell / 2) / cell, (size.columns + cell / 2) / cell};
  }

  /// A window of whole cells is centred on its object, to the nearest pixel.
  static Shape window_margin(Shape cells, Index cell, Shape size) {
    return {(cells.rows * cell - size.rows) / 2, (cells.columns * cell - size.columns) / 2};
  }
};

struct Model {
  Index image_bands = 0;
  std::vector<Label> labels;  ///< Without their templates, which are the patterns.
  std::vector<Pattern> patterns;
  double threshold = 0;

  /// A colour model that took its examples' alpha for their masks takes images with alpha too.
  [[nodiscard]] ImageView without_alpha(ImageView image) const {
    const auto is_masked = [](const Pattern& pattern) { return pattern.window_mask.bands() > 0; };
    if (image_bands == 3 && image.bands == 4 && std::ranges::any_of(patterns, is_masked))
      image.bands = 3;
    return image;
  }
};

}  // namespace corrfilt::detector
