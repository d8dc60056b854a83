#include "correlation/tile_pair.hpp"

#include <vector>

#include "core/threads.hpp"

namespace corrfilt {
namespace {

/// Calls work(share, first, end) for even shares of `count` steps.
template <class Work>
void in_shares(Index shares, Index count, Index points, Work work) {
  parallel_for(shares, 0.5 * static_cast<double>(points), [&](Index share) {
    work(share, count * share / shares, count * (share + 1) / shares);
  });
}

}  // namespace

template <Real T>
TilePair<T>::Transforms::Transforms(Shape transform)
    : shape(transform),
      rows_forward(row_transform<T>(FftKind::forward, shape.columns)),
      rows_backward(row_transform<T>(FftKind::backward, shape.columns)),
      columns_forward(transposes() ? row_transform<T>(FftKind::forward, shape.rows)
                                   : columns_to_rows<T>(FftKind::forward, shape.rows, fft_batch,
                                                        complex_stride(shape.columns),
                                                        complex_stride(shape.rows))),
      columns_backward(row_transform<T>(FftKind::backward, shape.rows)) {}

template <Real T>
TilePair<T>::TilePair(PairedRows<T>& rows, const Transforms& transforms,
                      const FilterSpectra<T>& filters)
    : rows_(rows),
      transforms_(transforms),
      filters_(filters),
      shares_(available_threads()),
      shape_(transforms.shape),
      row_stride_(complex_stride(shape_.columns)),
      column_stride_(complex_stride(shape_.rows)),
      rows_in_(round_up(rows.pixels().rows, fft_batch)),
      rows_out_(round_up(rows.positions().rows, fft_batch)),
      planes_(rows.channels() * shape_.rows * row_stride_) {
  if (filters.size() > 1) kept_ = Buffer<T>(rows.channels() * shape_.columns * column_stride_);
  std::vector<PairedRows<T>> others;
  for (Index share = 1; share < shares_; ++share) others.emplace_back(rows.tiles());
  in_shares(shares_, rows_in_ / fft_batch, rows.channels() * area(shape_),
            [&](Index share, Index first, Index end) {
              transform_rows(share == 0 ? rows : others[share - 1], first * fft_batch,
                             end * fft_batch);
            });
  for (PairedRows<T>& other : others) other.record_extents();
  rows.record_extents();
  for (Index channel = 0; channel < rows.channels() && !transforms.transposes(); ++channel)
    std::fill(plane(channel) + rows_in_ * row_stride_, plane(channel + 1), T{0});
}

template <Real T>
void TilePair<T>::transform_rows(PairedRows<T>& rows, Index first, Index end) {
  Buffer<T> lines(fft_batch * row_stride_);
  for (Index i = 0; i < fft_batch; ++i) {
    T* line = &lines[i * row_stride_];
    std::fill(line + 2 * rows.pixels().columns, line + 2 * shape_.columns, T{0});
  }
  for (Index channel = 0; channel < rows.channels(); ++channel) {
    for (Index top = first; top < end; top += fft_batch) {
      for (Index i = 0; i < fft_batch; ++i) rows.read(channel, top + i, &lines[i * row_stride_]);
      transforms_.rows_forward(lines.data(), plane(channel) + top * row_stride_);
    }
  }
}

template <Real T>
void TilePair<T>::transform_columns(Index channel, Index x, T* scratch, T* spectra) {
  if (!transforms_.transposes()) {
    transforms_.columns_forward(plane(channel) + 2 * x, spectra);
    return;
  }
  table_.transpose(plane(channel) + 2 * x, row_stride_ / 2, rows_in_, fft_batch, scratch,
                   column_stride_ / 2);
  for (Index i = 0; i < fft_batch && rows_in_ < shape_.rows; ++i) {
    T* column = scratch + i * column_stride_;
    std::fill(column + 2 * rows_in_, column + 2 * shape_.rows, T{0});
  }
  transforms_.columns_forward(scratch, spectra);
}

template <Real T>
void TilePair<T>::filter_columns(Index filter, Index first_step, Index end_step) {
  const Index channels = rows_.channels();
  const Index batch_size = fft_batch * column_stride_;
  // These stay in the first-level cache.
  Buffer<T> lines(3 * batch_size);
  T* scratch = lines.data();
  T* fresh = scratch + batch_size;
  T* products = channels == 1 ? fresh : fresh + batch_size;
  const Index kept_stride = shape_.columns * column_stride_;
  for (Index step = first_step; step < end_step; ++step) {
    // Columns x and width - x use the same filter values, so they take turns.
    const Index near = step / 2 * fft_batch;
    const Index x = step % 2 == 0 ? near : shape_.columns - fft_batch - near;
    T* kept = filters_.size() > 1 ? &kept_[x * column_stride_] : nullptr;
    for (Index channel = 0; channel < channels && filter == 0; ++channel) {
      T* spectra = kept != nullptr ? kept + channel * kept_stride : fresh;
      transform_columns(channel, x, scratch, spectra);
      filters_.multiply(0, {.values = spectra, .channel = channel, .line = x, .lines = fft_batch},
                        products);
    }
    if (filter > 0) {
      filters_.multiply(filter,
                        {.values = kept,
                         .channels = channels,
                         .channel_stride = kept_stride,
                         .line = x,
                         .lines = fft_batch},
                        products);
    }
    transforms_.columns_backward(products, scratch);
    table_.transpose(scratch, column_stride_ / 2, fft_batch, rows_out_, plane(0) + 2 * x,
                     row_stride_ / 2);
  }
}

template <Real T>
void TilePair<T>::correlate(Index filter, const typename PairedRows<T>::Outlets& outlets) {
  in_shares(shares_, shape_.columns / fft_batch, area(shape_),
            [&](Index, Index first, Index end) { filter_columns(filter, first, end); });
  Buffer<T> lines(fft_batch * row_stride_);
  for (Index top = 0; top < rows_out_; top += fft_batch) {
    transforms_.rows_backward(plane(0) + top * row_stride_, lines.data());
    for (Index i = 0; i < fft_batch; ++i) rows_.deliver(top + i, &lines[i * row_stride_], outlets);
  }
}

template class TilePair<float>;
template class TilePair<double>;

}  // namespace corrfilt
