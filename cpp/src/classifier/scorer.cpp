#include "classifier/scorer.hpp"

#include <limits>

#include "core/statistics.hpp"
#include "core/threads.hpp"

namespace corrfilt::classifier {
namespace {

/// Some filters answer well to anything. Each loses this share of its lead over the others.
constexpr double offset_share = 0.75;

Planes kernels_of(const std::vector<ClassFilter>& filters) {
  Planes kernels;
  for (const ClassFilter& filter : filters) kernels.push_back(&filter.kernel);
  return kernels;
}

}  // namespace

Scorer::Scorer(std::vector<ClassFilter> filters, Index classes)
    : filters_(std::move(filters)), classes_(classes), bank_(kernels_of(filters_)) {}

void Scorer::level(const Planes& views, std::span<const Index> labels) {
  const Image<float> heights = bank_.heights(views);
  std::vector<double> means(filters_.size());
  for (Index i = 0; i < bank_.size(); ++i) {
    double count = 0;
    for (Index view = 0; view < heights.rows(); ++view) {
      if (labels[view] == static_cast<Index>(filters_[i].label)) continue;
      means[i] += heights(view, i);
      ++count;
    }
    if (count == 0) return;
    means[i] /= count;
  }
  const double usual = sum(means.data(), bank_.size()) / static_cast<double>(bank_.size());
  for (Index i = 0; i < bank_.size(); ++i) filters_[i].offset = offset_share * (means[i] - usual);
}

std::vector<Scores> Scorer::operator()(const Planes& views) const {
  const Image<float> heights = bank_.heights(views);
  std::vector<Scores> all(views.size());
  parallel_for(heights.rows(), static_cast<double>(heights.pixels().size()), [&](Index view) {
    Scores& scores = all[view];
    double best = -std::numeric_limits<double>::infinity();
    scores.by_class.assign(classes_, best);
    for (Index i = 0; i < bank_.size(); ++i) {
      const double score = heights(view, i) - filters_[i].offset;
      double& of_class = scores.by_class[filters_[i].label];
      if (score <= of_class) continue;
      of_class = score;
      if (score <= best) continue;
      best = score;
      scores.best_filter = i;
    }
  });
  return all;
}

}  // namespace corrfilt::classifier
