#pragma once

#include <corrfilt/pulse.hpp>

#include "core/buffer.hpp"
#include "core/calibration.hpp"

namespace corrfilt::pulse {

/// The training images' signatures, by class.
struct Gallery {
  Gallery() = default;
  Gallery(Image<double> rows, std::span<const std::string> names);

  [[nodiscard]] std::vector<SignatureMatch> match(const Image<double>& rows) const;
  /// Holds out each image, and each class, in turn.
  [[nodiscard]] Calibration calibrate() const;

  std::vector<std::string> classes;
  std::vector<std::size_t> labels;
  Image<double> signatures;

 private:
  /// Calls visit(query, members, squares) with each query's squared distances from some members of
  /// one class. All calls for one query are on one thread.
  template <class Visit>
  void measure(std::span<const double* const> queries, const Visit& visit) const;

  std::vector<std::size_t> by_class_;  ///< The signatures' indices, class after class.
  std::vector<Index> class_ends_;
  Buffer<double> blocks_;  ///< The signatures in that order, as GalleryKernels takes them.
};

}  // namespace corrfilt::pulse
