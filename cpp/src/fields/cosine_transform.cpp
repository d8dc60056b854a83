#include "fields/cosine_transform.hpp"

#include <cstring>
#include <limits>

#include "correlation/kernels.hpp"
#include "fields/axis.hpp"
#include "fields/kernels.hpp"

namespace corrfilt::fields {
namespace {

/// The side of the squares of complex numbers that are transposed.
constexpr Index square = 8;
/// Short lines are transformed together, up to so many complex numbers and lines.
constexpr Index batch_points = 2048;
constexpr Index most_batch_lines = 64;
/// A strip of columns should stay in the second cache.
constexpr Index strip_bytes = 512 << 10;
constexpr Index samples_per_task = Index{1} << 14;
constexpr Index least_slabs = 8;
/// Fewer strips of columns would leave a thread idle on a small image.
constexpr Index least_strips = 4;
constexpr Index rows_ahead = 16;
constexpr double nanoseconds_per_sample = 2;

}  // namespace

template <Real T>
class CosineTransform<T>::AxisTransform {
 public:
  AxisTransform(Index line_length, Index line_count)
      : length(line_length),
        stride(2 * (round_up(length + 1, square) + square)),
        batch(static_cast<Index>(std::bit_floor(static_cast<std::size_t>(std::clamp<Index>(
            std::min(batch_points / length, ceil_div(line_count, 2)), 1, most_batch_lines))))),
        forward_({FftKind::forward, length, batch, 1, stride / 2, 1, stride / 2}),
        backward_({FftKind::backward, length, batch, 1, stride / 2, 1, stride / 2}),
        turns_(stride) {
    const std::vector<double> sines = quarter_wave(length);
    for (Index k = 0; k <= length; ++k) {
      turns_[2 * k] = static_cast<T>(sines[length - k]);
      turns_[2 * k + 1] = static_cast<T>(sines[k]);
    }
  }

  /// Room for so many lines, which start at `margin`.
  [[nodiscard]] Buffer<T> lines(Index count) const {
    return Buffer<T>(margin + round_up(count, batch) * stride);
  }

  void forward(Index count, T* lines, T* scratch) const {
    std::fill(lines + count * stride, lines + batch * stride, T{0});
    forward_(lines, scratch);
    for (Index at = 0; at < count * stride; at += stride)
      kernels<FilterKernels<T>>().to_cosines(scratch + at, turns_.data(), length, lines + at);
  }

  void backward(Index count, T* lines, T* scratch) const {
    for (Index at = 0; at < count * stride; at += stride)
      kernels<FilterKernels<T>>().from_cosines(lines + at, turns_.data(), length, scratch + at);
    std::fill(scratch + count * stride, scratch + batch * stride, T{0});
    backward_(scratch, lines);
  }

  static constexpr Index margin = 2 * row_padding;
  Index length;
  Index stride;  ///< From one line to the next, in real numbers.
  Index batch;   ///< The most lines in one call.

 private:
  Fft<T> forward_;
  Fft<T> backward_;
  std::vector<T> turns_;
};

template <Real T>
CosineTransform<T>::CosineTransform(Extents shape) : shape_(std::move(shape)) {
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    const Lines lines(shape_, axis);
    axes_.push_back(std::make_shared<const AxisTransform>(
        lines.length, lines.inner > 1 ? lines.inner : lines.outer));
  }
}

template <Real T>
auto CosineTransform<T>::forward_along(std::size_t axis) const -> LineWork {
  return [&transform = *axes_[axis]](Index /*first*/, Index count, T* lines, T* scratch) {
    transform.forward(count, lines, scratch);
  };
}

template <Real T>
auto CosineTransform<T>::backward_along(std::size_t axis) const -> LineWork {
  return [&transform = *axes_[axis]](Index /*first*/, Index count, T* lines, T* scratch) {
    transform.backward(count, lines, scratch);
  };
}

