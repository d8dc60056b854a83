#pragma once

#include <optional>

#include "quadratic/pencil.hpp"

namespace corrfilt::quadratic {

/// The pairs at both ends for these sums, from the filters of earlier ones, by the alternating
/// steps of Ragothaman and others. Nothing if a pair may have been missed, or did not converge.
std::optional<Directions> update_by_oaevd(const Sums& sums, const Filters& earlier);

}  // namespace corrfilt::quadratic
