#pragma once

#include <span>
#include <vector>

#include "detector/alignment.hpp"
#include "detector/scanner.hpp"

namespace corrfilt::detector {

/// From a scene to its objects: scan, suppress, align, and suppress again across labels.
class Search {
 public:
  /// The patterns must outlive the search.
  explicit Search(std::span<const Pattern> patterns);

  struct Request {
    double threshold = 0;
    double max_overlap = DetectOptions{}.max_overlap;
    Index max_detections = std::numeric_limits<Index>::max();
    /// Calibration needs only the scores, and only of so many peaks.
    bool precise_boxes = true;
    Index most_peaks = std::numeric_limits<Index>::max();
  };

  [[nodiscard]] Detections operator()(const RowReader<float>& scene, const Request& request) const;

  [[nodiscard]] const Scanner& scanner() const { return scanner_; }

 private:
  [[nodiscard]] std::vector<Detection> survivors(std::size_t index, double bar,
                                                 std::vector<Candidate> peaks,
                                                 const Request& request) const;

  std::span<const Pattern> patterns_;
  Scanner scanner_;
  std::vector<Aligner> aligners_;
};

}  // namespace corrfilt::detector
