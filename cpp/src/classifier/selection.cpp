#include "classifier/selection.hpp"

#include <array>
#include <map>

#include "classifier/validation.hpp"
#include "core/errors.hpp"

// A search along one setting at a time. What a view is made of is chosen on fewer images, where
// recipes differ more; how many filters a class needs depends on how many images it has.

namespace corrfilt::classifier {
namespace {

constexpr Index view_sample = 960;
constexpr Index filter_sample = 3000;
constexpr Index most_filters = 4096;

constexpr std::array<Index, 10> cell_ladder = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32};
constexpr std::array<double, 4> alpha_ladder = {0.3, 0.7, 0.9, 0.99};
constexpr std::array<double, 3> turn_ladder = {0, 5, 10};
constexpr double usual_alpha = 0.9;
constexpr double most_turn = 45;

/// The features along the image's mean side: at least, at first and at most.
struct Fineness {
  double least;
  double usual;
  double most;
};

Fineness fineness(Features features, double side) {
  // Pooling takes a few pixels.
  if (is_pooled(features)) return {6, std::clamp(side / 4, 10.0, 24.0), 36};
  return {14, 32, 72};
}

/// Twice the work to classify an image must buy 5% fewer errors, once it is more than reading one.
constexpr double work_weight = 0.07;
constexpr double negligible_work = 1e6;
/// A change must win by this over the root of the number of held-out images, or it may be chance.
constexpr double least_evidence = 0.8;
/// What a search must win by if nearly all classes have one image: this, and that over the root.
constexpr double unseen_loss = 1;
constexpr double unseen_evidence = 14;
/// Features that start with so much more loss than others are not tuned.
constexpr double hopeless_loss = 0.8;

/// With fewer classes of one image, what they have in common is too much of each.
constexpr Index least_classes_for_common = 8;
/// To gradients, an image and its negative match at this or more, even with some noise.
constexpr float alike_views = 0.7F;
constexpr float twin_ratio = 2.5F;

void check(const ClassifierOptions& options, Shape pixels) {
  if (options.cell) {
    require(is_usable_cell(*options.cell, pixels), "cell is ", *options.cell,
            " but must be 1, 2 or a multiple of 3 or 4, and cut the longer side of ", pixels,
            " pixels into 2 to ", longest_plane_side, " parts");
  }
  const double alpha = options.alpha.value_or(1);
  require(alpha >= 1e-6 && alpha <= 1, "alpha is ", alpha, " but must be from 1e-6 to 1");
  require(options.clusters.value_or(1) >= 1, "clusters is ", options.clusters.value_or(1),
          " but must be at least 1");
  const double turn = options.turn.value_or(0);
  require(turn >= 0 && turn <= most_turn, "turn is ", turn, " but must be from 0 to ", most_turn,
          " degrees");
}

Index filter_count(const std::vector<Index>& class_sizes, const Recipe& recipe) {
  Index clusters = 0;
  for (const Index size : class_sizes) clusters += std::min(size, recipe.clusters);
  return clusters * recipe.filters_per_cluster();
}

/// The settings that may be tried for a sample.
class Choices {
 public:
  Choices(const Sample& sample, const ClassifierOptions& options)
      : options_(options), pixels_(sample.pixels.front()->shape()), sizes_(sample.class_sizes()) {}

  [[nodiscard]] std::vector<Features> features() const {
    if (options_.features != Features::automatic) return {options_.features};
    return {Features::gradients, Features::contrast, Features::intensity};
  }

  [[nodiscard]] std::vector<Index> cells(Features features) const {
    const Index usual = first(features).cell;
    const Fineness range = fineness(features, side());
    std::vector<Index> cells;
    for (const Index cell : cell_ladder) {
      const double count = side() / static_cast<double>(cell);
      if (cell == usual || (!options_.cell && is_usable_cell(cell, pixels_) &&
                            count >= range.least && count <= range.most))
        cells.push_back(cell);
    }
    return cells;
  }

