#include "detector/scan/search.hpp"

#include <tuple>

#include "core/threads.hpp"
#include "detector/scan/suppression.hpp"

namespace corrfilt::detector {
namespace {

using Fate = Suppression::Fate;

/// The least share of its final score that a peak has in the scan. Tiny objects gain most by
/// alignment; a coarse cell was chosen so that it loses little.
double least_scan_share(const Pattern& pattern) {
  if (pattern.scoring == Scoring::scan) return 1;
  return pattern.cell == 1 ? 0.7 : 0.8;
}

double bar_for(const Pattern& pattern, const Request& request) {
  return least_scan_share(pattern) * request.bar_for(pattern);
}

/// Offered one pattern's peaks best first, picks those to follow up.
class Shortlist {
 public:
  Shortlist(const Pattern& pattern, const Request& request, bool simple)
      : bar_(bar_for(pattern, request)),
        room_(pattern.normalization == ScoreScale::surround ? 3 : 0),
        suppression_(whole(pattern.size).grown(room_).shape(), request.max_overlap),
        rejects_(simple ? 1 : rejects_per_pattern),
        places_(request.most_followed()) {}

  [[nodiscard]] bool is_full() const { return rejects_ == 0 || places_ == 0; }

  Fate offer(Detection peak, bool near_seam) {
    const auto room = static_cast<double>(room_);
    const Box& box = peak.box;
    peak.box = {box.x - room, box.y - room, box.width + 2 * room, box.height + 2 * room};
    const Fate fate = suppression_.offer(peak, near_seam);
    if (fate == Fate::kept) count(peak);
    return fate;
  }

  void count(const Detection& kept) {
    --places_;
    if (kept.score < bar_) --rejects_;
  }

 private:
  double bar_;
  Index room_;  ///< A spot that is larger than most has several peaks.
  Suppression suppression_;
  Index rejects_;
  Index places_;
};

}  // namespace

Search::Search(std::span<const Pattern> patterns)
    : patterns_(patterns), scanner_(patterns), aligners_(patterns.begin(), patterns.end()) {}

Index Search::margin() const {
  Index margin = 0;
  for (const Pattern& pattern : patterns_) {
    const Index side =
        std::max({pattern.size.rows, pattern.size.columns, pattern.kernel.rows() * pattern.cell,
                  pattern.kernel.columns() * pattern.cell});
    // The cells to spare are for a peak's neighbours, and for how far aligning moves it.
    margin = std::max(margin, side / 2 + (halo_of(pattern) + 4) * pattern.cell + 8);
  }
  return margin;
}

void Search::align(const RowReader<float>& scene, std::span<Candidate* const> chosen) const {
  double nanoseconds = 0;
  for (const Candidate* candidate : chosen)
    nanoseconds += 3 * (candidate->peak.box.width * candidate->peak.box.height + 1000);
  parallel_for(std::ssize(chosen), nanoseconds,
               [&](Index i) { aligners_[chosen[i]->peak.label].refine(scene, chosen[i]->object); });
}

std::vector<Candidate> Search::candidates(const RowReader<float>& scene, const SearchArea& area,
                                          const Request& request) const {
  std::vector<double> bars;
  for (const Pattern& pattern : patterns_) bars.push_back(bar_for(pattern, request));
  std::vector<std::vector<ScanPeak>> all_peaks = scanner_.peaks(scene, bars, area);

  // The order is total, because tiles deliver their peaks in any order.
  const auto worse = [](const ScanPeak& a, const ScanPeak& b) {
    return std::tie(a.score, b.row, b.column) < std::tie(b.score, a.row, a.column);
  };
  const double reach = seam_reach(patterns_);
  std::vector<Candidate> found;
  for (std::size_t i = 0; i < patterns_.size(); ++i) {
    std::vector<ScanPeak> peaks = std::move(all_peaks[i]);
    std::ranges::make_heap(peaks, worse);
    for (Shortlist list(patterns_[i], request, is_simple()); !peaks.empty() && !list.is_full();
         peaks.pop_back()) {
      std::ranges::pop_heap(peaks, worse);
      const auto [score, row, column] = peaks.back();
      const Detection peak = {patterns_[i].box_at(row, column), score, i};
      const Fate fate = list.offer(peak, area.is_near_seam(peak.box, reach));
      if (fate != Fate::dropped)
        found.push_back({{peak.box, score, patterns_[i].label}, peak, fate == Fate::kept});
    }
  }

  // Where aligning sets the score, it comes before the ranking. Other peaks wait until it is known
  // which of them may be reported.
  const auto keeps_score = [&](const Candidate* candidate) {
    return patterns_[candidate->peak.label].scoring == Scoring::scan;
  };
  std::vector<Candidate*> chosen;
  for (Candidate& candidate : found) {
    if (!keeps_score(&candidate)) chosen.push_back(&candidate);
  }
  const bool all_aligned = chosen.size() == found.size();
  align(scene, chosen);
  for (Candidate& candidate : found) {
    candidate.object.score =
        rescale_coefficient(candidate.object.score, patterns_[candidate.peak.label].gain);
  }
  if (request.precise_boxes && !all_aligned) {
    chosen = rank(found, patterns_, request, is_simple(), &area).reported;
    std::erase_if(chosen, std::not_fn(keeps_score));
    align(scene, chosen);
  }
  return found;
}

Detections Search::merge(std::vector<Candidate> candidates, const Request& request) const {
  sort_by_peaks(candidates);
  std::vector<Shortlist> lists;
  for (const Pattern& pattern : patterns_) lists.emplace_back(pattern, request, is_simple());
  std::vector<Candidate> kept;
  for (const Candidate& candidate : candidates) {
    Shortlist& list = lists[candidate.peak.label];
    if (list.is_full()) continue;
    // Whatever overlaps a settled peak was dropped in its window.
    if (candidate.is_settled) list.count(candidate.peak);
    if (candidate.is_settled || list.offer(candidate.peak, false) == Fate::kept)
      kept.push_back(candidate);
  }
  return detections_of(rank(kept, patterns_, request, is_simple()), request);
}

}  // namespace corrfilt::detector
