#include "detector/poses/posed_filter.hpp"

#include "detector/masks.hpp"
#include "features/gradients.hpp"
#include "image/placing.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"

namespace corrfilt::detector {
namespace {

constexpr Index border = 3;
/// Intensities are scanned as coarsely as leaves so many cells, and so much of a copy's score
/// between cells.
constexpr Index least_cells_across = 6;
constexpr double least_cells = 100;
constexpr double least_off_grid_score = 0.6;

/// So many cells tell a poorer match from clutter, as a fine grain needs.
constexpr double many_cells = 600;
constexpr double least_among_many = 0.4;
/// A score that falls by so much places a copy. A smooth object keeps this share of its own fall.
constexpr double telling_fall = 0.1;
constexpr double kept_fall_share = 0.4;
constexpr double least_inner_variance = 0.05;
/// A lone example and those that score so much are copies, any part of which matches as well as the
/// whole.
constexpr double copy_score = 0.85;
/// Other objects may match worse in coarse cells than in detail.
constexpr double varied_share = 0.88;

constexpr double tolerated_likeness = 0.88;
constexpr double least_gradient_share = 0.6;
/// Between two poses of a scan, an object's corners lie at most so many cells from the filter's.
constexpr double farthest_rim = 1.3;
/// A scan whose scores are final takes shorter steps.
constexpr double final_stride = 0.7;
/// Where cells are many, longer steps save more than the extra peaks of a lower bar cost.
constexpr double long_stride = 1.35;
constexpr double symmetric_likeness = 0.9;

double variance_of(const Image<float>& image, const Image<float>& mask) {
  return energy_on(image, mask) / std::max(masked_area(mask, image.shape()), 1.0);
}

/// An object's intensities as a scan with some size of cell sees them.
class CoarseView {
 public:
  CoarseView(const Image<float>& pixels, const Image<float>& mask, Index cell)
      : pixels_(pixels),
        cell_(cell),
        inner_(whole({pixels.rows() / cell, pixels.columns() / cell})) {
    if (std::min(inner_.rows, inner_.columns) > 4) inner_ = inner_.grown(-1);
    inside_ = mask_part(inner_mask(mask, 1, cell), inner_);
  }

  [[nodiscard]] double variance() const { return variance_of(cells_of(pixels_), inside_); }

  /// What is left of a copy's score when it lies midway between cells.
  [[nodiscard]] double off_grid_score() const {
    const double half = real(cell_) / 2;
    return std::min(likeness({half, half}), likeness({half, -half}));
  }

  /// The least that a copy's score falls at this distance, in any direction.
  [[nodiscard]] double fall_at(double distance) const {
    double highest = 0;
    for (int angle = 0; angle < 180; angle += 30)
      highest = std::max(highest, likeness(Pose{{}, real(angle)}.to_image({distance, 0})));
    return 1 - highest;
  }

  /// Its fall when it turns so that its corners move this far.
  [[nodiscard]] double turning_fall_at(double distance) const {
    const double radius = std::hypot(pixels_.rows(), pixels_.columns()) / 2;
    return 1 - likeness({}, distance / radius / radians_per_degree);
  }

 private:
  [[nodiscard]] Image<float> cells_of(const Image<float>& pixels) const {
    return shrink_smoothly({pixels, Bands::separate}, cell_, inner_);
  }

  [[nodiscard]] double likeness(Point shift, double angle = 0) const {
    const Point middle = {real(pixels_.columns()) / 2, real(pixels_.rows()) / 2};
    const RowReader<float> reader(pixels_, Bands::separate);
    const auto moved = [&](double share) {
      const Pose frame =
          Pose{{middle.x + share * shift.x, middle.y + share * shift.y}, share * angle}.from(
              {-middle.x, -middle.y});
      Image<float> window = cells_of(Sampler(reader, false).view(frame, pixels_.shape()));
      standardize(window, inside_);
      return window;
    };
    return dot(moved(-0.5), moved(0.5));
  }

