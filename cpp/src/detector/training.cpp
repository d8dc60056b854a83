#include "detector/training.hpp"

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "detector/alignment.hpp"
#include "detector/calibration.hpp"
#include "detector/clutter.hpp"

namespace corrfilt::detector {
namespace {

/// Examples that correlate this well with their mean are copies of one thing.
constexpr double copy_agreement = 0.97;
/// At this they are still alike enough for single pixels to tell them from near misses.
constexpr double alike_agreement = 0.85;

/// Below this size, the square root of its area, an object has too few edges to pool.
constexpr double least_gradient_side = 15.5;

/// Textures may raise a lone example's threshold by half, and its copies must still pass.
constexpr double least_lone_prominence = 1.5;

/// Gradient features have a scale of their own. Intensities have none, and get no floor.
constexpr float gradient_variance_floor = 0.03F;

/// So much background shows the scenes' own textures, and the synthetic ones are left out.
constexpr Index telling_background_pixels = 500'000;

/// The shares of the near misses that are tried taking away from the examples.
constexpr std::array<double, 2> repulsion_strengths = {0.5, 0.85};

bool is_exact(const ExampleSet& set) { return set.drawn && set.agreement >= copy_agreement; }

bool is_small(Shape size) {
  return std::sqrt(static_cast<double>(area(size))) < least_gradient_side;
}

bool plainly_suits_intensity(const ExampleSet& set) {
  return is_exact(set) || (set.examples.size() > 1 && set.agreement >= copy_agreement) ||
         is_small(set.size);
}

Scoring scoring_for(const ExampleSet& set, Features features, Index cell) {
  if (features == Features::gradients) return Scoring::scan;
  if (is_exact(set)) return Scoring::exact;
  return cell > 1 || (is_small(set.size) && set.agreement >= alike_agreement) ? Scoring::aligned
                                                                              : Scoring::scan;
}

/// Scores the examples as detections of an aligned pattern are scored.
void score_aligned(const ExampleSet& set, const Pattern& pattern, Design::Solution& solution) {
  const Aligner aligner(pattern);
  std::vector<double> scores;
  for (const Example& example : set.examples) {
    const Image<float> pixels = example.cut(example.box, set.size);
    Detection detection{.box = pattern.box_at(0, 0)};
    aligner.refine(RowReader<float>(pixels, Bands::separate), detection);
    scores.push_back(detection.score);
  }
  solution.take(scores);
}

/// A model, and how well its features served.
struct Outcome {
  Model model;
  double prominence = 0;  ///< The mean over the labels.
  bool met_near_misses = false;
};

class Trainer {
 public:
  Trainer(const TrainingData& data, Features features, std::uint64_t seed)
      : data_(data),
        channels_{features, data.image_bands,
                  features == Features::gradients ? gradient_variance_floor : 0},
        clutter_(synthetic_clutter(channels_.image_channels(), seed)),
        real_(data.background) {
    for (const auto& image : clutter_->leaves) synthetic_.emplace_back(image, Bands::separate);
    real_.insert(real_.end(), data.scenes.begin(), data.scenes.end());
    Index background_pixels = 0;
    for (const auto& image : data.background) background_pixels += area(image.shape());
    if (background_pixels >= telling_background_pixels) return;
    for (const auto& image : clutter_->textures) textures_.emplace_back(image, Bands::separate);
  }

  [[nodiscard]] Outcome learn_labels() const {
    Outcome outcome{.model = {.channels = channels_, .labels = {}, .patterns = {}}};
    Model& model = outcome.model;
    for (const ExampleSet& set : data_.sets) {
      const auto learn_size = [&](const ExampleSet& sized) {
        Trial trial = learn(sized);
        trial.pattern.label = model.labels.size();
        model.patterns.push_back(std::move(trial.pattern));
        outcome.met_near_misses |= trial.met_near_misses;
        return trial.prominence;
      };
      outcome.prominence += learn_size(set) / static_cast<double>(data_.sets.size());
      if (channels_.features == Features::gradients) {
        for (const Shape size : set.other_sizes()) learn_size(set.resized(size));
      }
      model.labels.push_back({set.label, std::ssize(set.examples), {}});
    }
    share_threshold(model);
    return outcome;
  }

 private:
  /// One filter, and how it fares.
  struct Trial {
    Design::Solution solution;
    Pattern pattern;
    FalseAlarms alarms;
    double worst = 0;
    double prominence = 0;
    bool met_near_misses = false;

    /// How far the examples stand above clutter and background.
    [[nodiscard]] double margin() const {
      return solution.low_score - std::max(worst, pattern.rates.score_at(1));
    }
  };

