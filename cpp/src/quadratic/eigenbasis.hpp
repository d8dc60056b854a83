#pragma once

#include <optional>

#include "quadratic/pencil.hpp"

namespace corrfilt::quadratic {

/// Whether so many chips since the last full decomposition are cheaper than another.
bool is_worth_updating(Index order, Index count, Index chips);

/// So many pairs from each end once chips are added to the sums of which `basis` has all pairs.
/// A row of `coordinates` holds a chip's product with each of those. Nothing if a pair may have
/// been missed, or did not converge.
std::optional<Directions> update_in_basis(const Directions& basis, ConstMatrix coordinates,
                                          const std::vector<bool>& is_target, Index count);

}  // namespace corrfilt::quadratic