  const Image<float>& pixels_;
  Index cell_;
  Rect inner_;
  Image<float> inside_;
};

Index coarsest_cell(const Image<float>& pixels, const Image<float>& mask) {
  const Shape size = pixels.shape();
  const double count = masked_area(mask, size);
  const Index largest = std::min(static_cast<Index>(std::sqrt(count / least_cells)),
                                 std::min(size.rows, size.columns) / least_cells_across);
  if (largest < 2) return 1;
  // Cells must place the object as its detail does, which a slope of light or one edge does not.
  const double distance = 1.5 * real(largest);
  const CoarseView detail(pixels, mask, 1);
  const double least_fall = std::min(telling_fall, kept_fall_share * detail.fall_at(distance));
  const double least_turning_fall =
      std::min(telling_fall / 2, kept_fall_share * detail.turning_fall_at(distance));
  for (Index cell = largest; cell > 1; cell -= 1 + cell / 4) {
    const CoarseView view(pixels, mask, cell);
    const bool has_many = count >= many_cells * real(cell * cell);
    // The inside must stand for the object, as that of a plain shape does not.
    if (view.variance() >= least_inner_variance * variance_of(pixels, mask) &&
        view.off_grid_score() >= (has_many ? least_among_many : least_off_grid_score) &&
        view.fall_at(distance) >= least_fall &&
        view.turning_fall_at(distance) >= least_turning_fall)
      return cell;
  }
  return 1;
}

/// The directions of edges turn with the object. They are interpolated as a Fourier series.
Image<float> with_turned_edges(const Image<float>& kernel, Index from, Index to, double angle) {
  Image<float> out(kernel.shape(), kernel.bands() - from + to, 0);
  const Index count = area(kernel.shape());
  const Index harmonics = std::min(from, to) / 2;
  for (Index i = 0; i < to; ++i) {
    for (Index j = 0; j < from; ++j) {
      const double apart =
          2 * radians_per_degree * (180 * real(i) / real(to) + angle - 180 * real(j) / real(from));
      double weight = 1 + std::cos(real(harmonics) * apart);
      for (Index m = 1; m < harmonics; ++m) weight += 2 * std::cos(real(m) * apart);
      const auto factor = static_cast<float>(weight / std::sqrt(real(from * to)));
      for (Index k = 0; k < count; ++k) out.row(0, i)[k] += factor * kernel.row(0, j)[k];
    }
  }
  std::copy_n(kernel.row(0, from), (kernel.bands() - from) * count, out.row(0, to));
  return out;
}

}  // namespace

PosedFilter::PosedFilter(const Pattern& pattern)
    : pattern_(pattern),
      is_gradients_(pattern.features == Features::gradients),
      source_(pattern.kernel),
      mask_(pattern.window_mask),
      inside_(whole(source_.shape())),
      corner_(window_corner(pattern)),
      source_cell_(pattern.cell),
      cell_(pattern.cell) {
  if (is_gradients_) {
    inside_ = inside_.moved(border, border);
    source_ = recentred(source_, inside_.grown(border).shape());
    if (is_mask(mask_)) mask_ = recentred(mask_, source_.shape());
    corner_ = {corner_.x - real(border * cell_), corner_.y - real(border * cell_)};
  } else if (can_scan()) {
    if (pattern.cell > 1) {
      source_ = pattern.appearance;
      mask_ = inner_mask(pattern.mask, 1);
      inside_ = whole(pattern.size);
      corner_ = box_corner(pattern);
      source_cell_ = 1;
    }
    cell_ = coarsest_cell(source_, mask_);
    off_grid_score_ =
        std::clamp(CoarseView(source_, mask_, cell_).off_grid_score(), least_among_many, 1.0);
  }
}

bool PosedFilter::can_scan(const Pattern& pattern) {
  return pattern.is_cosine() &&
         (pattern.features == Features::gradients || pattern.features == Features::intensity);
}

bool PosedFilter::is_of_copies() const {
  return pattern_.examples == 1 || pattern_.example_score >= copy_score;
}

double PosedFilter::stride() const {
  if (!can_scan()) return final_stride;
  return is_gradients_ || cell_ == 1 ? long_stride : 1;
}

double PosedFilter::least_share() const {
  if (is_gradients_) return least_gradient_share;
  // A parabola through the peak wins some of the loss between cells back.
  return (is_of_copies() ? 1 : varied_share) *
         (1 - (1 - tolerated_likeness) * std::pow(stride(), 2)) *
         std::lerp(1.0, off_grid_score_, 0.7);
}

Index PosedFilter::cell_for(double scale) const {
  if (!can_scan()) return cell_;
  const double wanted = real(cell_) * scale;
  Index cell = std::max<Index>(static_cast<Index>(wanted * 1.13), 1);
  if (!is_gradients_) return cell;
  // Fewer sizes of cell mean fewer passes over the scene.
  Index octave = 1;
  while (cell >= 6 * octave) octave *= 2;
  return std::min(cell / octave, largest_pool) * octave;
}

Shape PosedFilter::window_for(double angle, double scale, Index cell) const {
  const double stretch = scale * real(source_cell_) / real(cell);
  const Rect bounds = Pose{{}, angle, stretch}.bounds(whole(inside_.shape()));
  return {std::max<Index>(bounds.rows - 1, 3), std::max<Index>(bounds.columns - 1, 3)};
}

PosedFilter::Kernel PosedFilter::at(double angle, double scale, Index cell, Shape window) const {
  const Pose object = {
      {real(window.columns) / 2, real(window.rows) / 2}, angle, scale / real(cell)};
  const Pose frame = object.from(corner_, real(source_cell_)).inverse();
  const bool is_smoothed = can_scan() && !is_gradients_ && cell > 1;
  const auto view = [&](const Image<float>& image) {
    const RowReader<float> reader(image, Bands::separate);
    if (!is_smoothed) return Sampler(reader, false).view(frame, window);
    const Index pool = std::min(cell, largest_pool);
    const Shape all = whole(window).grown(1).shape();
    const Image<float> pixels =
        Sampler(reader, false)
            .view(frame.from({-1, -1}, 1 / real(pool)), {all.rows * pool, all.columns * pool});
    return shrink_smoothly({pixels, Bands::separate}, pool, whole(window).moved(1, 1));
  };
  // A cell of intensities that took in the object's surroundings could outweigh all the others.
  const bool keeps_inside = is_smoothed && is_of_copies();
  const Index inset = keeps_inside ? std::min(static_cast<Index>(std::ceil(0.85 * frame.scale)),
                                              std::min(inside_.rows, inside_.columns) / 4)
                                   : 0;
  Kernel kernel = {view(source_), pixels_within(inside_.grown(-inset), frame, window)};
  if (!is_mask(kernel.support)) kernel.support = {window, 1, 1};
  if (is_mask(mask_)) {
    const Image<float> shares = view(mask_);
    const float least = keeps_inside ? 0.95F : 0.5F;
    for (Index i = 0; i < area(window); ++i) {
      if (shares.row(0)[i] < least) kernel.support.row(0)[i] = 0;
    }
  }
  if (is_gradients_) {
    kernel.values = with_turned_edges(kernel.values, orientations_in(pattern_.cell),
                                      orientations_in(cell), angle);
  }
  const Image<float> raw = kernel.values;
  standardize(kernel.values, kernel.support);
  if (is_gradients_) {
    // What interpolation has lost stays lost, so that clutter scores no more than it will.
    const auto length = static_cast<float>(dot(raw, kernel.values) * frame.scale);
    for (float& value : kernel.values.pixels()) value *= length;
  }
  return kernel;
}

double PosedFilter::likeness(double angle, double scale) const {
  // At an odd angle, both lose as much to interpolation.
  constexpr double odd = 20;
  const Index side = window_for(45, 1, cell_).rows +
                     std::max(inside_.rows, inside_.columns) * source_cell_ / cell_ / 2;
  Kernel a = at(odd - angle / 2, 1 / std::sqrt(scale), cell_, {side, side});
  Kernel b = at(odd + angle / 2, std::sqrt(scale), cell_, {side, side});
  if (!is_gradients_) {
    for (Index i = 0; i < side * side; ++i) a.support.row(0)[i] *= b.support.row(0)[i];
    standardize(a.values, a.support);
    standardize(b.values, a.support);
  }
  return dot(a.values, b.values) /
         std::sqrt(dot(a.values, a.values) * dot(b.values, b.values) + 1e-30);
}

Tolerance PosedFilter::tolerance() const {
  // As a logarithm of the scale, or in radians, so much moves the rim by half a cell.
  const double least = real(cell_) / std::hypot(pattern_.size.rows, pattern_.size.columns);
  const auto reach = [&](double most, auto likeness_at) {
    double last = 0;
    double last_loss = 0;
    for (double change = least; last < most; change *= 1.4) {
      const double loss = std::sqrt(std::max(1 - likeness_at(change), 0.0));
      const double tolerated = std::sqrt(1 - tolerated_likeness);
      if (loss >= tolerated)
        return std::max(std::lerp(last, change, (tolerated - last_loss) / (loss - last_loss)),
                        least / 2);
      last = change;
      last_loss = loss;
    }
    return std::numeric_limits<double>::infinity();
  };
  return {reach(1, [&](double turn) { return likeness(turn / radians_per_degree, 1); }) /
              radians_per_degree,
          reach(0.4, [&](double growth) { return likeness(0, std::exp(growth)); })};
}

Tolerance PosedFilter::for_scanning(Tolerance tolerance) const {
  const double most =
      2 * farthest_rim * real(cell_) / std::hypot(pattern_.size.rows, pattern_.size.columns);
  return {std::min(stride() * tolerance.angle, most / radians_per_degree),
          std::min(stride() * tolerance.scale, most)};
}

double PosedFilter::period() const {
  for (const double angle : {45, 60, 90, 120, 180}) {
    if (likeness(angle, 1) >= symmetric_likeness) return angle;
  }
  return 360;
}

}  // namespace corrfilt::detector
