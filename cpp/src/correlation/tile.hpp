#pragma once

#include <vector>

#include "core/geometry.hpp"
#include "correlation/kernels.hpp"
#include "image/row_reader.hpp"

namespace corrfilt {

/// What lies beyond an image's edge.
enum class Outside : std::uint8_t {
  zero,
  level,  ///< The tile's level, which centring turns into nothing.
};

/// The part of an image that a rectangle of window positions needs. Coordinates in its methods are
/// relative to its corner. It is worked on less a level near its values, so that a large offset
/// does not use up the precision.
template <Real T>
class Tile {
 public:
  Tile(const RowReader<T>& image, const Rect& positions, Shape window, Outside outside,
       bool centred);

  [[nodiscard]] Index channels() const { return image_->channels(); }
  [[nodiscard]] const Rect& positions() const { return positions_; }
  [[nodiscard]] Shape pixels() const { return pixels_; }
  /// The pixels that lie in the image.
  [[nodiscard]] const Rect& visible() const { return visible_; }
  /// The length of a row: the pixels' columns, padded for the kernels.
  [[nodiscard]] Index row_length() const { return round_up(pixels_.columns, row_padding); }
  [[nodiscard]] T level(Index channel) const { return levels_.empty() ? 0 : levels_[channel]; }

  /// A row, not yet centred, in the image's memory or else in `scratch`.
  const T* row(Index channel, Index y, T* scratch) const;

  /// Set by whoever centres the tile. `magnitude` bounds all that shares its rounding errors.
  T magnitude = 0;
  bool has_gaps = false;

  void record(const Extent<T>& extent);

 private:
  [[nodiscard]] T typical_value(Index channel) const;

  const RowReader<T>* image_;
  Rect positions_;
  Shape pixels_;
  Rect visible_;
  Outside outside_;
  std::vector<T> levels_;
};

/// Takes a tile's correlation with one filter, from the top row to the bottom one.
template <Real T>
class RowSink {
 public:
  RowSink() = default;
  RowSink(const RowSink&) = delete;
  RowSink& operator=(const RowSink&) = delete;
  virtual ~RowSink() = default;

  /// `values` is padded for the kernels, and the sink's to overwrite.
  virtual void take(Index y, T* values) = 0;
};

}  // namespace corrfilt
