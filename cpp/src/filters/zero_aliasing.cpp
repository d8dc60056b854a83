#include "filters/zero_aliasing.hpp"

#include <utility>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "filters/constraints.hpp"
#include "filters/subspace.hpp"
#include "image/placing.hpp"

namespace corrfilt::filters {
namespace {

/// The squared residual at which to stop, as a share of the first.
constexpr double tolerance = 1e-22;
constexpr Index most_steps = 20000;

}  // namespace

ToeplitzPenalty::ToeplitzPenalty(CrossSpectrum padded, Shape kernel)
    : padded_(std::move(padded)), circular_(padded_.folded(kernel)), preconditioner_(circular_) {}

Image<double> ToeplitzPenalty::times(const Image<double>& kernel) const {
  const HalfTransform& transform = padded_.transform();
  Buffer<Complex> product(kernel.bands() * transform.stride());
  padded_.multiply(transform.spectra_of(recentred(kernel, transform.shape())).data(),
                   product.data());
  return recentred(transform.image_of<double>(product.data(), kernel.bands()), kernel.shape());
}

void ToeplitzPenalty::descend(Image<double>& kernel, Image<double> residual,
                              const Precondition& precondition) const {
  const double enough = tolerance * dot(residual, preconditioner_.solve(residual));
  Image<double> direction = precondition(residual);
  double remaining = dot(residual, direction);
  for (Index step = 0; remaining > enough; ++step) {
    const Image<double> change = times(direction);
    const double curvature = dot(direction, change);
    require(step < most_steps && curvature > 0,
            "the zero-aliasing design does not converge, because the images have next to no power "
            "at some frequencies; allow for some noise, as otsdf does");
    add_scaled(kernel, direction, remaining / curvature);
    add_scaled(residual, change, -remaining / curvature);
    Image<double> next = precondition(residual);
    const double before = std::exchange(remaining, dot(residual, next));
    add_scaled(next, direction, remaining / before);
    direction = std::move(next);
    poll_interrupt();
  }
}

Image<double> ToeplitzPenalty::solve(const Image<double>& target) const {
  Image<double> kernel(target.shape(), target.bands(), 0.0);
  descend(kernel, target, [&](const Image<double>& rest) { return preconditioner_.solve(rest); });
  return kernel;
}

Image<double> ToeplitzPenalty::solve_constrained(std::span<const Image<double>> images,
                                                 std::span<const double> peaks) const {
  // The circular design meets the constraints, and each step from it is projected to keep them
  // (Gould, Hribar and Nocedal 2001). So there is one descent, however many images there are.
  const std::vector<ImageView> views(images.begin(), images.end());
  ImageSpectra spectra(views, {.bands = Bands::separate});
  const Subspace circular = diagonal_subspace(spectra, circular_);
  const Constraints constraints(circular.gram, peaks, std::ssize(images.front().pixels()));
  const auto responses = [&](const Image<double>& filter) {
    std::vector<double> values;
    for (const Image<double>& image : images) values.push_back(dot(image, filter));
    return values;
  };

  Image<double> kernel = circular.kernel(constraints.weights());
  Image<double> downhill(kernel.shape(), kernel.bands(), 0.0);
  add_scaled(downhill, times(kernel), -1);
  descend(kernel, std::move(downhill), [&](Image<double>& residual) {
    const auto weights = constraints.weights_for(responses(preconditioner_.solve(residual)));
    add_scaled(residual, combination(images, weights), -1);
    return preconditioner_.solve(residual);
  });

  std::vector<double> drift = responses(kernel);
  for (std::size_t i = 0; i < drift.size(); ++i) drift[i] -= constraints.peaks()[i];
  add_scaled(kernel, circular.kernel(constraints.weights_for(drift)), -1);
  return kernel;
}

}  // namespace corrfilt::filters
