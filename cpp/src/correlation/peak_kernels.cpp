#include "correlation/peak_kernels.hpp"

#include "core/simd.hpp"

namespace corrfilt {
namespace {

template <class T>
[[gnu::flatten]] Summary summarize(const T* values, Index count, double scale) {
  constexpr int chains = 4;
  constexpr Index n = lanes<double>;
  constexpr double nothing = -__builtin_inf();
  Vector<double> highest[chains];
  Vector<double> squares[chains] = {};
  unrolled<chains>([&]<int I> { highest[I] = splat(nothing); });
  const auto take = [&](auto value, auto& most, auto& total) {
    most = larger(value, most);
    total += larger((value * scale) * (value * scale), decltype(value){});
  };
  Index x = 0;
  for (; x + chains * n <= count; x += chains * n) {
    unrolled<chains>(
        [&]<int I> { take(load_as<double>(values + x + I * n), highest[I], squares[I]); });
  }
  Summary summary = {reduce(larger(larger(highest[0], highest[1]), larger(highest[2], highest[3])),
                            larger<Vector<double>>),
                     sum_of_lanes((squares[0] + squares[1]) + (squares[2] + squares[3]))};
  for (; x < count; ++x) take(static_cast<double>(values[x]), summary.highest, summary.squares);
  return summary;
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
