#include <cmath>
#include <corrfilt/peaks.hpp>

#include "core/buffer.hpp"
#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "image/row_reader.hpp"

namespace corrfilt {
namespace {

/// Calls visit(y, values) for each row of `part`.
template <class Visit>
void for_each_row(const ImageView& plane, const Rect& part, Visit visit) {
  const RowReader<double> reader(plane, Bands::luminance);
  Buffer<double> scratch(part.columns);
  for (Index y = part.top; y < part.bottom(); ++y) {
    visit(y, reader.view(0, y, part.left, part.columns, scratch.data()));
  }
}

struct Highest {
  Rect place;
  double value = -std::numeric_limits<double>::infinity();
  double scale = 1;  ///< Keeps the plane's squares from overflowing.
};

Highest find_highest(const ImageView& plane) {
  require_pixels(plane, "plane");
  require(plane.bands == 1, "plane has ", plane.bands, " bands but must have one");
  Highest highest;
  double magnitude = 0;
  for_each_row(plane, whole(plane.shape()), [&](Index y, const double* values) {
    double most = highest.value;
    double largest = magnitude;
#pragma omp simd reduction(max : most, largest) simdlen(8)
    for (Index x = 0; x < plane.columns; ++x) {
      most = values[x] > most ? values[x] : most;
      largest = std::abs(values[x]) > largest ? std::abs(values[x]) : largest;
    }
    magnitude = largest;
    if (most > highest.value) {
      highest = {{y, std::find(values, values + plane.columns, most) - values, 1, 1}, most};
    }
  });
  require(std::isfinite(magnitude), "plane holds infinity but must be finite or NaN");
  require(!highest.place.empty(), "plane is all NaN but must hold a value");
  highest.scale = unit_scale(magnitude);
  return highest;
}

/// The sums of (value - origin) * scale to the powers 0, 1 and 2, NaN aside.
struct Moments {
  double origin;
  double scale;
  double count = 0;
  double total = 0;
  double squares = 0;

  void add(const double* values, Index length) {
    double n = 0;
    double first = 0;
    double second = 0;
#pragma omp simd reduction(+ : n, first, second) simdlen(8)
    for (Index x = 0; x < length; ++x) {
      const double deviation = (values[x] - origin) * scale;
      const double known = std::isnan(deviation) ? 0 : deviation;
      n += std::isnan(deviation) ? 0 : 1;
      first += known;
      second += known * known;
    }
    count += n;
    total += first;
    squares += second;
  }
};

}  // namespace

double psr(const ImageView& plane, const PsrOptions& options) {
  const Highest peak = find_highest(plane);
  const Index span = std::max(plane.rows, plane.columns);
  require(options.peak_radius >= 0, "peak_radius is ", options.peak_radius,
          " but must not be negative");
  const Index outer = options.sidelobe_radius.value_or(span);
  require(!options.sidelobe_radius || outer > options.peak_radius, "sidelobe_radius is ", outer,
          " but must exceed peak_radius, ", options.peak_radius);
  const Rect region = intersection(peak.place.grown(std::min(outer, span)), whole(plane.shape()));
  const Rect hole = intersection(peak.place.grown(std::min(options.peak_radius, span)), region);

  const auto sidelobes = [&](double origin) {
    Moments moments{origin, peak.scale};
    for_each_row(plane, region, [&](Index y, const double* values) {
      if (y < hole.top || y >= hole.bottom()) {
        moments.add(values, region.columns);
      } else {
        moments.add(values, hole.left - region.left);
        moments.add(values + (hole.right() - region.left), region.right() - hole.right());
      }
    });
    return moments;
  };
  const Moments rough = sidelobes(peak.value);
  require(rough.count >= 2, "plane is ", plane.shape(), " and has ", rough.count,
          " sidelobe values outside peak_radius ", options.peak_radius, " but needs at least 2");
  if (rough.squares == 0) return 0;
  // A second pass about the mean keeps the variance from cancelling.
  const Moments fine = sidelobes(peak.value + rough.total / rough.count / peak.scale);
  const double mean = fine.total / fine.count;
  const double deviation = std::sqrt(std::max(0.0, fine.squares / fine.count - mean * mean));
  return ((peak.value - fine.origin) * peak.scale - mean) / deviation;
}

double pce(const ImageView& plane) {
  const Highest peak = find_highest(plane);
  Moments moments{0, peak.scale};
  for_each_row(plane, whole(plane.shape()),
               [&](Index, const double* values) { moments.add(values, plane.columns); });
  return moments.squares > 0 ? std::pow(peak.value * peak.scale, 2) / moments.squares : 0;
}

}  // namespace corrfilt
