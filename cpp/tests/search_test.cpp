#include <cmath>
#include <numbers>

#include "helpers.hpp"

namespace corrfilt::test {
namespace {

/// A pattern of waves that can be drawn at any pose without interpolation.
double waves(double x, double y) {
  double value = 0;
  for (int i = 1; i <= 24; ++i) {
    const double frequency = 0.15 + 0.025 * i;
    value += std::sin(frequency * (x * std::cos(2.4 * i) + y * std::sin(2.4 * i)) + i * i);
  }
  return 128 + 15 * value;
}

struct Part {
  double x;
  double y;
  double angle;
  double scale;
};

constexpr Shape size = {36, 50};

void draw(Image<float>& scene, const Part& part) {
  const double cosine = std::cos(part.angle * std::numbers::pi / 180) / part.scale;
  const double sine = std::sin(part.angle * std::numbers::pi / 180) / part.scale;
  for (Index row = 0; row < scene.rows(); ++row) {
    for (Index column = 0; column < scene.columns(); ++column) {
      const double across = static_cast<double>(column) + 0.5 - part.x;
      const double down = static_cast<double>(row) + 0.5 - part.y;
      const double x = cosine * across - sine * down;
      const double y = sine * across + cosine * down;
      if (2 * std::abs(x) < size.columns && 2 * std::abs(y) < size.rows)
        scene(row, column) = static_cast<float>(waves(x, y));
    }
  }
}

Detector trained(Features features) {
  Image<float> pixels(size);
  draw(pixels, {25, 18, 0, 1});
  const ImageView example = pixels;
  return Detector({.features = features}).fit({&example, 1});
}

}  // namespace

TEST_CASE("parts are found at their angles and scales, whole, in pieces and under a mask") {
  const std::vector<Part> parts = {
      {60.3, 70.6, 33.3, 1}, {199.5, 62.2, -171.8, 1.31}, {330.9, 130.1, 94.6, 0.84}};
  Image<float> scene = noise<float>({200, 400}, 0);
  for (const Part& part : parts) draw(scene, part);
  for (const Features features : {Features::gradients, Features::intensity}) {
    const Detector detector = trained(features);
    DetectOptions options = {.angle_range = Range{-180, 180}, .scale_range = Range{0.8, 1.4}};
    const Detections found = detector.detect(scene, options);
    REQUIRE(found.objects.size() == parts.size());
    for (const auto& [box, score, label, angle] : found.objects) {
      const Part& part = parts[static_cast<std::size_t>(box.x / 140)];
      CHECK(std::hypot(box.x + box.width / 2 - part.x, box.y + box.height / 2 - part.y) < 0.1);
      CHECK(std::abs(angle - part.angle) < 0.1);
      CHECK(std::abs(box.width / size.columns - part.scale) < 0.003);
    }

    const Index seen = 200 + detector.margin(options);
    REQUIRE(seen < 400);
    std::vector<Candidate> all = detector.candidates(
        scene.view().crop(0, 0, 200, seen), {.scene = scene.shape(), .part = {200, 200}}, options);
    std::ranges::copy(
        detector.candidates(scene.view().crop(0, 400 - seen, 200, seen),
                            {scene.shape(), 0, 400 - seen, 0, 200, {200, 200}}, options),
        std::back_inserter(all));
    CHECK(std::ranges::equal(detector.merge(all, options).objects, found.objects, {},
                             &Detection::angle, &Detection::angle));

    Image<std::uint8_t> mask(scene.shape(), 1, 0);
    std::fill(mask.row(100), mask.row(200), 1);
    options.mask = mask;
    const Detections masked = detector.detect(scene, options);
    REQUIRE(masked.objects.size() == 1);
    CHECK(masked.objects[0].box.x > 280);
  }
}

TEST_CASE("an empty or absurd range is refused") {
  const Detector detector = trained(Features::automatic);
  for (const DetectOptions& options :
       {DetectOptions{.angle_range = Range{5, -5}}, DetectOptions{.angle_range = Range{0, 400}},
        DetectOptions{.scale_range = Range{0, 2}}, DetectOptions{.scale_step = 1.1}})
    CHECK_THROWS_AS(static_cast<void>(detector.margin(options)), std::invalid_argument);
}

}  // namespace corrfilt::test
