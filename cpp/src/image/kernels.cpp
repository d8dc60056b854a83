#include "image/kernels.hpp"

#include "core/simd.hpp"

namespace corrfilt {
namespace {

/// Covers [0, count) with blocks of one length. The last overlaps its neighbour, which is much
/// quicker than a scalar tail; only rows shorter than a block go value by value.
template <Index Block, class Body>
[[gnu::always_inline]] inline void in_blocks(Index count, Body body) {
  if (count < Block) {
    for (Index x = 0; x < count; ++x) body.template operator()<1>(x);
    return;
  }
  for (Index x = 0; x < count - Block; x += Block) body.template operator()<Block>(x);
  body.template operator()<Block>(count - Block);
}

template <class Source, Index Bands, class T>
void convert(const void* pixels, Index count, T* out) {
  const auto block = [=]<Index Length>(Index x) {
    const Source* __restrict from = static_cast<const Source*>(pixels) + x * Bands;
    T* __restrict to = out + x;
#pragma omp simd
    for (Index i = 0; i < Length; ++i) {
      if constexpr (Bands == 1) {
        to[i] = static_cast<T>(from[i]);
      } else {
        to[i] = static_cast<T>(luminance_weights[0]) * static_cast<T>(from[i * Bands]) +
                static_cast<T>(luminance_weights[1]) * static_cast<T>(from[i * Bands + 1]) +
                static_cast<T>(luminance_weights[2]) * static_cast<T>(from[i * Bands + 2]);
      }
    }
  };
  if (count >= 64) {
    in_blocks<64>(count, block);
  } else {
    in_blocks<16>(count, block);
  }
}

template <class Source, class T>
constexpr typename PixelKernels<T>::Layouts layouts = {convert<Source, 1, T>, convert<Source, 3, T>,
                                                       convert<Source, 4, T>};

template <class T>
constexpr PixelKernels<T> pixel_kernels = {layouts<std::uint8_t, T>, layouts<std::uint16_t, T>,
                                           layouts<std::int16_t, T>, layouts<float, T>};

template <Index Value>
struct Constant {
  constexpr operator Index() const { return Value; }
};

template <int Taps>
[[gnu::flatten]] void blend_few(const float* const* row_starts, const float* row_weights,
                                Index count, float* out) {
  const float* rows[Taps];
  float weights[Taps];
  unrolled<Taps>([&]<int I> {
    rows[I] = row_starts[I];
    weights[I] = row_weights[I];
  });
  in_blocks<lanes<float>>(count, [&]<Index Length>(Index x) {
    Vector<float, Length> total{};
    unrolled<Taps>([&]<int I> { total += weights[I] * load<float, Length>(rows[I] + x); });
    store(out + x, total);
  });
}

void blend_rows(const float* const* rows, const float* weights, Index taps, Index count,
                float* out) {
  constexpr int few = 8;
  unrolled<few>([&]<int I> {
    if (taps == I + 1) blend_few<I + 1>(rows, weights, count, out);
  });
  if (taps <= few) return;
  in_blocks<lanes<float>>(count, [=]<Index Length>(Index x) {
    Vector<float, Length> total{};
    for (Index i = 0; i < taps; ++i) total += weights[i] * load<float, Length>(rows[i] + x);
    store(out + x, total);
  });
}

template <class Factor>
void sum_groups_of(const float* __restrict in, Factor factor, Index count, float* __restrict out) {
  for (Index x = 0; x < count; ++x) {
    float total = 0;
    for (Index i = 0; i < factor; ++i) total += in[x * factor + i];
    out[x] = total;
  }
}

void sum_groups(const float* in, Index factor, Index count, float* out) {
  // The compiler vectorises only groups whose size it knows.
  switch (factor) {
    case 2: sum_groups_of(in, Constant<2>{}, count, out); break;
    case 3: sum_groups_of(in, Constant<3>{}, count, out); break;
    case 4: sum_groups_of(in, Constant<4>{}, count, out); break;
    default: sum_groups_of(in, factor, count, out);
  }
}

float dot(const float* a, const float* b, Index count) {
  constexpr Index n = lanes<float>;
  Vector<float> totals[4] = {};
  Index x = 0;
  for (; x + 4 * n <= count; x += 4 * n) {
    unrolled<4>([&]<int I> { totals[I] += load(a + x + I * n) * load(b + x + I * n); });
  }
  float total = sum_of_lanes((totals[0] + totals[1]) + (totals[2] + totals[3]));
  for (; x < count; ++x) total += a[x] * b[x];
  return total;
}

}  // namespace

void load_kernels(PixelKernels<float>& table, ThisTarget) { table = pixel_kernels<float>; }
void load_kernels(PixelKernels<double>& table, ThisTarget) { table = pixel_kernels<double>; }
void load_kernels(ResamplingKernels& table, ThisTarget) { table = {blend_rows, sum_groups, dot}; }

}  // namespace corrfilt
