#include "filters/constrained.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/geometry.hpp"
#include "core/lapack.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"

namespace corrfilt::filters {
namespace {

constexpr Index most_images = 20000;
/// Amplitudes below 1e-14 of the largest are the transform's rounding.
constexpr double negligible_power = 1e-28;
constexpr double peak_tolerance = 1e-6;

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
    require(other == image || !(std::abs(cosine) > 1 - 1e-10), "images ", std::min(image, other),
            " and ", std::max(image, other),
            " are copies or multiples of each other, but their peak values disagree");
  }
  require(gram.rows() <= pixels, "there are ", gram.rows(), " images but the filter has only ",
          pixels, " pixels, too few to meet every peak value");
  fail("image ", image, " is a combination of the others, and its peak value contradicts theirs");
}

/// The weights of the whitened images in the whitened filter.
std::vector<double> solve_gram(const Image<double>& gram, const std::vector<double>& peaks,
                               Index pixels) {
  const Index count = gram.rows();
  std::vector<double> weights = SemidefiniteSolver(gram).solve(peaks);
  std::vector<double> reached(count);
  double largest = 0;
  for (Index i = 0; i < count; ++i) {
    reached[i] = dot(gram.row(i), weights.data(), i + 1);
    for (Index j = 0; j < i; ++j) reached[j] += gram(i, j) * weights[i];
    largest = std::max(largest, std::abs(peaks[i]));
  }
  for (Index i = 0; i < count; ++i) reached[i] = std::abs(reached[i] - peaks[i]);
  const auto worst = std::ranges::max_element(reached);
  if (!(*worst <= peak_tolerance * largest))
    explain_conflict(gram, worst - reached.begin(), pixels);
  return weights;
}

}  // namespace

Image<double> solve_constrained(ImageSpectra images, std::span<const double> penalty,
                                std::span<const double> peaks) {
  const HalfTransform& transform = images.transform();
  const Index count = images.size();
  const Index bins = transform.bins();
  const Index pixels = area(transform.shape());
  require(count <= most_images, "there are ", count, " images but there must be at most ",
          most_images);
  const std::vector<double> targets = peak_for_each(peaks, count);

  // With these factors, the dot product of two half spectra as real vectors is x T^-1 y in the
  // image plane, and the Gram matrix is one real rank-k update.
  const double negligible = negligible_power * std::ranges::max(penalty);
  std::vector<double> factors(bins);
  std::vector<double> unfold(bins);
  const Index rows = transform.shape().rows;
  for (Index first = 0; first < bins; first += rows) {
    const double share = transform.multiplicity(first) / static_cast<double>(pixels);
    for (Index bin = first; bin < first + rows; ++bin) {
      factors[bin] = penalty[bin] > negligible ? std::sqrt(share / penalty[bin]) : 0;
      unfold[bin] = factors[bin] / share;
    }
  }
  const auto work = static_cast<double>(count * bins);
  const auto whiten = [&](Index first, Index length) {
    for (Index i = 0; i < count; ++i) {
      Complex* spectrum = images[i];
      for (Index bin = first / 2; bin < (first + length) / 2; ++bin) spectrum[bin] *= factors[bin];
    }
  };
  const std::vector<double> weights =
      solve_gram(gram_matrix(reinterpret_cast<const double*>(images[0]), count, 2 * bins,
                             2 * transform.stride(), whiten),
                 targets, pixels);

  Buffer<Complex> filter(bins, 0);
  const Partition spans(whole({1, bins}), {1, 512});
  parallel_for(spans.size(), 0.4 * work, [&](Index index) {
    const Rect span = spans[index];
    Complex* total = filter.data();
    for (Index i = 0; i < count; ++i) {
      const Complex* spectrum = images[i];
      const double weight = weights[i];
      for (Index bin = span.left; bin < span.right(); ++bin) total[bin] += weight * spectrum[bin];
    }
    for (Index bin = span.left; bin < span.right(); ++bin) total[bin] *= unfold[bin];
  });
  Image<double> kernel(transform.shape());
  transform.backward(filter.data(), kernel.row(0));
  return kernel;
}

}  // namespace corrfilt::filters
