#include "linalg/halves.hpp"

#include <cmath>
#include <utility>

#include "linalg/dense.hpp"
#include "linalg/unreduced.hpp"

namespace corrfilt::linalg {
namespace {

/// Crowds in a smaller matrix cost less to make orthogonal than to look for.
constexpr Index least_order = 80;

/// Whether the strip of eigenvalues about number `middle` holds at most four distinct values.
bool is_crowded(const Tridiagonal& t, Interval bounds, double negligible, Index middle) {
  Brackets brackets;
  kernels<NewtonKernels>().isolate(t, middle - strip / 2, strip, bounds.low, bounds.high, brackets);
  Index gaps = 0;
  for (Index lane = 1; lane < strip; ++lane)
    gaps += brackets.high[lane] - brackets.low[lane - 1] > 2 * negligible ? 1 : 0;
  return gaps <= 3;
}

/// As in divide and conquer, T is two halves plus off w w', where w has a one on each side of the
/// cut. All but one vector of a crowd can be turned away from w, and are then vectors of T.
class Halves {
 public:
  Halves(const Tridiagonal& t, double negligible)
      : t_(t),
        negligible_(negligible),
        diagonal_(t.diagonal, t.diagonal + t.order),
        pairs_{std::vector<Pair>(t.order), MatrixBuffer(t.order, t.order)} {
    std::fill_n(pairs_.vectors.data, t.order * pairs_.vectors.row_step, 0.0);
  }

  std::optional<Pairs> run() && {
    if (!solve(0, t_.order)) return std::nullopt;
    measure(t_, pairs_);
    return std::move(pairs_);
  }

 private:
  /// A vector that the cut still disturbs, and its product with w.
  struct Coupled {
    Index column;
    double weight;
  };

  /// Fills the square on the diagonal that starts at `top`. False if too few pairs settle.
  bool solve(Index top, Index size) {
    if (size <= strip) {
      const auto count = static_cast<std::size_t>(size);
      const Pairs piece =
          solve_tridiagonal({&diagonal_[top], count}, {t_.off + top, count}, {size});
      std::ranges::copy(piece.list, &pairs_.list[top]);
      copy(piece.vectors, pairs_.vectors.part({top, top, size, size}));
      return true;
    }
    const Index cut = top + round_up(size / 2, strip);
    const double off = t_.off[cut - 1];
    diagonal_[cut - 1] -= off;
    diagonal_[cut] -= off;
    if (!solve(top, cut - top) || !solve(cut, top + size - cut)) return false;
    const std::vector<Coupled> coupled = deflate(top, size, cut);
    if (2 * std::ssize(coupled) > t_.order) return false;
    if (!coupled.empty()) join(coupled, off, pairs_.vectors.some_rows(top, size));
    return true;
  }

  std::vector<Coupled> deflate(Index top, Index size, Index cut) {
    const Matrix vectors = pairs_.vectors;
    std::vector<Coupled> touching;
    for (Index j = top; j < top + size; ++j) {
      const double weight = vectors(cut - 1, j) + vectors(cut, j);
      if (std::abs(weight * t_.off[cut - 1]) > negligible_) touching.push_back({j, weight});
    }
    std::ranges::stable_sort(touching, {}, [&](Coupled c) { return pairs_.list[c.column].value; });
    std::vector<Coupled> coupled;
    for (const Coupled next : touching) {
      if (coupled.empty() || !absorb(coupled.back(), next, vectors.some_rows(top, size)))
        coupled.push_back(next);
    }
    return coupled;
  }

  /// Turns two vectors so that `kept` has all of their weight, if both then remain eigenvectors.
  bool absorb(Coupled& kept, Coupled freed, Matrix rows) {
    double& kept_value = pairs_.list[kept.column].value;
    double& freed_value = pairs_.list[freed.column].value;
    const double weight = std::sqrt(kept.weight * kept.weight + freed.weight * freed.weight);
    const double cosine = kept.weight / weight;
    const double sine = freed.weight / weight;
    const double gap = freed_value - kept_value;
    if (std::abs(gap * cosine * sine) > negligible_) return false;
    for (Index i = 0; i < rows.rows; ++i) {
      double& x = rows.row(i)[kept.column];
      double& y = rows.row(i)[freed.column];
      x = cosine * x + sine * std::exchange(y, cosine * y - sine * x);
    }
    kept_value += gap * sine * sine;
    freed_value -= gap * sine * sine;
    kept.weight = weight;
    return true;
  }

  /// Replaces the coupled pairs by those of the joined halves within their span.
  void join(const std::vector<Coupled>& coupled, double off, Matrix rows) {
    const Index count = std::ssize(coupled);
    MatrixBuffer projected(count, count);
    std::vector<Index> columns(count);
    for (Index i = 0; i < count; ++i) {
      columns[i] = coupled[i].column;
      for (Index j = 0; j < count; ++j)
        projected(i, j) = off * (coupled[i].weight * coupled[j].weight);
      projected(i, i) += pairs_.list[columns[i]].value;
    }
    const Pairs found = solve_dense(std::move(projected), {count});
    const MatrixBuffer vectors = product(gather(rows, columns), found.vectors);
    for (Index j = 0; j < count; ++j) pairs_.list[columns[j]] = found.list[j];
    for (Index i = 0; i < rows.rows; ++i) {
      for (Index j = 0; j < count; ++j) rows.row(i)[columns[j]] = vectors.row(i)[j];
    }
  }

  Tridiagonal t_;
  double negligible_;
  std::vector<double> diagonal_;  ///< Less the elements that were cut.
  Pairs pairs_;
};

}  // namespace

std::optional<Pairs> solve_by_halves(const Tridiagonal& t, Interval bounds, double negligible) {
  if (t.order < least_order) return std::nullopt;
  for (const Index sixth : {5, 3, 1}) {
    if (!is_crowded(t, bounds, negligible, t.order * sixth / 6)) return std::nullopt;
  }
  // What is neglected adds up over the cuts.
  return Halves(t, negligible / 2).run();
}

}  // namespace corrfilt::linalg
