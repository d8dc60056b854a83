#pragma once

#include "fields/binned_power.hpp"

namespace corrfilt::fields {

/// The field of mean 0 and the noise under which the coefficients are most likely, taken as
/// independent (Whittle 1953). `multiplicity` has one for each axis, or is empty to be chosen.
ARField most_likely_field(const BinnedPower& power, std::optional<double> noise_variance,
                          const Extents& multiplicity);

}  // namespace corrfilt::fields
