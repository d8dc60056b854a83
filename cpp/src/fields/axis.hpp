#pragma once

#include <array>
#include <corrfilt/fields.hpp>

// The theory of one axis, for a variance of 1.

namespace corrfilt::fields {

/// From this length on, the ends of an axis are left out of its cosine_power().
constexpr Index endless_length = Index{1} << 15;

void require_valid(const Axis& axis);
void require_variance(double variance, const char* name);
void require_snr(double snr);

double binomial(double n, Index k);

double log_beta(const Axis& axis);

/// The correlation coefficient as a function of the lag.
class Correlation {
 public:
  explicit Correlation(const Axis& axis);

  /// The lag must be whole if the root is negative.
  double operator()(double lag) const;
  /// At the lags 0 to count - 1.
  [[nodiscard]] std::vector<double> at_whole_lags(Index count) const;
  /// The same into a padded array, as far as they are not negligible. Returns how far that is.
  Index at_first_lags(Index count, double* out) const;

 private:
  /// What multiplies rho^lag.
  [[nodiscard]] double polynomial(double lag) const;

  double rho_;
  double log_rho_;  ///< Of its size.
  Index terms_;
  /// Of the products (lag + m - 1) (lag + m - 2) ..., by their number of factors.
  std::array<double, largest_multiplicity> weights_;
};

/// sin(pi i / (2 length)) for i from 0 to `length`, each to a rounding or two of its own size.
std::vector<double> quarter_wave(Index length);

/// The spectrum at the frequencies 2 pi k / period, for k from 0 to count - 1.
std::vector<double> spectrum(const Axis& axis, Index count, Index period);

/// The variance of each coefficient in the orthonormal cosine transform of so many samples. It
/// nears the spectrum as they grow many.
std::vector<double> cosine_power(const Axis& axis, Index length);

}  // namespace corrfilt::fields
