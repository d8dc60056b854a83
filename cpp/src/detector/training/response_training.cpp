#include "detector/training/response_training.hpp"

#include <array>

#include "core/calibration.hpp"
#include "detector/scan/response.hpp"
#include "detector/training/calibration.hpp"
#include "detector/training/clutter.hpp"
#include "detector/training/response_design.hpp"
#include "detector/training/scene_trials.hpp"

namespace corrfilt::detector {
namespace {

constexpr Index real_windows = 4000;
/// Synthetic clutter makes up the number to at least this.
constexpr Index least_windows = 1500;
constexpr Index most_tried_examples = 160;
constexpr Index folds = 4;

/// With fewer large examples, or cosine patterns that find more of them, no others are tried.
constexpr Index least_large_examples = 20;
constexpr double good_recall = 0.8;
/// Another kind must raise the average precision by so much.
constexpr double least_gain = 0.1;
/// Fewer examples than this all but score themselves. A cosine is then judged by all that passes
/// its threshold, and another kind by all that reaches that share of their scores.
constexpr Index least_telling_examples = 6;
constexpr double doubted_share = 0.8;
constexpr double least_doubted_precision = 0.25;
/// Any lone example stands out somewhat to its own filter, as a letter on a page does.
constexpr double least_lone_score = 0.6;

constexpr double default_rate = 1;
/// By the window, the threshold takes this share of the room between clutter and examples. It stays
/// under that share of their low score, as long as synthetic clutter stays under that rate.
constexpr double room_share = 0.35;
constexpr double example_share = 0.9;
constexpr double loosest_rate = 10;
/// What scenes hold beside their boxes may be objects, so it raises the threshold only to this
/// quantile of the examples' scores.
constexpr double unboxed_quantile = 0.25;

struct Kind {
  Method method;
  ScoreScale normalization;
  Index filters;
  double ridge;
};

constexpr Kind linear_spot = {Method::linear, ScoreScale::surround, 1, 1};
constexpr Kind quadratic_spot = {Method::quadratic, ScoreScale::surround, 3, 0.3};
/// Examples that are much alike need few filters, and more would only answer to clutter.
constexpr std::array<Kind, 4> quadratic_windows = {{
    {Method::quadratic, ScoreScale::window, 1, 1},
    {Method::quadratic, ScoreScale::window, 2, 3},
    {Method::quadratic, ScoreScale::window, 3, 0.3},
    {Method::quadratic, ScoreScale::window, 6, 0.03},
}};

/// Of kinds that are as precise, the one whose examples stand furthest above clutter wins.
constexpr double prominence_weight = 0.02;

class Trainer {
 public:
  Trainer(const ExampleSet& set, const TrainingData& data, std::uint64_t seed)
      : set_(set),
        data_(data),
        clutter_(synthetic_clutter(std::max<Index>(data.image_bands, 1), seed)),
        tried_(thinned(set.examples, most_tried_examples)) {}

  [[nodiscard]] const std::vector<Example>& tried() const { return tried_; }

  [[nodiscard]] bool is_doubted() const { return std::ssize(tried_) < least_telling_examples; }

  /// The pattern of whichever kind validates best, and its average precision.
  [[nodiscard]] std::pair<Pattern, double> best_of(std::span<const Kind> kinds) const {
    Pattern blank = response_pattern(set_, !data_.scenes.empty());
    add_real_clutter(data_.scenes, blank);
    add_real_clutter(data_.background, blank);
    const Index missing = least_windows - std::lround(blank.statistics.clutter_windows);
    if (missing > 0)
      add_clutter(readers_of(clutter_->leaves), synthetic_cell(blank.cell), missing, blank);

    std::pair<Pattern, double> best;
    double best_merit = -std::numeric_limits<double>::infinity();
    for (const Kind& kind : kinds) {
      Pattern pattern = blank;
      pattern.method = kind.method;
      pattern.normalization = kind.normalization;
      pattern.statistics.filters = kind.filters;
      pattern.statistics.ridge = kind.ridge;
      SceneResults results = validate(pattern);
      add_examples(set_.examples, pattern);
      solve_response(pattern);
      calibrate(pattern, results);
      const double prominence = std::atanh(quantile(results.hits, 0.25)) /
                                std::atanh(std::max(pattern.rates.score_at(default_rate), 1e-3));
      for (double& hit : results.hits) hit *= is_doubted() ? doubted_share : 1;
      const double precision = data_.scenes.empty() ? 0 : results.average_precision();
      const double merit = precision + prominence_weight * std::clamp(prominence, -3.0, 3.0);
      if (merit <= best_merit) continue;
      best_merit = merit;
      best = {std::move(pattern), precision};
    }
    return best;
  }

