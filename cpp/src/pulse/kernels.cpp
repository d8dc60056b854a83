#include "pulse/kernels.hpp"

#include "core/simd.hpp"

// One rounding at a threshold flips a pulse, and the flip spreads. So the operations here are the
// reference's, in its order, and the build forbids fusing them.

namespace corrfilt::pulse {
namespace {

/// In the order of Model.
enum Dynamics : std::uint8_t { scm, icm, pcnn };

/// Each lane holds the pulses of as many neurons as it has bytes.
template <class T>
using Words = Vector<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class T>
constexpr int slots = sizeof(T);

template <class T>
inline Words<T> words_at(const std::uint8_t* pulses) {
  return __builtin_bit_cast(Words<T>, load(pulses));
}

template <int Slot, class T>
inline Vector<T> byte_of(Words<T> words) {
  const Words<T> bytes = words >> 8 * Slot & 0xFF;
  if constexpr (sizeof(T) == 4) {
    return __builtin_convertvector(__builtin_bit_cast(Vector<std::int32_t>, bytes), Vector<T>);
  } else {
    // Before AVX-512, nothing converts a vector of 64-bit integers.
    const Vector<T> big = splat(0x1p52);
    return __builtin_bit_cast(Vector<T>, bytes | __builtin_bit_cast(Words<T>, big)) - big;
  }
}

/// Gives finish(the sum of the weights of the neighbours that fired), for any kernel.
template <class T>
struct AnyNeighbours {
  const Constants<T>& constants;

  void operator()(const std::uint8_t* pulses, auto finish, Vector<T>* sums) const {
    unrolled<slots<T>>([&]<int Slot> { sums[Slot] = Vector<T>{}; });
    for (Index group = 0, i = 0; group < constants.groups; ++group) {
      Words<T> counts{};
      for (; i < constants.group_ends[group]; ++i)
        counts += words_at<T>(pulses + constants.offsets[i]);
      unrolled<slots<T>>(
          [&]<int Slot> { sums[Slot] += constants.weights[group] * byte_of<Slot, T>(counts); });
    }
    unrolled<slots<T>>([&]<int Slot> { sums[Slot] = finish(sums[Slot]); });
  }
};

/// The same for two groups of four, such as corners and edges.
template <class T>
struct EightNeighbours {
  Index offsets[8];
  T weights[2];

  static bool suits(const Constants<T>& constants) {
    return constants.groups == 2 && constants.group_ends[0] == 4 && constants.group_ends[1] == 8;
  }

  explicit EightNeighbours(const Constants<T>& constants) {
    unrolled<8>([&]<int I> { offsets[I] = constants.offsets[I]; });
    unrolled<2>([&]<int I> { weights[I] = constants.weights[I]; });
  }

