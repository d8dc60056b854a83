#pragma once

#include <limits>
#include <span>
#include <vector>

#include "detector/model.hpp"
#include "detector/scan/search_area.hpp"

namespace corrfilt::detector {

/// Which of a scene's peaks are wanted.
struct Request {
  double threshold = 0;
  double max_overlap = DetectOptions{}.max_overlap;
  Index max_detections = std::numeric_limits<Index>::max();
  /// Calibration needs only the scores, and only of so many peaks.
  bool precise_boxes = true;
  Index most_peaks = std::numeric_limits<Index>::max();

  /// The least final score of a pattern's detections, before it is scaled by its gain.
  [[nodiscard]] double bar_for(const Pattern& pattern) const;
  /// How many of a pattern's peaks are followed up.
  [[nodiscard]] Index most_followed() const;
};

/// So many of a pattern's peaks below its bar are followed up, to report the best of them.
constexpr Index rejects_per_pattern = 4;

/// Pattern by pattern, best first.
void sort_by_peaks(std::vector<Candidate>& candidates);

struct Ranking {
  std::vector<Candidate*> reported;  ///< Best first. Of a window, all that may be reported.
  std::optional<double> best_rejected_score;
};

/// Sorts candidates by their final scores, and suppresses across all patterns unless they are
/// `apart` already. `area` is null if they are those of the whole scene.
Ranking rank(std::span<Candidate> candidates, std::span<const Pattern> patterns,
             const Request& request, bool apart, const SearchArea* area = nullptr);

Detections detections_of(const Ranking& ranking, const Request& request);

/// No peak or object further than this from a seam can overlap one of another window.
double seam_reach(std::span<const Pattern> patterns);

}  // namespace corrfilt::detector
