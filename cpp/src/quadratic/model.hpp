#pragma once

#include <corrfilt/qcf.hpp>
#include <memory>

#include "quadratic/pencil.hpp"

namespace corrfilt::quadratic {

/// A row for each.
struct Chips {
  Image<double> rows;
  std::vector<bool> is_target;
};

struct Model {
  Shape size;
  Index bands = 1;
  Filters filters;
  QcfUpdate solved_by = QcfUpdate::afresh;
  std::shared_ptr<const Sums> sums;
  /// All pairs of `sums`, if they are known.
  std::shared_ptr<const Directions> basis;
  /// The chips that are not in `sums` yet, and their products with `basis`.
  Chips pending;
  Image<double> coordinates;

  [[nodiscard]] Index pixels() const { return area(size) * bands; }
  [[nodiscard]] double count(bool targets) const;
  [[nodiscard]] Sums all_sums() const;
  /// All eigenvalues, ascending.
  [[nodiscard]] std::vector<double> spectrum() const;
};

Model train(std::span<const ImageView> chips, const std::vector<bool>& is_target,
            const QcfOptions& options);
Model updated(const Model& model, std::span<const ImageView> chips,
              const std::vector<bool>& is_target, const QcfOptions& options);
/// Each chip's energies along the target filters, less those along the clutter's.
std::vector<double> scores_of(const Model& model, std::span<const ImageView> chips,
                              const QcfOptions& options);

}  // namespace corrfilt::quadratic
