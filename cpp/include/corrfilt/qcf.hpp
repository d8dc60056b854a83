#pragma once

#include <corrfilt/correlation.hpp>
#include <corrfilt/image.hpp>
#include <corrfilt/models.hpp>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace corrfilt {

/// How a QCF gets its filters when chips are added. All give the same ones.
enum class QcfUpdate : std::uint8_t {
  eigenbasis,  ///< A low-rank problem in the last full decomposition.
  oaevd,       ///< The paper's alternating steps, repaired. It is the slowest.
  afresh,
};

struct QcfOptions {
  Index n_filters = 6;  ///< For targets, and as many for clutter.
  /// Added to the diagonal of Rx + Ry by fit(), as a share of its mean. The paper has none.
  double regularization = 0.01;
  QcfUpdate update = QcfUpdate::eigenbasis;
  bool remove_mean = false;  ///< Takes each band's mean from each chip, so offsets do not matter.
  bool color = false;        ///< Keeps every band, instead of the luminance.
};

/// The means of x x' over the target chips and over the clutter chips, with what is left of the
/// regularisation. A chip's pixels lie band after band and row after row.
struct QcfMatrices {
  Image<double> target;
  Image<double> clutter;
};

/// The Rayleigh-quotient quadratic correlation filter: the vectors at both ends of
/// (Rx - Ry) w = value (Rx + Ry) w. Copies share one unchanging model, and any number of threads
/// may call the const methods at once.
class QCF {
 public:
  /// The version of the file format that save() writes.
  static constexpr std::uint32_t format_version = 1;
  /// The most values in a chip. The model holds three matrices of that order.
  static constexpr Index most_pixels = 8192;

  explicit QCF(const QcfOptions& options = {}) : options_(options) {}

  /// Learns from chips of one size. There must be targets and clutter.
  QCF& fit(std::span<const ImageView> chips, const std::vector<bool>& is_target);
  /// Adds chips of either kind; the first call is fit(). If it throws, the model is as it was.
  QCF& partial_fit(std::span<const ImageView> chips, const std::vector<bool>& is_target);

  /// The sum of |w'u| over the target filters, less that over the clutter filters. A chip is a
  /// target if this is positive.
  [[nodiscard]] std::vector<double> scores(std::span<const ImageView> chips) const;
  /// The same for each window of a scene, placed as correlate() places them. NaN is no data.
  [[nodiscard]] Image<float> score_map(const ImageView& scene, Mode mode = Mode::valid) const;

  [[nodiscard]] bool is_fitted() const { return state_ != nullptr; }
  [[nodiscard]] const QcfOptions& options() const { return options_; }
  [[nodiscard]] Shape size() const;
  /// Ascending, from -1 to 1: those of the clutter filters, and then those of the target filters.
  [[nodiscard]] const std::vector<double>& eigenvalues() const;
  /// A row for each, with w'(Rx + Ry) w = 1.
  [[nodiscard]] const Image<double>& filters() const;
  /// The numbers of clutter chips and of target chips so far.
  [[nodiscard]] std::pair<Index, Index> counts() const;
  /// What gave the present filters. An update solves afresh when that is cheaper or safer.
  [[nodiscard]] QcfUpdate solved_by() const;
  [[nodiscard]] QcfMatrices matrices() const;
  /// All eigenvalues, ascending. This solves afresh.
  [[nodiscard]] std::vector<double> spectrum() const;

  /// Replaces the file only once the new one is complete.
  void save(const std::filesystem::path& path) const;
  static QCF load(const std::filesystem::path& path);

  /// The contents of that file.
  [[nodiscard]] std::string to_bytes() const;
  static QCF from_bytes(std::string_view bytes);

  Metadata metadata;

 private:
  struct State;

  [[nodiscard]] const State& state() const;

  QcfOptions options_;
  std::shared_ptr<const State> state_;
};

}  // namespace corrfilt
