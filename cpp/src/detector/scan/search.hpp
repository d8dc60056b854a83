#pragma once

#include <span>
#include <vector>

#include "detector/scan/alignment.hpp"
#include "detector/scan/finder.hpp"
#include "detector/scan/scanner.hpp"

namespace corrfilt::detector {

/// From a scene to its objects: scan, suppress, align, and suppress again across labels.
class Search final : public Finder {
 public:
  /// The patterns must outlive the search.
  explicit Search(std::span<const Pattern> patterns);

  [[nodiscard]] Index margin() const override;
  [[nodiscard]] std::vector<Candidate> candidates(const RowReader<float>& scene,
                                                  const SearchArea& area,
                                                  const Request& request) const override;
  [[nodiscard]] Detections merge(std::vector<Candidate> candidates,
                                 const Request& request) const override;

  [[nodiscard]] Detections operator()(const RowReader<float>& scene, const Request& request) const {
    return merge(candidates(scene, SearchArea(scene.shape()), request), request);
  }

  [[nodiscard]] const Scanner& scanner() const { return scanner_; }

 private:
  /// One pattern whose peaks keep their places needs no second suppression.
  [[nodiscard]] bool is_simple() const {
    return patterns_.size() == 1 && patterns_[0].scoring == Scoring::scan;
  }

  void align(const RowReader<float>& scene, std::span<Candidate* const> chosen) const;

  std::span<const Pattern> patterns_;
  Scanner scanner_;
  std::vector<Aligner> aligners_;
};

}  // namespace corrfilt::detector
