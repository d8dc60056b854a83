#include "correlation/exact_windows.hpp"

#include <cmath>
#include <limits>

#include "core/buffer.hpp"
#include "correlation/window_kernels.hpp"

namespace corrfilt {

template <Real T>
const Image<T>& ExactWindows<T>::pixels() {
  if (pixels_) return *pixels_;
  Image<T>& copy =
      pixels_.emplace(Shape{tile_.pixels().rows, tile_.row_length()}, tile_.channels());
  for (Index channel = 0; channel < copy.bands(); ++channel) {
    for (Index y = 0; y < copy.rows(); ++y) {
      const T* row = tile_.row(channel, y, copy.row(y, channel));
      if (row != copy.row(y, channel)) std::copy_n(row, copy.columns(), copy.row(y, channel));
    }
  }
  return copy;
}

template <Real T>
bool ExactWindows<T>::is_gap(Index y, Index x) {
  const Image<T>& values = pixels_ ? *pixels_ : pixels();
  bool gap = false;
  for (Index channel = 0; channel < values.bands(); ++channel) {
    gap |= !(std::abs(values(y, x, channel) - tile_.level(channel)) <= largest_pixel<T>);
  }
  return gap;
}

template <Real T>
void ExactWindows<T>::find_gaps_for(Index y) {
  const Index count = tile_.positions().columns;
  if (rows_searched_ == 0) {
    last_gaps_ = Buffer<std::int32_t>(count, -1);
    line_ = Buffer<T>(tile_.row_length());
  }
  const auto next_gap = kernels<WindowKernels<T>>().next_gap;
  const Index length = tile_.row_length();
  for (; rows_searched_ < y + window_.rows; ++rows_searched_) {
    for (Index channel = 0; channel < tile_.channels(); ++channel) {
      const T* row = tile_.row(channel, rows_searched_, line_.data());
      const T level = tile_.level(channel);
      Index marked = 0;
      for (Index x = next_gap(row, level, 0, length); x < length;
           x = next_gap(row, level, x, length)) {
        const Index first = std::clamp(x - window_.columns + 1, marked, count);
        do {
          ++x;
        } while (x < length && !(std::abs(row[x] - level) <= largest_pixel<T>));
        marked = std::min(x, count);
        std::fill(last_gaps_.data() + first, last_gaps_.data() + marked, rows_searched_);
      }
    }
  }
}

template <Real T>
void ExactWindows<T>::mark_gaps(Index y, T* values) {
  find_gaps_for(y);
  const std::int32_t* last_gaps = last_gaps_.data();
  const auto top = static_cast<std::int32_t>(y);
  const Index count = tile_.positions().columns;
#pragma omp simd
  for (Index x = 0; x < count; ++x)
    values[x] = last_gaps[x] >= top ? std::numeric_limits<T>::quiet_NaN() : values[x];
}

template <Real T>
T ExactWindows<T>::smallest_step() const {
  const auto& table = kernels<WindowKernels<T>>();
  const Rect& visible = tile_.visible();
  Buffer<T> scratch(2 * tile_.row_length());
  T step = largest_pixel<T>;
  for (Index channel = 0; channel < tile_.channels() && !visible.empty(); ++channel) {
    const T* above = nullptr;
    for (Index y = visible.top; y < visible.bottom(); ++y) {
      const T* row = tile_.row(channel, y, &scratch[y % 2 * tile_.row_length()]) + visible.left;
      step = table.smallest_step(row, row + 1, visible.columns - 1, step);
      if (above != nullptr) step = table.smallest_step(row, above, visible.columns, step);
      above = row;
    }
  }
  return step;
}

template <Real T>
bool ExactWindows<T>::is_flat(const Rect& part) {
  if (!steps_across_ || !steps_down_) {
    const auto steps = [&values = pixels()](Index down, Index across) {
      const Shape pairs = {values.rows() - down, values.columns() - across};
      return SummedArea<std::uint32_t>(pairs, 1, [&](Index y, Index x, Index) {
        bool differs = false;
        for (Index channel = 0; channel < values.bands(); ++channel) {
          differs |= values(y, x, channel) != values(y + down, x + across, channel);
        }
        return differs;
      });
    };
    steps_across_ = steps(0, 1);
    steps_down_ = steps(1, 0);
  }
  return steps_across_->over({part.top, part.left, part.rows, part.columns - 1}) == 0 &&
         steps_down_->over({part.top, part.left, part.rows - 1, part.columns}) == 0;
}

template class ExactWindows<float>;
template class ExactWindows<double>;

}  // namespace corrfilt
