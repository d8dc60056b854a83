#include "classifier/model.hpp"

#include <numeric>

#include "classifier/design.hpp"
#include "classifier/selection.hpp"

namespace corrfilt::classifier {
namespace {

/// Images are scored so many at a time, which bounds the memory.
constexpr Index batch_images = 512;

Model trained(const TrainingSet& set, const Recipe& recipe) {
  const Design design(set.all(), recipe);
  std::vector<Index> all(set.all().size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<Design::ClassViews> classes = design.clustered(all);
  return {set.frame(),
          recipe,
          set.classes(),
          design.prefilter(),
          design.filters(classes),
          calibrate(design, classes)};
}

/// One way of looking at one image.
struct Look {
  Index image;
  Fit fit;
};

Shift shift_of(const Model& model, const Image<float>& view, Index filter, Shape covered) {
  const Peak peak = model.scorer.bank().peak(view, filter);
  const Shape working = model.frame.working_size();
  const auto pixels = [&](Index side, Index working_side) {
    return static_cast<double>(model.recipe.cell * side) / static_cast<double>(working_side);
  };
  return {peak.row * pixels(covered.rows, working.rows),
          peak.column * pixels(covered.columns, working.columns)};
}

}  // namespace

Model train(std::span<const ImageView> images, std::span<const std::string> labels,
            const ClassifierOptions& options) {
  const TrainingSet stretched(images, labels, options.color, Fit::stretch);
  const Selection first = select_recipe(stretched.all(), options);
  const auto is_usual = [&](const ImageView& image) {
    return image.shape() == stretched.frame().size;
  };
  if (std::ranges::all_of(images, is_usual)) return trained(stretched, first.recipe);
  // Images of several sizes show objects at several scales, or else were cut with several margins.
  const TrainingSet cut(images, labels, options.color, Fit::cut);
  const Selection second = select_recipe(cut.all(), options);
  return second.loss < first.loss ? trained(cut, second.recipe) : trained(stretched, first.recipe);
}

std::vector<Classification> classify(const Model& model, std::span<const ImageView> images) {
  std::vector<Classification> results(images.size());
  for (Index first = 0; first < std::ssize(images); first += batch_images) {
    std::vector<Look> looks;
    for (Index i = first; i < std::min(first + batch_images, std::ssize(images)); ++i) {
      looks.push_back({i, Fit::stretch});
      if (images[i].shape() != model.frame.size) looks.push_back({i, Fit::cut});
    }
    const std::vector<Image<float>> views = make_images(std::ssize(looks), [&](Index i) {
      return model.view(images[looks[i].image], looks[i].fit, looks[i].image);
    });
    std::vector<Scores> scores = model.scorer(planes_of(views));

    const auto best = [&](Index look) { return std::ranges::max(scores[look].by_class); };
    parallel_for(std::ssize(looks), 3e3 * static_cast<double>(looks.size()), [&](Index look) {
      const Index image = looks[look].image;
      if (looks[look].fit == Fit::cut) return;
      const bool cut = images[image].shape() != model.frame.size && best(look + 1) > best(look);
      const Index chosen = cut ? look + 1 : look;
      const Index filter = scores[chosen].best_filter;
      results[image] = {.label = model.scorer.filters()[filter].label,
                        .score = best(chosen),
                        .shift = shift_of(model, views[chosen], filter,
                                          cut ? model.frame.size : images[image].shape()),
                        .scores = std::move(scores[chosen].by_class)};
    });
  }
  return results;
}

}  // namespace corrfilt::classifier
