#include "linalg/eigh.hpp"

#include <cmath>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "linalg/dense.hpp"
#include "linalg/gram_schmidt.hpp"
#include "linalg/krylov.hpp"
#include "linalg/small_kernels.hpp"
#include "linalg/tiny_stack.hpp"

namespace corrfilt::linalg {
namespace {

constexpr double nanoseconds_per_task = 50e3;

/// Of u'u with a unit diagonal, whose own has these roots: one step of inverse iteration, which is
/// close if that is nearly singular.
double least_eigenvalue(ConstMatrix u, const std::vector<double>& roots) {
  std::vector<double> x = roots;
  for (Index i = 0; i < u.rows; ++i) x[i] *= std::sin(static_cast<double>(i * i + 1));
  blas::solve_upper(u, true, x.data());
  const double half_way = dot(x.data(), x.data(), u.rows);
  blas::solve_upper(u, false, x.data());
  for (Index i = 0; i < u.rows; ++i) x[i] *= roots[i];
  return half_way / dot(x.data(), x.data(), u.rows);
}

/// The upper triangular u with u'u = b * scale. The scale is a power of four.
std::pair<MatrixBuffer, double> cholesky_factor(const Argument& argument) {
  Symmetric b(argument);
  const double rest = std::ilogb(b.scale()) % 2 == 0 ? 1 : 2;
  const double scale = b.scale() * rest;
  MatrixBuffer u = std::move(b).scaled(rest);
  std::vector<double> roots(u.rows);
  for (Index i = 0; i < u.rows; ++i) roots[i] = std::sqrt(std::max(u(i, i), 0.0));
  require(blas::cholesky(u), argument, " must be positive definite, but is not");
  require(least_eigenvalue(u, roots) > static_cast<double>(u.rows) * epsilon, argument,
          " must be positive definite, but is singular to within rounding");
  for (Index i = 0; i < u.rows; ++i) std::fill_n(u.row(i), i, 0.0);
  return {std::move(u), scale};
}

Pairs solve_pencil(Symmetric a, const Argument& b, Wanted wanted, MatrixBuffer start) {
  const BlasLimit threads = BlasLimit::for_order(a.order());
  const auto [u, b_scale] = cholesky_factor(b);
  const double a_scale = a.scale();
  MatrixBuffer reduced = std::move(a).scaled();
  blas::reduce_pencil(reduced, u);
  if (start.columns > 0) start = product(u, start);
  Pairs pairs = solve(Symmetric::from_upper(std::move(reduced)), wanted, start);
  pairs.scale(b_scale / a_scale);
  blas::solve_upper(u, false, pairs.vectors);
  copy(pairs.vectors, pairs.vectors, std::sqrt(b_scale));
  return pairs;
}

Wanted wanted_by(const EighOptions& options, Index order) {
  const Index k = options.k.value_or(order);
  require(k >= 1 && k <= order, "k is ", k, " but must be from 1 to ", order);
  const Wanted wanted{options.which == Which::largest ? 0 : k,
                      options.which == Which::smallest ? 0 : k};
  return wanted.among(order);
}

void require_stack_of(Index count, const ImageView& view, const char* name) {
  require(view.bands == 1 || view.bands == count, name, " is a stack of ", view.bands,
          " but must be one matrix, or as many as a: ", count);
}

}  // namespace

Pairs solve(Symmetric a, Wanted wanted, Matrix start) {
  if (start.columns > 0) normalize_columns(start);
  const double scale = a.scale();
  std::optional<Pairs> pairs = solve_in_krylov_space(a, wanted, start);
  if (!pairs) pairs = solve_dense(std::move(a).scaled(), wanted, start);
  pairs->scale(1 / scale);
  return std::move(*pairs);
}

Eigenpairs eigh(const ImageView& a, const EighOptions& options) {
  require_square({a, "a"});
  const Index order = a.rows;
  const Wanted wanted = wanted_by(options, order);
  if (options.b) {
    require(options.b->shape() == a.shape(), "b is ", options.b->shape(), " but must be ",
            a.shape(), ", as a is");
    require_stack_of(a.bands, *options.b, "b");
  }
  if (options.start) {
    require(options.start->rows == order && options.start->columns <= order, "start is ",
            options.start->shape(), " but must have ", order, " rows, and no more columns");
    require_stack_of(a.bands, *options.start, "start");
  }

  Eigenpairs result = room_for(a.bands, {order, wanted.count()});
  const auto solve_one = [&](Index index) {
    const auto member = [&](const ImageView& view, const char* name) {
      return Argument{view, name, view.bands > 1 ? index : 0};
    };
    Symmetric matrix(member(a, "a"));
    MatrixBuffer start;
    if (options.start && !options.start->empty()) start = member(*options.start, "start").read();
    if (options.b) {
      const Argument b = member(*options.b, "b");
      publish(solve_pencil(std::move(matrix), b, wanted, std::move(start)), index, result);
    } else {
      publish(solve(std::move(matrix), wanted, start), index, result);
    }
  };
  if (!options.b && !options.start && is_tiny_stack(a)) {
    solve_tiny_stack(a, wanted, result, solve_one);
    return result;
  }
  const double each = 1e3 + 20.0 * static_cast<double>(order * order);
  const auto batch = static_cast<Index>(std::ceil(nanoseconds_per_task / each));
  const auto solve_batch = [&](Index first) {
    for (Index index = first * batch; index < std::min(a.bands, (first + 1) * batch); ++index)
      solve_one(index);
  };
  const double work = each * static_cast<double>(a.bands);
  if (a.bands > 1 && (options.b || order > largest_small_order)) {
    parallel_blas(ceil_div(a.bands, batch), work, solve_batch);
  } else {
    parallel_for(ceil_div(a.bands, batch), work, solve_batch);
  }
  return result;
}

}  // namespace corrfilt::linalg
