#include "eigenfaces/gallery.hpp"

#include <cmath>
#include <limits>
#include <unordered_map>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/statistics.hpp"
#include "image/placing.hpp"

namespace corrfilt::eigenfaces {

void Gallery::add(const Image<double>& more, std::span<const std::string> names) {
  std::unordered_map<std::string, std::size_t> places;
  for (const std::string& name : classes) places.emplace(name, places.size());
  for (const std::string& name : names) {
    const auto [place, is_new] = places.try_emplace(name, classes.size());
    if (is_new) classes.push_back(name);
    labels.push_back(place->second);
  }
  append_rows(weights, more);
  std::ranges::copy(squares_of(matrix_of(more)), std::back_inserter(squares));
}

void for_each_distances(ConstMatrix images, ConstMatrix others, std::span<const double> squares,
                        const SeeDistances& see) {
  constexpr Index batch = 32;
  const double work = static_cast<double>(images.rows * others.rows * (images.columns + 40)) / 20;
  parallel_blas(ceil_div(images.rows, batch), work, [&](Index part) {
    const ConstMatrix own =
        images.some_rows(part * batch, std::min(batch, images.rows - part * batch));
    const MatrixBuffer distances(own.rows, others.rows);
    blas::multiply(own, others.transposed(), distances, -2);
    for (Index i = 0; i < own.rows; ++i) {
      const double square = dot(own.row(i), own.row(i), own.columns);
      double* row = distances.row(i);
      for (Index j = 0; j < others.rows; ++j) row[j] = std::max(row[j] + square + squares[j], 0.0);
      see(part * batch + i, {row, squares.size()});
    }
  });
}

std::vector<Recognition> recognize(const FaceSpace& space, const Gallery& gallery,
                                   const Projection& images) {
  std::vector<Recognition> results(images.outside.size());
  const auto decide = [&](Index i, std::span<const double> squares) {
    Recognition& result = results[i];
    result.scores.assign(gallery.classes.size(), std::numeric_limits<double>::infinity());
    double nearest = squares[0];
    for (std::size_t j = 0; j < squares.size(); ++j) {
      double& least = result.scores[gallery.labels[j]];
      if (squares[j] >= least) continue;
      least = squares[j];
      if (least < nearest) result.nearest = j;
      nearest = std::min(nearest, least);
    }
    for (double& score : result.scores) score = score_of(score, images.outside[i], space);
    result.label = gallery.labels[result.nearest];
    result.score = result.scores[result.label];
    const double* match = gallery.weights.row(static_cast<Index>(result.nearest));
    for (Index j = 0; j < images.weights.columns(); ++j)
      result.distance += std::pow(images.weights(i, j) - match[j], 2);
    result.distance = std::sqrt(result.distance);
    result.face_space_distance = std::sqrt(images.outside[i]);
  };
  for_each_distances(matrix_of(images.weights), matrix_of(gallery.weights), gallery.squares,
                     decide);
  return results;
}

}  // namespace corrfilt::eigenfaces
