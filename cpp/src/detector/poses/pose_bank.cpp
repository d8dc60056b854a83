#include "detector/poses/pose_bank.hpp"

#include <array>
#include <map>
#include <numeric>
#include <utility>

#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "correlation/mask_kernels.hpp"
#include "correlation/window_statistics.hpp"
#include "detector/masks.hpp"
#include "detector/scan/peak_collector.hpp"
#include "features/gradients.hpp"

namespace corrfilt::detector {
namespace {

using Kernel = PosedFilter::Kernel;

constexpr Index most_members = 96;
/// A spectrum has about so many values for each of its kernel's.
constexpr double spectrum_growth = 30;

/// The least shares of a filter's cells and energy that a shared support holds.
struct Sharing {
  double cells;
  double energy;
};
/// Intensities are compared on the shared cells alone. Gradients vary little, and only their
/// deviation is taken from there.
constexpr Sharing of_copies = {0.55, 0.55};
constexpr Sharing of_others = {0.8, 0.8};
constexpr Sharing of_gradients = {0.4, 0};

/// A typical gradient feature, times the root of the number of directions.
constexpr float typical_feature = 0.9F;
/// Below this share of a tile's magnitude, a window's deviation is lost in rounding.
constexpr float least_deviation = 1e-5F;

/// Sorts kernels into sets whose supports have enough in common.
class SharedSupports {
 public:
  SharedSupports(std::span<const Kernel> kernels, Sharing least)
      : kernels_(kernels), least_(least) {}

  std::size_t add(std::size_t index) {
    const Image<float>& own = kernels_[index].support;
    for (std::size_t set = 0; set < cells.size(); ++set) {
      Image<float> shared = own;
      for (Index i = 0; i < area(own.shape()); ++i) shared.row(0)[i] *= cells[set].row(0)[i];
      const auto suits = [&](std::size_t member) { return is_enough(shared, kernels_[member]); };
      if (!suits(index) || (!std::ranges::equal(shared.pixels(), cells[set].pixels()) &&
                            !std::ranges::all_of(members_[set], suits)))
        continue;
      cells[set] = std::move(shared);
      members_[set].push_back(index);
      return set;
    }
    cells.push_back(own);
    members_.push_back({index});
    return cells.size() - 1;
  }

  std::vector<Image<float>> cells;

 private:
  [[nodiscard]] bool is_enough(const Image<float>& shared, const Kernel& kernel) const {
    const double share = dot(shared, shared) / dot(kernel.support, kernel.support);
    return share >= least_.cells &&
           (least_.energy == 0 || energy_on(kernel.values, shared) >= least_.energy);
  }

  std::span<const Kernel> kernels_;
  Sharing least_;
  std::vector<std::vector<std::size_t>> members_;
};

/// A box of the same area, place and proportions, which has fewer corners to sum at.
Image<float> as_box(const Image<float>& cells) {
  const Rect extent = extent_of(cells, cells.shape());
  if (extent.empty()) return cells;
  const double trim = (1 - std::sqrt(dot(cells, cells) / real(area(extent.shape())))) / 2;
  const auto down = static_cast<Index>(trim * real(extent.rows) + 0.4);
  const auto across = static_cast<Index>(trim * real(extent.columns) + 0.4);
  Image<float> box(cells.shape(), 1, 0);
  for (Index y = extent.top + down; y < extent.bottom() - down; ++y)
    std::fill_n(&box(y, extent.left + across), extent.columns - 2 * across, 1.0F);
  return box;
}

/// Past the scene's edge, gradients are featureless and intensities repeat.
Image<float> features_of(const RowReader<float>& scene, bool gradients, Index cell,
                         const Rect& cells) {
  if (!gradients) return shrink_smoothly(scene, cell, cells);
  const Rect seen = intersection(cells, whole(cell_grid(scene.shape(), cell)));
  const GradientMap map(scene, cell, seen);
  const RowReader<float> rows(map.view(), Bands::separate);
  Image<float> features(cells.shape(), rows.channels());
  const Index directions = orientations_in(cell);
  for (Index band = 0; band < features.bands(); ++band) {
    if (seen != cells) {
      std::fill_n(
          features.row(0, band), area(cells.shape()),
          band < directions ? typical_feature / std::sqrt(static_cast<float>(directions)) : 0);
    }
    for (Index y = 0; y < seen.rows; ++y) {
      rows.read(band, y, 0, seen.columns,
                &features(seen.top - cells.top + y, seen.left - cells.left, band));
    }
  }
  return features;
}

/// One over the length of each window of a tile, on the support that was last asked for.
class InverseLengths {
 public:
  const float* on(const RowReader<float>& features, const Tile<float>& tile,
                  const WindowMask<float>& support, float variance_floor) {
    if (std::exchange(support_, &support) == &support) return values_.data();
    const Index count = round_up(tile.positions().columns, row_padding);
    values_ = Buffer<float>(tile.positions().rows * count);
    const float scale = unit_scale(tile.magnitude);
    const auto cells = static_cast<float>(support.count(whole(support.weights().shape())));
    const float least = (cells + 1) * (variance_floor > 0 ? variance_floor * scale * scale
                                                          : least_deviation * least_deviation);
    // The support's own tile, since a box takes quicker sums than a mask does.
    const Rect box = extent_of(support.weights(), support.weights().shape());
    const bool is_box = support.corners().size() == 4;
    Tile<float> inner(features, tile.positions().moved(box.top, box.left), box.shape(),
                      Outside::level, TileLevel::typical);
    inner.has_gaps = tile.has_gaps;
    WindowStatistics<float> statistics(
        is_box ? inner : tile, is_box ? box.shape() : support.weights().shape(),
        {.scale = scale, .exacting = variance_floor == 0, .mask = is_box ? nullptr : &support});
    for (Index y = 0; y < tile.positions().rows; ++y) {
      statistics.move_to(y);
      const float* energies = statistics.energies();
      float* row = &values_[y * count];
#pragma omp simd
      for (Index x = 0; x < count; ++x) row[x] = scale / std::sqrt(std::abs(energies[x]) + least);
    }
    return values_.data();
  }

