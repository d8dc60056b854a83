#include "detector/scan/ranking.hpp"

#include <tuple>

#include "detector/scan/suppression.hpp"

namespace corrfilt::detector {
namespace {

/// To report the best few of every peak, so many times as many are followed up, and so many more.
constexpr Index spare_factor = 8;
constexpr Index spare_peaks = 256;

/// A box that is only placed after the ranking is ranked where the scan found it.
Detection ranked(const Candidate& candidate, const Pattern& pattern) {
  Detection detection = candidate.object;
  if (pattern.scoring == Scoring::scan) detection.box = candidate.peak.box;
  return detection;
}

Shape largest_extent(std::span<const Candidate> candidates) {
  double rows = 1;
  double columns = 1;
  for (const Candidate& candidate : candidates) {
    const Box& box = candidate.object.box;
    const double diagonal = candidate.object.angle == 0 ? 0 : std::hypot(box.width, box.height);
    rows = std::max({rows, box.height, diagonal});
    columns = std::max({columns, box.width, diagonal});
  }
  return {std::lround(std::ceil(rows)), std::lround(std::ceil(columns))};
}

}  // namespace

double Request::bar_for(const Pattern& pattern) const {
  // Just under the threshold, so that rounding cannot cost a peak that meets it exactly.
  return rescale_coefficient(std::clamp(threshold, 0.0, 1.0), 1 / pattern.gain) - 1e-6;
}

Index Request::most_followed() const {
  const bool few_of_all = threshold <= 0 && max_detections < most_peaks / (2 * spare_factor);
  return few_of_all ? spare_factor * max_detections + spare_peaks : most_peaks;
}

void sort_by_peaks(std::vector<Candidate>& candidates) {
  const auto before = [](const Candidate& first, const Candidate& second) {
    const Detection& a = first.peak;
    const Detection& b = second.peak;
    return std::tie(a.label, b.score, a.box.y, a.box.x, a.angle) <
           std::tie(b.label, a.score, b.box.y, b.box.x, b.angle);
  };
  if (!std::ranges::is_sorted(candidates, before)) std::ranges::sort(candidates, before);
}

double seam_reach(std::span<const Pattern> patterns) {
  Index reach = 0;
  for (const Pattern& pattern : patterns)
    reach = std::max(reach, std::max(pattern.size.rows, pattern.size.columns) + 6 * pattern.cell);
  return static_cast<double>(reach + 16);
}

Ranking rank(std::span<Candidate> candidates, std::span<const Pattern> patterns,
             const Request& request, bool apart, const SearchArea* area) {
  std::vector<Candidate*> order;
  for (Candidate& candidate : candidates) order.push_back(&candidate);
  std::ranges::stable_sort(order, std::greater{},
                           [](const Candidate* candidate) { return candidate->object.score; });

  Ranking ranking;
  Suppression suppression(largest_extent(candidates), request.max_overlap);
  const double reach = seam_reach(patterns);
  Index certain = 0;
  for (Candidate* candidate : order) {
    const Detection detection = ranked(*candidate, patterns[candidate->peak.label]);
    const bool in_doubt =
        area != nullptr && (!candidate->is_settled || area->is_near_seam(detection.box, reach));
    const Suppression::Fate unopposed =
        in_doubt ? Suppression::Fate::undecided : Suppression::Fate::kept;
    const Suppression::Fate fate = apart ? unopposed : suppression.offer(detection, in_doubt);
    if (fate == Suppression::Fate::dropped) continue;
    if (detection.score < request.threshold) {
      ranking.best_rejected_score = detection.score;
      break;
    }
    if (certain < request.max_detections) ranking.reported.push_back(candidate);
    if (fate == Suppression::Fate::kept) ++certain;
  }
  return ranking;
}

Detections detections_of(const Ranking& ranking, const Request& request) {
  Detections found{.objects = {},
                   .threshold = request.threshold,
                   .best_rejected_score = ranking.best_rejected_score};
  for (const Candidate* candidate : ranking.reported) found.objects.push_back(candidate->object);
  return found;
}

}  // namespace corrfilt::detector
