#include "linalg/krylov.hpp"

#include <cmath>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "linalg/dense.hpp"
#include "linalg/lanczos.hpp"

namespace corrfilt::linalg {
namespace {

constexpr Index least_order = 256;
constexpr Index least_rows_per_pair = 16;
/// About the chance that the check overlooks an eigenvalue that the search missed.
constexpr double risk = 1e-7;

/// One Krylov space holds a single vector of a repeated eigenvalue, and none that its start lacks.
/// So each is followed by a check, and if that fails by another that is orthogonal to its pairs.
class Search {
 public:
  Search(const Symmetric& a, Wanted wanted)
      : a_(&a),
        wanted_(wanted),
        most_steps_(std::min<Index>(a.order() / 3, std::lround(9 * root()) + 4 * wanted.count())),
        basis_(2 * most_steps_, a.order()) {}

  std::optional<Pairs> run(ConstMatrix start) {
    for (Index i = 0; i < start.rows; ++i) {
      basis_(0, i) = 0;
      for (Index j = 0; j < start.columns; ++j) basis_(0, i) += start(i, j);
    }
    for (Index budget = most_steps_; budget > 0;) {
      Lanczos lanczos(*a_, basis_, std::ssize(found_), found_.empty() && start.columns > 0,
                      random_);
      const std::optional<MatrixBuffer> vectors = converge(lanczos, budget);
      if (!vectors) break;
      if (is_complete(lanczos)) return Pairs{found_, MatrixBuffer(vectors->transposed())};
      copy(*vectors, basis_.some_rows(0, vectors->rows));
      // A space that gave the pairs is worth following up.
      budget -= lanczos.size() / 2 + 4;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] double root() const { return std::sqrt(static_cast<double>(a_->order())); }
  [[nodiscard]] double tolerance() const { return root() * epsilon * norm_; }

  /// Grows the space until the wanted ones among its pairs and those found before have converged.
  /// Those become the found ones, and their vectors are returned as rows.
  std::optional<MatrixBuffer> converge(Lanczos& lanczos, Index budget) {
    const Index known = std::ssize(found_);
    for (Index goal = wanted_.count();;) {
      while (lanczos.size() < goal) {
        if (lanczos.size() >= budget || !lanczos.step()) return std::nullopt;
      }
      norm_ = std::max(norm_, lanczos.norm);
      Pairs ritz = solve_tridiagonal(lanczos.diagonal, lanczos.off, wanted_);
      std::vector<Pair> all = found_;
      for (Index j = 0; j < ritz.vectors.columns; ++j) {
        all.push_back(ritz.list[j]);
        all.back().residual = std::abs(lanczos.off.back() * ritz.vectors(lanczos.size() - 1, j));
      }
      const std::vector<Index> chosen = choose(all, wanted_);
      // The outermost must settle even if they are not chosen, since they may yet be.
      double worst = std::max(wanted_.smallest > 0 ? all[known].residual : 0,
                              wanted_.largest > 0 ? all.back().residual : 0);
      for (const Index index : chosen)
        worst = std::max(worst, index < known ? 0 : all[index].residual);
      if (worst <= tolerance()) return adopt(lanczos, ritz, all, chosen);
      // Digits come more slowly, the longer the search has already taken.
      const double steps = std::log10(worst / tolerance()) * static_cast<double>(goal) / 60;
      goal += std::clamp<Index>(std::lround(std::min(steps, 1e3)), 1,
                                std::max<Index>(budget - goal, 1));
    }
  }

  MatrixBuffer adopt(const Lanczos& lanczos, const Pairs& ritz, const std::vector<Pair>& all,
                     const std::vector<Index>& chosen) {
    const Index known = std::ssize(found_);
    const MatrixBuffer fresh(ritz.vectors.columns, a_->order());
    blas::multiply(ritz.vectors.transposed(), lanczos.vectors(), fresh);
    MatrixBuffer vectors(wanted_.count(), a_->order());
    found_.clear();
    for (const Index index : chosen) {
      copy(index < known ? basis_.some_rows(index, 1) : fresh.some_rows(index - known, 1),
           vectors.some_rows(std::ssize(found_), 1));
      found_.push_back(all[index]);
      if (index >= known)
        found_.back().residual = std::hypot(all[index].residual, ritz.list[index - known].residual);
    }
    return vectors;
  }

  bool is_complete(const Lanczos& lanczos) {
    const double* row = basis_.row(lanczos.next_row());
    const std::vector<double> next(row, row + a_->order());
    const double margin = 4 * tolerance() + 1e-50;
    return (wanted_.smallest == 0 ||
            has_none_beyond(lanczos, next, found_[wanted_.smallest - 1].value - margin, -1)) &&
           (wanted_.largest == 0 ||
            has_none_beyond(lanczos, next, found_[wanted_.smallest].value + margin, 1));
  }

  /// By Sylvester's law, the matrix has as many eigenvalues beyond `limit` as T has, plus as many
  /// as its Schur complement outside the space. A Lanczos run on that from noise either shows one,
  /// or its polynomial grows so large at `limit` that the noise can have held none.
  bool has_none_beyond(const Lanczos& lanczos, const std::vector<double>& next, double limit,
                       double side) {
    double term = 0;
    for (Index i = 0; i < lanczos.size(); ++i)
      term = lanczos.off[i] * lanczos.off[i] / (limit - lanczos.diagonal[i] - term);
    if (!(std::abs(term) < 1e50)) return false;
    Lanczos check(*a_, basis_, lanczos.next_row(), false, random_);
    check.add_term(next, term);
    double growth = 1;
    for (double carried = 0; check.step();) {
      const double pivot = side * (limit - check.diagonal.back()) - carried;
      if (!(pivot > 0)) return false;
      growth *= pivot / check.off.back();
      if (growth > root() / risk) return true;
      carried = check.off.back() * check.off.back() / pivot;
    }
    return false;
  }

  const Symmetric* a_;
  Wanted wanted_;
  Index most_steps_;
  MatrixBuffer basis_;  ///< The vectors of found_, and then a Krylov space.
  std::vector<Pair> found_;
  double norm_ = 0;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): results must repeat.
};

}  // namespace

std::optional<Pairs> solve_in_krylov_space(const Symmetric& a, Wanted wanted, ConstMatrix start) {
  // Products with the unscaled matrix must neither overflow nor underflow.
  const bool is_moderate = a.scale() > 1e-200 && a.scale() < 1e200;
  if (a.order() < std::max(least_order, least_rows_per_pair * wanted.count()) || !is_moderate)
    return std::nullopt;
  const BlasLimit threads = BlasLimit::for_order(a.order());
  return Search(a, wanted).run(start);
}

}  // namespace corrfilt::linalg
