#include "detector/training/calibration.hpp"

#include "core/threads.hpp"
#include "detector/masks.hpp"
#include "detector/scan/search.hpp"
#include "detector/training/picture_kind.hpp"
#include "features/pooled.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"

namespace corrfilt::detector {
namespace {

constexpr std::size_t most_places = 64;
constexpr Index pixels_per_counted_peak = 500;
constexpr Index largest_synthetic_side = 64;
constexpr Index longest_synthetic_side = 256;

/// Default rates per megapixel. One example gets the loose one. With more, the threshold moves from
/// the next towards the strict one, as far as their scores leave room.
constexpr double loose_rate = 2.5;
constexpr double held_out_rate = 1.2;
constexpr double strict_rate = 0.1;
/// Larger objects have fewer places to be, and get the rates per area of their own.
constexpr double rated_area = 4096;

/// The threshold takes this share of the room between clutter and examples.
constexpr double room_share = 0.5;
/// On intensities it is no more than this share of the examples' low score, however alike the
/// clutter is.
constexpr double example_share = 0.88;
/// Yet it is no less than white noise reaches about once in a megapixel.
constexpr double noise_deviations = 4.75;
/// Textures mimic round objects well, so on gradients they may claim only this share of that score.
constexpr double texture_share = 0.5;
/// A copy of a drawing may be wrong by a quarter of its contrast at its worst pixel.
constexpr double exact_threshold = 0.75;

/// A near miss has risen this share of the way from the clutter's threshold to the examples.
constexpr double near_miss_share = 0.3;

/// Small crops score too little, since most of their windows reach past an edge.
bool speaks_for_itself(const PeakSample& sample) {
  constexpr std::size_t least_peaks = 100;
  constexpr double least_megapixels = 0.1;
  return sample.scores.size() >= least_peaks &&
         sample.inner_megapixels >= std::max(least_megapixels, sample.megapixels / 2);
}

/// How far the threshold may follow the examples' scores down. `loose` is the clutter's.
double least_on_intensities(const Pattern& pattern, const ExampleSet& set, double low_score,
                            double loose) {
  const double values = masked_area(pattern.window_mask, pattern.kernel.shape()) *
                        static_cast<double>(pattern.kernel.bands());
  const auto in_noise = [&](double share) {
    return std::tanh(noise_deviations / std::sqrt(share * values));
  };
  // Objects that vary score low, and to follow them down would let all the clutter in.
  if (set.vary()) return std::max(in_noise(1), loose);
  // Any tiny picture looks grainy. The smoother its "noise" is, the higher that noise scores.
  const double share = set.noise_share();
  const bool is_lost = !is_white(share) && low_score < in_noise(share);
  return std::max(in_noise(1), is_lost ? loose : std::min(loose, in_noise(share)));
}

}  // namespace

double rate_for(const Pattern& pattern, double rate) {
  return rate * pattern.rate_share *
         std::min(1.0, rated_area / static_cast<double>(area(pattern.size)));
}

FalseAlarms scan_background(const Pattern& pattern, std::span<const RowReader<float>> images) {
  const Search search({&pattern, 1});
  std::vector<std::vector<Detection>> found(images.size());
  const auto scan = [&](Index i) {
    const Index most = 16 + area(images[i].shape()) / pixels_per_counted_peak;
    found[i] =
        search(images[i], {.threshold = 0, .precise_boxes = false, .most_peaks = most}).objects;
  };
  // Few images keep the threads busier with their tiles.
  parallel_for(std::ssize(images), images.size() >= 8 ? 1e9 : 0, scan);

  FalseAlarms alarms;
  std::vector<std::pair<Detection, std::size_t>> all;
  for (std::size_t i = 0; i < images.size(); ++i) {
    alarms.sample.megapixels += static_cast<double>(area(images[i].shape())) / 1e6;
    const auto [rows, columns] = images[i].shape();
    alarms.sample.inner_megapixels +=
        static_cast<double>(std::max<Index>(rows - pattern.size.rows, 0) *
                            std::max<Index>(columns - pattern.size.columns, 0)) /
        1e6;
    alarms.highest.push_back(found[i].empty() ? 0 : found[i].front().score);
    for (const Detection& detection : found[i]) all.emplace_back(detection, i);
  }
  std::ranges::stable_sort(all, std::greater{},
                           [](const auto& entry) { return entry.first.score; });
  for (const auto& [detection, image] : all) {
    alarms.sample.scores.push_back(detection.score);
    if (alarms.places.size() < most_places)
      alarms.places.push_back({{images[image], detection.box}, image});
  }
  return alarms;
}

Index synthetic_cell(Index cell) { return std::min(cell, largest_pool); }

RateCurve synthetic_rates(const Pattern& pattern, std::span<const RowReader<float>> clutter) {
  Pattern small;
  small.features = pattern.features;
  small.variance_floor = pattern.variance_floor;
  small.kernel = pattern.kernel;
  small.window_mask = pattern.window_mask;
  const Shape window = pattern.kernel.shape();
  if (is_pooled(pattern.features)) {
    small.cell = synthetic_cell(pattern.cell);
  } else {
    const auto side = static_cast<Index>(std::sqrt(static_cast<double>(area(window))));
    const Index extent = std::max(side, std::max(window.rows, window.columns) *
                                            largest_synthetic_side / longest_synthetic_side);
    const Index factor =
        std::min({ceil_div(extent, largest_synthetic_side), window.rows, window.columns});
    small.cell = factor > 1 ? 1 : pattern.cell;
    small.kernel = shrink({pattern.kernel, Bands::separate}, factor,
                          whole({window.rows / factor, window.columns / factor}));
    small.window_mask = shrunk_mask(pattern.window_mask, factor);
  }
  // A part of a very long filter stands in for it, and errs towards higher scores.
  const Index longest = longest_synthetic_side / small.cell;
  const Rect all = whole(small.kernel.shape());
  const Rect middle =
      whole({longest, longest}).moved((all.rows - longest) / 2, (all.columns - longest) / 2);
  small.kernel = copy_of(small.kernel, intersection(all, middle));
  small.window_mask = mask_part(small.window_mask, intersection(all, middle));
  standardize(small.kernel, small.window_mask);
  small.size = {small.kernel.rows() * small.cell, small.kernel.columns() * small.cell};
  small.appearance = {small.size, pattern.appearance.bands(), 0};
  // Alignment changes the scores of tiny objects much, and those of others hardly at all.
  if (pattern.is_tiny() && small.size == pattern.size) {
    small.scoring = pattern.scoring;
    small.appearance = pattern.appearance;
    small.mask = pattern.mask;
  }

  PeakSample sample = scan_background(small, clutter).sample;
  sample.megapixels *= static_cast<double>(area(window) * pattern.cell * pattern.cell) /
                       static_cast<double>(area(small.size));
  return RateCurve::of_clutter(sample);
}

RateCurve synthetic_rates(const Pattern& pattern, const Clutter& clutter) {
  if (pattern.is_cosine()) return synthetic_rates(pattern, readers_of(clutter.leaves));
  Pattern small;
  static_cast<Template&>(small) = pattern;
  small.cell = std::min<Index>(pattern.cell, 2);
  small.size = {ceil_div(pattern.size.rows * small.cell, pattern.cell),
                ceil_div(pattern.size.columns * small.cell, pattern.cell)};
  small.appearance = {small.size, pattern.appearance.bands(), 0};
  const auto sample_of = [&](const std::vector<Image<std::uint8_t>>& images) {
    PeakSample sample = scan_background(small, readers_of(images)).sample;
    sample.megapixels *=
        std::pow(static_cast<double>(pattern.cell) / static_cast<double>(small.cell), 2);
    return sample;
  };
  const RateCurve in_textures = RateCurve::of_clutter(sample_of(clutter.textures));
  // The corners of dead leaves stand out of their flat surround as no real clutter does.
  if (pattern.normalization == ScoreScale::surround) return in_textures;
  return in_textures.with_background(sample_of(clutter.leaves));
}

double prominence(const Pattern& pattern, const Design::Solution& solution) {
  return solution.low_score / pattern.rates.score_at(rate_for(pattern, loose_rate));
}

double clutter_threshold(const Pattern& pattern, const Design::Solution& solution,
                         const ExampleSet& set, std::span<const RowReader<float>> textures) {
  if (pattern.scoring == Scoring::exact) return exact_threshold;
  const auto in_leaves = [&](double rate) {
    return pattern.rates.score_at(rate_for(pattern, rate));
  };
  const auto in_textures = [&](double rate) {
    double score = 0;
    for (const RowReader<float>& texture : textures) {
      score = std::max(score,
                       synthetic_rates(pattern, {&texture, 1}).score_at(rate_for(pattern, rate)));
    }
    return score;
  };
  const double loose = in_leaves(loose_rate);

  if (pattern.features == Features::intensity) {
    const double worst = std::max(loose, in_textures(loose_rate));
    const double wanted = std::max(worst, std::lerp(worst, solution.low_score, room_share));
    // Plain shapes have look-alikes in any clutter, which must not keep them from being found.
    return std::max(least_on_intensities(pattern, set, solution.low_score, loose),
                    std::min(wanted, example_share * solution.low_score));
  }
  if (!solution.held_out) return std::max(loose, in_textures(loose_rate));

  const double least = in_leaves(held_out_rate);
  // Examples of several sizes are stretched to one, and so look more alike than objects will.
  if (!set.other_sizes().empty()) return least;
  const double threshold =
      std::clamp(std::lerp(loose, solution.low_score, room_share), least, in_leaves(strict_rate));
  return std::max(threshold,
                  std::min(in_textures(strict_rate), texture_share * solution.low_score));
}

double worst_false_alarm(const Pattern& pattern, const PeakSample& background) {
  const auto allowed =
      static_cast<std::size_t>(rate_for(pattern, loose_rate) * background.megapixels);
  return allowed < background.scores.size() ? background.scores[allowed] : 0;
}

bool is_near_miss(double score, const Pattern& pattern) {
  return score > std::max(pattern.threshold,
                          std::lerp(pattern.threshold, pattern.example_score, near_miss_share));
}

void allow_for_background(Pattern& pattern, const Design::Solution& solution,
                          const PeakSample& background) {
  const double worst = worst_false_alarm(pattern, background);
  const double midway = std::min((worst + solution.low_score) / 2, solution.low_score);
  const double rate = pattern.rates.rate_at(pattern.threshold);
  pattern.rates = pattern.rates.with_background(background);
  // Near misses vary like objects, so the safest place is midway. Clutter has a tail to go by.
  if (is_near_miss(worst, pattern) ||
      (pattern.scoring == Scoring::exact && worst > pattern.threshold)) {
    pattern.threshold = std::max(pattern.threshold, midway);
  } else if (pattern.scoring != Scoring::exact) {
    pattern.threshold = std::max(pattern.threshold, std::min(midway, pattern.rates.score_at(rate)));
  }
  // The default stays safe for wilder scenes, but a rate that is asked for is that of these.
  if (speaks_for_itself(background))
    pattern.rates = RateCurve::of_clutter(background).with_background(background);
}

}  // namespace corrfilt::detector
