#pragma once

#include <corrfilt/image.hpp>
#include <corrfilt/rejection.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace corrfilt {

/// How held-out images scored with a classifier. Each list ascends, and is empty if there were no
/// such scores. A long one is thinned evenly.
struct Calibration {
  std::vector<double> known;         ///< The best class's score, with the image held out.
  std::vector<double> strangers;     ///< The same, with its whole class held out.
  std::vector<double> false_claims;  ///< Then, every class's score.
  std::optional<double> accuracy;

  /// Sorts and thins the lists, once scores have been added.
  void settle();
  /// The least score that gets a label.
  [[nodiscard]] double threshold(const Rejection& rejection) const;
  /// The least score that upholds a claim.
  [[nodiscard]] double claim_threshold(double false_accept_rate) const;
};

/// Fails unless each image has a name.
void require_labels(std::span<const std::string> labels, std::size_t images);

/// At most so many, evenly spread.
template <class T>
std::vector<T> thinned(const std::vector<T>& values, Index most) {
  const Index count = std::min(std::ssize(values), most);
  std::vector<T> kept;
  kept.reserve(count);
  for (Index i = 0; i < count; ++i)
    kept.push_back(values[(2 * i + 1) * std::ssize(values) / (2 * count)]);
  return kept;
}

}  // namespace corrfilt
