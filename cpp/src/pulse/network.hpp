#pragma once

#include <array>
#include <corrfilt/pulse.hpp>

namespace corrfilt::pulse {

/// A network's numbers, as model files and Python name them.
constexpr std::array<std::pair<const char*, double Network::*>, 8> constant_fields = {{
    {"decay", &Network::decay},
    {"threshold_decay", &Network::threshold_decay},
    {"threshold_jump", &Network::threshold_jump},
    {"initial_threshold", &Network::initial_threshold},
    {"feeding_gain", &Network::feeding_gain},
    {"linking_decay", &Network::linking_decay},
    {"linking_gain", &Network::linking_gain},
    {"linking_strength", &Network::linking_strength},
}};

/// Fails unless every constant, the steps and any range are valid.
void check(const Options& options);
/// Or unless the grid is.
void check(const PulseSignatureOptions& options);

}  // namespace corrfilt::pulse
