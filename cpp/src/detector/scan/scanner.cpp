#include "detector/scan/scanner.hpp"

#include <map>
#include <mutex>

#include "core/threads.hpp"
#include "correlation/normalizer.hpp"
#include "detector/scan/peak_collector.hpp"
#include "features/pooled.hpp"
#include "image/resampling.hpp"

namespace corrfilt::detector {
namespace {

Rect bounding(const Rect& a, const Rect& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  const Index top = std::min(a.top, b.top);
  const Index left = std::min(a.left, b.left);
  return {top, left, std::max(a.bottom(), b.bottom()) - top, std::max(a.right(), b.right()) - left};
}

/// The pixels where peaks at these positions can have their centres.
Rect centres(const Rect& positions, const Pattern& pattern) {
  const Rect cells =
      positions.moved(pattern.kernel.rows() / 2, pattern.kernel.columns() / 2).grown(1);
  const Index cell = pattern.cell;
  return Rect{cells.top * cell, cells.left * cell, cells.rows * cell, cells.columns * cell}.grown(
      1);
}

}  // namespace

Index halo_of(const Pattern& pattern) {
  if (pattern.normalization == ScoreScale::surround) return surround_reach;
  return is_pooled(pattern.features) ? pooled_halo(pattern.features, pattern.cell) : 0;
}

Scanner::Scanner(std::span<const Pattern> patterns) : patterns_(patterns) {
  std::map<std::pair<Features, Index>, std::vector<std::size_t>> by_features;
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    if (patterns[i].is_cosine()) {
      by_features[{patterns[i].features, patterns[i].cell}].push_back(i);
    } else {
      responses_.emplace_back(i, patterns[i]);
    }
  }
  for (const auto& [kind, members] : by_features) {
    std::vector<Image<float>> kernels;
    std::vector<KernelParts<float>> parts;
    for (const std::size_t member : members) {
      kernels.push_back(patterns[member].kernel);
      parts.emplace_back(kernels.back(), patterns[member].window_mask);
    }
    groups_.push_back({kind.first, kind.second, members,
                       FilterBank<float>(std::move(kernels), SpectraUse::kept), std::move(parts)});
  }
}

Rect Scanner::positions(Shape scene, std::size_t pattern) const {
  const Pattern& object = patterns_[pattern];
  if (!has_room_for(scene, object.size)) return {};
  return whole(cell_grid(scene, object.cell))
      .moved(-(object.kernel.rows() / 2), -(object.kernel.columns() / 2));
}

Rect Scanner::positions(Shape scene, std::size_t pattern, const SearchArea& area) const {
  const Pattern& object = patterns_[pattern];
  return intersection(
      positions(scene, pattern),
      area.cells(object.cell).moved(-(object.kernel.rows() / 2), -(object.kernel.columns() / 2)));
}

void Scanner::scan(const RowReader<float>& scene, const SearchArea& area, Index rim,
                   const SinkMaker& make_sink) const {
  for (const Group& group : groups_) scan_group(group, scene, area, rim, make_sink);
  for (const auto& [pattern, response] : responses_) {
    response.scan(scene, positions(scene.shape(), pattern), positions(scene.shape(), pattern, area),
                  rim, [&, index = pattern](const Rect& block) -> std::unique_ptr<RowSink<float>> {
                    return area.is_open(centres(block, patterns_[index])) ? make_sink(index, block)
                                                                          : nullptr;
                  });
  }
}

void Scanner::scan_group(const Group& group, const RowReader<float>& scene, const SearchArea& area,
                         Index rim, const SinkMaker& make_sink) const {
  Rect all;
  for (const std::size_t pattern : group.patterns)
    all = bounding(all, positions(scene.shape(), pattern, area));
  const auto is_open = [&](const Rect& block) {
    Rect pixels;
    for (const std::size_t pattern : group.patterns)
      pixels = bounding(pixels, centres(block, patterns_[pattern]));
    return area.is_open(pixels);
  };

  if (all.empty()) return;
  ScanOptions options = {.outside = Outside::level, .rim = rim, .normalized = true};

  // `features` holds the cells from (origin.top, origin.left) on.
  const auto scan_features = [&](const RowReader<float>& features, const Rect& origin,
                                 const Rect& block) {
    const auto normalized = [&](const Tile<float>& tile,
                                Index filter) -> std::unique_ptr<RowSink<float>> {
      return std::make_unique<Normalizer<float>>(
          tile,
          Normalization<float>{group.bank[filter], &group.parts[filter],
                               patterns_[group.patterns[filter]].variance_floor},
          make_sink(group.patterns[filter], tile.positions().moved(origin.top, origin.left)));
    };
    corrfilt::scan<float>(features, group.bank, block.moved(-origin.top, -origin.left), options,
                          std::cref(normalized));
  };

  const bool pooled = is_pooled(group.features);
  if (!pooled && group.cell == 1) {
    options.is_wanted = is_open;
    scan_features(scene, {}, all);
    return;
  }
  Workload work = workload(group.bank, all.shape(), options);
  work.making_cost =
      (pooled ? pooled_cost(group.features, group.cell) : 0.3 * gradient_cost(group.cell)) *
      static_cast<double>(scene.channels());
  work.making_margin = pooled ? 2 * pooled_halo(group.features, group.cell) : 0;
  const PiecewiseScan plan = plan_pieces(group.bank, all, work, is_open);
  const Tiling& tiling = options.tiling.emplace(plan.tiling);
  parallel_for(std::ssize(plan.pieces), tiling.nanoseconds, [&](Index index) {
    const Rect& piece = plan.pieces[index];
    Rect cells = covered(piece.grown(rim), group.bank.window());
    // With the padding of the last tile's rows there, it reads them in place.
    const Index last_tile = piece.columns > tiling.tile.columns ? tiling.tile.columns : 0;
    cells.columns = last_tile + round_up(cells.columns - last_tile, row_padding);
    cells = intersection(cells, whole(cell_grid(scene.shape(), group.cell)));
    if (pooled) {
      scan_features({PooledMap(group.features, scene, group.cell, cells).view(), Bands::separate},
                    cells, piece);
    } else {
      scan_features({shrink(scene, group.cell, cells), Bands::separate}, cells, piece);
    }
  });
}

std::vector<std::vector<ScanPeak>> Scanner::peaks(const RowReader<float>& scene,
                                                  std::span<const double> bars,
                                                  const SearchArea& area) const {
  std::vector<std::vector<ScanPeak>> found(patterns_.size());
  std::mutex mutex;
  scan(scene, area, 1, [&](std::size_t pattern, const Rect& tile) {
    return std::make_unique<PeakCollector>(
        tile, positions(scene.shape(), pattern, area), static_cast<float>(bars[pattern]),
        [&, pattern](std::span<const ScanPeak> peaks) {
          const std::lock_guard lock(mutex);
          for (const ScanPeak& peak : peaks) {
            if (area.is_open(patterns_[pattern].box_at(peak.row, peak.column)))
              found[pattern].push_back(peak);
          }
        });
  });
  return found;
}

}  // namespace corrfilt::detector
