#pragma once

#include <algorithm>
#include <corrfilt/image.hpp>
#include <type_traits>
#include <utility>

#include "core/buffer.hpp"
#include "core/dispatch.hpp"
#include "core/geometry.hpp"

namespace corrfilt {

/// Numbers that someone else owns. One of the two steps is 1.
template <class T>
struct MatrixSpan {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index row_step = columns;
  Index column_step = 1;

  T& operator()(Index i, Index j) const { return data[i * row_step + j * column_step]; }
  [[nodiscard]] T* row(Index i) const { return data + i * row_step; }
  [[nodiscard]] MatrixSpan transposed() const {
    return {data, columns, rows, column_step, row_step};
  }
  [[nodiscard]] MatrixSpan some_rows(Index first, Index count) const {
    return {row(first), count, columns, row_step, column_step};
  }
  [[nodiscard]] MatrixSpan some_columns(Index first, Index count) const {
    return {data + first * column_step, rows, count, row_step, column_step};
  }
  [[nodiscard]] MatrixSpan part(const Rect& place) const {
    return some_rows(place.top, place.rows).some_columns(place.left, place.columns);
  }
  operator MatrixSpan<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, columns, row_step, column_step};
  }
};

using Matrix = MatrixSpan<double>;
using ConstMatrix = MatrixSpan<const double>;

template <Real T>
MatrixSpan<T> matrix_of(Image<T>& image, Index band = 0) {
  return {image.row(0, band), image.rows(), image.columns()};
}

template <Real T>
MatrixSpan<const T> matrix_of(const Image<T>& image, Index band = 0) {
  return {image.row(0, band), image.rows(), image.columns()};
}

inline void copy(ConstMatrix from, Matrix to, double factor = 1) {
  for (Index i = 0; i < from.rows; ++i) {
    for (Index j = 0; j < from.columns; ++j) to(i, j) = factor * from(i, j);
  }
}

inline void fill(Matrix matrix, double value) {
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < matrix.columns; ++j) matrix(i, j) = value;
  }
}

/// Copies the upper triangle to the lower, in bands that stay in cache.
inline void mirror_upper(Matrix a) {
  for (Index left = 0; left < a.rows; left += 8) {
    for (Index i = left; i < a.rows; ++i) {
      for (Index j = left; j < std::min(left + 8, i); ++j) a(i, j) = a(j, i);
    }
  }
}

/// Working memory for a matrix. Its elements start out undefined, and the padding that takes each
/// row to a multiple of row_padding is zero.
class MatrixBuffer : public Matrix {
 public:
  MatrixBuffer() = default;
  MatrixBuffer(Index row_count, Index column_count)
      : Matrix{nullptr, row_count, column_count, step_for(column_count)},
        memory_(row_count * row_step) {
    data = memory_.data();
    const Index last = round_up(columns, row_padding) - row_padding;
    for (Index i = 0; i < rows && columns % row_padding != 0; ++i)
      std::fill_n(row(i) + last, row_padding, 0.0);
  }
  explicit MatrixBuffer(ConstMatrix source) : MatrixBuffer(source.rows, source.columns) {
    copy(source, *this);
  }

 private:
  /// Rows that lay a large power of two apart would compete for a few sets of the cache.
  static Index step_for(Index count) {
    const Index padded = round_up(count, row_padding);
    return padded + (padded % 64 == 0 ? 8 : 0);
  }

  Buffer<double> memory_;
};

}  // namespace corrfilt
