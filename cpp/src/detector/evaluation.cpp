#include <cmath>
#include <corrfilt/evaluation.hpp>
#include <map>

#include "core/errors.hpp"
#include "core/geometry.hpp"

namespace corrfilt {
namespace {

/// Not negative if `found` hits `truth`, and the larger the better it fits.
double fit(const Box& found, const Box& truth, const EvaluationOptions& options) {
  if (options.rule == HitRule::overlap) return overlap(found, truth) - options.min_overlap;
  if (std::abs(found.width - truth.width) > truth.width / 4) return -1;
  const double across = (found.x + found.width / 2 - truth.x - truth.width / 2) / truth.width;
  const double down = (found.y + found.height / 2 - truth.y - truth.height / 2) / truth.height;
  return 0.25 * 0.25 - (across * across + down * down);
}

void check_boxes(std::span<const GroupedBox> boxes, const char* name) {
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const Box& box = boxes[i].box;
    require(
        std::isfinite(box.x + box.y + box.width + box.height) && box.width > 0 && box.height > 0,
        name, " box ", i, " must be finite, with a positive width and height");
    require(!std::isnan(boxes[i].score), name, " box ", i,
            " has a score of NaN but needs a number");
  }
}

/// The true boxes of one group that are not yet claimed, by their left edges.
struct Unclaimed {
  std::multimap<double, Box> boxes;
  double widest = 0;

  bool claim(const Box& found, const EvaluationOptions& options) {
    auto best = boxes.end();
    double best_fit = 0;
    const auto last = boxes.upper_bound(found.x + found.width);
    for (auto entry = boxes.lower_bound(found.x - widest); entry != last; ++entry) {
      if (const double value = fit(found, entry->second, options); value >= best_fit) {
        best = entry;
        best_fit = value;
      }
    }
    if (best == boxes.end()) return false;
    boxes.erase(best);
    return true;
  }
};

double ratio(double part, Index all) { return all > 0 ? part / static_cast<double>(all) : 1; }

}  // namespace

Evaluation evaluate(std::span<const GroupedBox> found, std::span<const GroupedBox> truth,
                    const EvaluationOptions& options) {
  require(options.min_overlap > 0 && options.min_overlap <= 1, "min_overlap is ",
          options.min_overlap, " but must be above 0 and at most 1");
  check_boxes(found, "found");
  check_boxes(truth, "true");
  std::map<Index, Unclaimed> groups;
  for (const GroupedBox& object : truth) {
    Unclaimed& group = groups[object.group];
    group.boxes.emplace(object.box.x, object.box);
    group.widest = std::max(group.widest, object.box.width);
  }
  std::vector<GroupedBox> ranked(found.begin(), found.end());
  std::ranges::stable_sort(ranked, std::greater{}, &GroupedBox::score);

  Evaluation result;
  double precisions = 0;
  for (const GroupedBox& detection : ranked) {
    if (groups[detection.group].claim(detection.box, options)) {
      ++result.hits;
      precisions += ratio(static_cast<double>(result.hits), result.hits + result.false_alarms);
    } else {
      ++result.false_alarms;
    }
    const auto so_far = static_cast<double>(result.hits);
    result.curve.push_back({detection.score, ratio(so_far, result.hits + result.false_alarms),
                            ratio(so_far, std::ssize(truth))});
  }
  const auto hits = static_cast<double>(result.hits);
  result.misses = std::ssize(truth) - result.hits;
  result.average_precision =
      truth.empty() && !found.empty() ? 0 : ratio(precisions, std::ssize(truth));
  result.precision = ratio(hits, std::ssize(found));
  result.recall = ratio(hits, std::ssize(truth));
  result.f1 = ratio(2 * hits, std::ssize(found) + std::ssize(truth));
  return result;
}

}  // namespace corrfilt
