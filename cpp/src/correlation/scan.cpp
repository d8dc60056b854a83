#include "correlation/scan.hpp"

#include <array>
#include <limits>
#include <optional>
#include <stdexcept>
#include <tuple>

#include "core/threads.hpp"
#include "correlation/block_pair.hpp"
#include "correlation/exact_windows.hpp"
#include "correlation/plane_kernels.hpp"
#include "correlation/tile_pair.hpp"

namespace corrfilt {
namespace {

std::vector<Rect> wanted_of(const Partition& all,
                            const std::function<bool(const Rect&)>& is_wanted) {
  std::vector<Rect> pieces;
  for (Index index = 0; index < all.size(); ++index) {
    if (!is_wanted || is_wanted(all[index])) pieces.push_back(all[index]);
  }
  return pieces;
}

/// What the tile's level adds to each of its correlations.
template <Real T>
T level_response(const Tile<T>& tile, const FilterBank<T>& bank, Index filter) {
  double response = 0;
  for (Index channel = 0; channel < tile.channels(); ++channel) {
    response += tile.level(channel) * bank.total(filter, channel);
  }
  return static_cast<T>(response);
}

/// A tile's sinks, for one filter after another.
template <Real T>
class TileSinks final : public RowSink<T> {
 public:
  TileSinks(const Tile<T>& tile, std::span<const float> signs, const SinkFactory<T>& make_sink)
      : tile_(tile),
        signs_(signs),
        make_sink_(make_sink),
        count_(round_up(tile.positions().columns, row_padding)) {
    if (!signs.empty()) totals_ = Buffer<T>(tile.positions().rows * count_, 0);
  }

  RowSink<T>* for_filter(Index filter) {
    filter_ = filter;
    if (!signs_.empty() && filter > 0) return this;
    next_.reset();
    next_ = make_sink_(tile_, filter);
    return signs_.empty() ? next_.get() : this;
  }

  void take(Index y, T* values) override {
    if constexpr (std::is_same_v<T, float>) {
      kernels<PlaneKernels>().add_magnitudes(values, signs_[filter_], count_, &totals_[y * count_]);
    } else {
      throw std::logic_error("magnitudes are summed in float only");
    }
    if (filter_ + 1 == std::ssize(signs_)) next_->take(y, &totals_[y * count_]);
  }

 private:
  const Tile<T>& tile_;
  std::span<const float> signs_;
  const SinkFactory<T>& make_sink_;
  Index count_;
  Index filter_ = 0;
  Buffer<T> totals_;
  std::unique_ptr<RowSink<T>> next_;
};

template <Real T>
void scan_directly(Tile<T> tile, const FilterBank<T>& bank, std::span<const float> signs,
                   const SinkFactory<T>& make_sink) {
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
  TileSinks<T> sinks(tile, signs, make_sink);
  for (Index filter = 0; filter < bank.size(); ++filter) {
    const Image<T>& kernel = bank[filter];
    RowSink<T>* sink = sinks.for_filter(filter);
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
  const std::vector<Rect> pieces = wanted_of({positions, tiling.tile}, options.is_wanted);
  const auto tile_at = [&](Index index) {
    // Plain direct sums gain nothing from a level, and without one they are exact more often.
    const TileLevel level =
        options.normalized || !tiling.is_direct() ? TileLevel::typical : TileLevel::zero;
    Tile<T> tile(image, pieces[index].grown(options.rim), window, options.outside, level);
    if (options.normalized) tile.keep_rows();
    return tile;
  };

  if (tiling.is_direct()) {
    parallel_for(std::ssize(pieces), tiling.nanoseconds, [&](Index index) {
      scan_directly(tile_at(index), bank, options.signs, make_sink);
    });
    return;
  }

  const auto spectra = bank.spectra(tiling.transform);
  const auto scan_pairs = [&]<class Pair>(const typename Pair::Transforms& transforms) {
    parallel_for(ceil_div(std::ssize(pieces), 2), tiling.nanoseconds, [&](Index index) {
      std::vector<Tile<T>> tiles;
      tiles.reserve(2);
      tiles.push_back(tile_at(2 * index));
      if (2 * index + 1 < std::ssize(pieces)) tiles.push_back(tile_at(2 * index + 1));
      PairedRows<T> rows(tiles);
      Pair pair(rows, transforms, *spectra);
      std::array<TileSinks<T>, 2> owners = {TileSinks<T>(tiles.front(), options.signs, make_sink),
                                            TileSinks<T>(tiles.back(), options.signs, make_sink)};
      for (Index filter = 0; filter < bank.size(); ++filter) {
        typename PairedRows<T>::Outlets outlets{};
        for (std::size_t i = 0; i < tiles.size(); ++i) {
          outlets.sinks[i] = owners[i].for_filter(filter);
          if (!options.normalized) outlets.addends[i] = level_response(tiles[i], bank, filter);
        }
        pair.correlate(filter, outlets);
      }
    });
  };
  if (is_block(tiling.transform)) {
    scan_pairs.template operator()<BlockPair<T>>(
        {tiling.transform, whole(tiling.tile).grown(options.rim).shape(), window});
  } else {
    scan_pairs.template operator()<TilePair<T>>(typename TilePair<T>::Transforms(tiling.transform));
  }
}

PiecewiseScan plan_pieces(const FilterBank<float>& bank, const Rect& positions,
                          const Workload& work, const std::function<bool(const Rect&)>& is_wanted) {
  const Tiling tiling = choose_tiling(work);
  std::vector<Rect> pieces =
      wanted_of({positions, {tiling.tile.rows, 2 * tiling.tile.columns}}, is_wanted);
  if (!pieces.empty() && !tiling.is_direct()) std::ignore = bank.spectra(tiling.transform);
  return {tiling, std::move(pieces)};
}

template <Real T>
void correlate_into(const RowReader<T>& image, const FilterBank<T>& bank, const Rect& positions,
                    T* out, std::span<const float> signs) {
  const auto make_sink = [&](const Tile<T>& tile, Index filter) -> std::unique_ptr<RowSink<T>> {
    T* plane = out + filter * area(positions.shape());
    auto writer = std::make_unique<PlaneWriter<T>>(tile.positions(), positions, plane);
    if (!tile.has_gaps) return writer;
    return std::make_unique<GapMarker<T>>(tile, bank[filter].shape(), std::move(writer));
  };
  scan<T>(image, bank, positions, {.signs = signs}, std::cref(make_sink));
}

template void scan(const RowReader<float>&, const FilterBank<float>&, const Rect&,
                   const ScanOptions&, const SinkFactory<float>&);
template void scan(const RowReader<double>&, const FilterBank<double>&, const Rect&,
                   const ScanOptions&, const SinkFactory<double>&);
template void correlate_into(const RowReader<float>&, const FilterBank<float>&, const Rect&, float*,
                             std::span<const float>);
template void correlate_into(const RowReader<double>&, const FilterBank<double>&, const Rect&,
                             double*, std::span<const float>);

}  // namespace corrfilt
