#include "quadratic/pencil.hpp"

#include <cmath>

#include "core/blas.hpp"
#include "core/errors.hpp"
#include "core/lapack.hpp"
#include "core/statistics.hpp"
#include "linalg/pairs.hpp"
#include "linalg/signs.hpp"

namespace corrfilt::quadratic {

void Sums::add(const std::vector<bool>& is_target, const ReadChip& read) {
  constexpr Index chips_at_once = 256;
  constexpr Index most_parts = 4;
  const Index order = target.rows();
  for (const bool kind : {false, true}) {
    std::vector<Index> own;
    for (Index i = 0; i < std::ssize(is_target); ++i) {
      if (is_target[i] == kind) own.push_back(i);
    }
    if (own.empty()) continue;
    const auto add_span = [&](Index first, Index count, Matrix total) {
      const MatrixBuffer chips(count, order);
      for (Index i = 0; i < count; ++i) read(own[first + i], chips.row(i));
      blas::gram(chips.transposed(), total, 1);
    };
    Image<double>& total = kind ? target : clutter;
    add_scaled(total, sum_over_spans(order, std::ssize(own), chips_at_once, most_parts, add_span),
               1);
    mirror_upper(matrix_of(total).transposed());
    (kind ? targets : others) += static_cast<double>(own.size());
  }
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

double value_of(double theta, double targets, double others) {
  theta = std::clamp(theta, 0.0, 1.0);
  return (theta / targets - (1 - theta) / others) / (theta / targets + (1 - theta) / others);
}

Filters filters_of(Directions directions, double targets, double others) {
  Filters filters{std::move(directions.thetas), std::move(directions.rows)};
  for (Index i = 0; i < filters.rows.rows(); ++i) {
    const double theta = std::clamp(filters.values[i], 0.0, 1.0);
    const double square = theta / targets + (1 - theta) / others;
    filters.values[i] = value_of(theta, targets, others);
    const std::span row(filters.rows.row(i), filters.rows.columns());
    linalg::turn_upright(row);
    const double gain = 1 / std::sqrt(square);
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
