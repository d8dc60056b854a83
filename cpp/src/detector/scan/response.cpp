#include "detector/scan/response.hpp"

#include <cmath>
#include <limits>

#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "correlation/window_statistics.hpp"
#include "image/resampling.hpp"
#include "quadratic/pencil.hpp"

namespace corrfilt::detector {
namespace {

constexpr Shape largest_block = {560, 640};
/// Within so many cells it is the spot's own. That counts as in a whole surround, however little of
/// one the scene shows.
constexpr Index own_reach = 7;
/// A response of so many times its surround's deviation scores 0.71.
constexpr float surround_unit = 16;
/// These shares of a block's deviation keep the transform's rounding from scoring where it is flat.
constexpr double surround_floor = 1e-5;
constexpr double window_floor = 1e-3;
/// A block whose deviation is so many typical steps holds extreme pixels, and its floor would drown
/// the rest. It is quartered until they reach little further than they do in any case.
constexpr double drowning_steps = 4000;
constexpr Index least_surround_block = 32;
constexpr Index least_window_block = 8;

bool is_data(float value) { return std::abs(value) <= largest_pixel<float>; }

/// Sums over the squares around some places of a plane, for each row of places in turn. What lies
/// outside the plane counts as zero.
class SquareSums {
 public:
  SquareSums(const RowReader<float>& plane, const Rect& places, Index reach)
      : side_{2 * reach + 1, 2 * reach + 1},
        tile_(plane, places.moved(-reach, -reach), side_, Outside::level, TileLevel::zero),
        statistics_(tile_, side_, {.with_means = true}),
        widths_(places.columns) {
    for (Index x = 0; x < places.columns; ++x)
      widths_[x] = static_cast<float>(seen(tile_.visible().top, x).columns);
  }

  /// Without a band 1, that counts the places that lie in the plane.
  void write(Index y, Index band, float* sums) {
    if (band == 0) statistics_.move_to(y);
    const auto height = static_cast<float>(seen(y, tile_.visible().left).rows);
    const float* widths = widths_.data();
    const Index count = tile_.positions().columns;
    for (Index x = 0; x < count; ++x) sums[x] = height * widths[x];
    if (band >= tile_.channels()) return;
    const float* means = statistics_.means(band);
    for (Index x = 0; x < count; ++x) sums[x] *= means[x];
  }

 private:
  [[nodiscard]] Rect seen(Index y, Index x) const {
    return intersection(whole(side_).moved(y, x), tile_.visible());
  }

