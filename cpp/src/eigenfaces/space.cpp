#include "eigenfaces/space.hpp"

#include <cmath>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/errors.hpp"
#include "core/lapack.hpp"
#include "core/threads.hpp"
#include "linalg/eigh.hpp"
#include "linalg/signs.hpp"

namespace corrfilt::eigenfaces {
namespace {

/// Squaring loses half of the digits: a component with less of the largest square is rounding.
constexpr double least_share = 1e-11;

/// The leading eigenpairs of a Gram or scatter matrix, the largest first.
struct Axes {
  std::vector<double> squares;
  MatrixBuffer vectors;
};

double trace(ConstMatrix matrix) {
  double total = 0;
  for (Index i = 0; i < matrix.rows; ++i) total += matrix(i, i);
  return total;
}

/// Reads the lower triangle.
Axes axes_of(MatrixBuffer matrix, double rounding_scale, const EigenfacesOptions& options) {
  const Index order = matrix.rows;
  const double total = trace(matrix);
  const linalg::Wanted wanted{
      0, options.variance_share ? order : std::min(options.n_components, order)};
  const linalg::Pairs pairs =
      linalg::solve(linalg::Symmetric::from_lower(std::move(matrix)), wanted.among(order));
  const double least = least_share * std::max(rounding_scale, pairs.list.back().value);
  const double enough = options.variance_share.value_or(2) * total;
  Axes axes;
  std::vector<Index> columns;
  double held = 0;
  for (Index j = wanted.count() - 1; j >= 0 && pairs.list[j].value > least && held < enough; --j) {
    axes.squares.push_back(pairs.list[j].value);
    held += pairs.list[j].value;
    columns.push_back(j);
  }
  axes.vectors = linalg::gather(pairs.vectors, columns);
  return axes;
}

/// Turns eigenvectors of a Gram matrix into the shares of each image in the unit components. These
/// add up to zero, so the images need no centring.
void divide_by_lengths(const Axes& axes) {
  for (Index j = 0; j < axes.vectors.columns; ++j) {
    const Matrix column = axes.vectors.some_columns(j, 1);
    double mean = 0;
    for (Index i = 0; i < column.rows; ++i) mean += column(i, 0) / static_cast<double>(column.rows);
    const double gain = 1 / std::sqrt(axes.squares[j]);
    for (Index i = 0; i < column.rows; ++i) column(i, 0) = (column(i, 0) - mean) * gain;
  }
}

/// From the dot products of all images with those that `shares` combine.
Projection projection_from(ConstMatrix products, const Axes& shares, const Gram& gram) {
  Projection all{Image<double>({products.rows, std::max<Index>(shares.vectors.columns, 1)}, 1, 0.0),
                 {}};
  if (shares.vectors.columns > 0)
    parallel_multiply(products, shares.vectors, matrix_of(all.weights));
  for (Index i = 0; i < products.rows; ++i) all.outside.push_back(gram.products(i, i));
  leave_outside(all);
  return all;
}

Axes keep_axes(ConstMatrix matrix, double rounding_scale, Index images,
               const EigenfacesOptions& options, FaceSpace& space) {
  Axes axes = axes_of(MatrixBuffer(matrix), rounding_scale, options);
  require(!axes.squares.empty(), "the images are all the same",
          options.normalize ? " but for brightness and contrast" : "",
          ", so they have no eigenfaces");
  const auto freedom = static_cast<double>(images - 1);
  for (const double square : axes.squares) space.variances.push_back(square / freedom);
  space.total_variance = trace(matrix) / freedom;
  space.components = Image<double>({std::ssize(axes.squares), area(space.size) * space.bands});
  return axes;
}

/// Returns those that it turned over.
std::vector<Index> turn_upright(Image<double>& components) {
  std::vector<Index> turned;
  for (Index j = 0; j < components.rows(); ++j) {
    if (linalg::turn_upright(std::span(components.row(j), components.columns())))
      turned.push_back(j);
  }
  return turned;
}

/// Goes through the first `count` images, a few pixels at a time, which `see` gets less the first
/// image's.
void find_mean(const Faces& faces, Index count, FaceSpace& space,
               const std::function<void(Index, Matrix)>& see) {
  space.mean = faces.first();
  const std::vector<double> shares(count, 1 / static_cast<double>(count));
  const Partition spans = Partition::even(whole(space.mean.shape()), {1, pixels_at_once(faces)});
  parallel_blas(spans.size(), static_cast<double>(count * faces.pixels()), [&](Index index) {
    const Rect span = spans[index];
    const MatrixBuffer block(count, span.columns);
    faces.read(0, span.left, space.mean.row(0), block);
    blas::multiply(block.transposed(), shares.data(), &space.mean(0, span.left), 1, 1);
    if (see) see(span.left, block);
  });
}

void learn_from_gram(const Faces& faces, const EigenfacesOptions& options, Learned& learned) {
  FaceSpace& space = learned.space;
  const Gram& gram = learned.gram.emplace(gram_of(faces));
  const Axes shares =
      keep_axes(matrix_of(gram.products), gram.rounding_scale, faces.count(), options, space);
  divide_by_lengths(shares);
  find_mean(faces, faces.count(), space, [&](Index pixel, Matrix block) {
    blas::multiply(shares.vectors.transposed(), block,
                   matrix_of(space.components).some_columns(pixel, block.columns));
  });
  for (const Index j : turn_upright(space.components))
    copy(shares.vectors.some_columns(j, 1), shares.vectors.some_columns(j, 1), -1);
  learned.training = projection_from(matrix_of(gram.products), shares, gram);
}

void learn_from_scatter(const Faces& faces, const EigenfacesOptions& options, FaceSpace& space) {
  const Index pixels = faces.pixels();
  // One pass does, about the mean of a few: the last row gets the way from there to that of all.
  find_mean(faces, std::min<Index>(faces.count(), 32), space, {});
  const std::vector<double> shares(images_at_once, 1 / static_cast<double>(faces.count()));
  const auto add = [&](Index first, Index count, Matrix total) {
    const MatrixBuffer block(count, pixels);
    faces.read(first, 0, space.mean.row(0), block);
    blas::gram(block.transposed(), total.part({0, 0, pixels, pixels}), 1);
    blas::multiply(block.transposed(), shares.data(), total.row(pixels), 1, 1);
  };
  Image<double> sums =
      sum_over_spans(pixels + 1, faces.count(), images_at_once, available_threads(), add);
  const Matrix scatter = matrix_of(sums).part({0, 0, pixels, pixels});
  const double summed = trace(scatter);
  faces.require_finite(summed);
  const double* rest = sums.row(pixels);
  for (Index i = 0; i < pixels; ++i) {
    space.mean(0, i) += rest[i];
    for (Index j = 0; j <= i; ++j)
      scatter(i, j) -= static_cast<double>(faces.count()) * rest[i] * rest[j];
  }
  const Axes axes = keep_axes(scatter, std::max(faces.rounding_scale(), summed - trace(scatter)),
                              faces.count(), options, space);
  copy(axes.vectors.transposed(), matrix_of(space.components));
  turn_upright(space.components);
}

void check(const EigenfacesOptions& options) {
  require(options.n_components >= 1, "n_components is ", options.n_components,
          " but must be at least 1");
  const double share = options.variance_share.value_or(0.5);
  require(share > 0 && share < 1, "the share of the variance is ", share,
          " but must be above 0 and below 1");
}

}  // namespace

Learned learn_space(std::span<const ImageView> images, const EigenfacesOptions& options) {
  check(options);
  const Index count = std::ssize(images);
  require(count >= 2, "images holds ", count, " but eigenfaces need at least 2");
  Learned learned;
  FaceSpace& space = learned.space;
  space.size = images.front().shape();
  space.bands = options.color ? images.front().bands : 1;
  const Index pixels = area(space.size) * space.bands;
  require(std::min(count, pixels) <= linalg::largest_order, "there are ", count, " images of ",
          pixels, " pixels, but one of the two must be at most ", linalg::largest_order);
  const Faces faces(images, space, options);
  faces.require_finite(squares_of(matrix_of(faces.first()))[0]);
  if (options.normalize) {
    space.contrast = 0;
    for (Index i = 0; i < count; ++i) {
      require(faces.tones()[i].contrast > 0, "image ", i,
              " is flat (all of its pixels are equal) but must show something");
      space.brightness += faces.tones()[i].brightness / static_cast<double>(count);
      space.contrast += faces.tones()[i].contrast / static_cast<double>(count);
    }
  }
  if (count <= pixels) {
    learn_from_gram(faces, options, learned);
  } else {
    learn_from_scatter(faces, options, space);
    learned.training = project(space, faces);
  }
  space.training_squares = squares_of(matrix_of(learned.training.weights));
  std::ranges::sort(space.training_squares);
  return learned;
}

Projection project_on_members(Gram gram, std::span<const Index> members, Index count) {
  centre(gram.products, members);
  const MatrixBuffer products = linalg::gather(matrix_of(gram.products), members);
  const Axes shares = axes_of(linalg::gather(products.transposed(), members), gram.rounding_scale,
                              {.n_components = count});
  divide_by_lengths(shares);
  return projection_from(products, shares, gram);
}

}  // namespace corrfilt::eigenfaces
