#pragma once

#include <corrfilt/features.hpp>
#include <corrfilt/image.hpp>
#include <corrfilt/models.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace corrfilt {

enum class Method : std::uint8_t {
  automatic,  ///< Linear, unless the training scenes show that quadratic finds more.
  linear,
  quadratic,  ///< Several filters for the object less as many for clutter, on intensities.
};

struct DetectorOptions {
  Features features = Features::automatic;
  bool color = false;      ///< Keeps every band, instead of the luminance.
  std::uint64_t seed = 0;  ///< Of the synthetic clutter that training compares the object with.
  /// The most clusters that each label's views are sorted into, with a filter for each. If absent,
  /// there is one unless held-out examples show that more find more.
  std::optional<Index> clusters = std::nullopt;
  Method method = Method::automatic;
  bool mirror = false;  ///< Also learns each example with left and right exchanged.
};

/// From `low` to `high`, both included.
struct Range {
  double low = 0;
  double high = 0;

  bool operator==(const Range&) const = default;
};

struct DetectOptions {
  /// The least score of a detection; the model's own if absent. -infinity lists every peak.
  std::optional<double> threshold = std::nullopt;
  /// Instead of a threshold: the false alarms per megapixel to allow, over all labels.
  std::optional<double> false_alarms = std::nullopt;
  std::optional<Index> max_detections = std::nullopt;
  /// Of two boxes with a larger intersection over union, only the better is reported.
  double max_overlap = 0.2;
  /// Bytes in the scene's shape. Only objects whose centre is on one that is not 0 are found.
  std::optional<ImageView> mask = std::nullopt;
  /// The angles to search, in degrees counter-clockwise from the examples'.
  std::optional<Range> angle_range = std::nullopt;
  /// The most degrees between two angles that are scanned; chosen from the model if absent.
  std::optional<double> angle_step = std::nullopt;
  /// The sizes to search, as multiples of the examples' median size.
  std::optional<Range> scale_range = std::nullopt;
  /// The largest ratio between two scales that are scanned; chosen from the model if absent.
  std::optional<double> scale_step = std::nullopt;
};

struct Detection {
  Box box;
  double score = 0;       ///< From 0 to 1; higher is better.
  std::size_t label = 0;  ///< An index into Detector::labels().
  double angle = 0;       ///< Turns the box about its centre: degrees counter-clockwise.
};

struct Detections {
  std::vector<Detection> objects;  ///< Best first.
  double threshold = 0;            ///< The one that was applied.
  /// The best score below the threshold away from the objects, if there was any peak at all.
  std::optional<double> best_rejected_score;
};

/// Where some pixels lie in a scene that is searched piece by piece. All is in the scene's pixels.
struct Window {
  Shape scene;
  Index row = 0;  ///< Of the first pixel that is given.
  Index column = 0;
  Index part_row = 0;  ///< The part that this window answers for. Parts must not overlap.
  Index part_column = 0;
  Shape part;
};

/// What a window found, before it meets the other windows' finds. Keep it as it is for merge().
struct Candidate {
  Detection object;
  Detection peak;           ///< As the scan saw it. Its `label` counts the model's templates.
  bool is_settled = false;  ///< No peak of another window can overlap it.
};

/// How a peak of the scan gets its final score.
enum class Scoring : std::uint8_t {
  scan,     ///< It keeps the scan's.
  aligned,  ///< The correlation of the pixels, once aligned to a fraction of one.
  exact,    ///< For drawings: that, but no more than the worst mismatched pixel leaves.
};

/// What a filter's response is divided by.
enum class ScoreScale : std::uint8_t {
  window,    ///< The deviation of the features under it.
  surround,  ///< That of the response around it: for faint spots, whose contrast is the signal.
};

/// The filter for one cluster of a label's views, at one size.
struct Template {
  Shape size;  ///< Of the boxes that are reported.
  Features features = Features::gradients;
  Index cell = 1;  ///< The pixels along the side of one feature.
  Scoring scoring = Scoring::scan;
  double example_score = 0;  ///< What an example scores when it is left out of training.
  /// With one band per feature channel. If quadratic, those of its filters follow each other:
  /// the clutter's, unless the surround stands for that, and then the object's.
  Image<float> kernel;
  Index cluster = 0;  ///< The largest is 0. Those from updates come last.
  Method method = Method::linear;
  ScoreScale normalization = ScoreScale::window;
  /// Of `size`: 1 on the object and 0 around it. Empty if the examples had no masks.
  Image<float> mask;
};

