#include <corrfilt/classifier.hpp>

#include "archive/container.hpp"
#include "archive/files.hpp"
#include "classifier/model_file.hpp"
#include "core/errors.hpp"

namespace corrfilt {

struct FilterClassifier::State {
  static FilterClassifier restore(std::string_view bytes, std::string_view source) {
    classifier::SavedClassifier saved = classifier::decode(bytes, source);
    FilterClassifier restored(saved.options);
    restored.metadata = std::move(saved.metadata);
    restored.state_ = std::make_shared<const State>(State{std::move(saved.model)});
    return restored;
  }

  classifier::Model model;
};

const FilterClassifier::State& FilterClassifier::state() const {
  require(is_fitted(), "the classifier is not trained; call fit first");
  return *state_;
}

FilterClassifier& FilterClassifier::fit(std::span<const ImageView> images,
                                        std::span<const std::string> labels) {
  state_ = std::make_shared<const State>(State{classifier::train(images, labels, options_)});
  return *this;
}

std::vector<Classification> FilterClassifier::classify(std::span<const ImageView> images,
                                                       const Rejection& rejection) const {
  const double least = threshold(rejection);
  std::vector<Classification> results = classifier::classify(state().model, images);
  for (Classification& result : results) result.known = result.score >= least;
  return results;
}

std::vector<bool> FilterClassifier::verify(std::span<const ImageView> images,
                                           std::span<const std::size_t> claims,
                                           double false_accept_rate) const {
  const double least = state().model.calibration.claim_threshold(false_accept_rate);
  require(claims.size() == images.size(), "there are ", claims.size(),
          " claims but there must be one for each of the ", images.size(), " images");
  for (const std::size_t claim : claims) {
    require(claim < classes().size(), "a claim is ", claim, " but must be below ",
            classes().size());
  }
  std::vector<bool> upheld;
  for (const Classification& result : classify(images))
    upheld.push_back(result.scores[claims[upheld.size()]] >= least);
  return upheld;
}

double FilterClassifier::threshold(const Rejection& rejection) const {
  return state().model.calibration.threshold(rejection);
}

Image<float> FilterClassifier::prefiltered(const ImageView& image) const {
  return state().model.view(image, classifier::Fit::stretch, 0);
}

const std::vector<ClassFilter>& FilterClassifier::filters() const {
  return state().model.scorer.filters();
}

ClassifierOptions FilterClassifier::settings() const {
  return classifier::settings_of(state().model);
}

const std::vector<std::string>& FilterClassifier::classes() const { return state().model.classes; }

Shape FilterClassifier::size() const { return state().model.frame.size; }

std::optional<double> FilterClassifier::validation_accuracy() const {
  return state().model.calibration.accuracy;
}

std::string FilterClassifier::to_bytes() const {
  return classifier::encode(state().model, options_, metadata);
}

FilterClassifier FilterClassifier::from_bytes(std::string_view bytes) {
  return State::restore(bytes, "the model");
}

void FilterClassifier::save(const std::filesystem::path& path) const {
  write_file_atomically(path, to_bytes());
}

FilterClassifier FilterClassifier::load(const std::filesystem::path& path) {
  return State::restore(archive::read(path), path.string());
}

}  // namespace corrfilt
