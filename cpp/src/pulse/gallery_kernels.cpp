#include "pulse/gallery_kernels.hpp"

#include "core/simd.hpp"

namespace corrfilt::pulse {
namespace {

constexpr Index n = lanes<double>;

[[gnu::flatten]] void squared_distances(const double* blocks, Index count, Index length,
                                        const double* const* queries, double* out) {
  for (Index x = 0; x < count; x += 2 * n) {
    const double* stored = blocks + x / row_padding * row_padding * length + x % row_padding;
    Vector<double> totals[queries_at_once][2] = {};
    for (Index i = 0; i < length; ++i, stored += row_padding) {
      unrolled<2 * queries_at_once>([&]<int I> {
        const Vector<double> apart = load(stored + I % 2 * n) - queries[I / 2][i];
        totals[I / 2][I % 2] += apart * apart;
      });
    }
    unrolled<2 * queries_at_once>(
        [&]<int I> { store(out + I / 2 * count + x + I % 2 * n, totals[I / 2][I % 2]); });
  }
}

}  // namespace

void load_kernels(GalleryKernels& table, ThisTarget /*target*/) { table = {squared_distances}; }

}  // namespace corrfilt::pulse
