#include "detector/training/design.hpp"

#include "core/calibration.hpp"
#include "core/threads.hpp"
#include "detector/masks.hpp"
#include "features/pooled.hpp"
#include "image/standardize.hpp"
#include "image/taper.hpp"

namespace corrfilt::detector {
namespace {

constexpr Index most_folds = 8;
constexpr Index most_held_out = 200;

/// The clutter's spectrum gives this share to the examples' own,
constexpr double example_share = 0.4;
/// and up to this share of the rest to real images, reaching half of that at so many windows.
constexpr double real_share = 0.5;
constexpr double real_windows_for_half = 20;
constexpr double ridge = 2;

/// The mean of small objects that vary is a blur, much like any slope or swell in a scene. A fitted
/// field takes just its strongest frequencies down, since a cosine loses by more.
constexpr double field_ridge = 30;
constexpr Index most_fitted_fields = 8;

/// The filter fades towards its edges, where objects give way to their surroundings.
constexpr double taper_power = 0.3;

/// Few examples are also shown this much larger and smaller.
constexpr double zoom_step = 1.08;
constexpr Index most_zoomed_examples = 100;

/// A lone example is scored against itself as a scan may meet it: off the grid, and with this
/// deviation in grey levels, where the clutter has about 70.
constexpr double between_cells = 0.4;
constexpr double lone_contrast = 30;
constexpr Index lone_placements = 6;

constexpr int repulsion_rounds = 24;

}  // namespace

void Design::Sums::add(const Sums& other, double weight) {
  add_scaled(windows, other.windows, weight);
  count += weight * other.count;
  if (spectrum && other.spectrum) spectrum->add(*other.spectrum, weight);
}

Design::Design(const ExampleSet& set, const WindowMaker& windows,
               std::span<const RowReader<float>> synthetic, Index synthetic_cell,
               std::span<const RowReader<float>> real)
    : set_(&set), windows_(windows), synthetic_(synthetic), channels_(set.appearance.bands()) {
  const Index count = std::ssize(set.examples);
  if (is_pooled(windows.features())) {
    channels_ = pooled_channels(windows.features(), channels_, windows.cell());
    const auto made = windows.spectrum_of(synthetic, synthetic_cell, channels_);
    const auto seen = windows.spectrum_of(real, windows.cell(), channels_);
    const double share = real_share * seen.count() / (seen.count() + real_windows_for_half);
    clutter_.emplace(windows.cells(), channels_);
    clutter_->add(made, (1 - share) / std::max(made.count(), 1.0));
    clutter_->add(seen, share / std::max(seen.count(), 1.0));
  } else if (is_small(set.size) && !set.are_alike() && !is_mask(set.mask)) {
    filters::CrossSpectrum field =
        windows.field_spectrum(thinned(set.examples, most_fitted_fields));
    field.add_white(field.mean_power() > 0 ? field_ridge * field.mean_power() : 1);
    field_whitener_.emplace(field);
  }

  all_ = no_sums();
  folds_.assign(std::min(count, most_folds), all_);
  parallel_for(std::ssize(folds_), [&](Index fold) {
    for (Index i = fold; i < count; i += std::ssize(folds_)) {
      // A mirror image is held out with its original, for which it would vouch.
      add(set.examples[i], count, set.mirror_images.empty() ? 1 : 0.5, folds_[fold]);
      if (!set.mirror_images.empty()) add(set.mirror_images[i], count, 0.5, folds_[fold]);
    }
  });
  for (const Sums& fold : folds_) all_.add(fold, 1);
}

Design::Design(const Pattern& pattern, const WindowMaker& windows, std::span<const Example> more)
    : windows_(windows), channels_(pattern.kernel.bands()) {
  const Statistics& known = pattern.statistics;
  Sums mean{.windows = known.mean_window, .count = 1, .spectrum = {}};
  if (is_pooled(windows.features())) {
    clutter_ = filters::CrossSpectrum::unpacked(windows.cells(), channels_, known.clutter_spectrum);
    mean.spectrum =
        filters::CrossSpectrum::unpacked(windows.cells(), channels_, known.example_spectrum);
  }
  all_ = no_sums();
  all_.add(mean, static_cast<double>(pattern.examples));
  for (const Example& example : more) add(example, pattern.examples + std::ssize(more), 1, all_);
}

void Design::add(Example example, Index count, double weight, Sums& sums) const {
  const std::vector<double> zooms = count <= most_zoomed_examples && clutter_
                                        ? std::vector{1 / zoom_step, 1.0, zoom_step}
                                        : std::vector{1.0};
  const Index backdrops =
      example.has_mask() && clutter_ ? std::max<Index>(most_backdrops / ceil_div(count, 4), 1) : 1;
  const Index views = backdrops * std::ssize(zooms);
  const double share = weight / static_cast<double>(views);
  for (Index view = 0; view < views; ++view) {
    ++example.backdrop;
    const Image<float> window = windows_(example, zooms[view % zooms.size()]);
    add_scaled(sums.windows, window, share);
    if (sums.spectrum)
      sums.spectrum->add(sums.spectrum->transform().spectra_of(window).data(), share);
  }
  sums.count += weight;
}

Image<float> Design::filter(const Image<float>* repelled) const {
  return kernel(all_, whitener(all_), repelled);
}

Design::Sums Design::no_sums() const {
  Sums sums{.windows = {windows_.cells(), channels_, 0}, .spectrum = {}};
  if (clutter_) sums.spectrum.emplace(windows_.cells(), channels_);
  return sums;
}

std::optional<filters::Whitener> Design::whitener(const Sums& sums) const {
  if (!clutter_ || !sums.spectrum) return std::nullopt;
  filters::CrossSpectrum mixed(windows_.cells(), channels_);
  mixed.add(*clutter_, 1 - example_share);
  mixed.add(sums.spectrum->smoothed(), example_share / sums.count);
  mixed.add_white(ridge * mixed.mean_power());
  return filters::Whitener(mixed);
}

Image<float> Design::kernel(const Sums& sums, const std::optional<filters::Whitener>& whiten,
                            const Image<float>* repelled) const {
  Image<float> target = sums.windows;
  if (repelled != nullptr) add_scaled(target, *repelled, -sums.count);
  if (whiten) {
    target = whiten->solve(target);
    if (!is_mask(windows_.mask())) apply_taper(sine_taper(target.shape(), taper_power), target);
  }
  if (field_whitener_) target = field_whitener_->solve(target);
  standardize(target, windows_.mask());
  return target;
}

Design::Solution Design::solve(const Image<float>* repelled) const {
  Solution solution{.kernel = filter(repelled)};
  const Index count = std::min(std::ssize(set_->examples), most_held_out);
  if (count == 1) {
    solution.take(self_scores(solution.kernel));
    return solution;
  }
  std::vector<double> scores(count);
  parallel_for(std::ssize(folds_), [&](Index fold) {
    Sums others = all_;
    others.add(folds_[fold], -1);
    const Image<float> unbiased = kernel(others, whitener(others), repelled);
    for (Index i = 0; i < count; ++i) {
      const Index example = i * std::ssize(set_->examples) / count;
      if (example % std::ssize(folds_) == fold)
        scores[i] = dot(unbiased, windows_(set_->examples[example]));
    }
  });
  solution.held_out = true;
  solution.take(std::move(scores));
  return solution;
}

std::vector<double> Design::self_scores(const Image<float>& filter) const {
  const Example& example = set_->examples.front();
  if (!clutter_)
    return {dot(filter,
                windows_(example, 1,
                         set_->drawn ? 0 : between_cells / static_cast<double>(windows_.cell())))};
  std::vector<double> scores(lone_placements);
  if (example.has_mask()) {
    parallel_for(lone_placements, [&](Index i) {
      Example placed = example;
      placed.backdrop += 3 * most_backdrops + 1 + i;  // Those before have shaped the filter.
      scores[i] = dot(filter, windows_(placed, 1, between_cells));
    });
    return scores;
  }
  // Features reach past the box, so the example is set into clutter that is livelier than itself.
  Image<float> object = example.cut(example.box, set_->size);
  standardize(object);
  const auto gain =
      static_cast<float>(lone_contrast * std::sqrt(static_cast<double>(object.pixels().size())));
  const Index margin = pooled_halo(windows_.features(), windows_.cell()) * windows_.cell();
  parallel_for(lone_placements, [&](Index i) {
    Image<float> scene =
        synthetic_.front().copy(whole(set_->size).grown(margin).moved(97 * (i + 1), 61 * (i + 1)));
    for (Index band = 0; band < object.bands(); ++band) {
      for (Index y = 0; y < object.rows(); ++y) {
        for (Index x = 0; x < object.columns(); ++x)
          scene(margin + y, margin + x, band) = 128 + gain * object(y, x, band);
      }
    }
    const Box box = {static_cast<double>(margin), static_cast<double>(margin),
                     static_cast<double>(set_->size.columns), static_cast<double>(set_->size.rows)};
    scores[i] = dot(filter, windows_({{scene, Bands::separate}, box}, 1, between_cells));
  });
  return scores;
}

Image<float> Design::repulsion(std::span<const Image<float>> near_misses, double strength) const {
  // Frank and Wolfe's method, for the point of the near misses' hull that is closest to the
  // examples: each round moves towards the one that the present filter likes best.
  const auto whiten = whitener(all_);
  Image<float> repelled(windows_.cells(), channels_, 0);
  for (int round = 1; round <= repulsion_rounds; ++round) {
    const Image<float> filter = kernel(all_, whiten, &repelled);
    const auto closest = std::ranges::max_element(
        near_misses, {}, [&](const Image<float>& window) { return dot(filter, window); });
    add_scaled(repelled, repelled, -1.0 / round);
    add_scaled(repelled, *closest, strength / round);
  }
  return repelled;
}

Statistics Design::statistics() const {
  Statistics statistics;
  statistics.mean_window = no_sums().windows;
  add_scaled(statistics.mean_window, all_.windows, 1 / all_.count);
  if (clutter_ && all_.spectrum) {
    statistics.example_spectrum = all_.spectrum->packed_mean();
    statistics.clutter_spectrum = clutter_->packed_mean();
  }
  return statistics;
}

}  // namespace corrfilt::detector
