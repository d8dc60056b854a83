#include "correlation/masked_match.hpp"

#include <corrfilt/correlation.hpp>

#include "core/errors.hpp"
#include "core/threads.hpp"
#include "correlation/mask_kernels.hpp"
#include "correlation/quiet_windows.hpp"
#include "correlation/scan.hpp"
#include "image/standardize.hpp"

namespace corrfilt {
namespace {

/// The mask, scaled to a sum of 1.
Image<double> read_weights(const ImageView& mask, Shape shape) {
  require_pixels(mask, "mask");
  require(mask.shape() == shape && mask.bands == 1, "mask is ", mask.shape(), " x ", mask.bands,
          " but must be ", shape, " like the template, with one band");
  Image<double> weights = RowReader<double>(mask, Bands::luminance).copy();
  require(all_finite(weights) && std::ranges::min(weights.pixels()) >= 0,
          "mask holds a negative or non-finite weight but must not");
  const double total = sum(weights.row(0), area(shape));
  require(total > 0, "mask is all zero but must select some pixels");
  for (double& weight : weights.pixels()) weight /= total;
  return weights;
}

/// The kernel whose correlation with a window is their weighted covariance, over the pattern's
/// weighted deviation.
Image<double> covariance_kernel(const ImageView& pattern, Bands bands,
                                const Image<double>& weights) {
  Image<double> kernel = RowReader<double>(pattern, bands).copy();
  const Index count = area(kernel.shape());
  const double* weight = weights.row(0);
  const Index heaviest = std::max_element(weight, weight + count) - weight;
  for (Index band = 0; band < kernel.bands(); ++band) {
    double* values = kernel.row(0, band);
    const double inside = values[heaviest];
    for (Index i = 0; i < count; ++i) values[i] = weight[i] > 0 ? values[i] : inside;
  }
  require(all_finite(kernel), "template holds NaN or infinity under the mask but must be finite");
  require(standardize(kernel), "template is flat under the mask but must vary");

  double variance = 0;
  for (Index band = 0; band < kernel.bands(); ++band) {
    double* values = kernel.row(0, band);
    const double mean = dot(values, weight, count);
    for (Index i = 0; i < count; ++i) {
      variance += weight[i] * (values[i] - mean) * (values[i] - mean);
      values[i] = weight[i] * (values[i] - mean);
    }
  }
  for (double& value : kernel.pixels()) value /= std::sqrt(variance);
  return kernel;
}

/// The covariance kernel, then for each channel a kernel that gives its weighted mean.
std::vector<Image<double>> linear_kernels(Image<double> covariance, const Image<double>& weights) {
  const Index channels = covariance.bands();
  std::vector<Image<double>> kernels = {std::move(covariance)};
  for (Index channel = 0; channel < channels; ++channel) {
    kernels.emplace_back(weights.shape(), channels, 0.0);
    std::ranges::copy(weights.pixels(), kernels.back().row(0, channel));
  }
  return kernels;
}

/// A tile's deviations from its level, scaled to a magnitude near 1, and their squares.
struct Deviations {
  explicit Deviations(Tile<double>& tile)
      : shape{tile.pixels().rows, tile.row_length()},
        values(area(shape) * tile.channels()),
        squares(area(shape), 0) {
    Extent<double> extent{};
    for (Index line = 0; line < tile.channels() * shape.rows; ++line) {
      const Index channel = line / shape.rows;
      double* row = &values[line * shape.columns];
      kernels<CorrelationKernels<double>>().centre(tile.row(channel, line % shape.rows, row),
                                                   tile.level(channel), shape.columns, row, extent);
    }
    tile.record(extent);
    const double scale = unit_scale(tile.magnitude);
    for (Index channel = 0; channel < tile.channels(); ++channel) {
      double* plane = &values[channel * area(shape)];
      for (Index i = 0; i < area(shape); ++i) {
        plane[i] *= scale;
        squares[i] += plane[i] * plane[i];
      }
    }
  }

  [[nodiscard]] RowReader<double> reader(const Buffer<double>& planes, Index channels) const {
    ImageView view(planes.data(), shape.rows, shape.columns);
    view.bands = channels;
    view.band_stride = shape.rows * view.row_stride;
    return {view, Bands::separate};
  }

