#pragma once

#include "core/dispatch.hpp"

namespace corrfilt {

/// Cells of one or two pixels hold too few gradients to tell more than 4 directions apart.
constexpr Index orientations_in(Index cell) { return cell <= 2 ? 4 : 6; }

constexpr Index largest_pool = 4;

/// The surround of a cell is a tent that reaches this many cells each way.
constexpr Index surround_radius = 3;
constexpr float surround_weights[2 * surround_radius + 1] = {
    1 / 16.0F, 2 / 16.0F, 3 / 16.0F, 4 / 16.0F, 3 / 16.0F, 2 / 16.0F, 1 / 16.0F};

/// Each cell averages the pixels between the centres of its neighbours, weighted by a tent. A row
/// of each orientation follows the last at `stride`; counts are multiples of row_padding.
struct PoolingKernels {
  /// Takes the pixel rows between two rows of cell centres, with one more row and column all round.
  /// Their share in the upper cells, added to `pending`, goes to `finished`, or is added to it;
  /// their share in the lower cells becomes `pending`.
  void (*pool_down)(const float* const* rows, Index count, Index stride, bool add, float* pending,
                    float* finished);
  /// Pools `finished` along its rows, from the centre of the cell before the first on, and writes
  /// the cells' edge strengths, `cell_stride` apart, and their totals. Reads row_padding cells too
  /// far.
  void (*pool_across)(const float* finished, Index stride, Index cells, float* strengths,
                      Index cell_stride, float* totals);
  /// strengths = sqrt(strengths / surround), for each orientation.
  void (*normalize)(const float* surround, Index cells, float* strengths, Index cell_stride);
};

struct FeatureKernels {
  PoolingKernels pooling[largest_pool];  ///< For cells of 1 to 4 pixels.
};

CORRFILT_DECLARE_KERNELS(FeatureKernels);

}  // namespace corrfilt
