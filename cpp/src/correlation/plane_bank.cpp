#include "correlation/plane_bank.hpp"

#include <array>

#include "core/geometry.hpp"
#include "core/threads.hpp"
#include "correlation/parabola.hpp"
#include "correlation/plane_kernels.hpp"

namespace corrfilt {
namespace {

/// FFTW has one routine for each of these. A length between them costs more than the next.
constexpr std::array<Index, 8> quick_sides = {4, 8, 12, 16, 20, 32, 64, longest_plane_side};

/// A task's images, and its filters, each take about this much of a core's cache.
constexpr Index block_floats = 48 << 10;
constexpr Index most_block_images = 32;

/// Keeps the scratch plane off the cache sets of the first.
constexpr Index scratch_gap = 80;

}  // namespace

Shape quick_plane(Shape shape) {
  const auto side = [](Index least) {
    return *std::ranges::lower_bound(quick_sides, std::min(least, longest_plane_side));
  };
  return {side(shape.rows), side(shape.columns)};
}

// Each pass reads columns and writes rows, which is the quickest of FFTW's layouts by a third.
PlaneBank::Transform::Transform(Shape shape, FftKind kind)
    : columns({kind, shape.rows, shape.columns, shape.columns, 1, 1, shape.rows}),
      rows({kind, shape.columns, shape.rows, shape.rows, 1, 1, shape.columns}) {}

void PlaneBank::Transform::operator()(float* values, float* scratch) const {
  columns(values, scratch);
  rows(scratch, values);
}

PlaneBank::PlaneBank(const Planes& filters)
    : shape_(filters.front()->shape()),
      channels_(filters.front()->bands()),
      size_(std::ssize(filters)),
      length_(2 * area(shape_) * channels_),
      forward_(shape_, FftKind::forward),
      backward_(shape_, FftKind::backward),
      pairs_(ceil_div(size_, 2) * length_) {
  parallel_for(ceil_div(size_, 2), 0.3 * static_cast<double>(size_ * length_), [&](Index pair) {
    transform(*filters[2 * pair], 2 * pair + 1 < size_ ? filters[2 * pair + 1] : nullptr,
              1 / static_cast<float>(area(shape_)), &pairs_[pair * length_]);
  });
}

void PlaneBank::transform(const Image<float>& real, const Image<float>* imaginary, float gain,
                          float* spectra) const {
  const float* first = real.row(0);
  const float* second = imaginary != nullptr ? imaginary->row(0) : first;
  const float second_gain = imaginary != nullptr ? -gain : 0;
  for (Index i = 0; i < length_ / 2; ++i) {
    spectra[2 * i] = gain * first[i];
    spectra[2 * i + 1] = second_gain * second[i];
  }
  Buffer<float> scratch(2 * area(shape_));
  for (Index start = 0; start < length_; start += 2 * area(shape_))
    forward_(spectra + start, scratch.data());
}

void PlaneBank::correlate(const float* image, Index pair, float* plane) const {
  kernels<PlaneKernels>().multiply(image, &pairs_[pair * length_], channels_, area(shape_), plane);
  backward_(plane, plane + 2 * area(shape_) + scratch_gap);
}

Image<float> PlaneBank::heights(const Planes& images) const {
  const Index count = std::ssize(images);
  const Index pairs = ceil_div(size_, 2);
  Image<float> heights({count, size_});
  const Index per_block = std::max<Index>(block_floats / length_, 2);
  const Index images_per_block = std::min(per_block, most_block_images);
  // With few images, the threads share out the filters instead.
  const Index pieces = count < 8 * images_per_block ? ceil_div(pairs, 64) : 1;
  const Partition blocks(whole({count, pairs}), {images_per_block, ceil_div(pairs, pieces)});
  const auto work = static_cast<double>(count * (pairs + 2) * (8 * area(shape_) + length_)) / 8;
  parallel_for(blocks.size(), 0.5 * work, [&](Index index) {
    const Rect block = blocks[index];
    Buffer<float> spectra(block.rows * length_);
    Buffer<float> plane(4 * area(shape_) + scratch_gap);
    for (Index i = 0; i < block.rows; ++i)
      transform(*images[block.top + i], nullptr, 1, &spectra[i * length_]);
    for (Index pair = block.left; pair < block.right(); ++pair) {
      for (Index i = 0; i < block.rows; ++i) {
        correlate(&spectra[i * length_], pair, plane.data());
        std::array<float, 2> highest{};
        kernels<PlaneKernels>().highest_pair(plane.data(), area(shape_), highest.data());
        heights(block.top + i, 2 * pair) = highest[0];
        if (2 * pair + 1 < size_) heights(block.top + i, 2 * pair + 1) = highest[1];
      }
    }
  });
  return heights;
}

Peak PlaneBank::peak(const Image<float>& image, Index filter) const {
  Buffer<float> spectra(length_);
  Buffer<float> plane(4 * area(shape_) + scratch_gap);
  transform(image, nullptr, 1, spectra.data());
  correlate(spectra.data(), filter / 2, plane.data());
  const float* values = &plane[filter % 2];
  Index best = 0;
  for (Index i = 1; i < area(shape_); ++i) best = values[2 * i] > values[2 * best] ? i : best;
  return circular_peak(shape_, best / shape_.columns, best % shape_.columns,
                       [&](Index y, Index x) { return values[2 * (y * shape_.columns + x)]; });
}

}  // namespace corrfilt
