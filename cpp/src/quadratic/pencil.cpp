#include "quadratic/pencil.hpp"

#include <cmath>

#include "core/blas.hpp"
#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "linalg/pairs.hpp"

namespace corrfilt::quadratic {

void Sums::add(ConstMatrix chips, bool is_target) {
  if (chips.rows == 0) return;
  parallel_multiply(chips.transposed(), chips, matrix_of(is_target ? target : clutter), 1, 1);
  (is_target ? targets : others) += static_cast<double>(chips.rows);
}

void Sums::regularize(double share) {
  const Index order = target.rows();
  double trace = 0;
  for (Index i = 0; i < order; ++i) trace += target(i, i) / targets + clutter(i, i) / others;
  const double half = share * trace / static_cast<double>(2 * order);
  for (Index i = 0; i < order; ++i) {
    target(i, i) += targets * half;
    clutter(i, i) += others * half;
  }
}

Directions Directions::ends(Index count) const {
  Directions outer{{}, Image<double>({2 * count, rows.columns()})};
  for (Index i = 0; i < 2 * count; ++i) {
    const Index from = linalg::Wanted{count, count}.number(i, rows.rows());
    outer.thetas.push_back(thetas[from]);
    std::copy_n(rows.row(from), rows.columns(), outer.rows.row(i));
  }
  return outer;
}

Directions solve_afresh(const Sums& sums, std::optional<Index> count) {
  Image<double> both = sums.target;
  add_scaled(both, sums.clutter, 1);
  linalg::Eigenpairs pairs;
  try {
    pairs = linalg::eigh(sums.target, {.k = count, .which = linalg::Which::both, .b = both.view()});
  } catch (const std::invalid_argument&) {
    fail(
        "the chips' matrix is singular: either they do not span all of their pixels and "
        "regularization is too small, or a new chip is vastly brighter than the first ones");
  }
  Directions found{std::move(pairs.values),
                   Image<double>({pairs.vectors.columns(), pairs.vectors.rows()})};
  for (Index left = 0; left < found.rows.columns(); left += 16) {
    const Index span = std::min<Index>(16, found.rows.columns() - left);
    copy(matrix_of(pairs.vectors).some_rows(left, span).transposed(),
         matrix_of(found.rows).some_columns(left, span));
  }
  return found;
}

Filters filters_of(Directions directions, double targets, double others) {
  Filters filters{std::move(directions.thetas), std::move(directions.rows)};
  for (Index i = 0; i < filters.rows.rows(); ++i) {
    const double theta = std::clamp(filters.values[i], 0.0, 1.0);
    const double square = theta / targets + (1 - theta) / others;
    filters.values[i] = (theta / targets - (1 - theta) / others) / square;
    const std::span row(filters.rows.row(i), filters.rows.columns());
    const auto [lowest, highest] = std::ranges::minmax(row);
    const double gain = std::copysign(1 / std::sqrt(square), lowest + highest);
    for (double& element : row) element *= gain;
  }
  return filters;
}

void remove_means(Image<double>& rows, Shape shape) {
  for (Index first = 0; first < std::ssize(rows.pixels()); first += area(shape)) {
    const std::span values = rows.pixels().subspan(first, area(shape));
    const double mean = sum(values.data(), area(shape)) / static_cast<double>(area(shape));
    for (double& value : values) value -= mean;
  }
}

std::vector<Image<float>> kernels_of(ConstMatrix rows, Shape shape) {
  std::vector<Image<float>> kernels;
  for (Index i = 0; i < rows.rows; ++i) {
    Image<float>& kernel = kernels.emplace_back(shape, rows.columns / area(shape));
    std::transform(rows.row(i), rows.row(i) + rows.columns, kernel.row(0),
                   [](double value) { return static_cast<float>(value); });
  }
  return kernels;
}

std::vector<float> signs_of(Index filters) {
  std::vector<float> signs(filters, 1);
  std::fill_n(signs.begin(), filters / 2, -1);
  return signs;
}

}  // namespace corrfilt::quadratic
