#pragma once

#include <functional>

#include "fields/binned_power.hpp"
#include "fields/details.hpp"

namespace corrfilt::fields {

/// The field of mean 0 and the noise under which the coefficients are most likely, taken as
/// independent (Whittle 1953). `multiplicity` has one for each axis, or is empty to be chosen.
/// Unless the noise is given, it stays below what `find_detail` gives, on any thread.
ARField most_likely_field(const BinnedPower& power, std::optional<double> noise_variance,
                          const std::function<std::optional<TypicalDetail>()>& find_detail,
                          const Extents& multiplicity);

}  // namespace corrfilt::fields
