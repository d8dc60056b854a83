#include "linalg/gram_schmidt.hpp"

#include <cmath>

#include "core/blas.hpp"
#include "core/statistics.hpp"
#include "linalg/small_kernels.hpp"

namespace corrfilt::linalg {
namespace {

/// The square of a smaller departure from orthonormal is rounding.
constexpr double first_order = 1e-9;
constexpr int most_passes = 12;

using Square = double[strip][strip];

Factor factor_of(ConstMatrix a) { return {a.data, a.rows, a.columns, a.row_step, a.column_step}; }

void combine(ConstMatrix a, Matrix b, bool subtract, Matrix out) {
  const bool is_thin = b.columns <= strip && std::min(a.rows, a.columns) <= strip;
  if (std::max(a.rows, a.columns) > largest_small_order && !is_thin) {
    parallel_multiply(a, b, out, subtract ? -1 : 1, subtract ? 1 : 0);
    return;
  }
  for (Index column = 0; column < b.columns; column += strip) {
    kernels<SmallKernels>().combine(factor_of(a), strip_at(b, column), subtract,
                                    strip_at(out, column));
  }
}

/// Turns the Gram matrix u'u of nearly orthonormal columns into u^-1. False if they are not.
bool invert_to_first_order(Square& gram, std::span<double> squares) {
  const Index count = std::ssize(squares);
  double departure = 0;
  for (Index i = 0; i < count; ++i) {
    squares[i] = gram[i][i];
    departure += (gram[i][i] - 1) * (gram[i][i] - 1);
    for (Index j = 0; j < i; ++j) departure += gram[i][j] * gram[i][j];
  }
  if (!(departure < first_order * first_order)) return false;
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < strip; ++j) gram[i][j] = j > i ? -gram[i][j] : 0;
    gram[i][i] = 1.5 - squares[i] / 2;
  }
  return true;
}

/// The same for any columns, by Cholesky's elimination. Lost ones get zeros.
void invert_factor(Square& gram, double least_square, std::span<double> squares) {
  const Index count = std::ssize(squares);
  Square inverse = {};
  for (Index k = 0; k < count; ++k) {
    squares[k] = gram[k][k];
    const double gain = squares[k] >= least_square ? 1 / std::sqrt(squares[k]) : 0;
    inverse[k][k] = 1;
    for (Index i = 0; i <= k; ++i) inverse[i][k] *= gain;
    for (Index j = k + 1; j < count; ++j) gram[k][j] *= gain;
    for (Index j = k + 1; j < count; ++j) {
      for (Index i = 0; i <= k; ++i) inverse[i][j] -= inverse[i][k] * gram[k][j];
      for (Index i = k + 1; i <= j; ++i) gram[i][j] -= gram[k][i] * gram[k][j];
    }
  }
  std::ranges::copy(std::span(&inverse[0][0], strip * strip), &gram[0][0]);
}

void orthonormalize_strip(Matrix columns, double least_square, std::span<double> squares) {
  alignas(64) Square square;
  const Matrix gram{&square[0][0], columns.columns, columns.columns, strip};
  combine(columns.transposed(), columns, false, gram);
  if (!invert_to_first_order(square, squares)) invert_factor(square, least_square, squares);
  combine(columns, gram, false, columns);
}

/// Columns, with an interval for each or for none.
struct Group {
  Matrix columns;
  std::span<const Interval> intervals;

  [[nodiscard]] Index size() const { return columns.columns; }
  [[nodiscard]] Group part(Index first, Index end) const {
    return {columns.some_columns(first, end - first),
            intervals.empty() ? intervals : intervals.subspan(first, end - first)};
  }
  [[nodiscard]] Index middle() const { return round_up(size() / 2, strip); }
  [[nodiscard]] double lowest() const {
    return std::ranges::min(intervals, {}, &Interval::low).low;
  }
  [[nodiscard]] double highest() const {
    return std::ranges::max(intervals, {}, &Interval::high).high;
  }
};

