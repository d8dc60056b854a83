#pragma once

#include "core/dispatch.hpp"

// The neurons lie in one line, row after row. Pulses are bytes in that order. The other planes are
// shuffled within each vector's worth of bytes, so that a lane's neurons are those of its bytes.

namespace corrfilt::pulse {

/// Ranges of neurons start and end at multiples of this, the most bytes in any vector.
constexpr Index block = 64;
/// The most neurons in a call. Their pulses are counted in bytes.
constexpr Index longest_run = 255 * 16;

template <class T>
struct Neurons {
  T* stimulus;   ///< NaN where there is no neuron, which then never fires.
  T* potential;  ///< U of the SCM; F of the others.
  T* threshold;  ///< For the coming step.
  T* linking;    ///< L, of the PCNN alone.
};

template <class T>
struct Constants {
  T decay;
  T threshold_decay;
  T threshold_jump;
  T initial_threshold;
  T feeding_gain;
  T linking_decay;
  T linking_gain;
  T linking_strength;
  /// The neighbours, in groups of equal weight. Counting pulses first keeps the roundings few.
  Index groups;
  const T* weights;
  const Index* group_ends;
  const Index* offsets;
};

/// Of the values that were numbers.
struct Survey {
  double lowest;
  double highest;
  Index count;
  Index outside;  ///< Of the range, by more than a rounding.
};

template <class T>
struct StepKernels {
  /// Turns pixels into stimuli, (pixel - low) / span within [0, 1], and puts the neurons at rest.
  Survey (*start)(const Neurons<T>& neurons, T low, T span, T threshold, Index begin, Index end);
  /// Takes one step, and returns the number of pulses. There is one for each Model.
  Index (*step[3])(const Neurons<T>& neurons, const Constants<T>& constants,
                   const std::uint8_t* before, std::uint8_t* pulses, Index begin, Index end);
};

struct FiringKernels {
  /// Where a neuron has a pulse and no first step yet, that becomes `step`.
  void (*note_first)(const std::uint8_t* pulses, std::int32_t step, Index count,
                     std::int32_t* firsts);
};

CORRFILT_DECLARE_KERNELS(FiringKernels);
CORRFILT_DECLARE_KERNELS(StepKernels<float>);
CORRFILT_DECLARE_KERNELS(StepKernels<double>);

}  // namespace corrfilt::pulse
