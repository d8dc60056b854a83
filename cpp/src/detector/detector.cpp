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
namespace {

detector::SearchArea area_of(const Window& window, const Rect& given, Index margin,
                             const std::optional<ImageView>& mask) {
  const Rect scene = whole(window.scene);
  const Rect part = whole(window.part).moved(window.part_row, window.part_column);
  const auto holds = [](const Rect& outer, const Rect& inner) {
    return inner.empty() || intersection(outer, inner) == inner;
  };
  require(holds(scene, given) && holds(scene, part), "the window reaches past its scene of ",
          window.scene, " but must lie inside");
  require(part.empty() || holds(given, intersection(part.grown(margin), scene)), "the window's ",
          given.shape(), " pixels must reach ", margin, " past its part of ", window.part,
          ", or to the scene's edge");
  if (mask) {
    require(mask->shape() == given.shape(), "mask is ", mask->shape(),
            " but must have the scene's shape, ", given.shape());
    require(mask->type == PixelType::uint8 && mask->bands == 1, "mask must be one band of bytes");
    if (!given.empty()) require_pixels(*mask, "mask");
  }
  return {window.scene, part, mask, given};
}

}  // namespace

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

  [[nodiscard]] RowReader<float> reader(ImageView scene) const {
    scene = model.without_alpha(scene);
    if (!scene.empty()) require_pixels(scene, "scene");
    const Index bands = model.image_bands;
    require(bands == 0 || scene.bands == bands || scene.empty(), "scene has ", scene.bands,
            " bands but must have the ", bands, " that this colour model was trained on");
    require(scene.bands > 0, "scene has ", scene.bands, " bands but must have at least one");
    return contrast_reader(scene, detector::bands_for(bands));
  }

  [[nodiscard]] detector::Request request(const DetectOptions& options) const {
    require(!options.threshold || !options.false_alarms,
            "both threshold and false_alarms are given but only one may be");
    require(!options.angle_range && !options.scale_range, "ranges cannot be searched yet");
    detector::Request wanted;
    wanted.threshold = options.false_alarms
                           ? detector::threshold_for_rate(model, *options.false_alarms)
                           : options.threshold.value_or(model.threshold);
    wanted.max_overlap = options.max_overlap;
    wanted.max_detections = options.max_detections.value_or(wanted.max_detections);
    require(!std::isnan(wanted.threshold), "threshold is NaN but must be a number");
    require(wanted.max_overlap >= 0 && wanted.max_overlap <= 1, "max_overlap is ",
            wanted.max_overlap, " but must be from 0 to 1");
    require(wanted.max_detections >= 0, "max_detections is ", wanted.max_detections,
            " but must not be negative");
    return wanted;
  }

  detector::Model model;
  detector::Search search;
};

const Detector::State& Detector::state() const {
  require(is_fitted(), "the detector is not trained; call fit or fit_scenes first");
  return *state_;
}

Detector& Detector::fit(std::span<const ImageView> examples, std::span<const std::string> labels,
                        std::span<const ImageView> background, std::span<const ImageView> masks) {
  state_ = std::make_shared<const State>(
      detector::train(detector::from_examples(examples, labels, background,
                                              {.color = options_.color}, masks, options_),
                      options_));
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
                           std::span<const ImageView> background,
                           std::span<const ImageView> masks) {
  const detector::Model& model = state().model;
  state_ = std::make_shared<const State>(
      detector::updated(model,
                        detector::from_examples(examples, labels, background,
                                                {options_.color, &model}, masks, options_),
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
  const Shape shape = scene.shape();
  return merge(candidates(scene, {.scene = shape, .part = shape}, options), options);
}

Index Detector::margin(const DetectOptions& options) const {
  std::ignore = state().request(options);
  return state().search.margin();
}

std::vector<Candidate> Detector::candidates(const ImageView& pixels, const Window& window,
                                            const DetectOptions& options) const {
  const State& fitted = state();
  const detector::Request request = fitted.request(options);
  const RowReader<float> scene =
      fitted.reader(pixels).placed(window.row, window.column, window.scene);
  return fitted.search.candidates(
      scene, area_of(window, scene.held(), fitted.search.margin(), options.mask), request);
}

Detections Detector::merge(std::vector<Candidate> candidates, const DetectOptions& options) const {
  const State& fitted = state();
  for (const auto& [object, peak, is_settled] : candidates) {
    require(peak.label < fitted.model.patterns.size() &&
                fitted.model.patterns[peak.label].label == object.label &&
                !std::isnan(object.score + peak.score),
            "a candidate is not of this detector, but all must be from its candidates()");
  }
  return fitted.search.merge(std::move(candidates), fitted.request(options));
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