  [[nodiscard]] Recipe first(Features features) const {
    const auto misfit = [&](Index cell) {
      const double count = side() / static_cast<double>(cell);
      return is_usable_cell(cell, pixels_)
                 ? std::abs(std::log(count / fineness(features, side()).usual))
                 : 100;
    };
    return filled({.features = features,
                   .cell = options_.cell.value_or(std::ranges::min(cell_ladder, {}, misfit)),
                   .alpha = options_.alpha.value_or(usual_alpha),
                   .turn = options_.turn.value_or(0),
                   .remove_common = options_.remove_common.value_or(false)});
  }

  /// With as many clusters as were asked for, or as there is room for.
  [[nodiscard]] Recipe filled(Recipe recipe) const {
    recipe.clusters = options_.clusters.value_or(std::min(std::ranges::max(sizes_), most_filters));
    while (!options_.clusters && recipe.clusters > 1 && filter_count(sizes_, recipe) > most_filters)
      --recipe.clusters;
    return recipe;
  }

  [[nodiscard]] bool can_turn() const {
    return !options_.turn && 3 * std::ssize(sizes_) <= most_filters;
  }

 private:
  [[nodiscard]] double side() const { return std::sqrt(static_cast<double>(area(pixels_))); }

  const ClassifierOptions& options_;
  Shape pixels_;
  std::vector<Index> sizes_;
};

/// Compares recipes on one sample, each once.
class Contest {
 public:
  explicit Contest(Sample sample) : sample_(std::move(sample)), trial_(sample_) {}
  Contest(const Contest&) = delete;
  Contest& operator=(const Contest&) = delete;

  [[nodiscard]] bool can_judge() const { return trial_.can_judge(); }

  /// How far the losses may mislead, since classes of one image are never held out.
  [[nodiscard]] double doubt() const {
    const auto lone = static_cast<double>(std::ranges::count(sample_.class_sizes(), 1));
    return lone / static_cast<double>(sample_.classes()) *
           (unseen_loss + unseen_evidence / std::sqrt(static_cast<double>(trial_.size())));
  }

  double loss(const Recipe& recipe) {
    if (const auto known = losses_.find(recipe); known != losses_.end()) return known->second;
    const Image<float>& pixels = *sample_.pixels.front();
    const Index work = filter_count(sample_.class_sizes(), recipe) *
                       area(recipe.plane(pixels.shape())) * (4 + recipe.channels(pixels.bands()));
    return losses_[recipe] = trial_.loss(recipe) +
                             work_weight * std::log(negligible_work + static_cast<double>(work));
  }

  /// Replaces `best` if the other is better, and tells whether it was.
  bool challenge(Recipe& best, const Recipe& other) {
    if (loss(other) >= loss(best)) return false;
    best = other;
    return true;
  }

  /// Steps up the ladder from the present value for as long as that helps, or else down.
  template <class Value, class Ladder>
  void climb(Recipe& best, Value Recipe::* setting, const Ladder& ladder) {
    const double chance = least_evidence / std::sqrt(static_cast<double>(trial_.size()));
    const Index start = std::ranges::find(ladder, best.*setting) - ladder.begin();
    for (const Index step : {1, -1}) {
      Recipe other = best;
      Index rung = start + step;
      for (; rung >= 0 && rung < std::ssize(ladder); rung += step) {
        other.*setting = ladder[rung];
        if (loss(other) + chance >= loss(best)) break;
        best = other;
      }
      if (rung != start + step) return;
    }
  }

