#pragma once

#include <vector>

#include "core/buffer.hpp"
#include "image/row_reader.hpp"

namespace corrfilt {

/// Tiles of an image, and the weights of each one's rows and columns.
struct Windowed {
  const RowReader<float>& image;
  std::vector<Rect> tiles;
  std::vector<float> down;
  std::vector<float> across;
  const char* name;
};

/// The sum over the tiles of M conj(R), each tile less its weighted mean, windowed, and padded to
/// `plane`. It is at an arbitrary scale, and zero if either image is flat. It holds the half
/// spectrum column after column, and then zeros up to a multiple of fft_batch columns.
Buffer<float> cross_power(const Windowed& reference, const Windowed& moving, Shape plane);

}  // namespace corrfilt
