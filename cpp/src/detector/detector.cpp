#include <corrfilt/detector.hpp>

#include "archive/container.hpp"
#include "archive/files.hpp"
#include "core/errors.hpp"
#include "detector/calibration.hpp"
#include "detector/model_file.hpp"
#include "detector/score_map.hpp"
#include "detector/search.hpp"
#include "detector/training.hpp"
#include "detector/update.hpp"

namespace corrfilt {

/// A model, and what is derived from it to scan with.
struct Detector::State {
  explicit State(detector::Model trained) : model(std::move(trained)), search(model.patterns) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  static Detector restore(std::string_view bytes, std::string_view source) {
    detector::SavedDetector saved = detector::decode(bytes, source);
    Detector restored(saved.options);
    restored.metadata = std::move(saved.metadata);
    restored.state_ = std::make_shared<const State>(std::move(saved.model));
    return restored;
  }

  [[nodiscard]] RowReader<float> reader(const ImageView& scene) const {
    if (!scene.empty()) require_pixels(scene, "scene");
    const Index bands = model.image_bands;
    require(bands == 0 || scene.bands == bands || scene.empty(), "scene has ", scene.bands,
            " bands but must have the ", bands, " that this colour model was trained on");
    require(scene.bands > 0, "scene has ", scene.bands, " bands but must have at least one");
    return contrast_reader(scene, detector::bands_for(bands));
  }

  detector::Model model;
  detector::Search search;
};

const Detector::State& Detector::state() const {
  require(is_fitted(), "the detector is not trained; call fit or fit_scenes first");
  return *state_;
}

Detector& Detector::fit(std::span<const ImageView> examples, std::span<const std::string> labels,
                        std::span<const ImageView> background) {
  state_ = std::make_shared<const State>(detector::train(
      detector::from_examples(examples, labels, background, {.color = options_.color}), options_));
  return *this;
}

Detector& Detector::fit_scenes(std::span<const ImageView> scenes,
                               std::span<const std::vector<Box>> boxes,
                               std::span<const std::vector<std::string>> labels,
                               std::span<const ImageView> background) {
  state_ = std::make_shared<const State>(detector::train(
      detector::from_scenes(scenes, boxes, labels, background, {.color = options_.color}),
      options_));
  return *this;
}

Detector& Detector::update(std::span<const ImageView> examples, std::span<const std::string> labels,
                           std::span<const ImageView> background) {
  const detector::Model& model = state().model;
  state_ = std::make_shared<const State>(detector::updated(
      model, detector::from_examples(examples, labels, background, {options_.color, &model}),
      options_));
  return *this;
}

Detector& Detector::update_scenes(std::span<const ImageView> scenes,
                                  std::span<const std::vector<Box>> boxes,
                                  std::span<const std::vector<std::string>> labels,
                                  std::span<const ImageView> background) {
  const detector::Model& model = state().model;
  state_ = std::make_shared<const State>(detector::updated(
      model, detector::from_scenes(scenes, boxes, labels, background, {options_.color, &model}),
      options_));
  return *this;
}

Detections Detector::detect(const ImageView& scene, const DetectOptions& options) const {
  const State& fitted = state();
  require(!options.threshold || !options.false_alarms,
          "both threshold and false_alarms are given but only one may be");
  detector::Search::Request request;
  request.threshold = options.false_alarms
                          ? detector::threshold_for_rate(fitted.model, *options.false_alarms)
                          : options.threshold.value_or(fitted.model.threshold);
  request.max_overlap = options.max_overlap;
  request.max_detections = options.max_detections.value_or(request.max_detections);
  require(!std::isnan(request.threshold), "threshold is NaN but must be a number");
  require(request.max_overlap >= 0 && request.max_overlap <= 1, "max_overlap is ",
          request.max_overlap, " but must be from 0 to 1");
  require(request.max_detections >= 0, "max_detections is ", request.max_detections,
          " but must not be negative");
  return fitted.search(fitted.reader(scene), request);
}

Image<float> Detector::score_map(const ImageView& scene, std::optional<std::size_t> label) const {
  const State& fitted = state();
  require_pixels(scene, "scene");
  require(label.value_or(0) < fitted.model.labels.size(), "label is ", label.value_or(0),
          " but must be below ", fitted.model.labels.size());
  return detector::score_map(fitted.model, fitted.search.scanner(), fitted.reader(scene), label);
}

double Detector::threshold() const { return state().model.threshold; }

std::vector<Label> Detector::labels() const {
  std::vector<Label> labels = state().model.labels;
  for (const detector::Pattern& pattern : state().model.patterns) {
    Template& learned =
        labels[pattern.label].templates.emplace_back(static_cast<const Template&>(pattern));
    learned.example_score = rescale_coefficient(pattern.example_score, pattern.gain);
  }
  return labels;
}

std::string Detector::to_bytes() const {
  return detector::encode(state().model, options_, metadata);
}

Detector Detector::from_bytes(std::string_view bytes) { return State::restore(bytes, "the model"); }

void Detector::save(const std::filesystem::path& path) const {
  write_file_atomically(path, to_bytes());
}

Detector Detector::load(const std::filesystem::path& path) {
  return State::restore(archive::read(path), path.string());
}

}  // namespace corrfilt