/// Takes the earlier columns out of the later ones, where their intervals meet.
void project_out(Group earlier, Group later) {
  if (!earlier.intervals.empty()) {
    const double lowest = later.lowest();
    const double highest = earlier.highest();
    const auto trim = [](const Group& group, Index step, auto meets) {
      Index first = 0;
      Index end = group.size();
      while (first < end && !meets(group.intervals[first])) ++first;
      while (first < end && !meets(group.intervals[end - 1])) --end;
      if (first == end) return group.part(0, 0);
      return group.part(first / step * step, std::min(round_up(end, step), group.size()));
    };
    earlier = trim(earlier, 1, [&](Interval own) { return own.high >= lowest; });
    later = trim(later, strip, [&](Interval own) { return own.low <= highest; });
    // A few wide intervals at the far ends may meet all the others, which do not meet each other.
    if (std::min(earlier.size(), later.size()) > 2 * strip &&
        earlier.intervals[earlier.size() / 4].high < later.intervals[later.size() * 3 / 4].low) {
      for (const Group& own :
           {later.part(0, later.middle()), later.part(later.middle(), later.size())}) {
        project_out(earlier.part(0, earlier.middle()), own);
        project_out(earlier.part(earlier.middle(), earlier.size()), own);
      }
      return;
    }
  }
  linalg::project_out(earlier.columns, later.columns);
}

/// By halves, so that a wide cluster is done in large products.
void orthonormalize(const Group& group, double least_square, std::span<double> squares) {
  if (group.size() <= strip) {
    orthonormalize_strip(group.columns, least_square, squares);
    return;
  }
  const Group earlier = group.part(0, group.middle());
  const Group later = group.part(group.middle(), group.size());
  orthonormalize(earlier, least_square, squares.first(earlier.size()));
  project_out(earlier, later);
  orthonormalize(later, least_square, squares.last(later.size()));
}

}  // namespace

MatrixBuffer product(ConstMatrix a, Matrix b) {
  MatrixBuffer out(a.rows, b.columns);
  combine(a, b, false, out);
  return out;
}

void project_out(ConstMatrix basis, Matrix columns) {
  if (basis.columns == 0 || columns.columns == 0) return;
  combine(basis, product(basis.transposed(), columns), true, columns);
}

void normalize_columns(Matrix columns) {
  std::vector<double> gains(columns.columns);
  const auto for_each = [&](auto visit) {
    for (Index i = 0; i < columns.rows; ++i) {
      for (Index j = 0; j < columns.columns; ++j) visit(columns.row(i)[j], gains[j]);
    }
  };
  for_each([](double value, double& largest) { largest = std::max(largest, std::abs(value)); });
  for (double& gain : gains) gain = unit_scale(gain);
  for_each([](double& value, double gain) { value *= gain; });
  std::ranges::fill(gains, 1e-300);
  for_each([](double value, double& square) { square += value * value; });
  for (double& gain : gains) gain = 1 / std::sqrt(gain);
  for_each([](double& value, double gain) { value *= gain; });
}

void gram_schmidt(Matrix columns, std::span<const Interval> intervals, double least_square,
                  std::span<double> squares) {
  orthonormalize({columns, intervals}, least_square, squares);
}

void extend_basis(ConstMatrix basis, Matrix columns) {
  constexpr double least_square = 1e-8;
  std::vector<double> squares(columns.columns);
  MatrixBuffer noise(columns.rows, strip);
  for (Index pass = 0; pass < most_passes; ++pass) {
    project_out(basis, columns);
    gram_schmidt(columns, {}, least_square, squares);
    if (std::ranges::all_of(squares, [](double square) { return std::abs(square - 1) < 0.01; }))
      return;
    for (Index j = 0; j < columns.columns; ++j) {
      if (j % strip == 0) {
        kernels<NewtonKernels>().scatter((pass + 1) * largest_order + j, noise.rows, strip,
                                         strip_at(noise, 0));
      }
      if (!(squares[j] >= least_square))
        copy(noise.some_columns(j % strip, 1), columns.some_columns(j, 1));
    }
  }
  throw ConvergenceError("the eigenvectors could not be made orthogonal");
}

}  // namespace corrfilt::linalg