template <Real T>
void CosineTransform<T>::along_rows(T* data, Index start, Index size, const LineWork& work,
                                    const Source* source, const Sink* sink) const {
  const AxisTransform& axis = *axes_.back();
  const Index length = axis.length;
  const auto& table = kernels<FilterKernels<T>>();
  const auto run = [&](Index offset, Index rows) {
    Buffer<T> line_memory = axis.lines(1);
    Buffer<T> scratch_memory = axis.lines(1);
    T* const lines = &line_memory[axis.margin];
    T* const scratch = &scratch_memory[axis.margin];
    const Index end = start / length + offset + rows;
    for (Index first = end - rows; first < end; first += 2 * axis.batch) {
      const Index pairs = std::min(axis.batch, ceil_div(end - first, 2));
      for (Index pair = 0, row = first; pair < pairs; ++pair, row += 2) {
        const Index second = row + 1 < end ? length : 0;  // A row on its own pairs with itself.
        if (source != nullptr) (*source)(row, scratch);
        if (source != nullptr && second > 0) (*source)(row + 1, scratch + second);
        const T* from = source != nullptr ? scratch : data + row * length;
        table.fold(from, from + second, length, lines + pair * axis.stride);
      }
      work(first, pairs, lines, scratch);
      for (Index pair = 0, row = first; pair < pairs; ++pair, row += 2) {
        const Index second = row + 1 < end ? length : 0;
        T* to = sink != nullptr ? scratch : data + row * length;
        table.unfold(lines + pair * axis.stride, length, to, to + second);
        if (sink != nullptr) (*sink)(row, scratch);
        if (sink != nullptr && second > 0) (*sink)(row + 1, scratch + second);
      }
    }
  };
  parallel_runs(size / length, round_up(ceil_div(samples_per_task, length), 2 * axis.batch),
                nanoseconds_per_sample * static_cast<double>(length), run);
}

template <Real T>
void CosineTransform<T>::along_columns(std::size_t along, T* data, Index start, Index size,
                                       const LineWork& work) const {
  const AxisTransform& axis = *axes_[along];
  const Index length = axis.length;
  const Index inner = Lines(shape_, along).inner;
  const Index fitting = strip_bytes / (length * Index{sizeof(T)}) / (2 * square) * (2 * square);
  const Index share = shape_.size() == 2 ? ceil_div(inner, least_strips) : inner;
  const Index width = std::min(std::clamp(fitting, 2 * square, 2 * most_batch_lines),
                               round_up(share, 2 * std::max(square, axis.batch)));
  const Index strips = ceil_div(inner, width);
  const auto transpose = kernels<CorrelationKernels<T>>().transpose;
  const auto run = [&](Index first_strip, Index strip_count) {
    Buffer<T> line_memory = axis.lines(width / 2);
    Buffer<T> scratch_memory = axis.lines(1);
    Buffer<T> rows(square * width, 0);
    T* const lines = &line_memory[axis.margin];
    for (Index strip = first_strip; strip < first_strip + strip_count; ++strip) {
      const Index left = strip % strips * width;
      const Index columns = std::min(width, inner - left);
      const Index bytes = columns * Index{sizeof(T)};
      const Index pairs = ceil_div(columns, 2);
      T* const corner = data + start + strip / strips * length * inner + left;
      // The inverse of frequency_at().
      const auto row = [&](Index k) {
        return corner + (2 * k < length ? 2 * k : 2 * (length - k) - 1) * inner;
      };
      // Whole squares of rows that lie evenly apart need no copy. This is their step, in pairs.
      const auto step_at = [&](Index top) -> Index {
        if (columns % (2 * square) != 0 || top + square > length) return 0;
        return 2 * (top + square - 1) < length ? inner : 2 * top >= length ? -inner : 0;
      };
      const auto fetch_ahead = [&](Index top) {
        for (Index k = top + rows_ahead; k < std::min(top + rows_ahead + square, length); ++k)
          prefetch_bytes(row(k), bytes);
      };
      for (Index top = 0; top < length; top += square) {
        fetch_ahead(top);
        const Index step = step_at(top);
        for (Index k = top; k < std::min(top + square, length) && step == 0; ++k) {
          std::memcpy(&rows[(k - top) * width], row(k), bytes);
          if (columns % 2 != 0) rows[(k - top) * width + columns] = 0;
        }
        transpose(step != 0 ? row(top) : rows.data(), step != 0 ? step : width / 2, square,
                  round_up(pairs, square), lines + 2 * top, axis.stride / 2);
      }
      for (Index pair = 0; pair < pairs; pair += axis.batch) {
        work(left + 2 * pair, std::min(axis.batch, pairs - pair), lines + pair * axis.stride,
             &scratch_memory[axis.margin]);
      }
      for (Index top = 0; top < length; top += square) {
        fetch_ahead(top);
        const Index step = step_at(top);
        transpose(lines + 2 * top, axis.stride / 2, round_up(pairs, square), square,
                  step != 0 ? row(top) : rows.data(), step != 0 ? step : width / 2);
        for (Index k = top; k < std::min(top + square, length) && step == 0; ++k)
          std::memcpy(row(k), &rows[(k - top) * width], bytes);
      }
    }
  };
  parallel_runs(size / (length * inner) * strips, ceil_div(samples_per_task, length * width),
                nanoseconds_per_sample * static_cast<double>(length * width), run);
}

