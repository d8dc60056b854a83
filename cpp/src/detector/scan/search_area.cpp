#include "detector/scan/search_area.hpp"

#include <cmath>

namespace corrfilt::detector {

Rect SearchArea::cells(Index cell) const {
  const Index top = ceil_div(part_.top, cell);
  const Index left = ceil_div(part_.left, cell);
  return {top, left, ceil_div(part_.bottom(), cell) - top, ceil_div(part_.right(), cell) - left};
}

bool SearchArea::is_open(const Rect& pixels) const {
  if (!mask_) return true;
  const Rect seen = intersection(pixels, masked_).moved(-masked_.top, -masked_.left);
  if (seen.empty()) return false;
  const Index step = mask_->column_stride;
  for (Index y = seen.top; y < seen.bottom(); ++y) {
    const auto* row =
        static_cast<const std::uint8_t*>(mask_->data) + y * mask_->row_stride + seen.left * step;
    std::uint8_t any = 0;
    if (step == 1) {
#pragma omp simd reduction(| : any)
      for (Index x = 0; x < seen.columns; ++x) any |= row[x];
    } else {
      for (Index x = 0; x < seen.columns; ++x) any |= row[x * step];
    }
    if (any != 0) return true;
  }
  return false;
}

bool SearchArea::is_open(const Box& box) const {
  if (!mask_) return true;
  const auto pixel = [](double start, double side, Index count) {
    return std::clamp<Index>(std::lround(start + std::floor(side / 2)), 0, count - 1);
  };
  return is_open(
      Rect{pixel(box.y, box.height, scene_.rows), pixel(box.x, box.width, scene_.columns), 1, 1});
}

bool SearchArea::is_near_seam(const Box& box, double reach) const {
  const auto near = [reach](double centre, Index first, Index end, Index count) {
    return (first > 0 && centre - reach < static_cast<double>(first)) ||
           (end < count && centre + reach > static_cast<double>(end));
  };
  return near(box.y + box.height / 2, part_.top, part_.bottom(), scene_.rows) ||
         near(box.x + box.width / 2, part_.left, part_.right(), scene_.columns);
}

}  // namespace corrfilt::detector
