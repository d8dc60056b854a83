#include "detector/pose_rates.hpp"

// Scores on clutter are a smooth random field over place, angle and scale. By Rice's formula, an
// axis of length L multiplies its peaks above u deviations by 1 + L u sqrt(c / 2 pi), where c is
// the curvature of its correlation along that axis.

namespace corrfilt::detector {
namespace {

/// sqrt(c / 2 pi) along an axis that is measured in tolerances.
const double crossings_per_tolerance = knob("CR", 0.195);
/// A climb finds tops that a scan's cells miss.
const double climbing_gain = knob("CG", 1);
/// The default allows fewer false alarms than it does upright, the more so the larger the search,
/// but no fewer than so many per megapixel.
constexpr double least_rate = 0.003;
/// The default threshold rises no further than to this share of the examples' score.
constexpr double example_share = 0.88;

}  // namespace

void allow_for_poses(Pattern& pattern, const PosedFilter& filter, Tolerance tolerance,
                     const PoseGrid& grid) {
  const double turns = std::min(grid.angles.length(), filter.period()) / tolerance.angle;
  // Smaller objects have more places to be.
  const double smallest = std::pow(grid.scale_range.low, -2);
  const double largest = std::pow(grid.scale_range.high, -2);
  const double growths = (smallest - largest) / 2 / tolerance.scale;
  const double places = 1e6 / std::pow(2.0 * static_cast<double>(filter.cell_for(1)), 2);
  const auto crossings = [&](double rate) {
    return crossings_per_tolerance * std::sqrt(2 * std::log(std::max(places / rate, 2.0)));
  };
  const auto turn_factor = [&](double rate) { return 1 + turns * crossings(rate); };
  const auto factor = [&](double rate) {
    return (filter.can_scan() ? climbing_gain : 1) * turn_factor(rate) *
           ((smallest + largest) / 2 + growths * crossings(rate));
  };

  const RateCurve upright = pattern.rates;
  for (std::size_t step = 0; step < upright.scores.size(); ++step) {
    const double rate = RateCurve::rate_of_step(static_cast<double>(step));
    pattern.rates.scores[step] = upright.score_at(rate / factor(rate / factor(rate)));
  }
  if (pattern.scoring == Scoring::exact) return;
  const double rate = upright.rate_at(pattern.threshold);
  const double caution = std::sqrt(turn_factor(rate) * std::max(factor(rate), turn_factor(rate)));
  const double wanted = pattern.rates.score_at(std::max(rate / caution, least_rate));
  const double most =
      pattern.features == Features::intensity && pattern.is_cosine()
          ? example_share * pattern.example_score
          : std::max(example_share * pattern.example_score, pattern.rates.score_at(rate));
  pattern.threshold = std::max(pattern.threshold, std::min(wanted, most));
}

}  // namespace corrfilt::detector
