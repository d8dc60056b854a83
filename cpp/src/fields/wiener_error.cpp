// Eq. (7) as a Mellin integral, in which the axes' moments factorise. docs/methods.md derives it.

#include <array>
#include <cmath>
#include <complex>

#include "fields/axis.hpp"
#include "fields/grid.hpp"
#include "fields/kernels.hpp"

namespace corrfilt::fields {
namespace {

using std::numbers::pi;

/// The path of integration crosses the real axis at one of 0.05, 0.10, ..., 0.95.
constexpr Index path_count = 19;
constexpr double path_spacing = 0.05;
/// Ratios share a path, and with it the moments, if it cancels at most this much more than their
/// best one, as a logarithm.
constexpr double tolerated_cancellation = 3;
constexpr double path_end = 13;
/// What is smaller than exp(-this) is lost in rounding.
constexpr double digits = 40;
constexpr Index ratios_per_task = 512;

double crossing(Index path) { return path_spacing * static_cast<double>(path + 1); }

/// The distribution of the logarithm of one axis's spectrum, as a Gauss-Chebyshev rule.
struct LogSpectrum {
  Axis axis;
  Index repeats = 0;
  std::vector<double> values;
  std::vector<double> weights;
  /// The logarithm of the mean of the spectrum to the power of each path's crossing.
  std::array<double, path_count> log_moments = {};

  explicit LogSpectrum(const Axis& given) : axis(given) {
    const auto m = static_cast<double>(axis.multiplicity);
    const double spread = 2 * std::atanh(axis.rho);
    const double middle = 2 * log_beta(axis) - m * (std::log1p(-axis.rho) + std::log1p(axis.rho));
    const double nodes = std::ceil(6 * m * spread) + 16;
    const auto sinh_over = [](double x) { return x == 0 ? 1 : std::sinh(x) / x; };
    values.resize(static_cast<std::size_t>(nodes));
    weights.resize(values.size());
    for (std::size_t j = 0, opposite = values.size() - 1; j <= opposite; ++j, --opposite) {
      const double x = spread * std::cos((static_cast<double>(j) + 0.5) * pi / nodes);
      const double even =
          nodes * std::sqrt(sinh_over((spread + x) / 2) * sinh_over((spread - x) / 2));
      const double odd = std::exp(x / 2);
      values[j] = middle - m * x;
      values[opposite] = middle + m * x;
      weights[j] = odd / even;
      weights[opposite] = 1 / (odd * even);
    }
    for (std::size_t j = 0; j < values.size(); ++j) {
      const double factor = std::exp(path_spacing * values[j]);
      double term = weights[j];
      for (double& moment : log_moments) moment += term *= factor;
    }
    for (double& moment : log_moments) moment = std::log(moment);
  }
};

/// The numbers exp(i step angle), with room for the kernels.
class Turns {
 public:
  Turns(std::span<const double> angles, double step)
      : count_(std::ssize(angles)), cosines_(padded()), sines_(padded()) {
    for (Index j = 0; j < count_; ++j) {
      cosines_[j] = std::cos(step * angles[j]);
      sines_[j] = std::sin(step * angles[j]);
    }
  }

  [[nodiscard]] Index padded() const { return round_up(count_, row_padding); }
  operator TheoryKernels::Turns() const { return {cosines_.data(), sines_.data(), count_}; }

 private:
  Index count_;
  std::vector<double> cosines_;
  std::vector<double> sines_;
};

class MellinIntegral {
 public:
  explicit MellinIntegral(const std::vector<Axis>& axes) {
    for (Axis axis : axes) {
      axis.rho = std::abs(axis.rho);
      const auto known = std::ranges::find(distinct_, axis, &LogSpectrum::axis);
      LogSpectrum& spectrum = known != distinct_.end() ? *known : distinct_.emplace_back(axis);
      ++spectrum.repeats;
      for (Index path = 0; path < path_count; ++path)
        log_moments_[path] += spectrum.log_moments[path];
      highest_ += spectrum.values.back();
      lowest_ += spectrum.values.front();
    }
    for (Index path = 0; path < path_count; ++path)
      log_sines_[path] = std::log(std::sin(pi * crossing(path)));
  }

