#include "image/warping.hpp"

#include <limits>
#include <numeric>

#include "image/resampling.hpp"
#include "image/warp_kernels.hpp"

namespace corrfilt {
namespace {

/// Sampling more sparsely than this would alias.
constexpr double widest_step = 1.35;
/// Views whose scales differ by less than this ratio share their smoothing.
constexpr double scale_tolerance = 1.2;
constexpr float largest_value = 1e30F;

Index floored(double value) { return static_cast<Index>(std::floor(value)); }

/// Where the centres of a frame's pixels lie.
struct Centres {
  explicit Centres(const Pose& frame)
      : first(frame.to_image({0.5, 0.5})),
        across(Pose{{}, frame.angle, frame.scale}.to_image({1, 0})) {}

  [[nodiscard]] Point at(Index row, Index column) const {
    return {first.x + real(column) * across.x - real(row) * across.y,
            first.y + real(column) * across.y + real(row) * across.x};
  }

  Point first;
  Point across;
};

}  // namespace

Rect Pose::bounds(const Rect& part) const {
  const Point middle =
      to_image({real(part.left) + real(part.columns) / 2, real(part.top) + real(part.rows) / 2});
  const auto [cosine, sine] = Pose{{}, angle, scale / 2}.to_image({1, 0});
  const double across = std::abs(cosine) * real(part.columns) + std::abs(sine) * real(part.rows);
  const double down = std::abs(sine) * real(part.columns) + std::abs(cosine) * real(part.rows);
  const Index top = floored(middle.y - down);
  const Index left = floored(middle.x - across);
  return {top, left, floored(middle.y + down) + 1 - top, floored(middle.x + across) + 1 - left};
}

Image<float> pixels_within(const Rect& area, const Pose& frame, Shape shape) {
  const Centres centres(frame);
  const auto holds = [&](Index row, Index column) {
    const auto [x, y] = centres.at(row, column);
    return y >= real(area.top) && y < real(area.bottom()) && x >= real(area.left) &&
           x < real(area.right());
  };
  if (holds(0, 0) && holds(0, shape.columns - 1) && holds(shape.rows - 1, 0) &&
      holds(shape.rows - 1, shape.columns - 1))
    return {};
  Image<float> within(shape);
  for (Index y = 0; y < shape.rows; ++y) {
    for (Index x = 0; x < shape.columns; ++x) within(y, x) = holds(y, x) ? 1 : 0;
  }
  return within;
}

Image<float> shrink_smoothly(const RowReader<float>& image, Index factor, const Rect& part) {
  if (factor == 1) return image.copy(part);
  // The tent is a moving mean of `factor` pixels, summed over a square.
  const Index reach = factor / 2;
  std::vector<float> across(2 * reach + 1, 1 / static_cast<float>(factor * factor));
  if (factor % 2 == 0) across.front() = across.back() /= 2;
  const Index taps = factor + 2 * reach;
  std::vector<float> down(taps);
  for (Index i = 0; i < factor * std::ssize(across); ++i)
    down[i % factor + i / factor] += across[i / factor];

  const auto& table = kernels<ResamplingKernels>();
  const Index length = part.columns * factor + 2 * reach;
  const Index stride = round_up(length, row_padding);
  Buffer<float> lines((taps + 2) * stride);
  float* blended = &lines[taps * stride];
  std::vector<const float*> rows(taps);
  std::vector<const float*> shifts(across.size());
  std::iota(shifts.begin(), shifts.end(), blended);
  Image<float> out(part.shape(), image.channels());
  for (Index band = 0; band < out.bands(); ++band) {
    for (Index y = 0; y < part.rows; ++y) {
      for (Index i = 0; i < taps; ++i) {
        float* line = &lines[(y * factor + i) % taps * stride];
        if (y == 0 || i >= taps - factor) {
          image.read_clamped(band, (part.top + y) * factor - reach + i, part.left * factor - reach,
                             length, line);
        }
        rows[i] = line;
      }
      table.blend_rows(rows.data(), down.data(), taps, length, blended);
      table.blend_rows(shifts.data(), across.data(), std::ssize(across), part.columns * factor,
                       blended + stride);
      table.sum_groups(blended + stride, factor, part.columns, out.row(y, band));
    }
  }
  return out;
}

void Sampler::fetch(const Rect& wanted) {
  kept_ = wanted;
  const Index factor = floored(step_);
  const double rest = step_ / real(factor);
  const Rect read = rest == 1 ? wanted : Pose{{}, 0, rest}.bounds(wanted.grown(2));
  pixels_ = shrink(image_, factor, read);
  for (Index band = 0; band < pixels_.bands(); ++band) {
    const float middle = pixels_(read.rows / 2, read.columns / 2, band);
    const float level = centred_ && std::abs(middle) <= largest_value ? middle : 0;
    float* values = pixels_.row(0, band);
    const Index count = area(read.shape());
#pragma omp simd
    for (Index i = 0; i < count; ++i) {
      values[i] = std::abs(values[i]) <= largest_value ? values[i] - level
                                                       : std::numeric_limits<float>::quiet_NaN();
    }
  }
  if (rest == 1) return;
  pixels_ = resample(
      pixels_,
      {real(wanted.left) * rest - real(read.left), real(wanted.top) * rest - real(read.top),
       real(wanted.columns) * rest, real(wanted.rows) * rest},
      wanted.shape());
}

Image<float> Sampler::view(const Pose& frame, Shape shape) {
  if (frame.scale > fitted_scale_ * scale_tolerance ||
      frame.scale < fitted_scale_ / scale_tolerance) {
    fitted_scale_ = frame.scale;
    const double factor = std::max(std::floor(1.1 * frame.scale), 1.0);
    step_ = frame.scale <= widest_step * factor ? factor : frame.scale;
    kept_ = {};
  }
  Pose local = {{frame.origin.x / step_, frame.origin.y / step_}, frame.angle, frame.scale / step_};
  const Rect needed = local.bounds(whole(shape)).grown(3);
  if (intersection(needed, kept_) != needed)
    fetch(needed.grown(std::min<Index>(std::max(needed.rows, needed.columns) / 20 + 1, 16)));

  local.origin = {local.origin.x - real(kept_.left) - 0.5, local.origin.y - real(kept_.top) - 0.5};
  const Centres centres(local);
  Image<float> out(shape, pixels_.bands());
  for (Index band = 0; band < out.bands(); ++band) {
    for (Index y = 0; y < shape.rows; ++y) {
      const Point start = centres.at(y, 0);
      const Line line = {static_cast<float>(start.x), static_cast<float>(start.y),
                         static_cast<float>(centres.across.x),
                         static_cast<float>(centres.across.y)};
      kernels<WarpKernels>().sample_line(pixels_.row(0, band), kept_.rows, kept_.columns, line,
                                         shape.columns, out.row(y, band));
    }
  }
  return out;
}

}  // namespace corrfilt
