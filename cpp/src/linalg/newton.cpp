#include "linalg/newton.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "linalg/symmetric.hpp"
#include "linalg/unreduced.hpp"

namespace corrfilt::linalg {
namespace {

constexpr Index most_iterations = 1000000;
/// A step that leaves more than this of the residual has stalled.
constexpr double stalling = 0.9;

}  // namespace

FreeIteration::FreeIteration(MatrixBuffer a, const NewtonOptions& options, double scale)
    : reduction(std::move(a)),
      t_{reduction.diagonal().data(), reduction.off().data(), std::ssize(reduction.off())},
      options_(options) {
  require(options.max_iterations >= 0 && options.max_iterations <= most_iterations,
          "max_iterations is ", options.max_iterations, " but must be from 0 to ", most_iterations);
  const double given = options.tolerance.value_or(0);
  require(given >= 0, "tolerance is ", given, " but must not be negative");
  const double norm =
      std::sqrt(dot(t_.diagonal, t_.diagonal, t_.order) + 2 * dot(t_.off, t_.off, t_.order));
  tolerance_ = options.tolerance ? given * scale : 4 * epsilon * norm;
  for (double& off : reduction.off().first(t_.order - 1)) {
    if (norm > 0 && std::abs(off) < epsilon * epsilon) off = epsilon * epsilon;
  }
}

void FreeIteration::run(Pairs& pairs, const Observer& observer) const {
  const Index count = pairs.vectors.columns;
  parallel_for(ceil_div(count, strip), 10.0 * static_cast<double>(count * t_.order), [&](Index i) {
    run_strip(pairs.vectors.some_columns(i * strip, std::min(strip, count - i * strip)),
              &pairs.list[i * strip], observer);
  });
}

void FreeIteration::run_strip(Matrix vectors, Pair* pairs, const Observer& observer) const {
  const NewtonKernels& kernel = kernels<NewtonKernels>();
  Buffer<double> work(3 * strip * t_.order);
  Lanes values = {};
  Lanes active = {};
  for (Index lane = 0; lane < vectors.columns; ++lane) {
    values[lane] = pairs[lane].value;
    active[lane] = 1;
  }
  for (int steps = 0;; ++steps) {
    Residuals residuals;
    kernel.measure(t_, values, strip_at(vectors, 0), residuals);
    Lanes shifts = {};
    for (Index lane = 0; lane < vectors.columns; ++lane) {
      if (active[lane] == 0) continue;
      const Pair now{values[lane], residuals.length[lane], steps};
      const double before = std::exchange(pairs[lane], now).residual;
      active[lane] = now.residual > tolerance_ ? 1 : 0;
      const bool has_stalled = steps > 0 && active[lane] != 0 && now.residual > stalling * before;
      shifts[lane] = options_.safeguard && has_stalled ? escape(vectors.some_columns(lane, 1), now)
                                                       : now.value;
    }
    if (observer) observer(pairs[0]);
    if (steps == options_.max_iterations || std::ranges::max(active) == 0) return;
    kernel.step(t_, shifts, active, strip_at(vectors, 0), work.data(), values);
    poll_interrupt();
  }
}

/// Wilkinson's shift: the nearer eigenvalue of T in the plane of x and its residual.
double FreeIteration::escape(ConstMatrix x, const Pair& pair) const {
  double quotient = 0;
  double before = 0;
  for (Index i = 0; i < t_.order; ++i) {
    const double off_before = i > 0 ? t_.off[i - 1] : 0;
    const double v =
        (off_before * x(std::max<Index>(i - 1, 0), 0) + (t_.diagonal[i] - pair.value) * x(i, 0) +
         t_.off[i] * x(std::min(i + 1, t_.order - 1), 0)) /
        pair.residual;
    quotient += (t_.diagonal[i] * v + 2 * off_before * std::exchange(before, v)) * v;
  }
  const double half_gap = (quotient - pair.value) / 2;
  const double step =
      pair.residual * pair.residual / (std::abs(half_gap) + std::hypot(half_gap, pair.residual));
  return pair.value - (half_gap < 0 ? -step : step);
}

NewtonIteration newton(const ImageView& a, std::span<const double> start,
                       std::optional<double> shift, const NewtonOptions& options) {
  Symmetric matrix(only_matrix(a, "a"));
  const Index order = matrix.order();
  require(std::ssize(start) == order, "start has ", start.size(), " elements but must have ",
          order);
  require(std::abs(shift.value_or(0)) * matrix.scale() < 1e100, "shift is ", shift.value_or(0),
          " but must be finite, and of about the matrix's size");
  Pairs pair{{Pair{}}, Argument{ImageView(start.data(), order, 1), "start"}.read()};
  require(std::ranges::count(start, 0.0) < order, "start is zero but must have a direction");
  normalize_columns(pair.vectors);

  const double scale = matrix.scale();
  FreeIteration iteration(std::move(matrix).scaled(), options, scale);
  iteration.reduction.to_tridiagonal(pair.vectors);
  measure(iteration.tridiagonal(), pair);
  if (shift) pair.list[0].value = *shift * scale;
  NewtonIteration result;
  iteration.run(pair, [&](const Pair& now) {
    result.shifts.push_back(now.value / scale);
    result.residuals.push_back(now.residual / scale);
  });
  if (!(pair.list[0].residual <= iteration.tolerance())) {
    throw ConvergenceError(text("the residual is ", result.residuals.back(), " after ",
                                options.max_iterations, " iterations but must reach ",
                                iteration.tolerance() / scale));
  }
  iteration.reduction.to_original(pair.vectors);
  result.value = result.shifts.back();
  result.vector.resize(order);
  copy(pair.vectors, {result.vector.data(), order, 1});
  return result;
}

}  // namespace corrfilt::linalg
