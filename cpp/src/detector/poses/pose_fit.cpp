#include "detector/poses/pose_fit.hpp"

#include <array>

#include "core/statistics.hpp"
#include "detector/masks.hpp"
#include "detector/poses/posed_filter.hpp"

namespace corrfilt::detector {
namespace {

constexpr int most_steps = 8;
/// In a level's pixels: the longest step, and those that end a coarse level and the last.
constexpr double longest_step = 1;
constexpr double rough_step = 0.15;
constexpr double settled_step = 0.02;
/// The least share of its final correlation that a fit has at the start, and later.
constexpr double least_first_share = 0.7;
constexpr double least_later_share = 0.88;
constexpr double unreachable = 2;  // As a bar for a correlation.
constexpr double least_seen_share = 0.3;
/// Fewer pixels would fit almost anything.
constexpr double least_seen_pixels = 16;

/// Blurred by (1, 2, 1) each way, which costs a pixel all round.
Image<float> softened(const Image<float>& image) {
  constexpr std::array<float, 3> weights = {0.25F, 0.5F, 0.25F};
  const auto& table = kernels<ResamplingKernels>();
  Image<float> out(whole(image.shape()).grown(-1).shape(), image.bands());
  Buffer<float> line(image.columns());
  const std::array<const float*, 3> shifts = {line.data(), &line[1], &line[2]};
  for (Index band = 0; band < out.bands(); ++band) {
    for (Index y = 0; y < out.rows(); ++y) {
      const std::array rows = {image.row(y, band), image.row(y + 1, band), image.row(y + 2, band)};
      table.blend_rows(rows.data(), weights.data(), 3, image.columns(), line.data());
      table.blend_rows(shifts.data(), weights.data(), 3, out.columns(), out.row(y, band));
    }
  }
  return out;
}

/// A drawing's finest detail does not survive being turned, and must not count as a mismatch.
bool is_softened(const Pattern& pattern) { return pattern.scoring == Scoring::exact; }

Pattern as_compared(Pattern pattern) {
  if (is_softened(pattern))
    pattern.appearance = softened(copy_of(pattern.appearance, whole(pattern.size).grown(1)));
  return pattern;
}

}  // namespace

PoseFit::PoseFit(const Pattern& pattern, const PoseGrid& grid, Index cell)
    : pattern_(pattern),
      grid_(grid),
      freedom_{grid.angles.is_free(), grid.scales.is_free()},
      leash_(static_cast<double>(2 * cell)),
      levels_(alignment_levels(as_compared(pattern), std::max<Index>(cell / 2, 1), freedom_)) {}

AppearanceFit::Result PoseFit::compare(const AlignmentLevel& level, Sampler& sampler, Shape scene,
                                       const Pose& pose, double bar) const {
  const Pose frame = pose.from(box_corner(pattern_), static_cast<double>(level.factor));
  const Shape shape = level.appearance.shape();
  // The fit reads 1 pixel before its part and 2 after.
  const Rect& part = level.whole_fit.part();
  const Rect read = {part.top - 1, part.left - 1, part.rows + 3, part.columns + 3};
  const Point corner = {static_cast<double>(read.left), static_cast<double>(read.top)};
  const Image<float> pixels =
      is_softened(pattern_)
          ? softened(sampler.view(frame.from({corner.x - 1, corner.y - 1}), read.grown(1).shape()))
          : sampler.view(frame.from(corner), read.shape());
  if (!all_finite(pixels)) return {};
  const auto fitted = [&](const AppearanceFit& fit) {
    return fit.fit(pixels, unit_scale(magnitude(pixels)), -corner.y, -corner.x, bar);
  };

  const Image<float> seen =
      pixels_within(whole(scene).grown(-std::lround(1.5 * frame.scale)), frame, shape);
  if (!is_mask(seen)) return fitted(level.whole_fit);
  const Image<float> counted = both_masks(seen, level.mask);
  const double count = masked_area(mask_part(counted, part), part.shape());
  const double share = count / masked_area(mask_part(level.mask, part), part.shape());
  if (share < least_seen_share || (share < 1 && count < least_seen_pixels)) return {};
  AppearanceFit::Result result =
      fitted({level.appearance, part, level.whole_fit.kind(), counted, freedom_});
  result.seen = share;
  return result;
}

PoseFit::Result PoseFit::operator()(const RowReader<float>& scene, const Pose& start, double bar,
                                    bool patient) const {
  Result result = {start, {}};
  Sampler sampler(scene, true);
  double least = least_first_share * bar;
  for (const AlignmentLevel& level : levels_) {
    const auto factor = static_cast<double>(level.factor);
    const bool is_last = &level == &levels_.back();
    const Shape shape = level.appearance.shape();
    const double radius = std::hypot(shape.rows, shape.columns) / 4;
    for (int step = 0; step < most_steps; ++step) {
      const AppearanceFit::Result fit =
          compare(level, sampler, scene.shape(), result.pose, is_last ? bar : unreachable);
      result.fit = fit;
      const bool waits = patient && (step > 0 || &level == levels_.data());
      if (fit.correlation < std::max(waits ? 0 : least, hopeless_correlation)) return result;
      least = (step == 0 && &level == levels_.data() ? std::sqrt(least_first_share)
                                                     : least_later_share) *
              bar;
      const double length = std::max({std::abs(fit.across), std::abs(fit.down),
                                      radius * std::abs(fit.turn), radius * std::abs(fit.growth)});
      const double share = std::min(longest_step / length, 1.0);
      const Pose& pose = result.pose;
      const Pose next =
          grid_.limited({pose.to_image({share * factor * fit.across, share * factor * fit.down}),
                         pose.angle + share * fit.turn / radians_per_degree,
                         pose.scale * std::exp(share * fit.growth)});
      if (std::hypot(next.origin.x - start.origin.x, next.origin.y - start.origin.y) >
          leash_ * start.scale)
        return result;
      result.pose = next;
      if (length < (is_last ? settled_step : rough_step)) break;
    }
  }
  return result;
}

}  // namespace corrfilt::detector
