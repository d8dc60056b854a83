#include "correlation/paired_rows.hpp"

namespace corrfilt {

template <Real T>
PairedRows<T>::PairedRows(std::span<Tile<T>> tiles) : tiles_(tiles) {
  for (const Tile<T>& tile : tiles) {
    pixels_ = {std::max(pixels_.rows, tile.pixels().rows),
               std::max(pixels_.columns, tile.row_length())};
    positions_ = {std::max(positions_.rows, tile.positions().rows),
                  std::max(positions_.columns, tile.positions().columns)};
  }
  lines_ = Buffer<T>(2 * pixels_.columns);
}

template <Real T>
const T* PairedRows<T>::source(std::size_t side, Index channel, Index y) {
  T* line = &lines_[static_cast<Index>(side) * pixels_.columns];
  const Tile<T>& tile = side == 0 ? tiles_.front() : tiles_.back();
  Index length = 0;
  if (side < tiles_.size() && y < tile.pixels().rows) {
    tile.prefetch(channel, y);
    const T* row = tile.row(channel, y, line);
    length = tile.row_length();
    if (length == pixels_.columns) return row;
    if (row != line) std::copy_n(row, length, line);
  }
  std::fill(line + length, line + pixels_.columns, tile.level(channel));
  return line;
}

template <Real T>
void PairedRows<T>::read(Index channel, Index y, T* pairs) {
  const std::array rows = {source(0, channel, y), source(1, channel, y)};
  const std::array levels = {tiles_.front().level(channel), tiles_.back().level(channel)};
  table_.centre_pair(rows.data(), levels.data(), pixels_.columns, pairs, extents_.data());
}

template <Real T>
void PairedRows<T>::record_extents() {
  Tile<T>& first = tiles_.front();
  Tile<T>& second = tiles_.back();
  first.record(extents_[0]);
  second.record(extents_[tiles_.size() - 1]);
  first.magnitude = second.magnitude = std::max(first.magnitude, second.magnitude);
}

template <Real T>
void PairedRows<T>::deliver(Index y, const T* pairs, const Outlets& outlets) {
  const Index count = round_up(positions_.columns, row_padding);
  std::array<T*, 2> rows = {lines_.data(), &lines_[pixels_.columns]};
  for (std::size_t side = 0; side < tiles_.size(); ++side) {
    const Rect& own = tiles_[side].positions();
    if (y < own.rows && own.columns > count - row_padding)
      rows[side] = outlets.sinks[side]->place(y, rows[side]);
  }
  table_.split_pair(pairs, outlets.addends.data(), count, rows.data());
  for (std::size_t side = 0; side < tiles_.size(); ++side) {
    if (y < tiles_[side].positions().rows) outlets.sinks[side]->take(y, rows[side]);
  }
}

template class PairedRows<float>;
template class PairedRows<double>;

}  // namespace corrfilt