template <Real T>
void CosineTransform<T>::for_each_slab(const std::function<void(Index, Index)>& task) const {
  const Lines lines(shape_, 0);
  if (shape_.size() < 3 || lines.length < least_slabs) {
    task(0, volume(shape_));
    return;
  }
  parallel_runs(lines.length, ceil_div(samples_per_task, lines.inner),
                nanoseconds_per_sample * static_cast<double>(lines.inner),
                [&](Index first, Index count) { task(first * lines.inner, count * lines.inner); });
}

template <Real T>
void CosineTransform<T>::forward_but_first(const Source& source, T* data) const {
  const std::size_t last = shape_.size() - 1;
  for_each_slab([&](Index start, Index size) {
    along_rows(data, start, size, forward_along(last), &source, nullptr);
    for (std::size_t axis = 1; axis < last; ++axis)
      along_columns(axis, data, start, size, forward_along(axis));
  });
}

template <Real T>
void CosineTransform<T>::forward(const Source& source, T* coefficients) const {
  forward_but_first(source, coefficients);
  if (shape_.size() > 1) along_columns(0, coefficients, 0, volume(shape_), forward_along(0));
}

template <Real T>
void CosineTransform<T>::filter(const Source& source, std::span<const std::vector<double>> powers,
                                double snr, T* work, const Sink& sink) const {
  const AxisTransform& first_axis = *axes_.front();
  const auto bounded = [](double value) {
    return static_cast<T>(
        std::clamp<double>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  };
  std::vector<T> weakness(first_axis.stride);
  for (Index k = 0; k < 2 * first_axis.length; ++k) weakness[k] = bounded(1 / powers[0][k / 2]);
  // The divisors also undo the gain of the transforms there and back.
  double base = 2 * static_cast<double>(shape_.front());
  std::vector<std::vector<double>> others;
  for (std::size_t axis = 1; axis < shape_.size(); ++axis) {
    base *= 2 * static_cast<double>(shape_[axis]);
    std::vector<double>& inverse = others.emplace_back(shape_[axis]);
    for (Index place = 0; place < shape_[axis]; ++place)
      inverse[place] = 1 / powers[axis][frequency_at(place, shape_[axis])];
  }
  const auto by_line = outer_product<std::vector<double>>(others, base / snr);

  const LineWork there_and_back = [&](Index first, Index count, T* lines, T* scratch) {
    first_axis.forward(count, lines, scratch);
    for (Index pair = 0, line = first; pair < count; ++pair, line += 2) {
      kernels<FilterKernels<T>>().attenuate(
          lines + pair * first_axis.stride, weakness.data(), static_cast<T>(base),
          bounded(by_line[line]), bounded(by_line[std::min(line + 1, std::ssize(by_line) - 1)]),
          first_axis.length);
    }
    first_axis.backward(count, lines, scratch);
  };
  const std::size_t last = shape_.size() - 1;
  if (last == 0) {
    along_rows(work, 0, volume(shape_), there_and_back, &source, &sink);
    return;
  }
  forward_but_first(source, work);
  along_columns(0, work, 0, volume(shape_), there_and_back);
  for_each_slab([&](Index start, Index size) {
    for (std::size_t axis = 1; axis < last; ++axis)
      along_columns(axis, work, start, size, backward_along(axis));
    along_rows(work, start, size, backward_along(last), nullptr, &sink);
  });
}

template class CosineTransform<float>;
template class CosineTransform<double>;

}  // namespace corrfilt::fields
