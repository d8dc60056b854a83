#include "classifier/validation.hpp"

#include <array>
#include <limits>
#include <numbers>

namespace corrfilt::classifier {
namespace {

constexpr Index trial_period = 4;
constexpr Index enough_trials = 240;
constexpr double shaded_weight = 0.3;

constexpr double most_moved_share = 0.06;
constexpr double least_light = 0.1;

/// A margin counts as partly wrong within this share of the mean margin, plus a little.
constexpr double margin_softness = 0.15;
constexpr double least_softness = 0.003;
constexpr double negligible_error = 1e-3;

/// From 0 to 1, evenly spread over `index` and unrelated between small values of `axis`.
double spread(Index index, int axis) {
  constexpr std::array<double, 4> steps = {std::numbers::phi, std::numbers::sqrt2,
                                           std::numbers::sqrt3, std::numbers::e};
  return std::fmod(static_cast<double>(index + 1) * steps[axis], 1.0);
}

Image<float> moved(const Image<float>& pixels, Index index) {
  const auto offset = [&](Index side, int axis) {
    return std::lround((2 * spread(index, axis) - 1) * most_moved_share *
                       static_cast<double>(side));
  };
  return copy_of(
      pixels, whole(pixels.shape()).moved(offset(pixels.rows(), 0), offset(pixels.columns(), 1)));
}

/// Under a shadow whose edge runs through the middle at any angle, from sharp to very soft.
Image<float> shaded(Image<float> pixels, Index index) {
  const double angle = 2 * std::numbers::pi * spread(index, 2);
  const double width = std::lerp(0.2, 1.0, spread(index, 3));
  const auto down =
      static_cast<float>(std::sin(angle) / width / static_cast<double>(pixels.rows()));
  const auto across =
      static_cast<float>(std::cos(angle) / width / static_cast<double>(pixels.columns()));
  const auto columns = static_cast<int>(pixels.columns());
  const int middle = columns / 2;
  for (Index line = 0; line < pixels.rows() * pixels.bands(); ++line) {
    const Index below = line % pixels.rows() - pixels.rows() / 2;
    const float light = 0.55F + down * static_cast<float>(below);
    float* row = pixels.row(line);
    for (int x = 0; x < columns; ++x) {
      row[x] *= std::clamp(light + across * static_cast<float>(x - middle),
                           static_cast<float>(least_light), 1.0F);
    }
  }
  return pixels;
}

/// Errors are too few to count where recipes are good, so narrow wins count in part.
double log_error(const std::vector<double>& margins) {
  const auto count = static_cast<double>(margins.size());
  double softness = least_softness;
  for (const double margin : margins) softness += margin_softness * std::abs(margin) / count;
  double error = negligible_error;
  for (const double margin : margins) error += (1 - std::tanh(margin / softness / 2)) / 2 / count;
  return std::log(error);
}

}  // namespace

std::vector<Fold> folds_of(const Sample& sample, Index period, Index enough) {
  const std::vector<Index> sizes = sample.class_sizes();
  std::vector<Fold> folds;
  for (Index phase = 0, held = 0; phase < period && held < enough; ++phase) {
    Fold fold;
    Index image = 0;
    for (const Index size : sizes) {
      for (Index i = 0; i < size; ++i)
        (size > 1 && i % period == phase ? fold.held_out : fold.kept).push_back(image++);
    }
    if (fold.held_out.empty()) break;
    held += std::ssize(fold.held_out);
    folds.push_back(std::move(fold));
  }
  return folds;
}

double best_rival(const Scores& scores, Index label) {
  double best = -std::numeric_limits<double>::infinity();
  for (Index other = 0; other < std::ssize(scores.by_class); ++other) {
    if (other != label) best = std::max(best, scores.by_class[other]);
  }
  return best;
}

Trial::Trial(const Sample& sample)
    : sample_(sample), folds_(folds_of(sample, trial_period, enough_trials)) {
  for (const Fold& fold : folds_) {
    const Index count = std::ssize(fold.held_out);
    tests_.push_back(make_images(2 * count, [&](Index i) {
      const Index image = fold.held_out[i % count];
      Image<float> pixels = moved(*sample.pixels[image], image);
      return i < count ? pixels : shaded(std::move(pixels), image);
    }));
  }
}

Index Trial::size() const {
  Index count = 0;
  for (const Fold& fold : folds_) count += std::ssize(fold.held_out);
  return count;
}

double Trial::loss(const Recipe& recipe) const {
  const Design design(sample_, recipe);
  std::array<std::vector<double>, 2> margins;
  for (std::size_t f = 0; f < folds_.size(); ++f) {
    const std::vector<Index>& held_out = folds_[f].held_out;
    const std::vector<Image<float>> views = make_images(std::ssize(tests_[f]), [&](Index i) {
      return design.prefilter()(raw_view(tests_[f][i], recipe));
    });
    const std::vector<Scores> scores =
        design.filters(design.clustered(folds_[f].kept))(planes_of(views));
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const Index label = sample_.labels[held_out[i % held_out.size()]];
      margins[i / held_out.size()].push_back(scores[i].by_class[label] -
                                             best_rival(scores[i], label));
    }
  }
  return log_error(margins[0]) + shaded_weight * log_error(margins[1]);
}

}  // namespace corrfilt::classifier
