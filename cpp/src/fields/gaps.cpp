#include "fields/gaps.hpp"

namespace corrfilt::fields {
namespace {

constexpr Index samples_per_task = Index{1} << 15;

/// Calls task(block, place) for the rows of an array seen along one axis.
template <class Task>
void for_each_row(const Lines& lines, const Task& task) {
  parallel_runs(lines.outer * lines.length, ceil_div(samples_per_task, lines.inner),
                static_cast<double>(lines.inner), [&](Index first, Index count) {
                  Index block = first / lines.length;
                  Index place = first % lines.length;
                  for (Index row = 0; row < count; ++row) {
                    task(block, place);
                    if (++place < lines.length) continue;
                    place = 0;
                    ++block;
                  }
                });
}

/// Halves the axes by turns until no gap is left, and interpolates on the way back. Returns the
/// share that is data after `depth` more halvings.
template <Real T>
double fill(T* values, const Extents& shape, Extents turns, Index depth) {
  const Index gaps =
      std::count_if(values, values + volume(shape), [](T value) { return std::isnan(value); });
  if (gaps == 0) return 1;
  const auto next = std::ranges::find_if(turns, [&](Index axis) { return shape[axis] > 1; });
  const auto axis = static_cast<std::size_t>(*next);
  std::ranges::rotate(turns, next + 1);
  Extents halved = shape;
  halved[axis] = ceil_div(shape[axis], 2);
  const Lines fine(shape, axis);
  const Lines coarse(halved, axis);
  Array<T> means = undefined_array<T>(halved);
  const auto row = [](T* start, const Lines& lines, Index block, Index place) {
    return start +
           (block * lines.length + std::clamp<Index>(place, 0, lines.length - 1)) * lines.inner;
  };
  for_each_row(coarse, [&](Index block, Index place) {
    const T* a = row(values, fine, block, 2 * place);
    const T* b = row(values, fine, block, 2 * place + 1);
    T* out = row(means.values.data(), coarse, block, place);
    for (Index x = 0; x < fine.inner; ++x)
      out[x] = ((std::isnan(a[x]) ? b[x] : a[x]) + (std::isnan(b[x]) ? a[x] : b[x])) / 2;
  });
  const double share = fill(means.values.data(), halved, turns, depth - 1);
  for_each_row(fine, [&](Index block, Index place) {
    const T* near = row(means.values.data(), coarse, block, place / 2);
    const T* far = row(means.values.data(), coarse, block, place / 2 + 2 * (place % 2) - 1);
    T* out = row(values, fine, block, place);
    for (Index x = 0; x < fine.inner; ++x)
      out[x] = std::isnan(out[x]) ? T(0.75) * near[x] + T(0.25) * far[x] : out[x];
  });
  return depth > 0 ? share : 1 - static_cast<double>(gaps) / static_cast<double>(volume(shape));
}

}  // namespace

template <Real T>
double fill_gaps(T* values, const Extents& shape, const Extents& turns) {
  return fill(values, shape, turns, 2 * std::ssize(shape));
}

template double fill_gaps(float*, const Extents&, const Extents&);
template double fill_gaps(double*, const Extents&, const Extents&);

}  // namespace corrfilt::fields
