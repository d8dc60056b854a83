#include "detector/thresholds.hpp"

#include <cmath>

#include "core/errors.hpp"

namespace corrfilt::detector {
namespace {

/// The t-statistic's logarithm, in which rescale_coefficient() is an addition.
double log_t(double score) { return std::log(score / std::sqrt(1 - score * score)); }

}  // namespace

void share_threshold(Model& model) {
  double mean = 0;
  for (Pattern& pattern : model.patterns) {
    pattern.threshold = std::clamp(pattern.threshold, 0.01, 0.9999);
    mean += log_t(pattern.threshold) / static_cast<double>(model.patterns.size());
  }
  for (Pattern& pattern : model.patterns) pattern.gain = std::exp(mean - log_t(pattern.threshold));
  model.threshold =
      rescale_coefficient(model.patterns.front().threshold, model.patterns.front().gain);
}

double threshold_for_rate(const Model& model, double false_alarms) {
  require(false_alarms >= RateCurve::lowest_rate, "false_alarms is ", false_alarms,
          " but must be a rate per megapixel of at least ", RateCurve::lowest_rate);
  double low = 0;
  double high = 1;
  for (int step = 0; step < 30; ++step) {
    const double middle = (low + high) / 2;
    double rate = 0;
    for (const Pattern& pattern : model.patterns) {
      rate += pattern.rates.rate_at(rescale_coefficient(middle, 1 / pattern.gain));
    }
    (rate > false_alarms ? low : high) = middle;
  }
  return high;
}

}  // namespace corrfilt::detector
