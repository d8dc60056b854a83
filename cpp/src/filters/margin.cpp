#include "filters/margin.hpp"

#include <algorithm>
#include <limits>

#include "core/errors.hpp"
#include "core/matrix.hpp"
#include "core/threads.hpp"

namespace corrfilt::filters {
namespace {

constexpr double tolerance = 1e-9;
constexpr double least_curvature = 1e-14;
constexpr Index most_steps = 20'000'000;

}  // namespace

// Sequential minimal optimisation, with the pair chosen by second order (Fan, Chen and Lin 2005):
// each step raises one weight and lowers another by as much.
Margin widest_margin(Image<double> gram, const std::vector<bool>& is_target, double cost) {
  const Index count = gram.rows();
  std::vector<double> weights(count);
  std::vector<double> ceilings(count);
  std::vector<double> diagonal(count);
  std::vector<double> wanted_bias(count);  // What would put each image on its margin.
  mirror_upper(matrix_of(gram).transposed());
  for (Index i = 0; i < count; ++i) {
    diagonal[i] = gram(i, i);
    ceilings[i] = is_target[i] ? cost : 0;
    wanted_bias[i] = is_target[i] ? 1 : -1;
  }
  for (Index step = 0; step < most_steps; ++step) {
    Index raised = 0;
    double highest = -std::numeric_limits<double>::infinity();
    for (Index i = 0; i < count; ++i) {
      if (weights[i] < ceilings[i] && wanted_bias[i] > highest) highest = wanted_bias[raised = i];
    }
    const double* shared = gram.row(raised);
    const auto curvature = [&](Index i) {
      return std::max(diagonal[raised] + diagonal[i] - 2 * shared[i], least_curvature);
    };
    Index lowered = 0;
    double lowest = std::numeric_limits<double>::infinity();
    double best_gain = 0;
    for (Index i = 0; i < count; ++i) {
      if (weights[i] <= ceilings[i] - cost) continue;
      lowest = std::min(lowest, wanted_bias[i]);
      const double gap = highest - wanted_bias[i];
      if (gap <= 0 || gap * gap <= best_gain * curvature(i)) continue;
      best_gain = gap * gap / curvature(i);
      lowered = i;
    }
    if (highest - lowest <= tolerance) return {std::move(weights), (highest + lowest) / 2};

    const double room_above = ceilings[raised] - weights[raised];
    const double room_below = weights[lowered] - (ceilings[lowered] - cost);
    const double change =
        std::min({(highest - wanted_bias[lowered]) / curvature(lowered), room_above, room_below});
    weights[raised] = change == room_above ? ceilings[raised] : weights[raised] + change;
    weights[lowered] = change == room_below ? ceilings[lowered] - cost : weights[lowered] - change;
    const double* other = gram.row(lowered);
    for (Index i = 0; i < count; ++i) wanted_bias[i] -= change * (shared[i] - other[i]);
    if (step % 256 == 0) poll_interrupt();
  }
  fail("the margin does not settle at a cost of ", cost, "; lower the cost");
}

}  // namespace corrfilt::filters
