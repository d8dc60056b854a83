#pragma once

#include <functional>
#include <memory>

#include "correlation/scan.hpp"
#include "detector/model.hpp"

namespace corrfilt::detector {

/// The surround reaches so many cells each way.
constexpr Index surround_reach = 56;

/// Scores a scene for a pattern that is no plain cosine: its filters' response, over the deviation
/// of the window or of the response around it.
class ResponseScanner {
 public:
  /// The pattern must outlive the scanner.
  explicit ResponseScanner(const Pattern& pattern);

  /// Gives no sink for a block that is to be skipped.
  using SinkMaker = std::function<std::unique_ptr<RowSink<float>>(const Rect& positions)>;
  /// Scores those that are `wanted` of all the scene's `positions`.
  void scan(const RowReader<float>& scene, const Rect& positions, const Rect& wanted, Index rim,
            const SinkMaker& make_sink) const;

 private:
  void scan_block(const RowReader<float>& scene, const Rect& positions, const Rect& core, Index rim,
                  const SinkMaker& make_sink) const;
  /// `pixels` are those of the positions in `region`, less their level.
  void score(const Image<float>& pixels, double deviation, const Rect& region,
             const Rect& positions, const Rect& block, RowSink<float>& sink) const;

  const Pattern* pattern_;
  FilterBank<float> bank_;
  std::vector<float> signs_;
};

/// The score of a standardised window, for a pattern that is normalised by it.
double window_score(const Pattern& pattern, const Image<float>& window);

}  // namespace corrfilt::detector
