#include "pulse/firing.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/threads.hpp"
#include "image/row_reader.hpp"
#include "pulse/lattice.hpp"
#include "pulse/network.hpp"

namespace corrfilt::pulse {
namespace {

/// From this size on an image keeps all threads busy, so they need not hold one each.
constexpr Index large_image = 1 << 20;
constexpr Index most_pulse_bytes = Index{1} << 36;

struct Activity {
  Index neurons;
  std::vector<Index> pulses;  ///< In each step.
};

template <Real T>
Survey stimulate(Lattice<T>& lattice, const ImageView& image, Range range) {
  if (image.bands == 1) {
    const RowReader<T> reader(image, Bands::luminance);
    return lattice.start([&](Index y, T* row) { reader.read(0, y, 0, image.columns, row); }, range);
  }
  // Luminance that was summed in float would round differently on each instruction set.
  const RowReader<double> reader(image, Bands::luminance);
  const auto read = [&](Index y, T* row) {
    Buffer<double> exact(image.columns);
    reader.read(0, y, 0, image.columns, exact.data());
    for (Index x = 0; x < image.columns; ++x) row[x] = static_cast<T>(exact[x]);
  };
  return lattice.start(read, range);
}

Activity fire(const ImageView& image, std::string_view name, const Options& options,
              const Scaling& scaling, const SeePulses& see = {}) {
  const Range range = scaling.range_for(image, name);
  const auto in_precision = [&]<Real T>(T) {
    Lattice<T> lattice(image.shape(), options.network);
    const Survey survey = stimulate(lattice, image, range);
    scaling.check(survey, image, name);
    return Activity{survey.count, lattice.run(options.steps, see)};
  };
  return fits_float(image.type) ? in_precision(float{}) : in_precision(double{});
}

double measure(Kind kind, Index pulses, Index neurons) {
  const double p = static_cast<double>(pulses) / static_cast<double>(neurons);
  if (kind == Kind::time) return p;
  if (kind == Kind::deviation) return std::sqrt(p * (1 - p));
  return p == 0 || p == 1 ? 0 : -p * std::log2(p) - (1 - p) * std::log2(1 - p);
}

void summarize(const Activity& activity, Kind kind, double* out) {
  for (const Index pulses : activity.pulses) *out++ = measure(kind, pulses, activity.neurons);
}

}  // namespace

Image<std::uint8_t> images(const ImageView& image, const Options& options) {
  check(options);
  require_pixels(image, "image");
  require(area(image.shape()) <= most_pulse_bytes / options.steps, options.steps,
          " pulse images of ", image.shape(), " would take over ", most_pulse_bytes >> 30,
          " GiB; take fewer steps, or the signature or first firing, which store none");
  Image<std::uint8_t> result(image.shape(), options.steps);
  fire(image, "image", options, {options.data_range},
       [&](Index step, Index y, Index x, std::span<const std::uint8_t> pulses) {
         std::ranges::copy(pulses, result.row(y, step) + x);
       });
  return result;
}

Image<std::int32_t> first_firing(const ImageView& image, const Options& options) {
  check(options);
  require_pixels(image, "image");
  Image<std::int32_t> result(image.shape());
  fire(image, "image", options, {options.data_range},
       [&](Index step, Index y, Index x, std::span<const std::uint8_t> pulses) {
         std::int32_t* firsts = result.row(y) + x;
         if (step == 0) std::fill_n(firsts, pulses.size(), 0);
         kernels<FiringKernels>().note_first(pulses.data(), static_cast<std::int32_t>(step + 1),
                                             std::ssize(pulses), firsts);
       });
  return result;
}

std::vector<double> signature(const ImageView& image, Kind kind, const Options& options) {
  check(options);
  require_pixels(image, "image");
  std::vector<double> result(options.steps);
  summarize(fire(image, "image", options, {options.data_range}), kind, result.data());
  return result;
}

Image<double> signatures(std::span<const ImageView> images, Kind kind, const Options& options,
                         const Scaling& scaling, bool for_training) {
  Image<double> result({std::ssize(images), options.steps});
  const auto sign = [&](Index i) {
    const std::string name = image_name(i);
    require_pixels(images[i], name);
    const Activity activity = fire(images[i], name, options, scaling);
    require(!for_training || activity.neurons == area(images[i].shape()), name,
            " holds NaN but training images must be finite");
    summarize(activity, kind, result.row(i));
  };
  std::vector<Index> small;
  Index neurons = 0;
  for (Index i = 0; i < std::ssize(images); ++i) {
    if (area(images[i].shape()) >= large_image) {
      sign(i);
    } else {
      small.push_back(i);
      neurons += area(images[i].shape()) + 2 * block;
    }
  }
  parallel_for(std::ssize(small), step_cost * static_cast<double>(neurons * options.steps),
               [&](Index i) { sign(small[i]); });
  return result;
}

Image<double> signatures(std::span<const ImageView> images, Kind kind, const Options& options) {
  check(options);
  return signatures(images, kind, options, {options.data_range}, false);
}

}  // namespace corrfilt::pulse
