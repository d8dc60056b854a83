#include "core/blas.hpp"

#include <cmath>
#include <numeric>

#include "core/blas_threads.hpp"
#include "core/lapack_routines.hpp"
#include "core/threads.hpp"

namespace corrfilt::blas {
namespace {

/// An argument that Fortran takes by address.
struct Int {
  int value;

  explicit Int(Index count) : value(static_cast<int>(count)) {}
  operator const int*() const { return &value; }
};

/// Fortran sees a matrix with contiguous rows transposed, and so our upper triangle as its lower.
struct Stored {
  bool by_rows;
  Int rows;
  Int columns;
  Int leading;

  template <class T>
  explicit Stored(MatrixSpan<T> a)
      : by_rows(a.column_step == 1),
        rows(by_rows ? a.columns : a.rows),
        columns(by_rows ? a.rows : a.columns),
        leading(std::max<Index>({by_rows ? a.row_step : a.column_step, rows.value, 1})) {}

  [[nodiscard]] const char* to_transposed() const { return by_rows ? "N" : "T"; }
  [[nodiscard]] const char* to_upright() const { return by_rows ? "T" : "N"; }
};

constexpr double zero = 0;
constexpr double one = 1;
constexpr double minus_one = -1;

// Ctrl-C cannot end a call to LAPACK. So a matrix above this order is worked down to it a panel of
// rows at a time, by the steps that LAPACK takes itself.
constexpr Index largest_whole_order = 1536;
constexpr Index panel = 128;

template <class T>
MatrixSpan<T> past_panel(MatrixSpan<T> a, Index rows) {
  return a.part({rows, rows, a.rows - rows, a.rows - rows});
}

/// Takes a finished panel of Cholesky's factor out of the rows after it.
void eliminate_panel(Matrix a, Index rows) {
  if (rows == a.rows) return;
  lapack_routines().dsyrk("L", "N", Int(a.rows - rows), Int(rows), &minus_one, &a(0, rows),
                          Stored(a).leading, &one, &a(rows, rows), Stored(a).leading);
  poll_interrupt();
}

/// Exchanges row and column `j` with the later `p`, but for the diagonal.
void exchange(Matrix a, Index j, Index p) {
  for (Index k = 0; k < j; ++k) std::swap(a(k, j), a(k, p));
  for (Index k = j + 1; k < p; ++k) std::swap(a(j, k), a(k, p));
  std::swap_ranges(a.row(j) + p + 1, a.row(j) + a.rows, a.row(p) + p + 1);
}

}  // namespace

void multiply(ConstMatrix a, ConstMatrix b, Matrix out, double alpha, double beta) {
  // A product of matrices would first copy all of b.
  if (a.rows == 1 && a.column_step == 1 && a.columns > 0) {
    multiply(b.transposed(), a.data, out.data, alpha, beta);
    return;
  }
  const Stored left(b);
  const Stored right(a);
  lapack_routines().dgemm(left.to_transposed(), right.to_transposed(), Int(out.columns),
                          Int(out.rows), Int(a.columns), &alpha, b.data, left.leading, a.data,
                          right.leading, &beta, out.data, Stored(out).leading);
}

void multiply(ConstMatrix a, const double* x, double* y, double alpha, double beta) {
  const Stored stored(a);
  lapack_routines().dgemv(stored.to_upright(), stored.rows, stored.columns, &alpha, a.data,
                          stored.leading, x, Int(1), &beta, y, Int(1));
}

void multiply_symmetric(ConstMatrix a, const double* x, double* y, double alpha) {
  lapack_routines().dsymv("L", Int(a.rows), &alpha, a.data, Stored(a).leading, x, Int(1), &zero, y,
                          Int(1));
}

void gram(ConstMatrix a, Matrix out, double beta) {
  const Stored stored(a);
  lapack_routines().dsyrk("U", stored.to_upright(), Int(a.rows), Int(a.columns), &one, a.data,
                          stored.leading, &beta, out.data, Stored(out).leading);
}

void gram(MatrixSpan<const float> a, MatrixSpan<float> out) {
  const Stored stored(a);
  const float alpha = 1;
  const float beta = 0;
  lapack_routines().ssyrk("U", stored.to_upright(), Int(a.rows), Int(a.columns), &alpha, a.data,
                          stored.leading, &beta, out.data, Stored(out).leading);
}

void solve_upper(ConstMatrix u, bool transposed, Matrix b) {
  lapack_routines().dtrsm("R", "L", transposed ? "T" : "N", "N", Int(b.columns), Int(b.rows), &one,
                          u.data, Stored(u).leading, b.data, Stored(b).leading);
}

void solve_upper(ConstMatrix u, bool transposed, double* x) {
  lapack_routines().dtrsv("L", transposed ? "N" : "T", "N", Int(u.rows), u.data, Stored(u).leading,
                          x, Int(1));
}

bool cholesky(Matrix a) {
  for (; a.rows > largest_whole_order; a = past_panel(a, panel)) {
    const Matrix corner = a.part({0, 0, panel, panel});
    const Matrix beside = a.part({0, panel, panel, a.rows - panel});
    if (!cholesky(corner)) return false;
    solve_upper(corner, true, beside);
    eliminate_panel(a, panel);
  }
  int info = 0;
  lapack_routines().dpotrf("L", Int(a.rows), a.data, Stored(a).leading, &info);
  return info == 0;
}

// LAPACK's dpstrf cannot be taken up again after a panel. It also exchanges rows at nearly every
// step, which costs as much as the arithmetic, while any pivot near the largest will do.
Index pivoted_cholesky(Matrix a, double tolerance, Index* order) {
  constexpr double least_share = 0.25;
  const Index n = a.rows;
  const Index block = n < 1024 ? 32 : 64;
  Buffer<double> left(n);
  Buffer<double> above(block);
  std::iota(order, order + n, 0);
  for (Index i = 0; i < n; ++i) left[i] = a(i, i);
  for (Index top = 0; top < n; top += block) {
    const Index rows = std::min(block, n - top);
    for (Index j = top; j < top + rows; ++j) {
      const Index best = std::max_element(&left[j], left.data() + n) - left.data();
      if (!(left[best] > tolerance)) return j;
      if (left[j] < least_share * left[best] || left[j] <= tolerance) {
        exchange(a, j, best);
        std::swap(left[j], left[best]);
        std::swap(order[j], order[best]);
      }
      double* row = a.row(j);
      for (Index k = top; k < j; ++k) above[k - top] = a(k, j);
      if (j > top && j + 1 < n)
        multiply(a.part({top, j + 1, j - top, n - j - 1}).transposed(), above.data(), row + j + 1,
                 -1, 1);
      row[j] = std::sqrt(left[j]);
      const double gain = 1 / row[j];
      for (Index i = j + 1; i < n; ++i) {
        row[i] *= gain;
        left[i] -= row[i] * row[i];
      }
    }
    eliminate_panel(past_panel(a, top), rows);
  }
  return n;
}

void solve_symmetric(Matrix a, double* x) {
  const Index size = 64 * a.rows;
  Buffer<double> work(size);
  Buffer<int> pivots(a.rows);
  int info = 0;
  lapack_routines().dsysv("L", Int(a.rows), Int(1), a.data, Stored(a).leading, pivots.data(), x,
                          Int(a.rows), work.data(), Int(size), &info);
}

void reduce_pencil(Matrix a, ConstMatrix u) {
  for (; a.rows > largest_whole_order; a = past_panel(a, panel), u = past_panel(u, panel)) {
    const Int rest(a.rows - panel);
    const Int a_step = Stored(a).leading;
    const Int u_step = Stored(u).leading;
    const Matrix beside = a.part({0, panel, panel, rest.value});
    const auto subtract_half = [&, minus_half = -0.5] {
      lapack_routines().dsymm("R", "L", rest, Int(panel), &minus_half, a.data, a_step, &u(0, panel),
                              u_step, &one, beside.data, a_step);
    };
    reduce_pencil(a.part({0, 0, panel, panel}), u.part({0, 0, panel, panel}));
    solve_upper(u.part({0, 0, panel, panel}), true, beside);
    subtract_half();
    lapack_routines().dsyr2k("L", "N", rest, Int(panel), &minus_one, beside.data, a_step,
                             &u(0, panel), u_step, &one, &a(panel, panel), a_step);
    poll_interrupt();
    subtract_half();
    lapack_routines().dtrsm("L", "L", "N", "N", rest, Int(panel), &one, &u(panel, panel), u_step,
                            beside.data, a_step);
  }
  int info = 0;
  lapack_routines().dsygst(Int(1), "L", Int(a.rows), a.data, Stored(a).leading, u.data,
                           Stored(u).leading, &info);
}

void tridiagonalize(Matrix a, double* diagonal, double* off, double* tau) {
  // The size of the workspace sets that of the blocks.
  const Index block = a.rows < 1024 ? 16 : 32;
  const Index size = a.rows * block;
  Buffer<double> work(size);
  for (; a.rows > largest_whole_order; a = past_panel(a, block)) {
    const Int step = Stored(a).leading;
    lapack_routines().dlatrd("L", Int(a.rows), Int(block), a.data, step, off, tau, work.data(),
                             Int(a.rows));
    lapack_routines().dsyr2k("L", "N", Int(a.rows - block), Int(block), &minus_one, &a(0, block),
                             step, &work[block], Int(a.rows), &one, &a(block, block), step);
    for (Index k = 0; k < block; ++k, ++tau) {
      *diagonal++ = a(k, k);
      a(k, k + 1) = *off++;
    }
    poll_interrupt();
  }
  int info = 0;
  lapack_routines().dsytrd("L", Int(a.rows), a.data, Stored(a).leading, diagonal, off, tau,
                           work.data(), Int(size), &info);
}

}  // namespace corrfilt::blas

