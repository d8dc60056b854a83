#include <corrfilt/filters.hpp>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "filters/image_spectra.hpp"
#include "filters/whitener.hpp"

namespace corrfilt::filters {
namespace {

ScatterRound measure(const Filter& filter, std::span<const ImageView> images,
                     const MaceOptions& design) {
  ScatterRound round{.weights = design.weights,
                     .energies = filter.energies(images, !design.zero_aliasing)};
  round.weights.resize(images.size(), 1);
  const auto count = static_cast<double>(images.size());
  round.mean_energy = sum(round.energies.data(), std::ssize(images)) / count;
  for (const double energy : round.energies)
    round.scatter += std::pow(energy - round.mean_energy, 2) / count;
  return round;
}

}  // namespace

ScatterReduction reduce_scatter(std::span<const ImageView> images, const MaceOptions& design,
                                const ScatterOptions& options) {
  require(options.power > 0 && std::isfinite(options.power), "power is ", options.power,
          " but must be positive and finite");
  require(options.max_rounds >= 0, "max_rounds is ", options.max_rounds,
          " but must not be negative");
  ScatterReduction best{mace(images, design), {}};
  best.rounds.push_back(measure(best.filter, images, design));
  MaceOptions weighted = design;
  while (std::ssize(best.rounds) <= options.max_rounds && best.rounds.back().scatter > 0) {
    weighted.weights = best.rounds.back().energies;
    const double largest = std::ranges::max(weighted.weights);
    for (double& weight : weighted.weights) weight = std::pow(weight / largest, options.power);
    Filter filter = mace(images, weighted);
    ScatterRound round = measure(filter, images, weighted);
    if (!(round.scatter < best.rounds.back().scatter)) break;
    best.filter = std::move(filter);
    best.rounds.push_back(std::move(round));
  }
  return best;
}

Cascade split_mace(std::span<const ImageView> images, const MaceOptions& options) {
  require(options.bands == Bands::luminance && !options.zero_aliasing,
          "only a filter for luminance and circular correlation has a prefilter to split off");
  ImageSpectra spectra(images, {.shape = options.shape, .weights = options.weights});
  const HalfTransform& transform = spectra.transform();
  const Whitener whitener(spectra.power());
  for (Index i = 0; i < spectra.size(); ++i) whitener.whiten(spectra[i]);
  std::vector<Image<double>> whitened = spectra.pixels_under_kernel();

  Buffer<Complex> gains(transform.stride(), 1);
  whitener.whiten(gains.data());
  Image<double> prefilter(transform.shape());
  for (Index y = 0; y < prefilter.rows(); ++y) {
    for (Index x = 0; x < prefilter.columns(); ++x)
      prefilter(y, x) = gains[transform.place(y, x).bin].real();
  }
  Filter projection =
      sdf(std::vector<ImageView>(whitened.begin(), whitened.end()), {.peaks = options.peaks});
  return {std::move(prefilter), std::move(whitened), std::move(projection)};
}

}  // namespace corrfilt::filters
