#include "correlation/filter_bank.hpp"

#include <utility>

#include "core/geometry.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "correlation/kernels.hpp"

namespace corrfilt {
namespace {

constexpr std::size_t most_recent_spectra = 32;
constexpr Index most_recent_values = Index{8} << 20;

}  // namespace

template <Real T>
FilterSpectra<T>::FilterSpectra(const std::vector<Image<T>>& kernels, Shape transform)
    : transform_(transform),
      lines_(is_block(transform) ? transform.rows : transform.columns),
      length_(area(transform) / lines_),
      size_(std::ssize(kernels)),
      channels_(kernels.front().bands()),
      values_(start(size_ * channels_, 0)) {
  const Index planes = size_ * channels_;
  parallel_for(planes, 0.5 * static_cast<double>(planes * area(transform)), [&](Index plane) {
    transform_plane(kernels[plane / channels_], plane % channels_, plane);
  });
}

template <Real T>
void FilterSpectra<T>::transform_plane(const Image<T>& kernel, Index channel, Index plane) {
  // A block's kernel is transposed, so that here lines are always columns.
  const bool turned = is_block(transform_);
  const Shape shape = turned ? Shape{kernel.columns(), kernel.rows()} : kernel.shape();
  const Shape steps = turned ? Shape{1, kernel.columns()} : Shape{kernel.columns(), 1};
  const Index height = length_;
  const Index width = lines_;
  const Index row_stride = complex_stride(width);
  const Index column_stride = complex_stride(height);
  const Index rows = round_up(shape.rows, fft_batch);
  const T scale = 1 / static_cast<T>(area(transform_));

  Buffer<T> row_spectra(rows * row_stride);
  const Fft<T> along_rows = row_transform<T>(FftKind::forward, width);
  parallel_for(rows / fft_batch, 0.7 * static_cast<double>(rows * width), [&](Index batch) {
    Buffer<T> lines(fft_batch * row_stride, 0);
    const Index top = batch * fft_batch;
    for (Index y = top; y < std::min(top + fft_batch, shape.rows); ++y) {
      const T* values = kernel.row(0, channel) + y * steps.rows;
      T* line = &lines[(y - top) * row_stride];
      for (Index x = 0; x < shape.columns; ++x) line[2 * x] = values[x * steps.columns] * scale;
    }
    along_rows(lines.data(), &row_spectra[top * row_stride]);
  });

  const Fft<T> along_columns = row_transform<T>(FftKind::forward, height);
  const Partition strips(whole({1, stored_lines()}), {1, 4 * fft_batch});
  parallel_for(strips.size(), 0.3 * static_cast<double>(area(transform_)), [&](Index strip) {
    Buffer<T> lines(fft_batch * column_stride, 0);
    for (Index x = strips[strip].left; x < strips[strip].right(); x += fft_batch) {
      kernels<CorrelationKernels<T>>().transpose(&row_spectra[2 * x], row_stride / 2, rows,
                                                 fft_batch, lines.data(), column_stride / 2);
      along_columns(lines.data(), &values_[start(plane, x)]);
      for (Index i = 0; i < fft_batch; ++i) {
        T* column = &values_[start(plane, x + i)];
        std::copy_n(column, 2, column + 2 * height);
      }
    }
  });
}

template <Real T>
void FilterSpectra<T>::multiply(Index filter, const Part& part, T* out) const {
  const Index stride = complex_stride(length_);
  const auto multiply_lines = [&](Index first, Index end, bool mirrored) {
    if (first >= end) return;
    const Index offset = (first - part.line) * stride;
    kernels<CorrelationKernels<T>>().multiply(
        {.spectrum = part.values + offset,
         .spectrum_stride = part.channel_stride,
         .filter =
             &values_[start(filter * channels_ + part.channel, mirrored ? lines_ - first : first)],
         .filter_stride = start(1, 0),
         .channels = part.channels,
         .lines = end - first,
         .length = length_,
         .line_stride = stride,
         .mirrored = mirrored,
         .add = part.channel > 0},
        out + offset);
  };
  const Index end = part.line + part.lines;
  const Index first_mirrored = std::clamp(lines_ / 2 + 1, part.line, end);
  multiply_lines(part.line, first_mirrored, false);
  multiply_lines(first_mirrored, end, true);
}

template <Real T>
FilterBank<T>::FilterBank(std::vector<Image<T>> kernels, SpectraUse use)
    : kernels_(std::move(kernels)), reused_(use == SpectraUse::kept) {
  for (const Image<T>& kernel : kernels_) {
    window_ = {std::max(window_.rows, kernel.rows()), std::max(window_.columns, kernel.columns())};
    for (Index channel = 0; channel < channels(); ++channel) {
      totals_.push_back(sum(kernel.row(0, channel), area(kernel.shape())));
    }
  }
}

template <Real T>
std::shared_ptr<const FilterSpectra<T>> FilterBank<T>::spectra(Shape transform) const {
  if (!reused_) return std::make_shared<const FilterSpectra<T>>(kernels_, transform);
  {
    const auto lock = lock_shared_state();
    const auto known = std::ranges::find(recent_, transform, &FilterSpectra<T>::transform);
    if (known != recent_.end()) {
      std::rotate(recent_.begin(), known, known + 1);
      return recent_.front();
    }
  }
  auto fresh = std::make_shared<const FilterSpectra<T>>(kernels_, transform);
  const auto lock = lock_shared_state();
  recent_.insert(recent_.begin(), fresh);
  std::size_t kept = 1;
  for (Index values = 0; kept < std::min(recent_.size(), most_recent_spectra); ++kept) {
    values += area(recent_[kept]->transform()) * size() * channels();
    if (values > most_recent_values) break;
  }
  recent_.resize(kept);
  return fresh;
}

template class FilterSpectra<float>;
template class FilterSpectra<double>;
template class FilterBank<float>;
template class FilterBank<double>;

}  // namespace corrfilt
