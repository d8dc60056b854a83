#include "correlation/scan.hpp"

#include <array>
#include <limits>
#include <optional>

#include "core/threads.hpp"
#include "correlation/exact_windows.hpp"
#include "correlation/tile_pair.hpp"

namespace corrfilt {
namespace {

/// What the tile's level adds to each of its correlations.
template <Real T>
T level_response(const Tile<T>& tile, const FilterBank<T>& bank, Index filter) {
  double response = 0;
  for (Index channel = 0; channel < tile.channels(); ++channel) {
    response += tile.level(channel) * bank.total(filter, channel);
  }
  return static_cast<T>(response);
}

template <Real T>
void scan_directly(Tile<T> tile, const FilterBank<T>& bank, const SinkFactory<T>& make_sink) {
  const auto& table = kernels<CorrelationKernels<T>>();
  const Index count = round_up(tile.positions().columns, row_padding);
  // The padding of the results reads past the padding of the pixels.
  const Index stride = tile.row_length() + row_padding;
  const Index plane_size = tile.pixels().rows * stride;
  Buffer<T> pixels(tile.channels() * plane_size);
  Extent<T> extent{};
  for (Index channel = 0; channel < tile.channels(); ++channel) {
    for (Index y = 0; y < tile.pixels().rows; ++y) {
      T* row = &pixels[channel * plane_size + y * stride];
      tile.prefetch(channel, y);
      table.centre(tile.row(channel, y, row), tile.level(channel), tile.row_length(), row, extent);
      std::fill_n(row + tile.row_length(), row_padding, T{0});
    }
  }
  tile.record(extent);

  constexpr Index batch = 4;
  Buffer<T> results(batch * count);
  for (Index filter = 0; filter < bank.size(); ++filter) {
    const Image<T>& kernel = bank[filter];
    const auto sink = make_sink(tile, filter);
    for (Index top = 0; top < tile.positions().rows; top += batch) {
      const Index rows = std::min(batch, tile.positions().rows - top);
      for (Index channel = 0; channel < tile.channels(); ++channel) {
        table.correlate_directly(&pixels[channel * plane_size + top * stride], stride,
                                 kernel.row(0, channel), kernel.rows(), kernel.columns(), rows,
                                 count, channel > 0, results.data());
      }
      for (Index y = 0; y < rows; ++y) sink->take(top + y, &results[y * count]);
    }
  }
}

/// Puts NaN where a window holds no-data.
template <Real T>
class GapMarker final : public RowSink<T> {
 public:
  GapMarker(const Tile<T>& tile, Shape window, std::unique_ptr<RowSink<T>> next)
      : windows_(tile, window), next_(std::move(next)) {}

  void take(Index y, T* values) override {
    windows_.mark_gaps(y, values);
    next_->take(y, values);
  }

 private:
  ExactWindows<T> windows_;
  std::unique_ptr<RowSink<T>> next_;
};

}  // namespace

template <Real T>
void scan(const RowReader<T>& image, const FilterBank<T>& bank, const Rect& positions,
          const ScanOptions& options, const SinkFactory<T>& make_sink) {
  if (positions.empty()) return;
  const Shape window = bank.window();
  const Tiling tiling =
      options.tiling ? *options.tiling : choose_tiling(workload(bank, positions.shape(), options));
  const Partition pieces(positions, tiling.tile);
  const auto tile_at = [&](Index index) {
    // Plain direct sums gain nothing from a level, and without one they are exact more often.
    const bool centred = options.normalized || !tiling.is_direct();
    Tile<T> tile(image, pieces[index].grown(options.rim), window, options.outside, centred);
    if (options.normalized) tile.keep_rows();
    return tile;
  };

  if (tiling.is_direct()) {
    parallel_for(pieces.size(), tiling.nanoseconds,
                 [&](Index index) { scan_directly(tile_at(index), bank, make_sink); });
    return;
  }

  const auto spectra = bank.spectra(tiling.transform);
  const TileTransforms<T> transforms(tiling.transform);
  parallel_for(ceil_div(pieces.size(), 2), tiling.nanoseconds, [&](Index pair_index) {
    std::vector<Tile<T>> tiles;
    tiles.reserve(2);
    tiles.push_back(tile_at(2 * pair_index));
    if (2 * pair_index + 1 < pieces.size()) tiles.push_back(tile_at(2 * pair_index + 1));
    TilePair<T> pair(tiles, transforms, bank.size() > 1);
    for (Index filter = 0; filter < bank.size(); ++filter) {
      std::array<std::unique_ptr<RowSink<T>>, 2> sinks;
      std::array<T, 2> addends{};
      for (std::size_t i = 0; i < tiles.size(); ++i) {
        sinks[i] = make_sink(tiles[i], filter);
        if (!options.normalized) addends[i] = level_response(tiles[i], bank, filter);
      }
      pair.correlate(*spectra, filter, addends, {sinks[0].get(), sinks[1].get()});
    }
  });
}

template <Real T>
void correlate_into(const RowReader<T>& image, const FilterBank<T>& bank, const Rect& positions,
                    T* out) {
  const auto make_sink = [&](const Tile<T>& tile, Index filter) -> std::unique_ptr<RowSink<T>> {
    T* plane = out + filter * area(positions.shape());
    auto writer = std::make_unique<PlaneWriter<T>>(tile.positions(), positions, plane);
    if (!tile.has_gaps) return writer;
    return std::make_unique<GapMarker<T>>(tile, bank[filter].shape(), std::move(writer));
  };
  scan<T>(image, bank, positions, {}, std::cref(make_sink));
}

template void scan(const RowReader<float>&, const FilterBank<float>&, const Rect&,
                   const ScanOptions&, const SinkFactory<float>&);
template void scan(const RowReader<double>&, const FilterBank<double>&, const Rect&,
                   const ScanOptions&, const SinkFactory<double>&);
template void correlate_into(const RowReader<float>&, const FilterBank<float>&, const Rect&,
                             float*);
template void correlate_into(const RowReader<double>&, const FilterBank<double>&, const Rect&,
                             double*);

}  // namespace corrfilt
