#pragma once

#include <optional>

#include "core/buffer.hpp"
#include "correlation/tile.hpp"
#include "correlation/window_kernels.hpp"
#include "correlation/window_mask.hpp"

namespace corrfilt {

/// The means and energies of a tile's windows, from sums that slide down it. Only visible pixels
/// count, and no-data counts as the level. All is in units of the pixels times a scale.
template <Real T>
class WindowStatistics {
 public:
  struct Options {
    T scale = 1;
    /// Otherwise sums are kept in T: enough for bounded values with a floor on the energy.
    bool exacting = true;
    bool with_means = false;
    const WindowMask<T>* mask = nullptr;
  };

  WindowStatistics(const Tile<T>& tile, Shape window, const Options& options);

  /// Must be called for each row in turn before it is asked for.
  void move_to(Index y) {
    if (y % kernel_.rows == 0) compute_batch(y);
    offset_ = y % kernel_.rows * count_;
  }

  /// The sums of squared deviations from the means, over all channels.
  [[nodiscard]] T* energies() { return &energies_[offset_]; }
  [[nodiscard]] const T* means(Index channel) const {
    return &means_[channel * kernel_.rows * count_ + offset_];
  }

 private:
  void compute_batch(Index top);
  [[nodiscard]] Slide<T> slide_for(Index channel, Index entering, Index end);

  const Tile<T>& tile_;
  Shape window_;
  T scale_;
  const typename WindowKernels<T>::Sliding& kernel_;
  Index count_;
  Index length_;
  Index ring_size_;
  Index offset_ = 0;
  Buffer<double> sums_;  ///< These two hold the kernel's kind of sum, which may be narrower.
  Buffer<double> ring_;
  Buffer<double> column_shares_;
  Buffer<T> lines_;
  Buffer<T> energies_;
  Buffer<T> means_;
  std::optional<MaskedSums<T>> masked_;
};

}  // namespace corrfilt
