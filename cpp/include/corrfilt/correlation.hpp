#pragma once

#include <corrfilt/image.hpp>
#include <optional>
#include <span>

// Both functions compute in the precision of their result. A pixel that is NaN, infinite, or
// beyond 1e30 in float or 1e290 in double, is no data: just the windows that hold it become NaN.
// An output must not overlap an input.

namespace corrfilt {

/// Which placements of the kernel are computed. The image is zero outside.
enum class Mode : std::uint8_t {
  valid,  ///< Those wholly inside; result (0, 0) has the kernel's corner on the image's.
  same,   ///< One per pixel, with kernel element (rows / 2, columns / 2) on that pixel.
  full,   ///< All that touch the image.
};

struct CorrelateOptions {
  Mode mode = Mode::valid;
  Bands bands = Bands::luminance;  ///< Separate bands are correlated pairwise and summed.
};

/// Throws if either is empty, or if the kernel does not fit in Mode::valid.
Shape correlation_shape(Shape image, Shape kernel, Mode mode = Mode::valid);

/// out(y, x) = sum of image(y + i, x + j) * kernel(i, j), for kernels of one shape, which share
/// the work on the image. `out` receives one plane of correlation_shape() per kernel.
template <Real T>
void correlate(const ImageView& image, std::span<const ImageView> kernels, std::span<T> out,
               const CorrelateOptions& options = {});

template <Real T = float>
Image<T> correlate(const ImageView& image, const ImageView& kernel,
                   const CorrelateOptions& options = {}) {
  Image<T> out(correlation_shape(image.shape(), kernel.shape(), options.mode));
  correlate<T>(image, {&kernel, 1}, out.pixels(), options);
  return out;
}

struct MatchOptions {
  /// A weight for each pixel of the template. Pixels of weight 0 play no part.
  std::optional<ImageView> mask = std::nullopt;
  Bands bands = Bands::luminance;  ///< Separate bands each lose their own mean.
};

/// Throws if either is empty, or if the template does not fit.
Shape match_shape(Shape image, Shape pattern);

/// The correlation coefficient, in [-1, 1], between `pattern` and each window of the image that
/// has its corner at (y, x). A flat window scores 0; a flat pattern is an error.
template <Real T>
void match_template(const ImageView& image, const ImageView& pattern, std::span<T> out,
                    const MatchOptions& options = {});

template <Real T = float>
Image<T> match_template(const ImageView& image, const ImageView& pattern,
                        const MatchOptions& options = {}) {
  Image<T> out(match_shape(image.shape(), pattern.shape()));
  match_template<T>(image, pattern, out.pixels(), options);
  return out;
}

}  // namespace corrfilt
