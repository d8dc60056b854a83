#pragma once

#include <span>

#include "detector/poses/pose_grid.hpp"

// Real scenes favour some directions, and so a filter has most of its false alarms at a few angles.
// Which those are, only the background can tell.

namespace corrfilt::detector {

/// Searches the background at all angles and sets each pattern's `turned_alarms`, if there is
/// enough of it.
void note_turned_alarms(Model& model, std::span<const RowReader<float>> background);

/// What to add to the Fisher transforms of `predicted`, the scores for a search over the angles of
/// `grid`, so that they agree with the pattern's `turned_alarms`.
double lift_by_turned_alarms(const Pattern& pattern, const RateCurve& predicted,
                             const PoseGrid& grid);

}  // namespace corrfilt::detector
