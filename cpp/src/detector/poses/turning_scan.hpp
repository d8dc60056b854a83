#pragma once

#include "detector/poses/proposals.hpp"
#include "detector/scan/scanner.hpp"

namespace corrfilt::detector {

/// For a pattern whose filter cannot be turned: turns and scales the scene instead, block by block,
/// and scans that. Its scores are final.
class TurningScan final : public Proposer {
 public:
  /// Both must outlive the scan.
  TurningScan(const Pattern& pattern, const PoseGrid& grid);

  [[nodiscard]] std::vector<Proposal> scan(const RowReader<float>& scene, const SearchArea& area,
                                           const Rect& part, double bar) const override;
  [[nodiscard]] Index margin() const override;

 private:
  /// Some of the scene as it is seen at one pose, in pixels from the scene's origin.
  struct Block {
    int angle;
    int scale;
    Rect part;
  };

  [[nodiscard]] std::vector<Proposal> scan_block(const RowReader<float>& scene, const Block& block,
                                                 double bar) const;

  const Pattern& pattern_;
  const PoseGrid& grid_;
  Scanner scanner_;
  Index border_;  ///< Around a block, in whole cells' pixels.
};

}  // namespace corrfilt::detector
