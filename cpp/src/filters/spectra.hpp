#pragma once

#include <complex>
#include <corrfilt/image.hpp>

#include "core/fft.hpp"

namespace corrfilt::filters {

using Complex = std::complex<double>;

/// Unscaled transforms between real planes of one shape and their half spectra: columns 0 to
/// columns / 2 of the full spectrum, stored column after column.
class HalfTransform {
 public:
  explicit HalfTransform(Shape shape);

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] Index half_columns() const { return shape_.columns / 2 + 1; }
  [[nodiscard]] Index bins() const { return half_columns() * shape_.rows; }
  /// The bins rounded up, so that spectra stored this far apart stay aligned.
  [[nodiscard]] Index stride() const { return (bins() + 3) / 4 * 4; }

  /// How many bins of the full spectrum this one stands for: itself, and perhaps its mirror image.
  [[nodiscard]] double multiplicity(Index bin) const {
    const Index column = bin / shape_.rows;
    return column == 0 || 2 * column == shape_.columns ? 1 : 2;
  }

  struct Place {
    Index bin;
    bool conjugate;
  };
  /// Where any frequency of the periodic full spectrum is found.
  [[nodiscard]] Place place(Index row, Index column) const;

  /// Both arrays must be aligned like a Buffer.
  void forward(const double* plane, Complex* spectrum) const;
  /// Divides by the number of pixels, and so undoes forward().
  void backward(const Complex* spectrum, double* plane) const;

 private:
  Shape shape_;
  Index row_distance_;
  Fft<double> rows_forward_;
  Fft<double> columns_forward_;
};

}  // namespace corrfilt::filters
