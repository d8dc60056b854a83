#include <array>
#include <cmath>

#include "core/buffer.hpp"
#include "core/statistics.hpp"
#include "fields/axis.hpp"
#include "fields/grid.hpp"
#include "fields/kernels.hpp"

namespace corrfilt::fields {
namespace {

/// So many samples stay in the first cache.
constexpr Index run_length = 2048;
constexpr Index samples_per_task = Index{1} << 16;

/// One axis's first-order filters in a row: the expanded polynomial would lose its roots to
/// rounding. White lines come out as the Cholesky factor of the axis's correlation times them.
///
/// No run-in is needed. At each of the first m steps, one more stage joins, from the last on, with
/// a value drawn from its stationary distribution given those before.
class Cascade {
 public:
  explicit Cascade(const Axis& axis)
      : rho_(axis.rho), stages_(axis.multiplicity), beta_(std::exp(log_beta(axis))) {
    // Each stage's value, as weights of m white values for the past and one for each later step.
    // Those for the past are the states of a Laguerre network, which are uncorrelated.
    const Index inputs = 2 * stages_ - 1;
    const double gap = (1 - rho_) * (1 + rho_);
    std::vector<std::vector<double>> stages(stages_, std::vector<double>(inputs));
    for (Index i = 0; i < stages_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        stages[i][j] = beta_ * std::pow(gap, -0.5 - static_cast<double>(i)) *
                       binomial(static_cast<double>(i), j) * std::pow(rho_, j);
      }
    }
    std::vector<std::vector<double>> directions;
    for (Index step = 0; step < stages_; ++step) {
      for (Index j = 0; j < inputs && step > 0; ++j) {
        double value = j == stages_ - 1 + step ? beta_ : 0;
        for (auto& stage : stages) value = stage[j] = rho_ * stage[j] + value;
      }
      directions.push_back(orthonormalized(stages[stages_ - 1 - step], directions));
    }
  }

  /// The room that run() needs.
  [[nodiscard]] Buffer<double> scratch(Index width) const {
    return Buffer<double>(2 * stages_ * width);
  }

  /// Filters `width` lines side by side, whose samples lie `stride` apart.
  void run(double* lines, Index length, Index stride, Index width, double* scratch) const {
    double* const white = scratch;
    double* const states = scratch + stages_ * width;
    const Index start = std::min(length, stages_);
    for (Index t = 0; t < start; ++t) {
      double* row = lines + t * stride;
      for (Index x = 0; x < width; ++x) {
        white[t * width + x] = row[x];
        double value = 0;
        for (Index j = 0; j <= t; ++j) value += joining_[t][j] * white[j * width + x];
        states[(stages_ - 1 - t) * width + x] = value;
        for (Index stage = stages_ - t; stage < stages_; ++stage)
          value = states[stage * width + x] = rho_ * states[stage * width + x] + value;
        row[x] = value;
      }
    }
    for (Index t = start; t < length && stride == 1; t += run_length) {
      for (Index stage = 0; stage < stages_; ++stage)
        along(lines + t, std::min(run_length, length - t), stage == 0 ? beta_ : 1, states[stage]);
    }
    for (Index t = start; t < length && stride > 1; ++t) {
      double* row = lines + t * stride;
      if (t + prefetch_rows < length && stride > width)
        prefetch_bytes(row + prefetch_rows * stride, 512);
      for (Index stage = 0; stage < stages_; ++stage)
        across(row, width, stage == 0 ? beta_ : 1, &states[stage * width]);
    }
  }

 private:
  /// Also notes the vector's weights in the directions, the new one included.
  std::vector<double> orthonormalized(std::vector<double> vector,
                                      std::span<const std::vector<double>> directions) {
    std::vector<double>& weights = joining_.emplace_back(directions.size());
    for (int pass = 0; pass < 2; ++pass) {
      for (std::size_t i = 0; i < directions.size(); ++i) {
        const double weight = dot(vector.data(), directions[i].data(), std::ssize(vector));
        for (std::size_t j = 0; j < vector.size(); ++j) vector[j] -= weight * directions[i][j];
        weights[i] += weight;
      }
    }
    const double length = std::sqrt(dot(vector.data(), vector.data(), std::ssize(vector)));
    weights.push_back(length);
    for (double& value : vector) value /= length;
    return vector;
  }

