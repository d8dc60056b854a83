#include "eigenfaces/projection.hpp"

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/statistics.hpp"
#include "linalg/row_kernels.hpp"

namespace corrfilt::eigenfaces {
namespace {

/// Less work gains little from threads, and can wait for milliseconds if NumPy's hold the cores.
constexpr double least_shared_nanoseconds = 200e3;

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

}  // namespace

void leave_outside(Projection& all) {
  const std::vector<double> inside = squares_of(matrix_of(all.weights));
  for (std::size_t i = 0; i < inside.size(); ++i)
    all.outside[i] = std::max(all.outside[i] - inside[i], 0.0);
}

Projection project(const FaceSpace& space, const Faces& faces) {
  const Index count = faces.count();
  const ConstMatrix components = matrix_of(space.components);
  const double work =
      static_cast<double>((count + 5) * faces.pixels() * (components.rows + 20)) / 30;
  // Threads share out the images, or the pixels of a few.
  const bool are_few = count < images_at_once && faces.pixels() >= 2048;
  const Index workers = work > least_shared_nanoseconds ? blas_workers() : 1;
  const Index parts = are_few ? workers : 1;
  const Shape block_shape =
      block_for(std::clamp<Index>(are_few ? count : ceil_div(count, workers), 1, images_at_once),
                components.rows);
  const Index part_pixels = ceil_div(faces.pixels(), parts);
  const Partition pieces({0, 0, count, faces.pixels()}, {block_shape.rows, part_pixels});
  const Index span = block_shape.columns;
  std::vector<Projection> shares(parts);
  for (Projection& share : shares)
    share = {Image<double>({count, components.rows}, 1, 0.0), std::vector<double>(count)};
  parallel_blas(pieces.size(), workers > 1 ? work : 0, [&](Index index) {
    const Rect piece = pieces[index];
    Projection& share = shares[piece.left / part_pixels];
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
