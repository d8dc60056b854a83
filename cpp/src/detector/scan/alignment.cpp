#include "detector/scan/alignment.hpp"

#include <cmath>
#include <optional>

#include "correlation/kernels.hpp"
#include "detector/masks.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"

namespace corrfilt::detector {
namespace {

constexpr Index reach = 2;  // How far a fit may move, in its level's pixels.
constexpr Index least_side = 3;
constexpr int most_steps = 8;
constexpr double settled_step = 0.03;
constexpr double least_inside_length = 0.1;
constexpr double whole_pixel_slack = 0.05;

/// The pixels at an example's edge blend with whatever lies around the object.
Rect interior(Shape shape) {
  return whole(shape).grown(std::min(shape.rows, shape.columns) >= 16 ? -2 : -1);
}

AppearanceFit::Kind kind_for(const Pattern& pattern) {
  if (pattern.scoring == Scoring::exact) return AppearanceFit::Kind::exact;
  // An object of a few pixels has much of its surroundings in its box.
  return pattern.is_tiny() ? AppearanceFit::Kind::tapered : AppearanceFit::Kind::plain;
}

/// Takes each band's value at (y, x) away, so that an offset does not swamp the sums, and zeroes
/// no-data. Returns the scale that brings the rest near 1. Rows must be padded for the kernels.
float centre_on(Image<float>& pixels, Index y, Index x) {
  Extent<float> extent{};
  for (Index band = 0; band < pixels.bands(); ++band) {
    float* values = pixels.row(0, band);
    kernels<CorrelationKernels<float>>().centre(values, pixels(y, x, band), area(pixels.shape()),
                                                values, extent);
  }
  return unit_scale(std::ranges::max(extent.magnitude));
}

/// The fit to use where only `part` is seen: the prepared one if that is all of it.
const AppearanceFit& fit_for(Rect part, const AppearanceFit& prepared,
                             const Image<float>& appearance, const Image<float>& mask,
                             const Pattern& pattern, std::optional<AppearanceFit>& partial) {
  return part == prepared.part() ? prepared
                                 : partial.emplace(appearance, part, kind_for(pattern), mask);
}

double share_of(const Rect& part, const Rect& all) {
  return static_cast<double>(area(part.shape())) / static_cast<double>(area(all.shape()));
}

bool is_alignable(const Rect& part) { return std::min(part.rows, part.columns) >= least_side; }

}  // namespace

std::vector<AlignmentLevel> alignment_levels(const Pattern& pattern, Index coarsest,
                                             AppearanceFit::Freedom freedom) {
  std::vector<AlignmentLevel> levels;
  const RowReader<float> appearance(pattern.appearance, Bands::separate);
  for (Index factor = coarsest; factor >= 1; factor /= 2) {
    const Shape shape = {pattern.size.rows / factor, pattern.size.columns / factor};
    if (!is_alignable(interior(shape))) continue;
    Image<float> shrunk = shrink(appearance, factor, whole(shape));
    Image<float> mask = inner_mask(pattern.mask, factor == 1 ? 2 : 1, factor);
    standardize(shrunk);
    // Where all the contrast is in the outline, the inside has nothing to align by.
    const Image<float> inside = copy_of(shrunk, interior(shape));
    Image<float> pattern_inside = inside;
    if (!standardize(pattern_inside, mask_part(mask, interior(shape))) ||
        dot(inside, pattern_inside) < least_inside_length)
      continue;
    AppearanceFit fit(shrunk, interior(shape), kind_for(pattern), mask, freedom);
    levels.push_back({factor, std::move(shrunk), std::move(mask), std::move(fit)});
  }
  return levels;
}

double aligned_score(const Pattern& pattern, const AppearanceFit::Result& result) {
  // As in the scan, less of the object is less evidence.
  const double score = rescale_coefficient(result.correlation, std::sqrt(result.seen));
  return pattern.scoring == Scoring::exact ? std::min(score, 1 - result.mismatch) : score;
}

// A peak is good to about a third of a cell, and a fit converges from about a pixel away.
Aligner::Aligner(const Pattern& pattern)
    : pattern_(pattern),
      mask_(inner_mask(pattern.mask, 2)),
      levels_(alignment_levels(pattern, std::max<Index>(pattern.cell / 3, 1))) {
  if (pattern.scoring == Scoring::exact)
    edge_to_edge_.emplace(pattern.appearance, whole(pattern.size), AppearanceFit::Kind::exact,
                          mask_);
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
  std::optional<AppearanceFit> partial;
  const AppearanceFit& fit =
      fit_for(part, level.whole_fit, level.appearance, level.mask, pattern_, partial);

  Rect around = part.moved(top, left).grown(reach + 2);
  around.columns = round_up(around.columns, row_padding);
  Image<float> pixels = shrink(scene, level.factor, around);
  const float scale = centre_on(pixels, reach + 2 + part.rows / 2, reach + 2 + part.columns / 2);

  double y = box.y / factor;
  double x = box.x / factor;
  AppearanceFit::Result result;
  for (int step = 0; step < most_steps; ++step) {
    result = fit.fit(pixels, scale, y - static_cast<double>(around.top),
                     x - static_cast<double>(around.left));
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
  result.seen = share_of(part, level.whole_fit.part());
  return result;
}

AppearanceFit::Result Aligner::compare_whole(const RowReader<float>& scene, const Box& box) const {
  const Index top = std::lround(box.y);
  const Index left = std::lround(box.x);
  const Rect part = intersection(whole(pattern_.size), whole(scene.shape()).moved(-top, -left));
  if (part.empty() || !edge_to_edge_) return {};
  std::optional<AppearanceFit> partial;
  const Image<float> seen_appearance =
      part == whole(pattern_.size) ? Image<float>() : copy_of(pattern_.appearance, part);
  const Image<float> seen_mask =
      part == whole(pattern_.size) ? Image<float>() : mask_part(mask_, part);
  const AppearanceFit& fit =
      fit_for(whole(part.shape()), *edge_to_edge_, seen_appearance, seen_mask, pattern_, partial);
  // The box's own edge repeats outwards, as the appearance's does, so its surroundings play no
  // part.
  Rect padded = whole(part.shape()).grown(2);
  padded.columns = round_up(padded.columns, row_padding);
  Image<float> pixels = copy_of(scene.copy(part.moved(top, left)), padded);
  AppearanceFit::Result result = fit.fit(pixels, centre_on(pixels, 2, 2), 2, 2);
  result.seen = share_of(part, whole(pattern_.size));
  return result;
}

void Aligner::refine(const RowReader<float>& scene, Detection& detection) const {
  Box box = detection.box;
  AppearanceFit::Result result;
  for (const Level& level : levels_) {
    result = settle(level, scene, box);
    if (result.correlation < hopeless_correlation) break;
  }
  const bool placed = result.correlation >= reliable_correlation;
  if (placed) detection.box = {reported(box.x), reported(box.y), box.width, box.height};
  if (pattern_.scoring == Scoring::scan) return;

  // A drawing may be all outline. Its edge can be compared only if it lies on whole pixels.
  const double fraction =
      std::max(std::abs(box.x - std::round(box.x)), std::abs(box.y - std::round(box.y)));
  if (pattern_.scoring == Scoring::exact && (!placed || fraction < whole_pixel_slack)) {
    result = compare_whole(scene, detection.box);
    if (!placed)
      detection.box = {std::round(detection.box.x), std::round(detection.box.y), box.width,
                       box.height};
  } else if (levels_.empty()) {
    return;
  }
  detection.score = aligned_score(pattern_, result);
}

}  // namespace corrfilt::detector
