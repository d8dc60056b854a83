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

template <int Pool>
inline void project(Floats across, Floats down, Floats* out) {
  constexpr float c = cos_step<Pool>;
  out[0] = across;
  out[orientations<Pool> / 2] = down;
  if constexpr (orientations<Pool> == 4) {
    out[1] = c * (across + down);
    out[3] = c * (across - down);
  } else {
    out[1] = c * across + 0.5F * down;
    out[2] = c * down + 0.5F * across;
    out[4] = c * down - 0.5F * across;
    out[5] = c * across - 0.5F * down;
  }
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
    Floats upper[orientations<Pool>];
    Floats lower[orientations<Pool>] = {};
    unrolled<orientations<Pool>>([&]<int K> { upper[K] = load(pending + K * stride + x); });
    unrolled<Pool>([&]<int I> {
      const Floats across = load(rows[I + 1] + x + 2) - load(rows[I + 1] + x);
      const Floats down = load(rows[I + 2] + x + 1) - load(rows[I] + x + 1);
      Floats projections[orientations<Pool>];
      project<Pool>(across, down, projections);
      unrolled<orientations<Pool>>([&]<int K> {
        constexpr float weight = later_weight<Pool>(I);
        upper[K] += (1 - weight) * absolute(projections[K]);
        if constexpr (weight > 0) lower[K] += weight * absolute(projections[K]);
      });
    });
    unrolled<orientations<Pool>>([&]<int K> {
      float* to = finished + K * stride + x;
      store(to, add ? upper[K] + load(to) : upper[K]);
      store(pending + K * stride + x, lower[K]);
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