void corrfilt::parallel_multiply(ConstMatrix a, ConstMatrix b, Matrix out, double alpha,
                                 double beta) {
  const Index threads = blas_workers();
  const Shape whole_shape{out.rows, out.columns};
  Shape piece = whole_shape;
  Index& cut = out.rows > out.columns ? piece.rows : piece.columns;
  const double work = 0.03 * static_cast<double>(area(whole_shape) * a.columns);
  const auto rounds = static_cast<Index>(work / longest_call_nanoseconds) + 1;
  cut = round_up(ceil_div(cut, threads * rounds), 8);
  const Partition parts(whole(whole_shape), piece);
  parallel_blas(parts.size(), work, [&](Index index) {
    const Rect part = parts[index];
    blas::multiply(a.some_rows(part.top, part.rows), b.some_columns(part.left, part.columns),
                   out.part(part), alpha, beta);
  });
}

void corrfilt::multiply_few_rows(ConstMatrix a, ConstMatrix b, Matrix out) {
  // BLAS copies the factors of a large product first, but those of a small one stay in cache.
  const Index span = std::max<Index>(900'000 / (a.rows * a.columns) / 16 * 16, 16);
  const Partition parts({0, 0, 1, b.columns},
                        {1, std::min(span, round_up(ceil_div(b.columns, 2), 16))});
  parallel_blas(parts.size(), 0.03 * static_cast<double>((a.rows + 4) * b.rows * b.columns),
                [&](Index index) {
                  const Rect part = parts[index];
                  blas::multiply(a, b.some_columns(part.left, part.columns),
                                 out.some_columns(part.left, part.columns));
                });
}
