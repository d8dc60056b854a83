// Trains a detector, saves it, loads it again and scans a scene.
//
//   find_rings MODEL          trains, and writes MODEL
//   find_rings MODEL --load   scans with a MODEL from Python or the command line

#include <cmath>
#include <corrfilt/corrfilt.hpp>
#include <cstdint>
#include <iostream>
#include <random>
#include <vector>

namespace {

constexpr int width = 640;
constexpr int height = 480;

/// Stands in for a camera: rings on a noisy ground.
std::vector<std::uint8_t> grab_frame(const std::vector<corrfilt::Box>& rings, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::uint8_t> frame;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      double value = 60 + x / 10.0 + static_cast<double>(random() % 16);
      for (const corrfilt::Box& ring : rings) {
        const double radius =
            std::hypot(x + 0.5 - ring.x - ring.width / 2, y + 0.5 - ring.y - ring.height / 2);
        value += 100 * std::exp(-std::pow((radius - ring.width / 3) / 3, 2));
      }
      frame.push_back(static_cast<std::uint8_t>(value));
    }
  }
  return frame;
}

void train(const char* model_path) {
  const std::vector<corrfilt::Box> rings = {
      {50, 60, 48, 48}, {300, 200, 48, 48}, {500, 90, 48, 48}};
  const std::vector<std::uint8_t> frame = grab_frame(rings, 1);
  const corrfilt::ImageView scene(frame.data(), height, width);  // No copy is made.
  corrfilt::Detector().fit_scenes({&scene, 1}, {&rings, 1}).save(model_path);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 2) {
    std::cerr << "usage: find_rings MODEL [--load]\n";
    return 2;
  }
  if (count == 2) train(arguments[1]);

  const auto detector = corrfilt::Detector::load(arguments[1]);
  const std::vector<std::uint8_t> frame =
      grab_frame({{120.5, 300, 48, 48}, {410, 33.25, 48, 48}}, 2);
  for (const corrfilt::Detection& found : detector.detect({frame.data(), height, width}).objects) {
    std::cout << found.box.x << ' ' << found.box.y << ' ' << found.score << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
