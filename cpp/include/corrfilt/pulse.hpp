#pragma once

#include <corrfilt/image.hpp>
#include <corrfilt/models.hpp>
#include <corrfilt/peaks.hpp>
#include <corrfilt/rejection.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// A neuron for each pixel fires sooner the brighter it is, and when its neighbours have just fired.
// Colour becomes luminance. A pixel that is NaN has no neuron, like those outside the image.

namespace corrfilt {
namespace pulse {

/// With S the stimulus, Y the last step's pulses and N the kernel's weighted sum of them:
enum class Model : std::uint8_t {
  scm,   ///< U = decay U + S (1 + N) is the potential.
  icm,   ///< F = decay F + S + N is.
  pcnn,  ///< F (1 + linking_strength L) is, where F = decay F + S + feeding_gain N and
         ///< L = linking_decay L + linking_gain N.
};

/// A neuron fires if its potential exceeds E = threshold_decay E + threshold_jump Y.
struct Network {
  /// With the model's usual constants.
  Network(Model kind = Model::scm);

  Model model;
  double decay;            ///< From 0 to below 1.
  double threshold_decay;  ///< Above 0 and below 1.
  double threshold_jump = 20;
  double initial_threshold = 1;
  /// The weight of each neighbour, about the neuron in the middle. Sides are odd, and 15 at most.
  Image<double> kernel;
  double feeding_gain = 0.5;  ///< This and the next three are the PCNN's.
  double linking_decay;       ///< From 0 to below 1.
  double linking_gain = 0.2;
  double linking_strength = 0.1;
};

/// The pixels that become stimuli of 0 and 1.
struct Range {
  double low = 0;
  double high = 1;
};

struct Options {
  Network network = {};
  Index steps = 37;  ///< 65,535 at most.
  /// If there is none: 0 to 255 for uint8, 0 to 1 for floats, and an error for other types. Pixels
  /// outside it are an error.
  std::optional<Range> data_range = std::nullopt;
};

/// What a signature holds for a step in which a share p of the neurons fire.
enum class Kind : std::uint8_t {
  time,       ///< p
  entropy,    ///< -p log2 p - (1 - p) log2 (1 - p)
  deviation,  ///< sqrt(p (1 - p))
};

/// A band for each step: 1 where a neuron fired, and 0 elsewhere.
Image<std::uint8_t> images(const ImageView& image, const Options& options = {});

/// The step, counted from 1, in which each neuron first fired; 0 if it never did.
Image<std::int32_t> first_firing(const ImageView& image, const Options& options = {});

/// A number for each step. The pulse images are not stored. A `grid` of up to 64 x 64 cuts them
/// evenly into parts, whose signatures follow each other in reading order.
std::vector<double> signature(const ImageView& image, Kind kind = Kind::entropy,
                              const Options& options = {}, Shape grid = {1, 1});

/// A row for each image. They may differ in size.
Image<double> signatures(std::span<const ImageView> images, Kind kind = Kind::entropy,
                         const Options& options = {}, Shape grid = {1, 1});

struct PointOptions {
  std::optional<Index> max_points = 10;
  /// The radius, in pixels, of the regions that stand out most: 2 suits a face 100 pixels wide.
  double scale = 2;
};

/// The hearts of regions that have yet to fire when all around them has, strongest first: dark
/// marks in bright surroundings. On a face those are mostly the eyes, nostrils and mouth.
std::vector<Peak> salient_points(const ImageView& image, const PointOptions& points = {},
                                 const Options& options = {});

}  // namespace pulse

struct PulseSignatureOptions {
  pulse::Kind kind = pulse::Kind::deviation;
  /// Without a data_range, fit() learns one.
  pulse::Options pulses = {};
  Shape grid = {1, 1};  ///< As for pulse::signature().
};

struct SignatureMatch {
  std::size_t label = 0;  ///< Of the nearest training image, as an index into classes().
  bool known = true;      ///< False if its score is too low for the Rejection.
  double score = 0;       ///< 1 / (1 + distance)
  std::size_t nearest = 0;
  double distance = 0;         ///< Euclidean.
  std::vector<double> scores;  ///< Of every class.
};

/// Describes images of any sizes by their signatures, and names them by the nearest one.
/// Copies share one unchanging model, and any number of threads may call the const methods at once.
class PulseSignature {
 public:
  /// The version of the file format that save() writes.
  static constexpr std::uint32_t format_version = 1;

  explicit PulseSignature(PulseSignatureOptions options = {}) : options_(std::move(options)) {}

  /// Learns the range. If `labels` has a name for each image, it also keeps their signatures.
  PulseSignature& fit(std::span<const ImageView> images, std::span<const std::string> labels = {});

  /// A signature in each row. Pixels are clipped to a learned range, unless a quarter of an image's
  /// lie outside it.
  [[nodiscard]] Image<double> transform(std::span<const ImageView> images) const;

  [[nodiscard]] std::vector<SignatureMatch> classify(std::span<const ImageView> images,
                                                     const Rejection& rejection = {}) const;
  /// The least score that gets a label.
  [[nodiscard]] double threshold(const Rejection& rejection) const;

  [[nodiscard]] bool is_fitted() const { return state_ != nullptr; }
  [[nodiscard]] const PulseSignatureOptions& options() const { return options_; }
  /// As it was given or learned.
  [[nodiscard]] pulse::Range data_range() const;
  /// In the order in which the images first named them.
  [[nodiscard]] const std::vector<std::string>& classes() const;
  /// The class of each training image, and its signature, if they had labels.
  [[nodiscard]] const std::vector<std::size_t>& enrolled() const;
  [[nodiscard]] const Image<double>& signatures() const;
  /// The share of held-out training images that got their class, if any could be held out.
  [[nodiscard]] std::optional<double> validation_accuracy() const;

  /// Replaces the file only once the new one is complete.
  void save(const std::filesystem::path& path) const;
  static PulseSignature load(const std::filesystem::path& path);

  /// The contents of that file.
  [[nodiscard]] std::string to_bytes() const;
  static PulseSignature from_bytes(std::string_view bytes);

  Metadata metadata;

 private:
  struct State;

  [[nodiscard]] const State& state() const;

  PulseSignatureOptions options_;
  std::shared_ptr<const State> state_;
};

}  // namespace corrfilt
