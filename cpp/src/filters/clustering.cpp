#include "filters/clustering.hpp"

#include <numeric>
#include <utility>

#include "core/threads.hpp"
#include "image/placing.hpp"
#include "image/standardize.hpp"

namespace corrfilt::filters {
namespace {

constexpr Index most_rounds = 8;

/// Which centre each view is most like, and how like.
struct Assignment {
  explicit Assignment(Index views) : centres(views), likeness(views, -2) {}

  void offer(Index centre, const float* heights) {
    for (std::size_t view = 0; view < centres.size(); ++view) {
      if (heights[view] <= likeness[view]) continue;
      likeness[view] = heights[view];
      centres[view] = centre;
    }
  }

  [[nodiscard]] std::vector<Cluster> clusters(Index count) const {
    Cluster order(centres.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](Index view) { return likeness[view]; });
    std::vector<Cluster> all(count);
    for (const Index view : order) all[centres[view]].push_back(view);
    std::erase(all, Cluster{});
    return all;
  }

  std::vector<Index> centres;
  std::vector<float> likeness;
};

}  // namespace

std::vector<Cluster> cluster_views(const Planes& views, Index count) {
  const Index size = std::ssize(views);
  Assignment nearest(size);
  if (count >= size) {
    std::iota(nearest.centres.begin(), nearest.centres.end(), 0);
    return nearest.clusters(size);
  }
  // Each seed is the view least like those before it, so that rare views get a cluster too.
  const PlaneBank bank(views);
  for (Index centre = 0; centre < count; ++centre) {
    const Index seed = std::ranges::min_element(nearest.likeness) - nearest.likeness.begin();
    nearest.offer(centre, bank.heights({views[seed]}).row(0));
  }
  // Small clusters settle at once: each view is much of its own cluster's mean.
  for (Index round = 0; round < std::min(most_rounds, size / count / 2); ++round) {
    const std::vector<Cluster> clusters = nearest.clusters(count);
    std::vector<Image<float>> means(clusters.size());
    parallel_for(std::ssize(means), [&](Index i) { means[i] = aligned_mean(views, clusters[i]); });
    const Image<float> heights = bank.heights(planes_of(means));
    const Assignment before = std::exchange(nearest, Assignment(size));
    for (Index centre = 0; centre < heights.rows(); ++centre)
      nearest.offer(centre, heights.row(centre));
    if (nearest.centres == before.centres) break;
  }
  return nearest.clusters(count);
}

Image<float> aligned_mean(const Planes& views, const Cluster& cluster) {
  Image<float> mean = *views[cluster.front()];
  if (cluster.size() == 1) return mean;
  const PlaneBank first({views[cluster.front()]});
  for (const Index member : std::span(cluster).subspan(1)) {
    const Peak place = first.peak(*views[member], 0);
    add_scaled(mean, rolled(*views[member], -std::lround(place.row), -std::lround(place.column)),
               1);
  }
  standardize(mean);
  return mean;
}

}  // namespace corrfilt::filters
