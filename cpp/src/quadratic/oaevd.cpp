#include "quadratic/oaevd.hpp"

#include <array>
#include <cmath>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/statistics.hpp"
#include "linalg/gram_schmidt.hpp"

namespace corrfilt::quadratic {
namespace {

constexpr int most_rounds = 30;
constexpr double tolerance = 1e-12;
constexpr double margin = 1e-10;

/// S1 w = value S2 w, and the present pairs as columns.
class Iteration {
 public:
  Iteration(const Sums& sums, const Filters& earlier)
      : s1_(combination(matrix_of(sums.target), 1 / sums.targets, matrix_of(sums.clutter),
                        -1 / sums.others)),
        s2_(combination(matrix_of(sums.target), 1 / sums.targets, matrix_of(sums.clutter),
                        1 / sums.others)),
        values(earlier.values),
        vectors(matrix_of(earlier.rows).transposed()) {}

  /// For each pair: the value that leaves the least error e = (S1 - value S2) w, and then the
  /// vector that does, among those with the same product with S2 w. False if none needs a step.
  bool step() {
    const MatrixBuffer first(linalg::product(s1_, vectors).transposed());
    const MatrixBuffer second(linalg::product(s2_, vectors).transposed());
    const Index order = s1_.rows;
    std::vector<Index> open;
    for (Index j = 0; j < vectors.columns; ++j) {
      const double square = dot(second.row(j), second.row(j), order);
      values[j] = dot(second.row(j), first.row(j), order) / square;
      double error = 0;
      for (Index i = 0; i < order; ++i)
        error += std::pow(first(j, i) - values[j] * second(j, i), 2);
      if (error > tolerance * tolerance * square) open.push_back(j);
    }
    if (open.empty() && has_mixed_) return false;
    parallel_blas(std::ssize(open), 1e9, [&](Index index) {
      const Index j = open[index];
      blas::solve_symmetric(combination(s1_, 1, s2_, -values[j]), second.row(j));
    });
    mix(linalg::gather(second.transposed(), open));
    return true;
  }

  /// With the found pairs taken out, side (limit S2 - S1) is positive definite if no other is
  /// beyond the limit.
  [[nodiscard]] bool misses_none() const {
    const Index count = vectors.columns / 2;
    const MatrixBuffer images = linalg::product(s2_, vectors);
    const BlasLimit threads = BlasLimit::for_order(s1_.rows);
    return std::ranges::all_of(std::array{-1.0, 1.0}, [&](double side) {
      const double limit = values[side < 0 ? count - 1 : count] + side * margin;
      const MatrixBuffer rest = combination(s2_, side * limit, s1_, -side);
      blas::multiply(images, images.transposed(), rest, 3, 1);
      return blas::cholesky(rest);
    });
  }

 private:
  static MatrixBuffer combination(ConstMatrix a, double of_a, ConstMatrix b, double of_b) {
    MatrixBuffer total(a.rows, a.columns);
    for (Index i = 0; i < a.rows; ++i) {
      for (Index j = 0; j < a.columns; ++j)
        total.row(i)[j] = of_a * a.row(i)[j] + of_b * b.row(i)[j];
    }
    return total;
  }

  /// Left to themselves, pairs merge or go to inner ones. So the outermost are taken from the span
  /// of the old and the new vectors.
  void mix(ConstMatrix news) {
    const Index count = vectors.columns;
    MatrixBuffer span(vectors.rows, std::min(count + news.columns, vectors.rows));
    copy(vectors, span.some_columns(0, count));
    for (Index j = count; j < span.columns; ++j) {
      for (Index i = 0; i < span.rows; ++i)
        span(i, j) = std::isfinite(news(i, j - count)) ? news(i, j - count) : 0;
    }
    linalg::normalize_columns(span);
    const MatrixBuffer old(span.some_columns(0, count));
    const MatrixBuffer fresh(span.some_columns(count, span.columns - count));
    linalg::extend_basis({}, old);
    linalg::project_out(old, fresh);
    linalg::normalize_columns(fresh);
    if (fresh.columns > 0) linalg::extend_basis(old, fresh);
    copy(old, span.some_columns(0, count));
    copy(fresh, span.some_columns(count, fresh.columns));

    const auto projected = [&](ConstMatrix s) {
      const MatrixBuffer small = linalg::product(span.transposed(), linalg::product(s, span));
      return combination(small, 0.5, MatrixBuffer(small.transposed()), 0.5);
    };
    const MatrixBuffer metric = projected(s2_);
    const linalg::Eigenpairs ritz =
        linalg::eigh(view_of(projected(s1_)),
                     {.k = count / 2, .which = linalg::Which::both, .b = view_of(metric)});
    values = ritz.values;
    vectors = linalg::product(span, MatrixBuffer(matrix_of(ritz.vectors)));
    has_mixed_ = true;
  }

  MatrixBuffer s1_;
  MatrixBuffer s2_;
  bool has_mixed_ = false;

 public:
  std::vector<double> values;
  MatrixBuffer vectors;
};

Directions directions_of(const Iteration& iteration, const Sums& sums) {
  const ConstMatrix vectors = iteration.vectors.transposed();
  Directions found{{}, Image<double>({vectors.rows, vectors.columns})};
  for (Index j = 0; j < vectors.rows; ++j) {
    const double own = sums.targets * (1 + iteration.values[j]) / 2;
    const double square = own + sums.others * (1 - iteration.values[j]) / 2;
    found.thetas.push_back(own / square);
    copy(vectors.some_rows(j, 1), matrix_of(found.rows).some_rows(j, 1), 1 / std::sqrt(square));
  }
  return found;
}

}  // namespace

std::optional<Directions> update_by_oaevd(const Sums& sums, const Filters& earlier) {
  Iteration iteration(sums, earlier);
  try {
    for (int round = 0; round < most_rounds; ++round) {
      if (iteration.step()) continue;
      if (iteration.misses_none()) return directions_of(iteration, sums);
      break;
    }
  } catch (const std::invalid_argument&) {
    // The projected pencil is singular, and solving afresh will tell whether the whole one is.
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace corrfilt::quadratic