  void solve(std::span<const double> snr, double* errors) const {
    std::array<std::vector<Index>, path_count> ratios;
    for (Index i = 0; i < std::ssize(snr); ++i) {
      const double log_snr = std::log(snr[i]);
      if (log_snr + highest_ < -digits || log_snr + lowest_ > digits) {
        errors[i] = 1 / (1 + snr[i]);
      } else {
        ratios[path_for(log_snr)].push_back(i);
      }
    }
    for (Index path = 0; path < path_count; ++path) {
      if (!ratios[path].empty()) solve_on(path, ratios[path], snr, errors);
    }
  }

 private:
  /// The logarithm of the integrand's numerator where the path crosses the real axis.
  [[nodiscard]] double log_peak(Index path, double log_snr) const {
    return crossing(path) * log_snr + log_moments_[path];
  }

  [[nodiscard]] Index path_for(double log_snr) const {
    std::array<double, path_count> sizes = {};
    for (Index path = 0; path < path_count; ++path)
      sizes[path] = log_peak(path, log_snr) - log_sines_[path];
    const auto best = std::ranges::min_element(sizes);
    // The nearer to the middle, the longer the steps.
    for (const Index path : {9, 4, 14}) {
      if (sizes[path] <= *best + tolerated_cancellation) return path;
    }
    return best - sizes.begin();
  }

  /// The integrand at each step along the path, but for the ratio's part, over its numerator's
  /// peak.
  [[nodiscard]] std::vector<std::complex<double>> integrand(Index path, double step) const {
    const double c = crossing(path);
    std::vector<std::complex<double>> values(static_cast<std::size_t>(path_end / step) + 1);
    const std::complex<double> wave = std::polar(1.0, pi * c);
    const double decay = std::exp(-pi * step);
    double falling = 1;
    for (std::complex<double>& value : values) {
      const std::complex<double> sine = {wave.imag() * (1 + falling * falling),
                                         wave.real() * (1 - falling * falling)};
      value = std::conj(sine) * (2 * falling / std::norm(sine));
      falling *= decay;
    }
    values.front() /= 2;
    for (const LogSpectrum& spectrum : distinct_) {
      const Turns turns(spectrum.values, step);
      std::vector<double> reals(turns.padded());
      std::vector<double> imaginaries(turns.padded());
      for (std::size_t j = 0; j < spectrum.values.size(); ++j)
        reals[j] =
            spectrum.weights[j] * std::exp(c * spectrum.values[j] - spectrum.log_moments[path]);
      kernels<TheoryKernels>().multiply_by_moments(turns, reals.data(), imaginaries.data(),
                                                   spectrum.repeats, std::ssize(values),
                                                   reinterpret_cast<double*>(values.data()));
    }
    return values;
  }

  void solve_on(Index path, std::span<const Index> ratios, std::span<const double> snr,
                double* errors) const {
    const double c = crossing(path);
    std::vector<double> log_snr(ratios.size());
    double period = 0;  // Of the trapezoid rule's aliases, in the logarithm of the ratio.
    for (std::size_t i = 0; i < ratios.size(); ++i) {
      log_snr[i] = std::log(snr[ratios[i]]);
      const double room = digits - log_peak(path, log_snr[i]);
      period = std::max({period, room / c, (room + log_snr[i]) / (1 - c)});
    }
    const double step = 2 * pi / period;
    const auto values = integrand(path, step);
    const Turns turns(log_snr, step);
    std::vector<double> sums(turns.padded());
    kernels<TheoryKernels>().sum_series(turns, reinterpret_cast<const double*>(values.data()),
                                        std::ssize(values), sums.data());
    for (std::size_t i = 0; i < ratios.size(); ++i) {
      const double error = step * sums[i] * std::exp(log_peak(path, log_snr[i]) - log_snr[i]);
      errors[ratios[i]] = std::min(error, 1 / (1 + snr[ratios[i]]));
    }
  }

  std::vector<LogSpectrum> distinct_;
  std::array<double, path_count> log_moments_ = {};
  std::array<double, path_count> log_sines_ = {};
  double highest_ = 0;  ///< Of the logarithm of the whole spectrum.
  double lowest_ = 0;
};

}  // namespace

std::vector<double> ARField::wiener_error(std::span<const double> snr) const {
  for (const double ratio : snr) require_snr(ratio);
  const MellinIntegral integral(axes_);
  std::vector<double> errors(snr.size());
  parallel_runs(std::ssize(snr), ratios_per_task, 200, [&](Index first, Index count) {
    integral.solve(snr.subspan(first, count), &errors[first]);
  });
  return errors;
}

}  // namespace corrfilt::fields
