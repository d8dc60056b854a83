#include "detector/training/response_design.hpp"

#include <array>
#include <cmath>

#include "core/blas.hpp"
#include "core/lapack.hpp"
#include "core/threads.hpp"
#include "detector/training/feature_windows.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"
#include "quadratic/pencil.hpp"

namespace corrfilt::detector {
namespace {

/// A small object's window has so many pixels on each side of it.
constexpr Index small_room = 5;
/// In a scene, a larger one's is so many times its size.
constexpr double large_room = 1.2;
constexpr Index most_cells = 324;
constexpr Index most_values = 1024;

/// Few examples are also shown this far off the grid of cells.
constexpr std::array<double, 3> shifts = {0, -0.4, 0.4};
/// A false alarm counts for this share of all clutter so far, and all of them for at most that.
constexpr double false_alarm_share = 0.005;
constexpr double most_false_alarm_share = 0.2;

/// mean = (count mean + weight sum) / (count + weight windows), for outer products.
void add_moments(const std::vector<Image<float>>& windows, double count, double weight,
                 Image<float>& mean) {
  if (windows.empty()) return;
  const Index order = std::ssize(windows.front().pixels());
  const MatrixBuffer rows(std::ssize(windows), order);
  for (Index i = 0; i < rows.rows; ++i) std::ranges::copy(windows[i].pixels(), rows.row(i));
  Image<double> total({order, order});
  parallel_multiply(rows.transposed(), rows, matrix_of(total), weight);
  if (mean.pixels().empty()) mean = Image<float>({order, order}, 1, 0);
  const double all = count + weight * static_cast<double>(rows.rows);
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j <= i; ++j)
      mean(j, i) = mean(i, j) = static_cast<float>((count * mean(i, j) + total(i, j)) / all);
  }
}

void add_to_clutter(const std::vector<Image<float>>& windows, double weight, Pattern& pattern) {
  Statistics& statistics = pattern.statistics;
  add_moments(windows, statistics.clutter_windows, weight, statistics.clutter_moments);
  statistics.clutter_windows += weight * static_cast<double>(windows.size());
}

Image<double> widened(const Image<float>& matrix) {
  return RowReader<double>(matrix, Bands::separate).copy();
}

Image<float> linear_kernel(const Statistics& statistics) {
  Image<double> penalty = widened(statistics.clutter_moments);
  // The windows have unit length, and so the matrix has unit trace.
  for (Index i = 0; i < penalty.rows(); ++i)
    penalty(i, i) += statistics.ridge / static_cast<double>(penalty.rows());
  const std::vector<double> weights =
      SemidefiniteSolver(std::move(penalty)).solve(widened(statistics.mean_window).pixels());
  return quadratic::kernels_of({weights.data(), 1, std::ssize(weights)},
                               statistics.mean_window.shape())
      .front();
}

Image<float> quadratic_kernel(const Pattern& pattern) {
  quadratic::Sums sums{widened(pattern.statistics.example_moments),
                       widened(pattern.statistics.clutter_moments), 1, 1};
  sums.regularize(pattern.statistics.ridge);
  const Index count = std::clamp<Index>(std::min(pattern.examples, sums.target.rows() / 4), 1,
                                        pattern.statistics.filters);
  auto [values, rows] = quadratic::filters_of(quadratic::solve_afresh(sums, count), 1, 1);
  // A filter that hardly tells the classes apart counts for as little.
  for (Index i = 0; i < rows.rows(); ++i) {
    const Matrix row = matrix_of(rows).some_rows(i, 1);
    copy(row, row, std::abs(values[i]) / static_cast<double>(count));
  }
  quadratic::remove_means(rows, pattern.kernel.shape());
  // The surround tells how strong the clutter is, and its own filters would only blur that.
  const Index first = pattern.normalization == ScoreScale::surround ? count : 0;
  const ConstMatrix kept{rows.row(first), 1, (rows.rows() - first) * rows.columns()};
  return quadratic::kernels_of(kept, pattern.kernel.shape()).front();
}

}  // namespace

