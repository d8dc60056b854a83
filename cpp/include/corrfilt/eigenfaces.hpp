#pragma once

#include <corrfilt/image.hpp>
#include <corrfilt/models.hpp>
#include <corrfilt/rejection.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace corrfilt {

struct EigenfacesOptions {
  /// The most to keep. There are fewer if the images vary in fewer directions.
  Index n_components = 50;
  /// Instead: the fewest that hold this share of the variance, above 0 and below 1.
  std::optional<double> variance_share = std::nullopt;
  /// Gives every image the training images' mean brightness and contrast first.
  bool normalize = true;
  bool color = false;  ///< Keeps every band, instead of the luminance.
};

/// The principal components of the training images. Images lie band after band and row after row.
struct FaceSpace {
  Shape size;
  Index bands = 1;
  double brightness = 0;          ///< The mean that normalised images get,
  double contrast = 1;            ///< and their standard deviation.
  Image<double> mean;             ///< The mean face, in one row.
  Image<double> components;       ///< The eigenfaces: orthonormal rows, the largest first.
  std::vector<double> variances;  ///< Along each, with n - 1 as the divisor.
  double total_variance = 0;
  /// The squared lengths of the training images' weights, ascending, to know them again by.
  std::vector<double> training_squares;
};

struct Recognition {
  std::size_t label = 0;  ///< Of the nearest enrolled image, as an index into classes().
  bool known = true;      ///< False if its score is too low for the Rejection.
  /// 1 - (distance^2 + face_space_distance^2 / 10) / (2 total_variance): near 1 for a copy of that
  /// image, and nearer 0 for one training image against any other.
  double score = 0;
  std::size_t nearest = 0;  ///< That image's place, in the order of fit() and enroll().
  double distance = 0;      ///< Between the two images' weights.
  double face_space_distance = 0;
  std::vector<double> scores;  ///< Of every class.
};

/// Describes aligned images of one size by a few weights, and names them by the nearest match.
/// Copies share one unchanging model, and any number of threads may call the const methods at once.
class Eigenfaces {
 public:
  /// The version of the file format that save() writes.
  static constexpr std::uint32_t format_version = 1;

  explicit Eigenfaces(const EigenfacesOptions& options = {}) : options_(options) {}

  /// Learns from two or more images. If `labels` has a name for each, they are also enrolled.
  Eigenfaces& fit(std::span<const ImageView> images, std::span<const std::string> labels = {});
  /// Adds images of new or known people. The eigenfaces stay as they are.
  Eigenfaces& enroll(std::span<const ImageView> images, std::span<const std::string> labels);

  /// A row of weights for each image.
  [[nodiscard]] Image<double> transform(std::span<const ImageView> images) const;
  /// For each row of weights, a row that holds an image as FaceSpace::mean does.
  [[nodiscard]] Image<double> inverse_transform(const ImageView& weights) const;
  /// Those two in turn, with each image's own brightness and contrast put back.
  [[nodiscard]] Image<double> reconstruct(std::span<const ImageView> images) const;
  /// The length of what the eigenfaces leave of each normalised image.
  [[nodiscard]] std::vector<double> face_space_distance(std::span<const ImageView> images) const;

  [[nodiscard]] std::vector<Recognition> classify(std::span<const ImageView> images,
                                                  const Rejection& rejection = {}) const;
  /// The least score that gets a label. The first call with a rate, or to save() or enroll(),
  /// cross-validates the model.
  [[nodiscard]] double threshold(const Rejection& rejection) const;

  [[nodiscard]] bool is_fitted() const { return state_ != nullptr; }
  [[nodiscard]] const EigenfacesOptions& options() const { return options_; }
  [[nodiscard]] const FaceSpace& space() const;
  /// In the order in which the images first named them.
  [[nodiscard]] const std::vector<std::string>& classes() const;
  /// The class of each enrolled image.
  [[nodiscard]] const std::vector<std::size_t>& enrolled() const;
  /// The share of held-out images that got their class, if any could be held out.
  [[nodiscard]] std::optional<double> validation_accuracy() const;

  /// Replaces the file only once the new one is complete.
  void save(const std::filesystem::path& path) const;
  static Eigenfaces load(const std::filesystem::path& path);

  /// The contents of that file.
  [[nodiscard]] std::string to_bytes() const;
  static Eigenfaces from_bytes(std::string_view bytes);

  Metadata metadata;

 private:
  class State;

  [[nodiscard]] const State& state() const;

  EigenfacesOptions options_;
  std::shared_ptr<const State> state_;
};

}  // namespace corrfilt
