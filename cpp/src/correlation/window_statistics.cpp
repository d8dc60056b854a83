#include "correlation/window_statistics.hpp"

#include <bit>

namespace corrfilt {
namespace {

/// One over the length that a window from `start` shares with the visible span, or 0.
double share(Index start, Index length, Index visible_start, Index visible_end) {
  const Index seen = std::min(start + length, visible_end) - std::max(start, visible_start);
  return seen > 0 ? 1 / static_cast<double>(seen) : 0;
}

}  // namespace

template <Real T>
WindowStatistics<T>::WindowStatistics(const Tile<T>& tile, Shape window, const Options& options)
    : tile_(tile),
      window_(window),
      scale_(options.scale),
      kernel_(options.exacting ? kernels<WindowKernels<T>>().slide_in_double
                               : kernels<WindowKernels<T>>().slide),
      count_(round_up(tile.positions().columns, row_padding)),
      length_(tile.row_length()),
      ring_size_(static_cast<Index>(
          std::bit_ceil(static_cast<std::size_t>(window.columns + 3 * kernel_.rows)))),
      sums_(2 * tile.channels() * length_, 0),
      ring_(2 * (ring_size_ + kernel_.rows) * kernel_.rows),
      column_shares_(count_, 1 / static_cast<double>(window.columns)),
      lines_(2 * kernel_.rows * length_),
      energies_(kernel_.rows * count_) {
  const Rect& visible = tile.visible();
  if (options.with_means) {
    means_ = Buffer<T>(tile.channels() * kernel_.rows * count_);
    for (Index x = 0; x < count_; ++x) {
      column_shares_[x] = share(x, window.columns, visible.left, visible.right());
    }
  }
  if (options.mask != nullptr) {
    masked_.emplace(tile, *options.mask, options.scale);
    return;
  }
  for (Index channel = 0; channel < tile.channels(); ++channel) {
    for (Index y = visible.top; y < window.rows - 1; y += kernel_.rows) {
      kernel_.fill(slide_for(channel, y, window.rows - 1));
    }
  }
}

template <Real T>
Slide<T> WindowStatistics<T>::slide_for(Index channel, Index entering, Index end) {
  Slide<T> slide{};
  for (Index i = 0; i < kernel_.rows; ++i) {
    // Row -1 is blank.
    slide.entering[i] =
        tile_.row(channel, entering + i < end ? entering + i : -1, &lines_[i * length_]);
  }
  slide.level = tile_.level(channel);
  slide.scale = scale_;
  slide.has_gaps = tile_.has_gaps;
  slide.length = length_;
  slide.column_sums = &sums_[2 * channel * length_];
  return slide;
}

template <Real T>
void WindowStatistics<T>::compute_batch(Index top) {
  if (masked_) {
    for (Index i = 0; i < kernel_.rows; ++i) {
      masked_->compute(top + i, &energies_[i * count_],
                       means_.data() != nullptr ? &means_[i * count_] : nullptr,
                       kernel_.rows * count_);
    }
    return;
  }
  const Rect& visible = tile_.visible();
  WindowRows<T> rows{.row_shares = {},
                     .column_shares = column_shares_.data(),
                     .width = window_.columns,
                     .count = count_,
                     .ring = ring_.data(),
                     .ring_size = ring_size_,
                     .add = false,
                     .energies = energies_.data(),
                     .means = nullptr};
  for (Index i = 0; i < kernel_.rows; ++i) {
    rows.row_shares[i] = share(top + i, window_.rows, visible.top, visible.bottom());
  }
  for (Index channel = 0; channel < tile_.channels(); ++channel) {
    Slide<T> slide = slide_for(channel, top + window_.rows - 1, tile_.pixels().rows);
    for (Index i = 0; i < kernel_.rows; ++i) {
      slide.leaving[i] = tile_.row(channel, top + i - 1, &lines_[(kernel_.rows + i) * length_]);
    }
    rows.add = channel > 0;
    if (means_.data() != nullptr) rows.means = &means_[channel * kernel_.rows * count_];
    kernel_.slide(slide, rows);
  }
}

template class WindowStatistics<float>;
template class WindowStatistics<double>;

}  // namespace corrfilt
