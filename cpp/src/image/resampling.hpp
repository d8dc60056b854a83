#pragma once

#include <corrfilt/image.hpp>

#include "core/buffer.hpp"
#include "image/row_reader.hpp"

namespace corrfilt {

/// Reads an image at a whole fraction of its size: each value is the mean of a square of pixels.
/// The image's edge repeats outwards. Not to be shared among threads.
class ShrunkRows {
 public:
  /// Rows will hold `count` values from column `left` on, both in shrunk units.
  ShrunkRows(const RowReader<float>& image, Index factor, Index left, Index count);

  void read(Index channel, Index y, float* out);

  /// The same values: the image's own memory if that already holds them, or else `scratch`.
  const float* view(Index channel, Index y, float* scratch);

 private:
  const float* image_row(Index channel, Index y, float* scratch) const;

  const RowReader<float>& image_;
  Index factor_;
  Index left_;
  Index count_;
  Buffer<float> lines_;
  std::vector<const float*> starts_;
  std::vector<float> weights_;
};

/// The `part`, in shrunk units, of what ShrunkRows reads.
Image<float> shrink(const RowReader<float>& image, Index factor, const Rect& part);

/// The part of the image under `box`, stretched to `shape` with a cubic kernel that widens when
/// shrinking. The image's edge repeats outwards. Whole-pixel boxes of that shape copy exactly.
Image<float> resample(const Image<float>& image, const Box& box, Shape shape);

/// Turned about its centre, counter-clockwise as displayed, with linear interpolation. The image's
/// edge repeats outwards.
Image<float> turned(const Image<float>& image, double degrees);

}  // namespace corrfilt