  [[nodiscard]] Trial learn(const ExampleSet& set) const {
    if (channels_.features == Features::gradients) return learn(set, gradient_cell(set.size));
    // Clean copies can be scanned for coarsely. Noise, and near misses, take every pixel.
    const bool clean = set.agreement >= copy_agreement && !set.grainy;
    Trial trial = learn(set, clean ? intensity_cell(set.appearance) : 1);
    const bool blurs_near_misses = trial.pattern.cell > 1 &&
                                   trial.pattern.scoring == Scoring::aligned &&
                                   trial.met_near_misses;
    return blurs_near_misses ? learn(set, 1) : trial;
  }

  [[nodiscard]] Trial learn(const ExampleSet& set, Index cell) const {
    const WindowMaker windows(channels_, set.size, cell);
    const Design design(set, windows, synthetic_, synthetic_cell(windows.cell()), real_);
    Trial best = calibrate(set, windows, design.solve());

    const bool met_near_misses = is_near_miss(best.worst, best.pattern);
    if (met_near_misses && best.pattern.scoring == Scoring::scan) {
      std::vector<Image<float>> near_misses;
      for (std::size_t i = 0; i < best.alarms.places.size(); ++i) {
        if (is_near_miss(best.alarms.sample.scores[i], best.pattern)) {
          near_misses.push_back(windows(best.alarms.places[i]));
        }
      }
      for (const double strength : repulsion_strengths) {
        const Image<float> repelled = design.repulsion(near_misses, strength);
        Trial trial = calibrate(set, windows, design.solve(&repelled));
        if (trial.margin() > best.margin()) best = std::move(trial);
      }
    }
    best.met_near_misses = met_near_misses;
    if (!data_.background.empty())
      allow_for_background(best.pattern, best.solution, best.alarms.sample);
    best.pattern.statistics = design.statistics();
    return best;
  }

  [[nodiscard]] Trial calibrate(const ExampleSet& set, const WindowMaker& windows,
                                Design::Solution solution) const {
    require(magnitude(solution.kernel) > 0, "the examples of '", set.label,
            "' cancel out or have no edges, but must have something in common");
    Trial trial{.solution = std::move(solution), .pattern = {}, .alarms = {}};
    Pattern& pattern = trial.pattern;
    pattern.size = set.size;
    pattern.cell = windows.cell();
    pattern.scoring = scoring_for(set, channels_.features, pattern.cell);
    pattern.kernel = trial.solution.kernel;
    pattern.appearance = set.appearance;
    if (pattern.scoring == Scoring::aligned && pattern.cell == 1)
      score_aligned(set, pattern, trial.solution);
    pattern.example_score = std::clamp(trial.solution.typical_score, -1.0, 1.0);
    pattern.rates = synthetic_rates(channels_, pattern, synthetic_);
    pattern.threshold = clutter_threshold(channels_, pattern, trial.solution, set, textures_);
    trial.prominence = prominence(pattern, trial.solution);
    if (!data_.background.empty()) {
      trial.alarms = scan_background(channels_, pattern, data_.background);
      trial.worst = worst_false_alarm(pattern, trial.alarms.sample);
    }
    return trial;
  }

  const TrainingData& data_;
  Channels channels_;
  std::shared_ptr<const Clutter> clutter_;
  std::vector<RowReader<float>> synthetic_;
  std::vector<RowReader<float>> textures_;
  std::vector<RowReader<float>> real_;
};

}  // namespace

Model train(const TrainingData& data, const DetectorOptions& options) {
  const auto learn = [&](Features features) {
    return Trainer(data, features, options.seed).learn_labels();
  };
  const auto most_labels = [&](auto holds) {
    return 2 * std::ranges::count_if(data.sets, holds) > std::ssize(data.sets);
  };
  if (options.features != Features::automatic) return learn(options.features).model;
  if (most_labels(plainly_suits_intensity)) return learn(Features::intensity).model;

  Outcome gradients = learn(Features::gradients);
  if (gradients.met_near_misses &&
      most_labels([](const ExampleSet& set) { return set.agreement >= alike_agreement; })) {
    return learn(Features::intensity).model;
  }
  // A lone example that the clutter hides even from itself can only be looked for as a copy.
  if (gradients.prominence < least_lone_prominence &&
      most_labels([](const ExampleSet& set) { return set.examples.size() == 1; })) {
    return learn(Features::intensity).model;
  }
  // Noise drowns gradients long before it drowns a faint spot's intensities.
  if (gradients.prominence < 1 && most_labels([](const ExampleSet& set) { return set.grainy; })) {
    Outcome intensity = learn(Features::intensity);
    if (intensity.prominence > gradients.prominence) return std::move(intensity.model);
  }
  return std::move(gradients.model);
}

}  // namespace corrfilt::detector
