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

/// The same where columns become rows, and the spans of blocks that are tried for a tile.
constexpr std::array<Length, 3> block_lengths = {{{16, 0.27}, {32, 0.26}, {64, 0.28}}};
constexpr std::array<Shape, 5> block_spans = {
    {{64, 128}, {128, 128}, {128, 256}, {192, 192}, {128, 384}}};

constexpr double poor_cost = 0.8;            // A longer transform may be quicker than such a one.
constexpr double tile_cost = 1500;           // Per pair and filter, for making its sinks.
constexpr double packing_cost = 0.1;         // Per point, without transposing.
constexpr double moving_cost = 0.2;          // Per point: packing and transposing, one way.
constexpr double product_cost = 0.07;        // Per point, channel and filter.
constexpr double row_cost = 25;              // Per row of a tile, whatever its length.
constexpr double statistics_cost = 0.35;     // Per pixel, channel and filter, if normalized.
constexpr double multiply_add_cost = 0.013;  // In AVX-512.
constexpr double one_pass_cost = 0.42;       // Per point of a column that is_one_pass().
constexpr double cache_bytes = 0.8e6;
constexpr double cache_penalty = 0.11;  // For each doubling beyond the cache.
constexpr Index always_direct_area = 25;
constexpr Index direct_tile_bytes = 96 << 10;

Length length_at(std::size_t index) {
  if (index < quick_lengths.size()) return quick_lengths[index];
  const std::size_t step = index - quick_lengths.size();
  constexpr std::array<Length, 3> octave = {{{1280, 0.6}, {1600, 1.0}, {2048, 0.62}}};
  return {octave[step % 3].points << step / 3, octave[step % 3].cost};
}

/// In double, FFTW_ESTIMATE takes a poor plan for three of the lengths.
Length in_precision(Length length, Index value_bytes) {
  const bool is_poor = length.points == 144 || length.points == 192 || length.points == 384;
  return {length.points, length.cost * (value_bytes == sizeof(double) && is_poor ? 2 : 1)};
}

