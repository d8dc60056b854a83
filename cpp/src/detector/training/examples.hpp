#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "detector/model.hpp"
#include "detector/training/clutter.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::detector {

/// The whole pixels that a box touches.
Rect enclosing(const Box& box);

/// Of an example that is no part of the caller's images: a cut-out or a mirror image.
struct OwnPixels {
  Image<float> pixels;
  Image<float> mask;                         ///< Of the same shape, or empty.
  std::shared_ptr<const Clutter> backdrops;  ///< If it has a mask.
};

/// A cut-out is shown on up to so many backdrops at each size.
constexpr Index most_backdrops = 8;

/// An object in an image that may hold more than the object.
struct Example {
  RowReader<float> image;
  Box box;
  Index scene = -1;  ///< Which of the training scenes the image is, if any.
  std::shared_ptr<const OwnPixels> own = nullptr;
  Index backdrop = 0;  ///< Which piece of clutter a cut-out lies in.

  static Example owning(OwnPixels pixels, const Box& box);

  [[nodiscard]] bool has_mask() const { return own && !own->mask.pixels().empty(); }
  /// The mask of some of the image's pixels; empty if there is none.
  [[nodiscard]] Image<float> mask_of(const Rect& part) const;

  /// The pixels under any box, stretched to `shape`.
  [[nodiscard]] Image<float> cut(const Box& part, Shape shape) const;
};

/// Its box, stretched to `size` and standardised.
Image<float> standard_view(const Example& example, Shape size);

/// The examples of one label, brought to a common size.
struct ExampleSet {
  std::string label;
  Index given = 0;  ///< How many there were with the duplicates.
  std::vector<Example> examples;
  Shape size;
  Image<float> appearance;   ///< The mean example, standardised.
  Image<float> mask = {};    ///< Where most of those that have masks show the object.
  double agreement = 1;      ///< The least correlation of an example with that mean.
  bool drawn = false;        ///< All of them, as is_drawn() says.
  bool grainy = false;       ///< All of them, as is_grainy() says.
  double share = 1;          ///< Of its label's false alarms, if it is one of several clusters.
  bool is_one_view = false;  ///< Of a label whose other examples differ from these.
  /// One for each example, if one filter is to serve both ways.
  std::vector<Example> mirror_images = {};

  /// Cut-outs with nothing inside their outline.
  [[nodiscard]] bool is_silhouette() const;

  /// Copies of one thing at one size.
  [[nodiscard]] bool are_copies() const { return agreement >= 0.97 && other_sizes().empty(); }
  /// Still alike enough for single pixels to tell them from near misses.
  [[nodiscard]] bool are_alike() const { return agreement >= 0.85; }
  /// The objects differ by more than noise explains.
  [[nodiscard]] bool vary() const { return is_one_view || (!are_alike() && !grainy); }

  /// The independent_share() of the examples' differences from their mean; 1 if they are alike.
  [[nodiscard]] double noise_share() const;

  /// Whether the very pixels of one of the examples are near this place.
  [[nodiscard]] bool has_picture(const Example& place) const;

  /// The same examples, stretched to another size.
  [[nodiscard]] ExampleSet resized(Shape other) const;

  /// The sizes to search besides `size`: none unless the examples differ in size. Then objects do
  /// too, and a few examples will hardly hold the extremes, so the sizes reach a step beyond
  /// theirs.
  [[nodiscard]] std::vector<Shape> other_sizes() const;
};

/// Drops duplicates and chooses the size. If the examples are copies cropped with different
/// margins, it moves their boxes to cover the same pixels; otherwise each will be stretched to the
/// size.
ExampleSet gather(std::string label, std::vector<Example> examples);

}  // namespace corrfilt::detector
