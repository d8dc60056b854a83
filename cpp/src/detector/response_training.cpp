#include "detector/response_training.hpp"

#include "core/calibration.hpp"
#include "detector/calibration.hpp"
#include "detector/clutter.hpp"
#include "detector/response.hpp"
#include "detector/response_design.hpp"
#include "detector/scene_trials.hpp"

namespace corrfilt::detector {
namespace {

constexpr Index real_windows = 4000;
/// Synthetic clutter makes up the number to at least this.
constexpr Index least_windows = 1500;
constexpr Index most_tried_examples = 160;
constexpr Index folds = 4;

/// With fewer examples, or cosine patterns that find more of them, no others are tried.
constexpr Index least_small_examples = 6;
constexpr Index least_large_examples = 20;
constexpr double good_recall = 0.8;
/// Another kind must raise the average precision by so much.
constexpr double least_gain = 0.1;

constexpr double default_rate = 1;
/// What scenes hold beside their boxes may be objects, so it raises the threshold only to this
/// quantile of the examples' scores.
constexpr double unboxed_quantile = 0.25;

struct Kind {
  Method method;
  ScoreScale normalization;
};

std::vector<RowReader<float>> readers_of(const std::vector<Image<std::uint8_t>>& images) {
  std::vector<RowReader<float>> readers;
  for (const auto& image : images) readers.emplace_back(image, Bands::separate);
  return readers;
}

class Trainer {
 public:
  Trainer(const ExampleSet& set, const TrainingData& data, std::uint64_t seed)
      : set_(set),
        data_(data),
        clutter_(synthetic_clutter(std::max<Index>(data.image_bands, 1), seed)),
        tried_(thinned(set.examples, most_tried_examples)) {}

  [[nodiscard]] const std::vector<Example>& tried() const { return tried_; }

  /// The pattern of whichever kind validates best, and its average precision.
  [[nodiscard]] std::pair<Pattern, double> best_of(std::span<const Kind> kinds) const {
    Pattern best;
    SceneResults best_results;
    double precision = -1;
    for (const Kind kind : kinds) {
      Pattern blank = with_clutter(kind);
      SceneResults results = validate(blank);
      if (results.average_precision() <= precision) continue;
      precision = results.average_precision();
      best = std::move(blank);
      best_results = std::move(results);
    }
    add_examples(set_.examples, best);
    solve_response(best);
    calibrate(best, best_results);
    return {std::move(best), precision};
  }

 private:
  [[nodiscard]] Pattern with_clutter(Kind kind) const {
    Pattern pattern = response_pattern(set_, kind.method, kind.normalization, !data_.scenes.empty());
    add_real_clutter(data_.scenes, pattern);
    add_real_clutter(data_.background, pattern);
    const Index missing = least_windows - std::lround(pattern.statistics.clutter_windows);
    if (missing > 0)
      add_clutter(readers_of(clutter_->leaves), synthetic_cell(pattern.cell), missing, pattern);
    return pattern;
  }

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
    // The corners of dead leaves stand out of their flat surround as no real clutter does.
    const bool by_surround = pattern.normalization == ScoreScale::surround;
    Pattern small = pattern;
    small.cell = std::min<Index>(pattern.cell, 2);
    small.size = {ceil_div(pattern.size.rows * small.cell, pattern.cell),
                  ceil_div(pattern.size.columns * small.cell, pattern.cell)};
    small.appearance = {small.size, pattern.appearance.bands(), 0};
    PeakSample sample =
        scan_background(small, readers_of(by_surround ? clutter_->textures : clutter_->leaves)).sample;
    sample.megapixels *= std::pow(static_cast<double>(pattern.cell) / static_cast<double>(small.cell), 2);
    pattern.rates = RateCurve::of_clutter(sample);
    const double rate = rate_for(pattern, default_rate);
    pattern.threshold = pattern.rates.score_at(rate);
    pattern.rates = pattern.rates.with_background(results.others);
    pattern.threshold = std::max(pattern.threshold, std::min(pattern.rates.score_at(rate),
                                                             quantile(results.hits, unboxed_quantile)));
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
  std::vector<Kind> kinds = {{Method::quadratic, ScoreScale::window}};
  if (!data.scenes.empty() && is_small(set.size))
    kinds.push_back({Method::quadratic, ScoreScale::surround});
  return Trainer(set, data, seed).best_of(kinds).first;
}

std::optional<Pattern> find_better(std::span<const Pattern> cosines, double recall,
                                   const ExampleSet& set, const TrainingData& data,
                                   const DetectorOptions& options) {
  const bool small = is_small(set.size);
  if (data.scenes.empty() || options.features == Features::gradients || options.clusters > 1 ||
      recall >= good_recall ||
      std::ssize(set.examples) < (small ? least_small_examples : least_large_examples)) {
    return std::nullopt;
  }
  std::vector<Kind> kinds;
  if (small) kinds.push_back({Method::linear, ScoreScale::surround});
  if (options.method == Method::automatic)
    kinds.push_back({Method::quadratic, small ? ScoreScale::surround : ScoreScale::window});
  if (kinds.empty()) return std::nullopt;
  const Trainer trainer(set, data, options.seed);
  const double to_beat = try_in_scenes(cosines, trainer.tried(), data).average_precision() + least_gain;
  if (to_beat >= 1) return std::nullopt;
  auto [pattern, precision] = trainer.best_of(kinds);
  return precision > to_beat ? std::optional(std::move(pattern)) : std::nullopt;
}

}  // namespace corrfilt::detector
