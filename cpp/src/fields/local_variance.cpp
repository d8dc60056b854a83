#include "fields/local_variance.hpp"

#include <array>
#include <atomic>

#include "fields/kernels.hpp"

namespace corrfilt::fields {
namespace {

struct Scheme {
  Index levels;
  /// Of a tile with its halo: along the last axis, and along the others.
  Index row_length;
  Index side;
};

/// By the number of axes. The last level's noise is 64 to 256 times weaker than a sample's. With
/// more axes the bands and the halos would cost too much.
constexpr std::array<Scheme, 3> schemes = {{{6, 8192, 0}, {4, 272, 128}, {2, 80, 32}}};

/// A Gaussian's is 3. Differences up to the first are left alone, and from the second on the
/// local variance rules.
constexpr double even_kurtosis = 3.3;
constexpr double uneven_kurtosis = 4.3;
constexpr Index kurtosis_runs = 2048;

/// The mean of noisy * estimate is the signal's variance. Where that is measured from a few
/// samples, it is high just where the noise is, so it counts a little less.
constexpr double trust = 0.85;

/// In deviations of the noise: what no band loses, whatever the model says,
constexpr double most_removed = 4.5;
/// and what noise alone does not reach in any array, in one sample or over a run of them.
constexpr double most_by_chance = 6.5;
constexpr double most_in_a_run = 1.65;
constexpr Index run_length = 64;

/// The samples around a tile's own that it needs.
Index halo_of(Index levels, std::size_t axes) { return (Index{1} << levels) + (axes == 1 ? 3 : 0); }

/// Works on a tile as on one long row. Near its edges that mixes up rows, within the halo.
class HaarFilter {
 public:
  HaarFilter(const Extents& shape, Index levels, double noise_variance, double share)
      : size_(volume(shape)), levels_(levels), noise_variance_(noise_variance), share_(share) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      steps_.push_back(Lines(shape, axis).inner);
  }

  /// Room for a tile, which starts at `margin`.
  [[nodiscard]] Buffer<float> buffer() const { return Buffer<float>(size_ + 2 * margin); }

  /// Overwrites both.
  void operator()(float* noisy, float* estimate) const {
    refine(noisy, estimate, size_, 0, 0, true);
  }

  static constexpr Index margin = 2 * row_padding;

 private:
  [[nodiscard]] double band_noise(Index level) const {
    return std::ldexp(noise_variance_, static_cast<int>(std::ssize(steps_) * (level + 1)));
  }
  [[nodiscard]] float limit(Index level) const {
    return static_cast<float>(most_removed * most_removed * band_noise(level));
  }

  void refine(float* noisy, float* estimate, Index count, Index level, std::size_t axis,
              bool is_lowest) const {
    if (axis == steps_.size()) {
      if (!is_lowest) {
        shrink(noisy, estimate, count, level);
      } else if (level + 1 < levels_) {
        refine(noisy, estimate, count, level + 1, 0, true);
      } else {
        kernels<HaarKernels>().guard(noisy, limit(level), count, estimate);
      }
      return;
    }
    const auto& table = kernels<HaarKernels>();
    const Index step = steps_[axis] << level;
    // The lowest band goes on to the next level. The others need less of the halo, the finer they
    // are.
    const bool is_trimmed = is_lowest && steps_.size() > 1;
    const Index halo = halo_of(levels_, steps_.size());
    const Index first = is_trimmed ? (halo - (Index{2} << level)) * steps_.front() : 0;
    const Index end = is_trimmed ? size_ - (halo - 1) * steps_.front() : size_;
    const Index needed = std::min(count - step, end) - first;
    Buffer<float> high_estimate = buffer();
    float* const high = &high_estimate[margin + first];
    {
      Buffer<float> high_noisy = buffer();
      table.split(noisy, &high_noisy[margin], step, count - step);
      table.split(estimate, &high_estimate[margin], step, count - step);
      refine(&high_noisy[margin + first], high, needed, level, axis + 1, false);
    }
    refine(noisy, estimate, count - step, level, axis + 1, is_lowest);
    table.merge(estimate + first, high, step, needed);
  }

