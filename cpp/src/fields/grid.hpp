#pragma once

#include <cmath>
#include <corrfilt/fields.hpp>
#include <functional>
#include <numeric>
#include <string>

#include "core/buffer.hpp"
#include "core/errors.hpp"
#include "core/geometry.hpp"
#include "core/threads.hpp"

// Arithmetic on the shapes of arrays with any number of axes.

namespace corrfilt::fields {

inline Index volume(std::span<const Index> shape) {
  return std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies{});
}

inline std::string spelled(const Extents& shape) {
  std::string words;
  for (const Index length : shape) words += text(words.empty() ? "" : " x ", length);
  return words;
}

inline void require_volume(const Extents& shape, const char* name) {
  double samples = 1;
  for (const Index length : shape) samples *= static_cast<double>(std::max<Index>(length, 0));
  require(samples > 0, name, " is ", spelled(shape), " but must be at least 1 along each axis");
  require(samples <= most_samples, name, " is ", spelled(shape), " but may have at most ",
          most_samples, " samples");
}

/// Unlike a Buffer, it gives its memory back at once.
template <Real T>
Array<T> undefined_array(const Extents& shape) {
  Array<T> array{shape, {}};
  array.values.resize(volume(shape));
  prefer_huge_pages(array.values.data(), array.values.size() * sizeof(T));
  return array;
}

/// Room for an array for a while. A small one comes from the thread's stock, whose pages are not
/// fresh. A large one is given back at once, or the stock would add to the most memory in use.
template <Real T>
class Workspace {
 public:
  explicit Workspace(Index count) {
    if (count * Index{sizeof(T)} <= most_stocked_bytes) {
      small_ = Buffer<T>(count);
    } else {
      large_ = undefined_array<T>({count});
    }
  }

  [[nodiscard]] T* data() { return large_.values.empty() ? small_.data() : large_.values.data(); }

 private:
  static constexpr Index most_stocked_bytes = Index{18} << 20;

  Buffer<T> small_;
  Array<T> large_;
};

/// An array seen along one axis: `outer` blocks of `length` rows, each of `inner` samples.
struct Lines {
  Lines(std::span<const Index> shape, std::size_t axis)
      : outer(volume(shape.first(axis))),
        length(shape[axis]),
        inner(volume(shape.subspan(axis + 1))) {}

  Index outer;
  Index length;
  Index inner;
};

/// A box of samples, which may reach past the array.
struct Region {
  Extents corner;
  Extents shape;

  /// Whether row `index` of another region passes through this one.
  [[nodiscard]] bool holds_row(const Region& other, Index index) const {
    for (std::size_t axis = shape.size() - 1; axis-- > 0; index /= other.shape[axis]) {
      const Index place = other.corner[axis] + index % other.shape[axis] - corner[axis];
      if (place < 0 || place >= shape[axis]) return false;
    }
    return true;
  }
};

/// The place of the sample that an array holds at `index`.
inline Extents place_of(Index index, std::span<const Index> shape) {
  Extents place(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    place[axis] = index % shape[axis];
  return place;
}

/// Cuts an array into boxes of one shape. The last ones along each axis may be smaller.
class Tiling {
 public:
  Tiling(Extents shape, Extents tile) : shape_(std::move(shape)), tile_(std::move(tile)) {
    for (std::size_t axis = 0; axis < shape_.size(); ++axis)
      counts_.push_back(ceil_div(shape_[axis], tile_[axis]));
  }

  [[nodiscard]] Index size() const { return volume(counts_); }
  Region operator[](Index index) const {
    Region tile = {place_of(index, counts_), tile_};
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      tile.corner[axis] *= tile_[axis];
      tile.shape[axis] = std::min(tile_[axis], shape_[axis] - tile.corner[axis]);
    }
    return tile;
  }

 private:
  Extents shape_;
  Extents tile_;
  Extents counts_;
};

/// Where a place falls when the array is mirrored about its edges again and again.
constexpr Index mirrored(Index place, Index length) {
  if (place >= 0 && place < length) return place;
  if (place < 0 && place >= -length) return -1 - place;
  if (place >= length && place < 2 * length) return 2 * length - 1 - place;
  const Index turn = wrap(place, 2 * length);
  return turn < length ? turn : 2 * length - 1 - turn;
}

/// Which of an array's rows is row `index` of a region. Outside, the array is mirrored.
inline Index row_in(const Extents& shape, const Region& region, Index index) {
  Index row = 0;
  Index step = 1;
  if (shape.size() == 1) return 0;
  for (std::size_t axis = shape.size() - 1; axis-- > 1; index /= region.shape[axis]) {
    row += step * mirrored(region.corner[axis] + index % region.shape[axis], shape[axis]);
    step *= shape[axis];
  }
  return row + step * mirrored(region.corner.front() + index, shape.front());
}

/// The products of one factor from each list, the last list's varying fastest.
inline void write_outer_product(std::span<const std::vector<double>> factors, double scale,
                                double* products) {
  products[0] = scale;
  Index done = 1;
  for (const auto& factor : factors) {
    const Index length = std::ssize(factor);
    const double* values = factor.data();
    for (Index i = done; i-- > 0;) {
      const double before = products[i];
#pragma omp simd
      for (Index k = 0; k < length; ++k) products[i * length + k] = before * values[k];
    }
    done *= length;
  }
}

template <class Products>
Products outer_product(std::span<const std::vector<double>> factors, double scale = 1) {
  Index size = 1;
  for (const auto& factor : factors) size *= std::ssize(factor);
  Products products(size);
  write_outer_product(factors, scale, products.data());
  return products;
}

/// The step-th of an endless sequence of indices that are spread evenly over `count`.
inline Index spread_index(Index step, Index count) {
  const double turns = static_cast<double>(step + 1) * std::numbers::phi;
  return static_cast<Index>((turns - std::floor(turns)) * static_cast<double>(count));
}

/// Calls task(first, count) on runs of `run` items, each item taking so many nanoseconds.
template <class Task>
void parallel_runs(Index items, Index run, double nanoseconds, const Task& task) {
  parallel_for(ceil_div(items, run), nanoseconds * static_cast<double>(items),
               [&](Index i) { task(i * run, std::min(run, items - i * run)); });
}

}  // namespace corrfilt::fields