/// What was learned about one kind of object.
struct Label {
  std::string name;
  Index examples = 0;
  /// Cluster by cluster, its median size first. There are others if its examples differed in size.
  std::vector<Template> templates;
  /// The indices of background images that held this object, and so were not used. Not saved.
  std::vector<Index> ignored_background;
};

/// Learns objects from examples and finds them in scenes. Copies share one unchanging model, and
/// any number of threads may call the const methods at once.
class Detector {
 public:
  /// The version of the file format that save() writes.
  static constexpr std::uint32_t format_version = 1;

  explicit Detector(const DetectorOptions& options = {}) : options_(options) {}

  /// Learns from images cropped to the object. `labels` has a name for each, or is empty for one
  /// label, "object". `background` images hold no object; they may hold near misses.
  /// `masks` has one for each example, or is empty. The object is where a mask reaches half of its
  /// largest value. Without one, or with an empty view, a cut-out's alpha is the mask.
  Detector& fit(std::span<const ImageView> examples, std::span<const std::string> labels = {},
                std::span<const ImageView> background = {}, std::span<const ImageView> masks = {});

  /// Learns from boxes in scenes. Objects that are left unboxed do no harm.
  Detector& fit_scenes(std::span<const ImageView> scenes, std::span<const std::vector<Box>> boxes,
                       std::span<const std::vector<std::string>> labels = {},
                       std::span<const ImageView> background = {});

  /// Learns more, without the earlier examples: new views, new labels, and false alarms as
  /// `background`. Examples without labels belong to the model's only one. If it throws, the model
  /// is as it was.
  Detector& update(std::span<const ImageView> examples, std::span<const std::string> labels = {},
                   std::span<const ImageView> background = {},
                   std::span<const ImageView> masks = {});
  Detector& update_scenes(std::span<const ImageView> scenes,
                          std::span<const std::vector<Box>> boxes,
                          std::span<const std::vector<std::string>> labels = {},
                          std::span<const ImageView> background = {});

  /// NaN and infinity in the scene are no data: nothing is found in the windows that they reach.
  [[nodiscard]] Detections detect(const ImageView& scene, const DetectOptions& options = {}) const;

  /// detect() in pieces, with the same result. A window's pixels must reach margin() past its
  /// part on each side, or to the scene's edge. A mask has the shape of those pixels. Windows may
  /// come in any order, and all three calls must get the same other options.
  [[nodiscard]] Index margin(const DetectOptions& options = {}) const;
  [[nodiscard]] std::vector<Candidate> candidates(const ImageView& pixels, const Window& window,
                                                  const DetectOptions& options = {}) const;
  [[nodiscard]] Detections merge(std::vector<Candidate> candidates,
                                 const DetectOptions& options = {}) const;

  /// For each pixel, the score of an object centred there: of one label, or the best of all.
  [[nodiscard]] Image<float> score_map(const ImageView& scene,
                                       std::optional<std::size_t> label = std::nullopt) const;

  [[nodiscard]] const DetectorOptions& options() const { return options_; }
  [[nodiscard]] bool is_fitted() const { return state_ != nullptr; }
  [[nodiscard]] double threshold() const;
  /// In the order in which the examples first named them.
  [[nodiscard]] std::vector<Label> labels() const;

  /// Replaces the file only once the new one is complete.
  void save(const std::filesystem::path& path) const;
  static Detector load(const std::filesystem::path& path);

  /// The contents of that file.
  [[nodiscard]] std::string to_bytes() const;
  static Detector from_bytes(std::string_view bytes);

  Metadata metadata;

 private:
  struct State;

  [[nodiscard]] const State& state() const;

  DetectorOptions options_;
  std::shared_ptr<const State> state_;
};

}  // namespace corrfilt
