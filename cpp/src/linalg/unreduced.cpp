#include "linalg/unreduced.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "linalg/dense.hpp"

namespace corrfilt::linalg {
namespace {

constexpr int most_steps = 16;
constexpr int most_passes = 6;
/// Gram-Schmidt would magnify the errors of a vector that had less than this left of its square.
constexpr double least_square = 0.03;

/// A column of `start`, and its Rayleigh quotient.
using Hint = std::pair<double, Index>;

std::vector<Hint> hints_from(const Tridiagonal& t, Matrix start) {
  std::vector<Hint> hints;
  for (Index first = 0; first < start.columns; first += strip) {
    Residuals at_zero;
    kernels<NewtonKernels>().measure(t, Lanes{}, strip_at(start, first), at_zero);
    for (Index j = first; j < std::min(first + strip, start.columns); ++j) {
      double square = 0;
      for (Index i = 0; i < t.order; ++i) square += start(i, j) * start(i, j);
      if (square > 0.5) hints.emplace_back(at_zero.correction[j - first] / square, j);
    }
  }
  std::ranges::sort(hints);
  return hints;
}

class Solver {
 public:
  Solver(const Tridiagonal& t, Interval bounds, Wanted wanted, Matrix start)
      : t_(t),
        wanted_(wanted),
        start_(start),
        hints_(hints_from(t, start)),
        pairs_{std::vector<Pair>(wanted.count()), MatrixBuffer(t.order, wanted.count())},
        tolerance_((6 + std::sqrt(static_cast<double>(t.order))) * epsilon *
                   std::max(-bounds.low, bounds.high)),
        // Uneven, so that no probe falls on an eigenvalue that is a round number.
        bounds_{bounds.low - 1.37e-3, bounds.high + 0.91e-3} {}

  Pairs run() && {
    const Index count = wanted_.count();
    parallel_for(ceil_div(count, strip), 10.0 * static_cast<double>(count * t_.order),
                 [&](Index index) { iterate(index * strip); });
    const std::vector<Index> lost = orthogonalize();
    if (!lost.empty() && count < t_.order) return solve_unreduced(t_, bounds_, {t_.order}, start_);
    if (!lost.empty()) recover(lost);
    return std::move(pairs_);
  }

 private:
  [[nodiscard]] Brackets isolate(Index first, Index count) const {
    Brackets brackets;
    const Index lower = std::clamp<Index>(wanted_.smallest - first, 0, count);
    const auto narrow = [&](Index lane, Index run, Brackets& out) {
      kernels<NewtonKernels>().isolate(t_, wanted_.number(first + lane, t_.order), run, bounds_.low,
                                       bounds_.high, out);
    };
    narrow(0, lower > 0 ? lower : count, brackets);
    if (lower > 0 && lower < count) {
      Brackets upper;
      narrow(lower, count - lower, upper);
      for (const auto field : {&Brackets::low, &Brackets::high, &Brackets::room})
        std::copy_n(upper.*field, count - lower, brackets.*field + lower);
    }
    return brackets;
  }

  /// Gives a pair the start whose Rayleigh quotient is nearer to it than to any other.
  bool take_hint(Index column, Interval range, double& value) {
    const auto hint = std::ranges::lower_bound(hints_, range.low, {}, &Hint::first);
    if (hint == hints_.end() || hint->first > range.high) return false;
    const Matrix from = start_.some_columns(hint->second, 1);
    double square = 0;
    for (Index i = 0; i < t_.order; ++i) square += from(i, 0) * from(i, 0);
    copy(from, pairs_.vectors.some_columns(column, 1), 1 / std::sqrt(square));
    value = hint->first;
    return true;
  }

  /// A shift never leaves its bracket, where its own pair is the nearest by far. A pair that does
  /// not converge keeps an infinite residual.
  void iterate(Index first) {
    const NewtonKernels& kernel = kernels<NewtonKernels>();
    const Index count = std::min(strip, wanted_.count() - first);
    const Brackets brackets = isolate(first, count);
    const auto& [low, high, room] = brackets;
    const Strip x = strip_at(pairs_.vectors, first);
    kernel.scatter(first, t_.order, count, x);
    Pair* pairs = &pairs_.list[first];
    Lanes values = {};
    Lanes active = {};
    Lanes previous;
    bool is_warm = false;
    for (Index lane = 0; lane < count; ++lane) {
      values[lane] = (low[lane] + high[lane]) / 2;
      active[lane] = 1;
      previous[lane] = pairs[lane].residual = std::numeric_limits<double>::infinity();
      pairs[lane].value = values[lane];
      const Interval range{low[lane] - room[lane] / 2, high[lane] + room[lane] / 2};
      is_warm |= !hints_.empty() && take_hint(first + lane, range, values[lane]);
    }

    Buffer<double> work(3 * strip * t_.order);
    for (int steps = 0, left = static_cast<int>(count); steps <= most_steps; ++steps) {
      // Noise takes at least two steps.
      if (is_warm || steps >= 2) {
        Residuals residuals;
        kernel.measure(t_, values, x, residuals);
        for (Index lane = 0; lane < count; ++lane) {
          const double residual = residuals.length[lane];
          const bool is_rounding = residual <= 2 * epsilon * residuals.scale[lane] ||
                                   (residual <= tolerance_ && 4 * residual > previous[lane]);
          previous[lane] = residual;
          if (active[lane] == 0 || !is_rounding || values[lane] < low[lane] - tolerance_ ||
              values[lane] > high[lane] + tolerance_) {
            continue;
          }
          pairs[lane] = {values[lane] + residuals.correction[lane],
                         std::max(residual, epsilon / 4 * residuals.scale[lane]), steps};
          active[lane] = 0;
          --left;
        }
        if (left == 0) return;
      }
      Lanes shifts = {};
      for (Index lane = 0; lane < count; ++lane) {
        // From within a crowd of eigenvalues that rounding blurs, all starts would go the same way.
        const bool is_crowded = room[lane] < epsilon * std::abs(low[lane]);
        shifts[lane] = is_crowded ? low[lane] + tolerance_ / 2
                                  : std::min(std::max(values[lane], low[lane]), high[lane]);
      }
      kernel.step(t_, shifts, active, x, work.data(), values);
    }
  }

