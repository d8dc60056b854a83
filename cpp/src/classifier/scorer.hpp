#pragma once

#include <corrfilt/classifier.hpp>
#include <span>
#include <vector>

#include "correlation/plane_bank.hpp"

namespace corrfilt::classifier {

/// The scores of all classes for one view.
struct Scores {
  std::vector<double> by_class;  ///< -infinity for a class without filters.
  Index best_filter = 0;
};

/// The filters of all classes, ready to score views with.
class Scorer {
 public:
  Scorer(std::vector<ClassFilter> filters, Index classes);

  [[nodiscard]] const std::vector<ClassFilter>& filters() const { return filters_; }
  [[nodiscard]] const PlaneBank& bank() const { return bank_; }

  /// Sets each filter's offset from its peaks on the views that are not of its class.
  void level(const Planes& views, std::span<const Index> labels);

  [[nodiscard]] std::vector<Scores> operator()(const Planes& views) const;

 private:
  std::vector<ClassFilter> filters_;
  Index classes_;
  PlaneBank bank_;
};

}  // namespace corrfilt::classifier
