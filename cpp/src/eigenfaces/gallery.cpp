#include "eigenfaces/gallery.hpp"

#include <cmath>
#include <limits>
#include <unordered_map>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/statistics.hpp"
#include "eigenfaces/kernels.hpp"
#include "image/placing.hpp"

namespace corrfilt::eigenfaces {

void Gallery::add(Image<double> more, std::span<const std::string> names) {
  std::unordered_map<std::string, std::size_t> places;
  for (const std::string& name : classes) places.emplace(name, places.size());
  for (const std::string& name : names) {
    const auto [place, is_new] = places.try_emplace(name, classes.size());
    if (is_new) classes.push_back(name);
    labels.push_back(place->second);
  }
  std::ranges::copy(squares_of(matrix_of(more)), std::back_inserter(squares));
  if (weights.rows() == 0) {
    weights = std::move(more);
  } else {
    append_rows(weights, more);
  }
}

void search(const Gallery& gallery, ConstMatrix weights, std::span<const double> squares,
            const Queries& queries, const SeeNearest& see) {
  constexpr double far = std::numeric_limits<double>::infinity();
  constexpr Index most_queries = 64;
  constexpr Index products_in_cache = 8192;
  // BLAS packs the gallery again for each batch, so there are no more than keep a few threads busy.
  const Index quarter = round_up(ceil_div(queries.weights.rows, 4), 8);
  const Partition batches({0, 0, queries.weights.rows, 1},
                          {std::clamp(quarter, most_queries / 2, most_queries), 1});
  const auto work =
      static_cast<double>(queries.weights.rows * weights.rows * (weights.columns + 5));
  parallel_blas(batches.size(), work / 25, [&](Index index) {
    const Rect batch = batches[index];
    const ConstMatrix rows = queries.weights.some_rows(batch.top, batch.rows);
    const MatrixBuffer columns(rows.transposed());
    const MatrixBuffer by_class(std::ssize(gallery.classes), batch.rows);
    fill(by_class, far);
    const MatrixBuffer state(4, batch.rows);
    for (Index i = 0; i < batch.rows; ++i) {
      state(0, i) = dot(rows.row(i), rows.row(i), rows.columns);
      state(1, i) =
          queries.labels.empty() ? -1 : static_cast<double>(queries.labels[batch.top + i]);
      state(2, i) = far;
      state(3, i) = 0;
    }
    const Sought sought{batch.rows,    state.row(0),      state.row(1), queries.copy_square,
                        by_class.data, by_class.row_step, state.row(2), state.row(3)};
    // The rows have no padding: idle lanes read the next ones.
    const Index span = std::min(products_in_cache / batch.rows, weights.rows);
    Buffer<double> products(span * batch.rows + row_padding);
    std::fill_n(&products[span * batch.rows], row_padding, 0.0);
    for (Index first = 0; first < weights.rows; first += span) {
      const ConstMatrix run = weights.some_rows(first, std::min(span, weights.rows - first));
      if (batch.rows == 1) {
        blas::multiply(run, rows.data, products.data(), -2);
      } else {
        blas::multiply(run, columns, {products.data(), run.rows, batch.rows}, -2);
      }
      kernels<GalleryKernels>().search({first, first + run.rows, squares.data(),
                                        gallery.labels.data(), products.data(), batch.rows},
                                       sought);
    }
    for (Index i = 0; i < batch.rows; ++i)
      see(batch.top + i, by_class.some_columns(i, 1), static_cast<std::size_t>(sought.nearest[i]));
  });
}

std::vector<Recognition> recognize(const FaceSpace& space, const Gallery& gallery,
                                   const Projection& images) {
  std::vector<Recognition> results(images.outside.size());
  const auto decide = [&](Index i, ConstMatrix by_class, std::size_t nearest) {
    Recognition& result = results[i];
    result.nearest = nearest;
    result.scores.resize(by_class.rows);
    for (Index label = 0; label < by_class.rows; ++label)
      result.scores[label] = score_of(by_class(label, 0), images.outside[i], space);
    result.label = gallery.labels[result.nearest];
    result.score = result.scores[result.label];
    const double* match = gallery.weights.row(static_cast<Index>(result.nearest));
    for (Index j = 0; j < images.weights.columns(); ++j)
      result.distance += std::pow(images.weights(i, j) - match[j], 2);
    result.distance = std::sqrt(result.distance);
    result.face_space_distance = std::sqrt(images.outside[i]);
  };
  search(gallery, matrix_of(gallery.weights), gallery.squares, {matrix_of(images.weights)}, decide);
  return results;
}

}  // namespace corrfilt::eigenfaces
