#include "correlation/normalizer.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "core/statistics.hpp"
#include "correlation/scan.hpp"

namespace corrfilt {
namespace {

template <Real T>
Division<T> division_for(const Tile<T>& tile, const Normalization<T>& how) {
  const Shape window = how.kernel.shape();
  const auto pixels =
      static_cast<T>(how.mask() != nullptr ? how.mask()->count(whole(window)) : area(window));
  const T scale = how.variance_floor > 0 ? 1 : unit_scale(tile.magnitude);
  return {
      .correlations = nullptr,
      .energies = nullptr,
      .scale = scale,
      .floor = how.variance_floor * pixels,
      .quiet_below = static_cast<T>(quiet_variance<T>) * pixels,
      .flat_below = -std::numeric_limits<T>::infinity(),
  };
}

template <Real T>
bool overhangs(const Tile<T>& tile) {
  return tile.visible() != whole(tile.pixels());
}

}  // namespace

template <Real T>
Normalizer<T>::Normalizer(const Tile<T>& tile, const Normalization<T>& how,
                          std::unique_ptr<RowSink<T>> next)
    : tile_(tile),
      how_(how),
      kernel_(how.kernel),
      next_(std::move(next)),
      exact_(tile, kernel_.shape()),
      count_(round_up(tile.positions().columns, row_padding)),
      division_(division_for(tile, how)),
      statistics_(tile, kernel_.shape(),
                  {.scale = division_.scale,
                   .exacting = how.variance_floor == 0,
                   .with_means = overhangs(tile),
                   .mask = how.mask()}),
      scores_(count_) {
  if (overhangs(tile)) overhang_.emplace(*how.parts, kernel_, tile.visible(), count_);
}

template <Real T>
void Normalizer<T>::take(Index y, T* values) {
  statistics_.move_to(y);
  if (overhang_) {
    overhang_->move_to(y);
    for (Index channel = 0; channel < tile_.channels(); ++channel) {
      overhang_->remove_means(channel, statistics_.means(channel), division_.scale, values);
    }
  }
  // The padding must not pass for quiet windows.
  T* energies = statistics_.energies();
  std::fill(energies + tile_.positions().columns, energies + count_, std::numeric_limits<T>::max());
  division_.correlations = values;
  division_.energies = energies;
  T* scores = next_->place(y, scores_.data());
  if (table_.divide(division_, count_, scores)) settle_quiet_windows(y, scores);
  if (overhang_ && how_.discount_overhang) overhang_->discount(scores);
  if (tile_.has_gaps) exact_.mark_gaps(y, scores);
  next_->take(y, scores);
}

template <Real T>
void Normalizer<T>::settle_quiet_windows(Index y, T* scores) {
  if (!std::exchange(knows_flat_windows_, true)) {
    // A window that is not flat holds a step, and so at least half its square as energy. In
    // quantised images that is far above the sums' rounding, and settles flat windows quickly.
    const double step = static_cast<double>(exact_.smallest_step()) * division_.scale;
    const double rounding =
        16 * std::numeric_limits<double>::epsilon() *
        static_cast<double>(tile_.row_length() * kernel_.rows() * tile_.channels());
    const double flat_below = std::min(step * step / 4, static_cast<double>(division_.quiet_below));
    if (flat_below > rounding) {
      division_.flat_below = static_cast<T>(flat_below);
      if (!table_.divide(division_, count_, scores)) return;
    }
  }
  if (!quiet_) {
    quiet_.emplace(
        tile_, exact_, kernel_, how_.mask() != nullptr ? &how_.mask()->weights() : nullptr,
        [this](const Image<T>& pixels, const Rect& positions, T* out) {
          coefficients_into(RowReader<T>(pixels, Bands::separate), FilterBank<T>({kernel_}),
                            {.kernel = kernel_, .parts = how_.parts, .discount_overhang = false},
                            positions, out);
        });
  }
  for (Index x = 0; x < tile_.positions().columns; ++x) {
    if (std::isnan(scores[x]) && !(tile_.has_gaps && exact_.has_gap(y, x))) {
      scores[x] = quiet_->coefficient(y, x);
    }
  }
}

template <Real T>
void coefficients_into(const RowReader<T>& image, const FilterBank<T>& bank,
                       const Normalization<T>& how, const Rect& positions, T* out) {
  const auto make_sink = [&](const Tile<T>& tile, Index) -> std::unique_ptr<RowSink<T>> {
    return std::make_unique<Normalizer<T>>(
        tile, how, std::make_unique<PlaneWriter<T>>(tile.positions(), positions, out));
  };
  scan<T>(image, bank, positions, {.outside = Outside::level, .normalized = true},
          std::cref(make_sink));
}

template void coefficients_into(const RowReader<float>&, const FilterBank<float>&,
                                const Normalization<float>&, const Rect&, float*);
template void coefficients_into(const RowReader<double>&, const FilterBank<double>&,
                                const Normalization<double>&, const Rect&, double*);
template class Normalizer<float>;
template class Normalizer<double>;

}  // namespace corrfilt
