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

constexpr double moving_cost = 0.2;          // Per point: packing and transposing, one way.
constexpr double product_cost = 0.07;        // Per point, channel and filter.
constexpr double row_cost = 25;              // Per row of a tile, whatever its length.
constexpr double statistics_cost = 0.35;     // Per pixel, channel and filter, if normalized.
constexpr double multiply_add_cost = 0.009;  // In AVX-512.
constexpr double one_pass_cost = 0.42;       // Per point of a column that is_one_pass().
constexpr double cache_bytes = 0.8e6;
constexpr double cache_penalty = 0.11;  // For each doubling beyond the cache.
constexpr Index always_direct_area = 25;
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

double real(Index count) { return static_cast<double>(count); }

/// The time on one core to make the input of all pairs of tiles.
double making_time(const Workload& work, Shape tile, Index pairs) {
  const Index rows = tile.rows + work.window.rows + work.making_margin;
  const Index columns =
      std::min(2 * tile.columns, work.positions.columns) + work.window.columns + work.making_margin;
  return work.making_cost * real(pairs * rows * columns);
}

Tiling direct_tiling(const Workload& work) {
  const Index pixels = direct_tile_bytes / work.value_bytes;
  // Plain sums wait on memory, and long rows stream best. Other work wants less overlap.
  const Index widest = work.making_cost > 0 ? 192 : work.normalized ? 512 : 4096;
  const Index columns = std::min(widest, work.positions.columns);
  const Index rows = std::max(4 * work.window.rows, pixels / columns);
  const Rect even = Partition::even(whole(work.positions), {rows, columns})[0];
  const Shape tile = {round_up(even.rows, 4), round_up(even.columns, row_padding)};
  const double narrowness = real(4 >> static_cast<int>(active_instruction_set()));
  const double per_filter = real(area(work.window)) * multiply_add_cost * narrowness +
                            (work.normalized ? statistics_cost : 0);
  // A lone row has too few sums to hide the latency of each.
  const Index sums =
      std::max<Index>(work.positions.rows, 4) * round_up(work.positions.columns, row_padding);
  const Index pairs = Partition(whole(work.positions), {tile.rows, 2 * tile.columns}).size();
  return {
      .transform = {},
      .tile = tile,
      .nanoseconds = (moving_cost + per_filter * real(work.filters)) * real(sums * work.channels) +
                     making_time(work, tile, pairs)};
}

struct Estimate {
  Tiling tiling;
  double cost;
};

Estimate estimate(const Workload& work, Length down, Length across, Shape tiles) {
  // Tiles of whole vectors write their results in place.
  const Index even = ceil_div(work.positions.columns, tiles.columns);
  const Index padded = round_up(even, row_padding);
  const Shape tile = {ceil_div(work.positions.rows, tiles.rows),
                      padded + work.window.columns - 1 <= across.points ? padded : even};
  const Index pairs =
      work.making_cost > 0 ? tiles.rows * ceil_div(tiles.columns, 2) : ceil_div(area(tiles), 2);

  const double channels = real(work.channels);
  const double filters = real(work.filters);
  const double points = real(down.points * across.points);
  const double rows_in = real(tile.rows + work.window.rows - 1);
  const double rows_out = real(tile.rows);
  const double row_pass = real(across.points) * across.cost + row_cost;
  const double column_pass = points * (down.cost + moving_cost);
  const double column_pass_in = is_one_pass(down.points) ? points * one_pass_cost : column_pass;
  const double statistics =
      work.normalized ? statistics_cost * real(across.points) * (rows_in + rows_out) : 0;
  double pair = channels * (rows_in * row_pass + column_pass_in) +
                filters * (rows_out * row_pass + column_pass +
                           channels * (points * product_cost + statistics));
  const double bytes = points * real(work.value_bytes) * channels * (work.making_cost > 0 ? 5 : 3);
  if (bytes > cache_bytes) pair *= 1 + cache_penalty * std::log2(bytes / cache_bytes);

  const double spectra =
      work.spectra_are_reused
          ? 0
          : channels * filters * (real(work.window.rows) * row_pass + column_pass / 2);
  const double making = making_time(work, tile, pairs);
  const double total = pair * real(pairs) + making;
  // The input of a lone pair is made by all threads.
  const double shared = pairs == 1 ? making : 0;
  return {{{down.points, across.points}, tile, total},
          (total - shared) * imbalance(pairs, total) + shared + spectra};
}

}  // namespace

Index quick_length_from(Index length) {
  std::size_t index = 0;
  while (length_at(index).points < length) ++index;
  return length_at(index).points;
}

Index quick_length_to(Index length) {
  std::size_t index = 0;
  while (length_at(index + 1).points <= length) ++index;
  return length_at(index).points;
}

Tiling choose_tiling(const Workload& work) {
  const Tiling direct = direct_tiling(work);
  if (area(work.window) <= always_direct_area) return direct;
  Estimate best = {direct, direct.nanoseconds};
  for_each_length(work.positions.rows, work.window.rows, [&](Length down, Index tiles_down) {
    for_each_length(
        work.positions.columns, work.window.columns, [&](Length across, Index tiles_across) {
          const Estimate candidate = estimate(work, down, across, {tiles_down, tiles_across});
          if (candidate.cost < best.cost) best = candidate;
        });
  });
  return best.tiling;
}

}  // namespace corrfilt
