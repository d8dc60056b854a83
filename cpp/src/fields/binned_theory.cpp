#include "fields/binned_theory.hpp"

#include <limits>
#include <utility>

#include "fields/axis.hpp"
#include "fields/kernels.hpp"

namespace corrfilt::fields {
namespace {

/// sin(pi i / (2 length)), round the whole circle.
std::vector<double> sine_table(Index length) {
  std::vector<double> sines = quarter_wave(length);
  sines.resize(4 * length + 1);
  for (Index i = 0; i <= length; ++i) {
    sines[2 * length - i] = sines[i];
    sines[2 * length + i] = sines[4 * length - i] = -sines[i];
  }
  return sines;
}

}  // namespace

// In the sum of cosine_power(), lag d has the weight (n - |d|) cos(w d), less twice the cosines of
// the lags that lie an odd step below it, unless w is 0. A bin's cosines add up to a difference of
// two sines (Dirichlet's kernel).
BinnedTheory::BinnedTheory(const Extents& edges)
    : length_(edges.back()),
      bins_(std::ssize(edges) - 1),
      stride_(round_up(bins_, row_padding)),
      weights_(length_ * stride_, 0) {
  const std::vector<double> sines = sine_table(length_);
  const Index circle = 4 * length_;
  std::vector<double> shares(bins_);
  for (Index bin = 0; bin < bins_; ++bin)
    shares[bin] = 1 / static_cast<double>(length_ * (edges[bin + 1] - edges[bin]));
  std::vector<double> at_odd_steps(bins_);
  std::vector<double> at_even_steps(bins_);
  std::vector<double> below(bins_ +
                            1);  // The sum of the cosines up to each edge, but for a constant.
  Extents turns(bins_ + 1);
  for (Index lag = 0; lag < length_; ++lag) {
    const double signs = lag == 0 ? 1 : 2;
    const double scale = lag == 0 ? 0 : 1 / sines[lag];
    for (Index i = 0; i <= bins_; ++i) {
      below[i] = lag == 0 ? static_cast<double>(edges[i]) : scale * sines[turns[i]];
      turns[i] += edges[i] > 0 ? 2 * edges[i] - 1 : circle - 1;
      turns[i] -= turns[i] >= circle ? circle : 0;
    }
    double* row = &weights_[lag * stride_];
    const auto pairs = static_cast<double>(length_ - lag);
    for (Index bin = 0; bin < bins_; ++bin) {
      const double cosines = below[bin + 1] - below[bin];
      row[bin] = shares[bin] * (pairs * cosines - 2 * at_odd_steps[bin]);
      at_even_steps[bin] += cosines;
    }
    at_even_steps[0] -= signs;
    std::swap(at_odd_steps, at_even_steps);
  }
}

std::vector<double> BinnedTheory::operator()(const Axis& axis) const {
  Buffer<double> correlations(round_up(length_, row_padding));
  const Index lags = Correlation(axis).at_first_lags(length_, correlations.data());
  std::vector<double> means(stride_);
  kernels<LikelihoodKernels>().weigh_rows(weights_.data(), stride_, correlations.data(), lags,
                                          means.data());
  means.resize(bins_);
  const double rounding = std::numeric_limits<double>::epsilon() * std::max(means[0], 1.0);
  for (double& mean : means) mean = std::max(mean, rounding);
  return means;
}

}  // namespace corrfilt::fields
