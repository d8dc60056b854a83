#include "fields/orientation.hpp"

namespace corrfilt::fields {
namespace {

constexpr Index longest_short_row = 24;
constexpr Index least_gain = 8;
constexpr Index rows_per_task = 1024;

}  // namespace

Orientation::Orientation(const Extents& shape) : shape_(shape) {
  const auto longest = std::ranges::max_element(shape);
  // An axis of length 1 is left out of the work anyway.
  if (shape.back() > 1 && shape.back() <= longest_short_row &&
      *longest >= least_gain * shape.back())
    axis_ = longest - shape.begin();
}

template <Real T>
void Orientation::restore(T* values) const {
  if (!axis_) return;
  // The array is (outer, length, between, row), and lies as (outer, row, between, length).
  const Lines lines(shape_, *axis_);
  const Index row = shape_.back();
  const Index between = lines.inner / row;
  Workspace<T> worked(volume(shape_));
  const T* const from = worked.data();
  std::copy_n(values, volume(shape_), worked.data());
  const auto move = [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      const T* column = from + i / lines.length * lines.length * lines.inner + i % lines.length;
      T* out = values + i * lines.inner;
      for (Index middle = 0; middle < between; ++middle) {
        for (Index x = 0; x < row; ++x) *out++ = column[(x * between + middle) * lines.length];
      }
    }
  };
  parallel_runs(lines.outer * lines.length, ceil_div(rows_per_task, between),
                static_cast<double>(lines.inner), move);
}

template void Orientation::restore(float*) const;
template void Orientation::restore(double*) const;

}  // namespace corrfilt::fields