  /// Looks four samples ahead, so that they need not wait for each other.
  void along(double* line, Index count, double gain, double& state) const {
    const double rho = rho_;
    const std::array powers = {rho, rho * rho, rho * rho * rho, rho * rho * (rho * rho)};
    double last = state;
    Index t = 0;
    for (; t + 4 <= count; t += 4) {
      double fresh = gain * line[t];
      line[t] = rho * last + fresh;
      for (Index i = 1; i < 4; ++i) {
        fresh = rho * fresh + gain * line[t + i];
        line[t + i] = powers[i] * last + fresh;
      }
      last = line[t + 3];
    }
    for (; t < count; ++t) last = line[t] = rho * last + gain * line[t];
    state = last;
  }

  void across(double* row, Index width, double gain, double* states) const {
    const double rho = rho_;
#pragma omp simd
    for (Index x = 0; x < width; ++x) row[x] = states[x] = rho * states[x] + gain * row[x];
  }

  double rho_;
  Index stages_;
  double beta_;
  /// For each of the first steps, the weights of the white values so far in the stage that joins.
  std::vector<std::vector<double>> joining_;
};

/// Each value depends on the seed and on its own index alone, so any thread may draw it.
void draw_white(std::uint64_t seed, Index first, Index count, double* out) {
  // Seeds that count up must not give one sequence at small shifts.
  std::uint64_t key = (seed ^ seed >> 32) * 0xD6E8FEB86659FD93;
  key = (key ^ key >> 32) * 0xD6E8FEB86659FD93;
  Buffer<double> values(run_length + 4 * row_padding);
  for (Index done = 0; done < count; done += run_length) {
    const Index length = std::min(run_length, count - done);
    const Index skipped = (first + done) % 2;
    kernels<TheoryKernels>().draw_normal(key, (first + done) / 2, ceil_div(skipped + length, 2),
                                         values.data());
    std::copy_n(&values[skipped], length, out + done);
  }
}

}  // namespace

Array<double> ARField::simulate(const Extents& shape, std::uint64_t seed) const {
  require_axes("shape", std::ssize(shape));
  require_volume(shape, "shape");
  Array<double> field = undefined_array<double>(shape);
  double* samples = field.values.data();
  const std::vector<Cascade> cascades(axes_.begin(), axes_.end());
  const double deviation = std::sqrt(moments_.variance);

  // Filters `count` samples, which are whole blocks, along one axis.
  const auto filter = [&](std::size_t axis, double* blocks, Index count) {
    const Lines lines(shape, axis);
    const Index strips = ceil_div(lines.inner, run_length / 4);
    const Index width = ceil_div(lines.inner, strips);
    const auto run = [&](Index first, Index many) {
      Buffer<double> scratch = cascades[axis].scratch(width);
      for (Index i = first; i < first + many; ++i) {
        const Index left = i % strips * width;
        cascades[axis].run(blocks + i / strips * lines.length * lines.inner + left, lines.length,
                           lines.inner, std::min(width, lines.inner - left), scratch.data());
      }
    };
    parallel_runs(count / (lines.length * lines.inner) * strips,
                  ceil_div(run_length, lines.length * width),
                  static_cast<double>(lines.length * width), run);
  };

  // The last axes are filtered while their white values are still in cache.
  std::size_t cached = shape.size();
  while (cached > 0 && volume(std::span(shape).subspan(cached - 1)) <= samples_per_task) --cached;
  const Index block = volume(std::span(shape).subspan(cached));
  parallel_runs(volume(shape), samples_per_task / block * block, 2, [&](Index first, Index count) {
    draw_white(seed, first, count, samples + first);
    for (Index i = first; i < first + count && deviation != 1; ++i) samples[i] *= deviation;
    for (std::size_t axis = shape.size(); axis-- > cached;) filter(axis, samples + first, count);
  });
  for (std::size_t axis = cached; axis-- > 0;) filter(axis, samples, volume(shape));
  if (moments_.mean != 0) {
    parallel_runs(volume(shape), samples_per_task, 0.5, [&](Index first, Index count) {
      for (double& sample : std::span(samples + first, count)) sample += moments_.mean;
    });
  }
  return field;
}

}  // namespace corrfilt::fields
