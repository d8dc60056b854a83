#include <cmath>
#include <corrfilt/peaks.hpp>

#include "core/buffer.hpp"
#include "core/errors.hpp"
#include "core/threads.hpp"
#include "correlation/peak_kernels.hpp"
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

struct Overview {
  Rect place;  ///< Of the first of the highest values.
  double highest = -std::numeric_limits<double>::infinity();
  double scale = 1;
  double squares = 0;  ///< Of the values times `scale`.
};

template <Real T>
Overview overview_as(const ImageView& plane, double scale) {
  const RowReader<T> reader(plane, Bands::luminance);
  const Partition strips(whole(plane.shape()), {ceil_div(1 << 16, plane.columns), plane.columns});
  std::vector<Overview> parts(strips.size());
  parallel_for(strips.size(), 0.1 * static_cast<double>(area(plane.shape())), [&](Index index) {
    Buffer<T> scratch(plane.columns);
    Overview part;
    for (Index y = strips[index].top; y < strips[index].bottom(); ++y) {
      const Summary row = kernels<PeakKernels<T>>().summarize(
          reader.view(0, y, 0, plane.columns, scratch.data()), plane.columns, scale);
      part.squares += row.squares;
      if (row.highest > part.highest) part = {{y, 0, 1, 1}, row.highest, scale, part.squares};
    }
    parts[index] = part;
  });
  Overview all = *std::ranges::max_element(parts, {}, &Overview::highest);
  all.squares = 0;
  for (const Overview& part : parts) all.squares += part.squares;
  Buffer<T> scratch(plane.columns);
  const T* row = reader.view(0, all.place.top, 0, plane.columns, scratch.data());
  all.place.left = std::find(row, row + plane.columns, all.highest) - row;
  return all;
}

/// With a scale at which the squares fit a double.
Overview overview(const ImageView& plane) {
  require_pixels(plane, "plane");
  require(plane.bands == 1, "plane has ", plane.bands, " bands but must have one");
  const auto take = fits_float(plane.type) ? overview_as<float> : overview_as<double>;
  Overview all = take(plane, 1);
  if (all.squares > 1e280 || all.squares < 1e-280)
    all = take(plane, all.squares > 1 ? 0x1p-600 : 0x1p600);
  require(std::isfinite(all.squares), "plane holds infinity but must be finite or NaN");
  require(!all.place.empty(), "plane is all NaN but must hold a value");
  return all;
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
  const Overview peak = overview(plane);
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
  const Moments rough = sidelobes(peak.highest);
  require(rough.count >= 2, "plane is ", plane.shape(), " and has ", rough.count,
          " sidelobe values outside peak_radius ", options.peak_radius, " but needs at least 2");
  if (rough.squares == 0) return 0;
  // A second pass about the mean keeps the variance from cancelling.
  const Moments fine = sidelobes(peak.highest + rough.total / rough.count / peak.scale);
  const double mean = fine.total / fine.count;
  const double deviation = std::sqrt(std::max(0.0, fine.squares / fine.count - mean * mean));
  return ((peak.highest - fine.origin) * peak.scale - mean) / deviation;
}

double pce(const ImageView& plane) {
  const Overview peak = overview(plane);
  return peak.squares > 0 ? std::pow(peak.highest * peak.scale, 2) / peak.squares : 0;
}

}  // namespace corrfilt
