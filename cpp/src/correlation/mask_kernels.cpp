#include "correlation/mask_kernels.hpp"

#include "core/simd.hpp"

namespace corrfilt {
namespace {

void sum_differences(const double* const* rows, Index pairs, Index count, double* out) {
  constexpr int n = lanes<double>;
  for (Index x = 0; x < count; x += row_padding) {
    Vector<double> totals[row_padding / n] = {};
    for (Index i = 0; i < pairs; ++i) {
      const double* added = rows[2 * i] + x;
      const double* taken = rows[2 * i + 1] + x;
      unrolled<row_padding / n>(
          [&]<int I> { totals[I] += load(added + Index{I} * n) - load(taken + Index{I} * n); });
    }
    unrolled<row_padding / n>([&]<int I> { store(out + x + Index{I} * n, totals[I]); });
  }
}

void multiply(const float* a, const float* b, Index count, float* out) {
  for (Index x = 0; x < count; x += lanes<float>) store(out + x, load(a + x) * load(b + x));
}

}  // namespace

void load_kernels(MaskKernels& table, ThisTarget) { table = {sum_differences, multiply}; }

}  // namespace corrfilt
