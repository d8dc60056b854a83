#pragma once

#include <functional>
#include <span>

#include "core/buffer.hpp"
#include "detector/scan/scanner.hpp"

namespace corrfilt::detector {

/// How many peaks below the bar a tile keeps, and the least score that is worth it.
struct RunnersUp {
  Index count = 24;
  float bar = 0;
};

/// Finds the positive peaks inside a tile's rim, holding only three rows of scores at a time. It
/// keeps all that reach `bar` and the best few that do not, and delivers them after the last row.
class PeakCollector final : public RowSink<float> {
 public:
  PeakCollector(const Rect& tile, const Rect& wanted, float bar,
                std::function<void(std::span<const ScanPeak>)> deliver, RunnersUp runners_up = {});

  float* place(Index y, float* /*scratch*/) override { return line(y); }
  void take(Index y, float* values) override;

 private:
  float* line(Index y) { return &lines_[y % 3 * stride_ + row_padding]; }
  void search_row(Index y);
  void drop_weakest_runners_up();

  Rect tile_;
  Rect own_;
  float bar_;
  std::size_t most_runners_up_;
  float runner_up_bar_;
  std::function<void(std::span<const ScanPeak>)> deliver_;
  Index count_;
  Index stride_;
  Buffer<float> lines_;
  Buffer<int> columns_;
  std::vector<ScanPeak> passed_;
  std::vector<ScanPeak> runners_up_;
};

}  // namespace corrfilt::detector
