#include "correlation/plane_bank.hpp"

#include <array>
#include <cstring>

#include "core/geometry.hpp"
#include "core/threads.hpp"
#include "correlation/parabola.hpp"
#include "correlation/plane_kernels.hpp"

namespace corrfilt {
namespace {

/// FFTW has one routine for each of these. A length between them costs more than the next.
constexpr std::array<Index, 8> quick_sides = {4, 8, 12, 16, 20, 32, 64, longest_plane_side};

/// A task's images take about this much of a core's cache.
constexpr Index block_floats = 96 << 10;
constexpr Index most_block_images = 32;

/// The planes that are made at once should stay in the first cache.
constexpr Index group_floats = 2 << 10;
/// Keeps each plane off the cache sets of the last.
constexpr Index plane_gap = 80;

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
  constexpr Index run = 2 * PlaneKernels::channel_run;
  const Index count = area(shape_);
  const float second_gain = imaginary != nullptr ? -gain : 0;
  Buffer<float> memory(2 * plane_step());
  float* plane = memory.data();
  for (Index channel = 0; channel < channels_; ++channel) {
    const float* first = real.row(0, channel);
    const float* second = imaginary != nullptr ? imaginary->row(0, channel) : first;
    for (Index i = 0; i < count; ++i) {
      plane[2 * i] = gain * first[i];
      plane[2 * i + 1] = second_gain * second[i];
    }
    forward_(plane, plane + plane_step());
    for (Index x = 0; x < 2 * count; x += run)
      std::memcpy(spectra + x * channels_ + channel * run, plane + x, run * sizeof(float));
  }
}

Index PlaneBank::plane_step() const { return 2 * area(shape_) + plane_gap; }

void PlaneBank::correlate(const float* images, Index count, Index pair, float* planes) const {
  const Index step = plane_step();
  kernels<PlaneKernels>().multiply(images, count, &pairs_[pair * length_], channels_, area(shape_),
                                   planes + step, step);
  // Each pass of all planes in turn, so that none waits for what was only just stored.
  for (Index i = 0; i < count; ++i) backward_.columns(planes + (i + 1) * step, planes + i * step);
  for (Index i = count; i-- > 0;) backward_.rows(planes + i * step, planes + (i + 1) * step);
}

Image<float> PlaneBank::heights(const Planes& images) const {
  const Index count = std::ssize(images);
  const Index pairs = ceil_div(size_, 2);
  Image<float> heights({count, size_});
  const Index group = std::max<Index>(group_floats / area(shape_) / 8 * 4, channels_ > 1 ? 4 : 1);
  const Index images_per_block =
      std::min(round_up(block_floats / length_ + 1, 4), most_block_images);
  // With few images, the threads share out the filters instead.
  const Index pieces = count < 8 * images_per_block ? ceil_div(pairs, 64) : 1;
  const Partition blocks(whole({count, pairs}), {images_per_block, ceil_div(pairs, pieces)});
  const auto work = static_cast<double>(count * (pairs + 2) * (8 * area(shape_) + length_)) / 8;
  parallel_for(blocks.size(), 0.5 * work, [&](Index index) {
    const Rect block = blocks[index];
    Buffer<float> spectra(block.rows * length_);
    Buffer<float> planes((group + 1) * plane_step());
    Buffer<float> found(2 * area(block.shape()));
    const auto highest_pair = kernels<PlaneKernels>().highest_pair;
    for (Index i = 0; i < block.rows; ++i)
      transform(*images[block.top + i], nullptr, 1, &spectra[i * length_]);
    for (Index pair = block.left; pair < block.right(); ++pair) {
      for (Index first = 0; first < block.rows; first += group) {
        const Index some = std::min(group, block.rows - first);
        correlate(&spectra[first * length_], some, pair, planes.data());
        for (Index i = 0; i < some; ++i) {
          highest_pair(&planes[(i + 1) * plane_step()], area(shape_),
                       &found[2 * ((first + i) * block.columns + pair - block.left)]);
        }
      }
    }
    for (Index i = 0; i < block.rows; ++i) {
      std::copy_n(&found[2 * i * block.columns],
                  std::min(2 * block.columns, size_ - 2 * block.left),
                  &heights(block.top + i, 2 * block.left));
    }
  });
  return heights;
}

Peak PlaneBank::peak(const Image<float>& image, Index filter) const {
  Buffer<float> spectra(length_);
  Buffer<float> planes(2 * plane_step());
  transform(image, nullptr, 1, spectra.data());
  correlate(spectra.data(), 1, filter / 2, planes.data());
  const float* values = &planes[plane_step() + filter % 2];
  Index best = 0;
  for (Index i = 1; i < area(shape_); ++i) best = values[2 * i] > values[2 * best] ? i : best;
  return circular_peak(shape_, best / shape_.columns, best % shape_.columns,
                       [&](Index y, Index x) { return values[2 * (y * shape_.columns + x)]; });
}

}  // namespace corrfilt
