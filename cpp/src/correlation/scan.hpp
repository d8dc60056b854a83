#pragma once

#include <corrfilt/correlation.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "correlation/filter_bank.hpp"
#include "correlation/tile.hpp"

namespace corrfilt {

struct ScanOptions {
  Outside outside = Outside::zero;
  /// Neighbouring tiles share twice this many rows and columns of positions, and the outermost
  /// reach this far past those asked for, so that a sink sees the neighbours of each of its own.
  Index rim = 0;
  bool normalized = false;  ///< The sinks normalise, and so want correlations less the level.
  std::optional<Tiling> tiling = std::nullopt;  ///< If the caller has chosen it, from workload().
  /// If there is one for each filter, a tile has one sink, for the sum of sign * |correlation|.
  std::span<const float> signs = {};
  /// If given, tiles whose positions it refuses are skipped.
  std::function<bool(const Rect&)> is_wanted = {};
};

template <Real T>
Workload workload(const FilterBank<T>& bank, Shape positions, const ScanOptions& options) {
  return {
      .positions = positions,
      .window = {bank.window().rows + 2 * options.rim, bank.window().columns + 2 * options.rim},
      .rim = options.rim,
      .channels = bank.channels(),
      .filters = bank.size(),
      .value_bytes = sizeof(T),
      .normalized = options.normalized,
      .spectra_are_reused = bank.is_reused(),
  };
}

/// Makes the sink for one tile and filter. It is called from many threads, and the tile outlives
/// it.
template <Real T>
using SinkFactory = std::function<std::unique_ptr<RowSink<T>>(const Tile<T>& tile, Index filter)>;

/// The engine. Correlates the image with each filter at each position, tile by tile and in
/// parallel, and hands the rows to sinks while they are in cache. No-data counts as the level.
template <Real T>
void scan(const RowReader<T>& image, const FilterBank<T>& bank, const Rect& positions,
          const ScanOptions& options, const SinkFactory<T>& make_sink);

/// How to scan an image that is made as it is needed, so that it never leaves the cache.
struct PiecewiseScan {
  Tiling tiling;
  std::vector<Rect> pieces;  ///< The positions of one pair of tiles each.
};

/// Also makes the bank's spectra, which each thread would otherwise do for itself.
PiecewiseScan plan_pieces(const FilterBank<float>& bank, const Rect& positions,
                          const Workload& work, const std::function<bool(const Rect&)>& is_wanted);

/// Writes plain correlations to `out`, one plane of positions per filter, with NaN for no-data.
/// With `signs`, it is one plane, as ScanOptions has it.
template <Real T>
void correlate_into(const RowReader<T>& image, const FilterBank<T>& bank, const Rect& positions,
                    T* out, std::span<const float> signs = {});

/// Fails if there are none.
Rect positions_for(Shape image, Shape kernel, Mode mode);

/// Copies a tile's rows to their place in a plane that holds all of `positions`.
template <Real T>
class PlaneWriter final : public RowSink<T> {
 public:
  PlaneWriter(const Rect& tile, const Rect& positions, T* plane)
      : corner_(plane + (tile.top - positions.top) * positions.columns + tile.left -
                positions.left),
        stride_(positions.columns),
        shape_(tile.shape()) {}

  T* place(Index y, T* scratch) override {
    return shape_.columns % row_padding == 0 ? row(y) : scratch;
  }

  void take(Index y, T* values) override {
    if (values != row(y)) std::copy_n(values, shape_.columns, row(y));
    if (y + prefetch_rows < shape_.rows)
      prefetch_bytes(row(y + prefetch_rows), shape_.columns * Index{sizeof(T)});
  }

 private:
  T* row(Index y) { return corner_ + y * stride_; }

  T* corner_;
  Index stride_;
  Shape shape_;
};

}  // namespace corrfilt
