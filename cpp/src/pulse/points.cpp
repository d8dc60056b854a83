#include <cmath>
#include <corrfilt/pulse.hpp>
#include <limits>
#include <numeric>

#include "core/errors.hpp"
#include "core/threads.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::pulse {
namespace {

constexpr double least_scale = 0.5;
constexpr double largest_scale = 100;
/// In scales: the deviation of a point's surround, and the least distance between points.
constexpr double surround_scales = 4;
constexpr double spacing_scales = 3;
/// A Gaussian ends at so many deviations.
constexpr double gaussian_reach = 3;

using Steps = Image<std::int32_t>;

/// The step from which each neuron has no path to the outside through neurons that have yet to
/// fire: at the latest its own. Those whose `firsts` are `outside` keep that.
Steps enclosure(const Steps& firsts, std::int32_t outside) {
  Steps enclosed(firsts.shape(), 1, 0);
  std::vector<std::vector<Index>> reached(outside + 1);
  const auto reach = [&, from = firsts.pixels(), to = enclosed.pixels()](Index place,
                                                                         std::int32_t step) {
    if (place < 0 || place >= std::ssize(to) || to[place] != 0) return;
    to[place] = std::min(step, from[place]);
    reached[to[place]].push_back(place);
  };
  for (Index place = 0; place < area(firsts.shape()); ++place) {
    if (firsts.pixels()[place] == outside) reach(place, outside);
  }
  for (std::int32_t step = outside; step > 0; --step) {
    poll_interrupt();
    for (std::vector<Index>& places = reached[step]; !places.empty();) {
      const Index place = places.back();
      places.pop_back();
      for (const Index offset : {-firsts.columns(), Index{-1}, Index{1}, firsts.columns()})
        reach(place + offset, step);
    }
  }
  return enclosed;
}

/// With zeros outside. A value's roundings do not depend on its place.
Image<float> blurred(const Image<float>& image, double deviation) {
  const Index radius = std::lround(gaussian_reach * deviation);
  std::vector<float> weights;
  for (Index i = -radius; i <= radius; ++i)
    weights.push_back(
        static_cast<float>(std::exp(-0.5 * std::pow(static_cast<double>(i) / deviation, 2))));
  const float total = std::accumulate(weights.begin(), weights.end(), 0.0F);
  for (float& weight : weights) weight /= total;

  const auto blend = kernels<ResamplingKernels>().blend_rows;
  Image<float> result(image.shape());
  const Partition strips(whole(image.shape()), {16, image.columns()});
  parallel_for(
      strips.size(), 0.2 * static_cast<double>(area(image.shape()) * radius), [&](Index i) {
        std::vector<float> line(image.columns() + 2 * radius);
        std::vector<const float*> starts(weights.size());
        for (Index y = strips[i].top; y < strips[i].bottom(); ++y) {
          const Index top = std::max<Index>(y - radius, 0);
          const Index taps = std::min(y + radius + 1, image.rows()) - top;
          for (Index tap = 0; tap < taps; ++tap) starts[tap] = image.row(top + tap);
          blend(starts.data(), &weights[top - y + radius], taps, image.columns(), &line[radius]);
          std::iota(starts.begin(), starts.end(), line.data());
          blend(starts.data(), weights.data(), std::ssize(weights), image.columns(), result.row(y));
        }
      });
  return result;
}

/// The first firings within a frame. Neurons that never fire get the step after the last, and the
/// frame and pixels without data the one after that.
Steps framed_firsts(const ImageView& image, const Options& options) {
  const Steps firsts = first_firing(image, options);
  const auto never = static_cast<std::int32_t>(options.steps + 1);
  Steps framed({image.rows + 2, image.columns + 2}, 1, never + 1);
  const RowReader<float> reader(image, Bands::luminance);
  Buffer<float> scratch(image.columns);
  for (Index y = 0; y < image.rows; ++y) {
    const float* pixels = reader.view(0, y, 0, image.columns, scratch.data());
    for (Index x = 0; x < image.columns; ++x) {
      if (!std::isnan(pixels[x])) framed(y + 1, x + 1) = firsts(y, x) > 0 ? firsts(y, x) : never;
    }
  }
  return framed;
}

}  // namespace

std::vector<Peak> salient_points(const ImageView& image, const PointOptions& points,
                                 const Options& options) {
  require(points.scale >= least_scale && points.scale <= largest_scale, "scale is ", points.scale,
          " but must be from ", least_scale, " to ", largest_scale, " pixels");
  require(points.max_points.value_or(0) >= 0, "max_points is ", points.max_points.value_or(0),
          " but must not be negative");
  const Steps firsts = framed_firsts(image, options);
  const Steps enclosed = enclosure(firsts, firsts(0, 0));
  // A step stands for the threshold at that time, which is about the brightness that fires then.
  std::vector<float> levels(firsts(0, 0) + 1);
  for (std::int32_t step = 0; step < firsts(0, 0); ++step)
    levels[step] = static_cast<float>(std::pow(options.network.threshold_decay, step));

  Image<float> earliness(image.shape());
  Image<float> delay(image.shape());
  for (Index y = 0; y < image.rows; ++y) {
    for (Index x = 0; x < image.columns; ++x) {
      earliness(y, x) = levels[firsts(y + 1, x + 1)];
      delay(y, x) = levels[enclosed(y + 1, x + 1)] - earliness(y, x);
    }
  }
  Image<float> salience = blurred(delay, points.scale);
  // Hair and shadows are full of late regions too, but their surround is late as well.
  const Image<float> surround = blurred(earliness, surround_scales * points.scale);
  for (Index i = 0; i < area(image.shape()); ++i) {
    const float level = surround.pixels()[i];
    salience.pixels()[i] *= level * level * level;
  }
  return find_peaks(salience, {.threshold = std::numeric_limits<float>::min(),
                               .min_distance = spacing_scales * points.scale,
                               .max_peaks = points.max_points});
}

}  // namespace corrfilt::pulse
