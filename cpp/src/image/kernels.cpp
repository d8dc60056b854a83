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

template <class Work, int Count, class Source>
inline void widen(const Source* from, Vector<Work>* out) {
  if constexpr (vector_bytes > 16 && (sizeof(Work) == 4 || sizeof(Source) >= 4)) {
    unrolled<Count>([&]<int I> { out[I] = load_as<Work>(from + I * lanes<Work>); });
  } else if constexpr (vector_bytes > 16) {
    // By way of float: GCC 12 would store halves of vectors, and then wait to load them whole.
    float values[Count * lanes<Work>];
    unrolled<Count / 2>(
        [&]<int I> { store(values + I * lanes<float>, load_as<float>(from + I * lanes<float>)); });
    widen<Work, Count>(values, out);
  } else {
    // Given a loop, compilers unpack whole vectors of narrow values.
    Work values[Count * lanes<Work>];
#pragma omp simd
    for (Index i = 0; i < Count * lanes<Work>; ++i) values[i] = static_cast<Work>(from[i]);
    unrolled<Count>([&]<int I> { out[I] = load(values + I * lanes<Work>); });
  }
}

template <class Source, int Step, bool Luminance, class T>
[[gnu::flatten]] void convert(const void* pixels, Index count, const Levels& wanted, T* out) {
  constexpr bool is_wide = std::is_same_v<Source, double>;
  using Work = std::conditional_t<is_wide, double, T>;
  const Levels levels = wanted;
  const auto value_of = [&](auto band) {
    auto value = band.template operator()<0>();
    if constexpr (Luminance) {
      value = static_cast<Work>(luminance_weights[0]) * value +
              static_cast<Work>(luminance_weights[1]) * band.template operator()<1>() +
              static_cast<Work>(luminance_weights[2]) * band.template operator()<2>();
    }
    if constexpr (is_wide) value = (value - levels.offset) * levels.gain;
    return value;
  };
  const auto block = [&]<Index Length>(Index x) {
    const Source* from = static_cast<const Source*>(pixels) + x * Step;
    if constexpr (Length == 1) {
      out[x] = static_cast<T>(value_of([&]<int Band> { return static_cast<Work>(from[Band]); }));
    } else {
      constexpr int n = lanes<Work>;
      Vector<Work> values[Step * Length / n];
      widen<Work, Step * Length / n>(from, values);
      unrolled<Length / n>([&]<int I> {
        const auto value = value_of([&]<int Band> { return every<Step, Band>(values + I * Step); });
        store(out + x + I * n, __builtin_convertvector(value, Vector<T, n>));
      });
    }
  };
  // Vectors take in whole steps, and the last pixel may be shorter than one.
  const Index whole = count - (Step > (Luminance ? 3 : 1) ? 1 : 0);
  in_blocks<row_padding>(whole, block);
  if (whole < count && count > 0) block.template operator()<1>(whole);
}

template <class Source, class T>
constexpr typename PixelKernels<T>::Layouts layouts = {
    {convert<Source, 1, false, T>, convert<Source, 2, false, T>, convert<Source, 3, false, T>,
     convert<Source, 4, false, T>},
    {nullptr, nullptr, convert<Source, 3, true, T>, convert<Source, 4, true, T>}};

template <class T>
constexpr PixelKernels<T> pixel_kernels = {layouts<std::uint8_t, T>, layouts<std::uint16_t, T>,
                                           layouts<std::int16_t, T>, layouts<float, T>,
                                           layouts<double, T>};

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
