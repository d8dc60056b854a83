#pragma once

#include <corrfilt/features.hpp>
#include <corrfilt/image.hpp>
#include <corrfilt/models.hpp>
#include <corrfilt/registration.hpp>
#include <corrfilt/rejection.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace corrfilt {

/// Whatever is left open is chosen by cross-validation on the training images.
struct ClassifierOptions {
  Features features = Features::automatic;
  std::optional<Index> cell = std::nullopt;  ///< The pixels along the side of one feature.
  /// The trade-off, above 0 and up to 1: small for sharp peaks, large for tolerance.
  std::optional<double> alpha = std::nullopt;
  std::optional<Index> clusters = std::nullopt;  ///< The most that a class's views are sorted into.
  /// Each filter is also made for views turned by so many degrees each way, unless this is 0.
  std::optional<double> turn = std::nullopt;
  /// Whether to take what all classes have in common out of the filters.
  std::optional<bool> remove_common = std::nullopt;
  bool color = false;  ///< Keeps every band, instead of the luminance.
};

struct Classification {
  std::size_t label = 0;  ///< The best class, as an index into FilterClassifier::classes().
  bool known = true;      ///< False if its score is too low for the Rejection.
  double score = 0;
  Shift shift;                 ///< Of the image, from the training views that it matches best.
  std::vector<double> scores;  ///< Of every class.
};

struct ClassFilter {
  std::size_t label = 0;
  double offset = 0;    ///< Taken from its peak, for the score.
  Image<float> kernel;  ///< Of unit length, for FilterClassifier::prefiltered() images.
};

/// Tells which class an image shows, wherever in it the object lies. Copies share one unchanging
/// model, and any number of threads may call the const methods at once.
class FilterClassifier {
 public:
  /// The version of the file format that save() writes.
  static constexpr std::uint32_t format_version = 1;

  explicit FilterClassifier(const ClassifierOptions& options = {}) : options_(options) {}

  /// Learns from one or more images of each class. `labels` has a name for each image.
  FilterClassifier& fit(std::span<const ImageView> images, std::span<const std::string> labels);

  /// An image that is not of size() is tried both stretched to it and cut or padded to it.
  [[nodiscard]] std::vector<Classification> classify(std::span<const ImageView> images,
                                                     const Rejection& rejection = {}) const;

  /// Whether each image shows the class that is claimed for it, by an index into classes(). About
  /// `false_accept_rate` of the false claims pass.
  [[nodiscard]] std::vector<bool> verify(std::span<const ImageView> images,
                                         std::span<const std::size_t> claims,
                                         double false_accept_rate = 0.01) const;

  /// The least score that gets a label.
  [[nodiscard]] double threshold(const Rejection& rejection) const;

  /// An image as the filters see it: its features, padded, whitened and of unit length. A class
  /// scores the highest of its filters' circular correlations with this, each less its offset.
  [[nodiscard]] Image<float> prefiltered(const ImageView& image) const;
  [[nodiscard]] const std::vector<ClassFilter>& filters() const;

  [[nodiscard]] bool is_fitted() const { return state_ != nullptr; }
  [[nodiscard]] const ClassifierOptions& options() const { return options_; }
  /// The options with nothing left open.
  [[nodiscard]] ClassifierOptions settings() const;
  /// In the order in which the images first named them.
  [[nodiscard]] const std::vector<std::string>& classes() const;
  /// The training images' median size.
  [[nodiscard]] Shape size() const;
  /// The share of held-out training images that got their class, if any could be held out.
  [[nodiscard]] std::optional<double> validation_accuracy() const;

  /// Replaces the file only once the new one is complete.
  void save(const std::filesystem::path& path) const;
  static FilterClassifier load(const std::filesystem::path& path);

  /// The contents of that file.
  [[nodiscard]] std::string to_bytes() const;
  static FilterClassifier from_bytes(std::string_view bytes);

  Metadata metadata;

 private:
  struct State;

  [[nodiscard]] const State& state() const;

  ClassifierOptions options_;
  std::shared_ptr<const State> state_;
};

}  // namespace corrfilt
