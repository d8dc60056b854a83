#include "detector/training/picture_kind.hpp"

#include "detector/masks.hpp"
#include "image/standardize.hpp"

namespace corrfilt::detector {
namespace {

constexpr double drawn_share = 0.6;
constexpr double ground_share = 0.45;
constexpr double ground_spread = 0.04;  // This and the next are shares of the range.
constexpr double ink_step = 0.65;
constexpr Index least_inked_area = 400;
constexpr double grainy_correlation = 0.7;
constexpr double most_correlation = 0.99;

/// One level holds much of the picture, and some edge crosses most of the range in one step. That
/// survives compression and a little noise, and no lens is so sharp.
bool has_ground_and_ink(const Image<float>& pixels, const Image<float>& mask) {
  std::vector<float> levels;
  for (Index i = 0; i < area(pixels.shape()); ++i) {
    if (!is_mask(mask) || mask.pixels()[i] > 0) levels.push_back(pixels.pixels()[i]);
  }
  if (std::ssize(levels) < least_inked_area) return false;
  const auto [lowest, highest] = std::ranges::minmax(levels);
  const float range = highest - lowest;
  float steepest = 0;
  for (Index y = 1; y < pixels.rows(); ++y) {
    const float* above = pixels.row(y - 1);
    const float* row = pixels.row(y);
#pragma omp simd reduction(max : steepest)
    for (Index x = 1; x < pixels.columns(); ++x) {
      const float step = std::max(std::abs(row[x] - row[x - 1]), std::abs(row[x] - above[x]));
      steepest = steepest > step ? steepest : step;
    }
  }
  if (steepest < ink_step * range) return false;
  std::ranges::sort(levels);
  const auto ground = static_cast<std::size_t>(ground_share * static_cast<double>(levels.size()));
  for (std::size_t i = 0; i + ground < levels.size(); ++i) {
    if (levels[i + ground] - levels[i] <= ground_spread * range) return true;
  }
  return false;
}

}  // namespace

bool is_drawn(const Image<float>& pixels, const Image<float>& mask) {
  if (has_ground_and_ink(pixels, mask)) return true;
  Index count = 0;
  Index same_across = 0;
  Index same_down = 0;
  for (Index y = 1; y < pixels.rows(); ++y) {
    for (Index x = 1; x < pixels.columns(); ++x) {
      if (is_mask(mask) && mask(y, x) == 0) continue;
      ++count;
      same_across += pixels(y, x) == pixels(y, x - 1) ? 1 : 0;
      same_down += pixels(y, x) == pixels(y - 1, x) ? 1 : 0;
    }
  }
  return static_cast<double>(std::max(same_across, same_down)) >
         drawn_share * static_cast<double>(count);
}

bool is_grainy(Image<float> pixels, const Image<float>& mask) {
  standardize(pixels, mask);
  const Index count = std::ssize(pixels.pixels());
  return dot(pixels.row(0), pixels.row(0) + 1, count - 1) < grainy_correlation;
}

double independent_share(std::span<const Image<float>> noise) {
  const auto covariance = [&](Index down, Index across) {
    double total = 0;
    for (const Image<float>& sample : noise) {
      for (Index band = 0; band < sample.bands(); ++band) {
        for (Index y = down; y < sample.rows(); ++y) {
          total += dot(sample.row(y - down, band), sample.row(y, band) + across,
                       sample.columns() - across);
        }
      }
    }
    const Shape shape = noise.front().shape();
    return total / static_cast<double>(
                       std::max<Index>(area({shape.rows - down, shape.columns - across}), 1));
  };
  const double variance = covariance(0, 0);
  if (variance == 0) return 1;
  const auto along = [&](Index down, Index across) {
    const double rho = std::clamp(covariance(down, across) / variance, 0.0, most_correlation);
    return (1 - rho * rho) / (1 + rho * rho);
  };
  return along(1, 0) * along(0, 1);
}

}  // namespace corrfilt::detector
