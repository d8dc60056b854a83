// Loads any bytes as a model of each kind, and uses what loads. The only failure allowed is
// std::invalid_argument.

#include <array>
#include <corrfilt/corrfilt.hpp>
#include <cstdint>
#include <limits>
#include <random>
#include <stdexcept>

#include "archive/container.hpp"

namespace {

using namespace corrfilt;

constexpr Index most_tried_pixels = 1 << 16;

template <class Call>
void attempt(const Call& call) {
  try {
    static_cast<void>(call());
  } catch (const std::invalid_argument&) {
  }
}

Image<float> noise(Shape shape, Index bands) {
  if (shape.rows > most_tried_pixels / shape.columns / bands) shape = {16, 16};
  Image<float> image(shape, bands);
  std::minstd_rand random;
  for (float& pixel : image.pixels()) pixel = static_cast<float>(random() % 256);
  return image;
}

template <class Recognizer>
void recognize(const Recognizer& model, std::span<const ImageView> images) {
  attempt([&] { return model.classify(images); });
  attempt([&] { return model.classify(images, {.unknown_rate = 0.1}); });
  attempt([&] { return model.threshold({.false_accept_rate = 0.1}); });
}

void use(Detector model, bool thoroughly) {
  const Label label = model.labels().front();
  const Image<float> scene = noise({40, 48}, model.options().color ? 3 : 1);
  constexpr double every_peak = -std::numeric_limits<double>::infinity();
  attempt([&] { return model.detect(scene, {.threshold = every_peak, .max_detections = 3}); });
  attempt([&] { return model.detect(scene, {.false_alarms = 10}); });
  if (!thoroughly) return;
  attempt([&] { return model.score_map(scene); });
  attempt([&] {
    return model.detect(scene, {.angle_range = Range{0, 10}, .scale_range = Range{1, 1.1}});
  });
  const Image<float> example = noise(label.templates.front().size, scene.bands());
  attempt([&] { return model.update(std::array{example.view()}, std::array{label.name}); });
}

void use(const FilterClassifier& model, bool /*thoroughly*/) {
  const Image<float> image = noise(model.size(), model.options().color ? 3 : 1);
  const Image<float> other = noise({9, 11}, image.bands());
  recognize(model, std::array{image.view(), other.view()});
}

void use(Eigenfaces model, bool /*thoroughly*/) {
  const Image<float> image = noise(model.space().size, model.space().bands);
  const std::array images = {image.view()};
  recognize(model, images);
  attempt([&] { return model.reconstruct(images); });
  attempt([&] { return model.enroll(images, std::array<std::string, 1>{"new"}); });
}

void use(const PulseSignature& model, bool /*thoroughly*/) {
  const Image<float> image = noise({12, 12}, 1);
  recognize(model, std::array{image.view()});
}

void use(QCF model, bool /*thoroughly*/) {
  const Shape size = model.size();
  const Image<float> chip = noise(size, model.filters().columns() / size.rows / size.columns);
  attempt([&] { return model.score_map(chip, Mode::full); });
  attempt([&] { return model.spectrum(); });
  // The second update starts from the decomposition that the first leaves.
  for (const bool is_target : {true, false})
    attempt([&] { return model.partial_fit(std::array{chip.view()}, {is_target}); });
}

template <class Model>
void load_and_use(std::string_view bytes) {
  std::optional<Model> model;
  attempt([&] { model = Model::from_bytes(bytes); });
  if (!model) return;
  // Searches and updates take many times as long as the rest, so only some inputs get them.
  const bool thoroughly = std::hash<std::string_view>{}(bytes) % 16 == 0;
  if (thoroughly) Model::from_bytes(model->to_bytes());
  use(*model, thoroughly);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  // Each loader parses the whole file, so those that its start rules out are spared.
  const std::optional<std::string> kind = archive::leading_kind(bytes);
  const auto may_be = [&](const char* name) { return kind.value_or(name) == name; };
  if (may_be("detector")) load_and_use<Detector>(bytes);
  if (may_be("classifier")) load_and_use<FilterClassifier>(bytes);
  if (may_be("eigenfaces")) load_and_use<Eigenfaces>(bytes);
  if (may_be("pulse")) load_and_use<PulseSignature>(bytes);
  if (may_be("qcf")) load_and_use<QCF>(bytes);
  return 0;
}
