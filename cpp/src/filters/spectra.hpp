#pragma once

#include <complex>
#include <corrfilt/image.hpp>

#include "core/buffer.hpp"
#include "core/fft.hpp"
#include "core/geometry.hpp"

namespace corrfilt::filters {

using Complex = std::complex<double>;

/// std::norm() goes by way of a square root.
inline double power_of(Complex value) {
  return value.real() * value.real() + value.imag() * value.imag();
}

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

  /// The spectrum must be aligned like a Buffer. It is padded with zeros to stride().
  template <Real T>
  void forward(const T* plane, Complex* spectrum) const;

  /// The half spectrum of each band, stride() apart.
  template <Real T>
  [[nodiscard]] Buffer<Complex> spectra_of(const Image<T>& image) const {
    Buffer<Complex> spectra(image.bands() * stride());
    for (Index band = 0; band < image.bands(); ++band)
      forward(image.row(0, band), &spectra[band * stride()]);
    return spectra;
  }

  template <Real T>
  [[nodiscard]] Image<T> image_of(const Complex* spectra, Index bands) const {
    Image<T> image(shape_, bands);
    for (Index band = 0; band < bands; ++band)
      backward(spectra + band * stride(), image.row(0, band));
    return image;
  }

 private:
  /// Divides by the number of pixels, and so undoes forward().
  template <Real T>
  void backward(const Complex* spectrum, T* plane) const;

  [[nodiscard]] Index row_pairs() const { return ceil_div(shape_.rows, 2); }

  Shape shape_;
  Index row_distance_;
  Fft<double> rows_forward_;
  Fft<double> columns_forward_;
};

}  // namespace corrfilt::filters
