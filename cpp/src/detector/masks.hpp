#pragma once

#include <corrfilt/features.hpp>

#include "core/geometry.hpp"

// A mask is one band of 0 and 1. An empty one stands for all ones, and gives an empty one.

namespace corrfilt::detector {

inline bool is_mask(const Image<float>& mask) { return !mask.pixels().empty(); }

/// 1 where `weights` reach half of their largest value. Empty if that is everywhere.
Image<float> as_mask(Image<float> weights);

/// How many pixels of a `shape` count.
double masked_area(const Image<float>& mask, Shape shape);

/// The smallest rectangle that holds the ones.
Rect extent_of(const Image<float>& mask, Shape shape);

Image<float> mask_part(const Image<float>& mask, const Rect& part);

/// The squares of `factor` pixels that hold any of the object.
Image<float> shrunk_mask(const Image<float>& mask, Index factor);

/// Those that are wholly object, less a `margin` of them along the outline, where it blends with
/// its surroundings. A thin object loses less.
Image<float> inner_mask(const Image<float>& mask, Index margin, Index factor = 1);

/// The cells of a pattern's window that count. Gradients take in the outline, and intensities keep
/// clear of it.
Image<float> window_mask(const Image<float>& mask, Features features, Index cell);

/// Like the plain one, over the pixels under the mask. The others become 0.
bool standardize(Image<float>& image, const Image<float>& mask);

/// The sum of squares under a mask, less each band's mean there.
double energy_on(const Image<float>& image, const Image<float>& mask);

/// The cells of `mask` that are in `seen` too. Either may be empty, for all.
Image<float> both_masks(Image<float> seen, const Image<float>& mask);

}  // namespace corrfilt::detector
