#include "classifier/design.hpp"

#include "filters/clustering.hpp"
#include "image/placing.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"
#include "image/taper.hpp"

namespace corrfilt::classifier {
namespace {

/// The filters fade towards their edges, which a shift takes out of the image first.
constexpr double taper_power = 0.5;
constexpr Index most_levelling_views = 64;

std::vector<Image<float>> raw_views(const Sample& sample, const Recipe& recipe) {
  return make_images(sample.size() * recipe.filters_per_cluster(), [&](Index i) {
    const Image<float>& pixels = *sample.pixels[i % sample.size()];
    if (i < sample.size()) return raw_view(pixels, recipe);
    return raw_view(turned(pixels, i < 2 * sample.size() ? recipe.turn : -recipe.turn), recipe);
  });
}

/// Sets the offsets from an even sample of the views of the classes that are present. No class has
/// more than an equal share of it, so that a large one does not set the offsets of all.
void level(Scorer& scorer, const std::vector<Design::ClassViews>& classes,
           const std::vector<Index>& present) {
  const Index taken = std::min(std::ssize(present), most_levelling_views);
  Planes views;
  std::vector<Index> labels;
  for (Index i = 0; i < taken; ++i) {
    const Index label = present[i * std::ssize(present) / taken];
    const Planes& own = classes[label].upright;
    const Index count = std::min(std::ssize(own), most_levelling_views / taken);
    for (Index j = 0; j < count; ++j) views.push_back(own[j * std::ssize(own) / count]);
    labels.resize(views.size(), label);
  }
  scorer.level(views, labels);
}

}  // namespace

Design::Design(const Sample& sample, const Recipe& recipe)
    : sample_(sample),
      recipe_(recipe),
      views_(raw_views(sample, recipe)),
      prefilter_(std::span(views_).first(sample.size()), recipe.alpha) {
  parallel_for(std::ssize(views_), [&](Index i) { views_[i] = prefilter_(views_[i]); });
}

std::vector<Design::ClassViews> Design::clustered(const std::vector<Index>& images) const {
  std::vector<std::vector<Index>> members(sample_.classes());
  for (const Index image : images) members[sample_.labels[image]].push_back(image);
  std::vector<ClassViews> classes(members.size());
  const auto cluster_class = [&](Index label) {
    const auto at_turn = [&](Index turn) {
      Planes views;
      for (const Index image : members[label])
        views.push_back(&views_[turn * sample_.size() + image]);
      return views;
    };
    ClassViews& own = classes[label];
    own.upright = at_turn(0);
    const auto clusters = filters::cluster_views(own.upright, recipe_.clusters);
    for (Index turn = 0; turn < recipe_.filters_per_cluster(); ++turn) {
      const Planes views = at_turn(turn);
      for (const filters::Cluster& cluster : clusters)
        own.means.push_back(filters::aligned_mean(views, cluster));
    }
  };
  // With few classes, the clustering of each keeps the threads busier.
  parallel_for(sample_.classes(), sample_.classes() >= 2 * available_threads() ? 1e9 : 0,
               cluster_class);
  return classes;
}

Scorer Design::filters(const std::vector<ClassViews>& classes,
                       const std::function<bool(Index)>& is_left_out) const {
  std::vector<Index> present;
  std::vector<ClassFilter> all;
  for (Index label = 0; label < std::ssize(classes); ++label) {
    if (is_left_out && is_left_out(label)) continue;
    present.push_back(label);
    for (const Image<float>& mean : classes[label].means)
      all.push_back({static_cast<std::size_t>(label), 0, mean});
  }
  Image<float> common(views_.front().shape(), views_.front().bands(), 0);
  for (std::size_t i = 0; i < present.size() && present.size() > 1 && recipe_.remove_common; ++i) {
    const Planes& views = classes[present[i]].upright;
    for (const Image<float>* view : views)
      add_scaled(common, *view, 1 / static_cast<double>(views.size() * present.size()));
  }
  const Shape cells = cell_grid(sample_.pixels.front()->shape(), recipe_.cell);
  const Image<float> taper = recentred(sine_taper(cells, taper_power), common.shape());
  parallel_for(std::ssize(all), static_cast<double>(all.size() * common.pixels().size()),
               [&](Index i) {
                 add_scaled(all[i].kernel, common, -1);
                 apply_taper(taper, all[i].kernel);
                 standardize(all[i].kernel);
               });
  Scorer scorer(std::move(all), sample_.classes());
  level(scorer, classes, present);
  return scorer;
}

}  // namespace corrfilt::classifier