  void shrink(const float* noisy, float* estimate, Index count, Index level) const {
    const auto& table = kernels<HaarKernels>();
    Buffer<float> sums = buffer();
    table.sum_products(noisy, estimate, count - 2, sums.data());
    // The window is 3 samples along each axis, or 9 along the only one.
    Index centre = 1;
    double window = 9;
    for (std::size_t axis = 1; axis + 1 < steps_.size(); ++axis, window *= 3) {
      centre += steps_[axis];
      table.sum_three(sums.data(), steps_[axis], count - 2 * centre);
    }
    const Index step = steps_.size() == 1 ? 3 : steps_.front();
    centre += step;
    table.shrink(sums.data(), step, static_cast<float>(window * band_noise(level) / trust),
                 static_cast<float>(share_), limit(level), noisy + centre, count - 2 * centre,
                 estimate + centre);
  }

  Extents steps_;
  Index size_;
  Index levels_;
  double noise_variance_;
  double share_;
};

template <Real T>
void read_tile(const Samples<T>& samples, const Region& tile, float* out) {
  const Index length = tile.shape.back();
  Buffer<T> wide(length);
  for (Index row = 0; row < volume(tile.shape) / length; ++row, out += length) {
    if constexpr (std::same_as<T, float>) {
      samples.read(tile, row, out);
    } else {
      samples.read(tile, row, wide.data());
      std::copy_n(wide.data(), length, out);
    }
  }
}

/// Writes the first estimate, less what it removed beyond chance. Returns whether there was any.
template <Real T>
bool keep_first(const Samples<T>& noisy, const Samples<T>& first, double noise_variance,
                Levels levels, T* out) {
  const auto limit = static_cast<float>(most_by_chance * most_by_chance * noise_variance);
  const double run_limit = most_in_a_run * most_in_a_run * noise_variance * run_length;
  std::atomic<bool> removes_too_much = false;
  noisy.for_each_piece([&](Index start, Index count) {
    Buffer<T> given(count);
    noisy.read(start, count, given.data());
    T* estimate = out + start;
    first.read(start, count, estimate);
    for (Index left = 0; left < count; left += run_length) {
      const Index right = std::min(count, left + run_length);
      T squares = 0;
#pragma omp simd reduction(+ : squares) simdlen(8)
      for (Index x = left; x < right; ++x)
        squares += (given[x] - estimate[x]) * (given[x] - estimate[x]);
      if (squares > run_limit) removes_too_much = true;
      for (Index x = left; x < right && squares > limit; ++x) {
        if ((given[x] - estimate[x]) * (given[x] - estimate[x]) <= limit) continue;
        estimate[x] = given[x];
        removes_too_much = true;
      }
    }
    restore_levels(levels, estimate, count, estimate);
  });
  return removes_too_much;
}

}  // namespace

