#include "pulse/gallery.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "core/buffer.hpp"
#include "core/geometry.hpp"
#include "core/threads.hpp"
#include "pulse/gallery_kernels.hpp"

namespace corrfilt::pulse {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Index most_held_out = 1000;
/// A task's queries all meet so many stored values while those are in the cache.
constexpr Index run_values = 4096;
constexpr Index queries_per_task = 8 * queries_at_once;

double score_of(double squared_distance) { return 1 / (1 + std::sqrt(squared_distance)); }

}  // namespace

Gallery::Gallery(Image<double> rows, std::span<const std::string> names)
    : signatures(std::move(rows)) {
  std::map<std::string_view, std::size_t> places;
  for (const std::string& name : names) {
    labels.push_back(places.try_emplace(name, classes.size()).first->second);
    if (labels.back() == classes.size()) classes.push_back(name);
  }
  const Index length = signatures.columns();
  blocks_.resize(round_up(signatures.rows(), row_padding) * length);
  for (Index j = 0; j < signatures.rows(); ++j) {
    double* stored = &blocks_[j / row_padding * row_padding * length + j % row_padding];
    for (Index i = 0; i < length; ++i) stored[i * row_padding] = signatures(j, i);
  }
}

template <class Visit>
void Gallery::measure(std::span<const double* const> queries, const Visit& visit) const {
  const Index length = signatures.columns();
  const Index run = round_up(ceil_div(run_values, length), row_padding);
  const double nanoseconds = 0.05 * static_cast<double>(queries.size() * blocks_.size());
  parallel_for(ceil_div(std::ssize(queries), queries_per_task), nanoseconds, [&](Index task) {
    const Index end = std::min((task + 1) * queries_per_task, std::ssize(queries));
    Buffer<double> squares(queries_at_once * run);
    for (Index first = 0; first < signatures.rows(); first += run) {
      const Index count = std::min(run, signatures.rows() - first);
      const Index padded = round_up(count, row_padding);
      for (Index query = task * queries_per_task; query < end; query += queries_at_once) {
        std::array<const double*, queries_at_once> some{};
        for (Index i = 0; i < queries_at_once; ++i) some[i] = queries[std::min(query + i, end - 1)];
        kernels<GalleryKernels>().squared_distances(&blocks_[first * length], padded, length,
                                                    some.data(), squares.data());
        for (Index i = 0; i < std::min(queries_at_once, end - query); ++i)
          visit(query + i, first, std::span<const double>(&squares[i * padded], count));
      }
    }
  });
}

std::vector<SignatureMatch> Gallery::match(const Image<double>& rows) const {
  std::vector<const double*> queries(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) queries[i] = rows.row(i);
  // These hold squared distances until the search has ended.
  std::vector<SignatureMatch> matches(
      rows.rows(), {.distance = infinity, .scores = std::vector(classes.size(), infinity)});
  measure(queries, [&](Index query, Index first, std::span<const double> squares) {
    SignatureMatch& best = matches[query];
    double* const by_class = best.scores.data();
    const std::size_t* const label = &labels[first];
    for (std::size_t j = 0; j < squares.size(); ++j) {
      if (squares[j] >= by_class[label[j]]) continue;
      by_class[label[j]] = squares[j];
      if (squares[j] >= best.distance) continue;
      best.distance = squares[j];
      best.nearest = first + j;
    }
  });
  for (SignatureMatch& best : matches) {
    for (double& score : best.scores) score = score_of(score);
    best.distance = std::sqrt(best.distance);
    best.label = labels[best.nearest];
    best.score = best.scores[best.label];
  }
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
  std::vector<const double*> queries(held_out.size());
  std::ranges::transform(held_out, queries.begin(), [&](Index i) { return signatures.row(i); });
  measure(queries, [&](Index query, Index first, std::span<const double> squares) {
    Nearest nearest = found[query];
    for (std::size_t j = 0; j < squares.size(); ++j) {
      if (squares[j] >= std::max(nearest.own, nearest.other)) continue;
      if (labels[first + j] != labels[held_out[query]]) {
        nearest.other = std::min(nearest.other, squares[j]);
      } else if (squares[j] > 0) {  // A copy of an image tells nothing about new ones.
        nearest.own = std::min(nearest.own, squares[j]);
      }
    }
    found[query] = nearest;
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