  /// Two vectors' product is at most the sum of their residuals over the distance between their
  /// values, so only neighbours need work. Returns the vectors that fell on others or failed.
  std::vector<Index> orthogonalize() {
    const auto count = static_cast<std::size_t>(wanted_.count());
    const double allowed_product = static_cast<double>(t_.order) * epsilon / 4;
    Buffer<Interval> intervals(wanted_.count());
    Buffer<double> squares(wanted_.count());
    for (int pass = 0; pass < most_passes; ++pass) {
      for (Index j = 0; j < wanted_.count(); ++j) {
        const Pair& pair = pairs_.list[j];
        const bool is_good = pair.residual <= tolerance_;
        if (!is_good) fill(pairs_.vectors.some_columns(j, 1), 0);
        const double reach = is_good ? pair.residual / allowed_product : 0;
        intervals[j] = {pair.value - reach, pair.value + reach};
      }
      gram_schmidt(pairs_.vectors, {intervals.data(), count}, least_square, {&squares[0], count});
      std::vector<Index> lost;
      bool has_moved = false;
      for (Index j = 0; j < wanted_.count(); ++j) {
        if (!(squares[j] >= least_square)) lost.push_back(j);
        has_moved |= squares[j] >= least_square && squares[j] < 1 - 1e-4;
      }
      if (!has_moved) return lost;
      measure(t_, pairs_);
    }
    throw ConvergenceError("the eigenvectors could not be made orthogonal");
  }

  /// The lost pairs are those of T within the space that is orthogonal to all the others.
  void recover(const std::vector<Index>& lost) {
    if (std::ssize(lost) == t_.order) throw ConvergenceError("no eigenpair converged");
    MatrixBuffer rest(t_.order, std::ssize(lost));
    fill(rest, 0);
    extend_basis(pairs_.vectors, rest);
    auto [projected, scale] = projection(t_, rest);
    Pairs found = solve_dense(std::move(projected), {rest.columns});
    found.scale(1 / scale);
    found.vectors = product(rest, found.vectors);
    measure(t_, found);
    for (Index j = 0; j < rest.columns; ++j) {
      const Pair& pair = found.list[j];
      if (!(pair.residual <= tolerance_ * std::sqrt(static_cast<double>(t_.order)))) {
        throw ConvergenceError(
            text("an eigenpair's residual stayed at ", pair.residual, " of the matrix's norm"));
      }
      Pair& replaced = pairs_.list[lost[j]];
      replaced = {pair.value, pair.residual, replaced.iterations + pair.iterations};
    }
    for (Index i = 0; i < t_.order; ++i) {
      for (Index j = 0; j < rest.columns; ++j) pairs_.vectors(i, lost[j]) = found.vectors(i, j);
    }
  }

  Tridiagonal t_;
  Wanted wanted_;
  Matrix start_;
  std::vector<Hint> hints_;
  Pairs pairs_;
  double tolerance_;
  Interval bounds_;
};

}  // namespace

Pairs solve_unreduced(const Tridiagonal& t, Interval bounds, Wanted wanted, Matrix start) {
  return Solver(t, bounds, wanted, start).run();
}

void measure(const Tridiagonal& t, Pairs& pairs) {
  for (Index first = 0; first < pairs.vectors.columns; first += strip) {
    const Index count = std::min(strip, pairs.vectors.columns - first);
    Lanes values = {};
    for (Index lane = 0; lane < count; ++lane) values[lane] = pairs.list[first + lane].value;
    Residuals residuals;
    kernels<NewtonKernels>().measure(t, values, strip_at(pairs.vectors, first), residuals);
    for (Index lane = 0; lane < count; ++lane) {
      pairs.list[first + lane].value += residuals.correction[lane];
      pairs.list[first + lane].residual = residuals.length[lane];
    }
  }
}

std::pair<MatrixBuffer, double> projection(const Tridiagonal& t, Matrix basis) {
  const MatrixBuffer image(basis.rows, basis.columns);
  for (Index i = 0; i < t.order; ++i) {
    const double* above = basis.row(std::max<Index>(i - 1, 0));
    const double* below = basis.row(std::min(i + 1, t.order - 1));
    const double before = i > 0 ? t.off[i - 1] : 0;
    for (Index j = 0; j < basis.columns; ++j)
      image.row(i)[j] = before * above[j] + t.diagonal[i] * basis.row(i)[j] + t.off[i] * below[j];
  }
  MatrixBuffer projected = product(basis.transposed(), image);
  double largest = 0;
  for (Index i = 0; i < projected.rows; ++i) {
    for (Index j = 0; j <= i; ++j) {
      projected(j, i) = projected(i, j);
      largest = std::max(largest, std::abs(projected(i, j)));
    }
  }
  const double scale = unit_scale(largest);
  copy(projected, projected, scale);
  return {std::move(projected), scale};
}

}  // namespace corrfilt::linalg
