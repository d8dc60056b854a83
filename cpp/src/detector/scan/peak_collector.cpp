#include "detector/scan/peak_collector.hpp"

#include <utility>

#include "correlation/parabola.hpp"
#include "correlation/peak_kernels.hpp"

namespace corrfilt::detector {
namespace {

constexpr float least_score = 1e-3F;

/// Two tiles round differently, so on their seam each could take the other's score for the higher.
constexpr float rounding_slack = 5e-5F;

/// A sample is at least this share of the top that is interpolated from it.
constexpr float least_sample_share = 0.8F;

}  // namespace

PeakCollector::PeakCollector(const Rect& tile, const Rect& wanted, float bar,
                             std::function<void(std::span<const ScanPeak>)> deliver,
                             RunnersUp runners_up)
    : tile_(tile),
      own_(intersection(tile.grown(-1), wanted).moved(-tile.top, -tile.left)),
      bar_(std::max(bar, least_score)),
      most_runners_up_(runners_up.count),
      runner_up_bar_(std::max(runners_up.bar, least_score)),
      deliver_(std::move(deliver)),
      count_(round_up(tile.columns, row_padding)),
      stride_(count_ + 2 * row_padding),
      lines_(3 * stride_, 0),
      columns_(count_) {}

void PeakCollector::take(Index y, float* values) {
  if (values != line(y)) std::copy_n(values, count_, line(y));
  if (y - 1 >= own_.top && y - 1 < own_.bottom()) search_row(y - 1);
  if (y < tile_.rows - 1) return;
  drop_weakest_runners_up();
  passed_.insert(passed_.end(), runners_up_.begin(), runners_up_.end());
  deliver_(passed_);
}

void PeakCollector::search_row(Index y) {
  const float* above = line(y - 1);
  const float* row = line(y);
  const float* below = line(y + 1);
  const Index count = kernels<PeakKernels<float>>().local_maxima(
      above, row, below, count_, std::min(runner_up_bar_, least_sample_share * bar_),
      rounding_slack, columns_.data());
  for (const Index x : std::span(columns_.data(), count)) {
    if (x < own_.left || x >= own_.right()) continue;
    const Vertex down = parabola_top(above[x], row[x], below[x]);
    const Vertex across = parabola_top(row[x - 1], row[x], row[x + 1]);
    const double top =
        std::min({row[x] + down.rise + across.rise, 1.0 * row[x] / least_sample_share, 1.0});
    const ScanPeak peak = {top, static_cast<double>(tile_.top + y) + down.offset,
                           static_cast<double>(tile_.left + x) + across.offset};
    (peak.score >= bar_ ? passed_ : runners_up_).push_back(peak);
  }
  if (runners_up_.size() >= 2 * most_runners_up_) drop_weakest_runners_up();
}

void PeakCollector::drop_weakest_runners_up() {
  if (runners_up_.size() <= most_runners_up_) return;
  std::ranges::nth_element(runners_up_, runners_up_.begin() + static_cast<Index>(most_runners_up_),
                           std::greater{}, &ScanPeak::score);
  runner_up_bar_ = static_cast<float>(runners_up_[most_runners_up_].score);
  runners_up_.resize(most_runners_up_);
}

}  // namespace corrfilt::detector
