#include <corrfilt/detector.hpp>

#include "archive/container.hpp"
#include "archive/files.hpp"
#include "core/errors.hpp"
#include "detector/model_file.hpp"
#include "detector/poses/pose_search.hpp"
#include "detector/poses/turned_alarms.hpp"
#include "detector/scan/score_map.hpp"
#include "detector/scan/search.hpp"
#include "detector/thresholds.hpp"
#include "detector/training/training.hpp"
#include "detector/training/update.hpp"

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

detector::Model trained(const detector::TrainingData& data, const DetectorOptions& options) {
  detector::Model model = detector::train(data, options);
  detector::note_turned_alarms(model, data.background);
  return model;
}

/// What one set of options asks for.
struct Job {
  const detector::Finder* finder;
  std::span<const detector::Pattern> patterns;
  detector::Request request;
  std::shared_ptr<const detector::PoseSearch> owner;  ///< Of the first two, unless the model is.

  [[nodiscard]] std::vector<Candidate> candidates(const RowReader<float>& pixels,
                                                  const Window& window,
                                                  const std::optional<ImageView>& mask) const {
    const RowReader<float> scene = pixels.placed(window.row, window.column, window.scene);
    return finder->candidates(scene, area_of(window, scene.held(), finder->margin(), mask),
                              request);
  }
};

}  // namespace

/// A model, and what is derived from it to scan with.
struct Detector::State {
  explicit State(detector::Model learned) : model(std::move(learned)), search(model.patterns) {}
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

  /// Checks the options, and prepares their search if that is not among the last few.
  [[nodiscard]] Job job_for(const DetectOptions& options) const {
    require(!options.threshold || !options.false_alarms,
            "both threshold and false_alarms are given but only one may be");
    require(!std::isnan(options.threshold.value_or(0)), "threshold is NaN but must be a number");
    require(options.max_overlap >= 0 && options.max_overlap <= 1, "max_overlap is ",
            options.max_overlap, " but must be from 0 to 1");
    require(options.max_detections.value_or(0) >= 0, "max_detections is ",
            options.max_detections.value_or(0), " but must not be negative");
    const detector::PoseRanges ranges(options);
    auto poses = ranges.is_plain() ? nullptr : pose_searches.get(model, ranges);
    const detector::Model& searched = poses ? poses->model() : model;
    detector::Request request;
    request.threshold = options.false_alarms
                            ? detector::threshold_for_rate(searched, *options.false_alarms)
                            : options.threshold.value_or(searched.threshold);
    request.max_overlap = options.max_overlap;
    request.max_detections = options.max_detections.value_or(request.max_detections);
    const detector::Finder* finder = &search;
    if (poses) finder = poses.get();
    return {finder, searched.patterns, request, std::move(poses)};
  }

  detector::Model model;
  detector::Search search;
  mutable detector::RecentSearches pose_searches;
};

const Detector::State& Detector::state() const {
  require(is_fitted(), "the detector is not trained; call fit or fit_scenes first");
  return *state_;
}

Detector& Detector::fit(std::span<const ImageView> examples, std::span<const std::string> labels,
                        std::span<const ImageView> background, std::span<const ImageView> masks) {
  state_ = std::make_shared<const State>(
      trained(detector::from_examples(examples, labels, background, masks, {options_}), options_));
  return *this;
}

Detector& Detector::fit_scenes(std::span<const ImageView> scenes,
                               std::span<const std::vector<Box>> boxes,
                               std::span<const std::vector<std::string>> labels,
                               std::span<const ImageView> background) {
  state_ = std::make_shared<const State>(
      trained(detector::from_scenes(scenes, boxes, labels, background, {options_}), options_));
  return *this;
}

Detector& Detector::update(std::span<const ImageView> examples, std::span<const std::string> labels,
                           std::span<const ImageView> background,
                           std::span<const ImageView> masks) {
  const detector::Model& model = state().model;
  state_ = std::make_shared<const State>(detector::updated(
      model, detector::from_examples(examples, labels, background, masks, {options_, &model}),
      options_));
  return *this;
}

Detector& Detector::update_scenes(std::span<const ImageView> scenes,
                                  std::span<const std::vector<Box>> boxes,
                                  std::span<const std::vector<std::string>> labels,
                                  std::span<const ImageView> background) {
  const detector::Model& model = state().model;
  state_ = std::make_shared<const State>(detector::updated(
      model, detector::from_scenes(scenes, boxes, labels, background, {options_, &model}),
      options_));
  return *this;
}

Detections Detector::detect(const ImageView& scene, const DetectOptions& options) const {
  const Job job = state().job_for(options);
  const Window all = {.scene = scene.shape(), .part = scene.shape()};
  return job.finder->merge(job.candidates(state().reader(scene), all, options.mask), job.request);
}

Index Detector::margin(const DetectOptions& options) const {
  return state().job_for(options).finder->margin();
}

std::vector<Candidate> Detector::candidates(const ImageView& pixels, const Window& window,
                                            const DetectOptions& options) const {
  const Job job = state().job_for(options);
  return job.candidates(state().reader(pixels), window, options.mask);
}

Detections Detector::merge(std::vector<Candidate> candidates, const DetectOptions& options) const {
  const Job job = state().job_for(options);
  for (const auto& [object, peak, is_settled] : candidates) {
    require(peak.label < job.patterns.size() && job.patterns[peak.label].label == object.label &&
                !std::isnan(object.score + peak.score),
            "a candidate is not of this detector, but all must be from its candidates()");
  }
  return job.finder->merge(std::move(candidates), job.request);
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
    learned.example_score = detector::rescale_coefficient(pattern.example_score, pattern.gain);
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
