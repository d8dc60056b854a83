#include <cmath>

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

double ARField::log_beta() const {
  double total = 0;
  for (const Axis& axis : axes_) total += fields::log_beta(axis);
  return total;
}

double ARField::correlation(std::span<const double> lags) const {
  require_axes("lags", std::ssize(lags));
  double product = 1;
  for (std::size_t k = 0; k < lags.size(); ++k) {
    require(std::isfinite(lags[k]), "a lag is ", lags[k], " but must be finite");
    require(axes_[k].rho >= 0 || lags[k] == std::round(lags[k]), "a lag is ", lags[k],
            " but must be whole where rho is negative");
    product *= Correlation(axes_[k])(lags[k]);
  }
  return product;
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