  void operator()(const std::uint8_t* pulses, auto finish, Vector<T>* sums) const {
    Words<T> counts[2] = {};
    unrolled<8>([&]<int I> { counts[I / 4] += words_at<T>(pulses + offsets[I]); });
#ifdef CORRFILT_TARGET_avx512
    if constexpr (sizeof(T) == 4) {
      // All 25 sums fit in two registers.
      const Vector<T> first = {0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0};
      const Vector<T> second = {0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3};
      const Vector<T> later_first = {1, 2, 3, 4, 0, 1, 2, 3, 4};
      const Vector<T> later_second = {3, 3, 3, 3, 4, 4, 4, 4, 4};
      const Words<T> places = counts[0] + counts[1] + (counts[1] << 2);
      unrolled<slots<T>>([&]<int Slot> {
        sums[Slot] =
            _mm512_permutex2var_ps(finish(weights[0] * first + weights[1] * second),
                                   __builtin_bit_cast(__m512i, places >> 8 * Slot),
                                   finish(weights[0] * later_first + weights[1] * later_second));
      });
      return;
    }
#endif
    unrolled<slots<T>>([&]<int Slot> {
      sums[Slot] = finish(weights[0] * byte_of<Slot, T>(counts[0]) +
                          weights[1] * byte_of<Slot, T>(counts[1]));
    });
  }
};

template <Dynamics Kind, class T, class Neighbours>
[[gnu::flatten]] Index step_with(const Neurons<T> neurons, const Constants<T> c,
                                 const Neighbours neighbours, const std::uint8_t* before,
                                 std::uint8_t* pulses, Index begin, Index end) {
  Words<T> tally{};
  for (Index first = begin; first < end; first += vector_bytes) {
    Vector<T> sums[slots<T>];
    neighbours(before + first, [](Vector<T> sum) { return Kind == scm ? 1 + sum : sum; }, sums);
    Words<T> fired{};
    unrolled<slots<T>>([&]<int Slot> {
      const Index i = first + Slot * lanes<T>;
      const Vector<T> stimulus = load(neurons.stimulus + i);
      Vector<T> potential = c.decay * load(neurons.potential + i);
      if constexpr (Kind == scm) potential += stimulus * sums[Slot];
      if constexpr (Kind == icm) potential = potential + stimulus + sums[Slot];
      if constexpr (Kind == pcnn) potential = potential + stimulus + c.feeding_gain * sums[Slot];
      store(neurons.potential + i, potential);
      if constexpr (Kind == pcnn) {
        const Vector<T> linking =
            c.linking_decay * load(neurons.linking + i) + c.linking_gain * sums[Slot];
        store(neurons.linking + i, linking);
        potential *= 1 + c.linking_strength * linking;
      }
      const Vector<T> threshold = load(neurons.threshold + i);
      const auto fires = potential > threshold;
      const Vector<T> decayed = c.threshold_decay * threshold;
      store(neurons.threshold + i, fires ? decayed + c.threshold_jump : decayed);
      fired = fires ? fired | (Words<T>{} + 1) << 8 * Slot : fired;
    });
    store(pulses + first, fired);
    tally += fired;
  }
  Words<T> total{};
  unrolled<slots<T>>([&]<int Slot> { total += tally >> 8 * Slot & 0xFF; });
  return static_cast<Index>(reduce(total, [](Words<T> a, Words<T> b) { return a + b; }));
}

template <Dynamics Kind, class T>
Index step(const Neurons<T>& neurons, const Constants<T>& constants, const std::uint8_t* before,
           std::uint8_t* pulses, Index begin, Index end) {
  const auto with = [&](auto neighbours) {
    return step_with<Kind>(neurons, constants, neighbours, before, pulses, begin, end);
  };
  return EightNeighbours<T>::suits(constants) ? with(EightNeighbours<T>(constants))
                                              : with(AnyNeighbours<T>{constants});
}

/// Afterwards vector k holds elements k, k + Count, ... of what the vectors held.
template <int Count, class V>
inline void deal(V* values) {
  for (int round = 1; round < Count; round *= 2) {
    V dealt[Count];
    unrolled<Count / 2>([&]<int I> {
      dealt[I] = every<2, 0>(&values[2 * I]);
      dealt[Count / 2 + I] = every<2, 1>(&values[2 * I]);
    });
    unrolled<Count>([&]<int I> { values[I] = dealt[I]; });
  }
}

template <class T>
[[gnu::flatten]] Survey start(const Neurons<T>& planes, T low, T span, T threshold, Index begin,
                              Index end) {
  constexpr T rounding = 1e-5;
  const Neurons<T> neurons = planes;
  Vector<T> lowest = splat<T>(__builtin_inf());
  Vector<T> highest = -lowest;
  Vector<T> count{};
  Vector<T> inside{};
  for (Index first = begin; first < end; first += vector_bytes) {
    Vector<T> pixels[slots<T>];
    unrolled<slots<T>>(
        [&]<int Slot> { pixels[Slot] = load(neurons.stimulus + first + Slot * lanes<T>); });
    deal<slots<T>>(pixels);
    unrolled<slots<T>>([&]<int Slot> {
      const Index i = first + Slot * lanes<T>;
      const Vector<T> stimulus = (pixels[Slot] - low) / span;
      lowest = smaller(pixels[Slot], lowest);
      highest = larger(pixels[Slot], highest);
      count = pixels[Slot] >= lowest ? count + 1 : count;
      inside = absolute(stimulus - T{0.5}) <= T{0.5} + rounding ? inside + 1 : inside;
      store(neurons.stimulus + i, smaller(splat<T>(1), larger(Vector<T>{}, stimulus)));
      store(neurons.potential + i, Vector<T>{});
      store(neurons.threshold + i, splat(threshold));
      if (neurons.linking != nullptr) store(neurons.linking + i, Vector<T>{});
    });
  }
  return {reduce(lowest, smaller<Vector<T>>), reduce(highest, larger<Vector<T>>),
          static_cast<Index>(sum_of_lanes(count)),
          static_cast<Index>(sum_of_lanes(count - inside))};
}

void note_first(const std::uint8_t* __restrict pulses, std::int32_t step, Index count,
                std::int32_t* __restrict firsts) {
  for (Index i = 0; i < count; ++i) firsts[i] = firsts[i] != 0 ? firsts[i] : pulses[i] * step;
}

template <class T>
constexpr StepKernels<T> step_kernels = {start<T>, {step<scm, T>, step<icm, T>, step<pcnn, T>}};

}  // namespace

void load_kernels(FiringKernels& table, ThisTarget) { table = {note_first}; }
void load_kernels(StepKernels<float>& table, ThisTarget) { table = step_kernels<float>; }
void load_kernels(StepKernels<double>& table, ThisTarget) { table = step_kernels<double>; }

}  // namespace corrfilt::pulse
