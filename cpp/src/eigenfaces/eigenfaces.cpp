#include <cmath>
#include <corrfilt/eigenfaces.hpp>
#include <mutex>

#include "archive/container.hpp"
#include "archive/files.hpp"
#include "core/errors.hpp"
#include "eigenfaces/model_file.hpp"
#include "eigenfaces/validation.hpp"
#include "linalg/symmetric.hpp"

namespace corrfilt {

using namespace eigenfaces;

/// Calibration takes longer than the fit, and many programs never need it.
class Eigenfaces::State {
 public:
  State(std::shared_ptr<const FaceSpace> learned, Gallery images, Calibration scores,
        std::optional<Evidence> pending = std::nullopt)
      : space(std::move(learned)),
        gallery(std::move(images)),
        calibration_(std::move(scores)),
        pending_(std::move(pending)) {}

  static Eigenfaces restore(std::string_view bytes, std::string_view source) {
    Saved saved = decode(bytes, source);
    Eigenfaces restored(saved.options);
    restored.metadata = std::move(saved.metadata);
    restored.state_ = std::make_shared<const State>(
        std::move(saved.space), std::move(saved.gallery), std::move(saved.calibration));
    return restored;
  }

  const Calibration& calibration() const {
    const std::scoped_lock lock(mutex_);
    if (pending_) calibration_ = calibrate(*space, gallery, *pending_);
    pending_.reset();
    return calibration_;
  }

  std::shared_ptr<const FaceSpace> space;
  Gallery gallery;

 private:
  mutable std::mutex mutex_;
  mutable Calibration calibration_;
  mutable std::optional<Evidence> pending_;
};

const Eigenfaces::State& Eigenfaces::state() const {
  require(is_fitted(), "the eigenfaces are not trained; call fit first");
  return *state_;
}

Eigenfaces& Eigenfaces::fit(std::span<const ImageView> images,
                            std::span<const std::string> labels) {
  if (!labels.empty()) require_labels(labels, images.size());
  Learned learned = learn_space(images, options_);
  Gallery gallery;
  std::optional<Evidence> evidence;
  if (!labels.empty()) {
    gallery.add(std::move(learned.training.weights), labels);
    evidence = evidence_from(learned);
  }
  state_ =
      std::make_shared<const State>(std::make_shared<const FaceSpace>(std::move(learned.space)),
                                    std::move(gallery), Calibration{}, std::move(evidence));
  return *this;
}

Eigenfaces& Eigenfaces::enroll(std::span<const ImageView> images,
                               std::span<const std::string> labels) {
  require_labels(labels, images.size());
  const Projection newcomers = project(space(), {images, space(), options_});
  if (images.empty()) return *this;
  Gallery gallery = state().gallery;
  gallery.add(newcomers.weights, labels);
  Calibration calibration = state().calibration();
  add_newcomers(space(), gallery, newcomers.outside, calibration);
  state_ = std::make_shared<const State>(state().space, std::move(gallery), std::move(calibration));
  return *this;
}

Image<double> Eigenfaces::transform(std::span<const ImageView> images) const {
  return project(space(), {images, space(), options_}).weights;
}

Image<double> Eigenfaces::inverse_transform(const ImageView& weights) const {
  require(weights.columns == space().components.rows(), "weights has ", weights.columns,
          " columns but must have one for each of the ", space().components.rows(), " components");
  return images_of(space(), linalg::only_matrix(weights, "weights").read());
}

Image<double> Eigenfaces::reconstruct(std::span<const ImageView> images) const {
  const FaceSpace& model = space();
  const Faces faces(images, model, options_);
  const std::vector<Tone>& tones = faces.tones();
  const Image<double> weights = project(model, faces).weights;
  Image<double> rebuilt = images_of(model, matrix_of(weights));
  for (Index i = 0; i < std::ssize(tones); ++i) {
    const double gain = tones[i].contrast / model.contrast;
    for (double& value : std::span(rebuilt.row(i), rebuilt.columns()))
      value = (value - model.brightness) * gain + tones[i].brightness;
  }
  return rebuilt;
}

std::vector<double> Eigenfaces::face_space_distance(std::span<const ImageView> images) const {
  std::vector<double> distances = project(space(), {images, space(), options_}).outside;
  for (double& distance : distances) distance = std::sqrt(distance);
  return distances;
}

std::vector<Recognition> Eigenfaces::classify(std::span<const ImageView> images,
                                              const Rejection& rejection) const {
  require(!enrolled().empty(), "nobody is enrolled; give labels to fit, or call enroll");
  const double least = threshold(rejection);
  std::vector<Recognition> results =
      recognize(space(), state().gallery, project(space(), {images, space(), options_}));
  for (Recognition& result : results) result.known = result.score >= least;
  return results;
}

double Eigenfaces::threshold(const Rejection& rejection) const {
  if (!rejection.unknown_rate && !rejection.false_accept_rate)
    return Calibration{}.threshold(rejection);
  const Calibration& scores = state().calibration();
  require(classes().size() < 2 || !scores.strangers.empty(),
          "the enrolled images also trained the eigenfaces, and so tell nothing about rates; give "
          "their labels to fit");
  return scores.threshold(rejection);
}

const FaceSpace& Eigenfaces::space() const { return *state().space; }
const std::vector<std::string>& Eigenfaces::classes() const { return state().gallery.classes; }
const std::vector<std::size_t>& Eigenfaces::enrolled() const { return state().gallery.labels; }

std::optional<double> Eigenfaces::validation_accuracy() const {
  return state().calibration().accuracy;
}

std::string Eigenfaces::to_bytes() const {
  return encode({state().space, state().gallery, state().calibration(), options_, metadata});
}

Eigenfaces Eigenfaces::from_bytes(std::string_view bytes) {
  return State::restore(bytes, "the model");
}

void Eigenfaces::save(const std::filesystem::path& path) const {
  write_file_atomically(path, to_bytes());
}

Eigenfaces Eigenfaces::load(const std::filesystem::path& path) {
  return State::restore(archive::read(path), path.string());
}

}  // namespace corrfilt
