#include "correlation/peak_kernels.hpp"

#include "core/simd.hpp"

namespace corrfilt {
namespace {

/// Unless it is `Careful`, it takes no scale, and a NaN spoils the squares.
template <class T, bool Careful>
[[gnu::flatten]] Summary summarize_as(const T* values, Index count, double scale) {
  constexpr int chains = 8;
  constexpr int n = lanes<double>;
  constexpr int wide_chains = chains * n / lanes<T>;
  Vector<T> highest[wide_chains];
  Vector<double> squares[chains] = {};
  unrolled<wide_chains>([&]<int I> { highest[I] = splat(static_cast<T>(-__builtin_inf())); });
  const auto square = [&](auto value) {
    if constexpr (!Careful) return value * value;
    return larger((value * scale) * (value * scale), decltype(value){});
  };
  Index x = 0;
  for (; x + Index{chains} * n <= count; x += Index{chains} * n) {
    unrolled<wide_chains>(
        [&]<int I> { highest[I] = larger(load(values + x + I * lanes<T>), highest[I]); });
    unrolled<chains>(
        [&]<int I> { squares[I] += square(load_as<double>(values + x + Index{I} * n)); });
  }
  for (; x + lanes<T> <= count; x += lanes<T>) {
    highest[0] = larger(load(values + x), highest[0]);
    unrolled<lanes<T> / n>(
        [&]<int I> { squares[I] += square(load_as<double>(values + x + Index{I} * n)); });
  }
  unrolled<wide_chains - 1>([&]<int I> { highest[0] = larger(highest[I + 1], highest[0]); });
  unrolled<chains - 1>([&]<int I> { squares[0] += squares[I + 1]; });
  Summary summary = {reduce(highest[0], larger<Vector<T>>), sum_of_lanes(squares[0])};
  for (; x < count; ++x) {
    summary.highest = larger<double>(values[x], summary.highest);
    summary.squares += square(static_cast<double>(values[x]));
  }
  return summary;
}

template <class T>
Summary summarize(const T* values, Index count, double scale) {
  if (scale == 1) {
    const Summary summary = summarize_as<T, false>(values, count, scale);
    if (!__builtin_isnan(summary.squares)) return summary;
  }
  return summarize_as<T, true>(values, count, scale);
}

template <class T>
[[gnu::flatten]] Index local_maxima(const T* above, const T* row, const T* below, Index count,
                                    T bar, T slack, int* columns) {
  Index found = 0;
  for (Index x = 0; x < count; x += lanes<T>) {
    const Vector<T> value = load(row + x);
    unsigned hits = at_least(value, splat(bar));
    if (hits == 0) continue;
    // Starting from the value itself makes NaN neighbours drop out.
    Vector<T> highest = value;
    Vector<T> lowest = value;
    const T* const neighbours[] = {above - 1, above,     above + 1, row - 1,
                                   row + 1,   below - 1, below,     below + 1};
    unrolled<8>([&]<int I> {
      highest = larger(load(neighbours[I] + x), highest);
      lowest = smaller(load(neighbours[I] + x), lowest);
    });
    hits &= at_least(value + slack, highest) & ~at_least(lowest + slack, value);
    for (; hits != 0; hits &= hits - 1)
      columns[found++] = static_cast<int>(x) + __builtin_ctz(hits);
  }
  return found;
}

template <class T>
constexpr PeakKernels<T> table_of = {
    .summarize = summarize<T>,
    .local_maxima = local_maxima<T>,
};

}  // namespace

void load_kernels(PeakKernels<float>& table, ThisTarget) { table = table_of<float>; }
void load_kernels(PeakKernels<double>& table, ThisTarget) { table = table_of<double>; }

}  // namespace corrfilt
