#include "correlation/cross_power.hpp"

#include "core/errors.hpp"
#include "core/fft.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "correlation/kernels.hpp"
#include "correlation/plane_kernels.hpp"
#include "correlation/tiling.hpp"

namespace corrfilt {
namespace {

/// Each group of tiles has its own sum. Their number is fixed, and so is the rounding.
constexpr Index tiles_per_group = 4;
constexpr Index most_groups = 16;

/// Reads the tiles' rows less their weighted means, at a gain that keeps the spectra near 1.
class CentredRows {
 public:
  explicit CentredRows(const Windowed& source) : source_(source), means_(source.tiles.size()) {
    const Shape shape = source.tiles.front().shape();
    const double weight =
        sum(source.down.data(), shape.rows) * sum(source.across.data(), shape.columns);
    const auto pixels = static_cast<double>(area(shape));
    std::vector<float> magnitudes(means_.size());
    parallel_for(std::ssize(means_), 0.1 * pixels * static_cast<double>(means_.size()),
                 [&](Index tile) { magnitudes[tile] = find_mean(tile, weight); });
    const float largest = std::ranges::max(magnitudes);
    if (largest > 0) gain_ = unit_scale(largest) / static_cast<float>(std::sqrt(pixels));
  }

  [[nodiscard]] bool is_flat() const { return gain_ == 0; }

  PlaneKernels::Windowing operator()(Index tile, Index y, float* scratch) const {
    return {row(tile, y, scratch), source_.across.data(), means_[tile], gain_ * source_.down[y]};
  }

 private:
  const float* row(Index tile, Index y, float* scratch) const {
    const Rect& part = source_.tiles[tile];
    if (y + prefetch_rows < part.rows && means_.size() > 1)
      source_.image.prefetch(0, part.top + y + prefetch_rows, part.left, part.columns);
    return source_.image.view(0, part.top + y, part.left, part.columns, scratch);
  }

  /// Returns about how far the values lie from it.
  float find_mean(Index tile, double weight) {
    const auto level = kernels<PlaneKernels>().level;
    const Rect& part = source_.tiles[tile];
    Buffer<float> scratch(part.columns);
    const float origin = *row(tile, 0, scratch.data());
    double total = 0;
    float largest = 0;
    for (Index y = 0; y < part.rows; ++y) {
      const auto found =
          level(row(tile, y, scratch.data()), source_.across.data(), origin, part.columns);
      total += static_cast<double>(source_.down[y]) * found.total;
      largest = std::max(largest, found.magnitude);
    }
    require(std::isfinite(total) && largest <= largest_pixel<float>, source_.name,
            " holds NaN, infinity or a no-data marker but must be finite");
    means_[tile] = static_cast<float>(origin + total / weight);
    return largest;
  }

  const Windowed& source_;
  std::vector<float> means_;
  float gain_ = 0;
};

/// Transforms a tile of one image as the real part, and that of the other as the imaginary one.
class PairedTransform {
 public:
  PairedTransform(Shape tile, Shape plane)
      : tile_(tile),
        plane_(plane),
        across_({FftKind::forward, plane.columns, fft_batch, 1, plane.columns, 1, width()}),
        down_({FftKind::forward, plane.rows, fft_batch, width(), 1, 1, height()}) {}

  void add_cross_power(const CentredRows& real, const CentredRows& imaginary, Index tile,
                       float* total) const {
    const Buffer<float> rows = row_spectra(real, imaginary, tile);
    // A column ends with its first value again, so that its mirror image lies in one piece.
    Buffer<float> columns(2 * plane_.columns * height());
    const auto column = [&](Index x) { return &columns[2 * x * height()]; };
    parallel_for(plane_.columns / fft_batch, nanoseconds(), [&](Index batch) {
      down_(&rows[2 * batch * fft_batch], column(batch * fft_batch));
      for (Index x = batch * fft_batch; x < (batch + 1) * fft_batch; ++x)
        std::copy_n(column(x), 2, column(x) + 2 * plane_.rows);
    });
    const auto add = kernels<PlaneKernels>().add_cross_power;
    for (Index x = 0; 2 * x <= plane_.columns; ++x)
      add(column(x), column(x > 0 ? plane_.columns - x : 0), plane_.rows,
          total + 2 * x * plane_.rows);
  }

 private:
  [[nodiscard]] Index width() const { return plane_.columns + fft_batch; }
  [[nodiscard]] Index height() const { return plane_.rows + fft_batch; }
  /// Well under the time of a pass: sharing one out also moves the plane between the caches.
  [[nodiscard]] double nanoseconds() const { return 0.2 * static_cast<double>(area(plane_)); }

  [[nodiscard]] Buffer<float> row_spectra(const CentredRows& real, const CentredRows& imaginary,
                                          Index tile) const {
    Buffer<float> rows(2 * plane_.rows * width());
    const Partition strips(whole(plane_), {8 * fft_batch, plane_.columns});
    parallel_for(strips.size(), nanoseconds(), [&](Index index) {
      const auto window_pair = kernels<PlaneKernels>().window_pair;
      Buffer<float> lines(2 * fft_batch * plane_.columns);
      Buffer<float> scratch(2 * tile_.columns);
      for (Index y = strips[index].top, end = strips[index].bottom(); y < end; ++y) {
        float* line = &lines[2 * (y % fft_batch) * plane_.columns];
        const Index count = y < tile_.rows ? tile_.columns : 0;
        if (count > 0)
          window_pair(real(tile, y, scratch.data()), imaginary(tile, y, &scratch[count]), count,
                      line);
        std::fill(line + 2 * count, line + 2 * plane_.columns, 0);
        if ((y + 1) % fft_batch == 0)
          across_(lines.data(), &rows[2 * (y + 1 - fft_batch) * width()]);
      }
    });
    return rows;
  }

  Shape tile_;
  Shape plane_;
  Fft<float> across_;
  Fft<float> down_;
};

}  // namespace

Buffer<float> cross_power(const Windowed& reference, const Windowed& moving, Shape plane) {
  const Index length = 2 * round_up(plane.columns / 2 + 1, fft_batch) * plane.rows;
  const CentredRows first(reference);
  const CentredRows second(moving);
  if (first.is_flat() || second.is_flat()) return {length, 0};

  const PairedTransform transform(reference.tiles.front().shape(), plane);
  const Index tiles = std::ssize(reference.tiles);
  const Index groups =
      std::min(round_up(ceil_div(tiles, tiles_per_group), 2), std::min(tiles, most_groups));
  std::vector<Buffer<float>> sums(groups);
  // Memory goes back to the stock of the thread that frees it, so this one takes it.
  for (Buffer<float>& part : sums) part = Buffer<float>(length);
  parallel_for(groups, static_cast<double>(tiles * area(plane)), [&](Index group) {
    std::fill_n(sums[group].data(), length, 0);
    for (Index tile = group * tiles / groups; tile < (group + 1) * tiles / groups; ++tile)
      transform.add_cross_power(first, second, tile, sums[group].data());
  });
  float* total = sums.front().data();
  for (Index group = 1; group < groups; ++group)
    std::transform(total, total + length, sums[group].data(), total, std::plus{});
  return std::move(sums.front());
}

}  // namespace corrfilt