 private:
  /// Neighbouring examples are held out together, since they may be from one scene or sequence.
  [[nodiscard]] SceneResults validate(const Pattern& blank) const {
    SceneResults all;
    const Index count = std::ssize(tried_);
    const Index parts = std::min(folds, count);
    for (Index fold = 0; fold < parts; ++fold) {
      const Index first = fold * count / parts;
      const auto held = std::span(tried_).subspan(first, (fold + 1) * count / parts - first);
      std::vector<Example> kept(tried_.begin(), tried_.begin() + (count > 1 ? first : 1));
      kept.insert(kept.end(), held.end(), std::span(tried_).end());
      Pattern pattern = blank;
      add_examples(kept, pattern);
      solve_response(pattern);
      if (!data_.scenes.empty()) {
        all.add(try_in_scenes({&pattern, 1}, held, data_));
        continue;
      }
      for (const Example& example : held)
        all.hits.push_back(window_score(pattern, window_of(example, pattern)));
    }
    return all;
  }

  void calibrate(Pattern& pattern, const SceneResults& results) const {
    Design::Solution solution;
    solution.take(results.hits);
    pattern.example_score = solution.typical_score;
    pattern.rates = synthetic_rates(pattern, *clutter_);
    const double rate = rate_for(pattern, default_rate);
    pattern.threshold = pattern.rates.score_at(rate);
    if (pattern.normalization == ScoreScale::window) {
      pattern.threshold = std::min(
          std::max(pattern.threshold, std::lerp(pattern.threshold, solution.low_score, room_share)),
          std::max(example_share * solution.low_score, pattern.rates.score_at(loosest_rate)));
    }
    pattern.rates = pattern.rates.with_background(results.others);
    pattern.threshold =
        std::max(pattern.threshold,
                 std::min(pattern.rates.score_at(rate), quantile(results.hits, unboxed_quantile)));
    if (!data_.background.empty())
      allow_for_background(pattern, solution, scan_background(pattern, data_.background).sample);
  }

  const ExampleSet& set_;
  const TrainingData& data_;
  std::shared_ptr<const Clutter> clutter_;
  std::vector<Example> tried_;
};

}  // namespace

void add_real_clutter(std::span<const RowReader<float>> images, Pattern& pattern) {
  add_clutter(images, pattern.cell, real_windows, pattern);
}

Pattern learn_quadratic(const ExampleSet& set, const TrainingData& data, std::uint64_t seed) {
  std::vector<Kind> kinds(quadratic_windows.begin(), quadratic_windows.end());
  if (!data.scenes.empty() && is_small(set.size)) kinds.push_back(quadratic_spot);
  return Trainer(set, data, seed).best_of(kinds).first;
}

std::optional<Pattern> find_better(std::span<const Pattern> cosines, double recall,
                                   const ExampleSet& set, const TrainingData& data,
                                   const DetectorOptions& options) {
  const bool small = is_small(set.size);
  if (data.scenes.empty() || is_pooled(options.features) || options.clusters > 1 ||
      (recall >= good_recall && std::ssize(set.examples) >= least_telling_examples) ||
      (!small && std::ssize(set.examples) < least_large_examples)) {
    return std::nullopt;
  }
  std::vector<Kind> kinds;
  if (!small) kinds.assign(quadratic_windows.begin(), quadratic_windows.end());
  if (small) kinds = {linear_spot, quadratic_spot};
  if (options.method == Method::linear || std::ssize(set.examples) < least_telling_examples)
    std::erase_if(kinds, [](const Kind& kind) { return kind.method != Method::linear; });
  if (kinds.empty()) return std::nullopt;
  const Trainer trainer(set, data, options.seed);
  SceneResults results = try_in_scenes(cosines, trainer.tried(), data);
  for (double& hit : results.hits)
    hit = std::min(hit, trainer.is_doubted() ? cosines.front().threshold : 1);
  const double to_beat = std::max(results.average_precision() + least_gain,
                                  trainer.is_doubted() ? least_doubted_precision : 0);
  if (to_beat >= 1) return std::nullopt;
  auto [pattern, precision] = trainer.best_of(kinds);
  if (set.examples.size() == 1 && pattern.example_score < least_lone_score) return std::nullopt;
  return precision > to_beat ? std::optional(std::move(pattern)) : std::nullopt;
}

}  // namespace corrfilt::detector
