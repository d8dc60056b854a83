#include "correlation/quiet_windows.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "core/statistics.hpp"

namespace corrfilt {
namespace {

/// A rescan costs about as much as summing so many pixels for each of the tile's.
constexpr Index rescan_cost = 8;

/// A rescan keeps the pixels within this share of the tile's magnitude.
constexpr double kept_range = 1.0 / 64;

}  // namespace

template <Real T>
QuietWindows<T>::QuietWindows(const Tile<T>& tile, ExactWindows<T>& exact, const Image<T>& kernel,
                              const Image<T>* weights, Rescan rescan)
    : tile_(tile), exact_(exact), kernel_(kernel), weights_(weights), rescan_(std::move(rescan)) {}

template <Real T>
T QuietWindows<T>::coefficient(Index y, Index x) {
  if (!settled_.pixels().empty() && !std::isnan(settled_(y, x))) return settled_(y, x);
  const Rect part = intersection(tile_.visible(), whole(kernel_.shape()).moved(y, x));
  if (tile_.magnitude == 0 || part.empty() || exact_.is_flat(part)) return 0;

  const std::vector<T> levels = own_levels(y, x, part);
  pixels_summed_ += area(part.shape());
  if (pixels_summed_ > rescan_cost * area(tile_.pixels())) {
    pixels_summed_ = 0;
    rescan_near(levels);
  }
  return sum_directly(y, x, part, levels);
}

template <Real T>
std::vector<T> QuietWindows<T>::own_levels(Index y, Index x, const Rect& part) {
  Index row = part.top;
  Index column = part.left;
  for (Index i = 1; weights_ != nullptr && i < area(part.shape()); ++i) {
    if ((*weights_)(row - y, column - x) > 0) break;
    row = part.top + i / part.columns;
    column = part.left + i % part.columns;
  }
  std::vector<T> levels(tile_.channels());
  for (Index channel = 0; channel < tile_.channels(); ++channel) {
    levels[channel] = exact_.pixels()(row, column, channel);
  }
  return levels;
}

template <Real T>
T QuietWindows<T>::sum_directly(Index y, Index x, const Rect& part, const std::vector<T>& levels) {
  // Deviations from one of the window's own pixels are exact, and zero if it is flat.
  const Image<T>& pixels = exact_.pixels();
  const auto for_each_pixel = [&](Index channel, auto visit) {
    for (Index row = part.top; row < part.bottom(); ++row) {
      for (Index column = part.left; column < part.right(); ++column) {
        const double weight = weights_ != nullptr ? (*weights_)(row - y, column - x) : 1;
        if (weight == 0) continue;
        visit(static_cast<double>(pixels(row, column, channel)) - levels[channel], weight,
              kernel_(row - y, column - x, channel));
      }
    }
  };
  double largest = 0;
  for (Index channel = 0; channel < tile_.channels(); ++channel) {
    for_each_pixel(channel, [&](double deviation, double, double) {
      largest = std::max(largest, std::abs(deviation));
    });
  }

  const double scale = unit_scale(largest);
  double correlation = 0;
  double energy = 0;
  for (Index channel = 0; channel < tile_.channels(); ++channel) {
    double mass = 0;
    double total = 0;
    double kernel_total = 0;
    for_each_pixel(channel, [&](double deviation, double weight, double factor) {
      const double scaled = deviation * scale;
      mass += weight;
      total += weight * scaled;
      energy += weight * scaled * scaled;
      correlation += factor * scaled;
      kernel_total += factor;
    });
    energy -= total * total / mass;
    correlation -= total / mass * kernel_total;
  }
  return energy > 0 ? static_cast<T>(std::clamp(correlation / std::sqrt(energy), -1.0, 1.0)) : 0;
}

template <Real T>
void QuietWindows<T>::rescan_near(const std::vector<T>& levels) {
  constexpr T unknown = std::numeric_limits<T>::quiet_NaN();
  const Rect& visible = tile_.visible();
  const auto range = static_cast<T>(kept_range * tile_.magnitude);
  Image<T> near(visible.shape(), tile_.channels());
  for (Index channel = 0; channel < near.bands(); ++channel) {
    for (Index y = 0; y < near.rows(); ++y) {
      const T* row = exact_.pixels().row(visible.top + y, channel) + visible.left;
      for (Index x = 0; x < near.columns(); ++x) {
        const T deviation = row[x] - levels[channel];
        near(y, x, channel) = std::abs(deviation) <= range ? deviation : unknown;
      }
    }
  }
  const Shape shape = tile_.positions().shape();
  Image<T> scores(shape);
  rescan_(near, whole(shape).moved(-visible.top, -visible.left), scores.row(0));
  if (!settled_.pixels().empty()) {
    std::ranges::transform(scores.pixels(), settled_.pixels(), scores.pixels().begin(),
                           [](T fresh, T known) { return std::isnan(known) ? fresh : known; });
  }
  settled_ = std::move(scores);
}

template class QuietWindows<float>;
template class QuietWindows<double>;

}  // namespace corrfilt