Pattern response_pattern(const ExampleSet& set, bool in_scenes) {
  Pattern pattern;
  pattern.size = set.size;
  pattern.features = Features::intensity;
  pattern.appearance = set.appearance;
  pattern.examples = 0;
  const Index bands = set.appearance.bands();
  const auto cells_along = [&](Index side) {
    const Index room = !in_scenes           ? side
                       : is_small(set.size) ? side + 2 * small_room
                                            : std::lround(large_room * static_cast<double>(side));
    return std::max<Index>((room + pattern.cell / 2) / pattern.cell, 3);
  };
  const auto window = [&] {
    return Shape{cells_along(set.size.rows), cells_along(set.size.columns)};
  };
  while (area(window()) > std::min(most_cells, most_values / bands)) ++pattern.cell;
  pattern.kernel = Image<float>(window(), bands, 0);
  pattern.statistics.mean_window = pattern.kernel;
  return pattern;
}

Image<float> window_of(const Example& example, const Pattern& pattern, double shift) {
  const Shape cells = pattern.kernel.shape();
  const Shape shape = {cells.rows * pattern.cell, cells.columns * pattern.cell};
  const Shape margin = Pattern::window_margin(cells, pattern.cell, pattern.size);
  const bool stretches = !is_small(pattern.size);
  // The start and length, along one axis, of the pixels under the window.
  const auto along = [&](double corner, double own, Index side, Index before, Index pixels) {
    const double step = stretches ? own / static_cast<double>(side) : 1;
    const double start =
        corner + own / 2 - (static_cast<double>(side) / 2 + static_cast<double>(before)) * step;
    return std::pair(
        (stretches ? start : std::round(start)) + shift * static_cast<double>(pattern.cell) * step,
        static_cast<double>(pixels) * step);
  };
  const Box& box = example.box;
  const auto [x, width] =
      along(box.x, box.width, pattern.size.columns, margin.columns, shape.columns);
  const auto [y, height] = along(box.y, box.height, pattern.size.rows, margin.rows, shape.rows);
  Image<float> window = shrink({example.cut({x, y, width, height}, shape), Bands::separate},
                               pattern.cell, whole(cells));
  standardize(window);
  return window;
}

void add_examples(std::span<const Example> examples, Pattern& pattern) {
  const Index views = pattern.cell > 1 ? std::ssize(shifts) : 1;
  std::vector<Image<float>> windows(examples.size() * views);
  parallel_for(std::ssize(windows), [&](Index i) {
    windows[i] = window_of(examples[i / views], pattern, shifts[i % views]);
  });
  Statistics& statistics = pattern.statistics;
  const auto before = static_cast<double>(pattern.examples);
  const double weight = 1 / static_cast<double>(views);
  pattern.examples += std::ssize(examples);
  const auto after = static_cast<double>(pattern.examples);
  add_scaled(statistics.mean_window, statistics.mean_window, before / after - 1);
  for (const Image<float>& window : windows)
    add_scaled(statistics.mean_window, window, weight / after);
  if (pattern.method == Method::quadratic)
    add_moments(windows, before, weight, statistics.example_moments);
}

void add_clutter(std::span<const RowReader<float>> images, Index cell, Index most,
                 Pattern& pattern) {
  const std::vector<Placement> places =
      spread_windows(images, cell, pattern.kernel.shape(), 2, most);
  std::vector<Image<float>> windows(places.size());
  parallel_for(std::ssize(windows), [&](Index i) {
    windows[i] = shrink(*places[i].image, cell, places[i].cells);
    standardize(windows[i]);
  });
  add_to_clutter(windows, 1, pattern);
}

void add_false_alarms(std::span<const Example> places, Pattern& pattern) {
  std::vector<Image<float>> windows;
  for (const Example& place : places) windows.push_back(window_of(place, pattern));
  const double share =
      std::min(false_alarm_share, most_false_alarm_share / static_cast<double>(places.size()));
  add_to_clutter(windows, share * pattern.statistics.clutter_windows, pattern);
}

void solve_response(Pattern& pattern) {
  if (pattern.method == Method::quadratic) {
    pattern.kernel = quadratic_kernel(pattern);
    return;
  }
  pattern.kernel = linear_kernel(pattern.statistics);
  standardize(pattern.kernel);
}

}  // namespace corrfilt::detector
