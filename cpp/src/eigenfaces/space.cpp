#include "eigenfaces/space.hpp"

#include <cmath>
#include <numeric>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/errors.hpp"
#include "core/lapack.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "linalg/eigh.hpp"
#include "linalg/row_kernels.hpp"
#include "linalg/signs.hpp"

namespace corrfilt::eigenfaces {
namespace {

/// Squaring loses half of the digits: a component with less of the largest square is rounding.
constexpr double least_share = 1e-11;
constexpr Index images_at_once = 256;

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

/// Turns each image's whole square into what its weights leave of it.
void leave_outside(Projection& all) {
  const std::vector<double> inside = squares_of(matrix_of(all.weights));
  for (std::size_t i = 0; i < inside.size(); ++i)
    all.outside[i] = std::max(all.outside[i] - inside[i], 0.0);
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

/// How many of so many images, and of their pixels, to multiply by the components at a time.
Shape block_for(Index images, Index components) {
  // With AVX-512, OpenBLAS multiplies up to these sizes without first copying the factors.
  constexpr Index small_result = 1200;
  constexpr Index small_product = 1'000'000;
  if (active_instruction_set() == InstructionSet::avx512 && images > 1 &&
      components <= small_result / 16) {
    const Index rows = std::min({images, small_result / components / 8 * 8, Index{64}});
    return {rows,
            std::min(small_product / components, Index{32768}) / rows / row_padding * row_padding};
  }
  return {images, round_up(std::max<Index>(40000 / images, 256), row_padding)};
}

/// Goes through all images, a few pixels at a time, which `see` gets less the first image's.
void find_mean(const Faces& faces, FaceSpace& space,
               const std::function<void(Index, Matrix)>& see) {
  space.mean = faces.first();
  const std::vector<double> shares(faces.count(), 1 / static_cast<double>(faces.count()));
  const Partition spans = Partition::even(whole(space.mean.shape()), {1, pixels_at_once(faces)});
  parallel_blas(
      spans.size(), static_cast<double>(faces.count() * faces.pixels()), [&](Index index) {
        const Rect span = spans[index];
        const MatrixBuffer block(faces.count(), span.columns);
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
  find_mean(faces, space, [&](Index pixel, Matrix block) {
    blas::multiply(shares.vectors.transposed(), block,
                   matrix_of(space.components).some_columns(pixel, block.columns));
  });
  for (const Index j : turn_upright(space.components))
    copy(shares.vectors.some_columns(j, 1), shares.vectors.some_columns(j, 1), -1);
  learned.training = projection_from(matrix_of(gram.products), shares, gram);
}

void learn_from_scatter(const Faces& faces, const EigenfacesOptions& options, FaceSpace& space) {
  const Index pixels = faces.pixels();
  find_mean(faces, space, {});
  const Image<double> scatter =
      sum_over_spans(pixels, faces.count(), images_at_once, available_threads(),
                     [&](Index first, Index count, Matrix total) {
                       const MatrixBuffer block(count, pixels);
                       faces.read(first, 0, space.mean.row(0), block);
                       blas::gram(block.transposed(), total, 1);
                     });
  faces.require_finite(trace(matrix_of(scatter)));
  const Axes axes =
      keep_axes(matrix_of(scatter), faces.rounding_scale(), faces.count(), options, space);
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

Projection project(const FaceSpace& space, const Faces& faces) {
  const Index count = faces.count();
  const ConstMatrix components = matrix_of(space.components);
  // Threads share out the images, or the pixels of a few.
  const Index parts = count < images_at_once && faces.pixels() >= 2048 ? blas_workers() : 1;
  const Shape block_shape = block_for(
      std::clamp<Index>(parts > 1 ? count : ceil_div(count, blas_workers()), 1, images_at_once),
      components.rows);
  const Partition pieces({0, 0, count, faces.pixels()},
                         {block_shape.rows, ceil_div(faces.pixels(), parts)});
  const Index span = block_shape.columns;
  std::vector<Projection> shares(parts);
  for (Projection& share : shares)
    share = {Image<double>({count, components.rows}, 1, 0.0), std::vector<double>(count)};
  const double work =
      static_cast<double>((count + 5) * faces.pixels() * (components.rows + 20)) / 30;
  parallel_blas(pieces.size(), work, [&](Index index) {
    const Rect piece = pieces[index];
    Projection& share = shares[piece.left / ceil_div(faces.pixels(), parts)];
    for (Index pixel = piece.left; pixel < piece.right(); pixel += span) {
      const MatrixBuffer block(piece.rows, std::min(span, piece.right() - pixel));
      faces.read(piece.top, pixel, space.mean.row(0), block, &share.outside[piece.top]);
      blas::multiply(block, components.some_columns(pixel, block.columns).transposed(),
                     matrix_of(share.weights).some_rows(piece.top, piece.rows), 1, 1);
    }
  });
  Projection all = std::move(shares[0]);
  for (const Projection& share : std::span(shares).subspan(1)) {
    add_scaled(all.weights, share.weights, 1);
    std::ranges::transform(all.outside, share.outside, all.outside.begin(), std::plus{});
  }
  faces.require_finite(sum(all.outside.data(), count));
  leave_outside(all);
  return all;
}

std::vector<double> squares_of(ConstMatrix weights) {
  std::vector<double> squares(weights.rows);
  for (Index j = 0; j < weights.rows; ++j)
    squares[j] = kernels<linalg::RowKernels>().moments(weights.row(j), 0, weights.columns).square;
  return squares;
}

Image<double> images_of(const FaceSpace& space, ConstMatrix weights) {
  Image<double> images({weights.rows, space.mean.columns()});
  const Partition pieces = Partition::even(whole(images.shape()), {images_at_once, 256});
  const double work = static_cast<double>(area(images.shape()) * (weights.columns + 20)) / 30;
  // The mean is added to each piece while that is in cache.
  parallel_blas(pieces.size(), work, [&](Index index) {
    const Rect piece = pieces[index];
    const Matrix out = matrix_of(images).part(piece);
    for (Index i = 0; i < out.rows; ++i)
      std::copy_n(&space.mean(0, piece.left), out.columns, out.row(i));
    blas::multiply(weights.some_rows(piece.top, piece.rows),
                   matrix_of(space.components).some_columns(piece.left, piece.columns), out, 1, 1);
  });
  return images;
}

}  // namespace corrfilt::eigenfaces
