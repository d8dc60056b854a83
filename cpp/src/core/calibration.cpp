#include "core/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/errors.hpp"

namespace corrfilt {
namespace {

constexpr Index most_scores = 10000;

/// A new score falls below the k-th lowest of n with a chance of k / (n + 1).
Index rank_for(double rate, const std::vector<double>& scores, const char* name) {
  require(rate > 0 && rate < 1, name, " is ", rate, " but must be above 0 and below 1");
  const auto rank = static_cast<Index>(rate * static_cast<double>(scores.size() + 1));
  return std::clamp<Index>(rank, 1, std::ssize(scores));
}

double exceeded_at(double rate, const std::vector<double>& scores) {
  require(!scores.empty(), "false_accept_rate needs a model of at least two classes");
  return scores[std::ssize(scores) - rank_for(rate, scores, "false_accept_rate")];
}

}  // namespace

void Calibration::settle() {
  for (std::vector<double>* scores : {&known, &strangers, &false_claims}) {
    std::ranges::sort(*scores);
    *scores = thinned(*scores, most_scores);
  }
}

double Calibration::threshold(const Rejection& rejection) const {
  const auto& [unknown_rate, false_accept_rate, given] = rejection;
  require((unknown_rate ? 1 : 0) + (false_accept_rate ? 1 : 0) + (given ? 1 : 0) <= 1,
          "only one of unknown_rate, false_accept_rate and threshold may be given");
  if (false_accept_rate) return exceeded_at(*false_accept_rate, strangers);
  if (unknown_rate) {
    require(!known.empty(),
            "unknown_rate needs a model with two different images of some class; give "
            "false_accept_rate instead");
    return known[rank_for(*unknown_rate, known, "unknown_rate") - 1];
  }
  require(!given || !std::isnan(*given), "threshold is NaN but must be a number");
  return given.value_or(-std::numeric_limits<double>::infinity());
}

double Calibration::claim_threshold(double false_accept_rate) const {
  return exceeded_at(false_accept_rate, false_claims);
}

void require_labels(std::span<const std::string> labels, std::size_t images) {
  require(labels.size() == images, "there are ", labels.size(),
          " labels but there must be one for each of the ", images, " images");
  for (std::size_t i = 0; i < images; ++i)
    require(!labels[i].empty(), "the label of image ", i, " is empty but must be a name");
}

}  // namespace corrfilt
