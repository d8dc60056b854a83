#include "filters/spectra.hpp"

namespace corrfilt::filters {
namespace {

double* parts_of(Complex* values) { return reinterpret_cast<double*>(values); }

}  // namespace

// Two rows ride as the real and imaginary parts of one, since FFTW's real transforms are not
// vectorised at short lengths. A last row that has no partner rides with itself.

HalfTransform::HalfTransform(Shape shape)
    : shape_(shape),
      row_distance_(half_columns() | 1),  // Odd, so that a column does not crowd one cache set.
      rows_forward_(
          {FftKind::forward, shape.columns, row_pairs(), 1, shape.columns, 1, shape.columns}),
      columns_forward_(
          {FftKind::forward, shape.rows, half_columns(), row_distance_, 1, 1, shape.rows}) {}

HalfTransform::Place HalfTransform::place(Index row, Index column) const {
  const bool conjugate = wrap(column, shape_.columns) >= half_columns();
  const Index sign = conjugate ? -1 : 1;
  return {wrap(sign * column, shape_.columns) * shape_.rows + wrap(sign * row, shape_.rows),
          conjugate};
}

template <Real T>
void HalfTransform::forward(const T* plane, Complex* spectrum) const {
  const auto [height, width] = shape_;
  Buffer<Complex> rows(2 * row_pairs() * row_distance_);
  Buffer<Complex> pairs(row_pairs() * width);
  for (Index pair = 0; pair < row_pairs(); ++pair) {
    const T* upper = plane + 2 * pair * width;
    const T* lower = 2 * pair + 1 < height ? upper + width : upper;
    double* out = parts_of(&rows[pair * width]);
    for (Index x = 0; x < width; ++x) {
      out[2 * x] = 0.5 * upper[x];
      out[2 * x + 1] = 0.5 * lower[x];
    }
  }
  rows_forward_(parts_of(rows.data()), parts_of(pairs.data()));
  for (Index pair = 0; pair < row_pairs(); ++pair) {
    const Complex* both = &pairs[pair * width];
    Complex* upper = &rows[2 * pair * row_distance_];
    Complex* lower = upper + row_distance_;
    upper[0] = 2 * both[0].real();
    lower[0] = 2 * both[0].imag();
    for (Index x = 1; x <= width / 2; ++x) {
      const Complex a = both[x];
      const Complex b = both[width - x];
      upper[x] = {a.real() + b.real(), a.imag() - b.imag()};
      lower[x] = {a.imag() + b.imag(), b.real() - a.real()};
    }
  }
  columns_forward_(parts_of(rows.data()), parts_of(spectrum));
  std::fill(spectrum + bins(), spectrum + stride(), 0);
}

template <Real T>
void HalfTransform::backward(const Complex* spectrum, T* plane) const {
  const auto [height, width] = shape_;
  Buffer<Complex> rows(2 * row_pairs() * row_distance_);
  Buffer<Complex> pairs(row_pairs() * width);
  Fft<double>({FftKind::backward, height, half_columns(), 1, height, row_distance_, 1})(
      reinterpret_cast<const double*>(spectrum), parts_of(rows.data()));
  for (Index pair = 0; pair < row_pairs(); ++pair) {
    const Complex* upper = &rows[2 * pair * row_distance_];
    const Complex* lower = 2 * pair + 1 < height ? upper + row_distance_ : upper;
    Complex* both = &pairs[pair * width];
    for (Index x = 1; 2 * x < width; ++x) {
      const Complex a = upper[x];
      const Complex b = lower[x];
      both[x] = {a.real() - b.imag(), a.imag() + b.real()};
      both[width - x] = {a.real() + b.imag(), b.real() - a.imag()};
    }
    for (const Index x : {Index{0}, width % 2 == 0 ? width / 2 : 0})
      both[x] = {upper[x].real(), lower[x].real()};
  }
  Fft<double>({FftKind::backward, width, row_pairs(), 1, width, 1, width})(parts_of(pairs.data()),
                                                                           parts_of(rows.data()));
  const double scale = 1 / static_cast<double>(area(shape_));
  for (Index y = 0; y < height; ++y) {
    const double* values = parts_of(&rows[y / 2 * width]) + y % 2;
    for (Index x = 0; x < width; ++x) plane[y * width + x] = static_cast<T>(values[2 * x] * scale);
  }
}

template void HalfTransform::forward(const float*, Complex*) const;
template void HalfTransform::forward(const double*, Complex*) const;
template void HalfTransform::backward(const Complex*, float*) const;
template void HalfTransform::backward(const Complex*, double*) const;

}  // namespace corrfilt::filters
