#pragma once

#include "fields/orientation.hpp"
#include "fields/samples.hpp"

namespace corrfilt::fields {

/// The one procedure behind denoise(), fit() and ARField::wiener_filter().
///
/// It centres and scales each channel, mixes several into uncorrelated components, and fits and
/// filters those. Gaps are filled first, and then again from each of a few rounds of all that.
template <Real T>
class Restoration {
 public:
  /// Checks the arguments, and reads no sample yet.
  Restoration(const ArrayView& data, const DenoiseOptions& options);

  /// Skips the fit, for one channel.
  void assume(const ARField& field, double snr);

  [[nodiscard]] Denoised<T> denoised();
  /// For one channel.
  [[nodiscard]] ARField field();

 private:
  struct Channel {
    Index index;
    Samples<T> samples;
    typename Samples<T>::Survey seen;
    std::optional<double> noise;  ///< At the levels that it is read with.
  };

  /// How much of an array has noise in it, and how much has the signal's detail.
  struct Coverage {
    double noise = 1;
    double signal = 1;
  };

  /// Of every so many of the data's pieces.
  void survey(Index every = 1);
  /// Applies a field's filter after a look at a few samples, and returns whether that
  /// was enough. A gap, or a value far beyond those, makes the result NaN far and wide.
  [[nodiscard]] bool filter_hopefully(const ARField& field, T* out);
  [[nodiscard]] bool has_gaps() const;
  [[nodiscard]] ARField fit(const Samples<T>& noisy, std::optional<double> noise) const;
  void filter(const Samples<T>& noisy, const ARField& field, bool adaptive, Levels levels,
              T* out) const;
  void find_band_noise();

  // With several channels or with gaps, the work is done on a plane for each channel of `out`.
  [[nodiscard]] std::vector<T*> read_filled(T* out);
  void restore_in_place(std::span<T* const> planes, bool adaptive);
  /// Leaves the data as it is, and in its gaps the estimate of the last round but one.
  void improve_fillings(std::span<T* const> planes);
  /// Undoes the levels, and puts no-data back as it was given.
  void finish(std::span<T* const> planes) const;

  /// Writes every channel.
  void restore(T* out);
  void report(Denoised<T>& result) const;
  /// With the axes of length 1 again, and in the data's own units.
  [[nodiscard]] ARField as_reported(const ARField& field, Levels levels) const;

  DenoiseOptions options_;
  Orientation orientation_ = Orientation({1});
  Extents shape_;  ///< Of one channel. This and all else have their axes in the order of work.
  std::vector<ArrayView> views_;
  std::vector<Channel> channels_;  ///< Those with something to filter.
  Extents multiplicity_;
  std::optional<ARField> assumed_;  ///< Its variance is the ratio, and its noise's is 1.
  Coverage coverage_;
  std::vector<double> band_noise_;

  std::vector<ARField> fields_;
  Image<double> to_bands_ = {{1, 1}, 1, 1};
};

}  // namespace corrfilt::fields
