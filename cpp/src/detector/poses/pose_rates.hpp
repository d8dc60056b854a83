#pragma once

#include "detector/poses/posed_filter.hpp"

namespace corrfilt::detector {

/// Raises a pattern's rates and threshold for the false alarms that the other poses add.
void allow_for_poses(Pattern& pattern, const PosedFilter& filter, Tolerance tolerance,
                     const PoseGrid& grid);

}  // namespace corrfilt::detector
