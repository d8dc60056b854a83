#include "detector/training/scene_trials.hpp"

#include <cmath>

#include "core/threads.hpp"
#include "detector/scan/search.hpp"

namespace corrfilt::detector {
namespace {

/// A part reaches so many cells from its example, or so many of the object's sides if that is more.
constexpr Index reach_cells = 128;
constexpr Index reach_sides = 3;
/// No box that is found in a part reaches so many of those sides past it.
constexpr Index most_growth = 3;
constexpr Index most_peaks = 60;
/// A box of a few pixels may be off by so many.
constexpr double slack = 2;

bool is_on(const Box& found, const Box& truth) {
  const auto is_near = [](double corner, double side, double own_corner, double own_side) {
    const double allowed = std::max(own_side / 4, std::min(own_side / 2, 6.0) + slack);
    return std::abs(corner + side / 2 - own_corner - own_side / 2) <= allowed;
  };
  return is_near(found.x, found.width, truth.x, truth.width) &&
         is_near(found.y, found.height, truth.y, truth.height);
}

}  // namespace

void SceneResults::add(const SceneResults& more) {
  hits.insert(hits.end(), more.hits.begin(), more.hits.end());
  const auto middle = others.scores.insert(others.scores.end(), more.others.scores.begin(),
                                           more.others.scores.end());
  std::ranges::inplace_merge(others.scores, middle, std::greater{});
  others.megapixels += more.others.megapixels;
}

double SceneResults::average_precision() const {
  std::vector<double> sorted = hits;
  std::ranges::sort(sorted, std::greater{});
  double total = 0;
  for (std::size_t i = 0; i < sorted.size() && sorted[i] > 0; ++i) {
    const auto wrong =
        std::ranges::upper_bound(others.scores, sorted[i], std::greater{}) - others.scores.begin();
    total += static_cast<double>(i + 1) / static_cast<double>(i + 1 + wrong);
  }
  return total / static_cast<double>(sorted.size());
}

SceneResults try_in_scenes(std::span<const Pattern> patterns, std::span<const Example> examples,
                           const TrainingData& data) {
  const Search search(patterns);
  const Shape size = patterns.front().size;
  const Index reach = std::max(reach_cells, reach_sides * std::max(size.rows, size.columns));
  std::vector<SceneResults> parts(examples.size());
  parallel_for(std::ssize(examples), [&](Index i) {
    const RowReader<float>& image = examples[i].image;
    const Box& box = examples[i].box;
    const Index scene = examples[i].scene;
    const Rect centre = {std::lround(box.y + box.height / 2), std::lround(box.x + box.width / 2), 0,
                         0};
    const Rect part = intersection(centre.grown(reach), whole(image.shape()));
    const Image<float> pixels = image.copy(part);
    SceneResults& result = parts[i];
    result.hits = {0};
    result.others.megapixels = static_cast<double>(area(part.shape())) / 1e6;
    std::vector<Box> near;
    const Rect reached = part.grown(std::max(size.rows, size.columns) * most_growth);
    std::ranges::copy_if(data.boxes[scene], std::back_inserter(near), [&](const Box& other) {
      return !intersection(enclosing(other).grown(1), reached).empty();
    });
    const Request request{.precise_boxes = false, .most_peaks = most_peaks};
    for (Detection found : search({pixels, Bands::separate}, request).objects) {
      found.box.x += static_cast<double>(part.left);
      found.box.y += static_cast<double>(part.top);
      if (is_on(found.box, box)) {
        result.hits[0] = std::max(result.hits[0], found.score);
      } else if (std::ranges::none_of(
                     near, [&](const Box& other) { return overlap(found.box, other) > 0; })) {
        result.others.scores.push_back(found.score);
      }
    }
  });
  SceneResults all;
  for (const SceneResults& part : parts) all.add(part);
  return all;
}

}  // namespace corrfilt::detector
