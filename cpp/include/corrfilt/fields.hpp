#pragma once

#include <corrfilt/image.hpp>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

// Autoregressive random fields with multiple roots, in any number of dimensions, and their Wiener
// filters (Andriyanov and Vasiliev 2019).

namespace corrfilt::fields {

constexpr Index most_axes = 64;
constexpr Index largest_multiplicity = 16;
constexpr Index most_channels = 1024;
/// In an array that is given or asked for.
constexpr Index most_samples = Index{1} << 36;

/// A number for each axis. Along the last, an Array's samples lie side by side.
using Extents = std::vector<Index>;

/// Samples that someone else owns. They are only read. Strides are in bytes and may be negative.
struct ArrayView {
  const void* data = nullptr;
  PixelType type = PixelType::uint8;
  Extents shape;
  Extents strides;
  bool byte_swapped = false;

  ArrayView() = default;

  /// Samples without padding.
  template <Pixel T>
  ArrayView(const T* samples, Extents extents)
      : data(samples), type(pixel_type_of<T>()), shape(std::move(extents)), strides(shape.size()) {
    Index stride = sizeof(T);
    for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  }

  /// Rows and columns, and then the bands if there are several.
  ArrayView(const ImageView& image);
};

template <Real T>
struct Array {
  Extents shape;
  std::vector<T, detail::UninitializedAllocator<T>> values;

  [[nodiscard]] ArrayView view() const { return {values.data(), shape}; }
  operator ArrayView() const { return view(); }
  /// The last axis as columns, and all the others as rows.
  [[nodiscard]] ImageView image() const {
    return {values.data(), std::ssize(values) / shape.back(), shape.back()};
  }
};

/// Along one axis, white noise passes `multiplicity` times through y[t] = rho y[t - 1] + x[t].
struct Axis {
  double rho = 0;  ///< Between -1 and 1.
  Index multiplicity = 1;

  /// The axis whose correlation falls to `level` at a lag of `interval`.
  static Axis from_interval(double interval, Index multiplicity = 1,
                            double level = 1 / std::numbers::e);

  /// The lag at which the size of the correlation falls to `level`.
  [[nodiscard]] double interval(double level = 1 / std::numbers::e) const;

  bool operator==(const Axis&) const = default;
};

struct Moments {
  double mean = 0;
  double variance = 1;
  double noise_variance = 0;  ///< Of the white noise that the field is seen through.
};

/// A stationary Gaussian field whose correlation is a product over its axes.
///
/// `snr` is the field's variance over the noise's.
class ARField {
 public:
  explicit ARField(std::vector<Axis> axes, const Moments& moments = {});
  explicit ARField(std::initializer_list<Axis> axes, const Moments& moments = {})
      : ARField(std::vector(axes), moments) {}

  /// The field whose correlation falls to `level` at these lags, one for each axis. There is one
  /// `multiplicity` for all axes, or one for each.
  static ARField from_intervals(const std::vector<double>& intervals,
                                const std::vector<Index>& multiplicity = {1},
                                double level = 1 / std::numbers::e, const Moments& moments = {});

  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
  [[nodiscard]] const Moments& moments() const { return moments_; }

  /// The field's own: infinite if it has no noise.
  [[nodiscard]] double snr() const;
  /// For each axis, the lag at which the size of the correlation falls to `level`.
  [[nodiscard]] std::vector<double> intervals(double level = 1 / std::numbers::e) const;

  /// The gain that gives white noise of variance 1 that variance again, and its logarithm.
  [[nodiscard]] double beta() const;
  [[nodiscard]] double log_beta() const;

  /// The correlation coefficient at one lag for each axis. Lags may be fractional where rho >= 0.
  [[nodiscard]] double correlation(std::span<const double> lags) const;
  /// The same for many sets of lags, which follow each other.
  [[nodiscard]] std::vector<double> correlations(std::span<const double> lags) const;

  /// The power at the frequencies of a discrete Fourier transform, whose mean over all frequencies
  /// is the variance. `with_noise` adds the noise's.
  [[nodiscard]] Array<double> spectrum(const Extents& shape, bool with_noise = false) const;

  /// A draw without noise, stationary from its first sample.
  [[nodiscard]] Array<double> simulate(const Extents& shape, std::uint64_t seed = 0) const;

  /// The variance of the Wiener filter's error on an endless grid, over the field's: eq. (7).
  [[nodiscard]] std::vector<double> wiener_error(std::span<const double> snr) const;
  [[nodiscard]] double wiener_error(double snr) const { return wiener_error({&snr, 1}).front(); }

  /// The best weights for estimating a sample from those within `radius` of it: eq. (6).
  [[nodiscard]] Array<double> wiener_weights(double snr, const Extents& radius) const;

  /// Filters noisy samples of this field. NaN and infinity are no data, and stay as they are.
  template <Real T>
  [[nodiscard]] Array<T> wiener_filter(const ArrayView& data, double snr) const;

 private:
  void require_axes(const char* name, Index count) const;

  std::vector<Axis> axes_;
  Moments moments_;
};

struct FitOptions {
  std::optional<double> noise_variance = std::nullopt;  ///< Estimated if absent.
  /// One for all axes or one for each. Chosen from 1 to 4 if empty.
  std::vector<Index> multiplicity = {};
  /// A value that stands for no data, as NaN and infinity do.
  std::optional<double> no_data = std::nullopt;
};

/// The field and the white noise that are most likely to have added up to `data`.
ARField fit(const ArrayView& data, const FitOptions& options = {});

struct DenoiseOptions {
  /// One for all channels or one for each. Estimated if empty.
  std::vector<double> noise_variance = {};
  /// The axis of colours or spectral bands. Negative ones count from the last.
  std::optional<Index> channel_axis = std::nullopt;
  std::vector<Index> multiplicity = {};          ///< As in FitOptions.
  std::optional<double> no_data = std::nullopt;  ///< Likewise.
  /// Lets the variance follow the data from place to place, unless that looks stationary.
  bool adaptive = true;
};

template <Real T>
struct Denoised {
  /// In the data's shape, but for any channel axis, which comes first. No-data stays as it was.
  Array<T> data;
  /// One for each uncorrelated mixture of the channels, the strongest first. Channels that are
  /// constant or free of noise have no part in them, and come back unchanged.
  std::vector<ARField> fields;
  std::vector<double> noise_variance;  ///< Of each channel.
  /// Of each channel: the mean squared error that theory gives the filter before it adapts.
  std::vector<double> error_variance;
};

/// Fits fields to noisy data, and applies their Wiener filters.
template <Real T>
Denoised<T> denoise(const ArrayView& data, const DenoiseOptions& options = {});

}  // namespace corrfilt::fields
