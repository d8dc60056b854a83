#include "fields/kernels.hpp"
#include "fields/vector_math.hpp"

namespace corrfilt::fields {
namespace {

constexpr int side_by_side = row_padding / n;

Index correlations(double rho, const double* weights, Index terms, double negligible, Index count,
                   double* out) {
  double decays[row_padding];
  double lags[row_padding];
  double step = 1;
  for (int i = 0; i < row_padding; ++i, step *= rho) {
    decays[i] = step;
    lags[i] = i;
  }
  double decay = 1;
  for (Index first = 0; first < count; first += row_padding, decay *= step) {
    for (Index x = 0; x < row_padding; x += n) {
      const V lag = load(lags + x) + static_cast<double>(first);
      V value = splat(weights[terms - 1]);
      for (Index i = 1; i < terms; ++i)
        value = value * (lag + static_cast<double>(i)) + weights[terms - 1 - i];
      store(out + first + x, decay * load(decays + x) * value);
    }
    if (__builtin_fabs(out[first + row_padding - 1]) < negligible) return first + row_padding;
  }
  return count;
}

void weigh_rows(const double* rows, Index length, const double* factors, Index count, double* out) {
  for (Index x = 0; x < length; x += row_padding) {
    // Each sum must wait for the last, so even and odd rows have their own.
    V totals[2][side_by_side] = {};
    const auto add = [&](Index row, V* sums) {
      unrolled<side_by_side>(
          [&]<int I> { sums[I] += factors[row] * load(rows + row * length + x + Index{I} * n); });
    };
    for (Index row = 0; row + 1 < count; row += 2) {
      add(row, totals[0]);
      add(row + 1, totals[1]);
    }
    if (count % 2 != 0) add(count - 1, totals[0]);
    unrolled<side_by_side>(
        [&]<int I> { store(out + x + Index{I} * n, totals[0][I] + totals[1][I]); });
  }
}

double misfit(const LikelihoodKernels::Cells& cells) {
  V total = {};
  for (Index x = 0; x < cells.count; x += n) {
    const V expected = load(cells.signal + x) + cells.noise;
    const V weight = load(cells.weights + x);
    total += weight * weight * (logarithm(expected) + load(cells.means + x) / expected);
  }
  return sum_of_lanes(total);
}

double dot(const double* a, const double* b, Index count) {
  V totals[side_by_side] = {};
  for (Index x = 0; x < count; x += row_padding) {
    unrolled<side_by_side>(
        [&]<int I> { totals[I] += load(a + x + Index{I} * n) * load(b + x + Index{I} * n); });
  }
  V total = {};
  unrolled<side_by_side>([&]<int I> { total += totals[I]; });
  return sum_of_lanes(total);
}

void slopes(const LikelihoodKernels::Cells& cells, Index axes, Index free, double* work,
            double* score, double* information) {
  const auto row = [work, count = cells.count](Index i) { return work + i * count; };
  for (Index x = 0; x < cells.count; x += n) {
    const V inverse = 1 / (load(cells.signal + x) + cells.noise);
    const V weight = load(cells.weights + x);
    const V by_variance = weight * inverse * load(cells.signal + x);
    for (Index k = 0; k < axes; ++k) store(row(k) + x, load(row(k) + x) * by_variance);
    store(row(axes) + x, by_variance);
    store(row(axes + 1) + x, weight * inverse * cells.noise);
    store(row(axes + 2) + x, weight * (load(cells.means + x) * inverse - 1));
  }
  for (Index i = 0; i < free; ++i) {
    score[i] = dot(row(i), row(axes + 2), cells.count);
    for (Index j = 0; j <= i; ++j) information[i * free + j] = dot(row(i), row(j), cells.count);
  }
}

}  // namespace

void load_kernels(LikelihoodKernels& table, ThisTarget /*target*/) {
  table = {correlations, weigh_rows, misfit, slopes};
}

}  // namespace corrfilt::fields
