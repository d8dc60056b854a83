#include "detector/training/views.hpp"

#include "core/threads.hpp"
#include "detector/training/cutouts.hpp"
#include "detector/training/picture_kind.hpp"
#include "features/gradients.hpp"
#include "filters/clustering.hpp"
#include "image/placing.hpp"
#include "image/standardize.hpp"

namespace corrfilt::detector {
namespace {

constexpr Index cell = 4;
constexpr double cells_per_side = 12;
constexpr Shape plane = {20, 20};
/// Cut-outs lie in clutter that is magnified so much that it has hardly an edge.
constexpr double plain_backdrop = 64;

/// A cluster of less than this share of an even split is taken for mistakes.
constexpr double least_share = 0.15;

Image<float> view_of(const Example& example) {
  const double stretch = std::sqrt(example.box.height / example.box.width);
  const auto side = [](double cells) {
    return std::clamp<Index>(std::lround(cells), 4, plane.rows);
  };
  const Shape cells = {side(cells_per_side * stretch), side(cells_per_side / stretch)};
  const Image<float> pixels = cut_in_clutter(
      example, example.box, {cells.rows * cell, cells.columns * cell}, plain_backdrop);
  Image<float> view = copy_of(GradientMap({pixels, Bands::separate}, cell, whole(cells)).view());
  standardize(view);
  return recentred(view, plane);
}

}  // namespace

ViewSorter::ViewSorter(const ExampleSet& set) : set_(set), views_(set.examples.size()) {
  parallel_for(std::ssize(views_), [&](Index i) { views_[i] = view_of(set.examples[i]); });
}

std::vector<ExampleSet> ViewSorter::clusters(Index count) const {
  std::vector<filters::Cluster> clusters = filters::cluster_views(planes_of(views_), count);
  std::ranges::stable_sort(clusters, std::greater{}, [](const auto& one) { return one.size(); });
  const double least =
      least_share * static_cast<double>(views_.size()) / static_cast<double>(clusters.size());
  while (static_cast<double>(clusters.back().size()) < least) {
    clusters.front().insert(clusters.front().end(), clusters.back().begin(), clusters.back().end());
    clusters.pop_back();
  }
  const bool vary = set_.vary() || !is_white(set_.noise_share());
  std::vector<ExampleSet> sets;
  for (filters::Cluster& cluster : clusters) {
    std::ranges::sort(cluster);
    std::vector<Example> examples;
    for (const Index member : cluster) examples.push_back(set_.examples[member]);
    sets.push_back(gather(set_.label, std::move(examples)));
    sets.back().share = set_.share / static_cast<double>(clusters.size());
    sets.back().is_one_view = vary;
  }
  return sets;
}

}  // namespace corrfilt::detector
