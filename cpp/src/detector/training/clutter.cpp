#include "detector/training/clutter.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "core/buffer.hpp"
#include "core/geometry.hpp"
#include "core/threads.hpp"
#include "image/resampling.hpp"

namespace corrfilt::detector {
namespace {

constexpr std::array<Index, 3> texture_grains = {2, 5, 12};  // In pixels.
constexpr Index texture_side = 600;

constexpr Index leaf_images = 2;
constexpr Index side = 1024;
constexpr double least_radius = 5;
constexpr double greatest_radius = 150;
constexpr double layers = 4;  // How many leaves cover a pixel, on average.
constexpr double upright_share = 0.35;
constexpr double colourfulness = 0.4;

/// The standard's distributions differ between libraries; its engines do not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

 private:
  std::mt19937_64 engine_;
};

void drop_leaf(Image<std::uint8_t>& image, Random& random) {
  // Radii with a density of 1 / r^3 look the same at every scale.
  const double radius =
      1 / std::sqrt(random.uniform(std::pow(greatest_radius, -2), std::pow(least_radius, -2)));
  const double stretch = std::exp(random.uniform(-1, 1));
  const double angle =
      random.uniform() < upright_share ? 1e-6 : random.uniform(1e-6, std::numbers::pi);
  const double centre_y = random.uniform(0, side);
  const double centre_x = random.uniform(0, side);
  const double grey = random.uniform(0, 255);
  const double length = radius * stretch;
  const double width = radius / stretch;
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  const double half_height = length * sine + width * std::abs(cosine);
  const auto pixel = [](double place) {
    return static_cast<Index>(std::clamp<double>(place + 0.5, 0, side));
  };

  for (Index band = 0; band < image.bands(); ++band) {
    const double value =
        image.bands() > 1 ? std::lerp(grey, random.uniform(0, 255), colourfulness) : grey;
    for (Index y = pixel(centre_y - half_height); y < pixel(centre_y + half_height); ++y) {
      // The row's part of the leaf lies between each pair of parallel sides.
      const double below = static_cast<double>(y) + 0.5 - centre_y;
      const double left = std::max(-below * sine / cosine - length / std::abs(cosine),
                                   (below * cosine - width) / sine);
      const double right = std::min(-below * sine / cosine + length / std::abs(cosine),
                                    (below * cosine + width) / sine);
      std::fill(image.row(y, band) + pixel(centre_x + left),
                image.row(y, band) + pixel(centre_x + std::max(left, right)),
                static_cast<std::uint8_t>(value));
    }
  }
}

/// What a camera adds: a blur of 0.6 pixel, and noise of 2 grey levels.
Image<std::uint8_t> photographed(const Image<std::uint8_t>& sharp, Random& random) {
  constexpr std::array<float, 3> blur = {0.17F, 0.66F, 0.17F};
  const auto& table = kernels<ResamplingKernels>();
  const RowReader<float> reader(sharp, Bands::separate);
  std::vector<float> noise(64 * side);
  for (float& value : noise) value = static_cast<float>(random.uniform(-3.5, 3.5));

  Image<std::uint8_t> image(sharp.shape(), sharp.bands());
  Image<float> lines({5, side + 2});
  const std::array<const float*, 3> rows = {lines.row(0), lines.row(1), lines.row(2)};
  const std::array<const float*, 3> shifts = {lines.row(3), lines.row(3) + 1, lines.row(3) + 2};
  for (Index band = 0; band < image.bands(); ++band) {
    for (Index y = 0; y < side; ++y) {
      for (Index i = 0; i < 3; ++i)
        reader.read_clamped(band, y - 1 + i, -1, side + 2, lines.row(i));
      table.blend_rows(rows.data(), blur.data(), 3, side + 2, lines.row(3));
      table.blend_rows(shifts.data(), blur.data(), 3, side, lines.row(4));
      const float* blurred = lines.row(4);
      const float* grain = &noise[random.bits() % (noise.size() - side)];
      std::uint8_t* out = image.row(y, band);
      for (Index x = 0; x < side; ++x)
        out[x] = static_cast<std::uint8_t>(0.95F * blurred[x] + 6 + grain[x]);
    }
  }
  return image;
}

Image<std::uint8_t> dead_leaves(Index bands, std::uint64_t seed) {
  Random random(seed);
  Image<std::uint8_t> image({side, side}, bands, 128);
  const double mean_area =
      8 * least_radius * least_radius * std::log(greatest_radius / least_radius);
  const auto leaves = static_cast<Index>(layers * side * side / mean_area);
  for (Index leaf = 0; leaf < leaves; ++leaf) drop_leaf(image, random);
  return photographed(image, random);
}

Image<std::uint8_t> texture(Index bands, Index grain, std::uint64_t seed) {
  Random random(seed);
  const Index knots = texture_side / grain;
  Image<float> noise({knots, knots}, bands);
  for (float& value : noise.pixels())
    value = static_cast<float>(random.uniform(40, 128) + random.uniform(0, 88));
  const auto extent = static_cast<double>(knots);
  const Image<float> smooth = resample(noise, {0, 0, extent, extent}, {texture_side, texture_side});
  Image<std::uint8_t> image(smooth.shape(), bands);
  std::ranges::transform(smooth.pixels(), image.pixels().begin(), [](float value) {
    return static_cast<std::uint8_t>(std::clamp(value, 0.0F, 255.0F));
  });
  return image;
}

}  // namespace

std::shared_ptr<const Clutter> synthetic_clutter(Index bands, std::uint64_t seed) {
  static std::shared_ptr<const Clutter> last;
  static std::pair<Index, std::uint64_t> last_arguments;
  {
    const auto lock = lock_shared_state();
    if (last && last_arguments == std::pair(bands, seed)) return last;
  }
  auto clutter = std::make_shared<Clutter>();
  clutter->leaves.resize(leaf_images);
  clutter->textures.resize(texture_grains.size());
  parallel_for(leaf_images,
               [&](Index i) { clutter->leaves[i] = dead_leaves(bands, seed * leaf_images + i); });
  parallel_for(std::ssize(texture_grains),
               [&](Index i) { clutter->textures[i] = texture(bands, texture_grains[i], seed); });
  const auto lock = lock_shared_state();
  last_arguments = {bands, seed};
  return last = clutter;
}

}  // namespace corrfilt::detector
