#include "linalg/reduction.hpp"

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/threads.hpp"

namespace corrfilt::linalg {
namespace {

constexpr Index most_columns_at_once = 1024;

}  // namespace

Reduction::Reduction(MatrixBuffer a) : rows_(std::move(a)), bands_(3 * rows_.rows) {
  const Index order = rows_.rows;
  off().back() = 0;
  if (order <= largest_small_order) {
    kernels<SmallKernels>().tridiagonalize(reflections(), diagonal().data(), off().data());
    return;
  }
  const BlasLimit threads = BlasLimit::for_order(order);
  blas::tridiagonalize(rows_, diagonal().data(), off().data(), reflections().tau);
  for (Index k = 0; k + 1 < order; ++k) {
    std::fill_n(rows_.row(k), k + 1, 0.0);
    rows_(k, k + 1) = 1;
  }
}

void Reduction::reflect(bool forward, Matrix x) {
  if (rows_.rows > largest_small_order) {
    reflect_in_blocks(forward, x);
    return;
  }
  const double work = 0.04 * static_cast<double>(x.rows * x.rows * x.columns);
  parallel_for(ceil_div(x.columns, strip), work, [&](Index index) {
    kernels<SmallKernels>().reflect(reflections(), forward, strip_at(x, index * strip));
  });
}

/// The product of a block of reflections is I - V' U^-1 V, where U is the upper triangle of V V'
/// with 1 / tau on its diagonal.
void Reduction::reflect_in_blocks(bool forward, Matrix x) {
  const Index count = rows_.rows - 1;
  const Index block = std::min(x.columns, count) < 64 ? 16 : count < 700 ? 32 : 64;
  const Index blocks = ceil_div(count, block);
  const auto vectors_of = [&](Index index) {
    const Index first = index * block;
    return rows_.part({first, first + 1, std::min(block, count - first), count - first});
  };
  const MatrixBuffer triangles(blocks * block, block);
  parallel_blas(blocks, 0.02 * static_cast<double>(count * count * block), [&](Index index) {
    const Matrix v = vectors_of(index);
    const double* tau = reflections().tau + index * block;
    const Matrix u = triangles.part({index * block, 0, v.rows, v.rows});
    for (Index k = 0; k < v.rows; ++k) {
      if (tau[k] == 0) fill(v.some_rows(k, 1), 0);
    }
    blas::multiply(v, v.transposed(), u);
    for (Index k = 0; k < v.rows; ++k) u(k, k) = tau[k] == 0 ? 1 : 1 / tau[k];
  });

  const Index parts = round_up(ceil_div(x.columns, most_columns_at_once), blas_workers());
  const Index span = round_up(ceil_div(x.columns, parts), 8);
  const double work = 0.04 * static_cast<double>(count * count * x.columns);
  parallel_blas(ceil_div(x.columns, span), work, [&](Index part) {
    const Matrix own = x.some_columns(part * span, std::min(span, x.columns - part * span));
    const MatrixBuffer room(block, own.columns);
    for (Index turn = 0; turn < blocks; ++turn) {
      const Index index = forward ? turn : blocks - 1 - turn;
      const Matrix v = vectors_of(index);
      const Matrix lower = own.some_rows(index * block + 1, v.columns);
      const Matrix weights = room.some_rows(0, v.rows);
      blas::multiply(v, lower, weights);
      blas::solve_upper(triangles.some_rows(index * block, v.rows), forward, weights);
      blas::multiply(v.transposed(), weights, lower, -1, 1);
      poll_interrupt();
    }
  });
}

}  // namespace corrfilt::linalg
