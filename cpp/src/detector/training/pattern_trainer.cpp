#include "detector/training/pattern_trainer.hpp"

#include <array>
#include <set>

#include "core/errors.hpp"
#include "detector/masks.hpp"
#include "detector/scan/alignment.hpp"

namespace corrfilt::detector {
namespace {

/// So much background shows the scenes' own textures, and the synthetic ones are left out.
constexpr Index telling_background_pixels = 500'000;

/// The shares of the near misses that are tried taking away from the examples.
constexpr std::array<double, 2> repulsion_strengths = {0.5, 0.85};

/// A stray object scores at least this multiple of the threshold. Near misses are given on purpose,
/// and so are in more than one background image of so many.
constexpr double least_stray_excess = 1.25;
constexpr std::size_t images_per_stray = 10;

/// Scores the examples as their detections will be scored, where that is not the scan's way.
void rescore_examples(const ExampleSet& set, const Pattern& pattern, Design::Solution& solution) {
  const Aligner aligner(pattern);
  std::vector<double> scores;
  for (const Example& example : set.examples) {
    const Image<float> pixels = example.cut(example.box, set.size);
    Detection detection{
        .box = {0, 0, static_cast<double>(set.size.columns), static_cast<double>(set.size.rows)}};
    detection.score = solution.typical_score;  // It stays if there is nothing to align by.
    aligner.refine(RowReader<float>(pixels, Bands::separate), detection);
    scores.push_back(detection.score);
  }
  solution.take(std::move(scores));
}

WindowMaker windows_for(const ExampleSet& set, const Recipe& recipe) {
  return {recipe.features, set.size, recipe.cell,
          window_mask(set.mask, recipe.features, recipe.cell)};
}

/// How far the examples stand above clutter and background.
double margin(const Trial& trial) {
  return trial.solution.low_score - std::max(worst_false_alarm(trial.pattern, trial.alarms.sample),
                                             trial.pattern.rates.score_at(1));
}

}  // namespace

PatternTrainer::PatternTrainer(const TrainingData& data, std::uint64_t seed)
    : clutter_(synthetic_clutter(std::max<Index>(data.image_bands, 1), seed)),
      real_(data.background),
      background_(data.background) {
  real_.insert(real_.end(), data.scenes.begin(), data.scenes.end());
  leaves_ = readers_of(clutter_->leaves);
  Index background_pixels = 0;
  for (const auto& image : background_) {
    background_pixels += area(image.shape());
    background_indices_.push_back(std::ssize(background_indices_));
  }
  if (background_pixels < telling_background_pixels) textures_ = readers_of(clutter_->textures);
}

Trial PatternTrainer::learn(const ExampleSet& set, const Recipe& recipe) {
  const Design design(set, windows_for(set, recipe), leaves_, synthetic_cell(recipe.cell), real_);
  Trial trial = calibrate(set, recipe, design.solve());
  while (set_aside_strays(set, trial)) trial.alarms = scan_background(trial.pattern, background_);

  const bool met_near_misses =
      is_near_miss(worst_false_alarm(trial.pattern, trial.alarms.sample), trial.pattern);
  if (met_near_misses && recipe.scoring == Scoring::scan)
    trial = repel_near_misses(set, recipe, design, std::move(trial));
  trial.met_near_misses = met_near_misses;
  if (!background_.empty())
    allow_for_background(trial.pattern, trial.solution, trial.alarms.sample);
  trial.pattern.statistics = design.statistics();
  return trial;
}

Trial PatternTrainer::calibrate(const ExampleSet& set, const Recipe& recipe,
                                Design::Solution solution) const {
  require(magnitude(solution.kernel) > 0, "the examples of '", set.label,
          "' cancel out or have no edges, but must have something in common");
  Trial trial{.pattern = {}, .solution = std::move(solution), .alarms = {}};
  Pattern& pattern = trial.pattern;
  pattern.size = set.size;
  pattern.features = recipe.features;
  pattern.variance_floor = variance_floor_for(recipe.features);
  pattern.cell = recipe.cell;
  pattern.scoring = recipe.scoring;
  pattern.kernel = trial.solution.kernel;
  pattern.appearance = set.appearance;
  pattern.mask = set.mask;
  pattern.window_mask = window_mask(set.mask, recipe.features, recipe.cell);
  pattern.rate_share = set.share;
  pattern.examples = std::ssize(set.examples);
  if (pattern.scoring == Scoring::exact || pattern.is_tiny()) {
    rescore_examples(set, pattern, trial.solution);
  }
  pattern.example_score = std::clamp(trial.solution.typical_score, -1.0, 1.0);
  pattern.rates = synthetic_rates(pattern, leaves_);
  pattern.threshold = clutter_threshold(pattern, trial.solution, set, textures_);
  trial.prominence = prominence(pattern, trial.solution);
  if (!background_.empty()) trial.alarms = scan_background(pattern, background_);
  return trial;
}

Trial PatternTrainer::repel_near_misses(const ExampleSet& set, const Recipe& recipe,
                                        const Design& design, Trial best) const {
  const WindowMaker windows = windows_for(set, recipe);
  std::vector<Image<float>> near_misses;
  for (std::size_t i = 0; i < best.alarms.places.size(); ++i) {
    if (is_near_miss(best.alarms.sample.scores[i], best.pattern))
      near_misses.push_back(windows(best.alarms.places[i].example));
  }
  for (const double strength : repulsion_strengths) {
    const Image<float> repelled = design.repulsion(near_misses, strength);
    Trial trial = calibrate(set, recipe, design.solve(&repelled));
    if (margin(trial) > margin(best)) best = std::move(trial);
  }
  return best;
}

bool PatternTrainer::set_aside_strays(const ExampleSet& set, const Trial& trial) {
  const Pattern& pattern = trial.pattern;
  if (trial.alarms.places.empty() || !is_near_miss(trial.alarms.sample.scores.front(), pattern))
    return false;
  // On gradients, near misses of alike examples score like the examples.
  const bool score_tells = is_pooled(pattern.features) ? !set.are_alike() : trial.solution.held_out;
  std::set<std::size_t, std::greater<>> strays;
  std::set<std::size_t, std::greater<>> suspects;
  for (std::size_t i = 0; i < trial.alarms.places.size(); ++i) {
    const double score = trial.alarms.sample.scores[i];
    const auto& [example, image] = trial.alarms.places[i];
    if (!is_near_miss(score, pattern)) break;
    const bool stands_out =
        pattern.features == Features::intensity || score > least_stray_excess * pattern.threshold;
    if (score_tells && stands_out && is_pooled(pattern.features)) suspects.insert(image);
    if (strays.contains(image)) continue;
    if ((score_tells && stands_out && score >= trial.solution.typical_score) ||
        set.has_picture(example))
      strays.insert(image);
  }
  if (suspects.size() * images_per_stray <= background_.size()) strays.merge(suspects);
  for (const std::size_t image : strays) {
    const auto place = static_cast<Index>(image);
    set_aside_.push_back(background_indices_[image]);
    background_.erase(background_.begin() + place);
    background_indices_.erase(background_indices_.begin() + place);
  }
  std::ranges::sort(set_aside_);
  return !strays.empty();
}

}  // namespace corrfilt::detector
