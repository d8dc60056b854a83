#include "detector/search.hpp"

#include <tuple>

#include "core/threads.hpp"
#include "detector/suppression.hpp"

namespace corrfilt::detector {
namespace {

/// Peaks of each label below the threshold that are followed up, to report the best of them.
constexpr Index rejects_per_label = 4;

/// To report the best few of every peak, so many times as many are followed up, and so many more.
constexpr Index spare_factor = 8;
constexpr Index spare_peaks = 256;

/// The least share of its final score that a peak has in the scan. Tiny objects gain most by
/// alignment; a coarse cell was chosen so that it loses little.
double least_scan_share(const Pattern& pattern) {
  if (pattern.scoring == Scoring::scan) return 1;
  return pattern.cell == 1 ? 0.7 : 0.8;
}

}  // namespace

Search::Search(std::span<const Pattern> patterns)
    : patterns_(patterns), scanner_(patterns), aligners_(patterns.begin(), patterns.end()) {}

std::vector<Detection> Search::survivors(std::size_t index, double bar,
                                         std::vector<Candidate> peaks,
                                         const Request& request) const {
  const Pattern& pattern = patterns_[index];
  // The order is total, because tiles deliver their peaks in any order.
  const auto worse = [](const Candidate& a, const Candidate& b) {
    return std::tie(a.score, b.row, b.column) < std::tie(b.score, a.row, a.column);
  };
  std::ranges::make_heap(peaks, worse);
  // A spot that is larger than most has several peaks.
  const Index room = pattern.normalization == ScoreScale::surround ? 3 : 0;
  const auto margin = static_cast<double>(room);
  Suppression suppression(whole(pattern.size).grown(room).shape(), request.max_overlap);
  std::vector<Detection> kept;
  const Index most_rejects =
      patterns_.size() > 1 || pattern.scoring != Scoring::scan ? rejects_per_label : 1;
  const bool few_of_all = bar <= 0 && request.max_detections < std::ssize(peaks);
  const Index most =
      few_of_all ? spare_factor * request.max_detections + spare_peaks : request.most_peaks;
  for (Index rejects = 0; !peaks.empty() && rejects < most_rejects && std::ssize(kept) < most;
       peaks.pop_back()) {
    std::ranges::pop_heap(peaks, worse);
    const Candidate& peak = peaks.back();
    const Box box = pattern.box_at(peak.row, peak.column);
    const Box claimed = {box.x - margin, box.y - margin, box.width + 2 * margin,
                         box.height + 2 * margin};
    if (!suppression.keep(claimed, pattern.label)) continue;
    kept.push_back({box, peak.score, index});
    if (peak.score < bar) ++rejects;
  }
  return kept;
}

Detections Search::operator()(const RowReader<float>& scene, const Request& request) const {
  std::vector<double> bars;
  for (const Pattern& pattern : patterns_) {
    // Just under the threshold, so that rounding cannot cost a peak that meets it exactly.
    const double bar =
        rescale_coefficient(std::clamp(request.threshold, 0.0, 1.0), 1 / pattern.gain) - 1e-6;
    bars.push_back(least_scan_share(pattern) * bar);
  }
  std::vector<std::vector<Candidate>> peaks = scanner_.peaks(scene, bars);
  std::vector<Detection> found;  // Until the end, their `label` is the index of a pattern.
  Shape largest;
  for (std::size_t i = 0; i < patterns_.size(); ++i) {
    const std::vector<Detection> kept = survivors(i, bars[i], std::move(peaks[i]), request);
    found.insert(found.end(), kept.begin(), kept.end());
    largest = {std::max(largest.rows, patterns_[i].size.rows),
               std::max(largest.columns, patterns_[i].size.columns)};
  }

  // Where aligning sets the score, it comes before the ranking. Other peaks wait until it is known
  // which of them are reported.
  const auto align = [&](std::vector<Detection>& detections, bool rescored) {
    std::vector<Detection*> chosen;
    for (Detection& detection : detections) {
      if ((patterns_[detection.label].scoring != Scoring::scan) == rescored)
        chosen.push_back(&detection);
    }
    parallel_for(std::ssize(chosen),
                 3.0 * static_cast<double>(std::ssize(chosen) * (area(largest) + 1000)),
                 [&](Index i) { aligners_[chosen[i]->label].refine(scene, *chosen[i]); });
  };
  align(found, true);
  for (Detection& detection : found) {
    detection.score = rescale_coefficient(detection.score, patterns_[detection.label].gain);
  }
  std::ranges::stable_sort(found, std::greater{}, &Detection::score);

  Detections result{.objects = {}, .threshold = request.threshold, .best_rejected_score = {}};
  Suppression suppression(largest, request.max_overlap);
  for (const Detection& detection : found) {
    if ((patterns_.size() > 1 || patterns_[0].scoring != Scoring::scan) &&
        !suppression.keep(detection.box, patterns_[detection.label].label))
      continue;
    if (detection.score < request.threshold) {
      result.best_rejected_score = detection.score;
      break;
    }
    if (std::ssize(result.objects) < request.max_detections) result.objects.push_back(detection);
  }
  if (request.precise_boxes) align(result.objects, false);
  for (Detection& detection : result.objects) detection.label = patterns_[detection.label].label;
  return result;
}

}  // namespace corrfilt::detector
