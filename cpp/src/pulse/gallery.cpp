#include "pulse/gallery.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "core/threads.hpp"

namespace corrfilt::pulse {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Index most_held_out = 1000;

double distance(const double* a, const double* b, Index count) {
  double total = 0;
#pragma omp simd reduction(+ : total) simdlen(4)
  for (Index i = 0; i < count; ++i) total += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(total);
}

double score_of(double distance) { return 1 / (1 + distance); }

double search_cost(const Gallery& gallery, Index searches) {
  return 0.3 * static_cast<double>(searches * std::ssize(gallery.signatures.pixels()));
}

}  // namespace

Gallery::Gallery(Image<double> rows, std::span<const std::string> names)
    : signatures(std::move(rows)) {
  std::map<std::string_view, std::size_t> places;
  for (const std::string& name : names) {
    labels.push_back(places.try_emplace(name, classes.size()).first->second);
    if (labels.back() == classes.size()) classes.push_back(name);
  }
}

std::vector<SignatureMatch> Gallery::match(const Image<double>& rows) const {
  std::vector<SignatureMatch> matches(rows.rows());
  parallel_for(rows.rows(), search_cost(*this, rows.rows()), [&](Index i) {
    SignatureMatch best{.distance = infinity, .scores = std::vector(classes.size(), infinity)};
    for (Index j = 0; j < signatures.rows(); ++j) {
      const double apart = distance(rows.row(i), signatures.row(j), rows.columns());
      best.scores[labels[j]] = std::min(best.scores[labels[j]], apart);
      if (apart >= best.distance) continue;
      best.distance = apart;
      best.nearest = j;
    }
    for (double& score : best.scores) score = score_of(score);
    best.label = labels[best.nearest];
    best.score = best.scores[best.label];
    matches[i] = std::move(best);
  });
  return matches;
}

Calibration Gallery::calibrate() const {
  std::vector<Index> held_out(labels.size());
  std::iota(held_out.begin(), held_out.end(), 0);
  held_out = thinned(held_out, most_held_out);
  struct Nearest {
    double own = infinity;
    double other = infinity;
  };
  std::vector<Nearest> found(held_out.size());
  parallel_for(std::ssize(found), search_cost(*this, std::ssize(found)), [&](Index k) {
    const Index i = held_out[k];
    Nearest nearest;
    for (Index j = 0; j < signatures.rows(); ++j) {
      const double apart = distance(signatures.row(i), signatures.row(j), signatures.columns());
      // A copy of an image tells nothing about new ones.
      if (labels[j] != labels[i]) nearest.other = std::min(nearest.other, apart);
      if (labels[j] == labels[i] && apart > 0) nearest.own = std::min(nearest.own, apart);
    }
    found[k] = nearest;
  });

  Calibration result;
  double right = 0;
  for (const auto& [own, other] : found) {
    if (other < infinity) result.strangers.push_back(score_of(other));
    if (own < infinity) result.known.push_back(score_of(std::min(own, other)));
    if (own < other) ++right;
  }
  if (!result.known.empty() && classes.size() > 1)
    result.accuracy = right / static_cast<double>(result.known.size());
  result.settle();
  return result;
}

}  // namespace corrfilt::pulse
