#include "fields/samples.hpp"

#include <atomic>
#include <cmath>
#include <limits>

#include "fields/kernels.hpp"

namespace corrfilt::fields {
namespace {

/// Rasters mark no-data with the extremes of float and double, and sums must not overflow.
template <class T>
constexpr T largest_sample = T(1e35);

constexpr Index rows_ahead = 6;
constexpr Index piece_length = 4096;
constexpr Index samples_per_task = Index{1} << 16;

/// The array's pieces of rows, in runs whose bounds do not depend on the number of threads.
class Pieces {
 public:
  explicit Pieces(const Extents& shape)
      : length_(shape.back()),
        across_(ceil_div(length_, piece_length)),
        count_(volume(shape) / length_ * across_),
        run_(samples_per_task / std::min(length_, piece_length)) {}

  [[nodiscard]] Index runs() const { return ceil_div(count_, run_); }

  template <class Task>
  void visit(Index run, Index every, const Task& task) const {
    for (Index piece = run * run_; piece < std::min(count_, (run + 1) * run_); piece += every) {
      const Index x = piece % across_ * piece_length;
      task(piece / across_ * length_ + x, std::min(piece_length, length_ - x));
    }
  }

 private:
  Index length_;
  Index across_;
  Index count_;
  Index run_;
};

ArrayView without_single_axes(ArrayView data) {
  for (Index axis = std::ssize(data.shape); axis-- > 0 && data.shape.size() > 1;) {
    if (data.shape[axis] > 1) continue;
    data.shape.erase(data.shape.begin() + axis);
    data.strides.erase(data.strides.begin() + axis);
  }
  return data;
}

Index common_row_stride(const ArrayView& data) {
  return std::accumulate(data.strides.begin(), data.strides.end() - 1, Index{0},
                         [](Index a, Index b) { return std::gcd(a, b); });
}

ImageView first_row(const ArrayView& data) {
  ImageView row;
  row.data = data.data;
  row.type = data.type;
  row.rows = 1;
  row.columns = data.shape.back();
  row.row_stride = common_row_stride(data);
  row.column_stride = data.strides.back();
  row.byte_swapped = data.byte_swapped;
  return row;
}

}  // namespace

ArrayView::ArrayView(const ImageView& image)
    : data(image.data),
      type(image.type),
      shape{image.rows, image.columns},
      strides{image.row_stride, image.column_stride},
      byte_swapped(image.byte_swapped) {
  if (image.bands == 1) return;
  shape.push_back(image.bands);
  strides.push_back(image.band_stride);
}

void require_samples(const ArrayView& data) {
  require(!data.shape.empty() && std::ssize(data.shape) <= most_axes, "data has ",
          data.shape.size(), " axes but must have from 1 to ", most_axes);
  require(data.strides.size() == data.shape.size(), "data has ", data.strides.size(),
          " strides but must have one for each of its ", data.shape.size(), " axes");
  require_volume(data.shape, "data");
  require(data.data != nullptr, "data is a null pointer but must point to samples");
}

template <Real T>
Samples<T>::Samples(ArrayView data, std::optional<double> no_data)
    : data_(without_single_axes(std::move(data))),
      reader_(first_row(data_), Bands::separate),
      row_steps_(data_.strides.begin(), data_.strides.end() - 1),
      no_data_(std::numeric_limits<T>::quiet_NaN()) {
  if (no_data && std::abs(*no_data) < largest_sample<T>) no_data_ = static_cast<T>(*no_data);
  for (Index& step : row_steps_) step /= std::max<Index>(common_row_stride(data_), 1);
}

template <Real T>
auto Samples<T>::locate(Index start) const -> Place {
  if (row_steps_.empty()) return {0, start};
  Place place = {0, start % shape().back()};
  start /= shape().back();
  for (std::size_t axis = row_steps_.size(); axis-- > 1; start /= shape()[axis])
    place.row += start % shape()[axis] * row_steps_[axis];
  place.row += start * row_steps_.front();
  return place;
}

template <Real T>
void Samples<T>::read_as_given(Index start, Index count, T* out) const {
  const auto [row, column] = locate(start);
  reader_.read(0, row, column, count, out);
}

template <Real T>
void Samples<T>::read(Place place, Index count, T* out) const {
  kernels<FilterKernels<T>>().normalize(
      reader_.view(0, place.row, place.column, count, out), static_cast<T>(levels_.offset),
      static_cast<T>(levels_.gain), no_data_, largest_sample<T>, count, out);
}

template <Real T>
void Samples<T>::read(Index start, Index count, T* out) const {
  read(locate(start), count, out);
}

template <Real T>
void Samples<T>::read(const Region& region, Index index, T* out) const {
  const Index length = shape().back();
  const auto row_at = [&](Index i) { return locate(row_in(shape(), region, i) * length).row; };
  const Index start = region.corner.back();
  const Index end = start + region.shape.back();
  const Index left = std::max<Index>(start, 0);
  const Index right = std::min(end, length);
  if (right - left < length && shape().size() > 1)
    reader_.prefetch(0, row_at(index + rows_ahead), left, std::min(right - left, piece_length / 8));
  const Index row = row_at(index);
  read({row, left}, right - left, out + (left - start));

  // What is mirrored has mostly just been read.
  const auto outside = [&](Index x) {
    const Index source = mirrored(x, length);
    if (source >= left && source < right) {
      out[x - start] = out[source - start];
    } else {
      read({row, source}, 1, out + (x - start));
    }
  };
  for (Index x = start; x < left; ++x) outside(x);
  for (Index x = right; x < end; ++x) outside(x);
}

template <Real T>
void Samples<T>::for_each_piece(const std::function<void(Index, Index)>& task) const {
  const Pieces pieces(shape());
  parallel_for(pieces.runs(), [&](Index run) { pieces.visit(run, 1, task); });
}

template <Real T>
auto Samples<T>::survey(Index every) const -> Survey {
  using Range = typename FilterKernels<T>::Range;
  constexpr Range nothing = {0, 0, largest_sample<T>, -largest_sample<T>};
  const Pieces pieces(shape());
  std::vector<Range> ranges(pieces.runs(), nothing);
  std::atomic<Index> visited = 0;
  parallel_for(pieces.runs(), [&](Index run) {
    Buffer<T> values(piece_length);
    Range range = nothing;
    Index samples = 0;
    pieces.visit(run, every, [&](Index start, Index count) {
      read(start, count, values.data());
      kernels<FilterKernels<T>>().survey(values.data(), count, range);
      samples += count;
    });
    visited += samples;
    ranges[run] = range;
  });
  Range all = nothing;
  for (const Range& range : ranges) {
    all = {all.total + range.total, all.count + range.count, std::min(all.least, range.least),
           std::max(all.greatest, range.greatest)};
  }
  if (all.count == 0) return {};
  const double mean = all.total / static_cast<double>(all.count);
  return {all.count, visited - all.count, std::clamp<double>(mean, all.least, all.greatest),
          all.least, all.greatest};
}

template class Samples<float>;
template class Samples<double>;

}  // namespace corrfilt::fields
