#include "features/gradients.hpp"

#include <array>
#include <cmath>

#include "core/threads.hpp"
#include "image/resampling.hpp"

namespace corrfilt {
namespace {

constexpr Index surround_taps = 2 * surround_radius + 1;

}  // namespace

bool is_gradient_cell(Index cell) {
  return cell >= 1 && cell <= largest_cell && cell % pool_of(cell) == 0;
}

Shape cell_grid(Shape image, Index cell) {
  return {ceil_div(image.rows, cell), ceil_div(image.columns, cell)};
}

Index gradient_channels(Index image_channels, Index cell) {
  return orientations_in(cell) + (image_channels > 1 ? image_channels : 0);
}

GradientMap::GradientMap(const RowReader<float>& image, Index cell, const Rect& cells)
    : cell_(cell),
      wanted_(cells),
      computed_(intersection(cells.grown(surround_radius), whole(cell_grid(image.shape(), cell)))),
      orientations_(orientations_in(cell)),
      channels_(gradient_channels(image.channels(), cell)),
      planes_(2 * channels_ - orientations_ + 1),
      stride_(round_up(computed_.columns, row_padding)),
      values_(start(0, computed_.bottom())) {
  // Each strip starts a row early, so there are no more strips than threads can use.
  const Index strips = std::min(ceil_div(computed_.rows, 8), available_threads());
  const Shape strip = {ceil_div(computed_.rows, strips), computed_.columns};
  const auto count = static_cast<double>(area(computed_.shape()));
  const Partition computed = Partition::even(computed_, strip);
  parallel_for(computed.size(), gradient_cost(cell) * count, [&](Index index) {
    pool_edges(image, computed[index]);
    if (image.channels() > 1) pool_colours(image, computed[index]);
  });
  const Partition wanted = Partition::even(wanted_, strip);
  parallel_for(wanted.size(), 1.5 * count, [&](Index index) { normalize(wanted[index]); });
}

ImageView GradientMap::view() const {
  ImageView view(&values_[start(0, wanted_.top) + wanted_.left - computed_.left], wanted_.rows,
                 wanted_.columns, 1, planes_ * stride_ * Index{sizeof(float)});
  view.bands = channels_;
  view.band_stride = stride_ * Index{sizeof(float)};
  return view;
}

void GradientMap::pool_edges(const RowReader<float>& image, const Rect& strip) {
  const Index pool = pool_of(cell_);
  const PoolingKernels& table = kernels<FeatureKernels>().pooling[pool - 1];
  const Index bands = image.channels();
  // Pixels run from the centre of the cell before the first to that of the cell after the last.
  const auto centre = [&](Index cell) { return cell * pool + pool / 2; };
  const Index count = round_up((strip.columns + 1) * pool, row_padding);
  const Index stride = (stride_ + row_padding) * pool;
  const Index line_length = count + row_padding;
  const Index ring = pool + 2;
  ShrunkRows pixels(image, cell_ / pool, centre(strip.left - 1) - 1, count + 2);
  Buffer<float> lines(bands * ring * line_length);
  Buffer<const float*> band_rows(bands * ring);
  Buffer<float> pending(bands * orientations_ * stride, 0);
  Buffer<float> finished(orientations_ * stride, 0);
  Buffer<float> totals(stride_ + 2 * row_padding);

  const Index first = centre(strip.top - 1) - 1;
  Index fetched = first;
  for (Index y = strip.top - 1; y < strip.bottom(); ++y) {
    for (Index band = 0; band < bands; ++band) {
      const float** rows = &band_rows[band * ring];
      // The last two rows of a step are the first two of the next.
      const Index known = fetched - (centre(y) - 1);
      std::copy_n(rows + pool, known, rows);
      for (Index i = known; i < ring; ++i) {
        const Index line = centre(y) - 1 + i;
        rows[i] =
            pixels.view(band, line, &lines[(band * ring + (line - first) % ring) * line_length]);
      }
      table.pool_down(rows, count, stride, band > 0, &pending[band * orientations_ * stride],
                      finished.data());
    }
    fetched = centre(y) - 1 + ring;
    if (y < strip.top) continue;
    table.pool_across(finished.data(), stride, stride_, row(0, y), stride_, &totals[row_padding]);
    blur_across(totals.data(), row(channels_, y));
  }
}

void GradientMap::pool_colours(const RowReader<float>& image, const Rect& strip) {
  const Index bands = image.channels();
  ShrunkRows pixels(image, cell_, strip.left, strip.columns);
  Buffer<float> grey(strip.columns);
  Buffer<float> padded(stride_ + 2 * row_padding);
  for (Index y = strip.top; y < strip.bottom(); ++y) {
    for (Index band = 0; band < bands; ++band) pixels.read(band, y, row(orientations_ + band, y));
    // Going by way of the first band makes grey exactly colourless.
    for (Index band = bands - 1; band >= 0; --band) {
      float* colour = row(orientations_ + band, y);
      const float* first = row(orientations_, y);
      for (Index x = 0; x < strip.columns; ++x) {
        colour[x] -= first[x];
        grey[x] = (band == bands - 1 ? 0 : grey[x]) + colour[x] / static_cast<float>(bands);
      }
    }
    for (Index band = 0; band < bands; ++band) {
      float* colour = row(orientations_ + band, y);
      for (Index x = 0; x < strip.columns; ++x) padded[row_padding + x] = colour[x] -= grey[x];
      blur_across(padded.data(), row(channels_ + 1 + band, y));
    }
  }
}

void GradientMap::blur_across(float* padded, float* out) const {
  const Index count = computed_.columns;
  float* values = padded + row_padding;
  std::fill(values - surround_radius, values, values[0]);
  std::fill(values + count, values + stride_ + surround_radius, values[count - 1]);
  std::array<const float*, surround_taps> starts{};
  for (Index i = 0; i < surround_taps; ++i) starts[i] = values + i - surround_radius;
  kernels<ResamplingKernels>().blend_rows(starts.data(), surround_weights, surround_taps, stride_,
                                          out);
}

void GradientMap::blur_down(Index plane, Index y, float* out) {
  std::array<const float*, surround_taps> starts{};
  for (Index i = 0; i < surround_taps; ++i) {
    starts[i] =
        row(plane, std::clamp(y + i - surround_radius, computed_.top, computed_.bottom() - 1));
  }
  kernels<ResamplingKernels>().blend_rows(starts.data(), surround_weights, surround_taps, stride_,
                                          out);
}

void GradientMap::normalize(const Rect& strip) {
  Buffer<float> surround(stride_);
  Buffer<float> local_colour(stride_);
  for (Index y = strip.top; y < strip.bottom(); ++y) {
    blur_down(channels_, y, surround.data());
    kernels<FeatureKernels>().pooling[pool_of(cell_) - 1].normalize(surround.data(), stride_,
                                                                    row(0, y), stride_);
    for (Index channel = orientations_; channel < channels_; ++channel) {
      blur_down(channels_ + 1 + channel - orientations_, y, local_colour.data());
      float* colour = row(channel, y);
      for (Index x = 0; x < computed_.columns; ++x) {
        const float contrast = colour[x] - local_colour[x];
        const float scale = std::abs(contrast) + surround[x];
        colour[x] = surround[x] == 0 ? 0 : contrast / scale;
      }
    }
  }
}

}  // namespace corrfilt
