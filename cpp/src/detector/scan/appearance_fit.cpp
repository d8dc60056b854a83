#include "detector/scan/appearance_fit.hpp"

#include <cmath>

#include "core/buffer.hpp"
#include "core/statistics.hpp"
#include "image/row_reader.hpp"
#include "image/taper.hpp"

namespace corrfilt::detector {
namespace {

constexpr double taper_power = 1;

/// An error counts against the contrast within this many pixels, so that faint text beside a strong
/// outline still matters; but against no less than this share of the whole contrast.
constexpr Index contrast_reach = 2;
constexpr float least_contrast_share = 0.25F;

/// Errors up to so many times their median are noise, unless they exceed this share of the
/// contrast.
constexpr double noise_medians = 6;
constexpr double most_noise_share = 0.15;
constexpr std::size_t noise_samples = 251;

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

/// For each pixel, the largest range of any band in the square around it.
Image<float> local_ranges(const Image<float>& image) {
  Image<float> ranges(image.shape(), 1, 0);
  for (Index y = 0; y < image.rows(); ++y) {
    for (Index x = 0; x < image.columns(); ++x) {
      const Rect around =
          intersection(Rect{y, x, 1, 1}.grown(contrast_reach), whole(image.shape()));
      for (Index band = 0; band < image.bands(); ++band) {
        float lowest = image(y, x, band);
        float highest = lowest;
        for (Index row = around.top; row < around.bottom(); ++row) {
          for (const float value : std::span(image.row(row, band) + around.left, around.columns)) {
            lowest = std::min(lowest, value);
            highest = std::max(highest, value);
          }
        }
        ranges(y, x) = std::max(ranges(y, x), highest - lowest);
      }
    }
  }
  return ranges;
}

/// From the slopes in `part` of an image, that along which its points move as it turns or grows.
Image<float> slope_along_flow(const Image<float>& down, const Image<float>& across,
                              const Rect& part, Shape image, bool turn, bool growth) {
  Image<float> slopes(down.shape(), down.bands());
  for (Index line = 0; line < slopes.rows() * slopes.bands(); ++line) {
    const auto v = static_cast<float>(2 * (part.top + line % part.rows) + 1 - image.rows) / 2;
    for (Index x = 0; x < part.columns; ++x) {
      const auto u = static_cast<float>(2 * (part.left + x) + 1 - image.columns) / 2;
      const float dx = across.row(line)[x];
      const float dy = down.row(line)[x];
      slopes.row(line)[x] = (turn ? v * dx - u * dy : 0) + (growth ? u * dx + v * dy : 0);
    }
  }
  return slopes;
}

Image<float> taper_for(Shape shape, const Rect& part, AppearanceFit::Kind kind,
                       const Image<float>& mask) {
  if (!mask.pixels().empty()) return copy_of(mask, part);
  return kind == AppearanceFit::Kind::tapered ? copy_of(sine_taper(shape, taper_power), part)
                                              : Image<float>(part.shape(), 1, 1);
}

}  // namespace

AppearanceFit::AppearanceFit(const Image<float>& appearance, const Rect& part, Kind kind,
                             const Image<float>& mask, Freedom freedom)
    : part_(part),
      kind_(kind),
      used_terms_(freedom.turns || freedom.grows ? terms : upright_terms),
      is_weighted_(kind == Kind::tapered || !mask.pixels().empty()),
      taper_(taper_for(appearance.shape(), part, kind, mask)),
      taper_energy_(std::max(dot(taper_, taper_), 1e-30)) {
  const Image<float> pixels = copy_of(appearance, part.grown(1));
  const Taps value = spline_taps(0);
  const Taps slope = {-0.5F, 0, 0.5F, 0};
  const Taps bend = {1, -2, 1, 0};
  const std::array<std::array<Taps, 2>, upright_terms> filters = {
      {{value, value}, {slope, value}, {value, slope}, {bend, value}, {value, bend}}};
  for (std::size_t j = 0; j < upright_terms; ++j)
    basis_[j] = filtered(pixels, whole(part.shape()).moved(1, 1), filters[j][0], filters[j][1], 3);
  if (used_terms_ == terms) {
    const auto flow = [&](bool turn, bool growth) {
      return slope_along_flow(basis_[1], basis_[2], part, appearance.shape(), turn, growth);
    };
    basis_[5] = flow(freedom.turns, false);
    basis_[6] = flow(false, freedom.grows);
  }
  for (std::size_t j = 0; j < used_terms_; ++j) {
    Image<float>& term = basis_[j];
    weigh(term);
    means_energy(term, true);
    if (j == 0 && kind == Kind::exact) {
      strictness_ = local_ranges(term);
      const auto [lowest, highest] = std::ranges::minmax(term.pixels());
      contrast_ = highest - lowest;
      for (float& value : strictness_.pixels())
        value = 1 / std::max(value, least_contrast_share * (highest - lowest));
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
  if (is_weighted_) apply_taper(taper_, pixels);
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
                                         double x, double bar) const {
  const Rect place =
      part_.moved(static_cast<Index>(std::floor(y)), static_cast<Index>(std::floor(x)));
  Taps down = spline_taps(y - std::floor(y));
  for (float& tap : down) tap *= scale;
  Image<float> seen = filtered(pixels, place, down, spline_taps(x - std::floor(x)), 4);
  weigh(seen);
  // The basis is blind to means, so only the mismatch needs them gone.
  const double squares = quick_dot(seen, seen);
  const double energy = squares - means_energy(seen, kind_ == Kind::exact);

  std::array<double, terms> projections{};
  std::array<double, terms> amounts{};
  for (std::size_t i = used_terms_; i-- > 0;) {
    double rest = projections[i] = quick_dot(seen, basis_[i]);
    for (std::size_t j = i + 1; j < used_terms_; ++j) rest -= weights_[i][j] * amounts[j];
    amounts[i] = weights_[i][i] > 0 ? rest / weights_[i][i] : 0;
  }
  const bool resembles = amounts[0] > 0 && projections[0] > 0;
  if (!resembles) return {};

  Result result = {
      .down = -amounts[1] / amounts[0],
      .across = -amounts[2] / amounts[0],
      .turn = -amounts[5] / amounts[0],
      .growth = -amounts[6] / amounts[0],
      .correlation = projections[0] / std::max(projections[0], std::sqrt(std::max(energy, 0.0)))};
  if (kind_ == Kind::exact && result.correlation >= bar) {
    for (std::size_t i = 0; i < used_terms_; ++i) add_scaled(seen, basis_[i], -projections[i]);
    result.mismatch = mismatch(seen, projections[0] / weights_[0][0]);
  }
  return result;
}

double AppearanceFit::mismatch(const Image<float>& errors, double gain) const {
  const std::span<const float> all = errors.pixels();
  std::vector<float> sample;
  for (std::size_t i = 0; i < all.size(); i += all.size() / noise_samples + 1) {
    if (taper_.pixels()[i % taper_.pixels().size()] > 0) sample.push_back(std::abs(all[i]));
  }
  if (sample.empty()) sample.push_back(0);
  const auto noise = static_cast<float>(
      std::min(noise_medians * median(sample), most_noise_share * gain * contrast_));
  const float* strictness = strictness_.row(0);
  const Index count = area(errors.shape());
  float worst = 0;
  for (Index band = 0; band < errors.bands(); ++band) {
    const float* values = errors.row(0, band);
#pragma omp simd reduction(max : worst)
    for (Index i = 0; i < count; ++i) {
      const float error = (std::abs(values[i]) - noise) * strictness[i];
      worst = worst > error ? worst : error;
    }
  }
  return std::min(1.0, worst / gain);
}

}  // namespace corrfilt::detector
