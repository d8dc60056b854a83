#pragma once

#include <corrfilt/image.hpp>
#include <limits>
#include <optional>
#include <vector>

// These functions take a plane of one band and pass over its NaN values.

namespace corrfilt {

struct Peak {
  double row = 0;
  double column = 0;
  double value = 0;  ///< The plane's own value there, not an interpolated one.
};

struct PeakOptions {
  double threshold = -std::numeric_limits<double>::infinity();  ///< The least value of a peak.
  double min_distance = 0;  ///< A peak nearer than this to a higher one that is kept is dropped.
  std::optional<Index> max_peaks = std::nullopt;
  bool subpixel = false;  ///< Moves each peak to the top of a parabola along each axis.
};

/// The local maxima among 8 neighbours, highest first, borders included. A plateau is one peak,
/// at its centroid; a constant plane of more than one value has none.
std::vector<Peak> find_peaks(const ImageView& plane, const PeakOptions& options = {});

struct PsrOptions {
  Index peak_radius = 2;                      ///< The square around the peak that is left out.
  std::optional<Index> sidelobe_radius = 10;  ///< The square that counts; none for the whole plane.
};

/// Peak-to-sidelobe ratio: (largest value - mean of the sidelobes) / their standard deviation.
double psr(const ImageView& plane, const PsrOptions& options = {});

/// Peak-to-correlation energy: the square of the largest value over the sum of all squares.
double pce(const ImageView& plane);

}  // namespace corrfilt
