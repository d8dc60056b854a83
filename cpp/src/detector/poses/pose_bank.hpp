#pragma once

#include <vector>

#include "correlation/filter_bank.hpp"
#include "correlation/window_mask.hpp"
#include "detector/poses/posed_filter.hpp"
#include "detector/poses/proposals.hpp"

namespace corrfilt::detector {

/// Scans with a filter for each pose. Poses share their features and forward transforms, and those
/// that cover much the same cells share their windows' deviations too.
class PoseBank final : public Proposer {
 public:
  /// The pattern must outlive the bank. It keeps its spectra if they fit in `bytes`.
  PoseBank(const Pattern& pattern, const PosedFilter& filter, const PoseGrid& grid, double bytes);

  [[nodiscard]] std::vector<Proposal> scan(const RowReader<float>& scene, const SearchArea& area,
                                           const Rect& part, double bar) const override;
  [[nodiscard]] Index margin() const override;

 private:
  struct Member {
    int angle;
    int scale;
    std::size_t support = 0;
  };

  /// Poses on one grid of cells, ordered by their supports.
  struct Group {
    Index cell;
    std::vector<Member> members;
    std::vector<WindowMask<float>> supports;
    FilterBank<float> bank;
  };

  [[nodiscard]] Group make_group(const PosedFilter& filter, const PoseGrid& grid, Index cell,
                                 std::vector<Member> members) const;
  [[nodiscard]] std::vector<Proposal> scan_block(const Group& group, const FilterBank<float>& bank,
                                                 const Tiling& tiling,
                                                 const RowReader<float>& scene, const Rect& block,
                                                 float bar) const;

  const Pattern& pattern_;
  bool is_gradients_;
  bool keeps_spectra_;
  std::vector<Group> groups_;
};

}  // namespace corrfilt::detector
