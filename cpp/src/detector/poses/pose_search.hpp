#pragma once

#include <memory>
#include <vector>

#include "detector/poses/pose_grid.hpp"
#include "detector/scan/finder.hpp"

namespace corrfilt::detector {

/// Finds objects at any of a range of angles and scales: scan a grid of poses, thin the peaks out,
/// follow each to its best pose, and suppress.
class PoseSearch final : public Finder {
 public:
  PoseSearch(const Model& model, const PoseRanges& ranges);
  ~PoseSearch() override;

  [[nodiscard]] const PoseRanges& ranges() const { return ranges_; }
  /// The patterns that are searched, with rates and thresholds that allow for the search.
  [[nodiscard]] const Model& model() const { return model_; }

  [[nodiscard]] Index margin() const override;
  [[nodiscard]] std::vector<Candidate> candidates(const RowReader<float>& scene,
                                                  const SearchArea& area,
                                                  const Request& request) const override;
  [[nodiscard]] Detections merge(std::vector<Candidate> candidates,
                                 const Request& request) const override;

 private:
  class PatternSearch;

  /// Sorts candidates by pattern and peak, and drops those that are not to be followed up.
  void shortlist(std::vector<Candidate>& candidates, const Request& request) const;

  PoseRanges ranges_;
  Model model_;
  std::vector<std::unique_ptr<PatternSearch>> searches_;
};

/// The last few searches of one model. Safe to share among threads.
class RecentSearches {
 public:
  std::shared_ptr<const PoseSearch> get(const Model& model, const PoseRanges& ranges);

 private:
  std::vector<std::shared_ptr<const PoseSearch>> searches_;  ///< Latest first.
};

}  // namespace corrfilt::detector
