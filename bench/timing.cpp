// Prints the number of detections, and the median seconds that detect() takes in C++.

#include <algorithm>
#include <chrono>
#include <corrfilt/corrfilt.hpp>
#include <fstream>
#include <iostream>

int main(int count, char** arguments) {
  if (count != 5) {
    std::cerr << "usage: corrfilt_timing MODEL RAW_BYTES ROWS COLUMNS\n";
    return 2;
  }
  const auto detector = corrfilt::Detector::load(arguments[1]);
  corrfilt::Image<char> bytes({std::stol(arguments[3]), std::stol(arguments[4])});
  std::ifstream(arguments[2], std::ios::binary).read(bytes.row(0), std::ssize(bytes.pixels()));
  corrfilt::ImageView scene = bytes;
  scene.type = corrfilt::PixelType::uint8;

  std::size_t found = 0;
  std::vector<double> seconds(41);
  for (double& taken : seconds) {
    const auto start = std::chrono::steady_clock::now();
    found = detector.detect(scene).objects.size();
    taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(seconds);
  std::cout << found << ' ' << seconds[seconds.size() / 2] << '\n';
}
