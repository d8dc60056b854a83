#include <corrfilt/correlation.hpp>

#include "core/errors.hpp"
#include "correlation/masked_match.hpp"
#include "correlation/normalizer.hpp"
#include "image/standardize.hpp"

namespace corrfilt {
namespace {

template <Real T>
Image<T> unit_template(const ImageView& pattern, Bands bands) {
  Image<T> kernel;
  if constexpr (std::same_as<T, float>) {
    kernel = contrast_reader(pattern, bands).copy();
  } else {
    kernel = RowReader<T>(pattern, bands).copy();
  }
  require(all_finite(kernel), "template holds NaN or infinity but must be finite");
  require(standardize(kernel), "template is flat (all of its pixels are equal) but must vary");
  return kernel;
}

}  // namespace

Shape match_shape(Shape image, Shape pattern) {
  require(!whole(pattern).empty(), "template is empty (", pattern, ") but must have pixels");
  require(fits(pattern, image), "template is ", pattern, " but image is ", image,
          "; the template must fit inside the image");
  return correlation_shape(image, pattern);
}

template <Real T>
void match_template(const ImageView& image, const ImageView& pattern, std::span<T> out,
                    const MatchOptions& options) {
  require_pixels(image, "image");
  require_pixels(pattern, "template");
  const Rect positions = whole(match_shape(image.shape(), pattern.shape()));
  require(std::ssize(out) == area(positions.shape()), "out holds ", out.size(),
          " values but must hold ", area(positions.shape()));
  require(options.bands == Bands::luminance || pattern.bands == image.bands, "template has ",
          pattern.bands, " channels but must have the image's ", image.bands);
  if (options.mask) {
    match_masked(image, pattern, *options.mask, options.bands, out.data());
    return;
  }

  std::vector<Image<T>> kernels;
  kernels.push_back(unit_template<T>(pattern, options.bands));
  const FilterBank<T> bank(std::move(kernels));
  coefficients_into(RowReader<T>(image, options.bands), bank, {bank[0]}, positions, out.data());
}

template void match_template(const ImageView&, const ImageView&, std::span<float>,
                             const MatchOptions&);
template void match_template(const ImageView&, const ImageView&, std::span<double>,
                             const MatchOptions&);

}  // namespace corrfilt
