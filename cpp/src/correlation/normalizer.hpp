#pragma once

#include <memory>
#include <optional>

#include "core/buffer.hpp"
#include "correlation/filter_bank.hpp"
#include "correlation/overhang.hpp"
#include "correlation/quiet_windows.hpp"
#include "correlation/tile.hpp"
#include "correlation/window_statistics.hpp"

namespace corrfilt {

template <Real T>
struct Normalization {
  const Image<T>& kernel;                 ///< Each channel of mean 0, and the whole of length 1.
  const KernelParts<T>* parts = nullptr;  ///< Needed if windows reach past the image's edge.
  T variance_floor = 0;  ///< Added to each window's variance. Only for values of about 1.
  bool discount_overhang = true;

  [[nodiscard]] const WindowMask<T>* mask() const {
    return parts != nullptr ? parts->mask() : nullptr;
  }
};

/// Writes the correlation coefficients with a bank's only kernel, `how.kernel`, to `out`.
template <Real T>
void coefficients_into(const RowReader<T>& image, const FilterBank<T>& bank,
                       const Normalization<T>& how, const Rect& positions, T* out);

/// Divides correlations by their windows' deviations, row by row.
template <Real T>
class Normalizer final : public RowSink<T> {
 public:
  Normalizer(const Tile<T>& tile, const Normalization<T>& how, std::unique_ptr<RowSink<T>> next);

  void take(Index y, T* values) override;

 private:
  void settle_quiet_windows(Index y, T* scores);

  const WindowKernels<T>& table_ = kernels<WindowKernels<T>>();
  const Tile<T>& tile_;
  Normalization<T> how_;
  const Image<T>& kernel_;
  std::unique_ptr<RowSink<T>> next_;
  ExactWindows<T> exact_;
  std::optional<QuietWindows<T>> quiet_;
  std::optional<Overhang<T>> overhang_;
  Index count_;
  Division<T> division_;
  bool knows_flat_windows_ = false;
  WindowStatistics<T> statistics_;
  Buffer<T> scores_;
};

}  // namespace corrfilt
