#include "eigenfaces/gram.hpp"

#include <numeric>

#include "core/blas.hpp"
#include "core/lapack.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"

namespace corrfilt::eigenfaces {
namespace {

constexpr float middle_byte = 128;
/// So many products of bytes, less the middle one, add up to at most 2^24.
constexpr Index exact_float_terms = 1024;

/// Float is twice as quick, and exact for these. The brightness is taken away afterwards.
Image<double> products_of_bytes(const Faces& faces) {
  const Index n = faces.count();
  const auto add = [&](Index first, Index count, Matrix total) {
    const Index step = count + row_padding;
    Buffer<float> block(n * step);
    for (Index i = 0; i < n; ++i) {
      float* row = &block[i * step];
      faces.raw().read(i, first, count, row);
      for (Index j = 0; j < count; ++j) row[j] -= middle_byte;
    }
    Buffer<float> part(n * n);
    blas::gram(MatrixSpan<const float>{block.data(), n, count, step}, {part.data(), n, n});
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j <= i; ++j) total.row(i)[j] += part[i * n + j];
    }
  };
  Image<double> products =
      sum_over_spans(n, faces.pixels(), exact_float_terms, available_threads(), add);
  if (!faces.is_normalized()) return products;
  std::vector<double> levels(n);
  std::vector<double> gains(n);
  for (Index i = 0; i < n; ++i) {
    levels[i] = faces.tones()[i].brightness - middle_byte;
    gains[i] = faces.gain(i);
    const double offset = static_cast<double>(faces.pixels()) * levels[i];
    for (Index j = 0; j <= i; ++j)
      products(i, j) = (products(i, j) - offset * levels[j]) * gains[i] * gains[j];
  }
  return products;
}

Image<double> products_of_any(const Faces& faces) {
  const Image<double> origin = faces.first();
  return sum_over_spans(faces.count(), faces.pixels(), pixels_at_once(faces), available_threads(),
                        [&](Index first, Index count, Matrix total) {
                          const MatrixBuffer block(faces.count(), count);
                          faces.read(0, first, origin.row(0), block);
                          blas::gram(block, total, 1);
                        });
}

}  // namespace

Gram gram_of(const Faces& faces) {
  Gram gram{faces.raw().are_bytes() ? products_of_bytes(faces) : products_of_any(faces)};
  gram.rounding_scale = faces.rounding_scale();
  double total = 0;
  for (Index i = 0; i < faces.count(); ++i) {
    gram.rounding_scale = std::max(gram.rounding_scale, gram.products(i, i));
    total += gram.products(i, i);
  }
  faces.require_finite(total);
  mirror_upper(matrix_of(gram.products).transposed());
  std::vector<Index> all(faces.count());
  std::iota(all.begin(), all.end(), 0);
  centre(gram.products, all);
  return gram;
}

void centre(Image<double>& products, std::span<const Index> members) {
  const Index n = products.rows();
  const auto count = static_cast<double>(members.size());
  std::vector<double> shared(n);  // With the mean, less half of its square.
  for (const Index member : members) {
    for (Index i = 0; i < n; ++i) shared[i] += products(member, i);
  }
  double square = 0;
  for (const Index member : members) square += shared[member] / count / count;
  for (double& product : shared) product = product / count - square / 2;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) products(i, j) -= shared[i] + shared[j];
  }
}

Index pixels_at_once(const Faces& faces) {
  return round_up(std::clamp<Index>(40000 / faces.count(), 128, 4096), row_padding);
}

}  // namespace corrfilt::eigenfaces
