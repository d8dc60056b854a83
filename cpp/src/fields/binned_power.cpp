#include "fields/binned_power.hpp"

#include "fields/cosine_transform.hpp"

namespace corrfilt::fields {
namespace {

constexpr Index longest_block = 2048;
/// Longer blocks are cut to a quick length, which may leave out a little of an axis.
constexpr Index longest_awkward_block = 64;
constexpr Index left_out_share = 12;
constexpr Index block_samples = Index{1} << 17;
constexpr Index most_tasks = 64;
constexpr Index fewest_blocks_for_means = 8;
constexpr double most_cells = 600;
constexpr double most_bins = 48;

Extents block_shape(Extents shape) {
  for (auto longest = std::ranges::max_element(shape);
       *longest > longest_block || volume(shape) > block_samples;
       longest = std::ranges::max_element(shape)) {
    *longest = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(*longest * 2 / 3)));
  }
  for (Index& length : shape) {
    while (length > longest_awkward_block && !has_no_factor_above(length, 7)) --length;
  }
  return shape;
}

/// Narrow at low frequencies, where spectra change most.
Extents bin_edges(Index length, Index bins) {
  Extents edges = {0};
  for (Index bin = 1; edges.back() < length; ++bin) {
    const double share = std::min(1.0, static_cast<double>(bin) / static_cast<double>(bins));
    const auto edge =
        static_cast<Index>(static_cast<double>(length) * std::pow(share, 4) * (4 - 3 * share));
    edges.push_back(std::clamp(edge, edges.back() + 1, length));
  }
  return edges;
}

}  // namespace

template <Real T>
BinnedPower binned_power(const Samples<T>& samples) {
  const Extents& shape = samples.shape();
  const Extents block = block_shape(shape);
  const double bins =
      std::clamp(std::pow(most_cells, 1.0 / static_cast<double>(shape.size())), 2.0, most_bins);
  BinnedPower power;
  Extents cells;
  Extents grid;
  std::vector<std::vector<double>> widths(shape.size());
  std::vector<std::vector<double>> weights(shape.size());  // Make coefficients orthonormal.
  std::vector<Extents> bin_at(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Extents& edges = power.edges.emplace_back(bin_edges(block[axis], std::lround(bins)));
    cells.push_back(std::ssize(edges) - 1);
    grid.push_back(ceil_div(shape[axis] - std::min(shape[axis], 2 * block[axis]) / left_out_share,
                            block[axis]));
    for (Index bin = 0; bin < cells.back(); ++bin) {
      widths[axis].push_back(static_cast<double>(edges[bin + 1] - edges[bin]));
      weights[axis].push_back(
          1 / (widths[axis].back() * CosineTransform<T>::power_gain(edges[bin], block[axis])));
    }
    for (Index place = 0; place < block[axis]; ++place) {
      const Index frequency = CosineTransform<T>::frequency_at(place, block[axis]);
      bin_at[axis].push_back(std::ranges::upper_bound(edges, frequency) - edges.begin() - 1);
    }
  }

  const Index blocks = volume(grid);
  const CosineTransform<T> transform(block);
  const Index length = block.back();
  // Whole rows are added up first, which vectorises.
  const auto add_block = [&](Index index, std::vector<double>& row_sums) {
    Region region = {place_of(index, grid), block};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      region.corner[axis] =
          region.corner[axis] * (shape[axis] - block[axis]) / std::max<Index>(grid[axis] - 1, 1);
    }
    Buffer<T> coefficients(volume(block));
    transform.forward([&](Index row, T* out) { samples.read(region, row, out); },
                      coefficients.data());
    for (Index row = 0; row < volume(block) / length; ++row) {
      Index cell = 0;
      Index step = length;
      for (Index axis = std::ssize(block) - 2, rest = row; axis >= 0; rest /= block[axis--]) {
        cell += step * bin_at[axis][rest % block[axis]];
        step *= cells[axis];
      }
      const T* values = &coefficients[row * length];
      for (Index x = 0; x < length; ++x)
        row_sums[cell + x] += static_cast<double>(values[x]) * values[x];
    }
  };
  std::vector<std::vector<double>> sums(std::min(blocks, most_tasks));
  parallel_for(std::ssize(sums), [&](Index task) {
    std::vector<double> row_sums(volume(cells) / cells.back() * length);
    for (Index index = task; index < blocks; index += std::ssize(sums)) {
      add_block(index, row_sums);
      poll_interrupt();
    }
    sums[task].resize(volume(cells));
    for (Index row = 0; row < volume(cells) / cells.back(); ++row) {
      for (Index x = 0; x < length; ++x)
        sums[task][row * cells.back() + bin_at.back()[x]] += row_sums[row * length + x];
    }
  });

  const auto count = static_cast<double>(blocks);
  // Blocks may overlap, and each sample counts once.
  power.counts = outer_product<std::vector<double>>(
      widths,
      std::min(count, static_cast<double>(volume(shape)) / static_cast<double>(volume(block))));
  power.means = outer_product<std::vector<double>>(weights, 1 / count);
  for (std::size_t cell = 0; cell < power.means.size(); ++cell) {
    double total = 0;
    for (const auto& block_sums : sums) total += block_sums[cell];
    power.means[cell] *= total;
  }
  // The means of a few blocks went into the array's, which has been removed.
  if (blocks < fewest_blocks_for_means) power.counts.front() = 0;
  return power;
}

template BinnedPower binned_power(const Samples<float>&);
template BinnedPower binned_power(const Samples<double>&);

}  // namespace corrfilt::fields
