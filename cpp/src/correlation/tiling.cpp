#include "correlation/tiling.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "core/dispatch.hpp"
#include "core/geometry.hpp"

namespace corrfilt {
namespace {

// Costs are nanoseconds in float on one core; only their ratios matter.

struct Length {
  Index points;
  double cost;  ///< Per point.
};

/// The lengths for which FFTW_ESTIMATE finds a plan nearly as good as FFTW_MEASURE's.
constexpr std::array<Length, 19> quick_lengths = {{
    {16, 0.29},  {32, 0.32},  {48, 0.43},  {64, 0.38},  {80, 0.45},   {96, 0.43},  {128, 0.52},
    {144, 0.42}, {160, 0.46}, {192, 0.44}, {240, 0.48}, {256, 0.48},  {320, 0.49}, {384, 0.48},
    {400, 0.52}, {512, 0.50}, {640, 0.52}, {768, 0.84}, {1024, 0.56},
}};

constexpr double moving_cost = 0.2;         // Per point: packing and transposing, one way.
constexpr double product_cost = 0.07;       // Per point, channel and filter.
constexpr double row_cost = 25;             // Per row of a tile, whatever its length.
constexpr double statistics_cost = 0.5;     // Per pixel, channel and filter, if normalized.
constexpr double multiply_add_cost = 0.01;  // In AVX-512.
constexpr double cache_bytes = 0.8e6;
constexpr Index direct_tile_bytes = 96 << 10;

Length length_at(std::size_t index) {
  if (index < quick_lengths.size()) return quick_lengths[index];
  const std::size_t step = index - quick_lengths.size();
  constexpr std::array<Length, 3> octave = {{{1280, 0.6}, {1600, 0.7}, {2048, 0.62}}};
  return {octave[step % 3].points << step / 3, octave[step % 3].cost};
}

/// Calls `visit` with each length worth trying along one axis, and the number of tiles it needs.
template <class Visit>
void for_each_length(Index positions, Index window, Visit visit) {
  Index fewest = std::numeric_limits<Index>::max();
  for (std::size_t index = 0; fewest > 1; ++index) {
    const Length length = length_at(index);
    if (length.points < window) continue;
    const Index tiles = ceil_div(positions, length.points - window + 1);
    // A tile that is mostly overlap pays only if the positions run out.
    if (tiles > 4 && 2 * length.points < 3 * window) continue;
    if (tiles < fewest) visit(length, tiles);
    fewest = tiles;
    if (length.points >= std::max<Index>(640, 4 * window)) break;
  }
}

/// How much longer `tasks` equal tasks take than they would if they divided evenly among threads.
/// Two threads count most; eight count a little, so that larger machines find work too.
double imbalance(Index tasks, double nanoseconds) {
  if (nanoseconds < 30e3) return 1;
  const auto among = [&](Index threads) {
    return static_cast<double>(round_up(tasks, threads)) / static_cast<double>(tasks);
  };
  return 0.97 * among(2) + 0.03 * among(8);
}

Tiling direct_tiling(const Workload& work) {
  const Index pixels = direct_tile_bytes / work.value_bytes;
  const Index columns = std::max<Index>(512, pixels / 32);
  const Index rows =
      std::max(4 * work.window.rows, pixels / std::min(columns, work.positions.columns));
  const Rect tile = Partition::even(whole(work.positions), {rows, columns})[0];
  const Index vectors = round_up(work.positions.columns, row_padding);
  const auto slowdown = static_cast<double>(4 >> static_cast<int>(active_instruction_set()));
  const double per_position =
      moving_cost +
      static_cast<double>(area(work.window) * work.filters) * multiply_add_cost * slowdown +
      (work.normalized ? statistics_cost * static_cast<double>(work.filters) : 0);
  // A lone row has too few sums to hide the latency of each.
  const auto row_count = static_cast<double>(std::max<Index>(work.positions.rows, 4));
  return {.transform = {},
          .tile = {round_up(tile.rows, 4), round_up(tile.columns, row_padding)},
          .nanoseconds = per_position * row_count * static_cast<double>(vectors * work.channels)};
}

}  // namespace

Tiling choose_tiling(const Workload& work) {
  Tiling best = direct_tiling(work);
  if (area(work.window) <= 25) return best;
  double best_cost = best.nanoseconds;

  const auto channels = static_cast<double>(work.channels);
  const auto filters = static_cast<double>(work.filters);
  for_each_length(work.positions.rows, work.window.rows, [&](Length down, Index tiles_down) {
    for_each_length(
        work.positions.columns, work.window.columns, [&](Length across, Index tiles_across) {
          const Shape tile = {ceil_div(work.positions.rows, tiles_down),
                              ceil_div(work.positions.columns, tiles_across)};
          const auto points = static_cast<double>(down.points * across.points);
          const auto rows_in = static_cast<double>(tile.rows + work.window.rows - 1);
          const auto rows_out = static_cast<double>(tile.rows);
          const auto width = static_cast<double>(across.points);
          const double row_pass = width * across.cost + row_cost;
          const double column_pass = points * (down.cost + moving_cost);
          const double statistics =
              work.normalized ? statistics_cost * width * (rows_in + rows_out) : 0;
          double pair = channels * (rows_in * row_pass + column_pass) +
                        filters * (rows_out * row_pass + column_pass +
                                   channels * (points * product_cost + statistics));
          const double bytes = points * static_cast<double>(work.value_bytes) * 3 * channels;
          if (bytes > cache_bytes) pair *= 1 + 0.08 * std::log2(bytes / cache_bytes);
          const Index pairs = ceil_div(tiles_down * tiles_across, 2);
          const double spectra =
              work.spectra_are_reused
                  ? 0
                  : channels * filters *
                        (static_cast<double>(work.window.rows) * row_pass + column_pass / 2);
          const double scan = pair * static_cast<double>(pairs);
          const double cost = scan * imbalance(pairs, scan) + spectra;
          if (cost < best_cost) {
            best_cost = cost;
            best = {{down.points, across.points}, tile, scan};
          }
        });
  });
  return best;
}

}  // namespace corrfilt