 private:
  const WindowMask<float>* support_ = nullptr;
  Buffer<float> values_;
};

/// Multiplies correlations by a plane of factors, and collects the peaks.
class ScaledPeaks final : public RowSink<float> {
 public:
  ScaledPeaks(const float* factors, const Rect& tile, float bar, RunnersUp runners_up,
              std::function<void(std::span<const ScanPeak>)> deliver)
      : factors_(factors),
        count_(round_up(tile.columns, row_padding)),
        peaks_(tile, tile, bar, std::move(deliver), runners_up) {}

  void take(Index y, float* values) override {
    float* scores = peaks_.place(y, nullptr);
    table_.multiply(values, factors_ + y * count_, count_, scores);
    peaks_.take(y, scores);
  }

 private:
  const MaskKernels& table_ = kernels<MaskKernels>();
  const float* factors_;
  Index count_;
  PeakCollector peaks_;
};

}  // namespace

PoseBank::PoseBank(const Pattern& pattern, const PosedFilter& filter, const PoseGrid& grid,
                   double bytes)
    : pattern_(pattern), is_gradients_(pattern.features == Features::gradients) {
  std::map<Index, std::vector<Member>> by_cell;
  for (int angle = 0; angle < grid.angles.size(); ++angle) {
    for (int scale = 0; scale < grid.scales.size(); ++scale)
      by_cell[filter.cell_for(grid.at({}, 0, scale).scale)].push_back({angle, scale});
  }
  for (const auto& [cell, members] : by_cell) {
    const Partition pieces = Partition::even(whole({1, std::ssize(members)}), {1, most_members});
    for (Index i = 0; i < pieces.size(); ++i) {
      poll_interrupt();
      const auto first = members.begin() + pieces[i].left;
      groups_.push_back(make_group(filter, grid, cell, {first, first + pieces[i].columns}));
      const FilterBank<float>& bank = groups_.back().bank;
      bytes -= spectrum_growth * sizeof(float) *
               real(bank.size() * bank.channels() * area(bank.window()));
    }
  }
  keeps_spectra_ = bytes >= 0;
}

PoseBank::Group PoseBank::make_group(const PosedFilter& filter, const PoseGrid& grid, Index cell,
                                     std::vector<Member> members) const {
  Shape window;
  for (const Member& member : members) {
    const Pose pose = grid.at({}, member.angle, member.scale);
    const Shape own = filter.window_for(pose.angle, pose.scale, cell);
    window = {std::max(window.rows, own.rows), std::max(window.columns, own.columns)};
  }
  std::vector<Kernel> posed(members.size());
  parallel_for(std::ssize(members), [&](Index i) {
    const Pose pose = grid.at({}, members[i].angle, members[i].scale);
    posed[i] = filter.at(pose.angle, pose.scale, cell, window);
  });

  SharedSupports shared(posed, is_gradients_           ? of_gradients
                               : filter.is_of_copies() ? of_copies
                                                       : of_others);
  for (std::size_t i = 0; i < members.size(); ++i) members[i].support = shared.add(i);
  if (is_gradients_) std::ranges::transform(shared.cells, shared.cells.begin(), as_box);
  std::vector<std::size_t> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return members[i].support; });

  std::vector<Member> sorted;
  std::vector<Image<float>> kernels;
  for (const std::size_t i : order) {
    auto& [values, support] = posed[i];
    const Image<float>& cells = shared.cells[members[i].support];
    if (is_gradients_) {
      const auto share =
          static_cast<float>(dot(cells, cells) / std::max(dot(support, support), 1.0));
      for (float& value : values.pixels()) value *= std::sqrt(share);
    } else {
      standardize(values, cells);
    }
    sorted.push_back(members[i]);
    kernels.push_back(std::move(values));
  }
  return {cell,
          std::move(sorted),
          {shared.cells.begin(), shared.cells.end()},
          FilterBank<float>(std::move(kernels), SpectraUse::kept)};
}

