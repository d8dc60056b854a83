#pragma once

// Vector types for the kernels.cpp files, and for no others. All that those files define or call
// must have internal linkage: were an inline function of the standard library emitted there, the
// linker could pick its AVX-512 copy for the whole program. A test checks their symbols.

#include <type_traits>
#include <utility>

#include "core/dispatch.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace corrfilt {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

#if defined(CORRFILT_TARGET_avx512)
using ThisTarget = Target<InstructionSet::avx512>;
constexpr int vector_bytes = 64;
#elif defined(CORRFILT_TARGET_avx2)
using ThisTarget = Target<InstructionSet::avx2>;
constexpr int vector_bytes = 32;
#else
using ThisTarget = Target<InstructionSet::baseline>;
constexpr int vector_bytes = 16;
#endif

template <class T>
constexpr Index lanes = vector_bytes / sizeof(T);

template <class T, Index Lanes>
struct VectorOf {
  using type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};

template <class T, Index Lanes = lanes<T>>
using Vector = typename VectorOf<T, Lanes>::type;

template <class V>
constexpr Index lanes_of = sizeof(V) / sizeof(V{}[0]);

template <class T, Index Lanes = lanes<T>>
inline Vector<T, Lanes> load(const T* from) {
  Vector<T, Lanes> value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

/// A whole vector of T from narrower values. GCC 12 would convert them in parts.
template <class T, class Source>
inline Vector<T> load_as(const Source* from) {
  [[maybe_unused]] constexpr bool to_double =
      std::is_same_v<Source, float> && std::is_same_v<T, double>;
  [[maybe_unused]] constexpr bool to_float = std::is_integral_v<Source> && std::is_same_v<T, float>;
  const auto values = load<Source, lanes<T>>(from);
  [[maybe_unused]] const auto as_floats = [](auto whole) {
    return __builtin_convertvector(__builtin_bit_cast(Vector<int>, whole), Vector<float>);
  };
#if defined(CORRFILT_TARGET_avx512)
  if constexpr (to_double) return _mm512_maskz_cvtps_pd(0xFF, values);
  if constexpr (to_float && std::is_same_v<Source, std::uint8_t>)
    return as_floats(_mm512_maskz_cvtepu8_epi32(0xFFFF, __builtin_bit_cast(__m128i, values)));
  if constexpr (to_float && std::is_same_v<Source, std::uint16_t>)
    return as_floats(_mm512_maskz_cvtepu16_epi32(0xFFFF, __builtin_bit_cast(__m256i, values)));
  if constexpr (to_float && std::is_same_v<Source, std::int16_t>)
    return as_floats(_mm512_maskz_cvtepi16_epi32(0xFFFF, __builtin_bit_cast(__m256i, values)));
#elif defined(CORRFILT_TARGET_avx2)
  if constexpr (to_double) return _mm256_cvtps_pd(values);
  if constexpr (to_float && std::is_same_v<Source, std::uint8_t>)
    return as_floats(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
  if constexpr (to_float && std::is_same_v<Source, std::uint16_t>)
    return as_floats(_mm256_cvtepu16_epi32(__builtin_bit_cast(__m128i, values)));
  if constexpr (to_float && std::is_same_v<Source, std::int16_t>)
    return as_floats(_mm256_cvtepi16_epi32(__builtin_bit_cast(__m128i, values)));
#endif
  return __builtin_convertvector(values, Vector<T>);
}

template <class T, class V>
inline void store(T* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

template <class T>
inline Vector<T> splat(T value) {
  return value - Vector<T>{};
}

/// Lane i of the result is lane Source(i) of `a` followed by `b`.
template <auto Source, class V>
inline V permute(V a, V b) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Source(Lane)...);
#else
    return __builtin_shuffle(a, b, decltype(a < b){static_cast<int>(Source(Lane))...});
#endif
  }(std::make_integer_sequence<int, lanes_of<V>>{});
}

/// Calls body.operator()<0>() to body.operator()<Count - 1>().
template <int Count, class Body>
inline void unrolled(Body body) {
  [&]<int... Step>(std::integer_sequence<int, Step...>) {
    (body.template operator()<Step>(), ...);
  }(std::make_integer_sequence<int, Count>{});
}

/// As permute(), for each run of `Run` lanes on its own.
template <int Run, auto Source, class V>
inline V permute_runs(V a, V b) {
  return permute<[](int i) {
    const int from = Source(i % Run);
    return from / Run * lanes_of<V> + i / Run * Run + from % Run;
  }>(a, b);
}

template <int Run, int Step, int Phase, class V>
inline V every_in_runs(const V* values) {
  if constexpr (Step == 4) {
    const V seconds[] = {every_in_runs<Run, 2, Phase % 2>(values),
                         every_in_runs<Run, 2, Phase % 2>(values + 2)};
    return every_in_runs<Run, 2, Phase / 2>(seconds);
  } else {
    const V most = permute_runs<Run, [](int i) { return (Step * i + Phase) % (2 * Run); }>(
        values[0], values[1]);
    if constexpr (Step == 2) return most;
    return permute_runs<Run, [](int i) {
      return Step * i + Phase < 2 * Run ? i : Step * i + Phase - Run;
    }>(most, values[Step - 1]);
  }
}

/// Two halves of vectors, counted through the array.
template <int First, int Second, class V>
inline V join_halves(const V* values) {
  constexpr int half = lanes_of<V> / 2;
  return permute<[](int i) {
    return i < half ? First % 2 * half + i : half + Second % 2 * half + i;
  }>(values[First / 2], values[Second / 2]);
}

