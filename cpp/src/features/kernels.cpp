#include "features/kernels.hpp"

#include "core/simd.hpp"

// A gradient is shared between the two nearest directions without ever taking its angle. With q[k]
// the size of its projection on direction k, q[k-1] + q[k+1] - 2 cos(step) q[k] is a tent in the
// angle, centred at right angles to k. Being linear in q, it can wait until after pooling.

namespace corrfilt {
namespace {

using Floats = Vector<float>;
constexpr int n = lanes<float>;

template <int Pool>
constexpr int orientations = orientations_in(Pool);

/// The cosine of the angle between two neighbouring directions.
template <int Pool>
constexpr float cos_step = orientations<Pool> == 4 ? 0.7071067811865476F : 0.8660254037844386F;

/// The projection on direction K is its scale times this, which takes one instruction at most.
template <int Pool, int K>
inline Floats unscaled_projection(Floats across, Floats down) {
  constexpr float ratio = 2 * cos_step<Pool>;
  if constexpr (K == 0) return across;
  if constexpr (K == orientations<Pool> / 2) return down;
  if constexpr (orientations<Pool> == 4) return K == 1 ? across + down : across - down;
  if constexpr (K == 1 || K == 5) return K == 1 ? ratio * across + down : ratio * across - down;
  return K == 2 ? ratio * down + across : ratio * down - across;
}

template <int Pool>
constexpr float projection_scale(int k) {
  if (k % (orientations<Pool> / 2) == 0) return 1;
  return orientations<Pool> == 4 ? cos_step<Pool> : 0.5F;
}

/// The weight of the later of two cells in the i-th pixel between their centres.
template <int Pool>
constexpr float later_weight(int i) {
  return (static_cast<float>(i) + (Pool % 2 == 0 ? 0.5F : 0.0F)) / Pool;
}

template <int Pool>
[[gnu::flatten]] void pool_down(const float* const* row_starts, Index count, Index stride, bool add,
                                float* pending, float* finished) {
  const float* rows[Pool + 2];
  unrolled<Pool + 2>([&]<int I> { rows[I] = row_starts[I]; });
  for (Index x = 0; x < count; x += n) {
    Floats across[Pool];
    Floats down[Pool];
    unrolled<Pool>([&]<int I> {
      across[I] = load(rows[I + 1] + x + 2) - load(rows[I + 1] + x);
      down[I] = load(rows[I + 2] + x + 1) - load(rows[I] + x + 1);
    });
    // One direction at a time, so that 16 registers are enough.
    unrolled<orientations<Pool>>([&]<int K> {
      Floats upper = load(pending + K * stride + x);
      Floats lower = {};
      unrolled<Pool>([&]<int I> {
        constexpr float weight = later_weight<Pool>(I);
        constexpr float scale = projection_scale<Pool>(K);
        const Floats size = absolute(unscaled_projection<Pool, K>(across[I], down[I]));
        upper += (1 - weight) * scale * size;
        if constexpr (weight > 0) lower += weight * scale * size;
      });
      float* to = finished + K * stride + x;
      store(to, add ? upper + load(to) : upper);
      store(pending + K * stride + x, lower);
    });
  }
}

inline Floats one_further(Floats these, Floats next) {
  return permute<[](int i) { return i + 1; }>(these, next);
}

/// The shares of a vector of gaps between cell centres in the cells before and after them.
template <int Pool>
inline void share_out(const float* pixels, Floats& earlier, Floats& later) {
  Floats values[Pool];
  unrolled<Pool>([&]<int I> { values[I] = load(pixels + I * n); });
  earlier = later = Floats{};
  unrolled<Pool>([&]<int I> {
    constexpr float weight = later_weight<Pool>(I);
    const Floats phase = every<Pool, I>(values);
    earlier += (1 - weight) * phase;
    if constexpr (weight > 0) later += weight * phase;
  });
}

template <int Pool>
[[gnu::flatten]] void pool_across(const float* finished, Index stride, Index cells,
                                  float* strengths, Index cell_stride, float* totals) {
  Floats earlier[orientations<Pool>];
  Floats later[orientations<Pool>];
  unrolled<orientations<Pool>>(
      [&]<int K> { share_out<Pool>(finished + K * stride, earlier[K], later[K]); });
  for (Index x = 0; x < cells; x += n) {
    Floats pooled[orientations<Pool>];
    unrolled<orientations<Pool>>([&]<int K> {
      const Floats these_earlier = earlier[K];
      pooled[K] = later[K];
      share_out<Pool>(finished + K * stride + (x + n) * Pool, earlier[K], later[K]);
      pooled[K] += one_further(these_earlier, earlier[K]);
    });
    Floats total{};
    unrolled<orientations<Pool>>([&]<int K> {
      const Floats tent = pooled[(K + 1) % orientations<Pool>] +
                          pooled[(K + orientations<Pool> - 1) % orientations<Pool>] -
                          2 * cos_step<Pool> * pooled[K];
      const Floats strength = larger(Floats{}, tent * (1.0F / (Pool * Pool)));
      store(strengths + K * cell_stride + x, strength);
      total += strength;
    });
    store(totals + x, total);
  }
}

template <int Pool>
void normalize(const float* surround, Index cells, float* strengths, Index cell_stride) {
  for (Index x = 0; x < cells; x += n) {
    const Floats share = 1 / (load(surround + x) + __FLT_MIN__);
    unrolled<orientations<Pool>>([&]<int K> {
      float* values = strengths + K * cell_stride + x;
      store(values, square_root(load(values) * share));
    });
  }
}

}  // namespace

void load_kernels(FeatureKernels& table, ThisTarget) {
  unrolled<largest_pool>(
      [&]<int I> { table.pooling[I] = {pool_down<I + 1>, pool_across<I + 1>, normalize<I + 1>}; });
}

}  // namespace corrfilt
