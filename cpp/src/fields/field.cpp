#include <cmath>
#include <limits>

#include "fields/axis.hpp"
#include "fields/grid.hpp"

namespace corrfilt::fields {

ARField::ARField(std::vector<Axis> axes, const Moments& moments)
    : axes_(std::move(axes)), moments_(moments) {
  require(!axes_.empty() && std::ssize(axes_) <= most_axes, "the field has ", axes_.size(),
          " axes but must have from 1 to ", most_axes);
  for (const Axis& axis : axes_) require_valid(axis);
  require(std::isfinite(moments.mean), "mean is ", moments.mean, " but must be finite");
  require_variance(moments.variance, "variance");
  require_variance(moments.noise_variance, "noise_variance");
}

void ARField::require_axes(const char* name, Index count) const {
  require(count == std::ssize(axes_), name, " is for ", count, count == 1 ? " axis" : " axes",
          " but the field has ", axes_.size());
}

ARField ARField::from_intervals(const std::vector<double>& intervals,
                                const std::vector<Index>& multiplicity, double level,
                                const Moments& moments) {
  require(multiplicity.size() == 1 || multiplicity.size() == intervals.size(), "multiplicity has ",
          multiplicity.size(), " values but must have one, or one for each of the ",
          intervals.size(), " intervals");
  std::vector<Axis> axes(intervals.size());
  for (std::size_t k = 0; k < axes.size(); ++k)
    axes[k] = Axis::from_interval(intervals[k], multiplicity[k % multiplicity.size()], level);
  return ARField(std::move(axes), moments);
}

double ARField::snr() const {
  return moments_.noise_variance > 0 ? moments_.variance / moments_.noise_variance
                                     : std::numeric_limits<double>::infinity();
}

std::vector<double> ARField::intervals(double level) const {
  std::vector<double> lags(axes_.size());
  std::ranges::transform(axes_, lags.begin(),
                         [=](const Axis& axis) { return axis.interval(level); });
  return lags;
}

double ARField::beta() const { return std::exp(log_beta()); }

double ARField::log_beta() const {
  double total = 0;
  for (const Axis& axis : axes_) total += fields::log_beta(axis);
  return total;
}

double ARField::correlation(std::span<const double> lags) const {
  require_axes("lags", std::ssize(lags));
  return correlations(lags).front();
}

std::vector<double> ARField::correlations(std::span<const double> lags) const {
  const Index axes = std::ssize(axes_);
  require(std::ssize(lags) % axes == 0, "there are ", lags.size(),
          " lags but there must be a multiple of the field's ", axes, " axes");
  const std::vector<Correlation> along(axes_.begin(), axes_.end());
  std::vector<double> products(lags.size() / axes, 1.0);
  const auto multiply = [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      for (Index k = 0; k < axes; ++k) {
        const double lag = lags[i * axes + k];
        require(std::isfinite(lag), "a lag is ", lag, " but must be finite");
        require(axes_[k].rho >= 0 || lag == std::round(lag), "a lag is ", lag,
                " but must be whole where rho is negative");
        products[i] *= along[k](lag);
      }
    }
  };
  parallel_runs(std::ssize(products), 4096, 8 * static_cast<double>(axes), multiply);
  return products;
}

Array<double> ARField::spectrum(const Extents& shape, bool with_noise) const {
  require_axes("shape", std::ssize(shape));
  require_volume(shape, "shape");
  std::vector<std::vector<double>> factors(shape.size());
  for (std::size_t k = 0; k < shape.size(); ++k)
    factors[k] = fields::spectrum(axes_[k], shape[k], shape[k]);
  Array<double> power = {shape, outer_product<decltype(power.values)>(factors, moments_.variance)};
  if (with_noise) {
    for (double& value : power.values) value += moments_.noise_variance;
  }
  return power;
}

}  // namespace corrfilt::fields
