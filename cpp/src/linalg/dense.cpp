#include "linalg/dense.hpp"

#include <cmath>

#include "core/blas_threads.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "linalg/halves.hpp"
#include "linalg/reduction.hpp"
#include "linalg/unreduced.hpp"

namespace corrfilt::linalg {
namespace {

/// Gershgorin's, which holds all eigenvalues.
Interval bounds_of(std::span<const double> diagonal, std::span<const double> off) {
  Interval bounds{diagonal[0], diagonal[0]};
  double before = 0;
  for (std::size_t i = 0; i < diagonal.size(); ++i) {
    const double after = i + 1 < diagonal.size() ? std::abs(off[i]) : 0;
    bounds = {std::min(bounds.low, diagonal[i] - before - after),
              std::max(bounds.high, diagonal[i] + before + after)};
    before = after;
  }
  return bounds;
}

double magnitude(Interval bounds) { return std::max(-bounds.low, bounds.high); }

/// Moves a narrow spectrum to zero and scales it to 1, which pulls its eigenvalues apart.
Pairs solve_block(std::span<const double> diagonal, std::span<const double> off, Interval bounds,
                  double negligible, Wanted wanted, Matrix start) {
  const Index order = std::ssize(diagonal);
  if (order == 1) {
    Pairs lone{{{diagonal[0]}}, MatrixBuffer(1, 1)};
    lone.vectors(0, 0) = 1;
    return lone;
  }
  const double nearest = std::clamp(0.0, bounds.low, bounds.high);
  const double origin = std::abs(nearest) > bounds.high - bounds.low ? nearest : 0;
  bounds = {bounds.low - origin, bounds.high - origin};
  const double scale = unit_scale(magnitude(bounds));
  Buffer<double> bands(2 * order);
  for (Index i = 0; i < order; ++i) {
    bands[i] = (diagonal[i] - origin) * scale;
    bands[order + i] = i + 1 < order ? off[i] * scale : 0;
  }
  if (origin != 0) bounds = bounds_of({bands.data(), diagonal.size()}, {&bands[order], off.size()});
  if (origin == 0) bounds = {bounds.low * scale, bounds.high * scale};
  const Tridiagonal t{bands.data(), &bands[order], order};
  std::optional<Pairs> all;
  if (2 * wanted.count() > order) all = solve_by_halves(t, bounds, negligible * scale);
  Pairs pairs = all ? std::move(*all) : solve_unreduced(t, bounds, wanted, start);
  pairs.scale(1 / scale);
  for (Pair& pair : pairs.list) pair.value += origin;
  return pairs;
}

/// The wanted pairs of a matrix whose diagonal blocks have these.
Pairs merge(const std::vector<Pairs>& blocks, Index order, Wanted wanted) {
  std::vector<Pair> all;
  for (const Pairs& block : blocks) all.insert(all.end(), block.list.begin(), block.list.end());
  Pairs merged{{}, MatrixBuffer(order, wanted.count())};
  std::vector<Index> columns(all.size(), -1);
  for (const Index index : choose(all, wanted)) {
    columns[index] = std::ssize(merged.list);
    merged.list.push_back(all[index]);
  }
  fill(merged.vectors, 0);
  Index top = 0;
  const Index* column = columns.data();
  for (const Pairs& block : blocks) {
    for (Index i = 0; i < block.vectors.rows; ++i, ++top) {
      for (Index j = 0; j < block.vectors.columns; ++j) {
        if (column[j] >= 0) merged.vectors(top, column[j]) = block.vectors(i, j);
      }
    }
    column += block.vectors.columns;
  }
  return merged;
}

}  // namespace

Pairs solve_tridiagonal(std::span<const double> diagonal, std::span<const double> off,
                        Wanted wanted, Matrix start) {
  const Index order = std::ssize(diagonal);
  const Interval bounds = bounds_of(diagonal, off);
  // The reduction has put about as much rounding into every element.
  const double negligible =
      std::max(1.0, std::sqrt(static_cast<double>(order)) / 4) * epsilon * magnitude(bounds);
  std::vector<Pairs> blocks;
  for (Index top = 0, end = 1; end <= order; ++end) {
    if (end < order && std::abs(off[end - 1]) > negligible) continue;
    const Index size = end - top;
    const auto own_diagonal = diagonal.subspan(top, size);
    const auto own_off = off.subspan(top, size);
    Pairs pairs = solve_block(
        own_diagonal, own_off, size == order ? bounds : bounds_of(own_diagonal, own_off),
        negligible, wanted.among(size), start.columns > 0 ? start.some_rows(top, size) : start);
    if (size == order && std::ssize(pairs.list) == wanted.count() &&
        std::ranges::is_sorted(pairs.list, {}, &Pair::value)) {
      return pairs;
    }
    blocks.push_back(std::move(pairs));
    top = end;
  }
  return merge(blocks, order, wanted.among(order));
}

Pairs solve_dense(MatrixBuffer a, Wanted wanted, Matrix start) {
  std::optional<BlasLimit> threads;
  if (a.rows > largest_serial_order) threads.emplace(available_threads());
  Reduction reduction(std::move(a));
  if (start.columns > 0) reduction.to_tridiagonal(start);
  Pairs pairs = solve_tridiagonal(reduction.diagonal(), reduction.off(), wanted, start);
  reduction.to_original(pairs.vectors);
  return pairs;
}

}  // namespace corrfilt::linalg
