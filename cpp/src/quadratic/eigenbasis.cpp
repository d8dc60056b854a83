#include "quadratic/eigenbasis.hpp"

#include <array>
#include <cmath>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/statistics.hpp"
#include "linalg/gram_schmidt.hpp"

// In the old basis the new problem is (T + Zx Zx') v = t (I + Z Z') v, with T diagonal. Davidson's
// method solves it in a space of the first few coordinates and some mixtures of the rest.

namespace corrfilt::quadratic {
namespace {

constexpr int most_rounds = 12;
constexpr Index spare_coordinates = 4;
constexpr double least_gap = 1e-14;
/// The small problem loses this square of the coordinates in roundings.
constexpr double largest_square = 1e4;
/// Eigenvalues this near the last wanted one are not counted as missed.
constexpr double margin = 1e-10;

/// The largest pairs for one class. For clutter, 1 - theta takes the place of theta.
class End {
 public:
  End(const Directions& basis, ConstMatrix coordinates, const std::vector<bool>& is_target,
      bool for_targets, Index count)
      : order_(coordinates.columns),
        count_(count),
        head_(count + coordinates.rows + spare_coordinates),
        for_targets_(for_targets),
        z_(order_, coordinates.rows),
        mixtures_(order_ - head_, 0) {
    for (Index i = 0; i < order_; ++i) {
      old_.push_back(for_targets ? basis.thetas[place(i)] : 1 - basis.thetas[i]);
      for (Index j = 0; j < z_.columns; ++j) z_(i, j) = coordinates(j, place(i));
    }
    for (const bool flag : is_target) own_.push_back(flag == for_targets ? 1 : 0);
  }

  /// Writes this end's half of the thetas, and of the vectors in the old basis.
  bool solve(double tolerance, std::vector<double>& thetas, Matrix vectors) {
    MatrixBuffer news(tail());
    for (Index i = 0; i < news.rows; ++i) {
      const double gain = 1 / std::max(old_[count_ - 1] - old_[head_ + i], least_gap);
      for (Index j = 0; j < news.columns; ++j) news(i, j) *= gain;
    }
    for (int round = 0; round < most_rounds && widen(news); ++round) {
      const linalg::Eigenpairs ritz = solve_projected();
      MatrixBuffer v(order_, count_);
      const ConstMatrix shares = matrix_of(ritz.vectors);
      copy(shares.some_rows(0, head_), v.some_rows(0, head_));
      fill(v.some_rows(head_, order_ - head_), 0);
      if (mixtures_.columns > 0) {
        blas::multiply(mixtures_, shares.some_rows(head_, mixtures_.columns),
                       v.some_rows(head_, order_ - head_));
      }
      news = corrections(v, ritz.values, tolerance);
      if (news.columns > 0) continue;
      for (Index j = 0; j < count_; ++j) {
        const Index row = for_targets_ ? count_ + j : count_ - 1 - j;
        thetas[row] = for_targets_ ? ritz.values[j] : 1 - ritz.values[j];
        for (Index i = 0; i < order_; ++i) vectors(row, place(i)) = v(i, j);
      }
      return misses_none(ritz.values);
    }
    return false;
  }

 private:
  [[nodiscard]] Index place(Index i) const { return for_targets_ ? order_ - 1 - i : i; }
  [[nodiscard]] ConstMatrix tail() const { return z_.some_rows(head_, order_ - head_); }

  /// Adds what is new in these columns to the mixtures. False if there is no room.
  bool widen(MatrixBuffer& news) {
    const Index known = mixtures_.columns;
    if (known + news.columns > news.rows) return false;
    linalg::normalize_columns(news);
    linalg::project_out(mixtures_, news);
    linalg::normalize_columns(news);
    constexpr double least_square = 1e-10;
    std::vector<double> squares(news.columns);
    linalg::gram_schmidt(news, {}, least_square, squares);
    std::vector<Index> kept;
    for (Index j = 0; j < news.columns; ++j) {
      if (squares[j] >= least_square) kept.push_back(j);
    }
    if (kept.empty()) return true;
    const MatrixBuffer fresh = linalg::gather(news, kept);
    linalg::extend_basis(mixtures_, fresh);
    MatrixBuffer wider(news.rows, known + fresh.columns);
    copy(mixtures_, wider.some_columns(0, known));
    copy(fresh, wider.some_columns(known, fresh.columns));
    mixtures_ = std::move(wider);
    return true;
  }

