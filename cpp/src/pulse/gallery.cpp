#include "pulse/gallery.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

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

double least_of(std::span<const double> values) {
  double least = infinity;
  const double* const data = values.data();
#pragma omp simd reduction(min : least) simdlen(4)
  for (std::size_t i = 0; i < values.size(); ++i) least = least < data[i] ? least : data[i];
  return least;
}

}  // namespace

Gallery::Gallery(Image<double> rows, std::span<const std::string> names)
    : signatures(std::move(rows)) {
  std::map<std::string_view, std::size_t> places;
  for (const std::string& name : names) {
    labels.push_back(places.try_emplace(name, classes.size()).first->second);
    if (labels.back() == classes.size()) classes.push_back(name);
  }
  by_class_.resize(labels.size());
  std::iota(by_class_.begin(), by_class_.end(), 0);
  std::ranges::stable_sort(by_class_, {}, [&](std::size_t i) { return labels[i]; });
  class_ends_.resize(classes.size());
  const Index length = signatures.columns();
  blocks_ = Buffer<double>(round_up(signatures.rows(), row_padding) * length, 0);
  for (Index j = 0; j < signatures.rows(); ++j) {
    class_ends_[labels[by_class_[j]]] = j + 1;
    const double* values = signatures.row(static_cast<Index>(by_class_[j]));
    double* stored = &blocks_[j / row_padding * row_padding * length + j % row_padding];
    for (Index i = 0; i < length; ++i) stored[i * row_padding] = values[i];
  }
}

template <class Visit>
void Gallery::measure(std::span<const double* const> queries, const Visit& visit) const {
  const Index length = signatures.columns();
  const Index run = round_up(ceil_div(run_values, length), row_padding);
  const double nanoseconds =
      0.05 * static_cast<double>(queries.size() * signatures.pixels().size());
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
        for (Index from = first, to = 0; from < first + count; from = to) {
          to = std::min(class_ends_[labels[by_class_[from]]], first + count);
          for (Index i = 0; i < std::min(queries_at_once, end - query); ++i) {
            visit(query + i, std::span(by_class_).subspan(from, to - from),
                  std::span<const double>(&squares[i * padded + from - first], to - from));
          }
        }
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
  measure(queries, [&](Index query, auto members, std::span<const double> squares) {
    SignatureMatch& best = matches[query];
    const double least = least_of(squares);
    double& of_class = best.scores[labels[members.front()]];
    of_class = std::min(of_class, least);
    if (least > best.distance) return;
    // Of equally near images, the first counts.
    const std::size_t nearest = members[std::ranges::min_element(squares) - squares.begin()];
    best.nearest = least < best.distance ? nearest : std::min(best.nearest, nearest);
    best.distance = least;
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
  measure(queries, [&](Index query, auto members, std::span<const double> squares) {
    Nearest& nearest = found[query];
    if (labels[members.front()] != labels[held_out[query]]) {
      nearest.other = std::min(nearest.other, least_of(squares));
      return;
    }
    for (const double square : squares) {
      // A copy of an image tells nothing about new ones.
      if (square > 0) nearest.own = std::min(nearest.own, square);
    }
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