  Shape shape;
  Buffer<double> values;
  Buffer<double> squares;
};

Image<double> support_of(Image<double> weights) {
  for (double& weight : weights.pixels()) weight = weight > 0 ? 1 : 0;
  return weights;
}

class MaskedMatcher {
 public:
  MaskedMatcher(const ImageView& pattern, Bands bands, const Image<double>& weights)
      : linear_(linear_kernels(covariance_kernel(pattern, bands, weights), weights),
                SpectraUse::kept),
        weights_({weights}, SpectraUse::kept),
        support_({support_of(weights)}, SpectraUse::kept) {}

  /// Writes the coefficients at the positions in `block`, with rows `stride` apart.
  template <Real T>
  void match(const RowReader<double>& image, const Rect& block, T* out, Index stride) const {
    Tile<double> tile(image, block, weights_.window(), Outside::level, TileLevel::typical);
    const Deviations deviations(tile);
    const Rect positions = whole(block.shape());
    const Index size = area(block.shape());
    Buffer<double> covariances(linear_.size() * size);
    Buffer<double> variances(size);
    correlate_into(deviations.reader(deviations.values, tile.channels()), linear_, positions,
                   covariances.data());
    correlate_into(deviations.reader(deviations.squares, 1), weights_, positions, variances.data());
    for (Index channel = 0; channel < tile.channels(); ++channel) {
      const double* means = &covariances[(channel + 1) * size];
      for (Index i = 0; i < size; ++i) variances[i] -= means[i] * means[i];
    }
    ExactWindows<double> exact(tile, weights_.window());
    if (tile.has_gaps) mark_gaps(tile, exact, variances.data());

    QuietWindows<double> quiet(
        tile, exact, linear_[0], &weights_[0],
        [this](const Image<double>& pixels, const Rect& again, double* scores) {
          match(RowReader<double>(pixels, Bands::separate), again, scores, again.columns);
        });
    for (Index y = 0; y < block.rows; ++y) {
      const double* variance = &variances[y * block.columns];
      double* scores = &covariances[y * block.columns];
      if (kernels<MaskKernels>().divide_by_roots(variance, quiet_variance<double>, block.columns,
                                                 scores)) {
        for (Index x = 0; x < block.columns; ++x) {
          if (variance[x] < quiet_variance<double>) scores[x] = quiet.coefficient(y, x);
        }
      }
      std::transform(scores, scores + block.columns, out + y * stride,
                     [](double score) { return static_cast<T>(score); });
    }
  }

 private:
  /// Puts NaN where no-data lies under the mask.
  void mark_gaps(const Tile<double>& tile, ExactWindows<double>& exact, double* values) const {
    Image<double> gaps(tile.pixels());
    for (Index y = 0; y < gaps.rows(); ++y) {
      for (Index x = 0; x < gaps.columns(); ++x) gaps(y, x) = exact.is_gap(y, x) ? 1 : 0;
    }
    const Shape shape = tile.positions().shape();
    Buffer<double> counts(area(shape));
    correlate_into(RowReader<double>(gaps, Bands::separate), support_, whole(shape), counts.data());
    for (Index i = 0; i < area(shape); ++i) {
      if (counts[i] > 0.5) values[i] = std::numeric_limits<double>::quiet_NaN();
    }
  }

  FilterBank<double> linear_;
  FilterBank<double> weights_;
  FilterBank<double> support_;
};

}  // namespace

template <Real T>
void match_masked(const ImageView& image, const ImageView& pattern, const ImageView& mask,
                  Bands bands, T* out) {
  const Shape window = pattern.shape();
  const MaskedMatcher matcher(pattern, bands, read_weights(mask, window));
  const RowReader<double> reader(image, bands);
  const Shape shape = match_shape(image.shape(), window);
  const Partition blocks = Partition::even(
      whole(shape),
      {std::max<Index>(256, 2 * window.rows), std::max<Index>(512, 2 * window.columns)});
  parallel_for(blocks.size(), [&](Index index) {
    const Rect block = blocks[index];
    matcher.match(reader, block, out + block.top * shape.columns + block.left, shape.columns);
  });
}

template void match_masked(const ImageView&, const ImageView&, const ImageView&, Bands, float*);
template void match_masked(const ImageView&, const ImageView&, const ImageView&, Bands, double*);

}  // namespace corrfilt
