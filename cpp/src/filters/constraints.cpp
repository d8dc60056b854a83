#include "filters/constraints.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/statistics.hpp"

namespace corrfilt::filters {
namespace {

constexpr Index most_images = 20000;
constexpr double peak_tolerance = 1e-6;
constexpr double most_cancellation = 1e4;

std::vector<double> peak_for_each(std::span<const double> peaks, Index count) {
  require(std::ssize(peaks) == 1 || std::ssize(peaks) == count, "peaks holds ", peaks.size(),
          " values but must hold one, or one for each of the ", count, " images");
  require(std::ranges::all_of(peaks, [](double peak) { return std::isfinite(peak); }),
          "peaks holds NaN or infinity but must be finite");
  if (peaks.size() == 1) return std::vector<double>(count, peaks.front());
  return {peaks.begin(), peaks.end()};
}

[[noreturn]] void explain_conflict(const Image<double>& gram, Index image, Index pixels) {
  require(gram(image, image) > 0, "image ", image, " is all zero, so its peak value must be 0");
  for (Index other = 0; other < gram.rows(); ++other) {
    const double shared = gram(std::max(image, other), std::min(image, other));
    const double cosine = shared / std::sqrt(gram(image, image)) / std::sqrt(gram(other, other));
    require(
        other == image || !(std::abs(cosine) > 1 - 1e-10), "images ", std::min(image, other),
        " and ", std::max(image, other),
        " are copies or multiples of each other, or too nearly so, but their peak values disagree");
  }
  require(gram.rows() <= pixels, "there are ", gram.rows(), " images but the filter has only ",
          pixels, " pixels, too few to meet every peak value");
  fail("image ", image, " is a combination of the others, and its peak value contradicts theirs");
}

}  // namespace

Constraints::Constraints(const Image<double>& gram, std::span<const double> peaks, Index unknowns)
    : peaks_(peak_for_each(peaks, gram.rows())), solver_(gram), weights_(solver_.solve(peaks_)) {
  const Index count = gram.rows();
  std::vector<double> reached(count);
  double largest = 0;
  for (Index i = 0; i < count; ++i) {
    reached[i] = dot(gram.row(i), weights_.data(), i + 1);
    for (Index j = 0; j < i; ++j) reached[j] += gram(i, j) * weights_[i];
    largest = std::max(largest, std::abs(peaks_[i]));
  }
  for (Index i = 0; i < count; ++i) reached[i] = std::abs(reached[i] - peaks_[i]);
  const auto worst = std::ranges::max_element(reached);
  if (!(*worst <= peak_tolerance * largest))
    explain_conflict(gram, worst - reached.begin(), unknowns);
  double squares = 0;
  double longest = 0;
  for (Index i = 0; i < count; ++i) {
    squares += weights_[i] * weights_[i] * gram(i, i);
    longest = std::max(longest, gram(i, i));
  }
  is_delicate_ = std::sqrt(squares * longest) > most_cancellation * largest;
}

void require_few_enough(Index images) {
  require(images <= most_images, "there are ", images, " images but there must be at most ",
          most_images);
}

}  // namespace corrfilt::filters
