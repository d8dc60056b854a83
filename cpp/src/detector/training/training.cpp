#include "detector/training/training.hpp"

#include <array>

#include "core/errors.hpp"
#include "core/threads.hpp"
#include "detector/thresholds.hpp"
#include "detector/training/feature_choice.hpp"
#include "detector/training/mirroring.hpp"
#include "detector/training/response_training.hpp"
#include "detector/training/views.hpp"

namespace corrfilt::detector {
namespace {

constexpr std::array<Index, 7> cluster_ladder = {2, 3, 4, 6, 8, 12, 16};
constexpr Index most_clusters = 256;
/// With so many labels for each thread, whole labels are shared out instead of their parts.
constexpr Index labels_per_thread = 3;
constexpr int most_idle_rungs = 3;
/// Fewer examples are worth the time of a trial only if they fall into plain groups.
constexpr Index least_examples_to_validate = 6;
/// One filter that finds less than this of clean held-out examples misses its own too.
constexpr double hopeless_recall = 0.05;

/// Twice the filters take twice as long to scan with, and must find this much more.
constexpr double recall_per_doubling = 0.08;

/// An example counts as half found at the threshold, and as mostly found at this share above.
constexpr double score_softness = 0.12;
/// It counts as half found if its proportions differ from the filter's by this factor.
constexpr double half_found_stretch = 1.45;
/// Added to each side first, since a box of a few pixels has no proportions to speak of.
constexpr double box_slack = 8;

/// An example that scores under this share of the threshold is like none of the others. Only then
/// is a filter of its own, which cannot be validated, taken to serve it so well.
constexpr double unrelated_share = 0.3;
constexpr double lone_recall = 0.8;

/// One way of sorting a label's examples, with a pattern for each set.
struct Sorting {
  PatternTrainer trainer;
  std::vector<ExampleSet> sets;
  std::vector<Trial> trials;
};

Sorting learn_all(PatternTrainer trainer, std::vector<ExampleSet> sets, Features features) {
  Sorting sorting{std::move(trainer), std::move(sets), {}};
  for (const ExampleSet& set : sorting.sets)
    sorting.trials.push_back(learn(sorting.trainer, set, features));
  return sorting;
}

/// Held-out scores, as multiples of what it takes to stand out from clutter.
std::vector<double> relative_scores(const Trial& trial) {
  const double bar = std::max(trial.pattern.threshold, trial.solution.low_score / trial.prominence);
  std::vector<double> scores = trial.solution.scores;
  for (double& score : scores) score /= bar;
  return scores;
}

/// The share of a set's examples that would be found if each were left out of it.
double recall(const ExampleSet& set, const Trial& trial) {
  double scoring = 0;
  const std::vector<double> scores = relative_scores(trial);
  for (const double score : scores) scoring += 1 / (1 + std::exp((1 - score) / score_softness));
  double fitting = 0;
  for (const Example& example : set.examples) {
    const double stretch = (example.box.width + box_slack) / (example.box.height + box_slack) *
                           (static_cast<double>(set.size.rows) + box_slack) /
                           (static_cast<double>(set.size.columns) + box_slack);
    fitting += 1 / (1 + std::pow(std::log(stretch) / std::log(half_found_stretch), 4));
  }
  return scoring * fitting / static_cast<double>(scores.size() * set.examples.size());
}

/// The recall over all sets, less the price of their number. So many examples are `unrelated`.
double merit(const Sorting& sorting, Index unrelated) {
  double found = 0;
  double count = 0;
  for (std::size_t i = 0; i < sorting.sets.size(); ++i) {
    const auto size = static_cast<double>(sorting.sets[i].examples.size());
    count += size;
    if (size > 1) {
      found += size * recall(sorting.sets[i], sorting.trials[i]);
    } else if (unrelated-- > 0) {
      found += lone_recall;
    }
  }
  return found / count - recall_per_doubling * std::log2(static_cast<double>(sorting.sets.size()));
}

Sorting best_sorting(const ExampleSet& set, const PatternTrainer& trainer,
                     const DetectorOptions& options) {
  const Index count = std::ssize(set.examples);
  if (const Index asked = options.clusters.value_or(1); asked > 1 && count > 1)
    return learn_all(trainer, ViewSorter(set).clusters(asked), options.features);
  Sorting best = learn_all(trainer, {set}, options.features);
  if (options.clusters || count == 1 || set.are_copies()) return best;

  double best_merit = merit(best, 0);
  const bool is_hopeless = best_merit < hopeless_recall && !set.grainy;
  const Index unrelated =
      std::ranges::count_if(relative_scores(best.trials.front()),
                            [&](double score) { return is_hopeless || score < unrelated_share; });
  const bool are_few = count < least_examples_to_validate && 3 * unrelated < count;
  std::optional<ViewSorter> sorter;
  for (int idle = 0; const Index rung : cluster_ladder) {
    const Index clusters = std::min(rung, count);
    // Sets of one add nothing but for the unrelated, so few examples seldom get this far.
    const Index lone = std::max<Index>(2 * clusters - count - unrelated, 0);
    const double ceiling = 1 - static_cast<double>(lone) / static_cast<double>(count) -
                           recall_per_doubling * std::log2(static_cast<double>(clusters));
    if (idle == most_idle_rungs || ceiling < best_merit + recall_per_doubling) break;
    if (!sorter) sorter.emplace(set);
    std::vector<ExampleSet> sets = sorter->clusters(clusters);
    if (are_few && !std::ranges::all_of(sets, &ExampleSet::are_alike)) break;
    Sorting other = learn_all(trainer, std::move(sets), options.features);
    if (!is_hopeless || best_merit >= hopeless_recall) ++idle;
    if (const double value = merit(other, unrelated); value > best_merit) {
      best = std::move(other);
      best_merit = value;
      idle = 0;
    }
    if (clusters == count) break;
  }
  return best;
}

Sorting with_mirror_images(const Sorting& sorting) {
  Sorting both{sorting.trainer, {}, {}};
  for (std::size_t i = 0; i < sorting.sets.size(); ++i) {
    const Trial& trial = sorting.trials[i];
    for (ExampleSet& set : both_ways(sorting.sets[i], trial, both.trainer)) {
      both.trials.push_back(learn(both.trainer, set, trial.pattern.features));
      both.sets.push_back(std::move(set));
    }
  }
  return both;
}

std::vector<Pattern> learn_cosines(Sorting& sorting) {
  std::vector<Pattern> patterns;
  for (Index cluster = 0; cluster < std::ssize(sorting.sets); ++cluster) {
    const ExampleSet& set = sorting.sets[cluster];
    const std::size_t first = patterns.size();
    patterns.push_back(sorting.trials[cluster].pattern);
    for (const Shape size : set.other_sizes())
      patterns.push_back(
          learn(sorting.trainer, set.resized(size), patterns[first].features).pattern);
    for (Pattern& pattern : std::span(patterns).subspan(first)) pattern.cluster = cluster;
  }
  return patterns;
}

std::vector<Pattern> learn_label(const ExampleSet& set, const TrainingData& data,
                                 const DetectorOptions& options, Label& label) {
  const auto alone = [&](Pattern pattern) -> std::vector<Pattern> {
    if (options.mirror) return both_ways(set, std::move(pattern), options.seed);
    return {std::move(pattern)};
  };
  if (options.method == Method::quadratic) return alone(learn_quadratic(set, data, options.seed));
  Sorting sorting = best_sorting(set, PatternTrainer(data, options.seed), options);
  const double expected = merit(sorting, 0);
  if (options.mirror) sorting = with_mirror_images(sorting);
  std::vector<Pattern> patterns = learn_cosines(sorting);
  if (std::optional<Pattern> better = find_better(patterns, expected, set, data, options))
    return alone(std::move(*better));
  label.ignored_background = sorting.trainer.set_aside();
  return patterns;
}

}  // namespace

void set_patterns(Model& model, std::vector<std::vector<Pattern>> by_label) {
  model.patterns.clear();
  for (std::size_t label = 0; label < by_label.size(); ++label) {
    for (Pattern& pattern : by_label[label])
      model.patterns.emplace_back(std::move(pattern)).label = label;
  }
  share_threshold(model);
}

Model train(const TrainingData& data, const DetectorOptions& options) {
  require(
      options.features != Features::contrast,
      "features is 'contrast' but a detector takes 'auto', 'intensity', 'gradients' or 'pulse'");
  const Index clusters = options.clusters.value_or(1);
  require(clusters >= 1 && clusters <= most_clusters, "clusters is ", clusters,
          " but must be from 1 to ", most_clusters);
  require(options.method != Method::quadratic || (!is_pooled(options.features) && clusters == 1),
          "a quadratic detector works on intensities, and takes no number of clusters");
  Model model{.image_bands = data.image_bands, .labels = {}, .patterns = {}};
  for (const ExampleSet& set : data.sets) model.labels.push_back({set.label, set.given, {}, {}});
  std::vector<std::vector<Pattern>> by_label(data.sets.size());
  // Patterns that are no cosines need BLAS, which must not be called from a parallel loop.
  const bool side_by_side = options.method != Method::quadratic && data.scenes.empty() &&
                            std::ssize(by_label) >= labels_per_thread * available_threads();
  parallel_for(std::ssize(by_label), side_by_side ? 1e9 : 0, [&](Index label) {
    by_label[label] = learn_label(data.sets[label], data, options, model.labels[label]);
  });
  set_patterns(model, std::move(by_label));
  return model;
}

}  // namespace corrfilt::detector