/// Calls `visit` with each length worth trying along one axis, and the number of tiles it needs.
template <class Visit>
void for_each_length(Index positions, Index window, Index value_bytes, Visit visit) {
  Index fewest = std::numeric_limits<Index>::max();
  double last_cost = 0;
  for (std::size_t index = 0; fewest > 1 || last_cost > poor_cost; ++index) {
    const Length length = in_precision(length_at(index), value_bytes);
    if (length.points < window) continue;
    const Index tiles = ceil_div(positions, length.points - window + 1);
    // A tile that is mostly overlap pays only if the positions run out.
    if (tiles > 4 && 2 * length.points < 3 * window) continue;
    if (tiles < fewest || length.cost < last_cost) visit(length, tiles);
    fewest = tiles;
    last_cost = length.cost;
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

/// Tiles of whole vectors write their results in place, so they are widened if there is `room`.
Index tile_width(const Workload& work, Index tiles, Index room) {
  const Index even = ceil_div(work.positions.columns, tiles);
  const Index padded = round_up(even, row_padding);
  return padded <= room && work.rim == 0 ? padded : even;
}

/// Adds all else to the cost of one pair of tiles that works in so many values.
Estimate with_overheads(const Workload& work, Shape transform, Shape tile, double pair,
                        double values, double spectra) {
  const Shape tiles = {ceil_div(work.positions.rows, tile.rows),
                       ceil_div(work.positions.columns, tile.columns)};
  const Index pairs =
      work.making_cost > 0 ? tiles.rows * ceil_div(tiles.columns, 2) : ceil_div(area(tiles), 2);
  const double bytes = values * real(work.value_bytes);
  if (bytes > cache_bytes) pair *= 1 + cache_penalty * std::log2(bytes / cache_bytes);
  const double making = making_time(work, tile, pairs);
  const double total = (pair + tile_cost * real(work.filters)) * real(pairs) + making;
  // All threads make the input of a lone pair, and share most of a lone transform.
  const double shared = pairs > 1 ? 0 : making + (is_block(transform) ? 0 : 0.75 * pair);
  return {{transform, tile, total},
          (total - shared) * imbalance(pairs, total) + shared +
              (work.spectra_are_reused ? 0 : spectra * real(work.channels * work.filters))};
}

Estimate in_one_transform(const Workload& work, Length down, Length across, Shape tiles) {
  const Shape tile = {ceil_div(work.positions.rows, tiles.rows),
                      tile_width(work, tiles.columns, across.points - work.window.columns + 1)};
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
  const double pair = channels * (rows_in * row_pass + column_pass_in) +
                      filters * (rows_out * row_pass + column_pass +
                                 channels * (points * product_cost + statistics));
  return with_overheads(work, {down.points, across.points}, tile, pair,
                        points * channels * (work.making_cost > 0 ? 5 : 3),
                        real(work.window.rows) * row_pass + column_pass / 2);
}

/// With at most so many blocks in a tile.
Estimate in_blocks(const Workload& work, Length down, Length across, Shape step, Shape most) {
  const Index rims = 2 * work.rim;
  const Shape room = {most.rows * step.rows - rims, most.columns * step.columns - rims};
  if (room.rows < 1 || room.columns < 1) return {{}, std::numeric_limits<double>::infinity()};
  const Index tiles_down = ceil_div(work.positions.rows, room.rows);
  Index tiles_across = ceil_div(work.positions.columns, room.columns);
  if (work.making_cost > 0 || tiles_down % 2 == 1) tiles_across = round_up(tiles_across, 2);
  const Index even = ceil_div(work.positions.columns, tiles_across);
  const Index blocks_across = ceil_div(even + rims, step.columns);
  const Shape tile = {ceil_div(work.positions.rows, tiles_down),
                      tile_width(work, tiles_across, blocks_across * step.columns - rims)};

  const double channels = real(work.channels);
  const double filters = real(work.filters);
  const double bands = real(ceil_div(tile.rows + rims, step.rows));
  const double points = bands * real(blocks_across * down.points * across.points);
  const double width = real(round_up(tile.columns + work.window.columns - 1, row_padding));
  const double rows_in = real(tile.rows + work.window.rows - 1);
  const double rows_out = real(tile.rows + rims);
  const double forward = rows_in * (row_cost + width * packing_cost) +
                         bands * real(down.points) * width * down.cost + points * across.cost;
  const double backward =
      points * down.cost + rows_out * (real(blocks_across * across.points) * across.cost +
                                       row_cost + width * packing_cost);
  const double statistics = work.normalized ? statistics_cost * width * (rows_in + rows_out) : 0;
  const double pair =
      channels * forward + filters * (backward + channels * (points * product_cost + statistics));
  const double values = 2 * (rows_in * width * (work.making_cost > 0 ? 1 + 1.5 * channels : 1) +
                             points * (work.filters > 1 ? channels : 1));
  return with_overheads(work, {down.points, across.points}, tile, pair, values,
                        0.6 * real(down.points * across.points));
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
  const auto consider = [&](const Estimate& candidate) {
    if (candidate.cost < best.cost) best = candidate;
  };
  for_each_length(
      work.positions.rows, work.window.rows, work.value_bytes, [&](Length down, Index tiles_down) {
        for_each_length(
            work.positions.columns, work.window.columns, work.value_bytes,
            [&](Length across, Index tiles_across) {
              if (!is_block({down.points, across.points}))
                consider(in_one_transform(work, down, across, {tiles_down, tiles_across}));
            });
      });
  const Shape kernel = whole(work.window).grown(-work.rim).shape();
  for (const Length& down : block_lengths) {
    for (const Length& across : block_lengths) {
      const Shape step = block_step({down.points, across.points}, kernel);
      // A block that is mostly overlap pays only if the positions run out.
      if (step.rows < std::min(down.points / 2, work.positions.rows) ||
          step.columns < std::min(across.points / 2, work.positions.columns))
        continue;
      for (const Shape& span : block_spans) {
        consider(in_blocks(work, down, across, step,
                           {span.rows / down.points, span.columns / across.points}));
        if (fits(covered(whole(work.positions), work.window).shape(), span)) break;
      }
    }
  }
  return best.tiling;
}

}  // namespace corrfilt
