#include "detector/training/update.hpp"

#include <map>

#include "core/errors.hpp"
#include "core/threads.hpp"
#include "detector/masks.hpp"
#include "detector/poses/turned_alarms.hpp"
#include "detector/training/mirroring.hpp"
#include "detector/training/pattern_update.hpp"
#include "detector/training/training.hpp"

namespace corrfilt::detector {
namespace {

/// Beyond so many, a label's new views join the nearest cluster, however far that is.
constexpr Index most_clusters = 32;
/// An example joins a cluster if it scores this share of the threshold there, and fits its size.
constexpr double related_share = 0.6;
constexpr double most_stretch = 1.12;
/// It counts as found at this share, which leaves room for the views between it and the last.
constexpr double found_share = 1.15;

double stretch(const Example& example, const Pattern& pattern) {
  const auto ratio = [](double side, Index own) {
    // A box of a few pixels has no size to speak of.
    const double share = (side + 4) / static_cast<double>(own + 4);
    return std::max(share, 1 / share);
  };
  return std::max(ratio(example.box.width, pattern.size.columns),
                  ratio(example.box.height, pattern.size.rows));
}

struct Match {
  Index cluster = 0;
  bool fits = false;
  double share = -std::numeric_limits<double>::infinity();  ///< Of the threshold.
  double attainable = 1;  ///< Midway from 1 to a perfect score's share.
};

Match best_match(const Example& example, std::span<const Pattern> patterns) {
  Match best;
  for (const Pattern& pattern : patterns) {
    // A pattern without a mask would hold a cut-out's surroundings against it.
    const bool is_masked_enough = is_mask(pattern.mask) || !example.has_mask();
    const Match match{
        pattern.cluster, stretch(example, pattern) <= most_stretch && is_masked_enough,
        example_score(pattern, example) / pattern.threshold, (1 + 1 / pattern.threshold) / 2};
    if (std::pair(match.fits, match.share) > std::pair(best.fits, best.share)) best = match;
  }
  return best;
}

std::vector<Match> best_matches(std::span<const Example> examples,
                                std::span<const Pattern> patterns) {
  std::vector<Match> matches(examples.size());
  parallel_for(std::ssize(examples),
               [&](Index i) { matches[i] = best_match(examples[i], patterns); });
  return matches;
}

/// A crop of a spot may have room around it, but a much larger one shows something else.
void require_spots(const ExampleSet& set, const Pattern& pattern) {
  const Shape window = pattern.kernel.shape();
  const auto largest =
      static_cast<double>(3 * pattern.cell * std::max(window.rows, window.columns));
  for (const Example& example : set.examples) {
    require(example.scene >= 0 || std::max(example.box.width, example.box.height) <= largest, "'",
            set.label, "' is a spot of ", pattern.size,
            " pixels, so a crop of it must be centred and at most ", largest,
            " on a side, but one is ", example.image.shape());
  }
}

/// A model of a set alone, with the same background.
Model learn_apart(ExampleSet set, const TrainingData& data, const DetectorOptions& options) {
  TrainingData alone = data;
  alone.sets = {std::move(set)};
  return train(alone, options);
}

/// Examples refine the cluster that they resemble. Those that it then still misses are another
/// view, which gets a filter of its own, so that the earlier views are not forgotten.
void add_views(std::vector<Pattern>& patterns, const ExampleSet& set, const TrainingData& data,
               DetectorOptions options) {
  const Index clusters = patterns.back().cluster + 1;
  const Index room = (options.mirror ? 2 : 1) * options.clusters.value_or(most_clusters) - clusters;
  std::map<Index, std::vector<Example>> joining;
  for (Index i = 0; const Match& match : best_matches(set.examples, patterns)) {
    const Example& example = set.examples[i++];
    if (room <= 0 || (match.fits && match.share >= related_share))
      joining[match.cluster].push_back(example);
  }
  for (Pattern& pattern : patterns) {
    if (joining.contains(pattern.cluster)) refine(pattern, joining[pattern.cluster], options.seed);
  }
  std::vector<Example> missed;
  for (Index i = 0; const Match& match : best_matches(set.examples, patterns)) {
    const Example& example = set.examples[i++];
    if (!match.fits || match.share < std::min(found_share, match.attainable))
      missed.push_back(example);
  }
  if (missed.empty() || room <= 0) return;

  ExampleSet views = gather(set.label, std::move(missed));
  views.share = 1 / static_cast<double>(clusters + 1);
  views.is_one_view = !views.grainy;
  options.mirror = false;  // The caller brings the mirror images.
  options.method = patterns.front().method;
  const bool must_limit =
      options.method == Method::linear && room < std::min<Index>(std::ssize(views.examples), 16);
  options.clusters = must_limit ? std::optional(room) : std::nullopt;
  TrainingData around = data;
  around.scenes.clear();  // Or it might get another kind of pattern than the label has.
  for (Pattern& pattern : learn_apart(std::move(views), around, options).patterns) {
    pattern.cluster += clusters;
    patterns.push_back(std::move(pattern));
  }
}

}  // namespace

Model updated(Model model, const TrainingData& data, const DetectorOptions& options) {
  std::vector<std::vector<Pattern>> by_label(model.labels.size());
  for (Pattern& pattern : model.patterns) by_label[pattern.label].push_back(std::move(pattern));
  const std::size_t known = by_label.size();
  for (const ExampleSet& set : data.sets) {
    const auto label = std::ranges::find(model.labels, set.label, &Label::name);
    if (label == model.labels.end()) {
      Model fresh = learn_apart(set, data, options);
      note_turned_alarms(fresh, data.background);
      model.labels.push_back(std::move(fresh.labels.front()));
      by_label.push_back(std::move(fresh.patterns));
      continue;
    }
    label->examples += set.given;
    std::vector<Pattern>& patterns = by_label[label - model.labels.begin()];
    if (patterns.front().normalization == ScoreScale::window) {
      add_views(patterns, set, data, options);
      if (options.mirror) add_views(patterns, mirrored(set), data, options);
    } else {
      require_spots(set, patterns.front());
      refine(patterns.front(), set.examples, options.seed);
      if (options.mirror) refine(patterns.front(), mirrored(set).examples, options.seed);
    }
  }

  // A new label has met the background in its training.
  for (std::size_t label = 0; label < known; ++label) {
    model.labels[label].ignored_background =
        unlearn(by_label[label], data.background, options.seed);
  }
  set_patterns(model, std::move(by_label));
  return model;
}

}  // namespace corrfilt::detector
