#include "helpers.hpp"

namespace corrfilt::test {
namespace {

/// Wilkinson matrices of this size along the diagonal, joined by `glue`.
Image<double> glued(Index order, Index size, double glue) {
  Image<double> a({order, order}, 1, 0.0);
  for (Index i = 0; i < order; ++i) {
    a(i, i) = static_cast<double>(std::abs(i % size - size / 2));
    if (i > 0) a(i, i - 1) = a(i - 1, i) = i % size == 0 ? glue : 1;
  }
  return a;
}

Image<double> symmetric_noise(Index order, unsigned seed) {
  Image<double> a = noise<double>({order, order}, seed);
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j < i; ++j) a(j, i) = a(i, j);
  }
  return a;
}

void check_pairs(const Image<double>& a, const linalg::Eigenpairs& pairs, double norm) {
  const auto& v = pairs.vectors;
  double residual = 0;
  double skew = 0;
  for (Index j = 0; j < v.columns(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) {
      double image = -pairs.values[j] * v(i, j);
      double product = i == j ? -1 : 0;
      for (Index k = 0; k < a.rows(); ++k) {
        image += a(i, k) * v(k, j);
        if (i <= j) product += v(k, i) * v(k, j);
      }
      REQUIRE(std::isfinite(image));
      residual = std::max(residual, std::abs(image) / norm);
      skew = std::max(skew, std::abs(product));
    }
  }
  const double limit = 3 * static_cast<double>(a.rows()) * std::numeric_limits<double>::epsilon();
  CHECK(residual < limit);
  CHECK(skew < limit);
}

}  // namespace

TEST_CASE("eigh finds every pair, and those at the ends") {
  for (const Index order : {1, 2, 3, 7, 16, 17, 33, 63, 160, 161, 270}) {
    for (const Image<double>& a : {symmetric_noise(order, 1), glued(order, 21, 1e-14),
                                   glued(order, 3, 1e-9), Image<double>({order, order}, 1, 1.0)}) {
      const linalg::Eigenpairs all = linalg::eigh(a);
      const double norm = std::max(-all.values.front(), all.values.back());
      REQUIRE(all.vectors.shape() == a.shape());
      check_pairs(a, all, norm);
      const linalg::Eigenpairs ends = linalg::eigh(a, {.k = 1, .which = linalg::Which::both});
      check_pairs(a, ends, norm);
      CHECK(std::abs(ends.values.front() - all.values.front()) < 1e-13 * norm);
      CHECK(std::abs(ends.values.back() - all.values.back()) < 1e-13 * norm);
      if (order < 100) check_pairs(a, linalg::newton_pairs(a), 3 * norm);
    }
  }
}

TEST_CASE("a pencil of a matrix and its double has one eigenvalue") {
  Image<double> a = symmetric_noise(20, 2);
  for (Index i = 0; i < a.rows(); ++i) a(i, i) += 1e4;
  Image<double> b = a;
  for (double& value : b.pixels()) value *= 2;
  for (const double value : linalg::eigh(a, {.b = b}).values) CHECK(value == doctest::Approx(0.5));
  b(3, 3) = -1;
  CHECK_THROWS_AS(linalg::eigh(a, {.b = b}), std::invalid_argument);
}

TEST_CASE("the iteration leaves a stall only with its safeguard") {
  const double exchange[] = {0, 1, 1, 0};
  const double start[] = {1, 0};
  const ImageView a(exchange, 2, 2);
  CHECK(std::abs(linalg::newton(a, start).value) == doctest::Approx(1));
  CHECK_THROWS_AS(linalg::newton(a, start, {}, {.safeguard = false}), linalg::ConvergenceError);
}

TEST_CASE("eigenfaces name their images, enrol more, and answer alike once saved") {
  const Image<std::uint8_t> pixels = noise<std::uint8_t>({200, 40}, 3);
  std::vector<ImageView> images;
  for (Index i = 0; i < 6; ++i) images.push_back(pixels.view().crop(30 * i, 2, 30, 35));
  const std::vector<std::string> labels = {"a", "b", "a", "c", "b", "new"};
  Eigenfaces model;
  model.fit(std::span(images).first(5), std::span(labels).first(5));
  CHECK(model.space().variances.size() == 4);
  const Image<double> rebuilt = model.reconstruct(images);
  CHECK(rebuilt(1, 36) == doctest::Approx(pixels(31, 3)));
  model.enroll(std::span(images).last(1), std::span(labels).last(1));
  const Eigenfaces copy = Eigenfaces::from_bytes(model.to_bytes());
  const std::vector<Recognition> found = copy.classify(images, {.false_accept_rate = 0.1});
  for (std::size_t i = 0; i < images.size(); ++i) {
    CHECK(copy.classes()[found[i].label] == labels[i]);
    CHECK(found[i].nearest == i);
    CHECK(found[i].scores == model.classify(images)[i].scores);
  }
}

}  // namespace corrfilt::test
