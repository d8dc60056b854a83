#pragma once

#include <array>
#include <string_view>

namespace corrfilt {

/// In the order of `Features`, as model files spell them.
constexpr std::array<std::string_view, 5> feature_names = {"auto", "intensity", "gradients",
                                                           "contrast", "pulse"};

}  // namespace corrfilt
