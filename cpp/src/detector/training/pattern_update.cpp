#include "detector/training/pattern_update.hpp"

#include <array>
#include <functional>

#include "detector/masks.hpp"
#include "detector/scan/response.hpp"
#include "detector/training/calibration.hpp"
#include "detector/training/clutter.hpp"
#include "detector/training/response_design.hpp"
#include "detector/training/response_training.hpp"
#include "image/standardize.hpp"

namespace corrfilt::detector {
namespace {

constexpr std::array<double, 3> repulsion_strengths = {0.1, 0.25, 0.5};
/// The threshold goes this share of the way from the worst false alarm to the examples' score,
constexpr double clearance = 0.15;
/// but never above this share of that.
constexpr double highest_share = 0.85;
/// What scores this share of that is taken for an object.
constexpr double stray_share = 0.92;

/// Its objects score much alike, and its near misses may score nearly as well.
bool is_on_pixels(const Pattern& pattern) {
  return pattern.is_cosine() && pattern.features == Features::intensity;
}

WindowMaker windows_of(const Pattern& pattern) {
  return {pattern.features, pattern.size, pattern.cell, pattern.window_mask};
}

/// The kernel moved as the solution of its statistics has, which keeps what near misses taught it.
Image<float> moved_kernel(const Pattern& pattern, const Image<float>& before,
                          const Image<float>& after) {
  Image<float> kernel = pattern.kernel;
  add_scaled(kernel, before, -1);
  add_scaled(kernel, after, 1);
  standardize(kernel, pattern.window_mask);
  return kernel;
}

/// Lets `change` set the kernel, and moves what was calibrated as the scores of synthetic clutter
/// move. A cosine on intensities goes by its examples' scores instead.
void recalibrating(Pattern& pattern, std::uint64_t seed, const std::function<void()>& change) {
  if (is_on_pixels(pattern)) {
    change();
    return;
  }
  const auto clutter = synthetic_clutter(pattern.appearance.bands(), seed);
  const auto level = [&] { return std::atanh(synthetic_rates(pattern, *clutter).score_at(10)); };
  const double before = level();
  change();
  const double ratio = before > 0 ? level() / before : 1;
  const auto move = [ratio](double& score) { score = std::tanh(ratio * std::atanh(score)); };
  std::ranges::for_each(pattern.rates.scores, move);
  move(pattern.threshold);
  if (!pattern.is_cosine()) move(pattern.example_score);
}

double worst_of(const FalseAlarms& alarms) {
  return alarms.sample.scores.empty() ? 0 : alarms.sample.scores.front();
}

std::vector<Example> false_alarms_of(const FalseAlarms& alarms, const Pattern& pattern) {
  std::vector<Example> places;
  for (std::size_t i = 0; i < alarms.places.size() && alarms.sample.scores[i] >= pattern.threshold;
       ++i)
    places.push_back(alarms.places[i].example);
  return places;
}

void repel(Pattern& pattern, FalseAlarms& alarms, std::span<const RowReader<float>> background) {
  const WindowMaker windows = windows_of(pattern);
  std::vector<Image<float>> near_misses;
  for (const Example& place : false_alarms_of(alarms, pattern))
    near_misses.push_back(windows(place));
  const Design design(pattern, windows, {});
  const Pattern old = pattern;
  const Image<float> plain = design.filter();
  for (const double strength : repulsion_strengths) {
    const Image<float> repelled = design.repulsion(near_misses, strength);
    Pattern other = old;
    other.kernel = moved_kernel(old, plain, design.filter(&repelled));
    const Image<float>& mean = old.statistics.mean_window;
    other.example_score *= std::min(dot(other.kernel, mean) / dot(old.kernel, mean), 1.0);
    FalseAlarms left = scan_background(other, background);
    // The gentlest that leaves the threshold where it is, or else the one with the widest margin.
    if (other.example_score - std::max(worst_of(left), old.threshold) <=
        pattern.example_score - worst_of(alarms)) {
      continue;
    }
    pattern = std::move(other);
    alarms = std::move(left);
    if (worst_of(alarms) < old.threshold) return;
  }
}

/// What scores so much is taken for the object.
double stray_score(const Pattern& pattern) {
  return std::max(pattern.threshold,
                  (is_on_pixels(pattern) ? 0.999 : stray_share) * pattern.example_score);
}

void unlearn_alarms(Pattern& pattern, FalseAlarms alarms,
                    std::span<const RowReader<float>> background, std::uint64_t seed) {
  if (!pattern.is_cosine()) {
    add_real_clutter(background, pattern);
    add_false_alarms(false_alarms_of(alarms, pattern), pattern);
    recalibrating(pattern, seed, [&] { solve_response(pattern); });
    alarms = scan_background(pattern, background);
  } else if (worst_of(alarms) >= pattern.threshold && pattern.scoring == Scoring::scan) {
    repel(pattern, alarms, background);
  }
  pattern.rates = pattern.rates.with_background(alarms.sample);
  if (worst_of(alarms) < pattern.threshold) return;
  const double above = std::lerp(worst_of(alarms), pattern.example_score, clearance);
  const double highest = (is_on_pixels(pattern) ? 1 : highest_share) * pattern.example_score;
  pattern.threshold = std::max(pattern.threshold, std::min(above, highest));
}

}  // namespace

double example_score(const Pattern& pattern, const Example& example) {
  return pattern.is_cosine() ? dot(pattern.kernel, windows_of(pattern)(example))
                             : window_score(pattern, window_of(example, pattern));
}

void refine(Pattern& pattern, std::span<const Example> examples, std::uint64_t seed) {
  const auto before = static_cast<double>(pattern.examples);
  const auto after = before + static_cast<double>(examples.size());
  Image<float> appearance(pattern.size, pattern.appearance.bands(), 0);
  add_scaled(appearance, pattern.appearance, before);
  for (const Example& example : examples)
    add_scaled(appearance, standard_view(example, pattern.size), 1);
  if (standardize(appearance)) pattern.appearance = std::move(appearance);
  if (!pattern.is_cosine()) {
    add_examples(examples, pattern);
    recalibrating(pattern, seed, [&] { solve_response(pattern); });
    return;
  }
  // The new examples were held out. A lone first one had only scored itself. Copies of earlier
  // ones must not raise the score, or real objects would pass for false alarms.
  double total = (before - 1) * pattern.example_score;
  for (const Example& example : examples) total += example_score(pattern, example);
  pattern.example_score = std::clamp(total / (after - 1), -1.0, pattern.example_score);
  const WindowMaker windows = windows_of(pattern);
  const Design design(pattern, windows, examples);
  recalibrating(pattern, seed, [&] {
    pattern.kernel = moved_kernel(pattern, Design(pattern, windows, {}).filter(), design.filter());
  });
  pattern.statistics = design.statistics();
  pattern.examples += std::ssize(examples);
}

std::vector<Index> unlearn(std::span<Pattern> patterns, std::span<const RowReader<float>> images,
                           std::uint64_t seed) {
  if (images.empty()) return {};
  std::vector<FalseAlarms> alarms;
  for (const Pattern& pattern : patterns) alarms.push_back(scan_background(pattern, images));
  std::vector<Index> ignored;
  std::vector<RowReader<float>> background;
  for (Index image = 0; image < std::ssize(images); ++image) {
    bool holds_object = false;
    for (std::size_t i = 0; i < patterns.size(); ++i)
      holds_object |= alarms[i].highest[image] >= stray_score(patterns[i]);
    if (holds_object) {
      ignored.push_back(image);
    } else {
      background.push_back(images[image]);
    }
  }
  for (std::size_t i = 0; i < patterns.size() && !background.empty(); ++i) {
    if (!ignored.empty()) alarms[i] = scan_background(patterns[i], background);
    unlearn_alarms(patterns[i], std::move(alarms[i]), background, seed);
  }
  return ignored;
}

}  // namespace corrfilt::detector
