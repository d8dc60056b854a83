#pragma once

#include <span>
#include <vector>

#include "detector/poses/pose_grid.hpp"
#include "detector/scan/search_area.hpp"

namespace corrfilt::detector {

/// The first stage of a search over poses: it finds where one pattern's object may be.
class Proposer {
 public:
  Proposer() = default;
  Proposer(const Proposer&) = delete;
  Proposer& operator=(const Proposer&) = delete;
  virtual ~Proposer() = default;

  /// At each pose, the peaks that reach `bar`, and a few of the best that do not. They are at least
  /// those in `part` where the area is open.
  [[nodiscard]] virtual std::vector<Proposal> scan(const RowReader<float>& scene,
                                                   const SearchArea& area, const Rect& part,
                                                   double bar) const = 0;

  /// How many pixels from its centre a proposal's score can depend on.
  [[nodiscard]] virtual Index margin() const = 0;
};

/// In placing a peak between the steps, a neighbour's score counts as at least this share of it.
constexpr double least_neighbour_share = 0.7;

/// A proposal that none near it outshines, at the pose between the steps where its top lies.
struct Lead {
  Pose pose;
  double score;
};

/// Thins proposals out. Each is judged by those within reach() alone, whatever becomes of them.
class Thinning {
 public:
  /// A proposal that reaches `telling` survives a slightly better one at quite another angle: the
  /// object may be nearly symmetric, and the scan too coarse to tell.
  Thinning(const PoseGrid& grid, Shape size, double cell, double telling);

  [[nodiscard]] double reach() const { return radius_ * grid_.largest_scale(); }

  /// Those whose centres lie in `part`. Below the scan's `bar`, not all peaks are there.
  [[nodiscard]] std::vector<Lead> operator()(std::span<const Proposal> proposals, const Rect& part,
                                             double bar) const;

 private:
  const PoseGrid& grid_;
  double cell_;
  double radius_;
  double telling_;
  Index near_angles_;
  Index near_scales_;
};

}  // namespace corrfilt::detector
