#include "detector/rate_curve.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

// Tails are extended in Fisher's z = atanh(score), which is nearly normal for a correlation
// coefficient. The logarithm of a normal tail's rate is nearly linear in z squared.

namespace corrfilt::detector {
namespace {

/// Fewer peaks than this are too few to count by, and the tail takes over.
constexpr double first_counted_rank = 10;
constexpr std::size_t least_tail_peaks = 20;
constexpr std::size_t most_tail_peaks = 200;
constexpr double background_anchor_rank = 3;

/// The score that `count` of the peaks exceed.
double counted_score(const PeakSample& sample, double count) {
  const double rank = std::max(count - 0.5, 0.0);
  const auto at = [&](double index) {
    return index < static_cast<double>(sample.scores.size())
               ? sample.scores[static_cast<std::size_t>(index)]
               : 0;
  };
  return std::lerp(at(std::floor(rank)), at(std::floor(rank) + 1), rank - std::floor(rank));
}

/// Fills a curve by counting down to `anchor` peaks, and from extend(rate) for fewer.
template <class Extend>
RateCurve counted_curve(const PeakSample& sample, double anchor, Extend extend) {
  RateCurve curve;
  double least = 0;
  for (std::size_t step = curve.scores.size(); step-- > 0;) {
    const double rate = RateCurve::rate_of_step(static_cast<double>(step));
    const double count = rate * sample.megapixels;
    least =
        std::max(least, count >= anchor ? counted_score(sample, count) : std::tanh(extend(rate)));
    curve.scores[step] = least;
  }
  return curve;
}

}  // namespace

double RateCurve::fisher(double score) { return std::atanh(std::clamp(score, 0.0, 1 - 1e-7)); }

double RateCurve::rate_of_step(double step) {
  return lowest_rate * std::pow(10, step / steps_per_decade);
}

RateCurve RateCurve::of_clutter(const PeakSample& sample) {
  // The peaks above a rank exceed it, in z squared, by the tail's scale on average.
  const std::size_t tail = std::clamp(sample.scores.size() / 3, least_tail_peaks, most_tail_peaks);
  const auto z_squared = [&](std::size_t rank) {
    return rank < sample.scores.size() ? std::pow(fisher(sample.scores[rank]), 2) : 0;
  };
  double scale = 0;
  for (std::size_t rank = 0; rank < tail; ++rank)
    scale += (z_squared(rank) - z_squared(tail)) / static_cast<double>(tail);
  const double anchor = std::pow(fisher(counted_score(sample, first_counted_rank)), 2);
  return counted_curve(sample, first_counted_rank, [&](double rate) {
    return std::sqrt(anchor + scale * std::log(first_counted_rank / (rate * sample.megapixels)));
  });
}

RateCurve RateCurve::with_background(const PeakSample& sample) const {
  if (sample.scores.empty()) return *this;
  const double rank =
      std::min(background_anchor_rank, static_cast<double>(sample.scores.size()) - 0.5);
  const double lift =
      fisher(counted_score(sample, rank)) - fisher(score_at(rank / sample.megapixels));
  RateCurve curve =
      counted_curve(sample, rank, [&](double rate) { return fisher(score_at(rate)) + lift; });
  std::ranges::transform(curve.scores, scores, curve.scores.begin(),
                         [](double a, double b) { return std::max(a, b); });
  return curve;
}

double RateCurve::score_at(double rate) const {
  const double step = std::clamp(std::log10(rate / lowest_rate) * steps_per_decade, 0.0,
                                 static_cast<double>(scores.size() - 1));
  const std::size_t below = std::min(static_cast<std::size_t>(step), scores.size() - 2);
  return std::lerp(scores[below], scores[below + 1], step - static_cast<double>(below));
}

double RateCurve::rate_at(double score) const {
  const auto* const lower = std::ranges::lower_bound(scores, score, std::greater{});
  if (lower == scores.begin()) return lowest_rate;
  const auto step = static_cast<double>(lower - scores.begin());
  if (lower == scores.end()) return rate_of_step(step - 1);
  return rate_of_step(step - (score - lower[0]) / (lower[-1] - lower[0]));
}

}  // namespace corrfilt::detector
