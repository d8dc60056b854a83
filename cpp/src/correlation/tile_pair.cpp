#include "correlation/tile_pair.hpp"

namespace corrfilt {

template <Real T>
TilePair<T>::TilePair(std::span<Tile<T>> tiles, const TileTransforms<T>& transforms,
                      bool many_filters)
    : tiles_(tiles),
      transforms_(transforms),
      shape_(transforms.shape),
      channels_(tiles.front().channels()),
      row_stride_(complex_stride(shape_.columns)),
      column_stride_(complex_stride(shape_.rows)),
      lines_size_(fft_batch * std::max(row_stride_, column_stride_)),
      planes_(channels_ * shape_.rows * row_stride_),
      lines_(3 * lines_size_) {
  if (many_filters) kept_ = Buffer<T>(channels_ * shape_.columns * column_stride_);
  for (const Tile<T>& tile : tiles) {
    rows_in_ = std::max(rows_in_, round_up(tile.pixels().rows, fft_batch));
    rows_out_ = std::max(rows_out_, round_up(tile.positions().rows, fft_batch));
  }
  std::array<Extent<T>, 2> extents{};
  for (Index channel = 0; channel < channels_; ++channel) transform_rows(channel, extents);
  tiles.front().record(extents[0]);
  tiles.back().record(extents[tiles.size() - 1]);
  tiles.front().magnitude = tiles.back().magnitude =
      std::max(tiles.front().magnitude, tiles.back().magnitude);
}

template <Real T>
void TilePair<T>::transform_rows(Index channel, std::array<Extent<T>, 2>& extents) {
  // Each side has a scratch row and a blank one. Both hold the level wherever the tile has nothing.
  const Index width = shape_.columns;
  std::array<T, 2> levels{};
  Index length = 0;
  for (std::size_t side = 0; side < 2; ++side) {
    if (side < tiles_.size()) {
      levels[side] = tiles_[side].level(channel);
      length = std::max(length, tiles_[side].row_length());
    }
    std::fill_n(lines(1) + 2 * side * width, 2 * width, levels[side]);
  }
  const auto source = [&](std::size_t side, Index y) -> const T* {
    T* scratch = lines(1) + 2 * side * width;
    if (side >= tiles_.size() || y >= tiles_[side].pixels().rows) return scratch + width;
    tiles_[side].prefetch(channel, y);
    const T* row = tiles_[side].row(channel, y, scratch);
    if (row == scratch || tiles_[side].row_length() == length) return row;
    std::copy_n(row, tiles_[side].row_length(), scratch);
    return scratch;
  };

  if (length < width) std::fill_n(lines(0), fft_batch * row_stride_, T{0});
  for (Index top = 0; top < rows_in_; top += fft_batch) {
    for (Index i = 0; i < fft_batch; ++i) {
      const std::array<const T*, 2> rows = {source(0, top + i), source(1, top + i)};
      table_.centre_pair(rows.data(), levels.data(), length, lines(0) + i * row_stride_,
                         extents.data());
    }
    transforms_.rows_forward(lines(0), plane(channel) + top * row_stride_);
  }
  if (!transforms_.transposes())
    std::fill(plane(channel) + rows_in_ * row_stride_, plane(channel + 1), T{0});
}

template <Real T>
const T* TilePair<T>::column_spectra(Index channel, Index x, bool first_use) {
  T* spectra =
      kept_.data() != nullptr ? &kept_[(channel * shape_.columns + x) * column_stride_] : lines(1);
  if (!first_use) return spectra;
  if (!transforms_.transposes()) {
    transforms_.columns_forward(plane(channel) + 2 * x, spectra);
    return spectra;
  }
  table_.transpose(plane(channel) + 2 * x, row_stride_ / 2, rows_in_, fft_batch, lines(0),
                   column_stride_ / 2);
  for (Index i = 0; i < fft_batch && rows_in_ < shape_.rows; ++i) {
    T* column = lines(0) + i * column_stride_;
    std::fill(column + 2 * rows_in_, column + 2 * shape_.rows, T{0});
  }
  transforms_.columns_forward(lines(0), spectra);
  return spectra;
}

template <Real T>
void TilePair<T>::filter_columns(const FilterSpectra<T>& spectra, Index filter) {
  const Index height = shape_.rows;
  const Index width = shape_.columns;
  T* products = lines(channels_ == 1 ? 1 : 2);
  // Columns x and width - x use the same filter values, so they take turns.
  for (Index step = 0; step < width / fft_batch; ++step) {
    const Index near = step / 2 * fft_batch;
    const Index x = step % 2 == 0 ? near : width - fft_batch - near;
    const auto of_filter = [&](Index channel, Index column) {
      return spectra.column(filter, channel, column > width / 2 ? width - column : column);
    };
    if (filter > 0) {
      // A large bank streams from memory, which several channels at a time keep busy.
      for (Index i = 0; i < fft_batch; ++i) {
        table_.multiply_channels(
            {column_spectra(0, x + i, false), width * column_stride_, of_filter(0, x + i),
             spectra.channel_stride(), channels_, fft_batch * column_stride_},
            height, x + i > width / 2, products + i * column_stride_);
      }
    } else {
      for (Index channel = 0; channel < channels_; ++channel) {
        const T* values = column_spectra(channel, x, true);
        for (Index i = 0; i < fft_batch; ++i) {
          table_.multiply(values + i * column_stride_, of_filter(channel, x + i), height,
                          x + i > width / 2, channel > 0, products + i * column_stride_);
        }
      }
    }
    transforms_.columns_backward(products, lines(0));
    table_.transpose(lines(0), column_stride_ / 2, fft_batch, rows_out_, plane(0) + 2 * x,
                     row_stride_ / 2);
  }
}

template <Real T>
void TilePair<T>::correlate(const FilterSpectra<T>& spectra, Index filter, std::array<T, 2> addends,
                            std::array<RowSink<T>*, 2> sinks) {
  filter_columns(spectra, filter);
  const Index count = round_up(
      std::max(tiles_.front().positions().columns, tiles_.back().positions().columns), row_padding);
  const std::array<T*, 2> scratch = {lines(1), lines(1) + shape_.columns};
  for (Index top = 0; top < rows_out_; top += fft_batch) {
    transforms_.rows_backward(plane(0) + top * row_stride_, lines(0));
    for (Index y = top; y < top + fft_batch; ++y) {
      std::array<T*, 2> rows = scratch;
      for (std::size_t side = 0; side < tiles_.size(); ++side) {
        const Rect& own = tiles_[side].positions();
        if (y < own.rows && own.columns > count - row_padding)
          rows[side] = sinks[side]->place(y, rows[side]);
      }
      table_.split_pair(lines(0) + (y - top) * row_stride_, addends.data(), count, rows.data());
      for (std::size_t side = 0; side < tiles_.size(); ++side) {
        if (y < tiles_[side].positions().rows) sinks[side]->take(y, rows[side]);
      }
    }
  }
}

template class TilePair<float>;
template class TilePair<double>;

}  // namespace corrfilt
