#include "eigenfaces/validation.hpp"

#include <limits>
#include <numeric>
#include <utility>

#include "linalg/pairs.hpp"

namespace corrfilt::eigenfaces {
namespace {

constexpr Index folds = 5;
constexpr Index most_images = 2000;
constexpr Index images_per_component = 100;
/// A copy of an image would vouch for it. It lies within this share of the variance.
constexpr double same_image = 1e-10;
constexpr double none = -std::numeric_limits<double>::infinity();

/// The best scores against other images of its class, and against other classes.
struct Nearest {
  double own = none;
  double other = none;
};

std::vector<Nearest> nearest_to(const std::vector<Index>& images, const FaceSpace& space,
                                const Gallery& gallery, const Image<double>& weights,
                                const std::function<double(Index)>& outside) {
  const MatrixBuffer columns = linalg::gather(matrix_of(weights).transposed(), images);
  const MatrixBuffer rows(columns.transposed());
  std::vector<std::size_t> labels(images.size());
  std::ranges::transform(images, labels.begin(), [&](Index i) { return gallery.labels[i]; });
  std::vector<Nearest> found(images.size());
  const auto see = [&](Index i, ConstMatrix by_class, std::size_t) {
    const double rest = outside(images[i]);
    for (Index label = 0; label < by_class.rows; ++label) {
      double& best = std::cmp_equal(label, labels[i]) ? found[i].own : found[i].other;
      best = std::max(best, score_of(by_class(label, 0), rest, space));
    }
  };
  search(gallery, matrix_of(weights), squares_of(matrix_of(weights)),
         {rows, labels, same_image * space.total_variance}, see);
  return found;
}

void add_known(const std::vector<Nearest>& found, Calibration& result) {
  double right = result.accuracy.value_or(0) * static_cast<double>(result.known.size());
  bool has_rivals = false;
  for (const auto& [own, other] : found) {
    if (own == none) continue;
    result.known.push_back(std::max(own, other));
    right += own > other ? 1 : 0;
    has_rivals |= other != none;
  }
  if (has_rivals) result.accuracy = right / static_cast<double>(result.known.size());
}

void add_strangers(const std::vector<Nearest>& found, Calibration& result) {
  for (const Nearest& nearest : found) {
    if (nearest.other != none) result.strangers.push_back(nearest.other);
  }
}

bool has_many_images(const FaceSpace& space) {
  const Index count = std::ssize(space.training_squares);
  return count > images_per_component * space.components.rows() || count > space.mean.columns();
}

bool is_training_image(double square, const FaceSpace& space) {
  const double slack = same_image * space.total_variance;
  const auto next = std::ranges::lower_bound(space.training_squares, square - slack);
  return next != space.training_squares.end() && *next <= square + slack;
}

}  // namespace

Evidence evidence_from(Learned& learned) {
  const bool are_many = has_many_images(learned.space);
  return {std::move(learned.training.outside), are_many ? std::nullopt : std::move(learned.gram)};
}

Calibration calibrate(const FaceSpace& space, const Gallery& gallery, const Evidence& evidence) {
  Calibration result;
  if (!evidence.gram) {
    add_newcomers(space, gallery, evidence.outside, result);
    return result;
  }
  const auto hold_out = [&](const std::vector<Index>& fold_of, auto add) {
    for (Index fold = 0; fold < folds; ++fold) {
      std::vector<Index> kept;
      std::vector<Index> held;
      for (Index i = 0; i < std::ssize(fold_of); ++i)
        (fold_of[i] % folds == fold ? held : kept).push_back(i);
      if (held.empty() || kept.empty()) continue;
      const Projection all = project_on_members(*evidence.gram, kept, space.components.rows());
      add(nearest_to(thinned(held, most_images / folds), space, gallery, all.weights,
                     [&](Index i) { return all.outside[i]; }),
          result);
    }
  };
  // A class's images go to different folds, and then all to one.
  std::vector<Index> next(gallery.classes.size());
  std::iota(next.begin(), next.end(), 0);
  std::vector<Index> fold_of;
  fold_of.reserve(gallery.labels.size());
  for (const std::size_t label : gallery.labels) fold_of.push_back(next[label]++);
  if (gallery.classes.size() < gallery.labels.size()) hold_out(fold_of, add_known);
  hold_out({gallery.labels.begin(), gallery.labels.end()}, add_strangers);
  result.settle();
  return result;
}

void add_newcomers(const FaceSpace& space, const Gallery& gallery,
                   const std::vector<double>& outside, Calibration& calibration) {
  const Index first = gallery.weights.rows() - std::ssize(outside);
  std::vector<Index> images(outside.size());
  std::iota(images.begin(), images.end(), first);
  if (!has_many_images(space))
    std::erase_if(images, [&](Index i) { return is_training_image(gallery.squares[i], space); });
  const std::vector<Nearest> found =
      nearest_to(thinned(images, most_images), space, gallery, gallery.weights,
                 [&](Index i) { return outside[i - first]; });
  add_known(found, calibration);
  add_strangers(found, calibration);
  calibration.settle();
}

}  // namespace corrfilt::eigenfaces
