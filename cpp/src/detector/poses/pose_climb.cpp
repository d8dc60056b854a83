#include "detector/poses/pose_climb.hpp"

#include <array>

#include "core/statistics.hpp"
#include "correlation/overhang.hpp"
#include "detector/masks.hpp"
#include "detector/poses/posed_filter.hpp"
#include "features/gradients.hpp"

namespace corrfilt::detector {
namespace {

/// The cells around a window whose gradients are worked out too. Those further out hardly count.
constexpr Index context = 2;

constexpr int most_rounds = 5;
/// The probes lie so many cells, and so many tolerances, to each side.
constexpr double place_probe = 0.35;
constexpr double pose_probe = 0.55;
/// A climb has arrived when it moves by less than this share of a probe.
constexpr double arrival = 0.4;
/// How far below its top a climb is at most, as a share, at the start and after a round.
constexpr double first_shortfall = 0.18;
constexpr double later_shortfall = 0.08;

/// Across, down, turn and growth, in probes.
using Move = std::array<double, 4>;

/// Towards the top of the parabola through three scores, or else uphill.
double step_uphill(double before, double middle, double after) {
  const double bend = 2 * middle - before - after;
  const double slope = (after - before) / 2;
  return slope / std::max({bend, std::abs(slope) / 1.5, 1e-9});
}

}  // namespace

PoseClimb::PoseClimb(const Pattern& pattern, const PoseGrid& grid, const RowReader<float>& scene)
    : pattern_(pattern), grid_(grid), scene_(scene.shape()), sampler_(scene, true) {}

Image<float> PoseClimb::features(const Pose& cells) {
  const Rect window = whole(pattern_.kernel.shape());
  if (pattern_.features != Features::gradients) return sampler_.view(cells, window.shape());
  Index pool = largest_pool;
  while (pattern_.cell % pool != 0) --pool;
  const Shape all = window.grown(context).shape();
  const Image<float> pixels =
      sampler_.view(cells.from({-context, -context}, 1 / static_cast<double>(pool)),
                    {all.rows * pool, all.columns * pool});
  return copy_of(
      GradientMap({pixels, Bands::separate}, pool, window.moved(context, context)).view());
}

double PoseClimb::score(const Pose& pose) {
  const Pose cells = pose.from(window_corner(pattern_), static_cast<double>(pattern_.cell));
  const Image<float> raw = features(cells);
  if (!all_finite(raw)) return 0;
  const Image<float> seen = pixels_within(whole(scene_), cells, raw.shape());
  const Image<float> counted = both_masks(seen, pattern_.window_mask);
  Image<float> window = raw;
  if (!standardize(window, counted)) return 0;
  double value = dot(window, pattern_.kernel);
  if (pattern_.variance_floor > 0) {
    const double length = dot(window, raw);
    value *=
        length / std::sqrt(length * length + pattern_.variance_floor *
                                                 masked_area(pattern_.window_mask, raw.shape()));
  }
  if (!is_mask(seen)) return std::clamp(value, 0.0, 1.0);
  return std::clamp(discounted(value, energy_on(pattern_.kernel, counted)), 0.0, 1.0);
}

Lead PoseClimb::climb(Lead best, double bar, Index cell) {
  const double probe =
      place_probe * std::max(static_cast<double>(pattern_.cell), static_cast<double>(cell) / 2);
  const auto moved = [&](const Pose& pose, const Move& move) {
    return Pose{pose.to_image({move[0] * probe, move[1] * probe}),
                pose.angle + move[2] * pose_probe * grid_.tolerance.angle,
                pose.scale * std::exp(move[3] * pose_probe * grid_.tolerance.scale)};
  };
  const std::array is_free = {true, true, grid_.angles.is_free(), grid_.scales.is_free()};
  // On intensities, a coarse scan leaves a weak match as far from its top as a strong one.
  const double scope = cell > pattern_.cell && pattern_.features == Features::intensity ? 1 : bar;
  for (int round = 0; round < most_rounds; ++round) {
    const double shortfall = round == 0 ? first_shortfall : later_shortfall;
    if (best.score <= std::max(bar - shortfall * scope, 0.0)) break;
    Move move{};
    for (std::size_t axis = 0; axis < move.size(); ++axis) {
      if (!is_free[axis]) continue;
      const auto beside = [&](double side) {
        Move one{};
        one[axis] = side;
        return score(moved(best.pose, one));
      };
      const double before = beside(-1);
      move[axis] = step_uphill(before, best.score, beside(1));
    }
    // Axes that pull the same way overshoot together.
    Lead next{};
    for (int attempt = 0; attempt < 2 && next.score <= best.score; ++attempt) {
      if (attempt > 0) std::ranges::for_each(move, [](double& step) { step /= 2; });
      next.pose = grid_.limited(moved(best.pose, move));
      next.score = score(next.pose);
    }
    if (next.score <= best.score) break;
    best = next;
    if (std::ranges::all_of(move, [](double step) { return std::abs(step) < arrival; })) break;
  }
  return best;
}

}  // namespace corrfilt::detector