  [[nodiscard]] linalg::Eigenpairs solve_projected() const {
    const Index extra = mixtures_.columns;
    const Index size = head_ + extra;
    const MatrixBuffer p(size, z_.columns);
    const MatrixBuffer a(size, size);
    const MatrixBuffer b(size, size);
    copy(z_.some_rows(0, head_), p.some_rows(0, head_));
    if (extra > 0) blas::multiply(mixtures_.transposed(), tail(), p.some_rows(head_, extra));
    blas::multiply(p, p.transposed(), b);
    for (Index j = 0; j < p.columns; ++j) copy(p.some_columns(j, 1), p.some_columns(j, 1), own_[j]);
    blas::multiply(p, p.transposed(), a);
    for (Index i = 0; i < size; ++i) {
      b(i, i) += 1;
      if (i < head_) a(i, i) += old_[i];
    }
    if (extra > 0) {
      const MatrixBuffer image(mixtures_.rows, extra);
      for (Index i = 0; i < image.rows; ++i) {
        for (Index j = 0; j < extra; ++j) image.row(i)[j] = old_[head_ + i] * mixtures_.row(i)[j];
      }
      blas::multiply(mixtures_.transposed(), image, a.part({head_, head_, extra, extra}), 1, 1);
    }
    return linalg::eigh(view_of(a), {.k = count_, .b = view_of(b)});
  }

  /// For each pair that has not converged, its residual over the diagonal.
  [[nodiscard]] MatrixBuffer corrections(ConstMatrix v, const std::vector<double>& values,
                                         double tolerance) const {
    const MatrixBuffer pulls(z_.columns, count_);
    blas::multiply(z_.transposed(), v, pulls);
    for (Index i = 0; i < pulls.rows; ++i) {
      for (Index j = 0; j < count_; ++j) pulls(i, j) *= own_[i] - values[j];
    }
    const MatrixBuffer residuals(order_ - head_, count_);
    blas::multiply(tail(), pulls, residuals);
    std::vector<double> squares(count_);
    for (Index i = 0; i < residuals.rows; ++i) {
      for (Index j = 0; j < count_; ++j) {
        const double gap = values[j] - old_[head_ + i];
        const double residual = residuals.row(i)[j] - gap * v.row(head_ + i)[j];
        squares[j] += residual * residual;
        residuals.row(i)[j] = residual / std::max(gap, least_gap);
      }
    }
    std::vector<Index> open;
    for (Index j = 0; j < count_; ++j) {
      if (!(squares[j] <= tolerance * tolerance)) open.push_back(j);
    }
    return linalg::gather(residuals, open);
  }

  /// Counts the eigenvalues above a limit by inertia, from a matrix with a row for each chip.
  [[nodiscard]] bool misses_none(const std::vector<double>& values) const {
    const double limit = values.front() + margin;
    if (limit >= 1) return true;
    const MatrixBuffer scaled(order_, z_.columns);
    for (Index i = 0; i < order_; ++i) {
      if (old_[i] == limit) return false;
      copy(z_.some_rows(i, 1), scaled.some_rows(i, 1), 1 / (old_[i] - limit));
    }
    const MatrixBuffer secular(z_.columns, z_.columns);
    blas::multiply(z_.transposed(), scaled, secular);
    for (Index i = 0; i < secular.rows; ++i) {
      secular(i, i) += 1 / (own_[i] - limit);
      for (Index j = 0; j < i; ++j) secular(j, i) = secular(i, j);
    }
    const auto above = [](const std::vector<double>& numbers, double least) {
      return std::ranges::count_if(numbers, [least](double number) { return number > least; });
    };
    return above(old_, limit) + above(own_, 0) - above(linalg::eigh(view_of(secular)).values, 0) ==
           above(values, limit);
  }

  Index order_;
  Index count_;
  Index head_;
  bool for_targets_;
  std::vector<double> old_;  ///< Descending.
  std::vector<double> own_;  ///< 1 for a chip of this class, or else 0.
  MatrixBuffer z_;           ///< A column for each chip.
  MatrixBuffer mixtures_;    ///< Orthonormal, over the coordinates after the head.
};

}  // namespace

bool is_worth_updating(Index order, Index count, Index chips) {
  return static_cast<double>(chips) <= 1.1 * std::sqrt(static_cast<double>(order)) &&
         4 * (chips + 2 * count) <= order;
}

std::optional<Directions> update_in_basis(const Directions& basis, ConstMatrix coordinates,
                                          const std::vector<bool>& is_target, Index count) {
  const Index order = coordinates.columns;
  double square = 0;
  for (Index j = 0; j < coordinates.rows; ++j)
    square += dot(coordinates.row(j), coordinates.row(j), order);
  if (!(square <= largest_square)) return std::nullopt;
  Directions found{std::vector<double>(2 * count), Image<double>({2 * count, order})};
  const MatrixBuffer vectors(2 * count, order);
  std::array<bool, 2> solved{};
  parallel_blas(2, 1e6, [&](Index end) {
    solved[end] = End(basis, coordinates, is_target, end == 1, count)
                      .solve(2e-13 + 1e-15 * square, found.thetas, vectors);
  });
  if (!solved[0] || !solved[1]) return std::nullopt;
  multiply_few_rows(vectors, matrix_of(basis.rows), matrix_of(found.rows));
  return found;
}

}  // namespace corrfilt::quadratic
