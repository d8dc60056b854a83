#include "pulse/firing.hpp"

#include "core/errors.hpp"
#include "image/row_reader.hpp"
#include "pulse/network.hpp"

namespace corrfilt::pulse {
namespace {

constexpr Index most_pulse_bytes = Index{1} << 36;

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

}  // namespace

Activity fire(const ImageView& image, std::string_view name, const Options& options,
              const Scaling& scaling, const SeePulses& see) {
  const Range range = scaling.range_for(image, name);
  const auto in_precision = [&]<Real T>(T) {
    Lattice<T> lattice(image.shape(), options.network);
    const Survey survey = stimulate(lattice, image, range);
    scaling.check(survey, image, name);
    return Activity{survey.count, lattice.run(options.steps, see)};
  };
  return fits_float(image.type) ? in_precision(float{}) : in_precision(double{});
}

Image<std::uint8_t> images(const ImageView& image, const Options& options) {
  check(options);
  require_pixels(image, "image");
  require(area(image.shape()) <= most_pulse_bytes / options.steps, options.steps,
          " pulse images of ", image.shape(), " would take over ", most_pulse_bytes >> 30,
          " GiB; take fewer steps, or the signature or first firing, which store none");
  Image<std::uint8_t> result(image.shape(), options.steps);
  prefer_huge_pages(result.row(0), result.pixels().size_bytes());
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
  prefer_huge_pages(result.row(0), result.pixels().size_bytes());
  fire(image, "image", options, {options.data_range},
       [&](Index step, Index y, Index x, std::span<const std::uint8_t> pulses) {
         std::int32_t* firsts = result.row(y) + x;
         if (step == 0) std::fill_n(firsts, pulses.size(), 0);
         kernels<FiringKernels>().note_first(pulses.data(), static_cast<std::int32_t>(step + 1),
                                             std::ssize(pulses), firsts);
       });
  return result;
}

}  // namespace corrfilt::pulse