Index PoseBank::margin() const {
  Index margin = 0;
  for (const Group& group : groups_) {
    const Shape window = group.bank.window();
    margin = std::max(
        margin, (std::max(window.rows, window.columns) / 2 + halo_of(pattern_) + 3) * group.cell);
  }
  return margin;
}

std::vector<Proposal> PoseBank::scan_block(const Group& group, const FilterBank<float>& bank,
                                           const Tiling& tiling, const RowReader<float>& scene,
                                           const Rect& block, float bar) const {
  const Shape window = bank.window();
  const Rect cells = covered(block.grown(1), window);
  const Image<float> map = features_of(scene, is_gradients_, group.cell, cells);
  const RowReader<float> features(map, Bands::separate);

  struct Side {
    InverseLengths lengths;
    std::vector<Proposal> found;
    Proposal runner_up{};
  };
  std::array<Side, 2> sides;
  const auto make_sink = [&](const Tile<float>& tile,
                             Index filter) -> std::unique_ptr<RowSink<float>> {
    Side& side = sides[tile.positions().left == 0 ? 0 : 1];
    const Member& member = group.members[filter];
    const auto deliver = [&](std::span<const ScanPeak> peaks) {
      for (const auto& [score, row, column] : peaks) {
        const Proposal proposal = {{(column + real(window.columns) / 2) * real(group.cell),
                                    (row + real(window.rows) / 2) * real(group.cell)},
                                   score,
                                   member.angle,
                                   member.scale};
        if (score >= bar) {
          side.found.push_back(proposal);
        } else if (score > side.runner_up.score) {
          side.runner_up = proposal;
        }
      }
    };
    return std::make_unique<ScaledPeaks>(
        side.lengths.on(features, tile, group.supports[member.support], pattern_.variance_floor),
        tile.positions().moved(cells.top, cells.left), bar,
        RunnersUp{1, static_cast<float>(side.runner_up.score)}, deliver);
  };
  corrfilt::scan<float>(features, bank, block.moved(-cells.top, -cells.left),
                        {.outside = Outside::level, .rim = 1, .normalized = true, .tiling = tiling},
                        std::cref(make_sink));
  std::vector<Proposal> found;
  for (const Side& side : sides) {
    found.insert(found.end(), side.found.begin(), side.found.end());
    if (side.runner_up.score > 0) found.push_back(side.runner_up);
  }
  return found;
}

std::vector<Proposal> PoseBank::scan(const RowReader<float>& scene, const SearchArea& area,
                                     const Rect& part, double bar) const {
  std::vector<Proposal> found;
  for (const Group& group : groups_) {
    // A copy that is thrown away takes its spectra with it.
    std::optional<FilterBank<float>> copy;
    const FilterBank<float>& bank = keeps_spectra_ ? group.bank : copy.emplace(group.bank);
    const Shape window = bank.window();
    const Rect positions = intersection(Pose{{}, 0, 1 / real(group.cell)}.bounds(part).grown(1),
                                        whole(cell_grid(scene.shape(), group.cell)))
                               .moved(-(window.rows / 2), -(window.columns / 2));
    if (positions.empty()) continue;
    Workload work = workload(bank, positions.shape(), {.rim = 1});
    work.making_cost =
        (is_gradients_ ? 1 : 0.3) * gradient_cost(group.cell) * real(scene.channels());
    work.making_margin = 2 * halo_of(pattern_);
    const PiecewiseScan plan = plan_pieces(bank, positions, work, [&](const Rect& piece) {
      const Rect centres = piece.moved(window.rows / 2, window.columns / 2).grown(2);
      return area.is_open(Pose{{}, 0, real(group.cell)}.bounds(centres));
    });
    std::vector<std::vector<Proposal>> parts(plan.pieces.size());
    parallel_for(std::ssize(parts), plan.tiling.nanoseconds, [&](Index i) {
      parts[i] =
          scan_block(group, bank, plan.tiling, scene, plan.pieces[i], static_cast<float>(bar));
    });
    for (const auto& some : parts) found.insert(found.end(), some.begin(), some.end());
  }
  return found;
}

}  // namespace corrfilt::detector