 private:
  Sample sample_;
  Trial trial_;
  std::map<Recipe, double> losses_;
};

Image<float> likeness(const Sample& sample, const Recipe& recipe) {
  const std::vector<Image<float>> views =
      make_images(sample.size(), [&](Index i) { return raw_view(*sample.pixels[i], recipe); });
  return PlaneBank(planes_of(views)).heights(planes_of(views));
}

/// Whether two classes look alike to one recipe, and differ several times as much to the other.
bool has_twin_classes(const Sample& sample, const Recipe& recipe, const Recipe& other) {
  const Image<float> heights = likeness(sample, recipe);
  std::optional<Image<float>> others;
  for (Index i = 0; i < sample.size(); ++i) {
    for (Index j = 0; j < i; ++j) {
      if (sample.labels[i] == sample.labels[j] || heights(i, j) < alike_views) continue;
      if (!others) others = likeness(sample, other);
      if (1 - (*others)(i, j) > twin_ratio * (1 - heights(i, j))) return true;
    }
  }
  return false;
}

/// With nothing to validate on: what served best on faces, digits and symbols.
Recipe untried_recipe(const Sample& sample, const ClassifierOptions& options) {
  const Choices choices(sample, options);
  Recipe recipe = choices.first(choices.features().front());
  if (options.features == Features::automatic &&
      has_twin_classes(sample.thinned(view_sample), recipe, choices.first(Features::contrast)))
    recipe = choices.first(Features::contrast);
  recipe.remove_common =
      options.remove_common.value_or(sample.classes() >= least_classes_for_common);
  if (choices.can_turn()) recipe.turn = turn_ladder.back();
  return choices.filled(recipe);
}

Recipe choose_views(Contest& contest, const Choices& choices, const ClassifierOptions& options) {
  std::vector<Recipe> entrants;
  for (const Features features : choices.features()) entrants.push_back(choices.first(features));
  std::ranges::stable_sort(entrants, {},
                           [&](const Recipe& entrant) { return contest.loss(entrant); });
  Recipe best = entrants.front();
  for (Recipe entrant : entrants) {
    if (contest.loss(entrant) > contest.loss(best) + hopeless_loss) break;
    if (!options.remove_common) {
      Recipe other = entrant;
      other.remove_common = true;
      contest.challenge(entrant, other);
    }
    if (!options.cell) contest.climb(entrant, &Recipe::cell, choices.cells(entrant.features));
    contest.challenge(best, entrant);
  }
  if (!options.alpha) contest.climb(best, &Recipe::alpha, alpha_ladder);
  return best;
}

Recipe choose_turn(Recipe best, Contest& contest, const Choices& choices) {
  for (std::size_t rung = 1; rung < turn_ladder.size() && choices.can_turn(); ++rung) {
    Recipe other = best;
    other.turn = turn_ladder[rung];
    contest.challenge(best, choices.filled(other));
  }
  return best;
}

/// Coarse features may have won by bridging gaps between views, which turned filters now fill.
Recipe reconsider(Recipe best, Contest& contest, const Choices& choices) {
  for (const Features features : choices.features()) {
    Recipe other = choices.first(features);
    if (features == best.features) other.remove_common = best.remove_common;
    other.alpha = best.alpha;
    other.turn = best.turn;
    contest.challenge(best, choices.filled(other));
  }
  return best;
}

Recipe choose_clusters(Recipe best, Contest& contest) {
  for (Recipe other = best; other.clusters > 1;) {
    other.clusters = ceil_div(other.clusters, 2);
    if (!contest.challenge(best, other)) break;
  }
  return best;
}

}  // namespace

Selection select_recipe(const Sample& sample, const ClassifierOptions& options) {
  check(options, sample.pixels.front()->shape());
  const Choices choices(sample, options);
  Contest few(sample.thinned(view_sample));
  if (!few.can_judge()) return {untried_recipe(sample, options)};
  std::optional<Contest> many;
  if (sample.size() > view_sample) many.emplace(sample.thinned(filter_sample));
  Contest& last = many ? *many : few;
  Recipe best = choose_turn(choose_views(few, choices, options), last, choices);
  if (best.turn > 0 && !many) best = reconsider(best, few, choices);
  if (!options.clusters) best = choose_clusters(best, last);
  if (const double doubt = last.doubt(); doubt > 0) {
    const Recipe usual = untried_recipe(sample, options);
    if (last.loss(usual) < last.loss(best) + doubt) best = usual;
  }
  return {best, last.loss(best)};
}

}  // namespace corrfilt::classifier
