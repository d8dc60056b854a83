#pragma once

#include <optional>
#include <vector>

#include "core/statistics.hpp"
#include "detector/training/feature_windows.hpp"
#include "filters/whitener.hpp"

namespace corrfilt::detector {

/// Solves for one label's filter, and tells how its examples score when they are left out.
///
/// On gradients it is the unconstrained optimal trade-off filter with channels: the examples' mean
/// spectrum over the cross-spectrum of examples and clutter. On intensities it is their mean,
/// slightly whitened for small objects that vary.
class Design {
 public:
  /// `synthetic` clutter is seen at `synthetic_cell`; `real` may be empty.
  Design(const ExampleSet& set, const WindowMaker& windows,
         std::span<const RowReader<float>> synthetic, Index synthetic_cell,
         std::span<const RowReader<float>> real);

  /// Goes on from a pattern's statistics. Such a design has a filter(), but nothing to solve().
  Design(const Pattern& pattern, const WindowMaker& windows, std::span<const Example> more);

  struct Solution {
    Image<float> kernel;
    std::vector<double> scores = {};  ///< The examples' held-out scores, or an even sample of them,
    double typical_score = 0;         ///< their median,
    double low_score = 0;             ///< their lower quartile,
    double lowest_score = 0;          ///< and their least.
    bool held_out = false;            ///< False if there is just one example, which scores itself.

    void take(std::vector<double> all) {
      scores = std::move(all);
      typical_score = median(scores);
      low_score = quantile(scores, 0.25);
      lowest_score = quantile(scores, 0);
    }
  };

  /// The filter for the mean example less `repelled`, a weighted sum of near misses.
  [[nodiscard]] Solution solve(const Image<float>* repelled = nullptr) const;

  [[nodiscard]] Image<float> filter(const Image<float>* repelled = nullptr) const;

  /// The weighted sum of these windows that best parts the examples from the closest of them.
  [[nodiscard]] Image<float> repulsion(std::span<const Image<float>> near_misses,
                                       double strength) const;

  [[nodiscard]] Statistics statistics() const;

 private:
  struct Sums {
    Image<float> windows;
    double count = 0;
    std::optional<filters::CrossSpectrum> spectrum;

    void add(const Sums& other, double weight);
  };

  [[nodiscard]] std::vector<double> self_scores(const Image<float>& filter) const;
  [[nodiscard]] Sums no_sums() const;
  /// Adds one of `count` examples, which are shown in more ways the fewer they are.
  void add(Example example, Index count, double weight, Sums& sums) const;
  [[nodiscard]] std::optional<filters::Whitener> whitener(const Sums& sums) const;
  [[nodiscard]] Image<float> kernel(const Sums& sums,
                                    const std::optional<filters::Whitener>& whiten,
                                    const Image<float>* repelled) const;

  const ExampleSet* set_ = nullptr;
  WindowMaker windows_;
  std::span<const RowReader<float>> synthetic_;
  Index channels_;
  std::optional<filters::CrossSpectrum> clutter_;
  std::optional<filters::Whitener> field_whitener_;
  std::vector<Sums> folds_;
  Sums all_;
};

}  // namespace corrfilt::detector
