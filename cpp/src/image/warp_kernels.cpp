#include "image/warp_kernels.hpp"

#include "core/simd.hpp"

// Gathers are slow, so each place loads its four rows of four pixels whole and blends them. The
// weights, and the sums across, are worked out for a vector of places at once.

namespace corrfilt {
namespace {

using Floats = Vector<float>;
using Whole = Vector<int, lanes<float>>;
constexpr int n = lanes<float>;
constexpr Index batch = 64;

/// Writes four weights, `batch` apart, and returns the first of their pixels.
inline Whole find_taps(Floats place, Index length, float* weights) {
  place = smaller(larger(place, splat(1.0F)), splat(static_cast<float>(length - 3)));
  const Whole pixel = __builtin_convertvector(place, Whole);
  const Floats t = place - __builtin_convertvector(pixel, Floats);
  const Floats s = 1 - t;
  store(weights, -0.5F * t * s * s);
  store(weights + batch, 1 + t * t * (1.5F * t - 2.5F));
  store(weights + 2 * batch, 1 + s * s * (1.5F * s - 2.5F));
  store(weights + 3 * batch, -0.5F * s * t * t);
  return pixel - 1;
}

[[gnu::flatten]] void sample_line(const float* pixels, Index rows, Index columns, Line line,
                                  Index count, float* out) {
  Floats lane{};
  for (int i = 0; i < n; ++i) lane[i] = static_cast<float>(i);
  alignas(64) float down[4 * batch];
  alignas(64) float across[4 * batch];
  alignas(64) float blended[4 * batch] = {};
  alignas(64) int starts[batch];
  for (Index first = 0; first < count; first += batch) {
    const Index length = count - first < batch ? count - first : batch;
    for (Index i = 0; i < length; i += n) {
      const Floats steps = lane + static_cast<float>(first + i);
      store(starts + i,
            find_taps(line.y + steps * line.step_y, rows, down + i) * static_cast<int>(columns) +
                find_taps(line.x + steps * line.step_x, columns, across + i));
    }
    for (Index i = 0; i < length; ++i) {
      const float* corner = pixels + starts[i];
      store(blended + 4 * i, (down[i] * load<float, 4>(corner) +
                              down[batch + i] * load<float, 4>(corner + columns)) +
                                 (down[2 * batch + i] * load<float, 4>(corner + 2 * columns) +
                                  down[3 * batch + i] * load<float, 4>(corner + 3 * columns)));
    }
    for (Index i = 0; i < length; i += n) {
      Floats fours[4];
      unrolled<4>([&]<int I> { fours[I] = load(blended + 4 * i + I * n); });
      Floats values = every<4, 0>(fours) * load(across + i);
      unrolled<3>(
          [&]<int I> { values += every<4, I + 1>(fours) * load(across + (I + 1) * batch + i); });
      if (i + n <= length) {
        store(out + first + i, values);
      } else {
        for (Index j = i; j < length; ++j) out[first + j] = values[j - i];
      }
    }
  }
}

}  // namespace

void load_kernels(WarpKernels& table, ThisTarget) { table = {sample_line}; }

}  // namespace corrfilt
