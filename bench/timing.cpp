// Runs a model on raw 8-bit images. Prints a count to check, and the median seconds that it takes:
// of the detections in one scene, or of the images that get a classifier's first class. With
// a QCF it adds them one by one. With "fit" or "eigh" for a model, it counts eigenfaces, or the
// positive eigenvalues of the images, and with "denoise" the bright pixels. A detector takes
// several images as a sequence, and reads a scene of over 100 megapixels in windows.

#include <algorithm>
#include <chrono>
#include <corrfilt/corrfilt.hpp>
#include <fstream>
#include <iostream>
#include <iterator>

namespace {

template <class Work>
void time(std::size_t runs, const Work& work) {
  std::size_t count = 0;
  std::vector<double> seconds(runs);
  for (double& taken : seconds) {
    const auto start = std::chrono::steady_clock::now();
    count = work();
    taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(seconds);
  std::cout << count << ' ' << seconds[runs / 2] << '\n';
}

void time_detector(const corrfilt::Detector& detector,
                   std::span<const corrfilt::ImageView> images) {
  using namespace corrfilt;
  const ImageView& scene = images.front();
  if (images.size() > 1) {
    time(5, [&] {
      std::size_t next = 0;
      std::size_t count = 0;
      detect_sequence(
          detector,
          [&] { return next < images.size() ? std::optional(images[next++]) : std::nullopt; },
          [&](Index, const ImageView&, const Detections& found) { count += found.objects.size(); });
      return count;
    });
  } else if (scene.rows * scene.columns > 100'000'000) {
    const auto read = [&](Index y, Index x, Shape shape) {
      return scene.crop(y, x, shape.rows, shape.columns);
    };
    time(5, [&] { return detect_in_windows(detector, scene.shape(), read).objects.size(); });
  } else {
    time(41, [&] { return detector.detect(scene).objects.size(); });
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 5) {
    std::cerr << "usage: corrfilt_timing MODEL RAW_BYTES ROWS COLUMNS\n";
    return 2;
  }
  std::ifstream file(arguments[2], std::ios::binary);
  const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
  const corrfilt::Index rows = std::stol(arguments[3]);
  const corrfilt::Index columns = std::stol(arguments[4]);
  std::vector<corrfilt::ImageView> images;
  for (corrfilt::Index first = 0; first < std::ssize(bytes); first += rows * columns)
    images.emplace_back(&bytes[first], rows, columns);

  const std::string_view job = arguments[1];
  const auto time_classes = [&](const auto& model) {
    time(5, [&] {
      return std::ranges::count_if(model.classify(images),
                                   [](const auto& answer) { return answer.label == 0; });
    });
  };
  if (job == "fit") {
    time(11, [&] { return corrfilt::Eigenfaces().fit(images).space().variances.size(); });
  } else if (job == "denoise") {
    time(11, [&] {
      return std::ranges::count_if(corrfilt::fields::denoise<float>(images.front()).data.values,
                                   [](float value) { return value > 128; });
    });
  } else if (job == "eigh") {
    time(11, [&] {
      return std::ranges::count_if(corrfilt::linalg::eigh(images.front()).values,
                                   [](double value) { return value > 0; });
    });
  } else if (corrfilt::model_kind(job) == "detector") {
    time_detector(corrfilt::Detector::load(job), images);
  } else if (corrfilt::model_kind(job) == "qcf") {
    auto model = corrfilt::QCF::load(job);
    std::size_t next = 0;
    time(images.size(),
         [&] { return model.partial_fit({&images[next++], 1}, {true}).counts().second; });
  } else if (corrfilt::model_kind(job) == "classifier") {
    time_classes(corrfilt::FilterClassifier::load(job));
  } else if (corrfilt::model_kind(job) == "pulse") {
    time_classes(corrfilt::PulseSignature::load(job));
  } else {
    time_classes(corrfilt::Eigenfaces::load(job));
  }
}
