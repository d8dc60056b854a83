#include "detector/alignment.hpp"

#include <cmath>
#include <optional>

#include "core/buffer.hpp"
#include "correlation/kernels.hpp"
#include "correlation/overhang.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"
#include "image/taper.hpp"

namespace corrfilt::detector {
namespace {

constexpr Index reach = 2;  // How far a fit may move, in its level's pixels.
constexpr Index least_side = 3;
constexpr double taper_power = 1;
constexpr int most_steps = 8;
constexpr double settled_step = 0.03;
constexpr double hopeless_correlation = 0.3;
constexpr double reliable_correlation = 0.7;

using Taps = std::array<float, 4>;

Taps spline_taps(double fraction) {
  const auto t = static_cast<float>(fraction);
  const float s = 1 - t;
  return {s * s * s / 6, 2.0F / 3 - t * t * (1 - t / 2), 2.0F / 3 - s * s * (1 - s / 2),
          t * t * t / 6};
}

/// Filters `part` of an image with `taps` values each way, the first on the pixel before.
Image<float> filtered(const Image<float>& image, const Rect& part, const Taps& down,
                      const Taps& across, Index taps) {
  const auto& table = kernels<ResamplingKernels>();
  Image<float> out(part.shape(), image.bands());
  const Index stride = image.columns();
  const Index length = (part.rows - 1) * stride + part.columns + taps - 1;
  Buffer<float> lines(length);
  for (Index band = 0; band < image.bands(); ++band) {
    std::array<const float*, 4> starts{};
    for (Index i = 0; i < taps; ++i) starts[i] = image.row(part.top - 1 + i, band) + part.left - 1;
    table.blend_rows(starts.data(), down.data(), taps, length, lines.data());
    for (Index y = 0; y < part.rows; ++y) {
      for (Index i = 0; i < taps; ++i) starts[i] = &lines[y * stride + i];
      table.blend_rows(starts.data(), across.data(), taps, part.columns, out.row(y, band));
    }
  }
  return out;
}

float quick_dot(const Image<float>& a, const Image<float>& b) {
  return kernels<ResamplingKernels>().dot(a.row(0), b.row(0), std::ssize(a.pixels()));
}

/// The pixels at an example's edge blend with whatever lies around the object.
Rect interior(Shape shape) {
  return whole(shape).grown(std::min(shape.rows, shape.columns) >= 16 ? -2 : -1);
}

Image<float> cut(const Image<float>& image, const Rect& part) {
  return RowReader<float>(image, Bands::separate).copy(part);
}

/// An object of a few pixels has much of its surroundings in its box.
bool is_tapered(const Pattern& pattern) {
  return pattern.scoring == Scoring::aligned && pattern.cell == 1;
}

bool is_alignable(const Rect& part) { return std::min(part.rows, part.columns) >= least_side; }

}  // namespace

AppearanceFit::AppearanceFit(const Image<float>& appearance, const Rect& part, bool tapered)
    : part_(part),
      tapered_(tapered),
      taper_(tapered ? cut(sine_taper(appearance.shape(), taper_power), part)
                     : Image<float>(part.shape(), 1, 1)),
      taper_energy_(dot(taper_, taper_)) {
  const Image<float> pixels = cut(appearance, part.grown(1));
  const Taps value = spline_taps(0);
  const Taps slope = {-0.5F, 0, 0.5F, 0};
  const Taps bend = {1, -2, 1, 0};
  const std::array<std::array<Taps, 2>, terms> filters = {
      {{value, value}, {slope, value}, {value, slope}, {bend, value}, {value, bend}}};
  for (std::size_t j = 0; j < terms; ++j) {
    Image<float>& term = basis_[j] =
        filtered(pixels, whole(part.shape()).moved(1, 1), filters[j][0], filters[j][1], 3);
    weigh(term);
    means_energy(term, true);
    for (Index band = 0; band < term.bands() && j == 0; ++band) {
      const auto [lowest, highest] =
          std::ranges::minmax(std::span(term.row(0, band), area(part.shape())));
      contrast_ = std::max<double>(contrast_, highest - lowest);
    }
    for (std::size_t i = 0; i < j; ++i) {
      weights_[i][j] = quick_dot(term, basis_[i]);
      add_scaled(term, basis_[i], -weights_[i][j]);
    }
    // A straight edge has no slope along itself, and so cannot be placed along it.
    const double length = std::sqrt(quick_dot(term, term));
    const bool usable = length > (j > 0 ? 1e-3 * weights_[0][0] : 0);
    weights_[j][j] = usable ? length : 0;
    for (float& pixel : term.pixels()) pixel *= usable ? static_cast<float>(1 / length) : 0;
  }
}

void AppearanceFit::weigh(Image<float>& pixels) const {
  if (tapered_) apply_taper(taper_, pixels);
}

double AppearanceFit::means_energy(Image<float>& pixels, bool remove) const {
  const Index count = area(part_.shape());
  const float* taper = taper_.row(0);
  double energy = 0;
  for (Index band = 0; band < pixels.bands(); ++band) {
    float* values = pixels.row(0, band);
    const auto mean =
        static_cast<float>(kernels<ResamplingKernels>().dot(values, taper, count) / taper_energy_);
    energy += taper_energy_ * mean * mean;
    if (!remove) continue;
    for (Index i = 0; i < count; ++i) values[i] -= mean * taper[i];
  }
  return energy;
}

AppearanceFit::Result AppearanceFit::fit(const Image<float>& pixels, float scale, double y,
                                         double x, bool with_mismatch) const {
  const Rect place =
      part_.moved(static_cast<Index>(std::floor(y)), static_cast<Index>(std::floor(x)));
  Taps down = spline_taps(y - std::floor(y));
  for (float& tap : down) tap *= scale;
  Image<float> seen = filtered(pixels, place, down, spline_taps(x - std::floor(x)), 4);
  weigh(seen);
  // The basis is blind to means, so only the mismatch needs them gone.
  const double squares = quick_dot(seen, seen);
  const double energy = squares - means_energy(seen, with_mismatch);

  std::array<double, terms> projections{};
  std::array<double, terms> amounts{};
  for (std::size_t i = terms; i-- > 0;) {
    double rest = projections[i] = quick_dot(seen, basis_[i]);
    for (std::size_t j = i + 1; j < terms; ++j) rest -= weights_[i][j] * amounts[j];
    amounts[i] = weights_[i][i] > 0 ? rest / weights_[i][i] : 0;
  }
  const bool resembles = amounts[0] > 0 && projections[0] > 0;
  if (!resembles) return {};

  Result result = {
      .down = -amounts[1] / amounts[0],
      .across = -amounts[2] / amounts[0],
      .correlation = projections[0] / std::max(projections[0], std::sqrt(std::max(energy, 0.0)))};
  if (with_mismatch) {
    for (std::size_t i = 0; i < terms; ++i) add_scaled(seen, basis_[i], -projections[i]);
    result.mismatch =
        std::min(1.0, magnitude(seen) * weights_[0][0] / (projections[0] * contrast_));
  }
  return result;
}

Aligner::Aligner(const Pattern& pattern) : pattern_(pattern) {
  // A peak is good to about a third of a cell, and a fit converges from about a pixel away.
  const RowReader<float> appearance(pattern.appearance, Bands::separate);
  for (Index factor = std::max<Index>(pattern.cell / 3, 1); factor >= 1; factor /= 2) {
    const Shape shape = {pattern.size.rows / factor, pattern.size.columns / factor};
    const bool tapered = is_tapered(pattern);
    if (!is_alignable(interior(shape))) continue;
    Image<float> shrunk = shrink(appearance, factor, whole(shape));
    standardize(shrunk);
    AppearanceFit fit(shrunk, interior(shape), tapered);
    levels_.push_back({factor, std::move(shrunk), std::move(fit)});
  }
}

AppearanceFit::Result Aligner::settle(const Level& level, const RowReader<float>& scene,
                                      Box& box) const {
  const auto factor = static_cast<double>(level.factor);
  const Index top = std::lround(box.y / factor);
  const Index left = std::lround(box.x / factor);
  const Shape scene_shape = {scene.shape().rows / level.factor,
                             scene.shape().columns / level.factor};
  const Rect part =
      intersection(level.whole_fit.part(), whole(scene_shape).grown(-1).moved(-top, -left));
  if (!is_alignable(part)) return {};
  const bool exact = pattern_.scoring == Scoring::exact;
  std::optional<AppearanceFit> partial;
  const AppearanceFit& fit = part == level.whole_fit.part()
                                 ? level.whole_fit
                                 : partial.emplace(level.appearance, part, is_tapered(pattern_));

  // The pixels of interest keep their offset and gain out of the sums, and no-data around them out
  // of the fit.
  Rect around = part.moved(top, left).grown(reach + 2);
  around.columns = round_up(around.columns, row_padding);
  Image<float> pixels = shrink(scene, level.factor, around);
  Extent<float> extent{};
  for (Index band = 0; band < pixels.bands(); ++band) {
    kernels<CorrelationKernels<float>>().centre(
        pixels.row(0, band), pixels(reach + 2 + part.rows / 2, reach + 2 + part.columns / 2, band),
        area(around.shape()), pixels.row(0, band), extent);
  }
  const float scale = unit_scale(std::ranges::max(extent.magnitude));

  double y = box.y / factor;
  double x = box.x / factor;
  AppearanceFit::Result result;
  for (int step = 0; step < most_steps; ++step) {
    result = fit.fit(pixels, scale, y - static_cast<double>(around.top),
                     x - static_cast<double>(around.left), exact);
    if (result.correlation < hopeless_correlation) break;
    y += std::clamp(result.down, -0.7, 0.7);
    x += std::clamp(result.across, -0.7, 0.7);
    if (std::max(std::abs(y - static_cast<double>(top)), std::abs(x - static_cast<double>(left))) >=
        reach)
      break;
    if (std::max(std::abs(result.down), std::abs(result.across)) < settled_step) {
      box = {x * factor, y * factor, box.width, box.height};
      break;
    }
  }
  result.seen = static_cast<double>(area(part.shape())) /
                static_cast<double>(area(level.whole_fit.part().shape()));
  return result;
}

void Aligner::refine(const RowReader<float>& scene, Detection& detection) const {
  Box box = detection.box;
  for (const Level& level : levels_) {
    const AppearanceFit::Result result = settle(level, scene, box);
    if (pattern_.scoring != Scoring::scan) {
      // As in the scan, less of the object is less evidence.
      detection.score = rescale_coefficient(result.correlation, std::sqrt(result.seen));
      if (pattern_.scoring == Scoring::exact)
        detection.score = std::min(detection.score, 1 - result.mismatch);
    }
    if (result.correlation < hopeless_correlation) return;
    if (level.factor == 1 && result.correlation >= reliable_correlation) detection.box = box;
  }
}

}  // namespace corrfilt::detector
