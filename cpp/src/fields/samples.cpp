#include "fields/samples.hpp"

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
  void visit(Index run, const Task& task) const {
    for (Index piece = run * run_; piece < std::min(count_, (run + 1) * run_); ++piece) {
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
    : data_(std::move(data)), no_data_(std::numeric_limits<T>::quiet_NaN()) {
  if (no_data && std::abs(*no_data) < largest_sample<T>) no_data_ = static_cast<T>(*no_data);
  for (Index axis = std::ssize(data_.shape); axis-- > 0 && data_.shape.size() > 1;) {
    if (data_.shape[axis] > 1) continue;
    data_.shape.erase(data_.shape.begin() + axis);
    data_.strides.erase(data_.strides.begin() + axis);
  }
}

template <Real T>
RowReader<T> Samples<T>::reader(Index start, Index count) const {
  const auto* first = static_cast<const std::byte*>(data_.data);
  for (std::size_t axis = shape().size(); axis-- > 1; start /= shape()[axis])
    first += start % shape()[axis] * data_.strides[axis];
  ImageView line;
  line.data = first + start * data_.strides.front();
  line.type = data_.type;
  line.rows = 1;
  line.columns = count;
  line.column_stride = data_.strides.back();
  line.byte_swapped = data_.byte_swapped;
  return {line, Bands::separate};
}

template <Real T>
void Samples<T>::read_as_given(Index start, Index count, T* out) const {
  reader(start, count).read(0, 0, 0, count, out);
}

template <Real T>
void Samples<T>::read(Index start, Index count, T* out) const {
  kernels<FilterKernels<T>>().normalize(
      reader(start, count).view(0, 0, 0, count, out), static_cast<T>(levels_.offset),
      static_cast<T>(levels_.gain), no_data_, largest_sample<T>, count, out);
}

template <Real T>
void Samples<T>::read(const Region& region, Index index, T* out) const {
  const Index row = row_in(shape(), region, index);
  const Index length = shape().back();
  const Index end = region.corner.back() + region.shape.back();
  const Index left = std::clamp<Index>(region.corner.back(), 0, length - 1);
  const Index inside = std::min(end, length) - left;
  if (inside < length && shape().size() > 1) {
    const auto ahead = row_in(shape(), region, index + rows_ahead) * length + left;
    reader(ahead, inside).prefetch(0, 0, 0, std::min(inside, piece_length / 8));
  }
  for (Index x = region.corner.back(); x < end;) {
    const Index count = std::min(end - x, length - wrap(x, length));
    const bool backwards = wrap(x, 2 * length) >= length;
    read(row * length + mirrored(backwards ? x + count - 1 : x, length), count, out);
    if (backwards) std::reverse(out, out + count);
    x += count;
    out += count;
  }
}

template <Real T>
void Samples<T>::for_each_piece(const std::function<void(Index, Index)>& task) const {
  const Pieces pieces(shape());
  parallel_for(pieces.runs(), [&](Index run) { pieces.visit(run, task); });
}

template <Real T>
auto Samples<T>::survey() const -> Survey {
  using Range = typename FilterKernels<T>::Range;
  constexpr Range nothing = {0, 0, largest_sample<T>, -largest_sample<T>};
  const Pieces pieces(shape());
  std::vector<Range> ranges(pieces.runs(), nothing);
  parallel_for(pieces.runs(), [&](Index run) {
    Buffer<T> values(piece_length);
    Range range = nothing;
    pieces.visit(run, [&](Index start, Index count) {
      read(start, count, values.data());
      kernels<FilterKernels<T>>().survey(values.data(), count, range);
    });
    ranges[run] = range;
  });
  Range all = nothing;
  for (const Range& range : ranges) {
    all = {all.total + range.total, all.count + range.count, std::min(all.least, range.least),
           std::max(all.greatest, range.greatest)};
  }
  if (all.count == 0) return {};
  const double mean = all.total / static_cast<double>(all.count);
  return {all.count, std::clamp<double>(mean, all.least, all.greatest), all.least, all.greatest};
}

template class Samples<float>;
template class Samples<double>;

}  // namespace corrfilt::fields