/// Lanes Phase, Phase + Step, ... of `Step` vectors, for steps of 1 to 4.
template <int Step, int Phase, class V>
inline V every(const V* values) {
  if constexpr (Step == 1) {
    return values[0];
  } else if constexpr (vector_bytes == 32) {
    // AVX2 is slow to move single lanes between a vector's halves, so whole halves move first.
    V sorted[Step];
    unrolled<Step>([&]<int I> { sorted[I] = join_halves<I, I + Step>(values); });
    return every_in_runs<lanes_of<V> / 2, Step, Phase>(sorted);
  } else {
    return every_in_runs<lanes_of<V>, Step, Phase>(values);
  }
}

/// Swaps the odd runs of `Run` lanes in `upper` with the even ones in `lower`.
template <int Run, class V>
inline void swap_quarters(V& upper, V& lower) {
  const V a = upper;
  upper = permute<[](int i) { return (i & Run) != 0 ? lanes_of<V> + i - Run : i; }>(a, lower);
  lower = permute<[](int i) { return (i & Run) != 0 ? lanes_of<V> + i : i + Run; }>(a, lower);
}

/// Transposes a square whose elements take `Width` lanes each. Each stage swaps the off-diagonal
/// quarters of squares twice as large as the last.
template <int Width, class V>
inline void transpose_square(V* rows) {
  constexpr int side = lanes_of<V> / Width;
  // Of floats, the first two stages are done together, in half as many instructions on x86.
  constexpr int done = Width * sizeof(rows[0][0]) == 4 && side >= 4 ? 2 : 0;
  if constexpr (done > 0) {
    unrolled<side / 4>([&]<int Group> {
      V* const own = rows + Index{4} * Group;
      const V four[] = {own[0], own[1], own[2], own[3]};
      unrolled<4>([&]<int Row> { own[Row] = every_in_runs<4, 4, Row>(four); });
    });
  }
  unrolled<__builtin_ctz(side)>([&]<int Stage> {
    unrolled<side>([&]<int Row> {
      if constexpr (Stage >= done && (Row >> Stage) % 2 == 0)
        swap_quarters<Width << Stage>(rows[Row], rows[Row + (1 << Stage)]);
    });
  });
}

template <class V>
inline V absolute(V value) {
  using Bits = decltype(value < V{});
  return __builtin_bit_cast(V, __builtin_bit_cast(Bits, value) & ~__builtin_bit_cast(Bits, -V{}));
}

/// These two return `b` if either is NaN.
template <class V>
inline V larger(V a, V b) {
  return a > b ? a : b;
}

template <class V>
inline V smaller(V a, V b) {
  return a < b ? a : b;
}

template <class V>
inline V square_root(V value) {
#if defined(CORRFILT_TARGET_avx512)
  // The unmasked forms trip -Wmaybe-uninitialized in GCC 12.
  if constexpr (sizeof(value[0]) == 4) return _mm512_maskz_sqrt_ps(0xFFFF, value);
  if constexpr (sizeof(value[0]) == 8) return _mm512_maskz_sqrt_pd(0xFF, value);
#else
  for (Index i = 0; i < lanes_of<V>; ++i) {
    if constexpr (sizeof(value[0]) == 4) value[i] = __builtin_sqrtf(value[i]);
    if constexpr (sizeof(value[0]) == 8) value[i] = __builtin_sqrt(value[i]);
  }
  return value;
#endif
}

/// 1 / sqrt(value), to a rounding or two, for positive, normal values.
template <class V>
inline V inverse_root(V value) {
#if defined(CORRFILT_TARGET_avx512) || defined(CORRFILT_TARGET_avx2)
  if constexpr (sizeof(value[0]) == 4) {
#if defined(CORRFILT_TARGET_avx512)
    const V guess = _mm512_maskz_rsqrt14_ps(0xFFFF, value);
#else
    const V guess = _mm256_rsqrt_ps(value);
#endif
    return guess + 0.5F * guess * (1 - value * guess * guess);
  }
#endif
  return 1 / square_root(value);
}

/// Combines all lanes into one value, in a fixed order.
template <int Distance = 1, class V, class Combine>
inline auto reduce(V value, Combine combine) {
  if constexpr (Distance == lanes_of<V>) {
    return value[0];
  } else {
    const V partners = permute<[](int i) { return i ^ Distance; }>(value, value);
    return reduce<2 * Distance>(combine(value, partners), combine);
  }
}

template <class V>
inline auto sum_of_lanes(V value) {
  return reduce(value, [](V a, V b) { return a + b; });
}

/// Bit i is set where a[i] >= b[i].
template <class V>
inline unsigned at_least(V a, V b) {
  [[maybe_unused]] constexpr bool single = sizeof(a[0]) == 4;
#if defined(CORRFILT_TARGET_avx512)
  if constexpr (single) return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ);
  if constexpr (!single) return _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ);
#elif defined(CORRFILT_TARGET_avx2)
  if constexpr (single) return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GE_OQ));
  if constexpr (!single) return _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_GE_OQ));
#else
  unsigned bits = 0;
  for (Index i = 0; i < lanes_of<V>; ++i) bits |= static_cast<unsigned>(a[i] >= b[i]) << i;
  return bits;
#endif
}

}  // namespace
}  // namespace corrfilt
