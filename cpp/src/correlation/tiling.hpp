#pragma once

#include <corrfilt/image.hpp>

namespace corrfilt {

/// Transforms run on this many rows or columns at once, and tile rows are padded by as much, which
/// keeps a column's elements out of each other's cache sets.
constexpr Index fft_batch = 8;

/// FFTW transforms these lengths in one pass, and then gathers columns as quickly as rows.
constexpr bool is_one_pass(Index length) { return length == 16 || length == 32 || length == 64; }

/// A transform of such a shape covers a tile in several blocks.
constexpr bool is_block(Shape transform) {
  return is_one_pass(transform.rows) && is_one_pass(transform.columns);
}

/// The positions that a block serves. An even width keeps the next block aligned.
constexpr Shape block_step(Shape block, Shape window) {
  return {block.rows - window.rows + 1, (block.columns - window.columns + 1) / 2 * 2};
}

/// The nearest length that FFTW transforms quickly, upwards or downwards. The shortest is 16.
Index quick_length_from(Index length);
Index quick_length_to(Index length);

struct Workload {
  Shape positions;
  Shape window;   ///< The pixels that one position needs, with those for the rim.
  Index rim = 0;  ///< As in ScanOptions.
  Index channels = 1;
  Index filters = 1;
  Index value_bytes = 4;
  bool normalized = false;
  bool spectra_are_reused = false;
  /// If each pair of tiles, side by side, has to make its input first: the nanoseconds per value,
  /// and how many more rows and columns that takes.
  double making_cost = 0;
  Index making_margin = 0;
};

struct Tiling {
  Shape transform;  ///< Empty if direct sums are quicker.
  Shape tile;       ///< In positions.
  double nanoseconds = 0;

  [[nodiscard]] bool is_direct() const { return transform.rows == 0; }
};

/// The quickest way by a cost model. It ignores the number of threads, and so do the results.
Tiling choose_tiling(const Workload& work);

}  // namespace corrfilt
