#include <cmath>
#include <corrfilt/evaluation.hpp>
#include <tuple>
#include <unordered_map>

#include "core/errors.hpp"
#include "detector/scan/suppression.hpp"

namespace corrfilt {
namespace {

using detector::centre_of;

/// How far a box reaches from its centre, across and down.
Point reach_of(const GroupedBox& object) {
  const Point half = {object.box.width / 2, object.box.height / 2};
  const double radius = object.angle == 0 ? 0 : std::hypot(half.x, half.y);
  return {std::max(half.x, radius), std::max(half.y, radius)};
}

/// Not negative if `found` hits `truth`, and the larger the better it fits.
double fit(const GroupedBox& found, const GroupedBox& truth, const EvaluationOptions& options) {
  const Detection detection = {.box = found.box, .angle = found.angle};
  const Detection object = {.box = truth.box, .angle = truth.angle};
  if (options.rule == HitRule::overlap)
    return detector::overlap(detection, object) - options.min_overlap;
  if (std::abs(found.box.width - truth.box.width) > truth.box.width / 4) return -1;
  const Point apart = detector::offset(object, detection);
  const double across = apart.x / truth.box.width;
  const double down = apart.y / truth.box.height;
  return 0.25 * 0.25 - (across * across + down * down);
}

void check_boxes(std::span<const GroupedBox> boxes, const char* name) {
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const Box& box = boxes[i].box;
    require(
        std::isfinite(box.x + box.y + box.width + box.height) && box.width > 0 && box.height > 0,
        name, " box ", i, " must be finite, with a positive width and height");
    require(std::isfinite(boxes[i].angle), name, " box ", i, " has an angle of ", boxes[i].angle,
            " but needs a finite one");
    require(!std::isnan(boxes[i].score), name, " box ", i,
            " has a score of NaN but needs a number");
  }
}

/// The true boxes of one group. Their centres are sorted into bands of rows, and across each band,
/// so that a detection looks only at those near it.
class Truth {
 public:
  void add(const GroupedBox& object) {
    const Point reach = reach_of(object);
    reach_ = {std::max(reach_.x, reach.x), std::max(reach_.y, reach.y)};
    entries_.push_back({{}, &object});
  }

  void sort() {
    for (Entry& entry : entries_) entry.place = place_of(centre_of(entry.object->box));
    std::ranges::sort(entries_, {}, [](const Entry& e) { return std::tie(e.place, e.object); });
  }

  /// Whether `found` hits one that is left, of which it takes the one that it fits best.
  bool claim(const GroupedBox& found, const EvaluationOptions& options) {
    const auto [x, y] = centre_of(found.box);
    const Point own = reach_of(found);
    const Place first = place_of({x - own.x - reach_.x, y - own.y - reach_.y});
    const Place last = place_of({x + own.x + reach_.x, y + own.y + reach_.y});
    Entry* best = nullptr;
    double best_fit = 0;
    for (auto entry = from(first); entry != entries_.end() && entry->place <= last;) {
      const auto [band, across] = entry->place;
      if (across < first.second) {
        entry = from({band, first.second});
      } else if (across > last.second) {
        entry = std::ranges::upper_bound(entries_, Place(band, HUGE_VAL), {}, &Entry::place);
      } else {
        const double value = entry->is_claimed ? -1 : fit(found, *entry->object, options);
        if (value >= best_fit) std::tie(best, best_fit) = std::pair(&*entry, value);
        ++entry;
      }
    }
    if (best != nullptr) best->is_claimed = true;
    return best != nullptr;
  }

 private:
  using Place = std::pair<double, double>;  // The band, and the column.

  struct Entry {
    Place place;
    const GroupedBox* object;
    bool is_claimed = false;
  };

  [[nodiscard]] Place place_of(Point point) const {
    return {std::floor(point.y / (4 * reach_.y)), point.x};
  }
  std::vector<Entry>::iterator from(Place place) {
    return std::ranges::lower_bound(entries_, place, {}, &Entry::place);
  }

  std::vector<Entry> entries_;
  Point reach_ = {1, 1};
};

double ratio(double part, Index all) { return all > 0 ? part / static_cast<double>(all) : 1; }

}  // namespace

Evaluation evaluate(std::span<const GroupedBox> found, std::span<const GroupedBox> truth,
                    const EvaluationOptions& options) {
  require(options.min_overlap > 0 && options.min_overlap <= 1, "min_overlap is ",
          options.min_overlap, " but must be above 0 and at most 1");
  check_boxes(found, "found");
  check_boxes(truth, "true");
  std::unordered_map<Index, Truth> groups;
  for (const GroupedBox& object : truth) groups[object.group].add(object);
  for (auto& group : groups) group.second.sort();
  std::vector<GroupedBox> ranked(found.begin(), found.end());
  std::ranges::stable_sort(ranked, std::greater{}, &GroupedBox::score);

  Evaluation result;
  double precisions = 0;
  for (const GroupedBox& detection : ranked) {
    const auto group = groups.find(detection.group);
    if (group != groups.end() && group->second.claim(detection, options)) {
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
