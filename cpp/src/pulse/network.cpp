#include "pulse/network.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"

namespace corrfilt::pulse {
namespace {

constexpr Index most_steps = 65535;
constexpr Index longest_grid_side = 64;
/// A neuron's neighbours are counted in a byte.
constexpr Index longest_kernel_side = 15;
/// Far from where float overflows.
constexpr double largest_constant = 1e9;

/// exp(-0.1) and exp(-1), written out so that they do not depend on the C library.
constexpr double pcnn_decay = 0.9048374180359595;
constexpr double pcnn_linking_decay = 0.36787944117144233;

Image<double> eight_neighbours(double corner, double edge) {
  Image<double> kernel({3, 3}, 1, corner);
  kernel(0, 1) = kernel(1, 0) = kernel(1, 2) = kernel(2, 1) = edge;
  kernel(1, 1) = 0;
  return kernel;
}

void check_decay(double value, const char* name, bool may_be_zero) {
  require((value > 0 || (may_be_zero && value == 0)) && value < 1, name, " is ", value,
          " but must be ", may_be_zero ? "at least" : "above",
          " 0 and below 1: it is the share that a step leaves, so give exp(-a) for a rate a");
}

void check_size(double value, const char* name) {
  require(value >= 0 && value <= largest_constant, name, " is ", value, " but must be from 0 to ",
          largest_constant);
}

void check_kernel(const Image<double>& kernel) {
  const auto suits = [](Index side) { return side % 2 == 1 && side <= longest_kernel_side; };
  require(suits(kernel.rows()) && suits(kernel.columns()) && kernel.bands() == 1, "kernel is ",
          kernel.shape(), " but must have one band and odd sides of at most ", longest_kernel_side,
          ", with the neuron in the middle");
  for (const double weight : kernel.pixels()) {
    require(std::abs(weight) <= largest_constant, "kernel holds ", weight,
            " but its weights must be numbers within ", largest_constant, " of 0");
  }
}

}  // namespace

Network::Network(Model kind)
    : model(kind),
      decay(kind == Model::scm ? 0.2 : (kind == Model::icm ? 0.9 : pcnn_decay)),
      threshold_decay(kind == Model::scm ? 0.9 : (kind == Model::icm ? 0.8 : pcnn_decay)),
      kernel(kind == Model::scm ? eight_neighbours(0.1091, 0.1409) : eight_neighbours(0.5, 1)),
      linking_decay(pcnn_linking_decay) {}

void check(const Options& options) {
  const Network& network = options.network;
  require(network.model <= Model::pcnn, "model is ", static_cast<int>(network.model),
          " but must be a pulse::Model");
  check_decay(network.decay, "decay", true);
  check_decay(network.threshold_decay, "threshold_decay", false);
  check_decay(network.linking_decay, "linking_decay", true);
  check_size(network.threshold_jump, "threshold_jump");
  check_size(network.initial_threshold, "initial_threshold");
  check_size(network.feeding_gain, "feeding_gain");
  check_size(network.linking_gain, "linking_gain");
  check_size(network.linking_strength, "linking_strength");
  check_kernel(network.kernel);
  require(options.steps >= 1 && options.steps <= most_steps, "steps is ", options.steps,
          " but must be from 1 to ", most_steps);
  const auto [low, high] = options.data_range.value_or(Range{});
  require(low < high && std::isfinite(high - low), "data_range is ", low, " to ", high,
          " but must run from a lower number to a higher one");
}

void check(const PulseSignatureOptions& options) {
  check(options.pulses);
  const auto [fewer, more] = std::minmax(options.grid.rows, options.grid.columns);
  require(fewer >= 1 && more <= longest_grid_side, "grid is ", options.grid,
          " but must have from 1 to ", longest_grid_side, " parts each way");
}

}  // namespace corrfilt::pulse
