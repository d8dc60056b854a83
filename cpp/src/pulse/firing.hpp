#pragma once

#include "pulse/lattice.hpp"
#include "pulse/scaling.hpp"

namespace corrfilt::pulse {

struct Activity {
  Index neurons = 0;
  std::vector<Index> pulses;  ///< In each step.
};

/// Runs the network on an image, in the precision that its type asks for. The options must have
/// been checked, and `scaling` takes the place of their range.
Activity fire(const ImageView& image, std::string_view name, const Options& options,
              const Scaling& scaling, const SeePulses& see = {});

}  // namespace corrfilt::pulse
