#include "fields/axis.hpp"

#include <cmath>
#include <complex>
#include <limits>
#include <numeric>
#include <utility>

#include "core/buffer.hpp"
#include "core/errors.hpp"
#include "core/fft.hpp"
#include "core/geometry.hpp"
#include "fields/kernels.hpp"

namespace corrfilt::fields {
namespace {

/// Correlations below this count for nothing beside that of lag 0.
constexpr double negligible = 1e-20;
constexpr double longest_interval = 1e12;

void require_level(double level) {
  require(level > 0 && level < 1, "level is ", level, " but must lie between 0 and 1");
}

/// The first value from `low` on, to rounding, that `is_below` rejects. It must reject `high`.
template <class IsBelow>
double bisect(double low, double high, const IsBelow& is_below) {
  while (true) {
    const double middle = std::midpoint(low, high);
    if (middle <= low || middle >= high) return high;
    (is_below(middle) ? low : high) = middle;
  }
}

double whole_power(double base, Index exponent) {
  double value = 1;
  for (Index i = 0; i < exponent; ++i) value *= base;
  return value;
}

}  // namespace

void require_valid(const Axis& axis) {
  require(std::abs(axis.rho) < 1, "rho is ", axis.rho,
          " but must lie between -1 and 1, or the field would not be stationary");
  require(axis.multiplicity >= 1 && axis.multiplicity <= largest_multiplicity, "multiplicity is ",
          axis.multiplicity, " but must be from 1 to ", largest_multiplicity);
}

void require_variance(double variance, const char* name) {
  require(variance >= 0 && std::isfinite(variance), name, " is ", variance,
          " but must be finite and not negative");
}

void require_snr(double snr) {
  require(snr > 0 && std::isfinite(snr), "snr is ", snr,
          " but must be positive and finite: it is a ratio of variances, not decibels");
}

double binomial(double n, Index k) {
  double value = 1;
  for (Index i = 0; i < k; ++i)
    value = value * (n - static_cast<double>(i)) / static_cast<double>(i + 1);
  return value;
}

double log_beta(const Axis& axis) {
  const auto m = static_cast<double>(axis.multiplicity);
  double total = 0;
  for (Index l = 0; l < axis.multiplicity; ++l)
    total += std::pow(binomial(m - 1, l) * std::pow(axis.rho, l), 2);
  return ((2 * m - 1) * (std::log1p(-axis.rho) + std::log1p(axis.rho)) - std::log(total)) / 2;
}

Correlation::Correlation(const Axis& axis)
    : rho_(axis.rho), log_rho_(std::log(std::abs(rho_))), terms_(axis.multiplicity), weights_{} {
  const Index last = terms_ - 1;
  const double gap = (1 - rho_) * (1 + rho_);
  double factorial = 1;
  for (Index factors = 0; factors <= last; factorial *= static_cast<double>(++factors)) {
    const Index l = last - factors;
    weights_[factors] = binomial(static_cast<double>(last + l), l) * whole_power(rho_, 2 * l) *
                        whole_power(gap, factors) / factorial;
  }
  const double at_zero = polynomial(0);
  for (Index i = 0; i < terms_; ++i) weights_[i] /= at_zero;
}

double Correlation::polynomial(double lag) const {
  double value = weights_[terms_ - 1];
  for (Index i = 1; i < terms_; ++i)
    value = value * (lag + static_cast<double>(i)) + weights_[terms_ - 1 - i];
  return value;
}

double Correlation::operator()(double lag) const {
  if (lag == 0) return 1;
  const double decay = std::exp(log_rho_ * std::abs(lag));
  if (decay == 0) return 0;
  return (rho_ < 0 && std::fmod(lag, 2) != 0 ? -decay : decay) * polynomial(std::abs(lag));
}

Index Correlation::at_first_lags(Index count, double* out) const {
  const Index written = kernels<LikelihoodKernels>().correlations(
      rho_, weights_.data(), terms_, negligible, round_up(count, row_padding), out);
  out[0] = 1;
  return std::min(written, count);
}

std::vector<double> Correlation::at_whole_lags(Index count) const {
  std::vector<double> values(round_up(count, row_padding));
  at_first_lags(count, values.data());
  values.resize(count);
  return values;
}

Axis Axis::from_interval(double interval, Index multiplicity, double level) {
  require_valid({0, multiplicity});
  require_level(level);
  require(interval > 0 && interval <= longest_interval, "interval is ", interval,
          " but must be above 0 and at most ", longest_interval);
  const double rho = bisect(0, std::nextafter(1.0, 0.0), [&](double root) {
    return Correlation({root, multiplicity})(interval) < level;
  });
  return {rho, multiplicity};
}

double Axis::interval(double level) const {
  require_valid(*this);
  require_level(level);
  if (rho == 0) return 0;
  const Correlation correlation({std::abs(rho), multiplicity});
  double beyond = 1;
  while (correlation(beyond) > level) beyond *= 2;
  return bisect(0, beyond, [&](double lag) { return correlation(lag) > level; });
}

std::vector<double> quarter_wave(Index length) {
  // Each angle is a sum of a coarse and a fine one, so few need the C library.
  const auto fine = static_cast<Index>(std::sqrt(static_cast<double>(length))) + 1;
  const auto turn = [step = std::numbers::pi / static_cast<double>(2 * length)](Index i) {
    return std::polar(1.0, step * static_cast<double>(i));
  };
  std::vector<std::complex<double>> turns(fine);
  for (Index i = 0; i < fine; ++i) turns[i] = turn(i);
  std::vector<double> sines(length + 1);
  for (Index first = 0; first <= length; first += fine) {
    const std::complex<double> coarse = turn(first);
    for (Index i = 0; i < std::min(fine, length + 1 - first); ++i)
      sines[first + i] = coarse.imag() * turns[i].real() + coarse.real() * turns[i].imag();
  }
  return sines;
}

std::vector<double> spectrum(const Axis& axis, Index count, Index period) {
  const double rho = std::abs(axis.rho);
  const double root_gain = std::exp(2 * log_beta(axis) / static_cast<double>(axis.multiplicity));
  const std::vector<double> sines = quarter_wave(period);
  std::vector<double> power(count);
  for (Index k = 0; k < count; ++k) {
    // Measured from the peak, where 1 + rho^2 - 2 rho cos would cancel.
    const Index from_zero = 2 * std::min(k, period - k);
    const Index from_peak = axis.rho < 0 ? period - from_zero : from_zero;
    const double sine = sines[from_peak];
    const double one_root = root_gain / ((1 - rho) * (1 - rho) + 4 * rho * sine * sine);
    power[k] = whole_power(one_root, axis.multiplicity);
  }
  return power;
}

std::vector<double> cosine_power(const Axis& axis, Index length) {
  if (length >= endless_length) return spectrum(axis, length, 2 * length);
  // Coefficient k has the variance sum(B(d) ((n - |d|) cos(w d) - sin(w |d|) / sin(w))) / n at
  // w = pi k / n. The quotient of sines is a sum of cosines, so one transform gives them all.
  const std::vector<double> correlation = Correlation(axis).at_whole_lags(length);
  Buffer<double> terms(4 * length, 0.0);
  Buffer<double> sums(4 * length);
  double at_odd_steps = 0;  // The sums of the correlations beyond a lag.
  double at_even_steps = 0;
  double level = 0;
  for (Index lag = length; lag-- > 0;) {
    const double pairs = static_cast<double>(length - lag) * correlation[lag];
    terms[2 * lag] = 2 * (pairs - 2 * at_odd_steps);
    at_even_steps = std::exchange(at_odd_steps, at_even_steps + correlation[lag]);
    level += 2 * pairs;
  }
  terms[0] /= 2;
  Fft<double>({FftKind::forward, 2 * length, 1, 1, 0, 1, 0})(terms.data(), sums.data());
  sums[0] = level - static_cast<double>(length);
  std::vector<double> power(length);
  const double scale = 1 / static_cast<double>(length);
  const double rounding = std::numeric_limits<double>::epsilon() * std::max(sums[0] * scale, 1.0);
  for (Index k = 0; k < length; ++k) power[k] = std::max(sums[2 * k] * scale, rounding);
  return power;
}

}  // namespace corrfilt::fields
