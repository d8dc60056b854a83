#pragma once

#include <vector>

#include "core/buffer.hpp"
#include "core/geometry.hpp"
#include "correlation/kernels.hpp"
#include "image/row_reader.hpp"

namespace corrfilt {

/// What lies beyond an image's edge.
enum class Outside : std::uint8_t {
  zero,
  level,  ///< The tile's level, which centring turns into nothing.
};

enum class TileLevel : std::uint8_t { zero, typical };

/// The part of an image that a rectangle of window positions needs. Coordinates in its methods are
/// relative to its corner. It is worked on less a level near its values, so that a large offset
/// does not use up the precision.
template <Real T>
class Tile {
 public:
  Tile(const RowReader<T>& image, const Rect& positions, Shape window, Outside outside,
       TileLevel level);

  [[nodiscard]] Index channels() const { return image_->channels(); }
  [[nodiscard]] const Rect& positions() const { return positions_; }
  [[nodiscard]] Shape pixels() const { return pixels_; }
  /// The pixels that lie in the image.
  [[nodiscard]] const Rect& visible() const { return visible_; }
  /// The length of a row: the pixels' columns, padded for the kernels.
  [[nodiscard]] Index row_length() const { return round_up(pixels_.columns, row_padding); }
  [[nodiscard]] T level(Index channel) const { return levels_.empty() ? 0 : levels_[channel]; }

  /// A row, not yet centred, in the image's memory or else in `scratch`.
  const T* row(Index channel, Index y, T* scratch) const {
    if (kept_.data() == nullptr) return read_row(channel, y, scratch);
    const Index line =
        y >= visible_.top && y < visible_.bottom() ? y - visible_.top : visible_.rows;
    return &kept_[(channel * (visible_.rows + 1) + line) * row_length()];
  }

  /// For rows that will be read again and again: converts and pads them once, if they need it and
  /// will stay in cache.
  void keep_rows();

  /// Starts fetching a row some way below `y`. Tiles' rows are too short for the processor to
  /// foresee.
  void prefetch(Index channel, Index y) const;

  /// Set by whoever centres the tile. `magnitude` bounds all that shares its rounding errors.
  T magnitude = 0;
  bool has_gaps = false;

  void record(const Extent<T>& extent);

 private:
  const T* read_row(Index channel, Index y, T* scratch) const;
  [[nodiscard]] T typical_value(Index channel) const;

  const RowReader<T>* image_;
  Rect positions_;
  Shape pixels_;
  Rect visible_;
  Outside outside_;
  std::vector<T> levels_;
  Buffer<T> kept_;  ///< For each channel, the visible rows and then a blank one.
};

/// Takes a tile's correlation with one filter, from the top row to the bottom one.
template <Real T>
class RowSink {
 public:
  RowSink() = default;
  RowSink(const RowSink&) = delete;
  RowSink& operator=(const RowSink&) = delete;
  virtual ~RowSink() = default;

  /// Where to put a row for take(): a padded place of the sink's own, which spares it a copy, or
  /// else `scratch`.
  virtual T* place(Index /*y*/, T* scratch) { return scratch; }

  /// `values` is padded for the kernels, and the sink's to overwrite.
  virtual void take(Index y, T* values) = 0;
};

}  // namespace corrfilt