template <Real T>
double unevenness(const T* filtered, const Samples<T>& original) {
  const Extents& shape = original.shape();
  if (shape.size() > schemes.size()) return 0;
  // Runs of a cache line cost little more than single samples.
  const Index across = ceil_div(shape.back(), row_padding);
  const Index runs = volume(shape) / shape.back() * across;
  struct Powers {
    Index length;  ///< Of the axis,
    Index step;    ///< and from one sample to the next along it.
    double count = 0;
    double squares = 0;
    double fourths = 0;
  };
  std::vector<Powers> axes;
  axes.reserve(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    axes.push_back({shape[axis], Lines(shape, axis).inner});
  for (Index i = 0; i < std::min(runs, kurtosis_runs); ++i) {
    const Index run = runs <= kurtosis_runs ? i : spread_index(i, runs);
    const Index x = run % across * row_padding;
    const Index first = run / across * shape.back() + x;
    const Index in_row = std::min(row_padding, shape.back() - x);
    std::array<T, row_padding> given;
    original.read(first, in_row, given.data());
    for (Powers& axis : axes) {
      const Index left = axis.length - 2 - (axis.step == 1 ? x : first / axis.step % axis.length);
      const Index length = axis.step == 1 || left <= 0 ? std::min(in_row, left) : in_row;
      const T* here = filtered + first;
      const Index ahead = 2 * axis.step;
      T count = 0;
      T squares = 0;
      double fourths = 0;
#pragma omp simd reduction(+ : count, squares, fourths) simdlen(4)
      for (Index k = 0; k < length; ++k) {
        // Adding 0 times a gap makes the difference NaN.
        const T difference = here[k + ahead] - here[k] + 0 * given[k];
        const T square = std::isnan(difference) ? 0 : difference * difference;
        count += std::isnan(difference) ? T{0} : T{1};
        squares += square;
        fourths += static_cast<double>(square) * square;
      }
      axis.count += count;
      axis.squares += squares;
      axis.fourths += fourths;
    }
  }
  // The least of the axes': a long correlation leaves so few modes along one that chance rules.
  std::optional<double> kurtosis;
  for (const Powers& axis : axes) {
    if (axis.fourths > 0) {
      kurtosis = std::min(kurtosis.value_or(INFINITY),
                          axis.count * axis.fourths / axis.squares / axis.squares);
    }
  }
  return std::clamp((kurtosis.value_or(0) - even_kurtosis) / (uneven_kurtosis - even_kurtosis), 0.0,
                    1.0);
}

template <Real T>
void adapt_to_local_variance(const Samples<T>& noisy, const Samples<T>& first,
                             double noise_variance, double share, Levels levels, T* out) {
  const Extents& shape = noisy.shape();
  // A small object in a large, even scene escapes the kurtosis, but shows in what was removed.
  if (share == 0 && !keep_first(noisy, first, noise_variance, levels, out)) return;
  if (shape.size() > schemes.size()) return;
  const Scheme scheme = schemes[shape.size() - 1];
  const Index halo = halo_of(scheme.levels, shape.size());
  Extents kept;
  Extents padded;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_last = axis + 1 == shape.size();
    const Index most = (is_last ? scheme.row_length : scheme.side) - 2 * halo;
    const Index length = ceil_div(shape[axis], ceil_div(shape[axis], most));
    padded.push_back(round_up(length + 2 * halo, is_last ? row_padding : 1));
    kept.push_back(padded.back() - 2 * halo);
  }
  const HaarFilter filter(padded, scheme.levels, noise_variance, share);
  const Tiling tiles(shape, kept);
  const Index rows = volume(padded) / padded.back();
  parallel_for(tiles.size(), [&](Index index) {
    const Region tile = tiles[index];
    Region around = {tile.corner, padded};
    for (Index& corner : around.corner) corner -= halo;
    Buffer<float> given = filter.buffer();
    Buffer<float> estimate = filter.buffer();
    read_tile(noisy, around, &given[HaarFilter::margin]);
    read_tile(first, around, &estimate[HaarFilter::margin]);
    filter(&given[HaarFilter::margin], &estimate[HaarFilter::margin]);
    for (Index row = 0; row < rows; ++row) {
      if (!tile.holds_row(around, row)) continue;
      restore_levels(levels, &estimate[HaarFilter::margin + row * padded.back() + halo],
                     tile.shape.back(),
                     out + row_in(shape, around, row) * shape.back() + tile.corner.back());
    }
  });
}

template double unevenness(const float*, const Samples<float>&);
template double unevenness(const double*, const Samples<double>&);
template void adapt_to_local_variance(const Samples<float>&, const Samples<float>&, double, double,
                                      Levels, float*);
template void adapt_to_local_variance(const Samples<double>&, const Samples<double>&, double,
                                      double, Levels, double*);

}  // namespace corrfilt::fields
