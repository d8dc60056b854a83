#pragma once

#include <vector>

#include "core/buffer.hpp"
#include "correlation/summed_area.hpp"
#include "correlation/tile.hpp"

namespace corrfilt {

/// The pixels of a window that count.
template <Real T>
class WindowMask {
 public:
  /// `weights` are 0 or 1.
  explicit WindowMask(Image<T> weights);

  [[nodiscard]] const Image<T>& weights() const { return weights_; }
  /// How many count in a part of the window.
  [[nodiscard]] Index count(const Rect& part) const { return counts_.over(part); }

  struct Corner {
    Index row;
    Index column;
  };
  /// Of the outline. The sum under the mask is that of an integral image at the even ones, less
  /// that at the odd ones.
  [[nodiscard]] const std::vector<Corner>& corners() const { return corners_; }

 private:
  Image<T> weights_;
  SummedArea<Index> counts_;
  std::vector<Corner> corners_;
};

/// What WindowStatistics holds, for windows with a mask.
template <Real T>
class MaskedSums {
 public:
  MaskedSums(const Tile<T>& tile, const WindowMask<T>& mask, T scale);

  /// For each row of windows in turn. The channels' `means` lie `stride` apart, and may be null.
  void compute(Index y, T* energies, T* means, Index stride);

 private:
  /// Plane 0 is that of the squares, and the channels' follow.
  double* integral(Index plane, Index y) {
    return &ring_[(plane * (window_.rows + 1) + y % (window_.rows + 1)) * length_];
  }
  void integrate(Index y);
  void find_shares(Index y);
  void sum_under_mask(Index plane, Index y, double* out);

  const Tile<T>& tile_;
  const WindowMask<T>& mask_;
  Shape window_;
  T scale_;
  Index count_;
  Index length_;
  Index integrated_ = 0;
  Rect seen_rows_ = {-1, -1, -1, -1};
  Buffer<double> ring_;
  Buffer<double> shares_;  ///< One over each window's count of pixels.
  Buffer<double> sums_;
  Buffer<double> squares_;
  Buffer<T> line_;
  std::vector<const double*> rows_;
};

}  // namespace corrfilt
