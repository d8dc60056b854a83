#include "correlation/block_pair.hpp"

namespace corrfilt {
namespace {

/// Bands of equal height, so that the last transform has no idle rows.
Shape even_step(Shape block, Shape positions, Shape window) {
  const Shape most = block_step(block, window);
  return {Partition::even(whole(positions), most)[0].rows, most.columns};
}

}  // namespace

template <Real T>
BlockPair<T>::Transforms::Transforms(Shape block, Shape positions, Shape window)
    : shape(block),
      step(even_step(block, positions, window)),
      wide_stride(complex_stride(
          round_up((ceil_div(positions.columns, step.columns) - 1) * step.columns + block.columns,
                   row_padding))),
      down_forward(columns_to_rows<T>(FftKind::forward, block.rows, row_padding, wide_stride,
                                      complex_stride(block.rows))),
      across_forward(columns_to_rows<T>(FftKind::forward, block.columns, block.rows,
                                        complex_stride(block.rows), complex_stride(block.columns))),
      down_backward(columns_to_rows<T>(FftKind::backward, block.rows, block.columns,
                                       complex_stride(block.columns), complex_stride(block.rows))),
      across_backward(columns_to_rows<T>(FftKind::backward, block.columns, round_up(step.rows, 4),
                                         complex_stride(block.rows), wide_stride)) {}

template <Real T>
BlockPair<T>::BlockPair(PairedRows<T>& rows, const Transforms& transforms,
                        const FilterSpectra<T>& filters)
    : rows_(rows),
      transforms_(transforms),
      filters_(filters),
      blocks_{ceil_div(rows.positions().rows, transforms.step.rows),
              ceil_div(rows.positions().columns, transforms.step.columns)},
      spectrum_size_(transforms.shape.rows * complex_stride(transforms.shape.columns)),
      kept_channels_(filters.size() > 1 ? rows.channels() : 1),
      kept_(area(blocks_) * kept_channels_ * spectrum_size_),
      columns_(transforms.wide_stride / 2 * complex_stride(transforms.shape.rows)),
      spectrum_(spectrum_size_) {
  const Index stride = transforms.wide_stride;
  const Index height = (blocks_.rows - 1) * transforms.step.rows + transforms.shape.rows;
  wide_ = Buffer<T>(height * stride);
  std::fill(wide_.data() + rows.pixels().rows * stride, wide_.data() + height * stride, T{0});
  for (Index channel = 0; channel < rows.channels(); ++channel) {
    for (Index band = 0, y = 0; band < blocks_.rows; ++band) {
      const Index end = band * transforms.step.rows + transforms.shape.rows;
      for (; y < std::min(end, rows.pixels().rows); ++y) rows.read(channel, y, &wide_[y * stride]);
      transform_band(channel, band);
    }
  }
  rows.record_extents();
}

template <Real T>
void BlockPair<T>::transform_band(Index channel, Index band) {
  const auto [height, width] = transforms_.shape;
  const Index stride = complex_stride(height);
  const T* pixels = &wide_[band * transforms_.step.rows * transforms_.wide_stride];
  for (Index block = 0, x = 0; block < blocks_.columns; ++block) {
    const Index left = block * transforms_.step.columns;
    for (; x < left + width; x += row_padding) {
      if (x < rows_.pixels().columns) {
        transforms_.down_forward(pixels + 2 * x, &columns_[x * stride]);
      } else {
        std::fill_n(&columns_[x * stride], row_padding * stride, T{0});
      }
    }
    const bool is_kept = filters_.size() > 1;
    T* spectrum = is_kept ? kept(band, block) + channel * spectrum_size_ : spectrum_.data();
    transforms_.across_forward(&columns_[left * stride], spectrum);
    if (is_kept) continue;
    filters_.multiply(0, {.values = spectrum, .channel = channel, .lines = height},
                      kept(band, block));
  }
}

template <Real T>
void BlockPair<T>::correlate(Index filter, const typename PairedRows<T>::Outlets& outlets) {
  const Shape step = transforms_.step;
  for (Index band = 0; band < blocks_.rows; ++band) {
    for (Index block = 0; block < blocks_.columns; ++block) {
      const T* products = kept(band, block);
      if (filters_.size() > 1) {
        filters_.multiply(filter,
                          {.values = products,
                           .channels = rows_.channels(),
                           .channel_stride = spectrum_size_,
                           .lines = transforms_.shape.rows},
                          spectrum_.data());
        products = spectrum_.data();
      }
      transforms_.down_backward(products, columns_.data());
      // What wraps around at its right end, the next block overwrites.
      transforms_.across_backward(columns_.data(), &wide_[2 * block * step.columns]);
    }
    const Index top = band * step.rows;
    for (Index y = top; y < std::min(top + step.rows, rows_.positions().rows); ++y)
      rows_.deliver(y, &wide_[(y - top) * transforms_.wide_stride], outlets);
  }
}

template class BlockPair<float>;
template class BlockPair<double>;

}  // namespace corrfilt
