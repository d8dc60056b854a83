#pragma once

#include "fields/samples.hpp"

namespace corrfilt::fields {

/// Second differences along up to two axes, scaled so that white noise keeps its variance. They
/// are taken at about `most` places, the same for all arrays of one shape, and are NaN near gaps.
template <Real T>
std::vector<double> finest_details(const Samples<T>& samples, Index most);

/// An estimate of a variance.
struct Level {
  double value;
  double upper_bound;  ///< Allows for chance.
};

struct TypicalDetail : Level {
  /// Whether a few details hold most of their power, so that the spectrum hides the noise.
  bool is_drowned;
};

/// From the median size of the details, so that edges, stars and hot pixels do not count. Nor do
/// flat areas, or the gaps of `original`. Empty if little else is left.
template <Real T>
std::optional<TypicalDetail> typical_detail(const Samples<T>& samples, const Samples<T>& original);

}  // namespace corrfilt::fields
