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

bool divide_by_roots(const double* variances, double least, Index count, double* values) {
  Index quiet = 0;
#pragma omp simd reduction(+ : quiet)
  for (Index x = 0; x < count; ++x) {
    const double ratio = values[x] / __builtin_sqrt(variances[x]);
    values[x] = smaller(1.0, larger(-1.0, ratio));
    quiet += variances[x] < least ? 1 : 0;
  }
  return quiet > 0;
}

}  // namespace

void load_kernels(MaskKernels& table, ThisTarget) {
  table = {sum_differences, multiply, divide_by_roots};
}

}  // namespace corrfilt
