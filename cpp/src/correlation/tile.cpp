#include "correlation/tile.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace corrfilt {
namespace {

constexpr Index most_kept_bytes = 300 << 10;
/// Converting so many pixels takes about as long as fetching one from memory.
constexpr Index prefetched_pixels = 3072;
/// Such an image is in the cache, or soon all there.
constexpr Index cached_pixels = 1 << 14;

}  // namespace

template <Real T>
Tile<T>::Tile(const RowReader<T>& image, const Rect& positions, Shape window, Outside outside,
              TileLevel level)
    : image_(&image),
      positions_(positions),
      pixels_(covered(positions, window).shape()),
      visible_(intersection(whole(pixels_), image.held().moved(-positions.top, -positions.left))),
      outside_(outside) {
  if (level == TileLevel::zero || visible_.empty()) return;
  for (Index channel = 0; channel < channels(); ++channel)
    levels_.push_back(typical_value(channel));
}

template <Real T>
T Tile<T>::typical_value(Index channel) const {
  constexpr Index grid = 3;
  std::array<T, grid * grid> samples{};
  auto end = samples.begin();
  for (Index i = 0; i < grid * grid; ++i) {
    const Index y = visible_.top + (2 * (i / grid) + 1) * visible_.rows / (2 * grid);
    const Index x = visible_.left + (2 * (i % grid) + 1) * visible_.columns / (2 * grid);
    image_->read(channel, positions_.top + y, positions_.left + x, 1, &*end);
    if (std::abs(*end) <= largest_pixel<T>) ++end;
  }
  if (end == samples.begin()) return 0;
  const auto middle = samples.begin() + (end - samples.begin()) / 2;
  std::nth_element(samples.begin(), middle, end);
  return *middle;
}

template <Real T>
const T* Tile<T>::read_row(Index channel, Index y, T* scratch) const {
  const Index length = row_length();
  const T blank = outside_ == Outside::zero ? 0 : level(channel);
  if (y < visible_.top || y >= visible_.bottom() || visible_.empty()) {
    std::fill_n(scratch, length, blank);
    return scratch;
  }
  // Where the image goes on, it supplies the padding too.
  const Index end = std::min(length, image_->held().right() - positions_.left);
  if (visible_.left == 0 && end == length) {
    return image_->view(channel, positions_.top + y, positions_.left, length, scratch);
  }
  std::fill_n(scratch, visible_.left, blank);
  image_->read(channel, positions_.top + y, positions_.left + visible_.left, end - visible_.left,
               scratch + visible_.left);
  std::fill(scratch + end, scratch + length, level(channel));
  std::fill(scratch + end, scratch + std::max(end, pixels_.columns), blank);
  return scratch;
}

template <Real T>
void Tile<T>::keep_rows() {
  const Index size = channels() * (visible_.rows + 1) * row_length();
  const bool as_they_are = image_->is_in_place() && visible_.left == 0 &&
                           positions_.left + row_length() <= image_->held().right();
  if (as_they_are || size * Index{sizeof(T)} > most_kept_bytes) return;
  Buffer<T> rows(size);
  T* out = rows.data();
  for (Index channel = 0; channel < channels(); ++channel) {
    for (Index y = visible_.top; y <= visible_.bottom(); ++y, out += row_length()) {
      prefetch(channel, y);
      read_row(channel, y, out);
    }
  }
  kept_ = std::move(rows);
}

template <Real T>
void Tile<T>::prefetch(Index channel, Index y) const {
  if (kept_.data() != nullptr || visible_.empty() || area(image_->shape()) <= cached_pixels) return;
  const Index ahead = y + ceil_div(prefetched_pixels, visible_.columns);
  for (Index row = y == visible_.top ? y + 1 : ahead; row <= ahead; ++row) {
    if (row < visible_.top || row >= visible_.bottom()) return;
    image_->prefetch(channel, positions_.top + row, positions_.left + visible_.left,
                     visible_.columns);
  }
}

template <Real T>
void Tile<T>::record(const Extent<T>& extent) {
  magnitude = std::max(magnitude, std::ranges::max(extent.magnitude));
  has_gaps = has_gaps || std::ranges::max(extent.gaps) > 0;
}

template class Tile<float>;
template class Tile<double>;

}  // namespace corrfilt
