#include <corrfilt/correlation.hpp>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "correlation/scan.hpp"

namespace corrfilt {

Rect positions_for(Shape image, Shape kernel, Mode mode) {
  require(!whole(image).empty(), "image is empty (", image, ") but must have pixels");
  require(!whole(kernel).empty(), "kernel is empty (", kernel, ") but must have pixels");
  if (mode == Mode::same) return whole(image).moved(-(kernel.rows / 2), -(kernel.columns / 2));
  if (mode == Mode::full)
    return covered(whole(image), kernel).moved(1 - kernel.rows, 1 - kernel.columns);
  require(fits(kernel, image), "kernel is ", kernel, " but image is ", image,
          "; in mode 'valid' the kernel must fit inside the image");
  return {0, 0, image.rows - kernel.rows + 1, image.columns - kernel.columns + 1};
}

Shape correlation_shape(Shape image, Shape kernel, Mode mode) {
  return positions_for(image, kernel, mode).shape();
}

template <Real T>
void correlate(const ImageView& image, std::span<const ImageView> kernels, std::span<T> out,
               const CorrelateOptions& options) {
  require_pixels(image, "image");
  require(!kernels.empty(), "there are no kernels but there must be at least one");
  const Shape shape = kernels.front().shape();
  const Rect positions = positions_for(image.shape(), shape, options.mode);
  const Index size = std::ssize(kernels) * area(positions.shape());
  require(std::ssize(out) == size, "out holds ", out.size(), " values but must hold ", size);

  const RowReader<T> reader(image, options.bands);
  std::vector<Image<T>> copies;
  for (const ImageView& kernel : kernels) {
    require_pixels(kernel, "kernel");
    require(kernel.shape() == shape, "kernel ", copies.size(), " is ", kernel.shape(),
            " but must be ", shape, " like the first");
    const Image<T>& copy = copies.emplace_back(RowReader<T>(kernel, options.bands).copy());
    require(copy.bands() == reader.channels(), "kernel has ", copy.bands(),
            " channels but must have the image's ", reader.channels());
    require(all_finite(copy), "kernel holds NaN or infinity but must be finite");
  }
  correlate_into(reader, FilterBank<T>(std::move(copies)), positions, out.data());
}

template void correlate(const ImageView&, std::span<const ImageView>, std::span<float>,
                        const CorrelateOptions&);
template void correlate(const ImageView&, std::span<const ImageView>, std::span<double>,
                        const CorrelateOptions&);

}  // namespace corrfilt
