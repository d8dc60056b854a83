#include "linalg/small_kernels.hpp"

#include "linalg/strip.hpp"

namespace corrfilt::linalg {
namespace {

/// The matrix is scaled to about 1, so a row's tail of a smaller square is nothing.
constexpr double negligible_square = 1e-100;

V places(Index first) {
  V counted = {};
  for (Index i = 0; i < width; ++i) counted[i] = static_cast<double>(i);
  return counted + static_cast<double>(first);
}

/// Turns row k into the v that clears it after column k + 1. Returns tau.
double make_reflection(double* row, Index k, Index end, double& off) {
  const auto pivot = static_cast<double>(k + 1);
  const Index start = (k + 1) / strip * strip;
  V squares = {};
  for (Index x = start; x < end; x += width) {
    const V tail = places(x) > pivot ? load(row + x) : V{};
    squares += tail * tail;
  }
  const double square = sum_of_lanes(squares);
  const double lead = row[k + 1];
  const bool needed = square > negligible_square;
  off = needed ? -__builtin_copysign(__builtin_sqrt(lead * lead + square), lead) : lead;
  const double gain = needed ? 1 / (lead - off) : 0;
  for (Index x = 0; x < end; x += width) {
    const V head = places(x) == pivot ? splat(1.0) : V{};
    store(row + x, places(x) > pivot ? load(row + x) * gain : head);
  }
  return needed ? (off - lead) / off : 0;
}

/// One pass over the rows from `first`: a -= v w' + w v', and then product = a next.
void update_and_multiply(const Reflections& a, Index first, const double* v, const double* w,
                         const double* next, double* product) {
  for (Index x = first / strip * strip; x < a.order; x += strip) {
    V own_v[parts];
    V own_w[parts];
    V sums[parts] = {};
    across([&](int p, Index at) {
      own_v[p] = load(v + x + at);
      own_w[p] = load(w + x + at);
    });
    for (Index i = first; i < a.order; ++i) {
      double* row = a.rows + i * a.row_step + x;
      const double row_v = v[i];
      const double row_w = w[i];
      const double weight = next[i];
      across([&](int p, Index at) {
        const V updated = load(row + at) - row_v * own_w[p] - row_w * own_v[p];
        store(row + at, updated);
        sums[p] += weight * updated;
      });
    }
    across([&](int p, Index at) { store(product + x + at, sums[p]); });
  }
}

void tridiagonalize(const Reflections& a, double* diagonal, double* off) {
  const Index end = (a.order + strip - 1) / strip * strip;
  alignas(64) double w[largest_small_order] = {};
  alignas(64) double product[largest_small_order] = {};
  const double* v = w;
  for (Index k = 0;; ++k) {
    double* row = a.rows + k * a.row_step;
    const double row_v = v[k];
    const double row_w = w[k];
    for (Index x = k / width * width; x < end; x += width)
      store(row + x, load(row + x) - row_v * load(w + x) - row_w * load(v + x));
    diagonal[k] = row[k];
    if (k + 1 == a.order) return;

    const double tau = a.tau[k] = make_reflection(row, k, end, off[k]);
    update_and_multiply(a, k + 1, v, w, row, product);
    v = row;
    const Index start = (k + 1) / strip * strip;
    V along = {};
    for (Index x = start; x < end; x += width) along += load(product + x) * load(v + x);
    const double share = tau * sum_of_lanes(along) / 2;
    for (Index x = start; x < end; x += width) {
      const V value = tau * (load(product + x) - share * load(v + x));
      store(w + x, places(x) > static_cast<double>(k) ? value : V{});
    }
  }
}

/// Each pass finishes one reflection and takes the dot products for the next.
void reflect(const Reflections& reflections, bool forward, Strip x) {
  const Index count = reflections.order - 1;
  const auto number = [&](Index turn) { return forward ? turn : count - 1 - turn; };
  V pending[parts] = {};
  for (Index turn = 0; turn <= count && count > 0; ++turn) {
    const Index last = number(larger<Index>(turn - 1, 0));
    const Index k = number(smaller(turn, count - 1));
    const double* finishing = reflections.rows + last * reflections.row_step;
    const double* starting = reflections.rows + k * reflections.row_step;
    V sums[parts] = {};
    for (Index i = smaller(last, k) + 1; i <= count; ++i) {
      double* row = x.data + i * x.row_step;
      const double finish = finishing[i];
      const double start = starting[i];
      across([&](int p, Index at) {
        const V value = load(row + at) - finish * pending[p];
        store(row + at, value);
        sums[p] += start * value;
      });
    }
    across([&](int p, Index) { pending[p] = reflections.tau[k] * sums[p]; });
  }
}

template <int Rows>
Index combine_rows(const Factor& a, Index first, Strip b, bool subtract, Strip out) {
  for (; first + Rows <= a.rows; first += Rows) {
    V sums[Rows][parts] = {};
    for (Index k = 0; k < a.columns; ++k) {
      unrolled<Rows>([&]<int Row>() {
        const double weight = a.data[(first + Row) * a.row_step + k * a.column_step];
        across(
            [&](int p, Index at) { sums[Row][p] += weight * load(b.data + k * b.row_step + at); });
      });
    }
    unrolled<Rows>([&]<int Row>() {
      double* row = out.data + (first + Row) * out.row_step;
      across([&](int p, Index at) {
        store(row + at, subtract ? load(row + at) - sums[Row][p] : sums[Row][p]);
      });
    });
  }
  return first;
}

void combine(const Factor& a, Strip b, bool subtract, Strip out) {
  combine_rows<1>(a, combine_rows<8 / parts>(a, 0, b, subtract, out), b, subtract, out);
}

[[gnu::flatten]] Survey survey(const double* a, Index row_step, Index top, Index end) {
  V magnitude = {};
  V asymmetry = {};
  V poison = {};
  const auto compare = [&](V lower, V upper) {
    magnitude = larger(absolute(lower), magnitude);
    asymmetry = larger(absolute(lower - upper), asymmetry);
    poison += (lower - upper) * 0;
  };
  for (Index i = top; i < end && end < width; ++i) {
    for (Index j = 0; j <= i; ++j) compare(splat(a[i * row_step + j]), splat(a[j * row_step + i]));
  }
  // The last squares overlap those before them. Bands of rows keep the mirror's lines in cache.
  constexpr Index band = 64;
  for (Index first = top; first < end && end >= width; first += band) {
    const Index last = smaller(first + band, end);
    for (Index left = 0; left < last; left += width) {
      const Index j = smaller(left, end - width);
      for (Index next = larger(first, left); next < last; next += width) {
        const Index i = smaller(next, end - width);
        V mirror[width];
        unrolled<width>([&]<int Row>() { mirror[Row] = load(a + (j + Row) * row_step + i); });
        transpose_square<1>(mirror);
        unrolled<width>(
            [&]<int Row>() { compare(load(a + (i + Row) * row_step + j), mirror[Row]); });
      }
    }
  }
  const auto largest = [](V all) { return reduce(all, [](V x, V y) { return larger(x, y); }); };
  return {largest(magnitude), sum_of_lanes(poison) == 0 ? largest(asymmetry) : __builtin_inf()};
}

}  // namespace

void load_kernels(SmallKernels& table, ThisTarget) {
  table = {tridiagonalize, reflect, combine, survey};
}

}  // namespace corrfilt::linalg
