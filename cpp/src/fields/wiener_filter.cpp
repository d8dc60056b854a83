#include "fields/wiener_filter.hpp"

#include <cmath>

#include "fields/axis.hpp"
#include "fields/cosine_transform.hpp"

namespace corrfilt::fields {
namespace {

/// The pieces of a long axis see no further into each other, whatever the filter's reach.
constexpr double widest_margin = 1 << 14;

/// The distance beyond which the filter's weights are lost in rounding, at any ratio.
template <Real T>
double reach(const Axis& axis) {
  const double decay = sizeof(T) == 4 ? 17 : 36;
  return (decay + 3 * static_cast<double>(axis.multiplicity)) / (1 - std::abs(axis.rho));
}

/// A length with a large prime factor takes four times as long, so it is mirrored out to the next
/// one without. Short axes would change too much by that, and cost little.
Index quick_length(Index length) {
  if (length < 200 || has_no_factor_above(length, 13)) return length;
  while (!has_no_factor_above(length, 5)) ++length;
  return length;
}

}  // namespace

template <Real T>
void apply_wiener_filter(const Samples<T>& noisy, std::span<const Axis> axes, double snr,
                         Levels levels, T* out) {
  // A very long axis is cut into overlapping pieces, whose transforms need little memory.
  const Extents& shape = noisy.shape();
  Extents kept = shape;
  Extents transformed = shape;
  std::vector<std::vector<double>> powers;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    const double margin = std::min(std::ceil(reach<T>(axes[k])), widest_margin);
    const double piece = 6 * margin <= endless_length ? endless_length : 2 * endless_length;
    if (2 * piece <= static_cast<double>(shape[k])) {
      transformed[k] = static_cast<Index>(piece);
      kept[k] = static_cast<Index>(piece - 2 * margin);
    } else {
      transformed[k] = quick_length(shape[k]);
    }
    powers.push_back(cosine_power(axes[k], transformed[k]));
  }
  const CosineTransform<T> transform(transformed);
  const Tiling tiles(shape, kept);
  parallel_for(tiles.size(), [&](Index index) {
    const Region tile = tiles[index];
    Region around = {tile.corner, transformed};
    for (std::size_t k = 0; k < shape.size(); ++k)
      around.corner[k] -= (transformed[k] - kept[k]) / 2;
    const auto source = [&](Index row, T* values) { noisy.read(around, row, values); };
    const auto sink = [&](Index row, const T* values) {
      if (!tile.holds_row(around, row)) return;
      restore_levels(levels, values + tile.corner.back() - around.corner.back(), tile.shape.back(),
                     out + row_in(shape, around, row) * shape.back() + tile.corner.back());
    };
    Workspace<T> work(transformed != shape ? volume(transformed) : 0);
    transform.filter(source, powers, snr, transformed != shape ? work.data() : out, sink);
  });
}

template void apply_wiener_filter(const Samples<float>&, std::span<const Axis>, double, Levels,
                                  float*);
template void apply_wiener_filter(const Samples<double>&, std::span<const Axis>, double, Levels,
                                  double*);

}  // namespace corrfilt::fields
