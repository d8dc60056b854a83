#include <cmath>
#include <corrfilt/peaks.hpp>
#include <tuple>

#include "core/buffer.hpp"
#include "core/errors.hpp"
#include "core/threads.hpp"
#include "correlation/parabola.hpp"
#include "correlation/peak_kernels.hpp"
#include "correlation/point_grid.hpp"
#include "image/row_reader.hpp"

namespace corrfilt {
namespace {

constexpr double nothing = -std::numeric_limits<double>::infinity();

/// What one strip of rows holds: finished peaks, and pixels on plateaus that may be peaks.
struct Findings {
  std::vector<Peak> peaks;
  std::vector<Index> plateau_pixels;
};

template <Real T>
Findings search_strip(const RowReader<T>& plane, const Rect& strip, const PeakOptions& options) {
  const Index rows = plane.shape().rows;
  const Index columns = plane.shape().columns;
  const Index count = round_up(columns, row_padding);
  const Index stride = count + 2 * row_padding;
  constexpr auto blank = static_cast<T>(nothing);
  Buffer<T> lines(3 * stride, blank);
  Buffer<int> maxima(count);
  const auto line = [&](Index y) { return &lines[(y + 3) % 3 * stride + row_padding]; };
  const auto fetch = [&](Index y) {
    T* values = line(y);
    if (y < 0 || y >= rows) {
      std::fill_n(values, columns, blank);
      return;
    }
    plane.read(0, y, 0, columns, values);
    for (Index x = 0; x < columns; ++x) values[x] = values[x] > blank ? values[x] : blank;
  };

  Findings found;
  const T bar = std::nextafter(static_cast<T>(options.threshold), blank);
  fetch(strip.top - 1);
  fetch(strip.top);
  for (Index y = strip.top; y < strip.bottom(); ++y) {
    fetch(y + 1);
    const T* above = line(y - 1);
    const T* row = line(y);
    const T* below = line(y + 1);
    const Index hits =
        kernels<PeakKernels<T>>().local_maxima(above, row, below, count, bar, 0, maxima.data());
    for (const Index x : std::span(maxima.data(), hits)) {
      if (row[x] < options.threshold) continue;
      if (row[x] == std::max({above[x - 1], above[x], above[x + 1], row[x - 1], row[x + 1],
                              below[x - 1], below[x], below[x + 1]})) {
        found.plateau_pixels.push_back(y * columns + x);
        continue;
      }
      Peak& peak =
          found.peaks.emplace_back(Peak{static_cast<double>(y), static_cast<double>(x), row[x]});
      if (options.subpixel) {
        peak.row += parabola_top(above[x], row[x], below[x]).offset;
        peak.column += parabola_top(row[x - 1], row[x], row[x + 1]).offset;
      }
    }
  }
  return found;
}

/// Floods the plateau that holds `start`. It is a peak if its edge only falls.
template <Real T>
std::optional<Peak> plateau_peak(const RowReader<T>& plane, Index start,
                                 std::vector<bool>& visited) {
  const auto [rows, columns] = plane.shape();
  const auto value_at = [&](Index y, Index x) {
    T scratch = 0;
    return *plane.view(0, y, x, 1, &scratch);
  };
  const T level = value_at(start / plane.shape().columns, start % plane.shape().columns);
  Peak total;
  double size = 0;
  bool falls = false;
  bool rises = false;
  visited[start] = true;
  for (std::vector<Index> pending = {start}; !pending.empty(); ++size) {
    const Index y = pending.back() / columns;
    const Index x = pending.back() % columns;
    pending.pop_back();
    total.row += static_cast<double>(y);
    total.column += static_cast<double>(x);
    const Rect around = intersection(Rect{y, x, 1, 1}.grown(1), whole({rows, columns}));
    for (Index i = around.top; i < around.bottom(); ++i) {
      for (Index j = around.left; j < around.right(); ++j) {
        const T value = value_at(i, j);
        falls |= value < level;
        rises |= value > level;
        if (value == level && !visited[i * columns + j]) {
          visited[i * columns + j] = true;
          pending.push_back(i * columns + j);
        }
      }
    }
  }
  if (rises || !falls) return std::nullopt;
  return Peak{total.row / size, total.column / size, level};
}

template <Real T>
std::vector<Peak> all_peaks(const ImageView& image, const PeakOptions& options) {
  const RowReader<T> plane(image, Bands::luminance);
  const Partition strips(whole(image.shape()), {64, image.columns});
  std::vector<Findings> findings(strips.size());
  parallel_for(strips.size(), 0.3 * static_cast<double>(area(image.shape())),
               [&](Index index) { findings[index] = search_strip(plane, strips[index], options); });

  std::vector<Peak> peaks;
  std::vector<bool> visited;
  for (const Findings& found : findings) {
    peaks.insert(peaks.end(), found.peaks.begin(), found.peaks.end());
    for (const Index pixel : found.plateau_pixels) {
      visited.resize(area(image.shape()));
      if (visited[pixel]) continue;
      if (const auto peak = plateau_peak(plane, pixel, visited)) peaks.push_back(*peak);
    }
  }
  return peaks;
}

}  // namespace

std::vector<Peak> find_peaks(const ImageView& plane, const PeakOptions& options) {
  require_pixels(plane, "plane");
  require(plane.bands == 1, "plane has ", plane.bands, " bands but must have one");
  require(!std::isnan(options.threshold), "threshold is NaN but must be a number");
  require(options.min_distance >= 0, "min_distance is ", options.min_distance,
          " but must not be negative");
  const Index most = options.max_peaks.value_or(std::numeric_limits<Index>::max());
  require(most >= 0, "max_peaks is ", most, " but must not be negative");

  std::vector<Peak> peaks =
      fits_float(plane.type) ? all_peaks<float>(plane, options) : all_peaks<double>(plane, options);
  const auto before = [](const Peak& a, const Peak& b) {
    return std::tie(b.value, a.row, a.column) < std::tie(a.value, b.row, b.column);
  };

  // Sorting in growing batches spares most of the work when few peaks are wanted.
  std::vector<Peak> kept;
  const double reach = std::max(options.min_distance, 1.0);
  PointGrid grid(reach, reach);
  auto sorted_end = peaks.begin();
  for (auto peak = peaks.begin(); peak != peaks.end() && std::ssize(kept) < most; ++peak) {
    if (peak == sorted_end) {
      sorted_end += std::min(peaks.end() - peak, std::max(most, 4 * (peak - peaks.begin())));
      std::nth_element(peak, sorted_end, peaks.end(), before);
      std::sort(peak, sorted_end, before);
    }
    if (options.min_distance > 0) {
      const bool crowded = grid.any_near(peak->row, peak->column, [&](Index other) {
        return std::hypot(kept[other].row - peak->row, kept[other].column - peak->column) <
               options.min_distance;
      });
      if (crowded) continue;
      grid.add(peak->row, peak->column, std::ssize(kept));
    }
    kept.push_back(*peak);
  }
  return kept;
}

}  // namespace corrfilt
