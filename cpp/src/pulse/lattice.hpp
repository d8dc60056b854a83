#pragma once

#include <array>
#include <corrfilt/pulse.hpp>
#include <functional>

#include "core/buffer.hpp"
#include "core/geometry.hpp"
#include "pulse/kernels.hpp"

namespace corrfilt::pulse {

/// About how many nanoseconds one neuron's step takes on one core.
constexpr double step_cost = 0.15;

/// Gets the pulses of a part of a row, as bytes of 0 or 1, at a step counted from 0. It runs on any
/// thread, and sees each neuron's steps in order.
using SeePulses =
    std::function<void(Index step, Index y, Index x, std::span<const std::uint8_t> pulses)>;

/// A neuron for each pixel, and the one loop that steps them. The network must have been checked.
template <Real T>
class Lattice {
 public:
  Lattice(Shape shape, const Network& network);

  /// Puts the neurons at rest, with the pixels that read(y, row) writes as their stimuli. It runs
  /// on any thread. Pixels are clipped to the range, and those that are NaN get no neuron.
  Survey start(const std::function<void(Index, T*)>& read, Range range);

  /// Returns the number of pulses in each step. Call it once after start().
  std::vector<Index> run(Index steps, const SeePulses& see = {});

 private:
  /// Neurons that can take several steps with no news from outside: each end moves by so many
  /// neurons in each step.
  struct Wedge {
    Index begin;
    Index begin_slope;
    Index end;
    Index end_slope;
  };

  void wire(const Image<double>& kernel);
  void sweep(const Wedge& wedge, Index first_step, std::span<Index> counts, const SeePulses& see);
  Index advance(Index step, Index begin, Index end, const SeePulses& see);

  Shape shape_;
  Model model_;
  Index stride_;  ///< A gap without neurons keeps the rows apart.
  Index size_;
  Index reach_;  ///< Of the farthest neighbour, in whole blocks.
  Buffer<T> planes_;
  Buffer<std::uint8_t> bytes_;
  Neurons<T> neurons_{};
  std::array<std::uint8_t*, 2> pulses_{};  ///< Of even and of odd steps.
  std::vector<T> weights_;
  std::vector<Index> group_ends_;
  std::vector<Index> offsets_;
  Constants<T> constants_;
};

}  // namespace corrfilt::pulse