  Shape side_;
  Tile<float> tile_;
  WindowStatistics<float> statistics_;
  Buffer<float> widths_;
};

/// The squares of a response, 0 where it has no data. If it has such gaps, a second band is 0 there
/// and 1 elsewhere.
Image<float> squares_of(const Image<float>& response, float scale) {
  const Index count = area(response.shape());
  const float* values = response.row(0);
  Image<float> planes(response.shape(), all_finite(response) ? 1 : 2);
  float* squares = planes.row(0);
  for (Index i = 0; i < count; ++i)
    squares[i] = is_data(values[i]) ? (scale * values[i]) * (scale * values[i]) : 0;
  if (planes.bands() > 1) std::transform(values, values + count, planes.row(0, 1), is_data);
  return planes;
}

/// The median difference between neighbours that differ, or infinity if hardly any do.
double typical_step(const Image<float>& pixels) {
  constexpr Index lines = 16;
  constexpr std::size_t least_count = 8;
  std::vector<float> steps;
  for (Index i = 0; i < lines * lines && pixels.columns() > 1; ++i) {
    const Index line = (2 * (i / lines) + 1) * pixels.rows() * pixels.bands() / (2 * lines);
    const float* pair =
        pixels.row(line) + (2 * (i % lines) + 1) * (pixels.columns() - 1) / (2 * lines);
    if (const float step = std::abs(pair[1] - pair[0]); step > 0 && is_data(step))
      steps.push_back(step);
  }
  return steps.size() < least_count ? std::numeric_limits<double>::infinity() : median(steps);
}

/// Takes a typical value from each band, and returns the mean square of what is left.
double centre(Image<float>& pixels) {
  double square = 0;
  const Index count = area(pixels.shape());
  for (Index band = 0; band < pixels.bands(); ++band) {
    float* values = pixels.row(0, band);
    std::vector<float> samples;
    for (Index i = count / 62; i < count; i += count / 31 + 1) {
      if (is_data(values[i])) samples.push_back(values[i]);
    }
    const auto level = static_cast<float>(samples.empty() ? 0 : median(samples));
#pragma omp simd reduction(+ : square) simdlen(8)
    for (Index i = 0; i < count; ++i) {
      values[i] -= level;
      const double value = is_data(values[i]) ? values[i] : 0.0F;
      square += value * value;
    }
  }
  return square / static_cast<double>(count);
}

std::vector<Image<float>> filters_of(const Pattern& pattern) {
  std::vector<Image<float>> kernels;
  const Index bands = pattern.appearance.bands();
  for (Index band = 0; band < pattern.kernel.bands(); band += bands) {
    Image<float>& kernel = kernels.emplace_back(pattern.kernel.shape(), bands);
    std::copy_n(pattern.kernel.row(0, band), kernel.pixels().size(), kernel.row(0));
  }
  return kernels;
}

template <Real T>
T score_of(T response, T square) {
  return response / std::sqrt(response * response + square + std::numeric_limits<T>::min());
}

}  // namespace

ResponseScanner::ResponseScanner(const Pattern& pattern)
    : pattern_(&pattern), bank_(filters_of(pattern), SpectraUse::kept) {
  if (pattern.method == Method::linear) return;
  signs_ = quadratic::signs_of(bank_.size());
  if (pattern.normalization == ScoreScale::surround) std::ranges::fill(signs_, 1);
}

void ResponseScanner::scan(const RowReader<float>& scene, const Rect& positions, const Rect& wanted,
                           Index rim, const SinkMaker& make_sink) const {
  const Partition blocks = Partition::even(wanted, largest_block);
  parallel_for(blocks.size(),
               [&](Index index) { scan_block(scene, positions, blocks[index], rim, make_sink); });
}

void ResponseScanner::scan_block(const RowReader<float>& scene, const Rect& positions,
                                 const Rect& core, Index rim, const SinkMaker& make_sink) const {
  const Rect block = core.grown(rim);
  const auto sink = make_sink(block);
  if (!sink) return;
  const bool by_surround = pattern_->normalization == ScoreScale::surround;
  const Rect region = intersection(block.grown(by_surround ? surround_reach : 0), positions);
  Image<float> pixels = shrink(scene, pattern_->cell, covered(region, bank_.window()));
  const double step = typical_step(pixels);
  const double deviation = std::sqrt(centre(pixels));
  const Index side = std::max(core.rows, core.columns);
  if (deviation > drowning_steps * step &&
      side > (by_surround ? least_surround_block : least_window_block)) {
    pixels = {};
    const Partition parts = Partition::even(core, {ceil_div(side, 2), ceil_div(side, 2)});
    for (Index i = 0; i < parts.size(); ++i) {
      poll_interrupt();
      scan_block(scene, positions, parts[i], rim, make_sink);
    }
    return;
  }
  score(pixels, deviation, region, positions, block, *sink);
}

void ResponseScanner::score(const Image<float>& pixels, double deviation, const Rect& region,
                            const Rect& positions, const Rect& block, RowSink<float>& sink) const {
  const float scale = unit_scale(static_cast<float>(deviation));
  const double power = (scale * deviation) * (scale * deviation);
  Image<float> response(region.shape());
  correlate_into<float>({pixels, Bands::separate}, bank_, whole(region.shape()), response.row(0),
                        signs_);

  const Rect own = intersection(block, positions).moved(-region.top, -region.left);
  const Index inset = region.left + own.left - block.left;
  Buffer<float> squares(own.columns);
  // Past the edge the pixels only repeat, so an object counts by the share of it that is seen.
  const auto seen = [cell = static_cast<double>(pattern_->cell)](Index place, Index places,
                                                                 Index side) {
    const double length = static_cast<double>(side) / cell;
    const auto room = static_cast<double>(std::min(place, places - 1 - place));
    return static_cast<float>(std::min(0.5 + (room + 0.5) / length, 1.0));
  };
  Buffer<float> shares(own.columns);
  for (Index x = 0; x < own.columns; ++x)
    shares[x] = seen(region.left + own.left + x - positions.left, positions.columns,
                     pattern_->size.columns);
  const auto emit = [&](auto find_squares) {
    Buffer<float> scratch(round_up(block.columns, row_padding));
    for (Index y = 0; y < block.rows; ++y) {
      float* scores = sink.place(y, scratch.data());
      std::fill_n(scores, round_up(block.columns, row_padding), 0.0F);
      if (const Index line = block.top + y - region.top; line >= own.top && line < own.bottom()) {
        find_squares(line - own.top, squares.data());
        const float* values = response.row(line) + own.left;
        const float share =
            scale * seen(block.top + y - positions.top, positions.rows, pattern_->size.rows);
#pragma omp simd
        for (Index x = 0; x < own.columns; ++x)
          scores[inset + x] = score_of(values[x] * share * shares[x], squares[x]);
      }
      sink.take(y, scores);
    }
  };

  if (pattern_->normalization == ScoreScale::surround) {
    const Image<float> planes = squares_of(response, scale);
    const RowReader<float> reader(planes, Bands::separate);
    SquareSums wide(reader, own, surround_reach);
    SquareSums near(reader, own, own_reach);
    constexpr float per_cell = 1.0F / ((2 * surround_reach + 1) * (2 * surround_reach + 1));
    const auto least = static_cast<float>(surround_floor * surround_floor * power);
    Buffer<float> lines(3 * own.columns);
    float* own_energy = lines.data();
    float* count = own_energy + own.columns;
    float* own_count = count + own.columns;
    emit([&](Index y, float* out) {
      wide.write(y, 0, out);
      wide.write(y, 1, count);
      near.write(y, 0, own_energy);
      near.write(y, 1, own_count);
#pragma omp simd
      for (Index x = 0; x < own.columns; ++x) {
        const float unseen = 1 - count[x] * per_cell;
        const float mean = (out[x] - unseen * own_energy[x]) / (count[x] - unseen * own_count[x]);
        out[x] = surround_unit * surround_unit * (std::max(mean, 0.0F) + least);
      }
    });
    return;
  }
  const RowReader<float> reader(pixels, Bands::separate);
  Tile<float> tile(reader, own, bank_.window(), Outside::level, TileLevel::zero);
  tile.has_gaps = true;
  WindowStatistics<float> statistics(tile, bank_.window(), {.scale = scale});
  const auto least = static_cast<float>(window_floor * window_floor * power *
                                        static_cast<double>(area(bank_.window())));
  emit([&](Index y, float* out) {
    statistics.move_to(y);
    const float* energies = statistics.energies();
    for (Index x = 0; x < own.columns; ++x) out[x] = least + std::max(energies[x], 0.0F);
  });
}

double window_score(const Pattern& pattern, const Image<float>& window) {
  const std::vector<Image<float>> filters = filters_of(pattern);
  const std::vector<float> signs = quadratic::signs_of(std::ssize(filters));
  double response = 0;
  for (std::size_t i = 0; i < filters.size(); ++i)
    response += signs[i] * std::abs(dot(filters[i], window));
  return score_of(response, 1.0);
}

}  // namespace corrfilt::detector
