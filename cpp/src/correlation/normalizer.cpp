#include "correlation/normalizer.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "core/statistics.hpp"
#include "correlation/scan.hpp"

namespace corrfilt {
namespace {

/// Running totals have zeros before them, and room after them for the windows in a row's padding.
constexpr Index running_margin = row_padding;

Index running_stride(Index length) { return length + 2 * running_margin; }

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
      length_(tile.row_length()),
      column_sums_(2 * tile.channels() * length_, 0),
      running_(2 * running_stride(length_), 0),
      shares_(count_, 1 / static_cast<double>(area(kernel_.shape()))),
      scratch_(2 * length_),
      energies_(count_),
      scores_(count_) {
  if (tile.visible() != whole(tile.pixels())) {
    overhang_.emplace(*how.parts, kernel_, tile.visible(), count_);
  }
  const auto pixels = static_cast<T>(area(kernel_.shape()));
  const T scale =
      unit_scale(how.variance_floor > 0 ? std::max(tile.magnitude, T{1}) : tile.magnitude);
  division_ = {
      .correlations = nullptr,
      .energies = energies_.data(),
      .scale = scale,
      .floor = how.variance_floor * pixels * scale * scale,
      .quiet_below = static_cast<T>(quiet_variance<T>) * pixels,
      .flat_below = -std::numeric_limits<T>::infinity(),
  };
  for (Index channel = 0; channel < tile.channels(); ++channel) {
    for (Index y = 0; y < kernel_.rows() - 1; ++y) slide(channel, y, false);
  }
}

template <Real T>
void Normalizer<T>::slide(Index channel, Index entering, bool totals) {
  const Index leaving = entering - kernel_.rows();
  table_.slide(
      {
          .entering = tile_.row(channel, entering, scratch_.data()),
          .leaving = leaving >= 0 ? tile_.row(channel, leaving, &scratch_[length_]) : nullptr,
          .level = tile_.level(channel),
          .scale = division_.scale,
          .sums = &column_sums_[2 * channel * length_],
          .squares = &column_sums_[(2 * channel + 1) * length_],
          .running_sums = totals ? &running_[running_margin] : nullptr,
          .running_squares = &running_[running_stride(length_) + running_margin],
      },
      length_);
}

template <Real T>
void Normalizer<T>::take(Index y, T* values) {
  if (overhang_) overhang_->move_to(y);
  T* means = overhang_ ? scratch_.data() : nullptr;
  for (Index channel = 0; channel < tile_.channels(); ++channel) {
    slide(channel, y + kernel_.rows() - 1, true);
    table_.window_energies(&running_[running_margin],
                           &running_[running_stride(length_) + running_margin],
                           overhang_ ? overhang_->shares() : shares_.data(), kernel_.columns(),
                           count_, channel > 0, means, energies_.data());
    if (overhang_) overhang_->remove_means(channel, means, division_.scale, values);
  }
  std::fill(&energies_[tile_.positions().columns], &energies_[count_],
            std::numeric_limits<T>::max());
  division_.correlations = values;
  const bool any_quiet = table_.divide(division_, count_, scores_.data());
  if (any_quiet) settle_quiet_windows(y);
  if (overhang_ && how_.discount_overhang) overhang_->discount(scores_.data());
  if (tile_.has_gaps) exact_.mark_gaps(y, scores_.data());
  next_->take(y, scores_.data());
}

template <Real T>
void Normalizer<T>::settle_quiet_windows(Index y) {
  if (!std::exchange(knows_flat_windows_, true)) {
    // A window that is not flat holds a step, and so at least half its square as energy. In
    // quantised images that is far above the sums' rounding, and settles flat windows quickly.
    const double step = static_cast<double>(exact_.smallest_step()) * division_.scale;
    const double rounding = 16 * std::numeric_limits<double>::epsilon() *
                            static_cast<double>(length_ * kernel_.rows() * tile_.channels());
    const double flat_below = std::min(step * step / 4, static_cast<double>(division_.quiet_below));
    if (flat_below > rounding) {
      division_.flat_below = static_cast<T>(flat_below);
      if (!table_.divide(division_, count_, scores_.data())) return;
    }
  }
  if (!quiet_) {
    quiet_.emplace(tile_, exact_, kernel_, nullptr,
                   [this](const Image<T>& pixels, const Rect& positions, T* out) {
                     coefficients_into(
                         RowReader<T>(pixels, Bands::separate), FilterBank<T>({kernel_}),
                         {.kernel = kernel_, .parts = how_.parts, .discount_overhang = false},
                         positions, out);
                   });
  }
  for (Index x = 0; x < tile_.positions().columns; ++x) {
    if (std::isnan(scores_[x]) && !(tile_.has_gaps && exact_.has_gap(y, x))) {
      scores_[x] = quiet_->coefficient(y, x);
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
