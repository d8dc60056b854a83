#include "linalg/row_kernels.hpp"

#include "linalg/strip.hpp"

namespace corrfilt::linalg {
namespace {

double total_of(const V (&sums)[parts]) {
  V total = {};
  across([&](int p, Index) { total += sums[p]; });
  return sum_of_lanes(total);
}

Moments moments(const double* values, double origin, Index count) {
  V sums[parts] = {};
  V squares[parts] = {};
  Index x = 0;
  for (; x + strip <= count; x += strip) {
    across([&](int p, Index at) {
      const V value = load(values + x + at) - origin;
      sums[p] += value;
      squares[p] += value * value;
    });
  }
  double sum = 0;
  double square = 0;
  for (; x < count; ++x) {
    sum += values[x] - origin;
    square += (values[x] - origin) * (values[x] - origin);
  }
  return {sum + total_of(sums), square + total_of(squares)};
}

Extent extent(const double* values, Index count) {
  V low = {};
  V high = {};
  Index x = 0;
  for (; x + width <= count; x += width) {
    low = smaller(load(values + x), low);
    high = larger(load(values + x), high);
  }
  Extent all{reduce(low, [](V a, V b) { return smaller(a, b); }),
             reduce(high, [](V a, V b) { return larger(a, b); })};
  for (; x < count; ++x) all = {smaller(values[x], all.lowest), larger(values[x], all.highest)};
  return all;
}

double centre(const double* values, const Rescaling& rescaling, const double* origin, Index count,
              double* out) {
  const Rescaling by = rescaling;
  V squares[parts] = {};
  Index x = 0;
  for (; x + strip <= count; x += strip) {
    across([&](int p, Index at) {
      const V value = (load(values + x + at) - by.from) * by.gain + by.to - load(origin + x + at);
      store(out + x + at, value);
      squares[p] += value * value;
    });
  }
  double square = total_of(squares);
  for (; x < count; ++x) {
    out[x] = (values[x] - by.from) * by.gain + by.to - origin[x];
    square += out[x] * out[x];
  }
  return square;
}

}  // namespace

void load_kernels(RowKernels& table, ThisTarget) { table = {moments, extent, centre}; }

}  // namespace corrfilt::linalg
