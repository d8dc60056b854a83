#include "filters/spectra.hpp"

namespace corrfilt::filters {

HalfTransform::HalfTransform(Shape shape)
    : shape_(shape),
      row_distance_(half_columns() | 1),  // Odd, so that a column does not crowd one cache set.
      rows_forward_(
          {FftKind::real_forward, shape.columns, shape.rows, 1, shape.columns, 1, row_distance_}),
      columns_forward_(
          {FftKind::forward, shape.rows, half_columns(), row_distance_, 1, 1, shape.rows}) {}

HalfTransform::Place HalfTransform::place(Index row, Index column) const {
  const bool conjugate = wrap(column, shape_.columns) >= half_columns();
  const Index sign = conjugate ? -1 : 1;
  return {wrap(sign * column, shape_.columns) * shape_.rows + wrap(sign * row, shape_.rows),
          conjugate};
}

void HalfTransform::forward(const double* plane, Complex* spectrum) const {
  Buffer<double> rows(2 * shape_.rows * row_distance_);
  rows_forward_(plane, rows.data());
  columns_forward_(rows.data(), reinterpret_cast<double*>(spectrum));
  std::fill(spectrum + bins(), spectrum + stride(), 0);
}

template <Real T>
void HalfTransform::backward(const Complex* spectrum, T* plane) const {
  const auto [height, width] = shape_;
  Buffer<double> rows(2 * height * row_distance_);
  Buffer<double> values(area(shape_));
  Fft<double>({FftKind::backward, height, half_columns(), 1, height, row_distance_, 1})(
      reinterpret_cast<const double*>(spectrum), rows.data());
  Fft<double>({FftKind::real_backward, width, height, 1, row_distance_, 1, width})(rows.data(),
                                                                                   values.data());
  const double scale = 1 / static_cast<double>(area(shape_));
  for (Index i = 0; i < area(shape_); ++i) plane[i] = static_cast<T>(values[i] * scale);
}

template void HalfTransform::backward(const Complex*, float*) const;
template void HalfTransform::backward(const Complex*, double*) const;

}  // namespace corrfilt::filters
