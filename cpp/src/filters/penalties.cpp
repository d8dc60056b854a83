#include "filters/penalties.hpp"

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::filters {
namespace {

CrossSpectrum noise_power(const ImageView& given, const ImageSpectra& images) {
  require_pixels(given, "noise_spectrum");
  const Shape shape = images.transform().shape();
  require(given.shape() == shape, "noise_spectrum is ", given.shape(), " but must be ", shape,
          images.is_circular() ? " like the filter" : ", twice the images' size for zero_aliasing");
  require(given.bands == 1 || given.bands == images.channels(), "noise_spectrum has ", given.bands,
          " channels but must have one, or the filter's ", images.channels());
  const Image<double> full = RowReader<double>(given, Bands::separate).copy();
  require(all_finite(full) && std::ranges::min(full.pixels()) >= 0 && magnitude(full) > 0,
          "noise_spectrum must be finite, nowhere negative and not all zero");
  const double scale = unit_scale(magnitude(full));
  CrossSpectrum power(images.transform(), images.channels());
  for (Index channel = 0; channel < images.channels(); ++channel) {
    const Index band = channel % full.bands();
    // A real filter answers alike to opposite frequencies, so only their sum matters.
    for (Index bin = 0; bin < images.transform().bins(); ++bin) {
      const Index y = bin % shape.rows;
      const Index x = bin / shape.rows;
      power.part(channel, channel)[bin] =
          scale * full(y, x, band) +
          scale * full(wrap(-y, shape.rows), wrap(-x, shape.columns), band);
    }
  }
  return power;
}

}  // namespace

void require_weight(double value, const char* name) {
  require(value >= 0 && std::isfinite(value), name, " is ", value,
          " but must be finite and not negative");
}

void add_noise(CrossSpectrum& penalty, double weight, const std::optional<ImageView>& noise,
               const ImageSpectra& images) {
  if (!noise && weight == 0) return;
  const double level = weight * images.power().mean_power();
  if (!noise) {
    penalty.add_white(level);
    return;
  }
  const CrossSpectrum power = noise_power(*noise, images);
  penalty.add(power, level / power.mean_power());
}

CrossSpectrum trade_off(const ImageSpectra& images, double alpha,
                        const std::optional<ImageView>& noise) {
  require(alpha >= 0 && alpha <= 1, "alpha is ", alpha, " but must be from 0 to 1");
  CrossSpectrum penalty = images.power();
  penalty.scale(1 - alpha);
  add_noise(penalty, alpha, noise, images);
  return penalty;
}

CrossSpectrum envelope(const ImageSpectra& images, double noise_level,
                       const std::optional<ImageView>& noise) {
  require_weight(noise_level, "noise_level");
  CrossSpectrum penalty(images.transform(), images.channels());
  add_noise(penalty, noise_level, noise, images);
  const Index stride = images.transform().stride();
  const Partition spans(whole({images.channels(), stride}), {1, 512});
  parallel_for(spans.size(), static_cast<double>(images.size() * images.length()),
               [&](Index index) {
                 const Rect span = spans[index];
                 double* largest = penalty.part(span.top, span.top);
                 for (Index i = 0; i < images.size(); ++i) {
                   const Complex* spectrum = images[i] + span.top * stride;
                   for (Index bin = span.left; bin < span.right(); ++bin) {
                     const double power = power_of(spectrum[bin]);
                     largest[bin] = largest[bin] > power ? largest[bin] : power;
                   }
                 }
               });
  return penalty;
}

}  // namespace corrfilt::filters
