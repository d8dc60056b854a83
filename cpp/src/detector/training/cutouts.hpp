#pragma once

#include "detector/training/examples.hpp"

namespace corrfilt::detector {

/// The fourth of four bands, if that is the alpha of a cut-out: 0 somewhere, and mostly 0 or full.
/// Otherwise, as for an opaque picture or a band of infrared, it is empty.
ImageView alpha_of(const ImageView& image);

/// An example that keeps nothing of what lay around its mask: the object's own pixels are continued
/// outwards instead, once they are standardised. A wide empty margin is cut off. `pixels` may be
/// anything off the mask.
Example cut_out(const Image<float>& pixels, const Image<float>& mask,
                std::shared_ptr<const Clutter> backdrops);

/// As Example::cut(), but a cut-out lies in clutter, so that its outline shows as in a scene. That
/// is magnified by `zoom`.
Image<float> cut_in_clutter(const Example& example, const Box& part, Shape shape, double zoom = 1);

}  // namespace corrfilt::detector
