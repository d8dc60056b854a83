#include "detector/poses/pose_rates.hpp"

#include "detector/poses/turned_alarms.hpp"

// Scores on clutter are a smooth random field over place, angle and scale. By Rice's formula, an
// axis of length L multiplies its peaks above u deviations by 1 + L u sqrt(c / 2 pi), where c is
// the curvature of its correlation along that axis.

namespace corrfilt::detector {
namespace {

/// sqrt(c / 2 pi) along an axis that is measured in tolerances.
constexpr double crossings_per_tolerance = 0.195;
/// A climb on gradients finds tops that a scan's cells miss.
constexpr double climbing_gain = 1.6;
/// Within so many tolerances in all, clutter scores as it does upright.
constexpr double upright_turns = 1.5;
/// The default allows fewer false alarms than it does upright, the more so the larger the search,
/// but no fewer than so many per megapixel.
constexpr double least_rate = 0.003;
/// The default threshold rises no further than to this share of the examples' score.
constexpr double example_share = 0.88;
constexpr double copy_share = 0.96;

/// The scores when each rate is multiplied by factor(rate).
template <class Factor>
RateCurve multiplied(const RateCurve& rates, Factor factor) {
  RateCurve curve;
  for (std::size_t step = 0; step < curve.scores.size(); ++step) {
    const double rate = RateCurve::rate_of_step(static_cast<double>(step));
    curve.scores[step] = rates.score_at(rate / factor(rate));
  }
  return curve;
}

}  // namespace

void allow_for_poses(Pattern& pattern, const PosedFilter& filter, Tolerance tolerance,
                     const PoseGrid& grid) {
  const double places = 1e6 / std::pow(2.0 * static_cast<double>(filter.cell_for(1)), 2);
  const auto crossings = [&](double rate) {
    return crossings_per_tolerance * std::sqrt(2 * std::log(std::max(places / rate, 2.0)));
  };
  const double turns =
      grid.angles.is_free() ? std::min(grid.angles.length(), filter.period()) / tolerance.angle : 0;
  const auto by_angles = [&](double rate) { return 1 + turns * crossings(rate); };
  // Smaller objects have more places to be.
  const double smallest = std::pow(grid.scale_range.low, -2);
  const double largest = std::pow(grid.scale_range.high, -2);
  const auto by_scales = [&](double rate) {
    return (smallest + largest) / 2 + (smallest - largest) / 2 / tolerance.scale * crossings(rate);
  };

  const double gain = pattern.features == Features::gradients ? climbing_gain : 1;
  RateCurve turned = multiplied(pattern.rates, [&](double rate) { return gain * by_angles(rate); });
  const double lift = lift_by_turned_alarms(pattern, turned, grid);
  // The upright rates are counted more closely, and a range that holds 0 has all of those.
  const bool holds_upright = std::abs(std::remainder(grid.angles.limited(0), 360)) < 1e-9;
  const RateCurve least = multiplied(pattern.rates, [&](double rate) {
    return gain * (1 + std::min(turns, upright_turns) * crossings(rate));
  });
  for (std::size_t step = 0; step < turned.scores.size(); ++step) {
    turned.scores[step] = std::max(std::tanh(RateCurve::fisher(turned.scores[step]) + lift),
                                   holds_upright ? least.scores[step] : 0.0);
  }
  const double rate = pattern.rates.rate_at(pattern.threshold);
  pattern.rates = multiplied(turned, by_scales);
  if (pattern.scoring == Scoring::exact) return;

  const double caution = by_angles(rate) * std::sqrt(std::max(by_scales(rate), 1.0));
  const double wanted = pattern.rates.score_at(std::max(rate / caution, least_rate));
  // Plain shapes have look-alikes in any clutter, which must not keep copies from being found.
  const bool of_copies =
      pattern.features == Features::intensity && pattern.is_cosine() && filter.is_of_copies();
  const double most = of_copies ? copy_share * pattern.example_score
                                : std::max(example_share * pattern.example_score,
                                           pattern.rates.score_at(std::max(rate, least_rate)));
  pattern.threshold = std::max(pattern.threshold, std::min(wanted, most));
}

}  // namespace corrfilt::detector
