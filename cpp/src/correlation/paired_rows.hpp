#pragma once

#include <array>
#include <span>

#include "correlation/tile.hpp"

namespace corrfilt {

/// One or two tiles as the real and imaginary parts of complex rows. Real filters keep them apart.
template <Real T>
class PairedRows {
 public:
  /// A sink is null where there is no tile. Each addend joins the results of its tile.
  struct Outlets {
    std::array<RowSink<T>*, 2> sinks;
    std::array<T, 2> addends;
  };

  explicit PairedRows(std::span<Tile<T>> tiles);

  [[nodiscard]] std::span<Tile<T>> tiles() const { return tiles_; }
  [[nodiscard]] Index channels() const { return tiles_.front().channels(); }
  /// These two hold both tiles. Rows of pixels are padded for the kernels.
  [[nodiscard]] Shape pixels() const { return pixels_; }
  [[nodiscard]] Shape positions() const { return positions_; }

  /// Writes a row less its tiles' levels. It is zero where they have nothing.
  void read(Index channel, Index y, T* pairs);

  /// Tells the tiles what reading has seen. Sinks need that.
  void record_extents();

  /// Hands a row of results to the sinks.
  void deliver(Index y, const T* pairs, const Outlets& outlets);

 private:
  const T* source(std::size_t side, Index channel, Index y);

  const CorrelationKernels<T>& table_ = kernels<CorrelationKernels<T>>();
  std::span<Tile<T>> tiles_;
  Shape pixels_;
  Shape positions_;
  std::array<Extent<T>, 2> extents_{};
  Buffer<T> lines_;
};

}  // namespace corrfilt
