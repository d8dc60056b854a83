#pragma once

#include <optional>

#include "core/geometry.hpp"

namespace corrfilt::detector {

/// Where in a scene the centres of objects are looked for. All places are the whole scene's.
class SearchArea {
 public:
  explicit SearchArea(Shape scene) : scene_(scene), part_(whole(scene)) {}

  /// The mask is of bytes and covers `masked`, which holds `part`. It must outlive the area.
  SearchArea(Shape scene, const Rect& part, const std::optional<ImageView>& mask,
             const Rect& masked)
      : scene_(scene), part_(part), mask_(mask), masked_(masked) {}

  [[nodiscard]] const Rect& part() const { return part_; }

  /// The cells whose first pixel lies in the part.
  [[nodiscard]] Rect cells(Index cell) const;

  /// Whether the mask lets any of these pixels through.
  [[nodiscard]] bool is_open(const Rect& pixels) const;
  /// The same for the pixel under a box's centre, or the nearest one.
  [[nodiscard]] bool is_open(const Box& box) const;

  /// Whether another part of the scene comes within `reach` of the box's centre.
  [[nodiscard]] bool is_near_seam(const Box& box, double reach) const;

 private:
  Shape scene_;
  Rect part_;
  std::optional<ImageView> mask_;
  Rect masked_;
};

}  // namespace corrfilt::detector
