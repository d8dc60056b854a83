#pragma once

#include <optional>

#include "fields/grid.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::fields {

/// Fails unless a view has samples, and a stride for each axis.
void require_samples(const ArrayView& data);

/// One channel of any array, as rows of T in which NaN is no data. Axes of length 1 are left out.
template <Real T>
class Samples {
 public:
  explicit Samples(ArrayView data, std::optional<double> no_data = std::nullopt);

  struct Survey {
    Index count = 0;  ///< Of the samples that are data.
    Index gaps = 0;   ///< Of those that are not.
    double mean = 0;
    double least = 0;
    double greatest = 0;
  };
  /// Of every so many of the pieces that for_each_piece() visits.
  [[nodiscard]] Survey survey(Index every = 1) const;

  /// What is read from now on is (sample - offset) * gain.
  void set_levels(Levels levels) { levels_ = levels; }
  [[nodiscard]] Levels levels() const { return levels_; }

  [[nodiscard]] const Extents& shape() const { return data_.shape; }

  /// So many samples of one row, from the one whose index in the whole array is `start`.
  void read(Index start, Index count, T* out) const;
  /// The same as they were given, no-data included.
  void read_as_given(Index start, Index count, T* out) const;
  /// Row `index` of a region that meets the array. Outside, that is mirrored.
  void read(const Region& region, Index index, T* out) const;

  /// Calls task(start, count) for pieces of rows that cover the array, on several threads.
  void for_each_piece(const std::function<void(Index, Index)>& task) const;

 private:
  struct Place {
    Index row;  ///< For `reader_`.
    Index column;
  };
  [[nodiscard]] Place locate(Index start) const;
  void read(Place place, Index count, T* out) const;

  ArrayView data_;
  /// Its rows lie the greatest common divisor of the array's outer strides apart, so that each of
  /// the array's rows is one of its own.
  RowReader<T> reader_;
  Extents row_steps_;  ///< Of each axis but the last, in those rows.
  T no_data_;
  Levels levels_;
};

/// Undoes `levels` on `count` values.
template <Real From, Real T>
void restore_levels(Levels levels, const From* values, Index count, T* out) {
  const auto scale = static_cast<T>(1 / levels.gain);
  const auto offset = static_cast<T>(levels.offset);
#pragma omp simd
  for (Index x = 0; x < count; ++x) out[x] = values[x] * scale + offset;
}

}  // namespace corrfilt::fields
